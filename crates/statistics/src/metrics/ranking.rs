//! Metrics that depend on the order of the rows, with each row's influence on them.

use super::interval::{Estimate, Spread, Term};

/// An error among the surest answers counts several times in the area under the risk curve.
const RISK_CEILING: f64 = 2.0;
/// Among more scores than this, searching at random costs more than sorting the rows first.
const CUTS_IN_CACHE: usize = 1 << 14;

/// The areas under the ROC and precision-recall curves.
#[derive(Clone, Copy)]
pub(super) struct Areas {
    pub roc: f64,
    pub precision_recall: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Curve {
    Roc,
    PrecisionRecall,
}

/// The mean areas of several rankings of the same rows, in memory that does not grow with them.
pub(super) struct MeanAreas {
    areas: Vec<Areas>,
    /// The sum of what each ranking's average precision may overstate.
    precision_bias: f64,
    /// For each row, under the ROC curve and then under the precision-recall curve.
    sums: Vec<[RowSums; 2]>,
}

/// Over all rankings.
#[derive(Clone, Copy, Default)]
struct RowSums {
    weight: f64,
    /// Its weight where it is positive.
    positive_weight: f64,
    /// Its influence, but where it is positive the area is yet to be subtracted.
    influence: f64,
}

/// The rows at one score that a positive row has, or those between two such scores.
#[derive(Clone, Copy, Default)]
struct Step {
    positives: f64,
    negatives: f64,
    /// The rows of each kind that rank higher, with ties as half.
    positives_above: f64,
    negatives_above: f64,
    /// The rows at this step or higher, and the share of them that are positive.
    seen: f64,
    precision: f64,
    /// What one more positive here adds to the sum of all precisions, and one more negative takes.
    gain: f64,
    loss: f64,
}

impl MeanAreas {
    pub fn new(rows: usize) -> Self {
        Self {
            areas: Vec::new(),
            precision_bias: 0.0,
            sums: vec![Default::default(); rows],
        }
    }

    /// Adds a ranking, from each row's score and whether it is positive, and gives its own areas.
    /// `None`, and nothing is added, without both a positive and a negative row.
    pub fn add(&mut self, rows: &[(f64, bool)]) -> Option<Areas> {
        let (steps, places) = steps(rows);
        let sum = |of: fn(&Step) -> f64| steps.iter().map(of).sum::<f64>();
        let (positives, negatives) = (sum(|step| step.positives), sum(|step| step.negatives));
        if positives == 0.0 || negatives == 0.0 {
            return None;
        }
        let areas = Areas {
            roc: 1.0 - sum(|s| s.positives * s.negatives_above) / (positives * negatives),
            precision_recall: sum(|s| s.positives * s.precision) / positives,
        };
        // Each positive row counts itself in its precision. The highest has no other to go by.
        self.precision_bias += sum(|step| match step.seen > 1.0 {
            true => step.positives * (1.0 - step.precision) / (step.seen - 1.0),
            false => step.positives / 2.0,
        }) / positives;
        let [per_positive, per_negative] = [positives, negatives].map(f64::recip);
        for ((&(_, positive), place), [roc, precision]) in
            rows.iter().zip(places).zip(&mut self.sums)
        {
            let step = &steps[place];
            if positive {
                roc.add_positive(per_positive, 1.0 - step.negatives_above * per_negative);
                precision.add_positive(per_positive, step.precision + step.gain);
            } else {
                roc.weight += per_negative;
                roc.influence += (step.positives_above * per_positive - areas.roc) * per_negative;
                precision.weight += per_negative;
                precision.influence -= step.loss * per_positive;
            }
        }
        self.areas.push(areas);
        Some(areas)
    }

    /// The influences are those of DeLong et al. (1988). The rows of a group are adjacent.
    pub fn roc(&self, groups: &[usize]) -> Option<Estimate> {
        Some(self.spread(Curve::Roc, groups)?.estimate())
    }

    pub fn precision_recall(&self, groups: &[usize]) -> Option<Estimate> {
        let spread = self.spread(Curve::PrecisionRecall, groups)?;
        Some(spread.estimate_with_bias(self.precision_bias / self.areas.len() as f64))
    }

    fn spread(&self, curve: Curve, groups: &[usize]) -> Option<Spread> {
        self.terms(curve, groups)
            .map(|(mean, terms)| Spread::new(mean, terms))
    }

    /// The mean area under one curve, and each row's part in it.
    pub fn terms(
        &self,
        curve: Curve,
        groups: &[usize],
    ) -> Option<(f64, impl Iterator<Item = Term>)> {
        self.areas.first()?;
        let curve = curve as usize;
        let area = |areas: &Areas| [areas.roc, areas.precision_recall][curve];
        let count = self.areas.len() as f64;
        let mean = self.areas.iter().map(area).sum::<f64>() / count;
        // From the mean, and not from its own area, or a class of one row would seem certain.
        let terms = self
            .sums
            .iter()
            .zip(groups)
            .map(move |(sums, &group)| Term {
                group,
                weight: sums[curve].weight / count,
                influence: (sums[curve].influence - sums[curve].positive_weight * mean) / count,
            });
        Some((mean, terms))
    }
}

impl RowSums {
    fn add_positive(&mut self, weight: f64, value: f64) {
        self.weight += weight;
        self.positive_weight += weight;
        self.influence += weight * value;
    }
}

/// The steps by falling score, and each row's place among them.
fn steps(rows: &[(f64, bool)]) -> (Vec<Step>, Vec<usize>) {
    let mut cuts: Vec<f64> = rows.iter().filter(|row| row.1).map(|row| row.0).collect();
    cuts.sort_unstable_by(|a, b| b.total_cmp(a));
    cuts.dedup();
    let mut steps = vec![Step::default(); 2 * cuts.len() + 1];
    let mut places = vec![0; rows.len()];
    let mut place = |(row, (score, positive)): (usize, (f64, bool))| {
        let higher = cuts.partition_point(|&cut| cut > score);
        places[row] = 2 * higher + usize::from(cuts.get(higher) == Some(&score));
        steps[places[row]].positives += f64::from(positive);
        steps[places[row]].negatives += f64::from(!positive);
    };
    let numbered = rows.iter().copied().enumerate();
    if cuts.len() > CUTS_IN_CACHE {
        let mut sorted = Vec::from_iter(numbered);
        sorted.sort_unstable_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
        sorted.into_iter().for_each(&mut place);
    } else {
        numbered.for_each(&mut place);
    }

    let (mut positives, mut negatives) = (0.0, 0.0);
    for step in &mut steps {
        step.positives_above = positives + step.positives / 2.0;
        step.negatives_above = negatives + step.negatives / 2.0;
        positives += step.positives;
        negatives += step.negatives;
        step.seen = f64::max(positives + negatives, 1.0);
        step.precision = positives / step.seen;
    }
    let (mut gain, mut loss) = (0.0, 0.0);
    for step in steps.iter_mut().rev() {
        gain += step.positives * (1.0 - step.precision) / step.seen;
        loss += step.positives * step.precision / step.seen;
        (step.gain, step.loss) = (gain, loss);
    }
    (steps, places)
}

/// The mean over k of the error rate among the k most certain rows, from each row's doubt and
/// whether it is wrong. Errors are spread evenly over a run of equal doubt, which is the mean over
/// all its orders.
pub(super) fn risk_area(rows: &[(f64, bool)], groups: &[usize]) -> Estimate {
    let count = rows.len() as f64;
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_unstable_by(|&a, &b| rows[b].0.total_cmp(&rows[a].0));
    // An error of rank r is in every rate from the r-th on, so it counts Σ 1/k over those.
    let (mut rank, mut harmonic, mut displaced, mut area) = (count, 0.0, 0.0, 0.0);
    let mut influences = vec![0.0; rows.len()];
    for run in order.chunk_by(|&a, &b| rows[a].0 == rows[b].0) {
        let size = run.len() as f64;
        let errors = run.iter().filter(|&&row| rows[row].1).count() as f64;
        let (mut counts, mut dilutes) = (0.0, 0.0);
        for _ in run {
            harmonic += 1.0 / rank;
            displaced += errors / size / rank;
            counts += harmonic / size;
            dilutes += displaced / size;
            rank -= 1.0;
        }
        area += errors * counts / count;
        for &row in run {
            influences[row] = f64::from(rows[row].1) * counts - dilutes;
        }
    }
    let mean = influences.iter().sum::<f64>() / count;
    let terms = influences.iter().zip(groups).map(|(value, &group)| Term {
        group,
        weight: 1.0 / count,
        influence: (value - mean) / count,
    });
    let spread = Spread {
        ceiling: RISK_CEILING,
        ..Spread::new(area.min(1.0), terms)
    };
    spread.estimate().at_most(1.0)
}
