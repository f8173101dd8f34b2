//! Bringing a model to a new site.

use std::ops::ControlFlow;

use ferulic_classifier::Device;
use ferulic_spectra::Dataset;
use ferulic_training::{Settings, Trainer};
use pyo3::prelude::*;

use crate::data::{Labelled, device_choice};
use crate::model::Model;
use crate::worker::{self, Refusal};

/// `levels` are alpha and the two bounds, where they are to change. Gives the model, on the CPU, and
/// the candidates as JSON.
#[pyfunction]
pub(crate) fn adopt(
    py: Python<'_>,
    model: Model,
    local: Labelled,
    earlier: Option<Labelled>,
    levels: [Option<f64>; 3],
    seed: u64,
    device: String,
) -> PyResult<(Model, String)> {
    worker::run(py, move |interruption| {
        let (model, [alpha, very_major, major]) = (&*model.0, levels);
        let mut settings = Settings::of_model(model)?;
        settings.fine_tuning = Default::default();
        settings.conformal.alpha = alpha.unwrap_or(settings.conformal.alpha);
        if very_major.or(major).is_some() {
            let bounds = settings.decisions.get_or_insert_default();
            bounds.very_major = very_major.unwrap_or(bounds.very_major);
            bounds.major = major.unwrap_or(bounds.major);
        }
        let read = |data: Labelled| -> Result<Dataset, Refusal> {
            Ok(data
                .read(Some(model))?
                .0
                .with_space(model.space().clone())?)
        };
        let interruption = interruption.clone();
        let adoption = Trainer::new(settings)?
            .with_seed(seed)
            .with_device(device_choice(&device)?)
            .on_progress(move |_| {
                interruption
                    .check()
                    .map_or(ControlFlow::Break(()), ControlFlow::Continue)
            })
            .adopt(
                model,
                &read(local)?,
                earlier.map(read).transpose()?.as_ref(),
            )?;
        let adopted = adoption.model.to_device(&Device::cpu())?;
        Ok((Model::from(adopted), serde_json::to_string(&adoption)?))
    })
}
