//! What is known of a batch as a whole.

use std::collections::BTreeMap;
use std::fmt;

use ferulic_statistics::Drift;
use ferulic_tables::name_some;
use serde::{Serialize, Serializer};

use crate::guarantee::percent;
use crate::referral::Referral;

const DRIFT_LEVEL: f64 = 0.05;

/// Whether a batch is like the spectra that the model was calibrated on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DriftVerdict {
    /// It differs beyond chance.
    Drifted(Drift),
    /// No difference was found.
    NoneFound,
    /// There was no test, for this reason.
    NotTested(&'static str),
}

impl DriftVerdict {
    /// The verdict of a test at the 5% level; `None` is a test that had too few groups.
    pub fn of(test: Option<Drift>) -> Self {
        match test {
            Some(drift) if drift.p_value < DRIFT_LEVEL => Self::Drifted(drift),
            Some(_) => Self::NoneFound,
            None => Self::NotTested("there are too few samples"),
        }
    }

    /// The warning that goes with it.
    pub fn warning(self) -> Option<Warning> {
        let Self::Drifted(drift) = self else {
            return None;
        };
        Some(match drift.only_closer(DRIFT_LEVEL) {
            true => Warning::TooFamiliar {
                p_value: drift.p_value,
            },
            false => Warning::Drifted {
                p_value: drift.p_value,
            },
        })
    }
}

impl Serialize for DriftVerdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Drifted(_) => "drifted",
            Self::NoneFound => "none",
            Self::NotTested(_) => "not tested",
        })
    }
}

/// Counts over a batch's answers, and what should be known before relying on them.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BatchSummary {
    /// All answers, scored or not.
    pub answers: usize,
    /// Those whose decision is `refer`.
    pub referred: usize,
    /// The count of each reason that occurs.
    pub referrals: BTreeMap<Referral, usize>,
    /// The spectra that are of a species that the model is not for.
    #[serde(skip)]
    pub other_species: usize,
    /// Whether the batch has drifted.
    pub drift: DriftVerdict,
    /// Each displays as a sentence.
    pub warnings: Vec<Warning>,
}

impl Default for BatchSummary {
    fn default() -> Self {
        Self {
            answers: 0,
            referred: 0,
            referrals: BTreeMap::new(),
            other_species: 0,
            drift: DriftVerdict::NotTested("the model has no novelty score"),
            warnings: Vec::new(),
        }
    }
}

impl BatchSummary {
    /// Counts one answer.
    pub fn count(&mut self, referral: Option<Referral>) {
        self.answers += 1;
        if let Some(referral) = referral {
            self.referred += usize::from(referral.is_doubt());
            *self.referrals.entry(referral).or_default() += 1;
        }
    }
}

/// Something that weakens a batch's answers.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Warning {
    /// The calibration is too small to rule out any class.
    TooFewGroups {
        alpha: f64,
        confidence: Option<f64>,
        needed: usize,
        found: usize,
    },
    /// It is too small to rule out these classes, of which it has so many groups.
    TooFewOfClasses {
        alpha: f64,
        confidence: Option<f64>,
        needed: usize,
        classes: Vec<(String, usize)>,
    },
    /// These targets of a panel have too few calibration groups to rule out any class.
    TooFewForSets(Vec<String>),
    /// These targets of a panel have too few isolates for their bounds.
    AlwaysReferred(Vec<String>),
    /// No novelty p-value can be below the level.
    BluntNovelty { smallest_p: f64 },
    /// The batch differs from the calibration spectra.
    Drifted { p_value: f64 },
    /// The batch lies closer to the training data than new spectra do.
    TooFamiliar { p_value: f64 },
    /// The masses of so many spectra of one plate or run are shifted alike.
    Miscalibrated {
        run: Option<String>,
        ppm: f64,
        spectra: usize,
    },
    /// Replicates were to be pooled, and there were none.
    NothingPooled,
    /// So many spectra of unknown species were scored by a model that is for these.
    UnknownSpecies {
        spectra: usize,
        species: Vec<String>,
    },
    /// What the uncertainty method says of itself.
    Method(String),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let takes = |alpha: &f64, confidence: &Option<f64>, needed: &usize| {
            let confidence = confidence.map_or(String::new(), |c| {
                format!(" with {} confidence", percent(c))
            });
            format!(
                "alpha = {alpha}{confidence} takes at least {needed} independent calibration samples"
            )
        };
        match self {
            Self::TooFewGroups { alpha, confidence, needed, found } => write!(
                f,
                "{}, but there are {found}, so every set holds every class",
                takes(alpha, confidence, needed)
            ),
            Self::TooFewOfClasses { alpha, confidence, needed, classes } => write!(
                f,
                "{} of each class, so every set holds {}",
                takes(alpha, confidence, needed),
                name_some(classes.iter().map(|(class, found)| format!("{class} (has {found})")))
            ),
            Self::TooFewForSets(targets) => write!(
                f,
                "there are too few calibration samples to rule out a class of {}",
                name_some(targets)
            ),
            Self::AlwaysReferred(targets) => write!(
                f,
                "too few isolates to keep the error bounds, so always referred: {}",
                name_some(targets)
            ),
            Self::BluntNovelty { smallest_p } => write!(
                f,
                "with so few training groups novelty_p is never below {smallest_p:.3}, so nothing is flagged as unfamiliar"
            ),
            Self::Drifted { p_value } => write!(
                f,
                "this batch has drifted from the spectra that the model was calibrated on (p = {p_value:.1e}), so its \
                 guarantees may not hold; label a few dozen recent spectra, and `adopt` the model with them"
            ),
            Self::TooFamiliar { p_value } => write!(
                f,
                "this batch lies closer to the training data than new spectra do (p = {p_value:.1e}); if it \
                 holds training spectra, their answers are optimistic, and otherwise it has drifted"
            ),
            Self::Miscalibrated { run, ppm, spectra } => write!(
                f,
                "the masses of {spectra} spectra{} are off by about {ppm:+.0} ppm alike, so the instrument's \
                 calibration is at fault, and not the spots; calibrate it, and measure them again",
                run.as_ref().map_or(String::new(), |run| format!(" of {run:?}"))
            ),
            Self::NothingPooled => f.write_str(
                "replicates are to be pooled, but no two spectra share a sample; name it with the option `sample`, or do not pool",
            ),
            Self::UnknownSpecies { spectra, species } => write!(
                f,
                "the model is for {}, and {spectra} of the spectra were scored with no species known; a column of species can give it",
                name_some(species)
            ),
            Self::Method(text) => f.write_str(text),
        }
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
