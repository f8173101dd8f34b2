//! Scoring rows as Python asks, and the results as dictionaries of arrays.

use ferulic_pipeline::{Pipeline, ScoringOptions};
use ferulic_statistics::ConformalSettings;
use ferulic_uncertainty::{
    Details, Estimator, LaplaceSplit, Method, SoftmaxEstimator, UncertaintyResult,
};
use ndarray::{ArrayView2, Axis};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Deserialize;

use crate::arrays::to_numpy;
use crate::data::device_choice;
use crate::worker::{Interruption, Refusal};

/// About a second of one core's work, after which an interrupted call stops.
const FLOPS_IN_A_BLOCK: f64 = 5e10;
const FEWEST_ROWS_IN_A_BLOCK: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Request {
    /// Without one, the command line's default. `probabilities` leaves out sets and novelty.
    method: Option<String>,
    device: String,
    passes: Option<usize>,
    keep_passes: bool,
    batch_size: Option<usize>,
    entropy_split: bool,
    conformal: Option<ConformalSettings>,
    weights: Option<Vec<f64>>,
    seed: u64,
}

impl Request {
    pub fn answer(
        self,
        model: &Pipeline,
        features: ArrayView2<f32>,
        interruption: &Interruption,
    ) -> Result<(Vec<UncertaintyResult>, Vec<String>), Refusal> {
        let flops_a_row = model.classifier().flops() * self.passes.unwrap_or(1) as f64;
        let device = device_choice(&self.device)?.open(flops_a_row * features.nrows() as f64)?;
        let moved = device
            .is_gpu()
            .then(|| model.to_device(&device))
            .transpose()?;
        let model = moved.as_ref().unwrap_or(model);
        let rows = ((FLOPS_IN_A_BLOCK / flops_a_row) as usize).max(FEWEST_ROWS_IN_A_BLOCK);
        let rows = self.batch_size.unwrap_or(rows).max(1);

        let estimator: Box<dyn Estimator + '_> = match self.method.as_deref() {
            Some("probabilities") => Box::new(SoftmaxEstimator::new(model.classifier())),
            _ => Box::new(model.scorer(&self.options()?)?),
        };
        let answer = |block| {
            interruption.check()?;
            Ok(estimator.predict_with_uncertainty(block)?)
        };
        let blocks = features.axis_chunks_iter(Axis(0), rows).map(answer);
        Ok((
            blocks.collect::<Result<_, Refusal>>()?,
            estimator.warnings(),
        ))
    }

    fn options(self) -> Result<ScoringOptions, Refusal> {
        let methods = [
            Method::McDropout,
            Method::Laplace,
            Method::Conformal,
            Method::Ensemble,
        ];
        let method = |name: String| {
            let found = methods.into_iter().find(|method| method.name() == name);
            found.ok_or(format!("there is no method {name:?}"))
        };
        let mut options = ScoringOptions::default();
        options.method = self.method.map(method).transpose()?;
        options.passes = self.passes.unwrap_or(options.passes);
        options.keep_passes = self.keep_passes;
        if self.entropy_split {
            options.laplace_split = LaplaceSplit::Entropy;
        }
        (options.conformal, options.weights) = (self.conformal, self.weights);
        (options.pool, options.seed) = (Some(false), self.seed);
        Ok(options)
    }
}

/// Arrays have an entry for each row; the other values are the same in every block.
pub(crate) fn to_dict<'py>(
    py: Python<'py>,
    result: &UncertaintyResult,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    let (rows, classes) = result.proba_mean.dim();
    dict.set_item("method", result.method.name().replace('-', "_"))?;
    dict.set_item(
        "predictions",
        to_numpy(py, &[rows], &result.predicted_classes)?,
    )?;
    dict.set_item(
        "proba_mean",
        to_numpy(py, &[rows, classes], &result.proba_mean)?,
    )?;
    for (key, values) in [
        ("uncertainty", Some(&result.uncertainty)),
        ("epistemic", result.epistemic.as_ref()),
        ("aleatoric", result.aleatoric.as_ref()),
        ("novelty_p", result.novelty_p.as_ref()),
    ] {
        if let Some(values) = values {
            dict.set_item(key, to_numpy(py, &[rows], values)?)?;
        }
    }
    if let Some(sets) = &result.sets {
        dict.set_item("prediction_sets", to_numpy(py, &[rows, classes], sets)?)?;
    }
    if let Some(unfamiliar) = &result.unfamiliar {
        dict.set_item("unfamiliar", to_numpy(py, &[rows], unfamiliar)?)?;
    }
    if let Some(decisions) = &result.decisions {
        let words: Vec<&str> = decisions.iter().map(|decision| decision.name()).collect();
        dict.set_item(
            "decisions",
            py.import("numpy")?.call_method1("array", (words,))?,
        )?;
    }
    add_details(&dict, &result.details, [rows, classes])?;
    Ok(dict)
}

fn add_details(
    dict: &Bound<'_, PyDict>,
    details: &Details,
    [rows, classes]: [usize; 2],
) -> PyResult<()> {
    let py = dict.py();
    match details {
        Details::McDropout {
            per_pass: Some(per_pass),
            ..
        } => dict.set_item("per_pass_proba", to_numpy(py, per_pass.shape(), per_pass)?),
        Details::Laplace {
            logit_variance,
            predictive_variance,
            ..
        } => {
            dict.set_item(
                "logit_variance",
                to_numpy(py, &[rows, classes], logit_variance)?,
            )?;
            dict.set_item(
                "predictive_variance",
                to_numpy(py, &[rows], predictive_variance)?,
            )
        }
        Details::Conformal {
            alpha,
            thresholds,
            guarantee,
            calibration_coverage,
            ..
        } => {
            dict.set_item("alpha", alpha)?;
            dict.set_item("quantile", thresholds)?;
            dict.set_item("guarantee", guarantee.to_string())?;
            dict.set_item("n_calibration", guarantee.count)?;
            dict.set_item("calibration_coverage", calibration_coverage)
        }
        Details::Ensemble {
            weights, members, ..
        } => {
            let shape = [members.len(), rows, classes];
            dict.set_item("weights", weights)?;
            dict.set_item(
                "per_member_proba",
                to_numpy(py, &shape, members.iter().flatten())?,
            )
        }
        _ => Ok(()),
    }
}
