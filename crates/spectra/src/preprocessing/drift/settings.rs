//! The `[alignment]` table of a recipe.

use serde::{Deserialize, Serialize};

use crate::preprocessing::bins::Bins;
use crate::preprocessing::range::check_range;

pub(super) const PPM: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::preprocessing) struct AlignmentSettings {
    pub max_shift_ppm: f64,
    pub tolerance_ppm: f64,
    pub segments: usize,
    pub min_frequency: f64,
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
    pub(in crate::preprocessing) fn check(&self, bins: &Bins) -> Result<(), String> {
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
