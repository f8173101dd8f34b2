//! Resistant, susceptible or refer, with bounds on both kinds of error.

use std::fmt;

use ferulic_statistics::check::check_fraction;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::commitment::{Adjustment, Commitment, Scope};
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
    /// The place of the resistant class, if `classes` are it and one other.
    pub fn resistant_among(&self, classes: &[String]) -> Option<usize> {
        let named = classes.iter().position(|class| *class == self.resistant);
        named.filter(|_| classes.len() == 2)
    }

    /// What they promise for a panel, in a sentence.
    pub fn for_a_panel(&self, by_species: bool) -> String {
        format!(
            "For each drug{}, among isolates like those that were tested, at most {} of the resistant are called \
             susceptible and at most {} of the susceptible are called resistant, each {}; referred isolates count \
             in those totals.",
            if by_species { " and species" } else { "" },
            percent(self.very_major),
            percent(self.major),
            terms(self.confidence),
        )
    }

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
    shortage: Option<Shortage>,
}

/// A class has too few isolates for its bound. Displays as a clause.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shortage {
    /// "very major" or "major".
    pub errors: &'static str,
    /// The class that is short of isolates.
    pub class: String,
    /// How many independent isolates it takes.
    pub needed: usize,
    /// How many there are.
    pub found: usize,
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the bound on {} errors takes at least {} calibration isolates of class {:?}, each \
             from a different group, but there are {}",
            self.errors, self.needed, self.class, self.found
        )
    }
}

impl DecisionRule {
    /// Fails with the number that it takes when a class has too few isolates for its bound.
    pub fn new(calibration: &Calibration, settings: &DecisionSettings) -> Result<Self> {
        let rule = Self::referring_if_short(calibration, settings)?;
        match rule.shortage {
            Some(shortage) => Err(Error::TooFewIsolates(shortage)),
            None => Ok(rule),
        }
    }

    /// As [`new`](Self::new), but with too few isolates it calls nothing.
    pub fn referring_if_short(
        calibration: &Calibration,
        settings: &DecisionSettings,
    ) -> Result<Self> {
        settings.validate()?;
        let classes = calibration.classes();
        let Some(resistant) = settings.resistant_among(classes) else {
            return Err(Error::ResistantClass {
                resistant: settings.resistant.clone(),
                classes: classes.to_vec(),
            });
        };
        let cross = calibration.folds().is_some();
        let scores = ConformalSettings::default().scores_of_labels(calibration);
        let mut shortage = None;
        let mut calibrate = |class: usize, errors, bound: f64| {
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
            if found < needed && shortage.is_none() {
                shortage = Some(Shortage {
                    errors,
                    class: classes[class].clone(),
                    needed,
                    found,
                });
            }
            stratum
        };
        let mut strata = [
            calibrate(resistant, "very major", settings.very_major),
            calibrate(1 - resistant, "major", settings.major),
        ];
        strata.swap(0, resistant);
        Ok(Self {
            settings: settings.clone(),
            strata,
            resistant,
            cross,
            shortage,
        })
    }

    /// Which of the two classes each row fits within its bound, from one matrix of probabilities or
    /// one from each fold's model.
    pub(crate) fn fitting_classes(&self, probabilities: &[ArrayView2<f64>]) -> Array2<bool> {
        if self.shortage.is_some() {
            return Array2::from_elem(probabilities[0].dim(), true);
        }
        let lac = ConformalSettings::default();
        let scores = probabilities.iter().map(|p| lac.scores(p.view(), &[]));
        kept_classes(&self.strata, &scores.collect::<Vec<_>>())
    }

    /// Its bounds on very major and on major errors, for the answers in `scope`.
    pub(crate) fn commitments(&self, scope: Scope) -> [Commitment; 2] {
        let bounds = [
            (self.resistant, self.settings.very_major),
            (1 - self.resistant, self.settings.major),
        ];
        bounds.map(|(class, rate)| {
            let scope = Scope {
                is_bound: true,
                class: Some(class),
                ..scope
            };
            let own = self.strata[class].commitment(scope, rate);
            let place = if self.shortage.is_some() {
                0
            } else {
                own.place
            };
            Commitment { place, ..own }
        })
    }

    /// Moves the threshold of `class`.
    pub(crate) fn adapt(&mut self, class: usize, adjustment: &Adjustment) {
        self.strata[class].adapt(adjustment);
    }

    /// Why it calls nothing, if so.
    pub fn shortage(&self) -> Option<&Shortage> {
        self.shortage.as_ref()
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
        if let Some(shortage) = &self.shortage {
            return write!(f, "Always referred: {shortage}.");
        }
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
