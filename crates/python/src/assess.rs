//! Metrics and comparisons, as the JSON that the command line prints.

use ferulic_answers::{Assessment, Contrast, Figures};
use ferulic_pipeline::Pipeline;
use pyo3::prelude::*;

use crate::data::Labelled;
use crate::worker::{self, Refusal};

/// The figures, with `warnings` and a sentence for each broken promise.
pub(crate) fn figures_of(
    assessments: &[Assessment],
    mut warnings: Vec<String>,
) -> Result<String, Refusal> {
    let figures = Figures::new(assessments, None)?;
    warnings.extend(figures.shortfalls());
    let mut document = serde_json::to_value(figures)?;
    document["warnings"] = warnings.into();
    Ok(document.to_string())
}

fn assess(data: Labelled) -> Result<Vec<Assessment>, Refusal> {
    let (dataset, rules) = data.read(None)?;
    Ok(Pipeline::assess_given(&dataset, rules)?)
}

#[pyfunction]
pub(crate) fn evaluate_given(
    py: Python<'_>,
    data: Labelled,
    resistant: Option<String>,
) -> PyResult<String> {
    worker::run(py, move |_| {
        let mut assessments = assess(data)?;
        for own in &mut assessments {
            own.resistant = own
                .classes
                .iter()
                .position(|class| Some(class) == resistant.as_ref());
        }
        match resistant.filter(|_| assessments.iter().all(|own| own.resistant.is_none())) {
            Some(class) => Err(format!("resistant is {class:?}, which is not a class").into()),
            None => figures_of(&assessments, Vec::new()),
        }
    })
}

#[pyfunction]
pub(crate) fn compare(py: Python<'_>, tables: Vec<(String, Labelled)>) -> PyResult<String> {
    worker::run(py, move |_| {
        let tables = tables
            .into_iter()
            .map(|(name, data)| Ok((name, assess(data)?)));
        let contrast = Contrast::new(&tables.collect::<Result<Vec<_>, Refusal>>()?)?;
        Ok(serde_json::to_string(&contrast)?)
    })
}
