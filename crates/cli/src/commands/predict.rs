//! `ferulic predict`: an answer, with its uncertainty, for each spectrum.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_pipeline::{Block, Pipeline, Session};
use ferulic_uncertainty::Method;

use crate::Outcome;
use crate::arguments::data::DataArguments;
use crate::arguments::refuse_unused;
use crate::arguments::running::RunningArguments;
use crate::arguments::scoring::{ModelScoringArguments, passes_per_spectrum};
use crate::output::{self, Output, OutputArguments};
use crate::report::{self, BatchReport, ReportArguments};
use crate::stream::{Stream, outcome_with};
use crate::tables::answers;
use crate::tables::draws::DrawTable;

/// Stands in for the number of spectra in an archive or a text table, which is not known ahead.
const ASSUMED_SPECTRA: u64 = 1000;

/// Predict, and say how far to trust each answer
///
/// A spectrum that cannot be used keeps its row, with a status, and the exit code is then 3.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic predict species.ferulic today/ --method mc-dropout --out answers.csv"
)]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,

    /// Write each member's probabilities to this CSV file
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    member_probabilities: Option<PathBuf>,

    /// Write the probabilities of each MC dropout pass to this CSV file
    #[arg(
        long,
        value_name = "FILE.csv",
        help_heading = "Output",
        conflicts_with = "member_probabilities"
    )]
    pass_probabilities: Option<PathBuf>,

    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    scoring: ModelScoringArguments,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    running: RunningArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        data,
        scoring,
        output,
        running,
        member_probabilities,
        pass_probabilities,
        ..
    } = &arguments;
    scoring.scoring.require_one_method()?;
    let model = Pipeline::load(&arguments.model)?;
    let mut options = scoring.options(&model, running.seed)?;
    options.keep_passes = pass_probabilities.is_some();
    let gives_members = options
        .method
        .is_none_or(|method| method == Method::Ensemble)
        && model.methods().contains(&Method::Ensemble);
    refuse_unused(
        &[(
            "--member-probabilities",
            member_probabilities.is_some() && !gives_members,
        )],
        "needs an ensemble, and --method ensemble",
    )?;
    refuse_unused(
        &[(
            "--pass-probabilities",
            options.keep_passes && options.method != Some(Method::McDropout),
        )],
        "needs --method mc-dropout",
    )?;

    let (reader, annotator) = data.open_for(model.space(), model.label_rules())?;
    let spectra = reader.expected_rows().unwrap_or(ASSUMED_SPECTRA);
    let model = running.place(model, spectra as f64 * passes_per_spectrum(&options))?;
    options.species.clone_from(&annotator.rules().species);
    let mut session = Session::new(&model, &options)?;

    let mut taken = data.paths();
    taken.push(&arguments.model);
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let classes = model.classifier().classes();
    let (unit, draws) = if options.keep_passes {
        ("pass", pass_probabilities)
    } else {
        ("member", member_probabilities)
    };
    let draws = Output::extra(draws, &mut taken)?.map(|out| DrawTable::new(out, unit, classes));
    let mut draws = draws.transpose()?;
    let mut page = arguments
        .report
        .open(&mut taken)?
        .map(|out| BatchReport::new(out, &session));

    let mut outcome = Outcome::Complete;
    let stream = Stream {
        reader,
        out: output.out.as_deref(),
    };
    let summary = answers::write(out, output.json, classes, |write| {
        let take = &mut |block: Block| {
            page.iter_mut().for_each(|page| page.add(&block));
            draws.iter_mut().for_each(|draws| draws.write(&block));
            block.answers.iter().try_for_each(&mut *write)
        };
        outcome = stream.for_each_annotated(annotator, |subjects, features| {
            session.add(subjects, features, take)
        })?;
        session.finish(take)
    })?;

    model.describe()?.alert().into_iter().for_each(output::warn);
    summary.warnings.iter().for_each(output::warn);
    output::note(format!(
        "{} of {} answers are referred",
        summary.referred, summary.answers
    ));
    let subject = report::subject(&arguments.model, data);
    output::all_of([
        draws.map_or(Ok(()), DrawTable::finish),
        page.map_or(Ok(()), |page| {
            page.finish(&subject, &session, &summary, running.seed)
        }),
    ])?;
    Ok(outcome_with(outcome, &summary))
}
