//! Every metric, for any number of copies of each row.

use rayon::prelude::*;

use super::calibration::{Reliability, Slope};
use super::interval::Estimate::{self, Rate, Value};
use super::ranking::{Areas, Ranking, RiskCurve};
use super::{Estimates, Scored};
use crate::decision::Decision;
use crate::entropy::argmax;

/// One row's part in the metrics that are sums.
struct Row {
    label: usize,
    prediction: usize,
    top: usize,
    /// The bin of the top probability, and correctness minus that probability.
    bin: usize,
    gap: f64,
    loss: f64,
    brier: f64,
    set_size: u32,
    covered: bool,
    decision: Decision,
}

/// What is computed once, ahead of all resamples.
pub(super) struct Prepared<'a> {
    scored: Scored<'a>,
    rows: Vec<Row>,
    rankings: Vec<Ranking>,
    errors_by_doubt: Ranking,
    risk: RiskCurve,
    slope: Option<Slope>,
}

/// One class against the rest.
#[derive(Clone, Default)]
pub(super) struct ClassCounts {
    pub(super) actual: u32,
    pub(super) predicted: u32,
    correct: u32,
    covered: u32,
    /// The rows of every class.
    total: u32,
    /// Rows of this class, indexed by `Decision`.
    decided: [u32; 3],
    pub(super) areas: Option<Areas>,
}

impl ClassCounts {
    fn true_negatives(&self) -> u32 {
        self.total + self.correct - self.actual - self.predicted
    }

    pub(super) fn sensitivity(&self) -> Estimate {
        Rate(self.correct, self.actual)
    }

    pub(super) fn specificity(&self) -> Estimate {
        Rate(self.true_negatives(), self.total - self.actual)
    }

    pub(super) fn ppv(&self) -> Estimate {
        Rate(self.correct, self.predicted)
    }

    pub(super) fn npv(&self) -> Estimate {
        Rate(self.true_negatives(), self.total - self.predicted)
    }

    pub(super) fn coverage(&self) -> Estimate {
        Rate(self.covered, self.actual)
    }
}

impl Row {
    fn new(scored: &Scored, row: usize, prediction: usize) -> Self {
        let (label, p) = (scored.labels[row], scored.probabilities.row(row));
        let top = argmax(p);
        let squares: f64 = p
            .indexed_iter()
            .map(|(class, p)| (p - f64::from(class == label)).powi(2))
            .sum();
        let set = scored.sets.as_ref().map(|sets| sets.row(row));
        let implied = if scored.positive == Some(prediction) {
            Decision::Resistant
        } else {
            Decision::Susceptible
        };
        Self {
            label,
            prediction,
            top,
            bin: Reliability::bin(p[top]),
            gap: f64::from(top == label) - p[top],
            // Like scikit-learn: a clipped loss, and for two classes the Brier score of one.
            loss: -p[label].clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln(),
            brier: if p.len() == 2 { squares / 2.0 } else { squares },
            set_size: set.map_or(0, |set| set.iter().map(|&kept| u32::from(kept)).sum()),
            covered: set.is_some_and(|set| set[label]),
            decision: scored.decisions.map_or(implied, |decisions| decisions[row]),
        }
    }
}

impl<'a> Prepared<'a> {
    pub(super) fn new(scored: Scored<'a>) -> Self {
        let predicted = scored.predicted().into_iter().enumerate();
        let rows: Vec<Row> = predicted
            .map(|(row, prediction)| Row::new(&scored, row, prediction))
            .collect();
        let against_rest = |class: usize| {
            let is_class = scored.labels.iter().map(move |&label| label == class);
            scored
                .probabilities
                .column(class)
                .into_iter()
                .copied()
                .zip(is_class)
        };
        let slope = match scored.classes.len() {
            2 => Slope::fit(against_rest(1)),
            _ => Slope::fit(
                rows.iter()
                    .zip(scored.probabilities.rows())
                    .map(|(row, p)| (p[row.top], row.top == row.label)),
            ),
        };
        let doubt = scored.doubt();
        let wrong: Vec<bool> = rows.iter().map(|row| row.prediction != row.label).collect();
        Self {
            rankings: (0..scored.classes.len())
                .into_par_iter()
                .map(|class| Ranking::new(against_rest(class)))
                .collect(),
            risk: RiskCurve::new(&doubt, &wrong),
            errors_by_doubt: Ranking::new(doubt.into_iter().zip(wrong)),
            slope,
            rows,
            scored,
        }
    }

    /// Counts by true class, then by predicted class.
    pub(super) fn confusion(&self) -> Vec<Vec<usize>> {
        let mut counts = vec![vec![0; self.rankings.len()]; self.rankings.len()];
        self.rows
            .iter()
            .for_each(|row| counts[row.label][row.prediction] += 1);
        counts
    }

    /// The calibration error among the rows for which each class is the likeliest.
    pub(super) fn calibration_errors(&self) -> Vec<Option<f64>> {
        let mut by_class = vec![Reliability::default(); self.rankings.len()];
        self.rows
            .iter()
            .for_each(|row| by_class[row.top].add(row.bin, row.gap, 1.0));
        by_class.iter().map(Reliability::error).collect()
    }

    pub(super) fn measure(&self, copies: &[u32]) -> (Estimates, Vec<ClassCounts>) {
        let total: u32 = copies.iter().sum();
        let n = f64::from(total);
        let counts = |ranking: &Ranking| ClassCounts {
            total,
            areas: ranking.areas(copies, n),
            ..ClassCounts::default()
        };
        let mut classes: Vec<ClassCounts> = self.rankings.iter().map(counts).collect();
        let mut reliability = Reliability::default();
        let (mut loss, mut brier, mut set_sizes, mut empty_sets) = (0.0, 0.0, 0.0, 0);
        for (row, &copies) in self.rows.iter().zip(copies) {
            classes[row.prediction].predicted += copies;
            let class = &mut classes[row.label];
            class.actual += copies;
            class.correct += copies * u32::from(row.prediction == row.label);
            class.covered += copies * u32::from(row.covered);
            class.decided[row.decision as usize] += copies;
            empty_sets += copies * u32::from(row.set_size == 0);
            let copies = f64::from(copies);
            reliability.add(row.bin, row.gap, copies);
            loss += copies * row.loss;
            brier += copies * row.brier;
            set_sizes += copies * f64::from(row.set_size);
        }

        let macro_average = |of: fn(&ClassCounts) -> Option<f64>| {
            let values: Vec<f64> = classes.iter().filter_map(of).collect();
            Value((!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64))
        };
        let mut estimates = Estimates {
            accuracy: Rate(classes.iter().map(|class| class.correct).sum(), total),
            balanced_accuracy: macro_average(|class| class.sensitivity().value()),
            auroc: macro_average(|class| Some(class.areas?.roc)),
            auprc: macro_average(|class| Some(class.areas?.precision_recall)),
            nll: Value(Some(loss / n)),
            brier: Value(Some(brier / n)),
            ece: Value(reliability.error()),
            calibration_slope: Value(self.slope.as_ref().and_then(|slope| slope.estimate(copies))),
            aurc: Value(Some(self.risk.area(copies))),
            error_detection_auroc: Value(
                self.errors_by_doubt.areas(copies, n).map(|areas| areas.roc),
            ),
            ..Estimates::ABSENT
        };
        if self.scored.sets.is_some() {
            estimates.coverage = Rate(classes.iter().map(|class| class.covered).sum(), total);
            estimates.mean_set_size = Value(Some(set_sizes / n));
            estimates.empty_set_rate = Rate(empty_sets, total);
        }
        if let Some(positive) = self.scored.positive {
            self.add_clinical(&mut estimates, &classes, &classes[positive]);
        }
        (estimates, classes)
    }

    fn add_clinical(
        &self,
        estimates: &mut Estimates,
        classes: &[ClassCounts],
        resistant: &ClassCounts,
    ) {
        if classes.len() == 2 {
            estimates.auroc = Value(resistant.areas.map(|areas| areas.roc));
            estimates.auprc = Value(resistant.areas.map(|areas| areas.precision_recall));
        }
        estimates.sensitivity = resistant.sensitivity();
        estimates.specificity = resistant.specificity();
        estimates.ppv = resistant.ppv();
        estimates.npv = resistant.npv();

        let of_resistant = |decision: Decision| resistant.decided[decision as usize];
        let of_all = |decision: Decision| {
            classes
                .iter()
                .map(|c| c.decided[decision as usize])
                .sum::<u32>()
        };
        let of_susceptible = |decision| of_all(decision) - of_resistant(decision);
        let (found, very_major) = (
            of_resistant(Decision::Resistant),
            of_resistant(Decision::Susceptible),
        );
        let (cleared, major) = (
            of_susceptible(Decision::Susceptible),
            of_susceptible(Decision::Resistant),
        );
        estimates.categorical_agreement =
            Rate(found + cleared, found + cleared + very_major + major);
        estimates.very_major_error_rate = Rate(very_major, resistant.actual);
        estimates.major_error_rate = Rate(major, resistant.total - resistant.actual);
        if self.scored.decisions.is_some() {
            estimates.referral_rate = Rate(of_all(Decision::Refer), resistant.total);
            estimates.very_major_among_called = Rate(very_major, found + very_major);
            estimates.major_among_called = Rate(major, cleared + major);
        }
    }
}
