//! The figures of several targets together.

use std::collections::BTreeMap;

use ferulic_statistics::{Interval, share_interval};
use ferulic_tables::name_some;
use serde::Serialize;

use crate::assessment::{Assessment, Metrics, Tested, as_map, share};
use crate::error::Result;
use crate::samples::codes;
use crate::verdict::{PromiseCheck, Verdict};

/// The figures of a panel.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PanelMetrics {
    /// The name of the method that gave the uncertainty.
    pub method: &'static str,
    /// The spectra, or pooled samples, that have a label for any target.
    pub n: usize,
    /// The spectra behind them.
    pub spectra: usize,
    /// Their samples.
    pub samples: usize,
    /// Their groups.
    pub groups: usize,
    /// Each figure's mean over the targets that have it.
    #[serde(flatten, serialize_with = "as_map")]
    pub means: Vec<(&'static str, f64)>,
    /// The share of rows whose every tested target is covered.
    pub row_coverage: Option<f64>,
    /// The 95% interval of `row_coverage`.
    pub intervals: BTreeMap<&'static str, Interval>,
    /// A verdict on a joint promise, if there is one, and then on each target's.
    pub promises: Vec<PromiseCheck>,
    /// The figures of each target that has a labelled row.
    #[serde(serialize_with = "as_map")]
    pub targets: Vec<(String, Metrics)>,
    /// The same for each value of a column, in sorted order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<PanelBreakdown>,
}

/// A panel's figures for one value of a column, such as one site.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PanelBreakdown {
    /// The value.
    pub value: String,
    /// Of the answers that have it. The targets' own are in their `by`.
    #[serde(flatten)]
    pub metrics: PanelMetrics,
}

/// The coverage that is promised for whole rows, if any.
pub(crate) fn joint_promise(assessment: &Assessment) -> Option<f64> {
    let promises = assessment.promises.as_ref().filter(|it| it.joint)?;
    Some(1.0 - promises.sets.alpha)
}

impl PanelMetrics {
    /// From each target's assessment on one data set. `by` has a cell for each of its rows.
    pub fn new(assessments: &[Assessment], by: Option<&[String]>) -> Result<Self> {
        let mut targets = Vec::new();
        for assessment in assessments.iter().filter(|it| !it.tested.is_empty()) {
            let name = assessment.target.clone().unwrap_or_default();
            targets.push((name, assessment.metrics(by)?));
        }
        let mut answers = BTreeMap::<Option<&String>, Vec<(usize, &Tested)>>::new();
        for one in assessments.iter().flat_map(|it| &it.tested) {
            answers.entry(None).or_default().push((one.row, one));
            if let Some(column) = by {
                answers
                    .entry(Some(&column[one.row]))
                    .or_default()
                    .push((one.row, one));
            }
        }
        let joint = assessments.first().and_then(joint_promise);
        let all = answers
            .remove(&None)
            .ok_or(ferulic_statistics::Error::Empty("labelled rows"))?;
        let breakdown = |(value, answers): (Option<&String>, Vec<(usize, &Tested)>)| {
            let own = targets.iter().filter_map(|(name, metrics)| {
                let place = metrics
                    .by
                    .binary_search_by_key(&value, |part| Some(&part.value));
                Some((name.clone(), metrics.by[place.ok()?].metrics.clone()))
            });
            PanelBreakdown {
                value: value.cloned().unwrap_or_default(),
                metrics: Self::of(answers, own.collect(), joint),
            }
        };
        Ok(Self {
            by: answers.into_iter().map(breakdown).collect(),
            ..Self::of(all, targets, joint)
        })
    }

    /// `answers` each come with a code for their isolate.
    pub(crate) fn of<'a>(
        answers: impl IntoIterator<Item = (usize, &'a Tested)>,
        targets: Vec<(String, Metrics)>,
        joint: Option<f64>,
    ) -> Self {
        let mut rows = BTreeMap::<usize, (&Tested, Option<bool>)>::new();
        for (isolate, one) in answers {
            let covers = one
                .estimate()
                .set
                .as_ref()
                .map(|set| set.contains(&one.label));
            let (_, all) = rows.entry(isolate).or_insert((one, Some(true)));
            *all = all.zip(covers).map(|(others, this)| others && this);
        }
        let (firsts, covered): (Vec<&Tested>, Vec<Option<bool>>) = rows.into_values().unzip();
        let covered: Option<Vec<bool>> = covered.into_iter().collect();
        let groups = codes(firsts.iter().map(|one| &one.group));
        let samples = codes(firsts.iter().map(|one| one.answer.subject.sample_or_id()));
        let count = |codes: &[usize]| codes.iter().max().map_or(0, |last| last + 1);
        let row_coverage = covered.as_deref().map(share);
        let interval = covered.and_then(|covered| share_interval(&covered, &groups, 0.95));

        let joint =
            joint.and_then(|it| PromiseCheck::new("row_coverage", it, row_coverage, interval));
        let mut promises = Vec::from_iter(joint);
        let mut values = Vec::<(&'static str, Vec<f64>)>::new();
        for (target, metrics) in &targets {
            promises.extend(metrics.promises.iter().map(|check| PromiseCheck {
                target: Some(target.clone()),
                ..check.clone()
            }));
            for (name, value, _) in metrics.figures() {
                match values.iter_mut().find(|(known, _)| *known == name) {
                    Some((_, values)) => values.push(value),
                    None => values.push((name, vec![value])),
                }
            }
        }
        let mean = |(name, values): (_, Vec<f64>)| {
            (name, values.iter().sum::<f64>() / values.len() as f64)
        };
        Self {
            method: targets[0].1.method,
            n: firsts.len(),
            spectra: firsts.iter().map(|one| one.answer.subject.spectra).sum(),
            samples: count(&samples),
            groups: count(&groups),
            means: values.into_iter().map(mean).collect(),
            row_coverage,
            intervals: interval
                .map(|ends| ("row_coverage", ends))
                .into_iter()
                .collect(),
            promises,
            targets,
            by: Vec::new(),
        }
    }

    /// One figure's mean over the targets that have it.
    pub fn mean(&self, metric: &str) -> Option<f64> {
        let found = self.means.iter().find(|(name, _)| *name == metric);
        found.map(|&(_, mean)| mean)
    }

    /// A sentence for each promise that is broken, with its target.
    pub fn shortfalls(&self) -> Vec<String> {
        let overall = self.broken_joint_promise().map(ToString::to_string);
        let mut short = (self.by.iter())
            .filter_map(|part| Some((&part.value, part.metrics.broken_joint_promise()?)))
            .peekable();
        let promise = short.peek().map(|(_, check)| check.promise());
        let by_value = promise.map(|promise| {
            let values = name_some(short.map(|(value, _)| value));
            format!("{promise} fell short beyond chance for {values}")
        });
        let own = self.targets.iter().flat_map(|(name, metrics)| {
            let sentences = metrics.shortfalls().into_iter();
            sentences.map(move |sentence| format!("for {name}, {sentence}"))
        });
        overall.into_iter().chain(by_value).chain(own).collect()
    }

    fn broken_joint_promise(&self) -> Option<&PromiseCheck> {
        let joint = self.promises.first().filter(|check| check.target.is_none());
        joint.filter(|check| check.verdict == Verdict::Broken)
    }
}
