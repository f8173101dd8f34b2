//! `ferulic monitor`: how the answers in a journal fared.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_journal::{Journal, MonitorOptions, Monitoring};
use ferulic_report::Report;
use ferulic_tables::CsvRows;

use crate::Outcome;
use crate::arguments::journal::{in_words, model_named};
use crate::output::{self, OutputArguments};
use crate::report::{self, ReportArguments};

const COLUMNS: [&str; 15] = [
    "promise", "verdict", "alarm", "promised", "observed", "low", "high", "misses", "n", "watched",
    "target", "species", "class", "rule", "model",
];

/// Say whether the promises held for the answers in a journal
///
/// Prints a verdict on each promise. The exit code is 4 on an alarm, which stays valid however often
/// it is checked.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ferulic monitor journal.db --report monitor.html")]
pub(crate) struct Arguments {
    /// The file that `predict --journal` keeps
    journal: PathBuf,

    /// Only this model's answers: its file or its fingerprint [default: every model's]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,

    /// Only the answers issued from this day on, as 2024-03-25. The alarm then starts afresh
    #[arg(long, value_name = "DATE")]
    since: Option<String>,

    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let mut taken = vec![arguments.journal.as_path()];
    taken.extend(arguments.model.as_deref().map(Path::new));
    let out = arguments.output.open(&taken)?;
    taken.extend(arguments.output.out.as_deref());
    let page = arguments.report.open(&mut taken)?;

    let mut options = MonitorOptions::default();
    (options.model, options.since) = (
        model_named(arguments.model.clone()),
        arguments.since.clone(),
    );
    let monitoring =
        Journal::open(&arguments.journal).and_then(|journal| journal.monitor(&options));
    let monitoring = monitoring.map_err(in_words)?;

    let write_page = |out| {
        let mut page = Report::new("Monitoring", &report::named(&[&arguments.journal]));
        page.add_monitoring(&monitoring);
        let models = monitoring.records.iter().map(|it| {
            (
                "Model",
                format!(
                    "{}, used from {} to {}",
                    it.model.title(),
                    it.first_issued,
                    it.last_issued
                ),
            )
        });
        report::finish(page, out, models.collect(), None)
    };
    let written = output::all_of([
        match arguments.output.json {
            true => out.finish_with_json(&monitoring.to_json()),
            false => out.finish_with(csv(&monitoring).as_bytes()),
        },
        page.map_or(Ok(()), write_page),
    ]);
    for record in &monitoring.records {
        output::note(format!(
            "{}: {}",
            monitoring.title(record),
            record.summary()
        ));
    }
    monitoring.warnings().iter().for_each(output::warn);
    if !monitoring.alarm() {
        return written.map(|()| Outcome::Complete);
    }
    // No failure to write, such as a closed pipe, may hide an alarm.
    if let Err(error) = &written {
        output::error(error);
    }
    output::note(
        "find the cause, and calibrate the model on recent spectra with `ferulic adopt`; then --model or --since \
         leaves out the answers from before",
    );
    Ok(Outcome::Alarm)
}

fn csv(monitoring: &Monitoring) -> CsvRows {
    let mut rows = CsvRows::new();
    COLUMNS.into_iter().fold(&mut rows, CsvRows::text).end_row();
    for record in &monitoring.records {
        for watch in &record.watches {
            let check = &watch.check;
            rows.text(check.name)
                .text(check.verdict.name())
                .text(if watch.alarm { "true" } else { "false" });
            rows.number(check.promised)
                .number(check.observed)
                .number(check.low)
                .number(check.high);
            rows.integer(watch.misses as u64)
                .integer(watch.n as u64)
                .number(watch.watched);
            for name in [&check.target, &watch.species, &check.class] {
                rows.text(name.as_deref().unwrap_or_default());
            }
            rows.text(watch.rule.name())
                .text(&record.model.fingerprint)
                .end_row();
        }
    }
    rows
}
