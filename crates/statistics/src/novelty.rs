//! How unusual a distance to the training data is, for one spectrum or for a batch.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, DiscreteCDF, Hypergeometric, StudentsT};
use statrs::function::erf::erfc;

use crate::check::{check_length, check_values};
use crate::error::{Error, Result};
use crate::groups::{Groups, WeightedValues};

/// With fewer groups on either side, the normal approximation of the drift test is too rough.
const FEWEST_GROUPS_FOR_DRIFT: usize = 5;
/// The shares of the familiar groups whose distances a batch may exceed too often.
const TAILS: [f64; 3] = [0.01, 0.05, 0.2];

/// The distances of held-out familiar spectra, against which new distances are judged.
#[derive(Debug, Clone)]
pub struct NoveltyScale {
    distances: Vec<f64>,
    codes: Vec<usize>,
    groups: Groups,
    sorted: WeightedValues,
    /// What a further distance is expected to be, where the scale is extrapolated.
    tail: Option<StudentsT>,
}

/// A comparison of a batch's distances with those of the familiar spectra.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The p-value for both having one distribution.
    pub p_value: f64,
    /// The same, from only the evidence that some or all of the batch lies farther.
    pub farther_p_value: f64,
    /// The chance that a spectrum of the batch lies farther from the training data than a
    /// familiar one does; 0.5 without drift.
    pub auroc: f64,
}

impl Drift {
    /// Whether the batch differs at this level, but only by lying closer than new spectra do, as
    /// the training spectra themselves would.
    pub fn only_closer(&self, level: f64) -> bool {
        self.p_value < level && self.farther_p_value >= level
    }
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
            tail: None,
        })
    }

    /// Lets p-values fall below 1 / (groups + 1), so that few groups can still flag a stranger.
    ///
    /// Beyond the farthest familiar spectrum they then follow Student's prediction interval, which
    /// is approximate. It takes two groups, and distances that differ.
    pub fn extrapolated(self) -> Self {
        let count = self.groups.count() as f64;
        let centre = mean(&self.groups.means(self.distances.iter().copied()));
        let squares = self.distances.iter().map(|d| (d - centre).powi(2));
        let variance = mean(&self.groups.means(squares)) * (count + 1.0) / (count - 1.0);
        Self {
            tail: StudentsT::new(centre, variance.sqrt(), count - 1.0).ok(),
            ..self
        }
    }

    /// Whether it is [`extrapolated`](Self::extrapolated).
    pub fn is_extrapolated(&self) -> bool {
        self.tail.is_some()
    }

    /// The conformal p-value: about 5% of familiar spectra fall below 0.05.
    ///
    /// A distance that is not a number counts as the farthest.
    pub fn p_value(&self, distance: f64) -> f64 {
        if distance.is_nan() {
            return self.smallest_p();
        }
        let slots = (self.groups.count() + 1) as f64;
        let ranked = ((slots - self.sorted.below(distance)) / slots).max(1.0 / slots);
        match self.tail {
            Some(tail) if self.distances.iter().all(|&familiar| familiar < distance) => {
                ranked.min(tail.sf(distance))
            }
            _ => ranked,
        }
    }

    /// The lowest p-value possible: 1 / (groups + 1), so that below 0.05 takes 20 groups, or 0 if
    /// the scale is extrapolated.
    pub fn smallest_p(&self) -> f64 {
        match self.tail {
            Some(_) => 0.0,
            None => 1.0 / (self.groups.count() + 1) as f64,
        }
    }

    /// The familiar spectra's distances, in the order given.
    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// The familiar spectra's groups, in the order given.
    pub fn groups(&self) -> &[usize] {
        &self.codes
    }

    /// Tests whether a batch has drifted.
    ///
    /// Half of the level goes to a rank-sum test on each group's mean rank. The other half goes to
    /// counts of the groups that lie far out, which close ones cannot offset.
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
        let shifted = (2.0 * erfc(z / std::f64::consts::SQRT_2)).min(1.0);
        let tails = TAILS.map(|share| 2.0 * TAILS.len() as f64 * self.excess(&batch, share));
        let far_out = tails.into_iter().fold(1.0, f64::min);
        let p_value = shifted.min(far_out);
        Some(Drift {
            p_value,
            farther_p_value: if difference > 0.0 { p_value } else { far_out },
            auroc: (0.5 + difference).clamp(0.0, 1.0),
        })
    }

    /// The chance that so many of the batch's groups lie among the farthest `share` of the
    /// familiar ones. It is exact for groups of one row; replicates only steady the counts.
    fn excess(&self, batch: &Self, share: f64) -> f64 {
        let [familiar, new] = [self, batch].map(|side| side.groups.count() as u64);
        let rank = (share * familiar as f64).ceil() as u64;
        // Aiming at the middle of a group's weight keeps rounding from picking its neighbour.
        let cut = self.sorted.reaching((familiar - rank) as f64 + 0.5);
        let beyond = batch.distances.iter().map(|&d| f64::from(d > cut));
        let count = batch.groups.means(beyond).iter().sum::<f64>().round() as u64;
        if count == 0 {
            return 1.0;
        }
        // That is, at least `count` of the farthest `count + rank - 1` of all are the batch's.
        Hypergeometric::new(familiar + new, new, count + rank - 1)
            .expect("no more are drawn than there are groups")
            .sf(count - 1)
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}
