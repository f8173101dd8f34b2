//! `ferulic cv`: cross-validation.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_answers::Figures;
use ferulic_training::Folds;

use crate::Outcome;
use crate::arguments::data::DataArguments;
use crate::arguments::scoring::ScoringArguments;
use crate::arguments::training::{Prepared, TrainingArguments};
use crate::arguments::wrong_call;
use crate::commands::evaluate::BreakdownArguments;
use crate::output::{self, Output, OutputArguments};
use crate::report::{self, LabelledReport, ReportArguments};
use crate::tables::{answers, epochs, metrics};

const DEFAULT_FOLDS: usize = 5;

/// Cross-validate a model, and print metrics pooled over its out-of-fold predictions
///
/// Every fitted step, alignment and calibration included, stays inside its fold.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic cv plates/ --labels sheet.csv --label oxacillin --group patient --fold-column site"
)]
pub(crate) struct Arguments {
    /// The number of stratified folds, or of forward periods that are tested [default: 5]
    #[arg(long, value_name = "N", help_heading = "Folds")]
    folds: Option<usize>,

    /// One fold for each value of this column, such as the site
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["folds", "forward"], help_heading = "Folds")]
    fold_column: Option<String>,

    /// Forward-only folds by this column of dates, which never train on the future
    #[arg(long, value_name = "COLUMN", help_heading = "Folds")]
    forward: Option<String>,

    /// Write the out-of-fold predictions to this CSV file
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    predictions: Option<PathBuf>,

    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    training: TrainingArguments,
    #[command(flatten)]
    scoring: ScoringArguments,
    #[command(flatten)]
    breakdown: BreakdownArguments,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        data,
        training,
        scoring,
        breakdown,
        output,
        ..
    } = &arguments;
    let seed = training.running.seed;
    scoring.require_one_method()?;
    let (settings, options) = (training.settings()?, scoring.options(seed)?);
    let folds = match (
        &arguments.fold_column,
        &arguments.forward,
        arguments.folds.unwrap_or(DEFAULT_FOLDS),
    ) {
        (Some(column), ..) => Folds::Column(column.clone()),
        (_, Some(column), folds @ 1..) => Folds::Forward {
            column: column.clone(),
            folds,
        },
        (_, None, folds @ 2..) => Folds::Stratified(folds),
        _ => {
            return Err(wrong_call(
                "--folds must be at least 2, or 1 with --forward",
            ));
        }
    };
    let mut taken = data.paths();
    taken.extend(training.paths());
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let predictions_out = Output::extra(&arguments.predictions, &mut taken)?;
    let report_out = arguments.report.open(&mut taken)?;
    let log = Output::extra(&training.log, &mut taken)?;

    let columns: Vec<&String> = arguments
        .fold_column
        .iter()
        .chain(&arguments.forward)
        .chain(&breakdown.by)
        .collect();
    let Prepared {
        trainer,
        dataset,
        bar,
    } = training.prepare(settings, data, &columns, output.out.as_deref())?;
    let by = breakdown.cells(&dataset)?;
    let validation = trainer.cross_validate(&dataset, &folds, &options, report_out.is_some());
    bar.finish_and_clear();
    let validation = validation.map_err(|error| data.locate(error))?;
    let (assessments, warnings) = (&validation.assessments, &validation.warnings);
    let pooled = Figures::new(assessments, by.as_deref())?;

    let write_report = |(out, comparison)| {
        let page = LabelledReport {
            assessments,
            figures: &pooled,
            kinds: &validation.kinds,
            by: breakdown.by.as_deref(),
            comparison,
            description: &validation.description,
            models: &validation.models,
            warnings,
            seed,
        };
        page.write(out, "Cross-validation", &report::named(&data.paths()))
    };
    validation
        .description
        .alert()
        .into_iter()
        .for_each(output::warn);
    output::all_of([
        metrics::write(out, output.json, &pooled, &[], warnings),
        predictions_out.map_or(Ok(()), |out| {
            answers::write_labelled(out, assessments, Some(&validation.folds))
        }),
        log.map_or(Ok(()), |log| {
            log.finish_with(epochs::csv(&validation.models).as_bytes())
        }),
        report_out
            .zip(validation.comparison.as_ref())
            .map_or(Ok(()), write_report),
    ])?;
    trainer.remove_checkpoints();
    Ok(Outcome::Complete)
}
