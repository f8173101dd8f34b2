//! Training.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use ferulic_classifier::Device;
use ferulic_training::{Settings, Trainer};
use pyo3::prelude::*;

use crate::data::{Labelled, WEIGHT_COLUMN, device_choice};
use crate::model::Model;
use crate::worker;

/// `settings` are the tables of a model's TOML file, as JSON. The model comes back on the CPU.
#[pyfunction]
pub(crate) fn train(
    py: Python<'_>,
    data: Labelled,
    settings: String,
    seed: u64,
    device: String,
    start: Option<Model>,
    verbose: bool,
) -> PyResult<Model> {
    worker::run(py, move |interruption| {
        let tables: toml::Table = serde_json::from_str(&settings)?;
        let mut settings = Settings::from_toml(&tables.to_string())?;
        settings.loss.weight_column = data.weights.as_ref().map(|_| WEIGHT_COLUMN.into());
        let (interruption, tenths_shown) = (interruption.clone(), AtomicU64::new(0));
        let mut trainer = Trainer::new(settings)?
            .with_seed(seed)
            .with_device(device_choice(&device)?)
            .on_progress(move |progress| {
                let tenths = (progress.share_done * 10.0) as u64;
                if let Some(epoch) = progress.last_epoch.filter(|_| verbose)
                    && tenths_shown.fetch_max(tenths, Ordering::Relaxed) < tenths
                {
                    eprintln!("training: {tenths}0%, loss {:.3}", epoch.training_loss);
                }
                interruption
                    .check()
                    .map_or(ControlFlow::Break(()), ControlFlow::Continue)
            });
        let (mut dataset, rules) = data.read(start.as_ref().map(|start| &*start.0))?;
        trainer = trainer.with_label_rules(rules);
        if let Some(start) = start {
            dataset = dataset.with_space(start.0.space().clone())?;
            trainer = trainer.starting_from((*start.0).clone());
        }
        let model = trainer.fit(&dataset)?;
        Ok(Model::from(match model.classifier().device().is_gpu() {
            true => model.to_device(&Device::cpu())?,
            false => model,
        }))
    })
}
