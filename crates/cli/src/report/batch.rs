//! The report of `predict`.

use std::path::Path;

use anyhow::Result;
use ferulic_answers::{Basis, BatchSummary};
use ferulic_pipeline::{Block, Peak, Pipeline, Session};
use ferulic_report::{MarkedPeak, Report, Worklist};
use ndarray::{ArrayView1, Axis};

use super::members::MemberSample;
use crate::output::Output;

/// So many peaks are marked on a spot's spectrum.
const PEAKS: usize = 6;

/// Takes answers as they come, in bounded memory.
pub(crate) struct BatchReport {
    out: Output,
    worklist: Worklist,
    members: MemberSample,
}

impl BatchReport {
    pub fn new(out: Output, session: &Session) -> Self {
        let (model, referee) = (session.model(), |target| session.jury().referee(target));
        let of_target =
            |(place, (name, classes))| (String::clone(name), classes, referee(place).basis());
        let targets = model.label_rules().targets.iter().zip(model.classes());
        let worklist = match model.label_rules().is_panel() {
            true => Worklist::for_panel(targets.enumerate().map(of_target).collect()),
            false => Worklist::new(model.classifier().classes().to_vec(), referee(0).basis()),
        };
        let resistant = |target| Some(referee(target).bounds()?.resistant());
        Self {
            out,
            worklist: worklist.with_resistant((0..model.targets().len()).map(resistant)),
            members: MemberSample::new(),
        }
    }

    pub fn add(&mut self, block: &Block) {
        for (answers, features) in block.by_subject().zip(block.features()) {
            let is_scored = answers.iter().any(|answer| answer.estimate.is_some());
            let features = features.filter(|_| is_scored).map(|row| row.to_vec());
            self.worklist.add_row(answers, features);
        }
        self.members.add(block);
    }

    pub fn finish(
        mut self,
        model_file: &Path,
        subject: &str,
        session: &Session,
        summary: &BatchSummary,
        seed: u64,
    ) -> Result<()> {
        let model = session.model();
        let mut report = Report::new("Worklist", subject);
        if model.is_given() {
            report.speak_of_rows();
        }
        let now = jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC");
        report.add_to_head("Date", &now.to_string());
        // A later release would save the same model as other bytes.
        let fingerprint = Pipeline::fingerprint_of_file(model_file);
        let fingerprint = fingerprint.map_or_else(|| model.fingerprint(), Ok)?;
        report.add_to_head("Model fingerprint", &fingerprint);
        report.add_to_head("Promise", &promised(session));
        for warning in summary.warnings.iter().rev() {
            report.warn(&warning.to_string());
        }
        // The answers stand without their peaks.
        let peaks = peaks(&self.worklist, model).unwrap_or_else(|error| {
            report.warn(&format!(
                "the peaks that mattered could not be found: {error}"
            ));
            Vec::new()
        });
        let reference = |class| model.class_reference(0, class);
        (self.worklist).draw_spectra(model.space().mz().as_deref(), reference, &peaks);
        report.add_worklist(self.worklist);
        if let Some(summary) = self.members.summary(model.classifier().classes())? {
            report.add_ensemble(&summary);
            report.add_members(&summary);
        }
        let mut facts = vec![("Seed", seed.to_string())];
        facts.extend(super::describe_model(&mut report, &model.describe()?));
        super::finish(report, self.out, facts, Some(model.provenance()))
    }
}

/// The peaks that mattered for the first target, such as a panel's species, in the worklist's spectra.
fn peaks(worklist: &Worklist, model: &Pipeline) -> Result<Vec<Vec<MarkedPeak>>> {
    let (spectra, classes): (Vec<ArrayView1<f32>>, Vec<usize>) = (worklist
        .spectra()
        .map(|(features, class)| (ArrayView1::from(features), class)))
    .unzip();
    if spectra.is_empty() {
        return Ok(Vec::new());
    }
    let features = ndarray::stack(Axis(0), &spectra)?;
    let each = model.strongest_peaks(0, features.view(), &classes, PEAKS)?;
    let marked = |peak: &Peak| crate::tables::peaks::marked(peak, model.space());
    Ok(Vec::from_iter(
        each.iter().map(|peaks| peaks.iter().map(marked).collect()),
    ))
}

/// What these answers promise, under the session's options. Where bounds decide, the sets do not.
fn promised(session: &Session) -> String {
    const NOTHING: &str = "None: the model is not calibrated, so it refers by a rule of thumb.";
    let (rules, jury) = (session.model().label_rules(), session.jury());
    let sets = |target: usize| Some(jury.referee(target).sets()?.guarantee().to_string());
    if !rules.is_panel() {
        let bounds = jury.referee(0).bounds().map(ToString::to_string);
        return bounds.or_else(|| sets(0)).unwrap_or(NOTHING.into());
    }
    let (all, by_species) = (session.promises(), rules.by_species.is_some());
    let first = |basis| (0..all.len()).find(|&target| jury.referee(target).basis() == basis);
    let bounds = first(Basis::Bounds)
        .and_then(|target| Some(all[target].bounds.as_ref()?.for_a_panel(by_species)));
    let sets = first(Basis::Sets).and_then(|target| match all[target].joint {
        true => sets(target),
        false => Some(all[target].sets.for_a_panel()),
    });
    match (bounds, sets) {
        (Some(bounds), Some(sets)) => format!("{bounds} {sets}"),
        (bounds, sets) => bounds.or(sets).unwrap_or(NOTHING.into()),
    }
}
