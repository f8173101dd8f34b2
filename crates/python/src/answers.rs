//! Answers as dictionaries of arrays.

use ferulic_answers::{Answer, Decision, Referral, Taxon};
use ferulic_pipeline::Block;
use ferulic_spectra::Quality;
use ferulic_uncertainty::{Details, UncertaintyResult};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::to_numpy;

/// The fields of `predict`'s table that are text, with an entry for every answer, scored or not.
pub(crate) fn texts_of<'py>(
    py: Python<'py>,
    blocks: &[Block],
    target: usize,
) -> PyResult<Bound<'py, PyDict>> {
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
    fn taxon(answer: &Answer) -> Option<&Taxon> {
        answer.estimate.as_ref()?.taxon.as_ref()
    }
    let ranked: [(&str, Field); 2] = [
        ("taxon", |answer| {
            taxon(answer).map_or_else(String::new, |it| it.name.clone())
        }),
        ("rank", |answer| {
            taxon(answer).map_or_else(String::new, |it| it.rank.clone())
        }),
    ];
    let answers = || {
        blocks
            .iter()
            .flat_map(Block::by_subject)
            .map(|answers| &answers[target])
    };
    let has_taxa = answers().any(|answer| taxon(answer).is_some());
    let dict = PyDict::new(py);
    for (key, field) in fields
        .into_iter()
        .chain(ranked.into_iter().filter(|_| has_taxa))
    {
        dict.set_item(key, answers().map(field).collect::<Vec<_>>())?;
    }
    Ok(dict)
}

/// Adds a list for each figure of quality, with NaN where it is not known.
pub(crate) fn add_quality(dict: &Bound<'_, PyDict>, all: &[Option<Quality>]) -> PyResult<()> {
    for (figure, name) in Quality::NAMES.into_iter().enumerate() {
        let value =
            |own: &Option<Quality>| own.and_then(|it| it.values()[figure]).unwrap_or(f64::NAN);
        dict.set_item(name, Vec::from_iter(all.iter().map(value)))?;
    }
    Ok(())
}

/// The numbers of a block's answers for one target; `None` if it has none. Only the rows under `kept`
/// belong to an answer, since a target may not apply to a spectrum that was scored.
pub(crate) fn numbers_of<'py>(
    py: Python<'py>,
    block: &Block,
    target: usize,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    let (Some(result), Some((_, first))) = (block.results.get(target), block.scored(target).next())
    else {
        return Ok(None);
    };
    let (dict, (rows, classes)) = (to_dict(py, result)?, result.proba_mean.dim());
    let (mut kept, mut p_values) = (vec![false; rows], vec![f64::NAN; rows]);
    let mut sets = ndarray::Array2::from_elem((rows, classes), false);
    for (row, estimate) in block
        .scored(target)
        .filter_map(|(row, answer)| Some((row, answer.estimate.as_ref()?)))
    {
        (kept[row], p_values[row]) = (true, estimate.novelty_p.unwrap_or(f64::NAN));
        estimate
            .set
            .iter()
            .flatten()
            .for_each(|&class| sets[[row, class]] = true);
    }
    dict.set_item("kept", to_numpy(py, &[rows], &kept)?)?;
    if first
        .estimate
        .as_ref()
        .is_some_and(|it| it.novelty_p.is_some())
    {
        dict.set_item("novelty_p", to_numpy(py, &[rows], &p_values)?)?;
    }
    if first.estimate.as_ref().is_some_and(|it| it.set.is_some()) {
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
