//! Running sums over samples, from which the summary is made.

use std::collections::BTreeMap;

use ferulic_statistics::entropy;

use crate::scores::Block;
use crate::{Ensemble, Row, Scores, Unusable};

/// Members are near-duplicates if no probability of theirs differs by more than this.
const NEAR: f64 = 0.01;
const MOST_DISPUTED: usize = 20;
const MOST_POINTS: usize = 2000;

/// Sums over some of the usable samples.
#[derive(Clone, Default)]
pub(crate) struct Sums {
    pub(crate) samples: usize,
    /// Total, within and between.
    pub(crate) entropies: [f64; 3],
    pub(crate) unanimous: usize,
    pub(crate) confidence_only: usize,
    /// How often each label was predicted.
    pub(crate) predictions: BTreeMap<usize, usize>,
}

impl Sums {
    fn add(&mut self, scores: &Scores) {
        self.samples += 1;
        add_each(
            &mut self.entropies,
            &[scores.total, scores.within, scores.between],
        );
        self.unanimous += usize::from(scores.vote_share == 1.0);
        self.confidence_only += usize::from(scores.confidence_only);
        *self.predictions.entry(scores.prediction).or_default() += 1;
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.samples += other.samples;
        add_each(&mut self.entropies, &other.entropies);
        self.unanimous += other.unanimous;
        self.confidence_only += other.confidence_only;
        for (&label, count) in &other.predictions {
            *self.predictions.entry(label).or_default() += count;
        }
    }
}

fn add_each<T: Copy + std::ops::AddAssign>(sums: &mut [T], values: &[T]) {
    sums.iter_mut()
        .zip(values)
        .for_each(|(sum, &value)| *sum += value);
}

#[derive(Default)]
pub(crate) struct Tally<'a> {
    pub(crate) by_prediction: BTreeMap<usize, Sums>,
    pub(crate) by_group: BTreeMap<&'a str, Sums>,
    /// For each status, its count and its first sample.
    pub(crate) unusable: BTreeMap<Unusable, (usize, usize)>,
    /// For each member, its votes for the prediction, and all its votes.
    pub(crate) agreed: Vec<usize>,
    pub(crate) voted: Vec<usize>,
    /// For each scoring member, in nats: its entropy, and `between` without it.
    pub(crate) entropies: Vec<f64>,
    pub(crate) between_without: Vec<f64>,
    /// The summed probabilities, `[scoring members, labels]`.
    pub(crate) mass: Vec<f64>,
    /// Pairs of scoring members that are still near, and their largest difference.
    pub(crate) near: BTreeMap<[usize; 2], f64>,
    /// The highest `between`s, with their samples.
    pub(crate) disputed: Vec<(f64, usize)>,
    /// `[within, between]` of evenly spaced samples.
    pub(crate) points: Vec<[f64; 2]>,
    others: Vec<f64>,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(ensemble: &Ensemble) -> Self {
        let pairs = (0..ensemble.scoring.len()).flat_map(|b| (0..b).map(move |a| ([a, b], 0.0)));
        Self {
            near: pairs.collect(),
            ..Self::default()
        }
        .fresh(ensemble)
    }

    /// An empty tally for more samples. It follows only the pairs that are still near.
    pub(crate) fn fresh(&self, ensemble: &Ensemble) -> Self {
        let (members, scoring) = (ensemble.members.len(), ensemble.scoring.len());
        Self {
            agreed: vec![0; members],
            voted: vec![0; members],
            entropies: vec![0.0; scoring],
            between_without: vec![0.0; scoring],
            mass: vec![0.0; scoring * ensemble.classes().len()],
            near: self.near.clone(),
            ..Self::default()
        }
    }

    /// Adds the sample that `block` has just scored.
    pub(crate) fn add(&mut self, ensemble: &'a Ensemble, sample: usize, row: &Row, block: &Block) {
        let scores = match row {
            Ok(scores) => scores,
            Err(status) => {
                self.unusable.entry(status.clone()).or_insert((0, sample)).0 += 1;
                return;
            }
        };
        self.by_prediction
            .entry(scores.prediction)
            .or_default()
            .add(scores);
        if let Some(groups) = &ensemble.samples.groups {
            self.by_group
                .entry(&groups[sample])
                .or_default()
                .add(scores);
        }
        for (member, agrees) in block.agrees.iter().enumerate() {
            self.voted[member] += usize::from(agrees.is_some());
            self.agreed[member] += usize::from(*agrees == Some(true));
        }
        add_each(&mut self.entropies, &block.entropies);
        add_each(&mut self.mass, &block.probabilities);
        self.leave_each_out(ensemble, scores, block);

        let classes = scores.mean.len();
        let of = |member: usize| &block.probabilities[member * classes..][..classes];
        self.near.retain(|&[a, b], largest| {
            *largest = of(a)
                .iter()
                .zip(of(b))
                .map(|(a, b)| (a - b).abs())
                .fold(*largest, f64::max);
            *largest <= NEAR
        });
        self.dispute(scores.between, sample);
        if sample.is_multiple_of(ensemble.samples().div_ceil(MOST_POINTS)) {
            self.points.push([scores.within, scores.between]);
        }
    }

    /// Takes each member's share back out of the mean, instead of averaging the others afresh.
    fn leave_each_out(&mut self, ensemble: &Ensemble, scores: &Scores, block: &Block) {
        let within = scores.within * ensemble.unit();
        let members = block
            .probabilities
            .chunks(scores.mean.len())
            .zip(&ensemble.scoring);
        for (member, (p, &(_, weight))) in
            members.enumerate().filter(|(_, (_, share))| share.1 < 1.0)
        {
            let scale = 1.0 / (1.0 - weight);
            self.others.clear();
            self.others.extend(
                scores
                    .mean
                    .iter()
                    .zip(p)
                    .map(|(mean, p)| (mean - weight * p) * scale),
            );
            let between =
                entropy(&self.others) - (within - weight * block.entropies[member]) * scale;
            self.between_without[member] += between.max(0.0);
        }
    }

    /// Samples come in order, so of equally disputed ones the earliest stay.
    fn dispute(&mut self, between: f64, sample: usize) {
        let place = self.disputed.partition_point(|other| other.0 >= between);
        if between > 0.0 && place < MOST_DISPUTED {
            self.disputed.insert(place, (between, sample));
            self.disputed.truncate(MOST_DISPUTED);
        }
    }

    /// Adds the tally of the samples that come next.
    pub(crate) fn merge(&mut self, next: Self) {
        for (label, sums) in next.by_prediction {
            self.by_prediction.entry(label).or_default().merge(&sums);
        }
        for (group, sums) in next.by_group {
            self.by_group.entry(group).or_default().merge(&sums);
        }
        for (status, (count, first)) in next.unusable {
            self.unusable.entry(status).or_insert((0, first)).0 += count;
        }
        add_each(&mut self.agreed, &next.agreed);
        add_each(&mut self.voted, &next.voted);
        add_each(&mut self.entropies, &next.entropies);
        add_each(&mut self.between_without, &next.between_without);
        add_each(&mut self.mass, &next.mass);
        self.near.retain(|pair, largest| {
            next.near
                .get(pair)
                .inspect(|other| *largest = largest.max(**other))
                .is_some()
        });
        for (between, sample) in next.disputed {
            self.dispute(between, sample);
        }
        self.points.extend(next.points);
    }
}
