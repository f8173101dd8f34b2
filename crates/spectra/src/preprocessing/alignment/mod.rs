//! Correction of m/z drift against peaks that recur in the training spectra.
//!
//! Drift grows with mass, so positions here are logarithms of m/z, and offsets relative errors.

mod landmarks;
mod reference;
#[cfg(test)]
mod tests;
mod warp;

use serde::{Deserialize, Serialize};

pub(super) use landmarks::landmarks;
use warp::Warp;

use super::bins::Bins;
use super::recipe::check_range;
use super::{Prepared, Recipe, RecipeError};

const PPM: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AlignmentSettings {
    max_shift_ppm: f64,
    tolerance_ppm: f64,
    segments: usize,
    min_frequency: f64,
}

impl Default for AlignmentSettings {
    fn default() -> Self {
        Self {
            max_shift_ppm: 2000.0,
            tolerance_ppm: 600.0,
            segments: 4,
            min_frequency: 0.05,
        }
    }
}

impl AlignmentSettings {
    pub(super) fn check(&self, bins: &Bins) -> Result<(), String> {
        check_range("with alignment, bins.from", bins.from, 1.0, bins.to)?;
        check_range("alignment.max_shift_ppm", self.max_shift_ppm, 1.0, 20_000.0)?;
        let finest = (self.max_shift_ppm / 100.0).ceil();
        check_range(
            "alignment.tolerance_ppm",
            self.tolerance_ppm,
            finest,
            self.max_shift_ppm,
        )?;
        // Pieces much longer than the largest correction keep the warped axis ascending.
        let most = ((bins.to / bins.from).ln() / (4.0 * PPM * self.max_shift_ppm)) as usize;
        check_range("alignment.segments", self.segments, 0, most.min(100))?;
        check_range("alignment.min_frequency", self.min_frequency, 0.0, 1.0)
    }
}

/// The peaks that recur in a set of training spectra, at their average positions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alignment {
    /// Ascending.
    log_mz: Vec<f64>,
}

impl Alignment {
    /// Learns from spectra that `recipe` has prepared. Give it training spectra only.
    ///
    /// If the recipe does not align or no peak recurs, the reference is empty and moves nothing.
    pub fn learn(recipe: &Recipe, spectra: &[&Prepared]) -> Self {
        let signals = spectra.iter().filter_map(|prepared| prepared.signal().ok());
        let landmarks: Vec<&[f64]> = signals.map(|signal| signal.landmarks.as_slice()).collect();
        let learn = |settings| reference::learn(&landmarks, settings, &recipe.bins);
        Self {
            log_mz: recipe.alignment.as_ref().map(learn).unwrap_or_default(),
        }
    }

    /// The m/z of each reference peak, ascending.
    pub fn peaks(&self) -> Vec<f64> {
        self.log_mz.iter().map(|position| position.exp()).collect()
    }

    pub(super) fn validate(&self) -> Result<(), RecipeError> {
        let peaks = &self.log_mz;
        if peaks.len() <= reference::MAX_PEAKS
            && peaks.is_sorted()
            && peaks.iter().all(|peak| peak.is_finite())
        {
            return Ok(());
        }
        Err(RecipeError::Invalid(format!(
            "its alignment reference must be at most {} finite peaks, ascending",
            reference::MAX_PEAKS
        )))
    }

    /// The drift of a spectrum with these landmarks, if enough of them match the reference.
    pub(super) fn warp(
        &self,
        landmarks: &[f64],
        settings: &AlignmentSettings,
        bins: &Bins,
    ) -> Option<Warp> {
        let warp = Warp::fit(landmarks, &self.log_mz, settings, bins);
        warp.beats_chance(landmarks, &self.log_mz, settings)
            .then_some(warp)
    }
}

/// The part of ascending `positions` within `radius` of `centre`.
fn near(positions: &[f64], centre: f64, radius: f64) -> &[f64] {
    let rest = &positions[positions.partition_point(|&position| position < centre - radius)..];
    &rest[..rest.partition_point(|&position| position <= centre + radius)]
}

/// Tukey's biweight: 1 at no distance, falling smoothly to 0 at `radius`.
fn closeness(distance: f64, radius: f64) -> f64 {
    (1.0 - (distance / radius).powi(2)).max(0.0).powi(2)
}
