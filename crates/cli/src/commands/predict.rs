//! `ferulic predict`: an answer, with its uncertainty, for each spectrum.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use ferulic_pipeline::{Pipeline, Scorer};
use ferulic_spectra::{Batch, Row};
use ferulic_uncertainty::{Estimator, Method, Samples};
use ndarray::Axis;

use crate::Outcome;
use crate::arguments::data::{DataArguments, warn_if_nothing_pooled};
use crate::arguments::refuse_unused;
use crate::arguments::running::RunningArguments;
use crate::arguments::scoring::{ModelScoringArguments, passes_per_spectrum};
use crate::output::{self, Output, OutputArguments};
use crate::report::{self, BatchReport, ReportArguments};
use crate::stream::Stream;
use crate::tables::answers::{Answer, AnswerTable, DrawTable};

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
    let scorer = model.scorer(&options)?;
    scorer.warnings().iter().for_each(output::warn);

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
    let mut writer = Writer {
        scorer: &scorer,
        draws: Output::extra(draws, &mut taken)?
            .map(|out| DrawTable::new(out, unit, classes))
            .transpose()?,
        report: arguments
            .report
            .open(&mut taken)?
            .map(|out| BatchReport::new(out, &scorer)),
        answers: AnswerTable::new(out, output.json, classes, &[])?,
        distances: Vec::new(),
        samples: Vec::new(),
        empty_sets: 0,
    };

    // Replicates may lie anywhere in the input, so pooling has to see all of it first.
    let mut held: Option<Batch> = None;
    let stream = Stream {
        reader,
        annotator: Some(annotator),
        out: output.out.as_deref(),
    };
    let outcome = stream.for_each(|batch| match &mut held {
        _ if !scorer.pools() => writer.write(&batch),
        Some(all) => {
            all.rows.extend(batch.rows);
            Ok(all.features.append(Axis(0), batch.features.view())?)
        }
        None => {
            held = Some(batch);
            Ok(())
        }
    })?;
    if let Some(all) = &held {
        writer.write(all)?;
        warn_if_nothing_pooled(true, writer.samples.len(), all.features.nrows());
    }

    writer.draws.map(DrawTable::finish).transpose()?;
    writer.answers.finish()?;
    if writer.empty_sets > 0 {
        output::note(format!(
            "{} sets are empty: no class fits, so those answers are doubtful",
            writer.empty_sets
        ));
    }
    let drift = model.drift_notice(&writer.distances, &writer.samples);
    drift.iter().for_each(output::warn);
    if let Some(page) = writer.report {
        page.finish(
            &report::subject(&arguments.model, data),
            &model,
            drift.as_deref(),
            running.seed,
        )?;
    }
    Ok(outcome)
}

/// Scores batches and writes their rows, keeping only what the closing notices need.
struct Writer<'a> {
    scorer: &'a Scorer<'a>,
    answers: AnswerTable<'a>,
    draws: Option<DrawTable>,
    report: Option<BatchReport<'a>>,
    distances: Vec<f64>,
    samples: Vec<String>,
    empty_sets: usize,
}

impl Writer<'_> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        let pools = self.scorer.pools();
        let usable: Vec<&Row> = batch.rows.iter().filter(|row| row.status.is_ok()).collect();
        let samples = match pools {
            true => Samples::by_name(usable.iter().map(|row| sample_of(row))),
            false => Samples::each_alone(usable.len()),
        };
        let result = self
            .scorer
            .predict_samples(batch.features.view(), &samples)?;
        self.distances
            .extend(result.novelty_distance.iter().flatten());
        self.samples.extend(
            samples
                .iter()
                .map(|rows| sample_of(usable[rows[0]]).to_owned()),
        );
        let is_empty = |set: &ndarray::ArrayView1<bool>| !set.iter().any(|&included| included);
        self.empty_sets += result
            .sets
            .iter()
            .flat_map(|sets| sets.rows())
            .filter(is_empty)
            .count();

        // A sample's answer takes the place of its first usable replicate.
        let answer_at: HashMap<usize, usize> = samples
            .iter()
            .enumerate()
            .map(|(answer, rows)| (rows[0], answer))
            .collect();
        let mut usable_seen = 0;
        for row in &batch.rows {
            let mut answer = Answer {
                id: &row.identity.id,
                sample: row.identity.sample.as_deref(),
                status: row.status.name(),
                result: None,
                extra: &[],
            };
            if row.status.is_ok() {
                usable_seen += 1;
                let Some(&index) = answer_at.get(&(usable_seen - 1)) else {
                    continue;
                };
                answer.result = Some((&result, index));
                if pools {
                    answer.id = sample_of(row);
                }
            }
            self.answers.write(&answer)?;
            if let Some(page) = &mut self.report {
                page.add(answer.id, &row.status, answer.result);
            }
            self.draws
                .iter_mut()
                .try_for_each(|draws| draws.write(&answer))?;
        }
        Ok(())
    }
}

fn sample_of(row: &Row) -> &str {
    row.identity.sample.as_deref().unwrap_or(&row.identity.id)
}
