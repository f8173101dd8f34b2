//! The drift of one spectrum: a shift, refined into a stiff piecewise-linear curve.

use super::nearness::{closeness, near};
use super::settings::{AlignmentSettings, PPM};
use crate::preprocessing::bins::Bins;

/// How strongly neighbouring knots hold together, in matched peaks. A lone peak that truly
/// differs between strains must not be pulled onto its namesake.
const STIFFNESS: f64 = 0.25;
const REFINEMENTS: usize = 8;
const FEWEST_MATCHES: f64 = 3.0;

/// Observed minus true position, at evenly spaced knots.
#[derive(Debug)]
pub(in crate::preprocessing) struct Warp {
    start: f64,
    span: f64,
    offsets: Vec<f64>,
}

impl Warp {
    fn constant(offset: f64, settings: &AlignmentSettings, bins: &Bins) -> Self {
        Self {
            start: bins.from.ln(),
            span: (bins.to / bins.from).ln(),
            offsets: vec![offset; settings.segments + 1],
        }
    }

    pub(super) fn mean(warps: &[Self], settings: &AlignmentSettings, bins: &Bins) -> Self {
        let mut mean = Self::constant(0.0, settings, bins);
        for warp in warps {
            for (mean, offset) in mean.offsets.iter_mut().zip(&warp.offsets) {
                *mean += offset / warps.len() as f64;
            }
        }
        mean
    }

    pub fn fit(
        landmarks: &[f64],
        reference: &[f64],
        settings: &AlignmentSettings,
        bins: &Bins,
    ) -> Self {
        let mut warp = Self::constant(best_shift(landmarks, reference, settings), settings, bins);
        for _ in 0..REFINEMENTS {
            warp.refine(landmarks, reference, settings);
        }
        warp
    }

    /// Where a peak whose true place is `mz` appears in this spectrum.
    pub(in crate::preprocessing) fn observed(&self, mz: f64) -> f64 {
        mz * self.offset(mz.ln()).exp()
    }

    pub(super) fn offset(&self, position: f64) -> f64 {
        self.knots_around(position)
            .iter()
            .map(|&(knot, share)| share * self.offsets[knot])
            .sum()
    }

    /// Whether clearly more landmarks match than would if the reference were someone else's.
    pub fn beats_chance(
        &self,
        landmarks: &[f64],
        reference: &[f64],
        settings: &AlignmentSettings,
    ) -> bool {
        let tolerance = PPM * settings.tolerance_ppm;
        let matches = |displacement: f64| -> f64 {
            let places = landmarks
                .iter()
                .map(|&at| at - self.offset(at) + displacement);
            places
                .filter_map(|place| nearest(reference, place, tolerance))
                .map(|(_, weight)| weight)
                .sum()
        };
        let decoys =
            (3..13).flat_map(|step| [-1.0, 1.0].map(|side| side * f64::from(2 * step) * tolerance));
        let chance = decoys.map(matches).sum::<f64>() / 20.0;
        // The count by chance is roughly Poisson, and the fit has picked the best of many.
        matches(0.0) >= FEWEST_MATCHES + chance + 3.0 * chance.sqrt()
    }

    /// The two knots that interpolate a position, each with its share.
    fn knots_around(&self, position: f64) -> [(usize, f64); 2] {
        let last = self.offsets.len() - 1;
        let place = ((position - self.start) / self.span).clamp(0.0, 1.0) * last as f64;
        let (knot, beyond) = (place as usize, place.fract());
        [(knot, 1.0 - beyond), (last.min(knot + 1), beyond)]
    }

    /// One round of reweighted least squares, with each landmark matched to its nearest peak.
    fn refine(&mut self, landmarks: &[f64], reference: &[f64], settings: &AlignmentSettings) {
        let knots = self.offsets.len();
        // The normal equations are tridiagonal; `beside[k]` joins knots k and k + 1.
        let (mut diagonal, mut beside, mut target) =
            (vec![0.0; knots], vec![-STIFFNESS; knots], vec![0.0; knots]);
        for &landmark in landmarks {
            let place = landmark - self.offset(landmark);
            if let Some((peak, weight)) = nearest(reference, place, PPM * settings.tolerance_ppm) {
                let around = self.knots_around(peak);
                for (knot, share) in around {
                    diagonal[knot] += weight * share * share;
                    target[knot] += weight * share * (landmark - peak);
                }
                beside[around[0].0] += weight * around[0].1 * around[1].1;
            }
        }
        if diagonal.iter().sum::<f64>() < 0.1 {
            return;
        }
        for knot in 1..knots {
            diagonal[knot - 1] += STIFFNESS;
            let factor = beside[knot - 1] / diagonal[knot - 1];
            diagonal[knot] += STIFFNESS - factor * beside[knot - 1];
            target[knot] -= factor * target[knot - 1];
        }
        let limit = PPM * settings.max_shift_ppm;
        let mut following = 0.0;
        for knot in (0..knots).rev() {
            following = (target[knot] - beside[knot] * following) / diagonal[knot];
            self.offsets[knot] = following.clamp(-limit, limit);
        }
    }
}

/// The shift that brings most landmarks close to a peak; of equals, the smallest.
fn best_shift(landmarks: &[f64], reference: &[f64], settings: &AlignmentSettings) -> f64 {
    let steps = (4.0 * settings.max_shift_ppm / settings.tolerance_ppm).ceil() as i32;
    let step = PPM * settings.max_shift_ppm / f64::from(steps);
    let mut best = (0.0, 0.0);
    for shift in (0..=steps)
        .flat_map(|count| [-count, count])
        .map(|count| step * f64::from(count))
    {
        let matches = landmarks
            .iter()
            .filter_map(|at| nearest(reference, at - shift, PPM * settings.tolerance_ppm));
        let score: f64 = matches.map(|(_, weight)| weight).sum();
        if score > best.1 {
            best = (shift, score);
        }
    }
    best.0
}

/// The closest peak within `tolerance`, and how close it is, from 0 to 1.
fn nearest(reference: &[f64], place: f64, tolerance: f64) -> Option<(f64, f64)> {
    let candidates = near(reference, place, tolerance).iter();
    candidates
        .map(|&peak| (peak, closeness(peak - place, tolerance)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
}
