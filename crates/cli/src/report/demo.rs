//! The report of `demo`.

use std::path::Path;

use anyhow::Result;
use ferulic_answers::{Assessment, Figures};
use ferulic_pipeline::{Comparison, Pipeline, ScoringOptions};
use ferulic_report::Report;
use ferulic_spectra::Dataset;
use ndarray::s;

use super::LabelledReport;
use crate::output::Output;
use crate::tables::peaks::Explained;

const PEAKS: usize = 10;

/// The evaluation of the `tested` spectra, and the peaks behind the first.
pub(crate) fn write_demo(
    path: &Path,
    model: &Pipeline,
    tested: &Dataset,
    assessment: &Assessment,
    seed: u64,
) -> Result<()> {
    let mut options = ScoringOptions::default();
    options.seed = seed;
    let assessments = std::slice::from_ref(assessment);
    let page = LabelledReport {
        assessments,
        figures: &Figures::new(assessments, None)?,
        kinds: &super::kinds_of(model),
        by: None,
        comparison: &Comparison::new(model, tested, tested.groups(), &options, tested.len())?,
        description: &model.describe()?,
        models: std::slice::from_ref(model.provenance()),
        warnings: &[],
        seed,
    };
    let mut report = Report::new(
        "Demonstration",
        "Simulated spectra, some of them ambiguous by design",
    );
    page.add_to(&mut report)?;
    let (id, class) = (
        tested.ids()[0].clone(),
        &assessment.classes[assessment.tested[0].estimate().prediction],
    );
    let first = Explained::new(
        model,
        0,
        Some(id),
        tested.features().slice(s![..1, ..]),
        class,
        PEAKS,
    )?;
    report.add_peaks(&[first.marked(model.space())]);
    page.finish(report, Output::file(path, &[])?)
}
