//! Answers beside their true labels.

use std::collections::BTreeMap;

use ferulic_statistics::check::check_length;
use ferulic_statistics::{Decision, Evaluation, Interval, Scored, share_interval};
use ferulic_tables::name_some;
use ndarray::Array2;
use serde::{Serialize, Serializer};

use crate::answer::{Answer, Estimate};
use crate::error::Result;
use crate::referee::Promises;
use crate::referral::Basis;
use crate::samples::codes;
use crate::taxonomy::{Taxon, Taxonomy};
use crate::verdict::{PromiseCheck, Verdict};

/// Enough for every site or month that falls short, and still a sentence if the column is an id.
const VALUES_NAMED: usize = 24;

/// A scored answer with its truth.
#[derive(Debug, Clone, PartialEq)]
pub struct Tested {
    /// It must have an estimate.
    pub answer: Answer,
    /// The true class.
    pub label: usize,
    /// The group, which intervals count once.
    pub group: String,
    /// The data set's row; when pooled, that of the first replicate.
    pub row: usize,
}

impl Tested {
    /// The answer's estimate.
    pub fn estimate(&self) -> &Estimate {
        self.answer
            .estimate
            .as_ref()
            .expect("only scored answers are tested")
    }
}

/// One target's answers joined with their labels, and the terms on which they were given.
#[derive(Debug, Clone, PartialEq)]
pub struct Assessment {
    /// The target's name, if it is one of a panel.
    pub target: Option<String>,
    /// The model's classes.
    pub classes: Vec<String>,
    /// The name of the method that gave the uncertainty.
    pub method: &'static str,
    /// What the model promised, if it is calibrated.
    pub promises: Option<Promises>,
    /// What its answers were referred by.
    pub basis: Basis,
    /// The resistant class, whose misses are very major errors.
    pub resistant: Option<usize>,
    /// The intermediate class, to or from which every error is minor.
    pub intermediate: Option<usize>,
    /// The ranks above the classes, if the answers name a taxon.
    pub taxonomy: Option<Taxonomy>,
    /// The answers, in the data set's order.
    pub tested: Vec<Tested>,
}

/// The figures of an [`Assessment`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The name of the method that gave the uncertainty.
    pub method: &'static str,
    /// The spectra behind the answers.
    pub spectra: usize,
    /// Every metric, with its interval. The intervals include that of `referred`.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// The share of answers that are referred, for any reason.
    pub referred: f64,
    /// With ranks, the share of answers that name no wrong taxon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub taxon_coverage: Option<f64>,
    /// With ranks, the share of answers at each, finest first, and then at `none`.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub by_rank: Vec<(String, f64)>,
    /// A verdict on each promise.
    pub promises: Vec<PromiseCheck>,
    /// The same for each value of a column, in sorted order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<Breakdown>,
}

/// The figures for one value of a column, such as one site.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Breakdown {
    /// The value.
    pub value: String,
    /// Of the answers that have it.
    #[serde(flatten)]
    pub metrics: Metrics,
}

impl Assessment {
    /// The figures, overall and for each value of `by`, which has a cell for each of the data set's
    /// rows.
    pub fn metrics(&self, by: Option<&[String]>) -> Result<Metrics> {
        self.check()?;
        if let Some((column, last)) = by.zip(self.tested.iter().map(|one| one.row).max()) {
            check_length(
                "cells in the column",
                column.len().max(last + 1),
                column.len(),
            )?;
        }
        let mut parts = BTreeMap::<&String, Vec<&Tested>>::new();
        for (column, one) in by
            .iter()
            .flat_map(|column| self.tested.iter().map(move |one| (column, one)))
        {
            parts.entry(&column[one.row]).or_default().push(one);
        }
        let breakdown = |(value, part): (&String, Vec<&Tested>)| {
            Ok(Breakdown {
                value: value.clone(),
                metrics: self.measure(&part)?,
            })
        };
        Ok(Metrics {
            by: parts.into_iter().map(breakdown).collect::<Result<_>>()?,
            ..self.measure(&self.tested.iter().collect::<Vec<_>>())?
        })
    }

    /// Refuses answers that are not about its classes.
    pub(crate) fn check(&self) -> Result<()> {
        let classes = self.classes.len();
        for one in &self.tested {
            let estimate = one.answer.estimate.as_ref();
            let found = estimate.map_or(0, |it| it.probabilities.len());
            check_length("probabilities in each answer", classes, found)?;
            let code = estimate.map_or(one.label, |it| it.prediction.max(one.label));
            if code >= classes {
                return Err(ferulic_statistics::Error::ClassCode { code, classes }.into());
            }
        }
        self.taxonomy.iter().try_for_each(|it| it.validate(classes))
    }

    pub(crate) fn probabilities(&self, tested: &[&Tested]) -> Array2<f64> {
        Array2::from_shape_fn((tested.len(), self.classes.len()), |(row, class)| {
            tested[row].estimate().probabilities[class]
        })
    }

    fn measure(&self, tested: &[&Tested]) -> Result<Metrics> {
        let samples = codes(tested.iter().map(|one| one.answer.subject.sample_or_id()));
        self.measure_by(
            tested,
            &samples,
            &codes(tested.iter().map(|one| &one.group)),
        )
    }

    /// The figures of these answers, given the code of each one's sample and group.
    pub(crate) fn measure_by(
        &self,
        tested: &[&Tested],
        samples: &[usize],
        groups: &[usize],
    ) -> Result<Metrics> {
        fn each<'a, T, C: FromIterator<T>>(
            tested: &[&'a Tested],
            field: impl Fn(&'a Tested) -> T,
        ) -> C {
            tested.iter().map(|&one| field(one)).collect()
        }
        let shape = (tested.len(), self.classes.len());
        let probabilities = self.probabilities(tested);
        let sets: Option<Vec<_>> = each(tested, |one| one.estimate().set.as_ref());
        let sets = sets.map(|sets| {
            Array2::from_shape_fn(shape, |(row, class)| {
                sets[row].binary_search(&class).is_ok()
            })
        });
        let decisions: Option<Vec<Decision>> =
            each(tested, |one| one.estimate().call.and(one.answer.decision()));
        let labels: Vec<_> = each(tested, |one| one.label);
        let predictions: Vec<_> = each(tested, |one| one.estimate().prediction);
        let uncertainty: Vec<_> = each(tested, |one| one.estimate().uncertainty);
        let referred: Vec<_> = each(tested, |one| one.answer.is_referred());

        let mut scored = Scored::new(&self.classes, &labels, probabilities.view());
        scored.predictions = Some(&predictions);
        scored.uncertainty = Some(&uncertainty);
        scored.sets = sets.as_ref().map(|sets| sets.view());
        scored.decisions = decisions.as_deref();
        scored.samples = Some(samples);
        scored.groups = Some(groups);
        scored.positive = self.resistant;
        scored.intermediate = self
            .intermediate
            .filter(|&class| self.resistant.is_some_and(|other| other != class));
        let mut evaluation = Evaluation::new(&scored)?;
        let interval: Option<Interval> = share_interval(&referred, groups, 0.95);
        evaluation
            .intervals
            .extend(interval.map(|ends| ("referred", ends)));
        let taxa: Option<Vec<&Taxon>> = each(tested, |one| one.estimate().taxon.as_ref());
        let (mut taxon_coverage, mut by_rank) = (None, Vec::new());
        if let Some((taxonomy, taxa)) = self.taxonomy.as_ref().zip(taxa) {
            let pairs = taxa.iter().zip(&labels);
            let right: Vec<bool> = pairs
                .map(|(taxon, &label)| taxonomy.admits(taxon, label))
                .collect();
            let interval = share_interval(&right, groups, 0.95);
            (evaluation.intervals).extend(interval.map(|ends| ("taxon_coverage", ends)));
            taxon_coverage = Some(share(&right));
            for rank in taxonomy
                .ranks()
                .iter()
                .map(String::as_str)
                .chain([Taxon::NO_RANK])
            {
                let at: Vec<bool> = taxa.iter().map(|taxon| taxon.rank == rank).collect();
                by_rank.push((rank.to_owned(), share(&at)));
            }
        }
        let promises = self.promises.iter();
        let promises = promises.flat_map(|it| PromiseCheck::all(it, &evaluation, taxon_coverage));
        Ok(Metrics {
            method: self.method,
            spectra: tested.iter().map(|one| one.answer.subject.spectra).sum(),
            referred: share(&referred),
            taxon_coverage,
            by_rank,
            promises: promises.collect(),
            evaluation,
            by: Vec::new(),
        })
    }
}

pub(crate) fn share(flags: &[bool]) -> f64 {
    flags.iter().filter(|&&flag| flag).count() as f64 / flags.len() as f64
}

/// Writes pairs as an object that keeps their order.
pub(crate) fn as_map<K: Serialize, V: Serialize, S: Serializer>(
    pairs: &[(K, V)],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Metrics {
    /// The name, value and interval of each figure that has a value, in a fixed order.
    pub fn figures(&self) -> Vec<(&'static str, f64, Option<Interval>)> {
        let own = [
            ("referred", Some(self.referred)),
            ("taxon_coverage", self.taxon_coverage),
        ];
        let with_interval = |(name, value): (&'static str, Option<f64>)| {
            Some((name, value?, self.evaluation.intervals.get(name).copied()))
        };
        let mut figures = self.evaluation.metrics();
        figures.extend(own.into_iter().filter_map(with_interval));
        figures
    }

    /// A sentence for each promise that is broken, overall or for some value of the column, which
    /// a good overall figure would hide. Classes that are each promised coverage share a sentence.
    pub fn shortfalls(&self) -> Vec<String> {
        let is_broken = |check: &&PromiseCheck| check.verdict == Verdict::Broken;
        let figure =
            |name: &str, check: &PromiseCheck| format!("{name} ({:.1}%)", 100.0 * check.observed);
        let mut sentences = Vec::new();
        let mut classes = Vec::new();
        for check in &self.promises {
            if let Some(class) = &check.class {
                classes.extend(is_broken(&check).then(|| figure(class, check)));
                continue;
            }
            sentences.extend(is_broken(&check).then(|| check.to_string()));
            let short = self.by.iter().filter_map(|part| {
                let own = part
                    .metrics
                    .promises
                    .iter()
                    .find(|own| own.name == check.name);
                Some(figure(&part.value, own.filter(is_broken)?))
            });
            let short: Vec<String> = short.collect();
            if !short.is_empty() {
                let (named, rest) = short.split_at(short.len().min(VALUES_NAMED));
                let rest = if rest.is_empty() {
                    String::new()
                } else {
                    format!(" and {} more", rest.len())
                };
                sentences.push(format!(
                    "{} fell short beyond chance for {}{rest}",
                    check.promise(),
                    named.join(", ")
                ));
            }
        }
        if !classes.is_empty() {
            sentences.push(format!(
                "coverage fell short beyond chance in the classes {}",
                name_some(classes)
            ));
        }
        sentences
    }
}
