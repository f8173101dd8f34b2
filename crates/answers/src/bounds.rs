//! Resistant, susceptible or refer, with bounds on both kinds of error.

use std::fmt;

use ferulic_statistics::check::check_fraction;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::error::{Error, Result};
use crate::guarantee::{percent, terms};
use crate::score::ConformalSettings;
use crate::stratum::{Level, Stratum, kept_classes};

/// The errors that decisions may make.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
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
    /// Whether to follow the published rule, which refers more: cross-calibration works at half of
    /// each bound, as its proof asks, and an isolate that fits neither class is always referred.
    pub strict: bool,
}

impl Default for DecisionSettings {
    fn default() -> Self {
        Self {
            resistant: "R".to_owned(),
            very_major: 0.015,
            major: 0.03,
            confidence: None,
            strict: false,
        }
    }
}

impl DecisionSettings {
    /// Refuses values outside their ranges.
    pub fn validate(&self) -> Result<()> {
        check_fraction("the bound on very major errors", Some(self.very_major))?;
        check_fraction("the bound on major errors", Some(self.major))?;
        Ok(check_fraction("the confidence", self.confidence)?)
    }
}

/// Per-class conformal sets with one α for each class: a set of one class is a call.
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
    /// Fails with the number that it takes when a class has too few isolates for its bound.
    pub fn new(calibration: &Calibration, settings: &DecisionSettings) -> Result<Self> {
        settings.validate()?;
        let classes = calibration.classes();
        let named = classes
            .iter()
            .position(|class| *class == settings.resistant);
        let (Some(resistant), 2) = (named, classes.len()) else {
            return Err(Error::ResistantClass {
                resistant: settings.resistant.clone(),
                classes: classes.to_vec(),
            });
        };
        let cross = calibration.folds().is_some();
        let scores = ConformalSettings::default().scores_of_labels(calibration);
        let calibrate = |class: usize, errors, bound: f64| {
            let level = Level {
                alpha: if cross && settings.strict {
                    bound / 2.0
                } else {
                    bound
                },
                confidence: settings.confidence,
            };
            let stratum = Stratum::new(calibration, &scores, Some(class), level);
            let (needed, found) = (level.groups_needed(), stratum.groups);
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

    /// Which of the two classes each row fits within its bound, from one matrix of probabilities or
    /// one from each fold's model.
    pub(crate) fn fitting_classes(&self, probabilities: &[ArrayView2<f64>]) -> Array2<bool> {
        let lac = ConformalSettings::default();
        let scores = probabilities.iter().map(|p| lac.scores(p.view(), &[]));
        kept_classes(&self.strata, &scores.collect::<Vec<_>>())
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
        let terms = terms(self.settings.confidence);
        let terms = match (self.cross, self.settings.strict) {
            (false, _) => terms,
            (true, true) => format!("{terms}, by cross-calibration at half of each bound"),
            (true, false) => {
                format!("{terms}, by cross-calibration, which is empirical and not proven")
            }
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
