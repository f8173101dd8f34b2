//! The report of `predict`.

use anyhow::Result;
use ferulic_answers::BatchSummary;
use ferulic_pipeline::{Block, Session};
use ferulic_report::{Report, Worklist};

use super::members::MemberSample;
use crate::output::Output;

/// Takes answers as they come, in bounded memory.
pub(crate) struct BatchReport {
    out: Output,
    worklist: Worklist,
    members: MemberSample,
}

impl BatchReport {
    pub fn new(out: Output, session: &Session) -> Self {
        let (model, basis) = (session.model(), |target| {
            session.jury().referee(target).basis()
        });
        let of_target = |(place, (name, classes))| (String::clone(name), classes, basis(place));
        let targets = model
            .label_rules()
            .targets
            .iter()
            .zip(model.classes())
            .enumerate();
        Self {
            out,
            worklist: match model.label_rules().is_panel() {
                true => Worklist::for_panel(targets.map(of_target).collect()),
                false => Worklist::new(model.classifier().classes().to_vec(), basis(0)),
            },
            members: MemberSample::new(),
        }
    }

    pub fn add(&mut self, block: &Block) {
        block
            .by_subject()
            .for_each(|answers| self.worklist.add_row(answers));
        self.members.add(block);
    }

    pub fn finish(
        self,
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
        summary
            .warnings
            .iter()
            .rev()
            .for_each(|warning| report.warn(&warning.to_string()));
        report.add_worklist(self.worklist);
        promised(session)
            .iter()
            .for_each(|sentence| report.state(sentence));
        if let Some(summary) = self.members.summary(model.classifier().classes())? {
            report.add_ensemble(&summary);
            report.add_members(&summary);
        }
        let mut facts = vec![("Seed", seed.to_string())];
        facts.extend(super::describe_model(&mut report, &model.describe()?));
        super::finish(report, self.out, facts, Some(model.provenance()))
    }
}

/// What these answers promise, under the session's options: the bounds first.
fn promised(session: &Session) -> Vec<String> {
    let (rules, first) = (session.model().label_rules(), session.jury().referee(0));
    let sets = first.sets().map(|sets| sets.guarantee().to_string());
    if !rules.is_panel() {
        return first
            .bounds()
            .map(ToString::to_string)
            .into_iter()
            .chain(sets)
            .collect();
    }
    let (all, by_species) = (session.promises(), rules.by_species.is_some());
    let bounds = all
        .iter()
        .find_map(|own| Some(own.bounds.as_ref()?.for_a_panel(by_species)));
    bounds
        .into_iter()
        .chain(sets.map(|joint| {
            if all[0].joint {
                joint
            } else {
                all[0].sets.for_a_panel()
            }
        }))
        .collect()
}
