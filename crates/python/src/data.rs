//! Labelled spectra from Python, and the names of devices.

use ferulic_classifier::DeviceChoice;
use ferulic_labels::LabelRules;
use ferulic_pipeline::{Inputs, Pipeline};
use ferulic_spectra::{Dataset, FeatureSpace, Recipe, Target};
use pyo3::prelude::*;

use crate::arrays::Borrowed;
use crate::worker::Refusal;

pub(crate) const WEIGHT_COLUMN: &str = "sample_weight";

/// Features, or someone else's probabilities.
#[derive(FromPyObject)]
pub(crate) enum Rows {
    Features(Borrowed<f32>),
    Probabilities(Borrowed<f64>),
}

impl Rows {
    pub fn inputs(&self) -> Result<(Inputs<'_>, usize), Refusal> {
        Ok(match self {
            Self::Features(values) => values.view().map(|view| (view.into(), view.nrows()))?,
            Self::Probabilities(values) => values
                .view()
                .map(|view| (Inputs::given(view), view.nrows()))?,
        })
    }
}

/// The attributes of `ferulic._data.Labelled`.
#[derive(FromPyObject)]
pub(crate) struct Labelled {
    rows: Rows,
    /// For each target; an empty one is missing.
    labels: Vec<Vec<String>>,
    /// The targets' names, if they are a panel.
    panel: Vec<String>,
    /// Whether the first of those is the species.
    by_species: bool,
    /// For each target, those that the probabilities are of.
    classes: Option<Vec<Vec<String>>>,
    /// The name of each rank above the first target's classes, and its cell for each row.
    ranks: Vec<(String, Vec<String>)>,
    ids: Option<Vec<String>>,
    groups: Option<Vec<String>>,
    samples: Option<Vec<String>>,
    pub weights: Option<Vec<f64>>,
    names: Option<Vec<String>>,
    /// The space in which `read_spectra` made the features, as JSON.
    space: Option<String>,
}

impl Labelled {
    /// A copy of the rows, which the data set owns, and the rules of its labels: `model`'s, if any.
    pub fn read(self, model: Option<&Pipeline>) -> Result<(Dataset, LabelRules), Refusal> {
        let mut rules = LabelRules::default();
        rules.by_species = self.panel.first().filter(|_| self.by_species).cloned();
        rules.ranks = self.ranks.iter().map(|(rank, _)| rank.clone()).collect();
        rules.targets = self.panel;
        let rules = model.map_or(rules, |model| model.label_rules().clone());
        let target = |(place, cells): (usize, Vec<String>)| {
            Ok(match (rules.targets.get(place), &self.classes) {
                (name, Some(classes)) => {
                    Target::new(name.cloned(), cells).with_classes(classes[place].clone())
                }
                (Some(name), None) => rules.panel_target(name, &cells)?,
                (None, None) => Target::new(None, cells),
            })
        };
        let targets: Vec<Target> = self
            .labels
            .into_iter()
            .enumerate()
            .map(target)
            .collect::<Result<_, Refusal>>()?;
        let mut dataset = match self.rows {
            Rows::Probabilities(values) => {
                Dataset::from_probabilities(values.view()?.to_owned(), targets)?
            }
            Rows::Features(values) => Dataset::from_features(values.view()?.to_owned(), targets)?,
        };
        if let Some(ids) = self.ids {
            dataset = dataset.with_ids(ids)?;
        }
        for (rank, cells) in self.ranks {
            dataset = dataset.with_column(rank, cells)?;
        }
        if let Some(names) = self.names {
            dataset = dataset.with_space(space_of(names, self.space.as_deref())?)?;
        }
        if let Some(samples) = self.samples {
            dataset = dataset.with_samples(samples)?;
        }
        if let Some(groups) = self.groups {
            dataset = dataset.with_groups(groups)?;
        }
        if let Some(weights) = self.weights {
            let cells = weights.iter().map(f64::to_string).collect();
            dataset = dataset.with_column(WEIGHT_COLUMN, cells)?;
        }
        Ok((dataset, rules))
    }
}

/// Columns that are exactly a recipe's bins keep the recipe, so that the model can read raw spectra.
fn space_of(names: Vec<String>, stated: Option<&str>) -> Result<FeatureSpace, Refusal> {
    let stated: Option<FeatureSpace> = stated.map(serde_json::from_str).transpose()?;
    stated.iter().try_for_each(FeatureSpace::validate)?;
    let recipes = Recipe::names().filter_map(|name| Recipe::resolve(name).ok());
    let usual = recipes
        .filter(|recipe| !recipe.aligns())
        .map(FeatureSpace::from_recipe);
    let mut known = stated.into_iter().chain(usual);
    let found = known.find(|space| space.width() == names.len() && space.names() == names);
    Ok(found.unwrap_or(FeatureSpace::named(names)))
}

pub(crate) fn device_choice(name: &str) -> Result<DeviceChoice, Refusal> {
    match name {
        "auto" => Ok(DeviceChoice::Auto),
        "cpu" => Ok(DeviceChoice::Cpu),
        "gpu" | "cuda" | "mps" => Ok(DeviceChoice::Gpu),
        _ => Err(format!("device must be 'auto', 'cpu' or 'gpu', not {name:?}").into()),
    }
}
