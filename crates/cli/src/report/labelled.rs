//! The report of `evaluate`, `cv` and `demo`.

use anyhow::Result;
use ferulic_answers::{Assessment, Metrics};
use ferulic_pipeline::{Comparison, Description, MemberHistory, Provenance, SetCounts};
use ferulic_report::{CoveragePoint, Labelled, Report, TrainingCurve};

use super::members::MemberSample;
use crate::output::Output;

/// Everything that goes on the page.
pub(crate) struct LabelledReport<'a> {
    pub assessment: &'a Assessment,
    pub metrics: &'a Metrics,
    /// The column that the metrics are broken down by.
    pub by: Option<&'a str>,
    pub comparison: &'a Comparison,
    pub description: &'a Description,
    /// Of the one model, or of each fold's.
    pub models: &'a [Provenance],
    pub warnings: &'a [String],
    pub seed: u64,
}

impl LabelledReport<'_> {
    /// Adds the evaluation to `report`, for the caller to add more.
    pub fn add_to(&self, report: &mut Report) -> Result<()> {
        let Self {
            assessment,
            metrics,
            comparison,
            models,
            ..
        } = *self;
        self.warnings
            .iter()
            .for_each(|warning| report.warn(warning));
        let curve: Vec<_> = comparison.sets.iter().map(coverage_point).collect();
        let labelled = Labelled {
            assessment,
            metrics,
            coverage_curve: &curve,
        };
        report.add_evaluation(&labelled);
        let methods = comparison.methods.iter().map(|method| method.metrics(None));
        report.add_methods(&methods.collect::<Result<Vec<_>, _>>()?);
        if let Some(column) = self.by {
            report.add_breakdown(column, &metrics.by);
        }
        let members = models.iter().flat_map(|model| &model.members);
        report.add_training(&members.map(training_curve).collect::<Vec<_>>());
        report.add_mistakes(&labelled);

        // Folds with few groups can differ in their number of members.
        let is_alike = models
            .iter()
            .all(|model| model.members.len() == models[0].members.len());
        let mut members = MemberSample::new();
        comparison
            .ensemble
            .iter()
            .filter(|_| is_alike)
            .for_each(|block| members.add(block));
        if let Some(summary) = members.summary(&assessment.classes)? {
            report.add_ensemble(&summary);
            // Across folds, members that share a number have nothing else in common.
            if models.len() == 1 {
                report.add_members(&summary);
            }
        }
        Ok(())
    }

    /// Adds the provenance, and writes the page.
    pub fn finish(&self, mut report: Report, out: Output) -> Result<()> {
        let Metrics {
            spectra,
            evaluation,
            method,
            ..
        } = self.metrics;
        let mut facts = vec![
            ("Seed", self.seed.to_string()),
            (
                "Tested on",
                format!(
                    "{spectra} spectra of {} samples in {} groups",
                    evaluation.samples, evaluation.groups
                ),
            ),
            ("Method", (*method).to_owned()),
        ];
        if let folds @ 2.. = self.models.len() {
            facts.push((
                "Folds",
                format!("{folds}, each with its own model; the lines below describe one of them"),
            ));
        }
        facts.extend(super::describe_model(&mut report, self.description));
        super::finish(report, out, facts, self.models.first())
    }

    pub fn write(&self, out: Output, title: &str, subject: &str) -> Result<()> {
        let mut report = Report::new(title, subject);
        self.add_to(&mut report)?;
        self.finish(report, out)
    }
}

fn coverage_point(counts: &SetCounts) -> CoveragePoint {
    CoveragePoint {
        alpha: counts.alpha,
        coverage: counts.covering as f64 / counts.sets as f64,
        mean_set_size: counts.classes as f64 / counts.sets as f64,
    }
}

fn training_curve(member: &MemberHistory) -> TrainingCurve {
    TrainingCurve {
        training: member
            .epochs
            .iter()
            .map(|epoch| epoch.training_loss)
            .collect(),
        validation: member
            .epochs
            .iter()
            .filter_map(|epoch| epoch.validation_loss)
            .collect(),
        kept_epoch: member.kept_epoch,
    }
}
