//! The report of `predict`.

use anyhow::Result;
use ferulic_pipeline::{Pipeline, Scorer};
use ferulic_report::{Answer, Report, Worklist};
use ferulic_spectra::Status;
use ferulic_uncertainty::{Estimator, Method, UncertaintyResult};

use super::members::MemberSample;
use crate::output::Output;
use crate::tables::answers::set_labels;

/// Takes answers as they come, in bounded memory.
pub(crate) struct BatchReport<'a> {
    out: Output,
    scorer: &'a Scorer<'a>,
    worklist: Worklist,
    members: MemberSample,
}

impl<'a> BatchReport<'a> {
    pub fn new(out: Output, scorer: &'a Scorer<'a>) -> Self {
        Self {
            out,
            scorer,
            worklist: Worklist::default(),
            members: MemberSample::new(),
        }
    }

    /// `result` is the answer and its row, unless `status` says why there is none.
    pub fn add(&mut self, id: &str, status: &Status, result: Option<(&UncertaintyResult, usize)>) {
        let Some((result, row)) = result else {
            return match status {
                Status::NotApplicable => self.worklist.add_not_applicable(id),
                _ => self.worklist.add_unreadable(id, &status.to_string()),
            };
        };
        let classes = self.scorer.classifier().classes();
        let bits = |normalised: &Option<Vec<f64>>| {
            Some(normalised.as_ref()?[row] * (classes.len() as f64).log2())
        };
        let entropies = bits(&result.aleatoric).zip(bits(&result.epistemic));
        self.worklist.add(&Answer {
            id,
            prediction: &result.predictions[row],
            probability: result.proba_mean[[row, result.predicted_classes[row]]],
            uncertainty: result.uncertainty[row],
            entropies: entropies
                .filter(|_| result.method == Method::Ensemble)
                .map(Into::into),
            set: set_labels(result, row, classes),
            decision: result.decisions.as_ref().map(|decisions| decisions[row]),
            novelty_p: result.novelty_p.as_ref().map(|p| p[row]),
            is_unfamiliar: result.unfamiliar.as_ref().is_some_and(|flags| flags[row]),
        });
        self.members.add(id, result, row);
    }

    pub fn finish(
        self,
        subject: &str,
        model: &Pipeline,
        drift: Option<&str>,
        seed: u64,
    ) -> Result<()> {
        let mut report = Report::new("Worklist", subject);
        drift.into_iter().for_each(|notice| report.warn(notice));
        self.scorer
            .warnings()
            .iter()
            .for_each(|warning| report.warn(warning));
        report.add_worklist(self.worklist);
        if let Some(guarantee) = self.scorer.guarantee() {
            report.state(&guarantee.to_string());
        }
        if let Some(summary) = self.members.summary(model.classifier().classes())? {
            report.add_ensemble(&summary);
            report.add_members(&summary);
        }
        let mut facts = vec![("Seed", seed.to_string())];
        facts.extend(super::describe_model(&mut report, model)?);
        super::finish(report, self.out, facts, Some(model.provenance()))
    }
}
