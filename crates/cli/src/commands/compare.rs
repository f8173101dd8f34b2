//! `ferulic compare`: several models' probabilities on the same rows.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ferulic_answers::{Assessment, Contrast};
use ferulic_labels::{Filter, Labelled};
use ferulic_pipeline::Pipeline;
use ferulic_report::Report;
use ferulic_tables::{Hints, Sheet};

use crate::Outcome;
use crate::arguments::data::DataArguments;
use crate::arguments::wrong_call;
use crate::output::{self, OutputArguments};
use crate::report::{self, ReportArguments};
use crate::tables::contrast;

const EXAMPLES: &str = "\
Examples:
  ferulic compare lightgbm.csv network.csv --labels sheet.csv --label oxacillin --group patient
  ferulic compare predictions.csv --model-column model --label truth --report comparison.html";

/// Compare models by their tables of probabilities: metrics, and paired differences with intervals
///
/// Rows are joined by id, and each later table is compared with the first. The --predictions files
/// of `cv` and `evaluate` are such tables.
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("paths", |paths| paths.value_name("TABLE").help("A table of probabilities for each model"))
)]
pub(crate) struct Arguments {
    /// The column that names the model, where one table holds several
    #[arg(long, value_name = "COLUMN")]
    model_column: Option<String>,

    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments { data, output, .. } = &arguments;
    if data.spectra.paths.len() < 2 && arguments.model_column.is_none() {
        return Err(wrong_call(
            "give two tables or more, or --model-column; for one model, use `ferulic evaluate given`",
        ));
    }
    let mut taken = data.paths();
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let report_out = arguments.report.open(&mut taken)?;

    let mut tables = Vec::new();
    for path in &data.spectra.paths {
        for (name, filter) in arguments.models_in(path)? {
            let assessments = assess(data, path, filter).with_context(|| name.clone())?;
            tables.push((name, assessments));
        }
    }
    let contrast = Contrast::new(&tables)?;

    let write_report = |out| {
        let mut page = Report::new("Comparison", &report::named(&data.paths()));
        page.speak_of_rows();
        page.add_contrast(&contrast);
        report::finish(page, out, Vec::new(), None)
    };
    output::all_of([
        match output.json {
            true => out.finish_with_json(&contrast),
            false => out.finish_with(contrast::csv(&contrast).as_bytes()),
        },
        report_out.map_or(Ok(()), write_report),
    ])?;
    contrast.warnings.iter().for_each(output::warn);
    contrast.conclusions.iter().for_each(output::note);
    Ok(Outcome::Complete)
}

impl Arguments {
    /// Each model's name, and the condition that picks its rows.
    fn models_in(&self, path: &Path) -> Result<Vec<(String, Option<Filter>)>> {
        let Some(column) = &self.model_column else {
            return Ok(vec![(path.display().to_string(), None)]);
        };
        let sheet = Sheet::open(
            path,
            Hints {
                encoding: self.data.spectra.options().encoding,
                ..Hints::default()
            },
        )?;
        let (mut names, mut seen) = (sheet.column(column)?, BTreeSet::new());
        names.retain(|name| seen.insert(*name));
        ensure!(
            !names.contains(&""),
            "{}: a row names no model in column {column:?}",
            path.display()
        );
        Ok(names
            .into_iter()
            .map(|name| (name.into(), Some(Filter::equal_to(column, name))))
            .collect())
    }
}

fn assess(data: &DataArguments, path: &Path, filter: Option<Filter>) -> Result<Vec<Assessment>> {
    let mut labels = data.labels.options()?;
    labels.filters.extend(filter);
    let Labelled { dataset, rules, .. } = data.load_table(&[path.into()], &labels, None)?;
    Ok(Pipeline::assess_given(&dataset, rules)?)
}
