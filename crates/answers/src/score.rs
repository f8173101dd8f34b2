//! How badly a label conforms to a vector of probabilities.

use std::fmt;

use ferulic_statistics::check::{check_fraction, check_values};
use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::error::Result;

/// The conformity score. A label is in the set when its score is low enough.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Score {
    /// One minus the label's probability, which gives the smallest sets on average.
    #[default]
    Lac,
    /// The probability of all likelier labels and of this one (Romano et al. 2020).
    Aps,
    /// APS with a penalty on low-ranked labels (Angelopoulos et al. 2021).
    Raps,
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lac => "LAC",
            Self::Aps => "APS",
            Self::Raps => "RAPS",
        })
    }
}

/// Which prediction sets to build.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConformalSettings {
    /// The share of sets allowed to miss the true label; 0.1 by default.
    pub alpha: f64,
    /// The conformity score.
    pub score: Score,
    /// Whether APS and RAPS count only a random share of the label's own probability, which
    /// makes coverage exact rather than generous.
    pub randomised: bool,
    /// What RAPS adds for each rank beyond the free ones; 0.01 by default.
    pub raps_penalty: f64,
    /// How many of the likeliest labels RAPS does not penalise; 1 by default.
    pub raps_free_ranks: usize,
    /// Whether each class gets its own threshold, and so its own coverage.
    pub per_class: bool,
    /// The confidence with which coverage should hold for this very calibration set, and not
    /// only on average over calibration sets (Vovk 2012).
    pub confidence: Option<f64>,
}

impl Default for ConformalSettings {
    fn default() -> Self {
        Self {
            alpha: 0.1,
            score: Score::Lac,
            randomised: false,
            raps_penalty: 0.01,
            raps_free_ranks: 1,
            per_class: false,
            confidence: None,
        }
    }
}

impl ConformalSettings {
    /// What they promise for a panel whose sets are not joint, in a sentence.
    pub fn for_a_panel(&self) -> String {
        format!(
            "Each target's set aims to hold its true label for {} of spectra like those that were tested; a whole \
             row is covered less often.",
            crate::guarantee::percent(1.0 - self.alpha)
        )
    }

    /// Refuses values outside their ranges.
    pub fn validate(&self) -> Result<()> {
        check_fraction("alpha", Some(self.alpha))?;
        check_fraction("the confidence", self.confidence)?;
        check_values(
            "the RAPS penalty",
            "finite and not negative",
            [self.raps_penalty],
            |penalty| penalty.is_finite() && penalty >= 0.0,
        )?;
        Ok(())
    }

    /// The score of each calibration row's true label.
    pub(crate) fn scores_of_labels(&self, calibration: &Calibration) -> Vec<f64> {
        let (probabilities, draws) = (calibration.probabilities(), calibration.draws());
        let score = |(row, &label): (usize, &usize)| match self.score {
            Score::Lac => 1.0 - probabilities[[row, label]],
            _ => self.scores(probabilities.slice(s![row..=row, ..]), &draws[row..])[[0, label]],
        };
        calibration.labels().iter().enumerate().map(score).collect()
    }

    /// The score of every label of every row. `draws` is read only when randomised.
    pub(crate) fn scores(&self, probabilities: ArrayView2<f64>, draws: &[f64]) -> Array2<f64> {
        let penalty = match self.score {
            Score::Lac => return probabilities.mapv(|p| 1.0 - p),
            Score::Aps => 0.0,
            Score::Raps => self.raps_penalty,
        };
        let mut scores = Array2::zeros(probabilities.dim());
        let mut order: Vec<usize> = (0..probabilities.ncols()).collect();
        for (row, p) in probabilities.rows().into_iter().enumerate() {
            let draw = if self.randomised { draws[row] } else { 1.0 };
            order.sort_unstable_by(|&a, &b| p[b].total_cmp(&p[a]));
            let (mut likelier, mut rank) = (0.0, 1_usize);
            // Equally likely labels share a score, so the order of the classes does not matter.
            for tied in order.chunk_by(|&a, &b| p[a] == p[b]) {
                let penalised = rank.saturating_sub(self.raps_free_ranks) as f64;
                for &label in tied {
                    scores[[row, label]] = likelier + draw * p[label] + penalty * penalised;
                }
                likelier += p[tied[0]] * tied.len() as f64;
                rank += tied.len();
            }
        }
        scores
    }
}
