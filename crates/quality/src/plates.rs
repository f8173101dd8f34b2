//! A mass error that a whole plate shares is the instrument's.

use std::collections::BTreeMap;

use crate::fence::median;
use crate::limits::Limits;

/// The median of fewer spectra may be one spot's.
const FEWEST_SPECTRA: usize = 5;
/// A plate is reported from this share of the limit on one spectrum, and so before most of it fails.
const SHARE_OF_LIMIT: f64 = 0.6;

/// The mass errors of a batch, by plate or run.
#[derive(Clone, Debug, Default)]
pub struct Plates(BTreeMap<Option<String>, Vec<f32>>);

/// A shift that a plate's spectra have in common.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlateShift {
    /// The plate or run, if it has a name.
    pub run: Option<String>,
    /// The median mass error.
    pub ppm: f64,
    /// The spectra whose mass error is known.
    pub spectra: usize,
}

impl Plates {
    /// Notes one spectrum.
    pub fn add(&mut self, run: Option<&str>, mass_error_ppm: f64) {
        let errors = self.0.entry(run.map(str::to_owned)).or_default();
        errors.push(mass_error_ppm as f32);
    }

    /// The plates whose median is far off, with three quarters of their spectra at least half as
    /// far off. Runs that are too small to judge count as one, with the spectra that name none.
    pub fn shifts(self, limits: &Limits) -> Vec<PlateShift> {
        let (mut plates, small): (Vec<_>, Vec<_>) = (self.0.into_iter())
            .partition(|(run, errors)| run.is_some() && errors.len() >= FEWEST_SPECTRA);
        plates.push((None, small.into_iter().flat_map(|it| it.1).collect()));
        let threshold = SHARE_OF_LIMIT * limits.mass_error_ppm;
        let judge = |(run, mut errors): (Option<String>, Vec<f32>)| {
            let (ppm, spectra) = (f64::from(median(&mut errors)?), errors.len());
            let shares = |&&error: &&f32| f64::from(error) * ppm.signum() > threshold / 2.0;
            let is_common = 4 * errors.iter().filter(shares).count() >= 3 * spectra;
            let is_shifted = spectra >= FEWEST_SPECTRA && ppm.abs() > threshold && is_common;
            is_shifted.then_some(PlateShift { run, ppm, spectra })
        };
        plates.into_iter().filter_map(judge).collect()
    }
}
