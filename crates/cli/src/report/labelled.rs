//! The report of `evaluate`, `cv` and `demo`.

use std::collections::HashMap;

use anyhow::Result;
use ferulic_pipeline::internal::SetCounts;
use ferulic_pipeline::{LabelledPredictions, MemberHistory, Pipeline, Provenance, ScoringOptions};
use ferulic_report::{CoveragePoint, Labelled, Promise, Report, TrainingCurve};
use ferulic_spectra::Dataset;
use ferulic_statistics::{Evaluation, Guarantee};
use ferulic_uncertainty::Method;

use super::Facts;
use super::members::MemberSample;
use crate::output::Output;
use crate::tables::metrics::Metrics;

const ALPHAS: [f64; 9] = [0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3];
/// MC dropout's many passes are made unasked for no more spectra than this.
const MOST_SPECTRA_SAMPLED: usize = 10_000;

/// What a report needs of one model, besides its main answers.
pub(crate) struct Comparisons {
    methods: Vec<LabelledPredictions>,
    sets: Vec<SetCounts>,
    guarantee: Option<Guarantee>,
    model: Provenance,
    facts: Facts,
    warnings: Vec<String>,
}

impl Comparisons {
    /// `all_spectra` counts those of every fold.
    pub fn new(
        model: &Pipeline,
        dataset: &Dataset,
        options: &ScoringOptions,
        all_spectra: usize,
    ) -> ferulic_pipeline::Result<Self> {
        let is_affordable =
            |method: &Method| *method != Method::McDropout || all_spectra <= MOST_SPECTRA_SAMPLED;
        let score = |method| {
            let mut options = options.clone();
            options.method = Some(method);
            model.scorer(&options)?.predict_labelled(dataset)
        };
        let (scorer, description) = (model.scorer(options)?, model.describe()?);
        Ok(Self {
            methods: model
                .methods()
                .into_iter()
                .filter(is_affordable)
                .map(score)
                .collect::<ferulic_pipeline::Result<_>>()?,
            sets: scorer.count_sets(dataset, &ALPHAS)?,
            guarantee: scorer.guarantee(),
            model: model.provenance().clone(),
            facts: description.lines(),
            warnings: description.warnings().to_vec(),
        })
    }

    fn answers(&self, method: Method) -> Option<&LabelledPredictions> {
        self.methods
            .iter()
            .find(|answers| answers.result.method == method)
    }
}

/// Everything that goes on the page.
pub(crate) struct LabelledReport<'a> {
    pub predictions: &'a LabelledPredictions,
    pub metrics: &'a Metrics,
    /// The column that the metrics are broken down by.
    pub by: Option<&'a str>,
    /// Of the one model, or of each fold's.
    pub models: &'a [Comparisons],
    pub warnings: &'a [String],
    pub seed: u64,
}

impl LabelledReport<'_> {
    /// Adds the evaluation to `report`, for the caller to add more.
    pub fn add_to(&self, report: &mut Report) -> Result<()> {
        let Self {
            predictions,
            metrics,
            models,
            ..
        } = *self;
        let of_models = models.iter().flat_map(|model| &model.warnings);
        self.warnings
            .iter()
            .chain(of_models)
            .for_each(|warning| report.warn(warning));
        let is_pooled = predictions.spectra.iter().any(|&spectra| spectra > 1);
        let labelled = Labelled {
            scored: predictions.scored(),
            evaluation: &metrics.overall,
            ids: &predictions.ids,
            unit: if is_pooled {
                "pooled samples"
            } else {
                "spectra"
            },
            unfamiliar: predictions.result.unfamiliar.as_deref(),
            promise: models[0].guarantee.map(|it| Promise {
                target: it.target,
                per_class: it.per_class,
            }),
            coverage_curve: &self.coverage_curve(),
        };
        report.add_evaluation(&labelled);
        let methods = self.methods()?;
        report.add_methods(
            &methods
                .iter()
                .map(|(name, metrics)| (*name, metrics))
                .collect::<Vec<_>>(),
        );
        if let Some(column) = self.by {
            report.add_breakdown(column, &metrics.parts());
        }
        let members = models.iter().flat_map(|model| &model.model.members);
        report.add_training(&members.map(training_curve).collect::<Vec<_>>());
        report.add_mistakes(&labelled);

        let mut members = MemberSample::new();
        for answers in models
            .iter()
            .filter_map(|model| model.answers(Method::Ensemble))
        {
            answers
                .ids
                .iter()
                .enumerate()
                .for_each(|(row, id)| members.add(id, &answers.result, row));
        }
        if let Some(summary) = members.summary(&predictions.classes)? {
            report.add_ensemble(&summary);
            // Across folds, members that share a number have nothing else in common.
            if models.len() == 1 {
                report.add_members(&summary);
            }
        }
        Ok(())
    }

    /// Adds the provenance, and writes the page.
    pub fn finish(&self, report: Report, out: Output) -> Result<()> {
        let (all, first) = (&self.metrics.overall, &self.models[0]);
        let spectra: usize = self.predictions.spectra.iter().sum();
        let mut facts = vec![
            ("Seed", self.seed.to_string()),
            (
                "Tested on",
                format!(
                    "{spectra} spectra of {} samples in {} groups",
                    all.samples, all.groups
                ),
            ),
            ("Method", self.metrics.method.to_owned()),
        ];
        if self.models.len() > 1 {
            let folds = self.models.len();
            facts.push((
                "Folds",
                format!("{folds}, each with its own model; the lines below describe the first"),
            ));
        }
        facts.extend(first.facts.iter().cloned());
        super::finish(report, out, facts, Some(&first.model))
    }

    pub fn write(&self, out: Output, title: &str, subject: &str) -> Result<()> {
        let mut report = Report::new(title, subject);
        self.add_to(&mut report)?;
        self.finish(report, out)
    }

    fn coverage_curve(&self) -> Vec<CoveragePoint> {
        let point = |(index, alpha): (usize, f64)| {
            let total = |of: fn(&SetCounts) -> usize| -> Option<f64> {
                self.models
                    .iter()
                    .map(|model| Some(of(model.sets.get(index)?) as f64))
                    .sum()
            };
            let sets = total(|counts| counts.sets)?;
            Some(CoveragePoint {
                alpha,
                coverage: total(|counts| counts.covering)? / sets,
                mean_set_size: total(|counts| counts.classes)? / sets,
            })
        };
        ALPHAS.into_iter().enumerate().filter_map(point).collect()
    }

    /// The metrics of each method that every fold has, pooled over the folds.
    fn methods(&self) -> Result<Vec<(&'static str, Evaluation)>> {
        // In the main answers' order the bootstrap draws the same groups, so their intervals agree.
        let places: HashMap<&String, usize> = self.predictions.ids.iter().zip(0..).collect();
        let mut methods = Vec::new();
        for method in self.models[0]
            .methods
            .iter()
            .map(|answers| answers.result.method)
        {
            let folds: Option<Vec<_>> = self
                .models
                .iter()
                .map(|model| model.answers(method))
                .collect();
            let rows = folds
                .into_iter()
                .flatten()
                .flat_map(|answers| (0..answers.ids.len()).map(move |row| (answers, row)));
            let mut rows: Vec<_> = rows.collect();
            rows.sort_by_key(|(answers, row)| places.get(&answers.ids[*row]));
            if !rows.is_empty() {
                methods.push((
                    method.name(),
                    LabelledPredictions::gather(&rows).evaluate(self.seed)?,
                ));
            }
        }
        Ok(methods)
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
