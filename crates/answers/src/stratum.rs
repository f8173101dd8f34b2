//! The calibration scores that share one threshold: all of them, or one class's.
//!
//! One rule serves every variant. Each of G groups has weight 1, shared among its rows, and a
//! label is kept while the weight of strictly lower calibration scores is below (G + 1)(1 - α).
//! Ungrouped, that is the ⌈(n + 1)(1 - α)⌉-th smallest score; grouped, it is hierarchical
//! conformal prediction (Lee, Barber and Willett 2023); and when each fold's scores are compared
//! with its own model's, it is cross-conformal prediction (Vovk 2015).

use ferulic_statistics::{Groups, WeightedValues, upper_tail};
use ndarray::Array2;

use crate::calibration::Calibration;
use crate::commitment::{Adjustment, Commitment, Scope};

/// Relative slack, so that 10 × (1 - 0.7) = 3.0000000000000004 asks for rank 3, not 4.
const ROUNDING: f64 = 1e-11;

/// What a threshold must achieve.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Level {
    pub(crate) alpha: f64,
    pub(crate) confidence: Option<f64>,
}

impl Level {
    /// The fewest groups with which any label can be ruled out.
    pub(crate) fn groups_needed(self) -> usize {
        let needed = match self.confidence {
            None => (1.0 - self.alpha) / self.alpha,
            Some(confidence) => (-confidence).ln_1p() / (-self.alpha).ln_1p(),
        };
        ((needed * (1.0 - ROUNDING)).ceil() as usize).max(1)
    }

    /// The weight of calibration scores that the threshold must reach.
    fn rank(self, groups: usize) -> f64 {
        if groups < self.groups_needed() {
            return f64::INFINITY;
        }
        let rank = match self.confidence {
            None => (groups + 1) as f64 * (1.0 - self.alpha),
            // Coverage at rank k follows Beta(k, n + 1 - k), whose CDF is a binomial tail.
            Some(confidence) => {
                let too_low =
                    |k: &usize| upper_tail(*k, groups, 1.0 - self.alpha) > 1.0 - confidence;
                (1 + (1..groups).collect::<Vec<_>>().partition_point(too_low)) as f64
            }
        };
        rank.min(groups as f64) * (1.0 - ROUNDING)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Stratum {
    by_model: Vec<WeightedValues>,
    level: Level,
    rank: f64,
    pub(crate) threshold: f64,
    pub(crate) groups: usize,
    adapted: Option<Adapted>,
}

/// The same rule at another level, on confirmed scores that the calibration fills up.
#[derive(Debug, Clone)]
struct Adapted {
    recent: WeightedValues,
    /// What a calibration group still weighs.
    fill: f64,
    rank: f64,
    only_widens: bool,
}

impl Stratum {
    /// From the `scores` of each calibration row's label, using the rows of `class`, or all.
    pub(crate) fn new(
        calibration: &Calibration,
        scores: &[f64],
        class: Option<usize>,
        level: Level,
    ) -> Self {
        let labels = calibration.labels();
        let rows: Vec<usize> = (0..labels.len())
            .filter(|&row| class.is_none_or(|class| labels[row] == class))
            .collect();
        let score = |row: usize| scores[row];
        let groups = Groups::new(rows.iter().map(|&row| calibration.groups()[row]));
        let weighted: Vec<(usize, f64)> = if level.confidence.is_some() {
            // The beta law needs independent scores, so each group is represented by its worst.
            let mut worst: Vec<Option<usize>> = vec![None; groups.count()];
            for (&row, &group) in rows.iter().zip(groups.of_row()) {
                if worst[group].is_none_or(|other| score(row) > score(other)) {
                    worst[group] = Some(row);
                }
            }
            worst.into_iter().flatten().map(|row| (row, 1.0)).collect()
        } else {
            rows.into_iter().zip(groups.weights()).collect()
        };

        let mut by_model = vec![Vec::new(); calibration.models()];
        for (row, weight) in weighted {
            by_model[calibration.folds().map_or(0, |folds| folds[row])].push((score(row), weight));
        }
        let rank = level.rank(groups.count());
        Self {
            threshold: WeightedValues::new(by_model.concat()).reaching(rank),
            by_model: by_model.into_iter().map(WeightedValues::new).collect(),
            level,
            rank,
            groups: groups.count(),
            adapted: None,
        }
    }

    /// What it vouches for, as a promise of no more than `rate` misses.
    pub(crate) fn commitment(&self, scope: Scope, rate: f64) -> Commitment {
        Commitment {
            scope,
            rate,
            groups: self.groups,
            place: (self.groups + 1).saturating_sub(self.rank.ceil() as usize),
        }
    }

    /// One that has too few groups to rule anything out stays so, as the model's warnings say.
    pub(crate) fn adapt(&mut self, adjustment: &Adjustment) {
        if self.rank.is_infinite() {
            return;
        }
        let confirmed: f64 = adjustment.recent.iter().map(|(_, weight)| weight).sum();
        let filling = (adjustment.window as f64 - confirmed).clamp(0.0, self.groups as f64);
        let (total, alpha) = (confirmed + filling, self.level.alpha * adjustment.factor);
        let whole = total.round().max(1.0);
        self.adapted = Some(Adapted {
            recent: WeightedValues::new(adjustment.recent.iter().copied()),
            fill: filling / self.groups as f64,
            rank: match alpha > 0.0 {
                true => {
                    Level {
                        alpha,
                        ..self.level
                    }
                    .rank(whole as usize)
                        * total
                        / whole
                }
                false => f64::INFINITY,
            },
            only_widens: adjustment.only_widens,
        });
    }

    /// Whether a class stays, given its score in each model.
    fn keeps(&self, scores: impl Iterator<Item = f64> + Clone) -> bool {
        let below = || {
            let models = self.by_model.iter().zip(scores.clone());
            models.map(|(known, new)| known.below(new)).sum::<f64>()
        };
        // Most classes are beyond the threshold in every model, and need no counting.
        let as_calibrated = || scores.clone().any(|it| it <= self.threshold) && below() < self.rank;
        let Some(adapted) = &self.adapted else {
            return as_calibrated();
        };
        let mean = scores.clone().sum::<f64>() / self.by_model.len() as f64;
        adapted.fill * below() + adapted.recent.below(mean) < adapted.rank
            || adapted.only_widens && as_calibrated()
    }
}

/// Which classes are kept, given each model's scores and one stratum, or one for each class.
pub(crate) fn kept_classes(strata: &[Stratum], scores: &[Array2<f64>]) -> Array2<bool> {
    assert_eq!(
        scores.len(),
        strata[0].by_model.len(),
        "give one matrix of probabilities for each calibrated model"
    );
    Array2::from_shape_fn(scores[0].dim(), |(row, class)| {
        let stratum = &strata[if strata.len() == 1 { 0 } else { class }];
        stratum.keeps(scores.iter().map(|model| model[[row, class]]))
    })
}
