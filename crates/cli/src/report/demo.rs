//! The report of `demo`.

use std::path::Path;

use anyhow::Result;
use ferulic_pipeline::{LabelledPredictions, Pipeline, ScoringOptions};
use ferulic_report::Report;
use ferulic_spectra::Dataset;
use ndarray::s;

use super::{Comparisons, LabelledReport};
use crate::output::Output;
use crate::tables::metrics::Metrics;
use crate::tables::peaks::Explained;

const PEAKS: usize = 10;

/// The evaluation of `predictions` for the `tested` spectra, and the peaks behind the first.
pub(crate) fn write_demo(
    path: &Path,
    model: &Pipeline,
    tested: &Dataset,
    predictions: &LabelledPredictions,
    seed: u64,
) -> Result<()> {
    let mut options = ScoringOptions::default();
    options.seed = seed;
    let page = LabelledReport {
        predictions,
        metrics: &Metrics::new(predictions, None, seed)?,
        by: None,
        models: &[Comparisons::new(model, tested, &options, tested.len())?],
        warnings: &[],
        seed,
    };
    let mut report = Report::new(
        "Demonstration",
        "Simulated spectra, some of them ambiguous by design",
    );
    page.add_to(&mut report)?;
    let (id, class) = (tested.ids()[0].clone(), &predictions.result.predictions[0]);
    let first = Explained::new(
        model,
        Some(id),
        tested.features().slice(s![..1, ..]),
        class,
        PEAKS,
    )?;
    report.add_peaks(&[first.marked(model.space())]);
    page.finish(report, Output::file(path, &[])?)
}
