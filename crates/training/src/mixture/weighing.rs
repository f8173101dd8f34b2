//! Choosing one target's penalties, temperatures and weights by likelihood out of fold.
//!
//! A member's are chosen on the other members' folds. Its own fold then still scores it honestly, and
//! can calibrate the sets.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, ArrayView1};

/// Steps of EM, by the root of the groups. Stopping early keeps the weights near their priors where
/// the rows say little.
const STEPS_BY_ROOT: f64 = 2.0;
/// A kind with less weight is not worth storing and running.
const LEAST_WEIGHT: f64 = 0.04;

/// The logarithms of the factors that are tried lie this far apart, about a kind's usual one.
const GRID_STEP: f64 = 0.35;
const GRID: std::ops::RangeInclusive<i32> = -10..=20;
/// Of the prior on that logarithm, which keeps it finite where every row is right.
const GRID_DEVIATION: f64 = 2.0;

/// The rows of one fold on which a target's kinds are judged.
#[derive(Clone, Debug, Default)]
pub(super) struct Judged {
    pub labels: Vec<usize>,
    /// Over all folds they sum to the number of groups.
    pub weights: Vec<f64>,
    pub groups: Vec<usize>,
}

/// What one network says of those rows. Its logits are `factor × scores + offsets`.
#[derive(Clone, Debug)]
pub(super) struct Scores {
    /// `[rows, classes]`.
    pub scores: Array2<f64>,
    /// `None` for a trained network, whose usual factor is 1.
    pub offsets: Option<Array1<f64>>,
}

/// One kind at one penalty, on the first few folds or on all.
pub(super) struct Candidate {
    folds: Vec<Scores>,
    usual_factor: f64,
    /// `[folds, factors]`.
    losses: Array2<f64>,
}

/// How one kind enters one member.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Choice {
    /// The place of its penalty.
    pub candidate: usize,
    pub factor: f64,
    pub weight: f64,
}

impl Candidate {
    pub fn new(folds: Vec<Scores>, judged: &[Judged]) -> Self {
        let rows = || folds.iter().flat_map(|fold| fold.scores.rows());
        let spread = (rows().map(|row| row.var(0.0)).sum::<f64>() / rows().count() as f64).sqrt();
        let usual_factor = match folds[0].offsets {
            None => 1.0,
            Some(_) if spread.is_normal() => spread.recip(),
            Some(_) => 0.0,
        };
        let loss = |(fold, step): (usize, usize)| {
            let factor = usual_factor * log_factor(step as f64).exp();
            let likelihoods = folds[fold].likelihoods(&judged[fold], factor);
            likelihoods
                .zip(&judged[fold].weights)
                .map(|(p, weight)| -weight * p.ln())
                .sum()
        };
        let losses = Array2::from_shape_fn((folds.len(), GRID.count()), loss);
        Self {
            folds,
            usual_factor,
            losses,
        }
    }

    /// The least loss over `folds`, and its factor.
    fn best(&self, folds: &[usize]) -> (f64, f64) {
        let total = |step: usize| {
            let prior = 0.5 * (log_factor(step as f64) / GRID_DEVIATION).powi(2);
            prior
                + folds
                    .iter()
                    .map(|&fold| self.losses[[fold, step]])
                    .sum::<f64>()
        };
        let inner = 1..GRID.count() - 1;
        let step = inner
            .min_by(|&one, &other| total(one).total_cmp(&total(other)))
            .expect("the grid has steps");
        // The lowest point of the parabola through it and its neighbours.
        let [below, at, above] = [step - 1, step, step + 1].map(total);
        let shift =
            (0.5 * (below - above) / (below - 2.0 * at + above).max(1e-12)).clamp(-1.0, 1.0);
        (
            at - 0.25 * (below - above) * shift,
            self.usual_factor * log_factor(step as f64 + shift).exp(),
        )
    }
}

fn log_factor(step: f64) -> f64 {
    GRID_STEP * (step + f64::from(*GRID.start()))
}

impl Scores {
    /// The probability of each row's label.
    fn likelihoods(&self, judged: &Judged, factor: f64) -> impl Iterator<Item = f64> {
        let of_row = move |(scores, &label): (ArrayView1<f64>, &usize)| {
            let logit = |class: usize| {
                factor * scores[class] + self.offsets.as_ref().map_or(0.0, |it| it[class])
            };
            let odds: f64 = (0..scores.len())
                .map(|class| (logit(class) - logit(label)).exp())
                .sum();
            odds.recip().max(1e-15)
        };
        self.scores
            .rows()
            .into_iter()
            .zip(&judged.labels)
            .map(of_row)
    }
}

/// All that is known of one target's kinds.
pub(super) struct Contest<'a> {
    pub judged: &'a [Judged],
    /// For each kind.
    pub priors: Vec<f64>,
    /// For each kind, at each of its penalties.
    pub kinds: Vec<Vec<Candidate>>,
}

impl Contest<'_> {
    /// The choice for each of `kinds` that suits `folds` best, and each row's likelihood under each.
    fn fit(&self, kinds: &[usize], folds: &[usize]) -> (Vec<Choice>, Vec<Vec<f64>>) {
        let all_priors: f64 = kinds.iter().map(|&kind| self.priors[kind]).sum();
        let tuned = |&kind: &usize| {
            let each = self.kinds[kind]
                .iter()
                .map(|candidate| candidate.best(folds))
                .enumerate();
            // Of equal ones the last, which has the largest penalty.
            let (candidate, (_, factor)) = each
                .rev()
                .min_by(|one, other| one.1.0.total_cmp(&other.1.0))
                .expect("a kind has one");
            Choice {
                candidate,
                factor,
                weight: self.priors[kind] / all_priors,
            }
        };
        let mut choices: Vec<Choice> = kinds.iter().map(tuned).collect();
        let of_kind = |(&kind, choice)| self.likelihoods(kind, choice, folds);
        let likelihoods: Vec<Vec<f64>> = kinds.iter().zip(&choices).map(of_kind).collect();
        let weights = self.row_weights(folds);
        let groups: f64 = weights.iter().sum();
        for _ in 0..(STEPS_BY_ROOT * groups.sqrt()).round() as usize {
            // One imagined row, which all kinds explain alike.
            let mut shares: Vec<f64> = choices.iter().map(|choice| choice.weight).collect();
            for (row, weight) in weights.iter().enumerate() {
                let parts = || {
                    choices
                        .iter()
                        .zip(&likelihoods)
                        .map(|(choice, p)| choice.weight * p[row])
                };
                let mixed: f64 = parts().sum();
                shares
                    .iter_mut()
                    .zip(parts())
                    .for_each(|(share, part)| *share += weight * part / mixed);
            }
            let total: f64 = shares.iter().sum();
            choices
                .iter_mut()
                .zip(shares)
                .for_each(|(choice, share)| choice.weight = (share / total).max(1e-6));
        }
        (choices, likelihoods)
    }

    fn likelihoods(&self, kind: usize, choice: &Choice, folds: &[usize]) -> Vec<f64> {
        let scores = &self.kinds[kind][choice.candidate].folds;
        folds
            .iter()
            .flat_map(|&fold| scores[fold].likelihoods(&self.judged[fold], choice.factor))
            .collect()
    }

    fn row_weights(&self, folds: &[usize]) -> Vec<f64> {
        folds
            .iter()
            .flat_map(|&fold| &self.judged[fold].weights)
            .copied()
            .collect()
    }

    /// For each member, the choice for each of `kinds`. One that matters little has no weight in any.
    pub fn choose(&self, kinds: &[usize]) -> Vec<Vec<Choice>> {
        let count = self.judged.len();
        let without = |own| {
            self.fit(
                kinds,
                &Vec::from_iter((0..count).filter(|&fold| fold != own)),
            )
            .0
        };
        let mut members: Vec<Vec<Choice>> = (0..count).map(without).collect();
        let mean = |at: usize| {
            members
                .iter()
                .map(|choices| choices[at].weight)
                .sum::<f64>()
                / count as f64
        };
        let means: Vec<f64> = (0..kinds.len()).map(mean).collect();
        let least = means
            .iter()
            .fold(0.0_f64, |most, &mean| most.max(mean))
            .min(LEAST_WEIGHT);
        for choices in &mut members {
            choices
                .iter_mut()
                .zip(&means)
                .for_each(|(choice, &mean)| choice.weight *= f64::from(mean >= least));
            let total: f64 = choices.iter().map(|choice| choice.weight).sum();
            choices.iter_mut().for_each(|choice| choice.weight /= total);
        }
        members
    }

    /// One kind's mean loss, each fold's under the choice that the others gave, and the folds that it has.
    pub fn score(&self, kind: usize) -> (f64, usize) {
        let folds = Vec::from_iter(0..self.kinds[kind][0].folds.len());
        let of_fold = |&own: &usize| {
            let others = Vec::from_iter(folds.iter().copied().filter(|&fold| fold != own));
            self.likelihoods(kind, &self.fit(&[kind], &others).0[0], &[own])
        };
        let weights = self.row_weights(&folds);
        let loss: f64 = folds
            .iter()
            .flat_map(of_fold)
            .zip(&weights)
            .map(|(p, weight)| -weight * p.ln())
            .sum();
        (
            loss / weights.iter().sum::<f64>().max(f64::MIN_POSITIVE),
            folds.len(),
        )
    }
}

/// Which kinds are plainly losing on the first `folds`, over all targets: those whose loss is above the
/// mixture's by more than chance, and which have little weight in it.
pub(super) fn losing(contests: &[Contest], folds: usize) -> Vec<bool> {
    const STANDARD_ERRORS: f64 = 1.5;
    let (kinds, folds) = (
        Vec::from_iter(0..contests[0].kinds.len()),
        Vec::from_iter(0..folds),
    );
    let mut excess = vec![BTreeMap::<usize, f64>::new(); kinds.len()];
    let (mut weights, mut total) = (vec![0.0; kinds.len()], 0.0);
    for contest in contests {
        let (choices, likelihoods) = contest.fit(&kinds, &folds);
        let groups = folds.iter().flat_map(|&fold| &contest.judged[fold].groups);
        for (row, (&group, weight)) in groups.zip(contest.row_weights(&folds)).enumerate() {
            let mixed: f64 = choices
                .iter()
                .zip(&likelihoods)
                .map(|(choice, p)| choice.weight * p[row])
                .sum();
            for &kind in &kinds {
                *excess[kind].entry(group).or_default() +=
                    weight * (mixed / likelihoods[kind][row]).ln();
                weights[kind] += weight * choices[kind].weight;
            }
            total += weight;
        }
    }
    let is_losing = |kind: usize| {
        let by_group = Array1::from_iter(excess[kind].values().copied());
        let is_worse = || {
            by_group.sum() > STANDARD_ERRORS * (by_group.len() as f64 * by_group.var(1.0)).sqrt()
        };
        by_group.len() > 2 && is_worse() && weights[kind] < 0.5 * total / kinds.len() as f64
    };
    kinds.iter().copied().map(is_losing).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Five folds, and the scores of a kind that knows the true log odds but tells `slope` of them.
    fn simulated(seed: u64, rows: usize) -> (Vec<Judged>, impl Fn(f64) -> Vec<Scores>) {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let odds: Vec<Vec<f64>> = (0..5)
            .map(|_| (0..rows).map(|_| random.random_range(-4.0..4.0)).collect())
            .collect();
        let judged = |(fold, odds): (usize, &Vec<f64>)| Judged {
            labels: odds
                .iter()
                .map(|odds| usize::from(random.random_bool(1.0 / (1.0 + (-odds).exp()))))
                .collect(),
            weights: vec![1.0; rows],
            groups: (fold * rows..(fold + 1) * rows).collect(),
        };
        let judged = odds.iter().enumerate().map(judged).collect();
        let scores = move |slope: f64| {
            let of_fold = |odds: &Vec<f64>| Scores {
                scores: Array2::from_shape_fn((rows, 2), |(row, class)| {
                    slope * odds[row] * class as f64
                }),
                offsets: None,
            };
            odds.iter().map(of_fold).collect()
        };
        (judged, scores)
    }

    #[test]
    fn the_kind_that_knows_gets_the_weight_and_its_true_temperature() {
        let (judged, scores) = simulated(0, 400);
        let kinds = [0.0, 3.0].map(|slope| vec![Candidate::new(scores(slope), &judged)]);
        let contest = Contest {
            judged: &judged,
            priors: vec![1.0; 2],
            kinds: kinds.into(),
        };
        for choices in contest.choose(&[0, 1]) {
            assert!(
                choices[1].weight > 0.9 && (3.0 * choices[1].factor - 1.0).abs() < 0.15,
                "{choices:?}"
            );
        }
        assert!((contest.score(0).0 - 2.0_f64.ln()).abs() < 1e-9);
        assert_eq!(losing(&[contest], 3), [true, false]);
    }

    #[test]
    fn a_members_own_fold_has_no_say_in_its_choices() {
        let (mut judged, scores) = simulated(1, 30);
        let first_two = |judged: &[Judged]| {
            let kinds = [1.0, 0.2].map(|slope| vec![Candidate::new(scores(slope), judged)]);
            let mut members = Contest {
                judged,
                priors: vec![1.0; 2],
                kinds: kinds.into(),
            }
            .choose(&[0, 1]);
            members.truncate(2);
            members
        };
        let before = first_two(&judged);
        judged[0]
            .labels
            .iter_mut()
            .for_each(|label| *label = 1 - *label);
        let after = first_two(&judged);
        assert!(before[0] == after[0] && before[1] != after[1]);
    }
}
