//! Models that MaldiDeepKit 0.3.0 saved: `NAME.json` beside `NAME.pt`, or `NAME.ensemble.json`.

mod sidecar;
mod state_dict;

use std::path::{Path, PathBuf};

use ferulic_classifier::Network;
use ferulic_classifier::{Classifier, Component, Device, Member};
use ferulic_labels::LabelRules;
use ferulic_spectra::{FeatureSpace, Recipe};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::sidecar::Sidecar;
use crate::{Error, Pipeline, Provenance, Result};

#[derive(Deserialize)]
struct EnsembleIndex {
    member_files: Vec<PathBuf>,
}

/// One network with what its sidecar says of it.
struct Imported {
    member: Member,
    sidecar: Sidecar,
}

impl Pipeline {
    /// Converts a MaldiDeepKit model or ensemble, with its input transform, temperature and
    /// threshold. No code in the `.pt` file is run. With the `recipe` that made its training
    /// features, the model also reads instrument files.
    pub fn import_maldideepkit(json: impl AsRef<Path>, recipe: Option<Recipe>) -> Result<Self> {
        let path = json.as_ref();
        let path = &if path.extension().is_some_and(|it| it == "pt") {
            path.with_extension("json")
        } else {
            path.into()
        };
        let is_ensemble = read_json::<serde_json::Value>(path)?
            .get("member_files")
            .is_some();
        let networks = match is_ensemble {
            true => member_paths(path)?
                .iter()
                .map(|path| import_network(path))
                .collect::<Result<_>>()?,
            false => vec![import_network(path)?],
        };
        let first = &networks
            .first()
            .ok_or_else(|| refusal(path, "the ensemble has no members"))?
            .sidecar;
        let classes = first.classes();
        if networks
            .iter()
            .any(|network| network.sidecar.classes() != classes)
        {
            return Err(refusal(
                path,
                "the ensemble's members have different classes",
            ));
        }
        // The peer's ensembles take the likeliest class, whatever their members' thresholds.
        let threshold = first
            .fitted
            .threshold_
            .filter(|_| !is_ensemble && classes.len() == 2);
        let origin = format!(
            "imported from MaldiDeepKit's {}",
            if is_ensemble {
                "ensemble"
            } else {
                &first.class_name
            }
        );
        let members = networks
            .iter()
            .map(|network| network.member.clone())
            .collect();
        let classifier =
            Classifier::new(classes, members, threshold).map_err(|error| refusal(path, error))?;
        let space = recipe.map_or(
            FeatureSpace::unnamed(classifier.width()),
            FeatureSpace::from_recipe,
        );
        Self::new(
            vec![classifier],
            space,
            LabelRules::default(),
            Provenance::new(origin),
        )
        .map_err(|error| refusal(path, error))
    }
}

/// The members' sidecars, which lie beside the index whatever folder it names.
fn member_paths(index: &Path) -> Result<Vec<PathBuf>> {
    let beside = |name: &PathBuf| {
        index
            .with_file_name(name.file_name().unwrap_or_default())
            .with_extension("json")
    };
    Ok(read_json::<EnsembleIndex>(index)?
        .member_files
        .iter()
        .map(beside)
        .collect())
}

fn import_network(path: &Path) -> Result<Imported> {
    let sidecar: Sidecar = read_json(path)?;
    let architecture = sidecar
        .architecture()
        .map_err(|problem| refusal(path, problem))?;
    let weights_path = path.with_extension("pt");
    let weights = state_dict::read(
        &weights_path,
        &sidecar
            .hyperparameters()
            .map_err(|problem| refusal(path, problem))?,
    )
    .map_err(|problem| refusal(&weights_path, problem))?;
    let device = Device::cpu();
    let shape = [sidecar.fitted.input_dim_, sidecar.fitted.classes_.len()];
    let network = Network::from_weights(&architecture, shape, weights, &device)
        .map_err(|error| refusal(&weights_path, error))?;
    let transform = sidecar
        .transform()
        .map_err(|problem| refusal(path, problem))?;
    let member = Component::new(architecture, network, transform, &device)
        .and_then(|it| {
            Member::from(it).with_temperature(sidecar.fitted.temperature_.unwrap_or(1.0))
        })
        .map_err(|error| refusal(path, error))?;
    Ok(Imported { member, sidecar })
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|cause| Error::Read {
        path: path.into(),
        cause,
    })?;
    serde_json::from_slice(&bytes).map_err(|error| {
        refusal(
            path,
            format!("it is not the .json file that MaldiDeepKit's save() writes ({error})"),
        )
    })
}

fn refusal(path: &Path, problem: impl ToString) -> Error {
    Error::Import {
        path: path.into(),
        problem: problem.to_string(),
    }
}
