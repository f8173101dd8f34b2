//! Estimates, and their intervals over groups.
//!
//! A small sample often lacks the rare bad group, and its own spread then says too little. So each
//! end of an interval supposes one more group, as bad or as good as can be (Gaffke 2005), and is a
//! quantile of the beta distribution with the mean and variance that result. For a share of
//! independent rows, that is exactly the interval of Clopper and Pearson.

use crate::binomial::beta_quantile;

/// The lower and upper ends of an interval.
pub type Interval = [f64; 2];

/// Of every interval in an evaluation.
pub(super) const CONFIDENCE: f64 = 0.95;

/// The two-sided interval for the share of `hits` that are true, when the rows of a group are not
/// independent. Where no group repeats it is the exact binomial interval.
///
/// It holds the share and has width, even at 0 or 1. `None` without rows, without one group for
/// each, or unless `confidence` is between 0 and 1.
pub fn share_interval(hits: &[bool], groups: &[usize], confidence: f64) -> Option<Interval> {
    if hits.len() != groups.len() || !(0.0 < confidence && confidence < 1.0) {
        return None;
    }
    let mut rows: Vec<_> = groups.iter().copied().zip(hits.iter().copied()).collect();
    rows.sort_unstable();
    Some(Spread::of_share(rows.into_iter())?.interval(confidence))
}

/// A metric's value and its 95% interval.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub value: f64,
    pub interval: Option<Interval>,
}

/// One row's part in a metric.
#[derive(Debug, Clone, Copy)]
pub(super) struct Term {
    pub group: usize,
    /// How far the row could move the metric, relative to the other rows.
    pub weight: f64,
    /// How far it does: the metric's derivative by the number of copies of the row.
    pub influence: f64,
}

/// How much a metric varies between samples of groups.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spread {
    pub value: f64,
    pub variance: f64,
    /// The effective number of groups.
    pub groups: f64,
    /// The value of the most extreme group that is allowed for. The other extreme is 0.
    pub ceiling: f64,
}

impl Spread {
    /// For a metric from 0 to 1. There is a term, and those of a group are adjacent.
    pub fn new(value: f64, terms: impl Iterator<Item = Term>) -> Self {
        let terms: Vec<Term> = terms.collect();
        let total: f64 = terms.iter().map(|term| term.weight).sum();
        let (mut jackknife, mut cubes) = (0.0, 0.0);
        for group in terms.chunk_by(|a, b| a.group == b.group) {
            let weight: f64 = group.iter().map(|term| term.weight).sum();
            let influence: f64 = group.iter().map(|term| term.influence).sum();
            // A large group pulls the estimate towards itself, which hides its own deviation.
            if weight < total {
                jackknife += (influence / (1.0 - weight / total)).powi(2);
            }
            cubes += weight.powi(3);
        }
        let independent: f64 = terms.iter().map(|term| term.influence.powi(2)).sum();
        Self {
            value,
            variance: independent.max(jackknife),
            // Kish's count, from squares, makes too little of a few heavy groups among many.
            groups: (total / cubes).sqrt().max(1.0),
            ceiling: 1.0,
        }
    }

    /// A mean of values from 0 to `ceiling`, from each row's group, weight and value.
    pub fn of_mean(rows: impl Iterator<Item = (usize, f64, f64)>, ceiling: f64) -> Option<Self> {
        let rows: Vec<_> = rows.collect();
        rows.first()?;
        let total: f64 = rows.iter().map(|(_, weight, _)| weight).sum();
        let mean = rows.iter().map(|(_, w, value)| w * value).sum::<f64>() / total;
        let terms = rows.iter().map(|&(group, weight, value)| Term {
            group,
            weight: weight / total,
            influence: (value - mean) * weight / total,
        });
        let spread = Self {
            ceiling,
            ..Self::new(mean, terms)
        };
        Some(spread.bounded())
    }

    /// No values vary more than those that are all at one extreme or the other.
    pub fn bounded(self) -> Self {
        let greatest = (self.value * (self.ceiling - self.value)).max(0.0) / self.groups;
        Self {
            variance: self.variance.min(greatest),
            ..self
        }
    }

    /// From each row's group and whether it counts.
    pub fn of_share(rows: impl Iterator<Item = (usize, bool)>) -> Option<Self> {
        Self::of_mean(rows.map(|(group, hit)| (group, 1.0, f64::from(hit))), 1.0)
    }

    pub fn interval(self, confidence: f64) -> Interval {
        let share = (self.value / self.ceiling).clamp(0.0, 1.0);
        let [low, from_top] = [share, 1.0 - share].map(|s| self.lower_end(s, confidence));
        [
            (low * self.ceiling).min(self.value),
            ((1.0 - from_top) * self.ceiling).max(self.value),
        ]
    }

    /// With one more group, at 0. Both `share` and the result are shares of the ceiling.
    fn lower_end(self, share: f64, confidence: f64) -> f64 {
        let groups = self.groups;
        let mean = share * groups / (groups + 1.0);
        let within = self.variance / self.ceiling.powi(2) * groups;
        let among_all = (within + share * share / (groups + 1.0)) * groups / (groups + 1.0);
        let concentration = mean * (1.0 - mean) * (groups + 2.0) / among_all - 1.0;
        if mean == 0.0 || concentration <= 0.0 {
            return 0.0;
        }
        let [a, b] = [mean, 1.0 - mean].map(|part| part * concentration);
        beta_quantile(a, b, (1.0 - confidence) / 2.0)
    }

    pub fn estimate(self) -> Estimate {
        self.estimate_with_bias(0.0)
    }

    /// For a metric that a sample overstates, by up to `bias`.
    pub fn estimate_with_bias(self, bias: f64) -> Estimate {
        let [low, high] = self.interval(CONFIDENCE);
        Estimate {
            value: self.value,
            interval: Some([(low - bias).max(0.0), high]),
        }
    }
}

impl Estimate {
    /// For a metric that cannot exceed `limit`, though one group can count for more.
    pub fn at_most(self, limit: f64) -> Self {
        let limited = |[low, high]: Interval| [low, high.min(limit).max(self.value)];
        Self {
            interval: self.interval.map(limited),
            ..self
        }
    }
}
