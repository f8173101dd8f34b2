//! Labelled spectra from Python, and the names of devices.

use ferulic_classifier::DeviceChoice;
use ferulic_spectra::{Dataset, FeatureSpace, Recipe};
use pyo3::prelude::*;

use crate::arrays::Borrowed;
use crate::worker::Refusal;

pub(crate) const WEIGHT_COLUMN: &str = "sample_weight";

/// The attributes of `ferulic._data.Labelled`.
#[derive(FromPyObject)]
pub(crate) struct Labelled {
    features: Borrowed<f32>,
    labels: Vec<String>,
    groups: Option<Vec<String>>,
    samples: Option<Vec<String>>,
    pub weights: Option<Vec<f64>>,
    names: Option<Vec<String>>,
    /// The space in which `read_spectra` made the features, as JSON.
    space: Option<String>,
}

impl Labelled {
    /// A copy of the features, which the data set owns.
    pub fn dataset(self) -> Result<Dataset, Refusal> {
        let mut dataset = Dataset::new(self.features.view()?.to_owned(), self.labels)?;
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
        Ok(dataset)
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
