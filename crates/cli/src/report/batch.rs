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
        let classes = session.model().classifier().classes().to_vec();
        Self {
            out,
            worklist: Worklist::new(classes, session.referee().basis()),
            members: MemberSample::new(),
        }
    }

    pub fn add(&mut self, block: &Block) {
        block
            .answers
            .iter()
            .for_each(|answer| self.worklist.add(answer));
        self.members.add(block);
    }

    pub fn finish(
        self,
        subject: &str,
        session: &Session,
        summary: &BatchSummary,
        seed: u64,
    ) -> Result<()> {
        let (model, referee) = (session.model(), session.referee());
        let mut report = Report::new("Worklist", subject);
        summary
            .warnings
            .iter()
            .rev()
            .for_each(|warning| report.warn(&warning.to_string()));
        report.add_worklist(self.worklist);
        referee
            .bounds()
            .iter()
            .for_each(|bounds| report.state(&bounds.to_string()));
        referee
            .sets()
            .iter()
            .for_each(|sets| report.state(&sets.guarantee().to_string()));
        if let Some(summary) = self.members.summary(model.classifier().classes())? {
            report.add_ensemble(&summary);
            report.add_members(&summary);
        }
        let mut facts = vec![("Seed", seed.to_string())];
        facts.extend(super::describe_model(&mut report, &model.describe()?));
        super::finish(report, self.out, facts, Some(model.provenance()))
    }
}
