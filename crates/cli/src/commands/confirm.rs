//! `ferulic confirm`: reference results into a journal.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_journal::{ConfirmOptions, Journal};
use ferulic_tables::Encoding;

use crate::Outcome;
use crate::arguments::journal::{in_words, model_named};
use crate::arguments::labels::LabelArguments;
use crate::arguments::refuse_unused;
use crate::output::{self, Output};

/// Enter reference results into a journal
///
/// The sheet is read as the model's own was, unless flags say otherwise. A result that is there
/// already is not counted again, and one that differs is a correction.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic confirm journal.db --labels cultures.xlsx --label oxacillin",
    mut_arg("labels", |flag| flag.required(true).help("The reference results: a CSV, TSV, xlsx or ods sheet, joined by id")),
    mut_arg("group", |flag| flag.help("The column, such as a patient, whose answers count once [default: the sample]")),
    mut_arg("ranks", |flag| flag.hide(true)),
    mut_arg("years", |flag| flag.hide(true)),
    mut_arg("driams_stage", |flag| flag.hide(true))
)]
pub(crate) struct Arguments {
    /// The file that `predict --journal` keeps
    journal: PathBuf,

    /// Take back the results that the sheet lists, instead of entering them
    #[arg(long)]
    withdraw: bool,

    /// The encoding of a sheet without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,

    /// Write what was entered as one JSON object
    #[arg(long)]
    json: bool,

    /// Only this model's answers: its file or its fingerprint [default: each that the sheet suits]
    #[arg(long, value_name = "MODEL", help_heading = "Which answers")]
    model: Option<String>,

    /// Only those of this run: the number that `predict` gave it, its plate, or its folder or file
    #[arg(long, value_name = "RUN", help_heading = "Which answers")]
    run: Option<String>,

    /// Only those for spectra that were taken or scored on this day, as 2024-03-25, or in this month
    #[arg(long, value_name = "DATE", help_heading = "Which answers")]
    date: Option<String>,

    /// The column that gives each row's run
    #[arg(long, value_name = "COLUMN", help_heading = "Which answers")]
    run_column: Option<String>,

    /// The column that gives each row's date
    #[arg(long, value_name = "COLUMN", help_heading = "Which answers")]
    date_column: Option<String>,

    /// An id is one isolate, in whichever run it occurs
    #[arg(long, help_heading = "Which answers")]
    every_run: bool,

    #[command(flatten)]
    labels: LabelArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let mut options = ConfirmOptions::default();
    options.labels = arguments.labels.options()?;
    refuse_unused(
        &[
            ("--ranks", !options.labels.ranks.is_empty()),
            ("--years", !options.labels.years.is_empty()),
            ("--driams-stage", options.labels.driams_stage.is_some()),
        ],
        "has no use here",
    )?;
    options.encoding = arguments.encoding.unwrap_or_default();
    options.model = model_named(arguments.model);
    (options.run, options.run_column) = (arguments.run, arguments.run_column);
    (options.date, options.date_column) = (arguments.date, arguments.date_column);
    (options.every_run, options.withdraw) = (arguments.every_run, arguments.withdraw);
    let entered = Journal::open(&arguments.journal).and_then(|journal| journal.confirm(&options));
    let entered = entered.map_err(in_words)?;
    entered.notes.iter().for_each(output::note);
    if arguments.json {
        Output::standard().finish_with_json(&entered)?;
    }
    Ok(Outcome::Complete)
}
