//! Scoring rows as Python asks, and the results as dictionaries of arrays.

use std::borrow::Cow;

use ferulic_answers::{Answer, BatchSummary, ConformalSettings, Decision, Referral, Subject};
use ferulic_pipeline::{Block, Pipeline, ScoringOptions, Session};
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
    /// Without one, the command line's default.
    method: Option<String>,
    device: String,
    passes: Option<usize>,
    keep_passes: bool,
    batch_size: Option<usize>,
    entropy_split: bool,
    conformal: Option<ConformalSettings>,
    weights: Option<Vec<f64>>,
    pool: bool,
    novelty_level: Option<f64>,
    /// These have an entry for each row, if they are given.
    ids: Vec<String>,
    samples: Vec<Option<String>>,
    positions: Vec<Option<String>>,
    species: Vec<Option<String>>,
    seed: u64,
}

impl Request {
    /// The answers in consecutive blocks.
    pub fn answer(
        self,
        model: &Pipeline,
        features: ArrayView2<f32>,
        interruption: &Interruption,
    ) -> Result<(Vec<Block>, BatchSummary), Refusal> {
        let (model, block_size) = self.placed(model, features.nrows())?;
        let subjects = (0..features.nrows()).map(|row| self.subject(row)).collect();
        let mut options = self.options()?;
        options.block_size = Some(block_size);
        let (mut session, mut blocks) = (Session::new(&model, &options)?, Vec::new());
        let take = &mut |block| {
            blocks.push(block);
            interruption.check()
        };
        session.add(subjects, features, take)?;
        let summary = session.finish(take)?;
        Ok((blocks, summary))
    }

    /// Only the probabilities and predictions, as scikit-learn asks for them.
    pub fn probabilities(
        self,
        model: &Pipeline,
        features: ArrayView2<f32>,
        interruption: &Interruption,
    ) -> Result<Vec<UncertaintyResult>, Refusal> {
        let (model, block_size) = self.placed(model, features.nrows())?;
        let estimator = SoftmaxEstimator::new(model.classifier());
        let predict = |block| {
            interruption.check()?;
            Ok(estimator.predict_with_uncertainty(block)?)
        };
        features
            .axis_chunks_iter(Axis(0), block_size)
            .map(predict)
            .collect()
    }

    /// The model on its device, and the rows in a block.
    fn placed<'a>(
        &self,
        model: &'a Pipeline,
        rows: usize,
    ) -> Result<(Cow<'a, Pipeline>, usize), Refusal> {
        let passes = self.passes.unwrap_or(1) as f64;
        let flops_a_row = model.classifier().flops() * passes;
        let device =
            device_choice(&self.device)?.open_for(model.classifier(), passes * rows as f64)?;
        let model = match device.is_gpu() {
            true => Cow::Owned(model.to_device(&device)?),
            false => Cow::Borrowed(model),
        };
        let rows = ((FLOPS_IN_A_BLOCK / flops_a_row) as usize).max(FEWEST_ROWS_IN_A_BLOCK);
        Ok((model, self.batch_size.unwrap_or(rows).max(1)))
    }

    fn subject(&self, row: usize) -> Subject {
        let cell = |cells: &[Option<String>]| cells.get(row).cloned().flatten();
        let mut subject = Subject::new(
            self.ids
                .get(row)
                .cloned()
                .unwrap_or_else(|| row.to_string()),
        );
        (subject.sample, subject.species) = (cell(&self.samples), cell(&self.species));
        subject.positions.extend(cell(&self.positions));
        subject
    }

    fn options(self) -> Result<ScoringOptions, Refusal> {
        let methods = [
            Method::Softmax,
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
        (options.pool, options.seed) = (Some(self.pool), self.seed);
        options.novelty_level = self.novelty_level.unwrap_or(options.novelty_level);
        Ok(options)
    }
}

/// The fields of `predict`'s table that are text, with an entry for every answer, scored or not.
pub(crate) fn texts_of<'py>(py: Python<'py>, blocks: &[Block]) -> PyResult<Bound<'py, PyDict>> {
    type Field = fn(&Answer) -> String;
    let fields: [(&str, Field); 7] = [
        ("id", |answer| answer.subject.id.clone()),
        ("sample", |answer| {
            answer.subject.sample.clone().unwrap_or_default()
        }),
        ("status", |answer| answer.subject.status.name().into()),
        ("decisions", |answer| {
            answer.decision().map_or("", Decision::name).into()
        }),
        ("referral", |answer| {
            answer.referral.map_or("", Referral::name).into()
        }),
        ("position", |answer| answer.subject.positions.join("|")),
        ("notes", |answer| answer.subject.notes.join("; ")),
    ];
    let dict = PyDict::new(py);
    for (key, field) in fields {
        dict.set_item(
            key,
            blocks
                .iter()
                .flat_map(|block| &block.answers)
                .map(field)
                .collect::<Vec<_>>(),
        )?;
    }
    Ok(dict)
}

/// The numbers of a block's scored answers; `None` if it has none.
pub(crate) fn numbers_of<'py>(
    py: Python<'py>,
    block: &Block,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    let Some(result) = &block.result else {
        return Ok(None);
    };
    let (dict, (rows, classes)) = (to_dict(py, result)?, result.proba_mean.dim());
    let estimates = || {
        block
            .answers
            .iter()
            .filter_map(|answer| answer.estimate.as_ref())
    };
    if let Some(p_values) = estimates()
        .map(|estimate| estimate.novelty_p)
        .collect::<Option<Vec<_>>>()
    {
        dict.set_item("novelty_p", to_numpy(py, &[rows], &p_values)?)?;
    }
    if let Some(sets) = estimates()
        .map(|estimate| estimate.set.as_ref())
        .collect::<Option<Vec<_>>>()
    {
        let holds = |(row, class): (usize, usize)| sets[row].binary_search(&class).is_ok();
        let sets = ndarray::Array2::from_shape_fn((rows, classes), holds);
        dict.set_item("prediction_sets", to_numpy(py, &[rows, classes], &sets)?)?;
    }
    Ok(Some(dict))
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
    ] {
        if let Some(values) = values {
            dict.set_item(key, to_numpy(py, &[rows], values)?)?;
        }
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
