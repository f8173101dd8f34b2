//! `ferulic explain`: the peaks behind an answer.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use ferulic_pipeline::{Block, Pipeline, ScoringOptions, Session};
use ferulic_report::Report;
use ferulic_tables::name_some;
use ndarray::{Array1, Axis};

use crate::Outcome;
use crate::arguments::data::DataArguments;
use crate::arguments::running::RunningArguments;
use crate::arguments::wrong_call;
use crate::even_sample::EvenSample;
use crate::output::{self, Output, OutputArguments};
use crate::report::{self, ReportArguments};
use crate::stream::{Stream, outcome_with};
use crate::tables::peaks::{self, CAUTION, Explained};

/// A class is summarised from an evenly spaced sample of at most this many spectra.
const MOST_SPECTRA: usize = 100;
/// About how many passes through the networks one spectrum's gradients take.
const PASSES: f64 = 100.0;

const EXAMPLES: &str = "\
Examples:
  ferulic explain oxacillin.ferulic today/ --spectrum A7 --report a7.html
  ferulic explain oxacillin.ferulic test/ --class R --top 10";

/// Show the peaks behind an answer, for one spectrum or summarised for each class
///
/// Attributions are integrated gradients, with their spread across members. They are associations
/// that the model uses, not mechanisms. A class is summarised over the spectra predicted to be of it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,

    /// Explain the spectrum with this id, instead of summarising classes; may be repeated
    #[arg(long = "spectrum", value_name = "ID")]
    ids: Vec<String>,

    /// For a panel, the target to explain
    #[arg(long, value_name = "NAME")]
    target: Option<String>,

    /// The class to explain [default: the predicted one]
    #[arg(long, value_name = "CLASS")]
    class: Option<String>,

    /// The peaks to list for each spectrum or class
    #[arg(long, value_name = "N", default_value = "20")]
    top: NonZeroUsize,

    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    output: OutputArguments,
    #[command(flatten)]
    report: ReportArguments,
    #[command(flatten)]
    running: RunningArguments,
}

/// The spectra that were kept, with their ids, by their predicted class and by the place in
/// `--spectrum` of the one that was asked for, if any.
type Kept = BTreeMap<(Option<usize>, String), EvenSample<(String, Array1<f32>)>>;

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        data,
        output,
        class,
        ids,
        ..
    } = &arguments;
    let model = Pipeline::load(&arguments.model)?;
    if model.is_given() {
        return Err(wrong_call(ferulic_pipeline::Error::NeedsNetwork(
            "an explanation".into(),
        )));
    }
    let target = match (&arguments.target, &model.label_rules().targets[..]) {
        (Some(name), _) => model.find_target(name).map_err(wrong_call)?,
        (None, [] | [_]) => 0,
        (None, names) => {
            return Err(wrong_call(format!(
                "the model is a panel; choose one of {} with --target",
                name_some(names)
            )));
        }
    };
    let classes = model.targets()[target].classes();
    if let Some(class) = class.as_ref().filter(|class| !classes.contains(class)) {
        return Err(wrong_call(format!(
            "--class {class:?} is not one of the model's classes, {}",
            name_some(classes)
        )));
    }
    let mut taken = data.paths();
    taken.push(&arguments.model);
    let out = output.open(&taken)?;
    taken.extend(output.out.as_deref());
    let report_out = arguments.report.open(&mut taken)?;

    let (mut kept, outcome) = read(&arguments, &model, target)?;
    let is_single = !ids.is_empty() || kept.values().map(|sample| sample.seen).sum::<usize>() == 1;
    if let Some(class) = class.as_ref().filter(|_| !is_single) {
        kept.retain(|(_, predicted), _| predicted == class);
        ensure!(
            !kept.is_empty(),
            "no spectrum is predicted to be {class:?}; name one with --spectrum to see its evidence for that class"
        );
    }
    let spectra: usize = kept.values().map(|sample| sample.items.len()).sum();
    let model = arguments.running.place(model, spectra as f64 * PASSES)?;
    let bar = output::progress(Some(spectra as u64), "spectra explained");
    let mut all = Vec::new();
    for ((_, predicted), EvenSample { items, .. }) in &kept {
        let features = ndarray::stack(
            Axis(0),
            &items.iter().map(|item| item.1.view()).collect::<Vec<_>>(),
        )?;
        let (id, class) = (
            is_single.then(|| items[0].0.clone()),
            class.as_ref().unwrap_or(predicted),
        );
        all.push(Explained::new(
            &model,
            target,
            id,
            features.view(),
            class,
            arguments.top.get(),
        )?);
        bar.inc(items.len() as u64);
    }
    bar.finish_and_clear();

    let incomplete: usize = all.iter().map(|one| one.explanation.incomplete).sum();
    let warning = (incomplete > 0).then(|| {
        format!("for {incomplete} of {spectra} spectra the attributions miss the change in the logit by over 1%, so they are approximate")
    });
    output::all_of([
        peaks::write(out, output.json, &all, model.space()),
        report_out.map_or(Ok(()), |out| {
            write_report(out, &arguments, &model, &all, warning.as_deref())
        }),
    ])?;
    warning.into_iter().for_each(output::warn);
    output::note(CAUTION);
    Ok(outcome)
}

fn read(
    Arguments {
        data, output, ids, ..
    }: &Arguments,
    model: &Pipeline,
    target: usize,
) -> Result<(Kept, Outcome)> {
    let (reader, annotator) = data.open_for(model.space(), model.label_rules())?;
    if data.labels.options()?.sample.is_some() {
        output::warn("unused, since single spectra are explained: --sample");
    }
    let mut options = ScoringOptions::default();
    (options.pool, options.species) = (Some(false), annotator.rules().species.clone());
    let mut session = Session::new(model, &options)?;
    let stream = Stream {
        reader,
        out: output.out.as_deref(),
    };
    let (mut kept, mut examples) = (Kept::new(), EvenSample::new(4));
    let outcome = stream.for_each_annotated(annotator, |subjects, features| {
        let has_features: Vec<bool> = subjects
            .iter()
            .map(|subject| subject.status.is_ok())
            .collect();
        let mut answers = Vec::new();
        session.add(subjects, features, &mut |block: Block| {
            answers.extend(
                block
                    .answers
                    .into_iter()
                    .filter(|answer| answer.target == target),
            );
            anyhow::Ok(())
        })?;
        let answers = answers
            .iter()
            .zip(has_features)
            .filter(|(_, has_features)| *has_features);
        for ((answer, _), features) in answers.zip(features.rows()) {
            let Some(estimate) = &answer.estimate else {
                continue;
            };
            let (id, predicted) = (
                &answer.subject.id,
                model.targets()[target].classes()[estimate.prediction].clone(),
            );
            examples.offer(|| id.clone());
            let place = ids.iter().position(|wanted| wanted == id);
            if place.is_some() || ids.is_empty() {
                let sample = kept
                    .entry((place, predicted))
                    .or_insert_with(|| EvenSample::new(MOST_SPECTRA));
                sample.offer(|| (id.clone(), features.to_owned()));
            }
        }
        Ok(())
    })?;
    ensure!(
        examples.seen > 0,
        "none of the spectra can be used, so there is nothing to explain"
    );
    let is_found = |id: &String| kept.values().any(|sample| sample.items[0].0 == *id);
    if let Some(id) = ids.iter().find(|id| !is_found(id)) {
        bail!(
            "no usable spectrum has the id {id:?}; the ids are like {}",
            name_some(&examples.items)
        );
    }
    let summary = session.finish(&mut |_| anyhow::Ok(()))?;
    Ok((kept, outcome_with(outcome, &summary)))
}

fn write_report(
    out: Output,
    arguments: &Arguments,
    model: &Pipeline,
    all: &[Explained],
    warning: Option<&str>,
) -> Result<()> {
    /// Each plot and its table take up to 100 kB.
    const MOST_DRAWN: usize = 30;
    let subject = report::subject(&arguments.model, &arguments.data);
    let mut page = Report::new("The peaks behind the answers", &subject);
    warning.into_iter().for_each(|warning| page.warn(warning));
    if all.len() > MOST_DRAWN {
        page.state(&format!(
            "the first {MOST_DRAWN} of {} are drawn; choose others with --class or --spectrum",
            all.len()
        ));
    }
    page.add_peaks(
        &all.iter()
            .take(MOST_DRAWN)
            .map(|one| one.marked(model.space()))
            .collect::<Vec<_>>(),
    );
    let facts = report::describe_model(&mut page, &model.describe()?);
    report::finish(page, out, facts, Some(model.provenance()))
}
