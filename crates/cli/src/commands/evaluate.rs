//! `ferulic evaluate`: metrics of a model on labelled spectra.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_pipeline::{LabelledPredictions, Pipeline};
use ferulic_spectra::Dataset;
use ferulic_uncertainty::{Estimator, Method};

use crate::Outcome;
use crate::arguments::data::{DataArguments, outcome_of, warn_if_nothing_pooled};
use crate::arguments::running::RunningArguments;
use crate::arguments::scoring::{ModelScoringArguments, passes_per_spectrum};
use crate::arguments::wrong_call;
use crate::output::{Output, OutputArguments};
use crate::report::{self, Comparisons, LabelledReport, ReportArguments};
use crate::tables::answers;
use crate::tables::metrics::{self, Metrics};

/// Measure a model on labelled spectra
///
/// Prints each metric with its 95% interval, then those of each class.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic evaluate species.ferulic test/ --labels sheet.csv --method all --by site"
)]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,

    /// The resistant class, for sensitivity and error rates [default: that of the model's decisions]
    #[arg(long, value_name = "CLASS")]
    resistant: Option<String>,

    /// Write each answer beside its true label to this CSV file
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    predictions: Option<PathBuf>,

    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    scoring: ModelScoringArguments,
    #[command(flatten)]
    breakdown: BreakdownArguments,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    running: RunningArguments,
}

#[derive(clap::Args)]
pub(crate) struct BreakdownArguments {
    /// Also give the metrics for each value of this column
    #[arg(long, value_name = "COLUMN", help_heading = "Output")]
    pub by: Option<String>,

    /// Take the --by column as dates, and give the metrics for each month or year
    #[arg(
        long,
        value_enum,
        requires = "by",
        ignore_case = true,
        help_heading = "Output"
    )]
    period: Option<Period>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Period {
    Month,
    Year,
}

impl BreakdownArguments {
    /// The value of each row of the data set, if a breakdown was asked for.
    pub fn cells(&self, dataset: &Dataset) -> Result<Option<Vec<String>>> {
        let Some(column) = &self.by else {
            return Ok(None);
        };
        let format = match self.period {
            None => return Ok(Some(dataset.column(column)?.to_vec())),
            Some(Period::Month) => "%Y-%m",
            Some(Period::Year) => "%Y",
        };
        let named = |days: i64| {
            Ok(jiff::Timestamp::from_second(days * 86_400)?
                .strftime(format)
                .to_string())
        };
        dataset
            .dates(column)?
            .into_iter()
            .map(named)
            .collect::<Result<_>>()
            .map(Some)
    }
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        data,
        scoring,
        breakdown,
        output,
        running,
        ..
    } = &arguments;
    let model = Pipeline::load(&arguments.model)?;
    let options = scoring.options(&model, running.seed)?;
    model.scorer(&options)?;
    let resistant = arguments
        .resistant
        .as_ref()
        .map(|class| resistant_class(&model, class))
        .transpose()?;
    let mut taken = data.paths();
    taken.push(&arguments.model);
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let predictions_out = Output::extra(&arguments.predictions, &mut taken)?;
    let report_out = arguments.report.open(&mut taken)?;

    let labelled = data.load(Some(&model), None, &breakdown.by)?;
    let (outcome, dataset) = (outcome_of(&labelled), labelled.dataset);
    let by = breakdown.cells(&dataset)?;
    let model = running.place(model, dataset.len() as f64 * passes_per_spectrum(&options))?;
    let mut warnings = model.overlap_warnings(&dataset);
    let mut score = |method: Option<Method>| -> Result<(LabelledPredictions, Metrics)> {
        let mut options = options.clone();
        options.method = method;
        let scorer = model.scorer(&options)?;
        let mut predictions = scorer
            .predict_labelled(&dataset)
            .map_err(|error| data.locate(error))?;
        predictions.resistant = resistant.or(predictions.resistant);
        let new: Vec<String> = scorer
            .warnings()
            .into_iter()
            .filter(|warning| !warnings.contains(warning))
            .collect();
        warnings.extend(new);
        let metrics = Metrics::new(&predictions, by.as_deref(), running.seed)?;
        Ok((predictions, metrics))
    };
    let (predictions, main) = score(options.method)?;
    let pools = options.pool.unwrap_or(model.pools());
    warn_if_nothing_pooled(pools, predictions.labels.len(), dataset.len());
    let methods = if scoring.scoring.compares_methods() {
        model.methods()
    } else {
        Vec::new()
    };
    let compared = methods
        .into_iter()
        .map(|method| Ok(score(Some(method))?.1))
        .collect::<Result<Vec<_>>>()?;
    let distances = predictions
        .result
        .novelty_distance
        .as_deref()
        .unwrap_or_default();
    warnings.extend(model.drift_notice(distances, &predictions.groups));

    if let Some(out) = predictions_out {
        answers::write_labelled(out, &predictions, None)?;
    }
    if let Some(out) = report_out {
        let page = LabelledReport {
            predictions: &predictions,
            metrics: &main,
            by: breakdown.by.as_deref(),
            models: &[Comparisons::new(&model, &dataset, &options, dataset.len())?],
            warnings: &warnings,
            seed: running.seed,
        };
        page.write(out, "Evaluation", &report::subject(&arguments.model, data))?;
    }
    metrics::write(out, output.json, &main, &compared, &warnings)?;
    Ok(outcome)
}

fn resistant_class(model: &Pipeline, class: &str) -> Result<usize> {
    if let Some(decisions) = model
        .decision_settings()
        .filter(|decisions| decisions.resistant != class)
    {
        return Err(wrong_call(format!(
            "the model's decisions take {:?} as resistant; leave out --resistant",
            decisions.resistant
        )));
    }
    let classes = model.classifier().classes();
    let index = classes.iter().position(|known| known == class);
    index.ok_or_else(|| {
        wrong_call(format!(
            "--resistant {class:?} is not one of the model's classes, {classes:?}"
        ))
    })
}
