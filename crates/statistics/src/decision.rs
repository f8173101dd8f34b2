//! Resistant, susceptible or refer, with bounds on both kinds of error.

use std::fmt;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::conformal::ConformalSettings;
use crate::conformal::guarantee::{percent, terms};
use crate::conformal::stratum::{Stratum, Target, kept_labels};
use crate::error::{Error, Result, check_fraction, check_length};
use crate::held_out::HeldOut;

/// What to report for an isolate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// Only the resistant class fits.
    Resistant,
    /// Only the susceptible class fits.
    Susceptible,
    /// Both classes fit, or neither does: test the isolate another way.
    Refer,
    /// Only the intermediate class fits, where I is kept as a class.
    Intermediate,
}

impl Decision {
    /// The decision in lower case, as tables print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Resistant => "resistant",
            Self::Susceptible => "susceptible",
            Self::Refer => "refer",
            Self::Intermediate => "intermediate",
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The errors that decisions may make.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DecisionSettings {
    /// The name of the resistant class; `R` by default.
    pub resistant: String,
    /// The share of resistant isolates that may be called susceptible; 0.015 by default.
    pub very_major: f64,
    /// The share of susceptible isolates that may be called resistant; 0.03 by default.
    pub major: f64,
    /// The confidence with which each bound should hold for this very calibration set.
    pub confidence: Option<f64>,
}

impl Default for DecisionSettings {
    fn default() -> Self {
        Self {
            resistant: "R".to_owned(),
            very_major: 0.015,
            major: 0.03,
            confidence: None,
        }
    }
}

impl DecisionSettings {
    /// Refuses values outside their ranges.
    pub fn validate(&self) -> Result<()> {
        check_fraction("the bound on very major errors", Some(self.very_major))?;
        check_fraction("the bound on major errors", Some(self.major))?;
        check_fraction("the confidence", self.confidence)
    }
}

/// Per-class conformal sets with one α for each class: a set of one label is a call.
///
/// Displays as one sentence that states its guarantee.
#[derive(Debug, Clone)]
pub struct DecisionRule {
    settings: DecisionSettings,
    /// In the order of the classes.
    strata: [Stratum; 2],
    resistant: usize,
    cross: bool,
}

impl DecisionRule {
    /// Calibrates on `held_out`. Cross-conformal calibration works at half of each bound.
    ///
    /// Fails with the number that it takes when a class has too few isolates for its bound.
    pub fn new(
        held_out: &HeldOut,
        settings: &DecisionSettings,
        classes: &[String],
    ) -> Result<Self> {
        settings.validate()?;
        check_length(
            "class names",
            held_out.probabilities().ncols(),
            classes.len(),
        )?;
        let named = classes
            .iter()
            .position(|class| *class == settings.resistant);
        let (Some(resistant), 2) = (named, classes.len()) else {
            return Err(Error::ResistantClass {
                resistant: settings.resistant.clone(),
                classes: classes.to_vec(),
            });
        };
        let cross = held_out.folds().is_some();
        let scores = ConformalSettings::default().scores(held_out.probabilities(), &[]);
        let calibrate = |class: usize, errors, bound: f64| {
            let target = Target {
                alpha: if cross { bound / 2.0 } else { bound },
                confidence: settings.confidence,
            };
            let stratum = Stratum::new(held_out, scores.view(), Some(class), target);
            let (needed, found) = (target.groups_needed(), stratum.groups);
            if found < needed {
                let class = classes[class].clone();
                return Err(Error::TooFewIsolates {
                    errors,
                    class,
                    needed,
                    found,
                });
            }
            Ok(stratum)
        };
        let mut strata = [
            calibrate(resistant, "very major", settings.very_major)?,
            calibrate(1 - resistant, "major", settings.major)?,
        ];
        strata.swap(0, resistant);
        Ok(Self {
            settings: settings.clone(),
            strata,
            resistant,
            cross,
        })
    }

    /// A decision for each row, from one matrix of probabilities or one from each fold's model.
    ///
    /// # Panics
    /// If there are not [`HeldOut::models`] matrices of shape `[rows, 2]`.
    pub fn decide(&self, probabilities: &[ArrayView2<f64>]) -> Vec<Decision> {
        let lac = ConformalSettings::default();
        let scores: Vec<_> = probabilities
            .iter()
            .map(|p| lac.scores(p.view(), &[]))
            .collect();
        let sets = kept_labels(&self.strata, &scores);
        sets.rows()
            .into_iter()
            .map(|set| match (set[self.resistant], set[1 - self.resistant]) {
                (true, false) => Decision::Resistant,
                (false, true) => Decision::Susceptible,
                _ => Decision::Refer,
            })
            .collect()
    }

    /// The column of the resistant class.
    pub fn resistant(&self) -> usize {
        self.resistant
    }

    /// The settings used.
    pub fn settings(&self) -> &DecisionSettings {
        &self.settings
    }
}

impl fmt::Display for DecisionRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = if self.cross {
            "empirically, by cross-calibration at half of each bound".to_owned()
        } else {
            terms(self.settings.confidence)
        };
        write!(
            f,
            "For isolates like the {} resistant ({:?}) and {} susceptible ones used in \
             calibration, at most {} of the resistant are called susceptible and at most {} of \
             the susceptible are called resistant, each {terms}; referred isolates count in \
             those totals.",
            self.strata[self.resistant].groups,
            self.settings.resistant,
            self.strata[1 - self.resistant].groups,
            percent(self.settings.very_major),
            percent(self.settings.major),
        )
    }
}
