//! Learning the reference: find where landmarks gather, align to those places, and repeat.

use super::nearness::{closeness, near};
use super::settings::{AlignmentSettings, PPM};
use super::warp::Warp;
use crate::preprocessing::bins::Bins;

pub(in crate::preprocessing) const MAX_PEAKS: usize = 500;
/// More would cost time and place the peaks no better.
const MAX_SPECTRA: usize = 2000;
const NARROWING_ROUNDS: u32 = 4;
const SETTLING_ROUNDS: u32 = 2;

/// The ascending positions of the recurring peaks, given each spectrum's landmarks.
pub(in crate::preprocessing) fn learn(
    spectra: &[&[f64]],
    settings: &AlignmentSettings,
    bins: &Bins,
) -> Vec<f64> {
    let count = spectra.len().min(MAX_SPECTRA);
    let spectra: Vec<&[f64]> = (0..count)
        .map(|at| spectra[at * spectra.len() / count])
        .collect();
    let fewest = ((settings.min_frequency * count as f64).ceil() as usize).max(2);

    // Before any correction a peak is scattered as widely as the drift. A narrow radius would
    // find several copies of it, and each would keep its own spectra.
    let mut reference = gatherings(spectra.concat(), PPM * settings.max_shift_ppm, fewest);
    for round in 1..=NARROWING_ROUNDS + SETTLING_ROUNDS {
        let progress = f64::from(round.min(NARROWING_ROUNDS)) / f64::from(NARROWING_ROUNDS);
        let radius = PPM
            * settings.max_shift_ppm
            * (settings.tolerance_ppm / settings.max_shift_ppm).powf(progress);
        let warps: Vec<Warp> = spectra
            .iter()
            .map(|landmarks| Warp::fit(landmarks, &reference, settings, bins))
            .collect();
        // Adding back the mean drift keeps the reference on the training spectra's own axis.
        let mean = Warp::mean(&warps, settings, bins);
        let mut corrected = Vec::new();
        for (landmarks, warp) in spectra.iter().zip(&warps) {
            corrected.extend(
                landmarks
                    .iter()
                    .map(|&at| at - warp.offset(at) + mean.offset(at)),
            );
        }
        reference = gatherings(corrected, radius, fewest);
    }
    reference
}

/// The densest places, at least `radius` apart, that have `fewest` positions within it.
fn gatherings(mut positions: Vec<f64>, radius: f64, fewest: usize) -> Vec<f64> {
    positions.sort_by(f64::total_cmp);
    let mut starts = positions.clone();
    starts.dedup_by(|later, earlier| *later - *earlier < radius / 2.0);
    let mut modes: Vec<(f64, f64)> = starts
        .iter()
        .map(|&start| climb(&positions, start, radius))
        .collect();
    modes.sort_by(|a, b| b.1.total_cmp(&a.1));

    let mut peaks: Vec<f64> = Vec::new();
    for (mode, _) in modes {
        let recurs = near(&positions, mode, radius).len() >= fewest;
        if recurs && peaks.len() < MAX_PEAKS && near(&peaks, mode, radius).is_empty() {
            peaks.insert(peaks.partition_point(|&peak| peak < mode), mode);
        }
    }
    peaks
}

/// Mean shift from `centre`, one of `positions`, to a mode of their density; and the density there.
fn climb(positions: &[f64], mut centre: f64, radius: f64) -> (f64, f64) {
    let mut density = 0.0;
    for _ in 0..8 {
        let mut pull = 0.0;
        density = 0.0;
        for position in near(positions, centre, radius) {
            let weight = closeness(position - centre, radius);
            pull += weight * (position - centre);
            density += weight;
        }
        centre += pull / density;
    }
    (centre, density)
}
