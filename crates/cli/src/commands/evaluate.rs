//! `ferulic evaluate`: metrics of a model on labelled spectra.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_answers::Figures;
use ferulic_labels::Grouping;
use ferulic_pipeline::{Comparison, Pipeline, Provenance, Session};
use ferulic_spectra::Dataset;
use ferulic_tables::name_some;

use crate::Outcome;
use crate::arguments::data::{DataArguments, outcome_of};
use crate::arguments::given::is_given;
use crate::arguments::running::RunningArguments;
use crate::arguments::scoring::{ModelScoringArguments, passes_per_spectrum};
use crate::arguments::wrong_call;
use crate::output::{self, Output, OutputArguments};
use crate::report::{self, LabelledReport, ReportArguments};
use crate::tables::{answers, metrics};

/// Measure a model on labelled spectra
///
/// Prints each metric with its 95% interval, then those of each class.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic evaluate species.ferulic test/ --labels sheet.csv --method all --by site",
    mut_arg("resistant", |flag| flag.help("The resistant class, for sensitivity and error rates [default: that of the model's decisions]"))
)]
pub(crate) struct Arguments {
    /// The model file, or `given` for a table of another model's probabilities as they are
    model: PathBuf,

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

    /// Take the --by column as dates, and give the metrics for each such period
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
    Day,
    /// As ISO 8601 counts them, from Monday
    Week,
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
            Some(Period::Day) => "%Y-%m-%d",
            Some(Period::Week) => "%G-W%V",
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
    let table = is_given(&arguments.model).then(|| data.load_given(None, &breakdown.by));
    let table = table.transpose()?;
    let model = match &table {
        Some(table) => Pipeline::of_given(
            &table.dataset,
            table.rules.clone(),
            Provenance::new("given probabilities"),
        )?,
        None => Pipeline::load(&arguments.model)?,
    };
    let options = scoring.options(&model, running.seed, false)?;
    scoring.session(&model, &options)?;
    let resistant = scoring
        .decisions
        .resistant
        .as_ref()
        .map(|class| resistant_classes(&model, class));
    let resistant = resistant.transpose()?.unwrap_or_default();
    let mut taken = data.paths();
    taken.push(&arguments.model);
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let predictions_out = Output::extra(&arguments.predictions, &mut taken)?;
    let report_out = arguments.report.open(&mut taken)?;

    let labelled = table.map_or_else(|| data.load(Some(&model), None, &breakdown.by), Ok)?;
    let (outcome, dataset) = (outcome_of(&labelled), labelled.dataset);
    let by = breakdown.cells(&dataset)?;
    let model = running.place(model, dataset.len() as f64 * passes_per_spectrum(&options))?;
    let grouping = Grouping::of(&dataset);
    let mut warnings = Vec::from_iter(
        model
            .overlap_warnings(&dataset)
            .into_iter()
            .chain(grouping.warning()),
    );
    let mut assess = |method| -> Result<_> {
        let mut options = options.clone();
        options.method = method;
        let assessed = Session::new(&model, &options)?.assess(&dataset, grouping.names());
        let (mut assessments, summary) = assessed.map_err(|error| data.locate(error))?;
        for (assessment, named) in assessments.iter_mut().zip(&resistant) {
            assessment.resistant = named.or(assessment.resistant);
        }
        for warning in summary.warnings.iter().map(ToString::to_string) {
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
        }
        Ok((Figures::new(&assessments, by.as_deref())?, assessments))
    };
    let (main, assessments) = assess(options.method)?;
    let methods = model
        .methods()
        .into_iter()
        .filter(|_| scoring.scoring.compares_methods());
    let compared = methods
        .map(|method| Ok(assess(Some(method))?.0))
        .collect::<Result<Vec<_>>>()?;

    let write_report = |out| {
        let page = LabelledReport {
            assessments: &assessments,
            figures: &main,
            kinds: &report::kinds_of(&model),
            by: breakdown.by.as_deref(),
            comparison: &Comparison::new(
                &model,
                &dataset,
                grouping.names(),
                &options,
                dataset.len(),
            )?,
            description: &model.describe()?,
            models: std::slice::from_ref(model.provenance()),
            warnings: &warnings,
            seed: running.seed,
        };
        page.write(out, "Evaluation", &report::subject(&arguments.model, data))
    };
    output::all_of([
        metrics::write(out, output.json, &main, &compared, &warnings),
        predictions_out.map_or(Ok(()), |out| {
            answers::write_labelled(out, &assessments, None)
        }),
        report_out.map_or(Ok(()), write_report),
    ])?;
    Ok(outcome)
}

/// The place of `class` in each target that has it.
fn resistant_classes(model: &Pipeline, class: &str) -> Result<Vec<Option<usize>>> {
    if let Some(decisions) = model
        .promises()
        .and_then(|promises| promises.bounds.as_ref())
        .filter(|decisions| decisions.resistant != class)
    {
        return Err(wrong_call(format!(
            "the model's decisions take {:?} as resistant; leave out --resistant",
            decisions.resistant
        )));
    }
    let classes = model.classes();
    let places = Vec::from_iter(
        classes
            .iter()
            .map(|own| own.iter().position(|known| known == class)),
    );
    match places.iter().any(Option::is_some) {
        true => Ok(places),
        false => Err(wrong_call(format!(
            "--resistant {class:?} is not one of the model's classes, {}",
            name_some(&classes[classes.len() - 1])
        ))),
    }
}
