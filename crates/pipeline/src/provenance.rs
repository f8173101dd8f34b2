//! How a model came to be.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What makes an ensemble's members differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Resampling {
    /// Only their seeds; all see the same rows.
    #[default]
    Seeds,
    /// Each sees its own bootstrap resample of the spectra.
    BootstrapSpectra,
    /// Each sees its own bootstrap resample of the groups.
    BootstrapGroups,
    /// Each leaves out one fold of the groups.
    Folds,
}

impl fmt::Display for Resampling {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Seeds => "different seeds on the same spectra",
            Self::BootstrapSpectra => "bootstrap resamples of the spectra",
            Self::BootstrapGroups => "bootstrap resamples of the groups",
            Self::Folds => "each leaving out one fold of the groups",
        })
    }
}

/// The record of a model's making.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Provenance {
    /// The Ferulic release that made it.
    pub version: String,
    /// In words: trained, fine-tuned, or imported and from what.
    pub origin: String,
    /// The seed of its training.
    pub seed: Option<u64>,
    /// Every training setting, as resolved; null for an imported model.
    pub settings: serde_json::Value,
    /// What makes the members differ, where that is known.
    pub resampling: Option<Resampling>,
    /// How the data were divided.
    pub parts: Vec<Part>,
    /// How groups were found, where they were not simply those named.
    pub grouping: Option<String>,
    /// The spectra of each class in the data, one target after another.
    pub class_counts: Vec<usize>,
    /// The training of each member; none for an imported model.
    pub members: Vec<MemberHistory>,
    /// What training warned of.
    pub warnings: Vec<String>,
}

impl Provenance {
    /// The one warning that a later calibration ends.
    pub const NO_SETS: &str =
        "no spectra were held out for calibration, so the model gives no sets";

    /// A record of this release, with nothing but the origin.
    pub fn new(origin: impl Into<String>) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            origin: origin.into(),
            ..Self::default()
        }
    }
}

/// One part of the data: training, validation or calibration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Part {
    /// What it was for.
    pub name: String,
    /// Its spectra.
    pub spectra: usize,
    /// Its groups; no group is in two parts.
    pub groups: usize,
}

impl fmt::Display for Part {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} spectra", self.spectra)?;
        if self.groups != self.spectra {
            write!(formatter, " of {} groups", self.groups)?;
        }
        write!(formatter, " for {}", self.name)
    }
}

/// The training of one member.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MemberHistory {
    /// In a mixture, the kind of network that the epochs are of.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// Every epoch that ran; none if all its networks were solved in closed form.
    pub epochs: Vec<Epoch>,
    /// The epoch whose weights were kept, from 1.
    pub kept_epoch: usize,
    /// Classes that its training rows lacked, each by [`Self::name_of_class`].
    pub missing_classes: Vec<String>,
    /// Whether its training loss fell below that of guessing.
    pub converged: bool,
    /// The same for each further network that was trained for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_kinds: Vec<MemberHistory>,
}

impl MemberHistory {
    /// A class's name, with its target's in a panel.
    pub fn name_of_class(target: Option<&str>, class: &str) -> String {
        target.map_or_else(|| class.to_owned(), |target| format!("{target}={class}"))
    }

    /// The training of each of its networks that has epochs.
    pub fn networks(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self)
            .chain(&self.other_kinds)
            .filter(|it| !it.epochs.is_empty())
    }
}

/// One pass through the training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Epoch {
    /// The mean loss of its batches, with dropout and augmentation on.
    pub training_loss: f64,
    /// The negative log-likelihood of the validation rows, if there are any.
    pub validation_loss: Option<f64>,
    /// The learning rate of its last step.
    pub learning_rate: f64,
}
