//! The reference that training learns, against which m/z drift is corrected.

#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::drift::{AlignmentSettings, Warp, reference};
use super::prepared::Prepared;
use super::recipe::{Recipe, RecipeError};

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
