//! Translating results into the HTML report.

mod batch;
mod demo;
mod labelled;
mod members;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_decompose::{Resampled, Summary};
use ferulic_pipeline::{Description, KindScore, Pipeline, Provenance};
use ferulic_report::Report;

pub(crate) use batch::BatchReport;
pub(crate) use demo::write_demo;
pub(crate) use labelled::LabelledReport;

use crate::arguments::data::DataArguments;
use crate::output::Output;

const PATHS_NAMED: usize = 4;

/// Topics with their text, for the foot of a report.
pub(crate) type Facts = Vec<(&'static str, String)>;

#[derive(clap::Args)]
pub(crate) struct ReportArguments {
    /// Also write a self-contained HTML page of the results
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
}

impl ReportArguments {
    pub fn is_wanted(&self) -> bool {
        self.report.is_some()
    }

    /// Opens the file, if one was asked for, before the work starts.
    pub fn open<'a>(&'a self, taken: &mut Vec<&'a Path>) -> Result<Option<Output>> {
        Output::extra(&self.report, taken)
    }
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
}

/// The names of the first few of these files. The command, at the foot, has their folders.
pub(crate) fn named(paths: &[impl AsRef<Path>]) -> String {
    let first: Vec<_> = paths
        .iter()
        .take(PATHS_NAMED)
        .map(|path| file_name(path.as_ref()))
        .collect();
    match paths.len() - first.len() {
        0 => first.join(", "),
        rest => format!("{} and {rest} more", first.join(", ")),
    }
}

pub(crate) fn subject(model: &Path, data: &DataArguments) -> String {
    format!("{} on {}", file_name(model), named(&data.paths()))
}

/// Ends the page with this run, then `facts` and the model's settings, and writes it.
pub(crate) fn finish(
    mut report: Report,
    out: Output,
    facts: Facts,
    model: Option<&Provenance>,
) -> Result<()> {
    // A shell's wildcard can expand to more files than a page should hold.
    const MOST_WORDS: usize = 60;
    let mut words: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    if words.len() > MOST_WORDS {
        words.splice(
            MOST_WORDS / 2..words.len() - MOST_WORDS / 2,
            ["…".to_owned()],
        );
    }
    let mut all = vec![
        ("Version", format!("Ferulic {}", env!("CARGO_PKG_VERSION"))),
        ("Command", format!("ferulic {}", words.join(" "))),
    ];
    all.extend(facts);
    let settings = model
        .map(|model| &model.settings)
        .filter(|settings| !settings.is_null());
    report.add_provenance(
        &all,
        settings.map(serde_json::to_string_pretty).transpose()?,
    );
    out.finish_with(report.html().as_bytes())
}

/// For each target, how its kinds of network fared.
pub(crate) fn kinds_of(model: &Pipeline) -> Vec<Vec<KindScore>> {
    model
        .targets()
        .iter()
        .map(|target| target.kinds.clone())
        .collect()
}

/// What a model says of itself. Its warnings go to the top of the page.
pub(crate) fn describe_model(report: &mut Report, description: &Description) -> Facts {
    description
        .alert()
        .into_iter()
        .for_each(|alert| report.alert(alert));
    description
        .warnings()
        .iter()
        .for_each(|warning| report.warn(warning));
    description.lines()
}

/// The report of `decompose`.
pub(crate) fn write_decomposition(out: Output, summary: &Summary, files: &[PathBuf]) -> Result<()> {
    let mut report = Report::new("Ensemble uncertainty", &named(files));
    summary
        .warnings
        .iter()
        .for_each(|warning| report.warn(warning));
    report.add_ensemble_findings(summary);
    report.add_ensemble(summary);
    report.add_members(summary);
    report.add_ensemble_groups(summary);
    let resampled = match summary.resampled {
        Some(Resampled::Nothing) => "nothing: every member saw the same data",
        Some(Resampled::Rows) => "single spectra or cells",
        Some(Resampled::Groups) => "whole groups",
        _ => "not stated; give it with --resampled",
    };
    let kind = summary
        .model_type
        .as_deref()
        .unwrap_or("not stated; give it with --model-type");
    let facts = vec![
        (
            "Data",
            format!(
                "{} samples, {} of them unusable",
                summary.n, summary.unusable
            ),
        ),
        ("Members", summary.members.len().to_string()),
        ("Type of model", kind.to_owned()),
        ("Unit resampled", resampled.to_owned()),
    ];
    finish(report, out, facts, None)
}
