//! `ferulic predict`: an answer, with its uncertainty, for each spectrum.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_answers::{BatchSummary, Subject};
use ferulic_labels::Annotator;
use ferulic_pipeline::{Block, Inputs, Pipeline, ScoringOptions, Session};
use ferulic_spectra::Reader;
use ferulic_uncertainty::Method;

use crate::Outcome;
use crate::arguments::data::DataArguments;
use crate::arguments::journal::{self, JournalArguments};
use crate::arguments::refuse_unused;
use crate::arguments::running::RunningArguments;
use crate::arguments::scoring::{ModelScoringArguments, passes_per_spectrum};
use crate::output::{self, Output, OutputArguments};
use crate::report::{self, BatchReport, ReportArguments};
use crate::stream::{Stream, outcome_with};
use crate::tables::answers::{self, Layout};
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

    /// For a panel, write one row a spectrum or pooled sample, with one decision a target
    #[arg(long, help_heading = "Output")]
    wide: bool,

    /// Add each spectrum's peaks, highest_mz, range_covered, mass_error_ppm and replicate_agreement;
    /// the checks run without it too
    #[arg(long, help_heading = "Output")]
    quality: bool,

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
    journal: JournalArguments,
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
    let mut options = scoring.options(&model, running.seed, true)?;
    options.keep_passes = pass_probabilities.is_some();
    options.keep_features = arguments.report.is_wanted();
    options.compare_replicates = arguments.quality;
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

    refuse_unused(
        &[("--wide", arguments.wide && !model.label_rules().is_panel())],
        "needs a panel",
    )?;

    if arguments.quality && model.space().preprocessing().is_none() {
        output::warn("the columns of --quality are empty, since the model has no recipe");
    }

    let source = Source::open(data, &model, &mut options)?;
    let model = running.place(
        model,
        source.expected_rows() as f64 * passes_per_spectrum(&options),
    )?;
    let mut session = scoring.session(&model, &options)?;
    let layout = Layout::of_model(&model, arguments.wide).with_quality(arguments.quality);

    let mut taken = data.paths();
    taken.push(&arguments.model);
    taken.extend(arguments.journal.journal.as_deref());
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let (unit, draws) = if options.keep_passes {
        ("pass", pass_probabilities)
    } else {
        ("member", member_probabilities)
    };
    let draws = Output::extra(draws, &mut taken)?.map(|out| DrawTable::new(out, unit, &layout));
    let mut draws = draws.transpose()?;
    let mut page = arguments
        .report
        .open(&mut taken)?
        .map(|out| BatchReport::new(out, &session));

    let inputs = &data.spectra.paths;
    let recording = (arguments.journal).open(&mut session, &options, &arguments.model, inputs)?;

    let mut outcome = Outcome::Complete;
    let summary = answers::write(out, output.json, &layout, |write| {
        let take = &mut |block: Block| {
            page.iter_mut().for_each(|page| page.add(&block));
            draws.iter_mut().for_each(|draws| draws.write(&block));
            block.by_subject().try_for_each(&mut *write)
        };
        let summary;
        (outcome, summary) = journal::issue(recording, take, |mut take| {
            source.score(&mut session, output.out.as_deref(), &mut take)
        })?;
        Ok(summary)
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
            page.finish(&arguments.model, &subject, &session, &summary, running.seed)
        }),
    ])?;
    Ok(outcome_with(outcome, &summary))
}

/// What is to be scored.
enum Source {
    Spectra(Box<(Reader, Annotator)>),
    Probabilities(ferulic_given::Unlabelled),
}

impl Source {
    /// Also puts the species that are to be scored into `options`.
    fn open(data: &DataArguments, model: &Pipeline, options: &mut ScoringOptions) -> Result<Self> {
        if model.is_given() {
            options.species = data.labels.options()?.species;
            return Ok(Self::Probabilities(data.read_given(model)?));
        }
        let (reader, annotator) = data.open_for(model.space(), model.label_rules())?;
        options.species.clone_from(&annotator.rules().species);
        Ok(Self::Spectra(Box::new((reader, annotator))))
    }

    fn expected_rows(&self) -> u64 {
        match self {
            Self::Spectra(opened) => opened.0.expected_rows().unwrap_or(ASSUMED_SPECTRA),
            Self::Probabilities(table) => table.ids.len() as u64,
        }
    }

    /// `out` must not be among the spectra.
    fn score(
        self,
        session: &mut Session,
        out: Option<&Path>,
        take: &mut impl FnMut(Block) -> Result<()>,
    ) -> Result<(Outcome, BatchSummary)> {
        let outcome = match self {
            Self::Spectra(opened) => {
                let (reader, annotator) = *opened;
                Stream { reader, out }.for_each_annotated(annotator, |subjects, features| {
                    session.add(subjects, features, take)
                })?
            }
            Self::Probabilities(table) => {
                let subject = |((id, sample), species)| {
                    let mut subject = Subject::new(id);
                    (subject.sample, subject.species) = (sample, species);
                    subject
                };
                let subjects = table
                    .ids
                    .into_iter()
                    .zip(table.samples)
                    .zip(table.species)
                    .map(subject);
                session.add(
                    subjects.collect(),
                    Inputs::given(table.probabilities.view()),
                    take,
                )?;
                Outcome::Complete
            }
        };
        Ok((outcome, session.finish(take)?))
    }
}
