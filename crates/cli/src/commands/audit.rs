//! `ferulic audit`: what is wrong with labelled spectra, before training.

use anyhow::Result;
use ferulic_answers::ConformalSettings;
use ferulic_audit::{Audit, AuditOptions, Error};
use ferulic_report::Report;

use crate::Outcome;
use crate::arguments::data::{DataArguments, outcome_of};
use crate::arguments::guarantees::{DecisionArguments, SetArguments};
use crate::arguments::spectra::RecipeArguments;
use crate::arguments::{as_flags, wrong_call};
use crate::output::{self, OutputArguments};
use crate::report::{self, ReportArguments};
use crate::tables::audit;

/// Of the notes on reading the data, at the foot of the page.
const MOST_NOTES: usize = 20;

/// Look for duplicates, poor spectra, likely wrong labels and batch effects, before training
///
/// It writes one row for each spectrum, and changes nothing. The flags of sets and decisions say what
/// a model is to promise, so that classes which are too small for it can be named.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic audit plates/ --labels sheet.csv --label oxacillin --group patient --by plate --report audit.html",
    // Damaged spectra are among the findings.
    mut_arg("skip_damaged", |flag| flag.default_value("true").hide(true))
)]
pub(crate) struct Arguments {
    /// A column of batches, such as the plate, day or site, to set against labels and spectra. May be repeated
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,

    /// The seed of the folds
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Running")]
    seed: u64,

    /// A panel's drugs are to have no error bounds
    #[arg(long, conflicts_with_all = ["resistant", "very_major", "major", "strict_bounds"], help_heading = "Decisions")]
    no_bounds: bool,

    #[command(flatten)]
    recipe: RecipeArguments,
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    sets: SetArguments,
    #[command(flatten)]
    decisions: DecisionArguments,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        data,
        recipe,
        sets,
        decisions,
        output,
        ..
    } = &arguments;
    let mut options = AuditOptions::default();
    options.by = arguments.by.clone();
    options.sets = sets.applied_to(ConformalSettings::default())?;
    options.bounds = decisions.applied_to(None, sets)?;
    (options.no_bounds, options.seed) = (arguments.no_bounds, arguments.seed);
    let mut taken = data.paths();
    taken.extend(recipe.path().map(|path| path.as_path()));
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let report_out = arguments.report.open(&mut taken)?;

    let labelled = data.load(None, recipe.recipe()?, &options.by)?;
    let classes = labelled
        .dataset
        .targets()
        .iter()
        .map(|target| target.classes().to_vec());
    decisions.check_classes(options.bounds.as_ref(), &Vec::from_iter(classes))?;
    let audit = Audit::new(
        &labelled.dataset,
        &labelled.rules,
        &labelled.omitted,
        &options,
    );
    let mut audit = audit.map_err(|error| match error {
        Error::Promises(cause) => wrong_call(cause),
        other => data.locate(other),
    })?;
    for warning in &mut audit.warnings {
        *warning = as_flags(warning);
    }

    let write_report = |out| {
        let mut page = Report::new("Audit", &report::named(&data.paths()));
        page.add_audit(&audit);
        let notes = labelled.notes.iter().take(MOST_NOTES);
        report::finish(
            page,
            out,
            notes.map(|note| ("Reading", as_flags(note))).collect(),
            None,
        )
    };
    output::all_of([
        match output.json {
            true => out.finish_with_json(&audit),
            false => out.finish_with(audit::csv(&audit).as_bytes()),
        },
        report_out.map_or(Ok(()), write_report),
    ])?;
    audit.warnings.iter().for_each(output::warn);
    audit.conclusions.iter().for_each(output::note);
    Ok(outcome_of(&labelled))
}
