//! A model's settings: a named preset, or a TOML file that changes one.

mod mixture;
mod tables;
mod validation;

use std::path::Path;

use ferulic_answers::{ConformalSettings, DecisionSettings, Promises};
use ferulic_classifier::Architecture;
use ferulic_models::PRESETS;
use ferulic_pipeline::{Pipeline, bounds_for};
use ferulic_uncertainty::LaplaceSettings;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

pub use mixture::{MixtureSettings, Variant};
pub use tables::{
    Augmentation, Averaging, CalibrationScheme, CalibrationSettings, ClassWeights,
    EnsembleSettings, FineTuning, InputSettings, LossSettings, TrainingSettings,
};

use crate::{Error, Result};

/// Everything that says how a model is trained. Each field is a table of the TOML file.
///
/// ```toml
/// base = "mlp"
/// network.gate = false
/// ensemble.members = 5
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The network's kind and sizes.
    pub network: Architecture,
    /// The input transform.
    #[serde(default)]
    pub input: InputSettings,
    /// The optimiser and its schedule.
    #[serde(default)]
    pub training: TrainingSettings,
    /// The loss.
    #[serde(default)]
    pub loss: LossSettings,
    /// Random changes to training batches.
    #[serde(default)]
    pub augmentation: Augmentation,
    /// The members.
    #[serde(default)]
    pub ensemble: EnsembleSettings,
    /// The kinds of network in each member.
    #[serde(default, skip_serializing_if = "MixtureSettings::is_empty")]
    pub mixture: MixtureSettings,
    /// Held-out rows, and what is fitted on them.
    #[serde(default)]
    pub calibration: CalibrationSettings,
    /// The Laplace posterior.
    #[serde(default)]
    pub laplace: LaplaceSettings,
    /// The conformal sets.
    #[serde(default)]
    pub conformal: ConformalSettings,
    /// Error bounds for resistance, if the model is to make decisions.
    pub decisions: Option<DecisionSettings>,
    /// The model to start from.
    #[serde(default)]
    pub fine_tuning: FineTuning,
}

impl Default for Settings {
    /// The preset `default`.
    fn default() -> Self {
        Self::from_toml("").expect("a test reads every preset")
    }
}

impl Settings {
    /// The names of the presets.
    pub fn presets() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|(name, _)| *name)
    }

    /// For a data set of someone else's probabilities, which are left as they are.
    pub fn for_given_probabilities() -> Self {
        let mut settings = Self::default();
        settings.calibration.temperature = false;
        settings
    }

    /// A preset by name, or else the TOML file at that path.
    pub fn resolve(name_or_path: impl AsRef<Path>) -> Result<Self> {
        let path = name_or_path.as_ref();
        if let Ok(table) = preset(&path.to_string_lossy()) {
            return Self::from_table(table);
        }
        let text = std::fs::read_to_string(path).map_err(|cause| {
            Error::Settings(format!(
                "{} is neither a preset ({}) nor a readable file: {cause}",
                path.display(),
                preset_names()
            ))
        })?;
        let mut settings = Self::from_toml(&text)
            .map_err(|error| Error::Settings(format!("{}: {error}", path.display())))?;
        settings.fine_tuning.from = settings
            .fine_tuning
            .from
            .map(|model| path.with_file_name("").join(model));
        Ok(settings)
    }

    /// The text's keys laid over a preset: the one that `base` names, else the one named as its
    /// `network.kind`, else `default`. An unknown key is an error.
    pub fn from_toml(text: &str) -> Result<Self> {
        let mut changes: Table = text
            .parse()
            .map_err(|error: toml::de::Error| Error::Settings(error.to_string()))?;
        let kind = changes
            .get("network")
            .and_then(|network| network.get("kind"))
            .cloned();
        let base = changes
            .remove("base")
            .or(kind.clone())
            .unwrap_or("default".into());
        let name = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from)
        };
        let mut table = preset(&name(&base))?;
        if let Some(kind) = kind.filter(|kind| *kind != table["network"]["kind"]) {
            table["network"] = preset(&name(&kind))?["network"].clone();
        }
        if changes.contains_key("network") || changes.contains_key("input") {
            // Someone who describes a network expects that one.
            table.remove("mixture");
        }
        if changes
            .get("network")
            .is_some_and(|network| network.get("hidden").is_some())
            && let Some(training) = table.get_mut("training").and_then(Value::as_table_mut)
        {
            // Someone who names the layers expects those.
            training.remove("most_first_weights");
        }
        if let Some(training) = changes
            .get_mut("training")
            .and_then(Value::as_table_mut)
            .filter(|it| it.contains_key("epochs"))
        {
            // Someone who names the epochs expects that many.
            for bound in ["least_steps", "most_steps"] {
                training.entry(bound).or_insert(0.into());
            }
        }
        for (key, change) in changes {
            match (table.get_mut(&key), change) {
                (Some(Value::Table(section)), Value::Table(change)) => section.extend(change),
                (_, change) => drop(table.insert(key, change)),
            }
        }
        Self::from_table(table)
    }

    /// The settings that trained `model`, with those of any later calibration; for an imported one,
    /// the preset of its kind.
    pub fn of_model(model: &Pipeline) -> Result<Self> {
        let classifier = model.classifier();
        let Some(first) = classifier.components().next() else {
            return Ok(Self::for_given_probabilities().promising_as(model));
        };
        let mut settings = match &model.provenance().settings {
            serde_json::Value::Null => {
                let mut settings = Self::resolve(first.architecture().kind())?;
                settings.network = first.architecture().clone();
                settings.ensemble.members = classifier.members().len();
                settings
            }
            stored => serde_json::from_value(stored.clone())
                .map_err(|error| Error::Settings(format!("the model's settings: {error}")))?,
        };
        if let Some(&laplace) = model.laplace_settings() {
            // The stored posterior may have had no held-out rows to choose its prior on.
            let prior = settings.laplace.prior;
            settings.laplace = laplace;
            settings.laplace.prior = prior;
        }
        Ok(settings.promising_as(model))
    }

    fn promising_as(mut self, model: &Pipeline) -> Self {
        if let Some(Promises {
            sets,
            bounds,
            pooled,
            joint,
        }) = model.promises().cloned()
        {
            (self.conformal, self.decisions) = (sets, bounds);
            (self.calibration.pool, self.calibration.joint) = (pooled, joint);
            if self.calibration.scheme == CalibrationScheme::None {
                self.calibration.scheme = CalibrationScheme::Auto;
            }
        }
        self
    }

    /// What a model is to promise for targets of these classes.
    pub(crate) fn promises(&self, classes: &[Vec<String>], is_panel: bool) -> Result<Promises> {
        if self.calibration.joint && !is_panel {
            return Err(Error::Settings(
                "a joint promise is about several targets, and there is one".into(),
            ));
        }
        let has_drugs =
            |usual: &DecisionSettings| classes.iter().any(|own| bounds_for(usual, own).is_some());
        let usual = (is_panel && self.calibration.panel_bounds).then(DecisionSettings::default);
        Ok(Promises {
            sets: self.conformal.clone(),
            bounds: self.decisions.clone().or(usual.filter(has_drugs)),
            pooled: self.calibration.pool,
            joint: self.calibration.joint,
        })
    }

    fn from_table(table: Table) -> Result<Self> {
        let settings: Self = table.try_into().map_err(|error: toml::de::Error| {
            Error::Settings(
                error
                    .to_string()
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        })?;
        settings.validate()?;
        Ok(settings)
    }
}

fn preset(name: &str) -> Result<Table> {
    let (_, text) = PRESETS
        .iter()
        .find(|(preset, _)| preset.eq_ignore_ascii_case(name.trim()))
        .ok_or_else(|| {
            Error::Settings(format!(
                "there is no preset {name:?}; they are {}",
                preset_names()
            ))
        })?;
    text.parse()
        .map_err(|error: toml::de::Error| Error::Settings(error.to_string()))
}

fn preset_names() -> String {
    Settings::presets().collect::<Vec<_>>().join(", ")
}
