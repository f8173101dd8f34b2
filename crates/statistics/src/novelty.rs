//! How unusual a distance to the training data is, for one spectrum or for a batch.

use serde::Serialize;
use statrs::function::erf::erfc;

use crate::error::{Error, Result, check_length, check_values};
use crate::groups::{Groups, WeightedValues};

/// With fewer groups on either side, the normal approximation of the drift test is too rough.
const FEWEST_GROUPS_FOR_DRIFT: usize = 5;

/// The distances of held-out familiar spectra, against which new distances are judged.
#[derive(Debug, Clone)]
pub struct NoveltyScale {
    distances: Vec<f64>,
    codes: Vec<usize>,
    groups: Groups,
    sorted: WeightedValues,
}

/// A comparison of a batch's distances with those of the familiar spectra.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The two-sided p-value for both having one distribution.
    pub p_value: f64,
    /// The chance that a spectrum of the batch lies farther from the training data than a
    /// familiar one does; 0.5 without drift.
    pub auroc: f64,
}

impl NoveltyScale {
    /// From each familiar spectrum's distance and group. Each group counts once.
    pub fn new(distances: Vec<f64>, groups: Vec<usize>) -> Result<Self> {
        if distances.is_empty() {
            return Err(Error::Empty("distances of familiar spectra"));
        }
        check_length("groups", distances.len(), groups.len())?;
        check_values("a distance", "a number", distances.iter().copied(), |d| {
            !d.is_nan()
        })?;
        let numbered = Groups::new(groups.iter().copied());
        let sorted = WeightedValues::new(distances.iter().copied().zip(numbered.weights()));
        Ok(Self {
            distances,
            codes: groups,
            groups: numbered,
            sorted,
        })
    }

    /// The conformal p-value: about 5% of familiar spectra fall below 0.05.
    ///
    /// A distance that is not a number counts as the farthest.
    pub fn p_value(&self, distance: f64) -> f64 {
        if distance.is_nan() {
            return self.smallest_p();
        }
        let slots = (self.groups.count() + 1) as f64;
        ((slots - self.sorted.below(distance)) / slots).max(self.smallest_p())
    }

    /// The lowest p-value possible, 1 / (groups + 1). Below 0.05 takes 20 groups.
    pub fn smallest_p(&self) -> f64 {
        1.0 / (self.groups.count() + 1) as f64
    }

    /// The familiar spectra's distances, in the order given.
    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// The familiar spectra's groups, in the order given.
    pub fn groups(&self) -> &[usize] {
        &self.codes
    }

    /// Tests whether a batch has drifted, by a rank-sum test on each group's mean rank.
    ///
    /// The batch's own p-values share one calibration set, so a test of their uniformity would
    /// raise false alarms. `None` when either side has fewer than five groups, or when the batch
    /// is not one group and one number for each spectrum.
    pub fn drift(&self, distances: &[f64], groups: &[usize]) -> Option<Drift> {
        let batch = Self::new(distances.to_vec(), groups.to_vec()).ok()?;
        let sides = [self, &batch];
        let [m, n] = sides.map(|side| side.groups.count() as f64);
        if m.min(n) < FEWEST_GROUPS_FOR_DRIFT as f64 {
            return None;
        }
        let pooled_rank =
            |&d: &f64| (m * self.sorted.mid_rank(d) + n * batch.sorted.mid_rank(d)) / (m + n);
        let [familiar, new] =
            sides.map(|side| side.groups.means(side.distances.iter().map(pooled_rank)));
        let difference = mean(&new) - mean(&familiar);
        // The permutation variance is exact for groups of like size. Welch's covers a side whose
        // groups are smaller, and whose mean ranks therefore vary more.
        let permutation = variance(&[&familiar[..], &new[..]].concat()) * (1.0 / m + 1.0 / n);
        let welch = variance(&familiar) / m + variance(&new) / n;
        // The floor keeps rounding from passing for a difference when every distance is the same.
        let z = difference.abs() / permutation.max(welch).max(f64::EPSILON).sqrt();
        Some(Drift {
            p_value: erfc(z / std::f64::consts::SQRT_2),
            auroc: (0.5 + difference).clamp(0.0, 1.0),
        })
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}
