//! The report of `evaluate`, `cv` and `demo`.

use anyhow::Result;
use ferulic_answers::{Assessment, Figures, Metrics};
use ferulic_pipeline::{
    BoundCounts, Comparison, Description, KindScore, MemberHistory, Provenance, SetCounts,
};
use ferulic_report::{
    CoveragePoint, KindRow, Labelled, PriceCurve, PricePoint, Report, TrainingCurve,
};

use super::members::MemberSample;
use crate::output::Output;

/// Everything that goes on the page.
pub(crate) struct LabelledReport<'a> {
    /// For each target.
    pub assessments: &'a [Assessment],
    pub figures: &'a Figures,
    /// For each target.
    pub kinds: &'a [Vec<KindScore>],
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
        self.warnings
            .iter()
            .for_each(|warning| report.warn(warning));
        match self.figures {
            Figures::Single(metrics) => self.add_target(report, metrics)?,
            Figures::Panel(metrics) => {
                report.add_panel(self.assessments, metrics);
                self.add_price(report);
                self.add_making(report);
            }
        }
        Ok(())
    }

    fn add_price(&self, report: &mut Report) {
        let curve = |(place, assessment): (usize, &Assessment)| {
            let own = self
                .comparison
                .bounds
                .iter()
                .filter(|counts| counts.target == place);
            let points: Vec<_> = own.filter_map(price_point).collect();
            (!points.is_empty()).then(|| PriceCurve {
                target: assessment.target.clone(),
                points,
            })
        };
        report.add_price_of_bounds(&Vec::from_iter(
            self.assessments.iter().enumerate().filter_map(curve),
        ));
    }

    fn add_making(&self, report: &mut Report) {
        let of_target = |(kinds, assessment): (&Vec<KindScore>, &Assessment)| {
            let row = |KindScore {
                           kind,
                           weight,
                           nll,
                           folds,
                       }| KindRow {
                target: assessment.target.clone(),
                kind,
                weight,
                nll,
                folds,
            };
            Vec::from_iter(kinds.iter().cloned().map(row))
        };
        report.add_kinds(&Vec::from_iter(
            self.kinds.iter().zip(self.assessments).flat_map(of_target),
        ));
        // Kinds differ in their losses, and so one is drawn.
        let members = self.models.iter().flat_map(|model| &model.members);
        let networks = Vec::from_iter(members.flat_map(MemberHistory::networks));
        let alike = networks.iter().filter(|own| own.kind == networks[0].kind);
        report.add_training(&Vec::from_iter(alike.map(|own| training_curve(own))));
    }

    fn add_target(&self, report: &mut Report, metrics: &Metrics) -> Result<()> {
        let (assessment, comparison, models) = (&self.assessments[0], self.comparison, self.models);
        let curve: Vec<_> = comparison.sets.iter().map(coverage_point).collect();
        let labelled = Labelled {
            assessment,
            metrics,
            coverage_curve: &curve,
        };
        report.add_evaluation(&labelled);
        self.add_price(report);
        let methods = comparison.methods.iter().map(|method| method.metrics(None));
        report.add_methods(&methods.collect::<Result<Vec<_>, _>>()?);
        if let Some(column) = self.by {
            report.add_breakdown(column, &metrics.by);
        }
        self.add_making(report);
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
        let [_, spectra, samples, groups] = self.figures.counts();
        let mut facts = vec![
            ("Seed", self.seed.to_string()),
            (
                "Tested on",
                format!("{spectra} spectra of {samples} samples in {groups} groups"),
            ),
            ("Method", self.figures.method().to_owned()),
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
        if self.description.is_given() {
            report.speak_of_rows();
        }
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

fn price_point(counts: &BoundCounts) -> Option<PricePoint> {
    let share = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
    Some(PricePoint {
        bound: counts.bound,
        referred: share(counts.referred, counts.isolates.iter().sum())?,
        very_major: share(counts.errors[0], counts.isolates[0]),
        major: share(counts.errors[1], counts.isolates[1]),
    })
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
