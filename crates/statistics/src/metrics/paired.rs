//! Differences between two classifiers on the same rows, with intervals by group.
//!
//! A row's influence on a difference is the difference of its influences, so whatever makes a row
//! hard for both cancels. As for one classifier, each end of an interval supposes one more group,
//! here one that is wholly against the second classifier, or wholly for it.

use std::f64::consts::LN_2;

use super::interval::{Interval, Spread, Term};
use super::overall::mean_areas;
use super::ranking::Curve;
use super::row::Row;
use super::scored::Scored;
use crate::check::{check_fraction, check_length};
use crate::error::{Error, Result};

/// The second classifier's metrics less the first's.
#[derive(Debug, Clone)]
pub struct Paired {
    /// In the order of [`METRICS`](Self::METRICS); `None` where the metric is undefined.
    gaps: [Option<Gap>; 6],
}

/// The difference in one metric.
#[derive(Debug, Clone)]
struct Gap {
    value: f64,
    /// The largest difference that one more group is supposed to show.
    reach: f64,
    /// Those of a group are adjacent.
    terms: Vec<Term>,
}

impl Paired {
    /// The metrics that are compared, under their names in an [`Evaluation`](super::Evaluation).
    pub const METRICS: [&str; 6] = [
        "accuracy",
        "balanced_accuracy",
        "auroc",
        "auprc",
        "nll",
        "brier",
    ];

    /// From answers for the same rows in the same order. Each may number the classes in its own way.
    /// The groups are the first's.
    pub fn new<'a>(first: &Scored<'a>, second: &Scored<'a>) -> Result<Self> {
        first.validate()?;
        second.validate()?;
        check_length("rows", first.labels.len(), second.labels.len())?;
        let mut second = *second;
        (second.groups, second.samples) = (first.groups, first.samples);
        let (a, b) = (Row::all(first), Row::all(&second));
        let mut sizes = vec![0.0; first.classes.len()];
        let mut twins = (vec![None; sizes.len()], vec![None; second.classes.len()]);
        for (a, b) in a.iter().zip(&b) {
            sizes[a.label] += 1.0;
            if *twins.0[a.label].get_or_insert(b.label) != b.label
                || *twins.1[b.label].get_or_insert(a.label) != a.label
            {
                return Err(Error::Unpaired);
            }
        }
        let change = |of: fn(&Row) -> f64| a.iter().zip(&b).map(move |(a, b)| of(b) - of(a));
        let mean = |of, reach, weight: &dyn Fn(&Row) -> f64| {
            Some(Gap::of_mean(&a, change(of), weight, reach))
        };
        let right = |row: &Row| f64::from(row.is_right());
        // The loss has no useful bound. Allow for the largest change seen, for that in a typical wrong
        // answer, and at least for a probability that is halved.
        let if_wrong = change(|row| row.loss_if_wrong).map(f64::abs).sum::<f64>() / a.len() as f64;
        let loss_reach = change(|row| row.loss)
            .map(f64::abs)
            .fold(if_wrong.max(LN_2), f64::max);
        let brier_reach = if sizes.len() == 2 { 1.0 } else { 2.0 };

        let groups = Vec::from_iter(a.iter().map(|row| row.group));
        let areas = [mean_areas(first, &a).0, mean_areas(&second, &b).0];
        let area = |curve| {
            let (before, theirs) = areas[0].terms(curve, &groups)?;
            let (after, own) = areas[1].terms(curve, &groups)?;
            let term = |(own, theirs): (Term, Term)| Term {
                influence: own.influence - theirs.influence,
                ..own
            };
            Some(Gap {
                value: after - before,
                reach: 1.0,
                terms: own.zip(theirs).map(term).collect(),
            })
        };
        let gaps = [
            mean(right, 1.0, &|_| 1.0),
            mean(right, 1.0, &|row| 1.0 / sizes[row.label]),
            area(Curve::Roc),
            area(Curve::PrecisionRecall),
            mean(|row| row.loss, loss_reach, &|_| 1.0),
            mean(|row| row.brier, brier_reach, &|_| 1.0),
        ];
        Ok(Self { gaps })
    }

    /// Each difference's mean over the `targets` that have it. A group has one code in all of them.
    pub fn mean(targets: &[Self]) -> Self {
        let mean = |metric: usize| {
            let gaps = Vec::from_iter(targets.iter().filter_map(|it| it.gaps[metric].as_ref()));
            gaps.first()?;
            let count = gaps.len() as f64;
            let scaled = |term: &Term| Term {
                group: term.group,
                weight: term.weight / count,
                influence: term.influence / count,
            };
            let mut terms = Vec::from_iter(gaps.iter().flat_map(|gap| &gap.terms).map(scaled));
            terms.sort_by_key(|term| term.group);
            Some(Gap {
                value: gaps.iter().map(|gap| gap.value).sum::<f64>() / count,
                reach: gaps.iter().map(|gap| gap.reach).sum::<f64>() / count,
                terms,
            })
        };
        Self {
            gaps: std::array::from_fn(mean),
        }
    }

    /// One metric's difference, and a two-sided interval that holds it and has width. `None` if the
    /// metric is undefined, or unless `confidence` is between 0 and 1.
    pub fn difference(&self, metric: &str, confidence: f64) -> Option<(f64, Interval)> {
        check_fraction("the confidence", Some(confidence)).ok()?;
        let place = Self::METRICS.iter().position(|name| *name == metric)?;
        let Gap {
            value,
            reach,
            ref terms,
        } = *self.gaps[place].as_ref()?;
        // Moved to start from 0, as a metric does.
        let spread = Spread {
            ceiling: 2.0 * reach,
            ..Spread::new(value + reach, terms.iter().copied())
        };
        let [low, high] = spread.bounded().interval(confidence).map(|end| end - reach);
        Some((value, [low.min(value), high.max(value)]))
    }
}

impl Gap {
    fn of_mean(
        rows: &[Row],
        changes: impl Iterator<Item = f64> + Clone,
        weight: &dyn Fn(&Row) -> f64,
        reach: f64,
    ) -> Self {
        let total: f64 = rows.iter().map(weight).sum();
        let weighted = rows.iter().zip(changes);
        let value = weighted
            .clone()
            .map(|(row, change)| weight(row) * change)
            .sum::<f64>()
            / total;
        let term = |(row, change): (&Row, f64)| Term {
            group: row.group,
            weight: weight(row) / total,
            influence: (change - value) * weight(row) / total,
        };
        Self {
            value,
            reach,
            terms: weighted.map(term).collect(),
        }
    }
}
