//! A quick classifier, cross-validated: linear discriminants on roots of the spectra.
//!
//! It learns from a bounded number of rows and is judged on a bounded number, so that only scoring
//! every spectrum takes time in proportion to them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use ferulic_answers::{Calibration, Skill};
use ferulic_spectra::Target;
use ferulic_statistics::{
    Evaluation, Groups, Head, Interval, PENALTIES, Regression, Scored, Strata, without,
};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;

use crate::noise::{Noise, probabilities};
use crate::shapes::{sets, shapes};

const FOLDS: usize = 5;
/// Of one fit: its rows times its features and classes. A panel's targets share it.
const MOST_VALUES: f64 = 1.2e7;
/// Whatever that leaves, a fit may have this many rows, or this many for each class.
const LEAST_ROWS: usize = 1000;
const LEAST_ROWS_A_CLASS: usize = 3;
/// The rows on which it is judged, and those times the classes.
const MOST_JUDGED: usize = 10_000;
const MOST_SCORES: usize = 500_000;
const ROWS_IN_A_BLOCK: usize = 512;

/// How well spectra that a classifier had not seen were classified. Every class weighs the same.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The mean over classes, each against the rest; 0.5 is guessing.
    pub auroc: f64,
    /// Its 95% interval, over groups.
    pub auroc_interval: Option<Interval>,
    /// The mean sensitivity of the classes.
    pub balanced_accuracy: f64,
    /// Whether guessing cannot explain it.
    pub beats_chance: bool,
    /// The spectra that it is measured on.
    pub spectra: usize,
}

/// One thing to tell from the spectra. Its rows are counted by their place among `rows`.
pub(crate) struct Probe<'a> {
    features: ArrayView2<'a, f32>,
    /// The data set's rows whose class has two groups or more: no other can be both learned and tested.
    pub rows: Vec<usize>,
    pub labels: Vec<usize>,
    pub groups: Vec<usize>,
    pub classes: Vec<String>,
    /// Each class's share of the groups.
    pub priors: Vec<f64>,
    /// The places on which it is judged, in rising order.
    pub judged: Vec<usize>,
    most_rows: usize,
}

/// Places, of which those held out are in rising order.
pub(crate) struct Fold {
    training: Vec<usize>,
    pub held_out: Vec<usize>,
}

/// The discriminant that did best on some folds.
pub(crate) struct Fitted {
    /// How many times the square root is taken.
    pub roots: u32,
    penalty: f64,
    pub noise: Noise,
    /// `[judged, classes]`, out of fold and without priors. It is −∞ for a class that a fold lacked.
    pub scores: Array2<f32>,
}

impl<'a> Probe<'a> {
    /// For the largest `most_classes` of `target`, which is one of so many `targets`. `None` unless two
    /// classes have two groups each.
    pub fn new(
        features: ArrayView2<'a, f32>,
        target: &Target,
        groups: &[usize],
        [most_classes, targets]: [usize; 2],
        random: &mut ChaCha8Rng,
    ) -> Option<Self> {
        let mut members = sets((0..groups.len()).filter_map(|row| Some((row, target.label(row)?))));
        members.retain(|rows| rows.iter().any(|&row| groups[row] != groups[rows[0]]));
        members.sort_by_key(|rows| Reverse(rows.len()));
        members.truncate(most_classes);
        members.get(1)?;
        let class = |rows: &Vec<usize>| target.labels()[rows[0]].clone();
        let labelled = (members.iter().zip(0..)).flat_map(|(rows, label)| vec![label; rows.len()]);
        let (rows, labels): (Vec<usize>, Vec<usize>) = (members.concat(), labelled.collect());
        let groups = Groups::new(rows.iter().map(|&row| groups[row]));
        let mut priors = vec![0.0; members.len()];
        for (&label, weight) in labels.iter().zip(groups.weights()) {
            priors[label] += weight / groups.count() as f64;
        }
        let mut judged = Vec::from_iter(0..rows.len());
        judged.shuffle(random);
        judged.truncate(MOST_JUDGED.min(MOST_SCORES / members.len()));
        judged.sort_unstable();
        // A fit's time grows with the square of its rows.
        let values = MOST_VALUES / (targets as f64).sqrt();
        let affordable = values as usize / (features.ncols() + members.len());
        Some(Self {
            features,
            groups: groups.of_row().to_vec(),
            classes: members.iter().map(class).collect(),
            most_rows: affordable
                .max(LEAST_ROWS)
                .max(LEAST_ROWS_A_CLASS * members.len()),
            rows,
            labels,
            priors,
            judged,
        })
    }

    /// Every place, dealt into at most `count` stratified parts that keep each of `units` whole.
    pub fn parts(&self, units: &[usize], count: usize, random: &mut ChaCha8Rng) -> Vec<Vec<usize>> {
        let (labels, units) = (self.labels.iter().copied(), units.iter().copied());
        let count = count.min(Groups::new(units.clone()).count());
        let strata = Strata::of_one_target(labels, self.classes.len(), units);
        strata.folds(&Vec::from_iter(0..self.rows.len()), count, random)
    }

    /// Folds that keep every group whole.
    pub fn random_folds(&self, random: &mut ChaCha8Rng) -> Vec<Fold> {
        let all = Vec::from_iter(0..self.rows.len());
        let parts = self.parts(&self.groups, FOLDS, random).into_iter();
        Vec::from_iter(parts.map(|part| self.fold(without(&all, &part), part, random)))
    }

    /// Where `training` is too large, its largest classes are thinned first.
    pub fn fold(
        &self,
        mut training: Vec<usize>,
        held_out: Vec<usize>,
        random: &mut ChaCha8Rng,
    ) -> Fold {
        if training.len() > self.most_rows {
            training.shuffle(random);
            let mut counts = vec![0; self.classes.len()];
            let mut numbered = Vec::from_iter(training.into_iter().map(|place| {
                counts[self.labels[place]] += 1;
                (counts[self.labels[place]], place)
            }));
            numbered.sort_by_key(|&(number, _)| number);
            training = numbered[..self.most_rows]
                .iter()
                .map(|&(_, place)| place)
                .collect();
        }
        Fold { training, held_out }
    }

    /// Tries every penalty on each of these `roots`.
    pub fn fit(&self, folds: &[Fold], roots: &[u32]) -> Fitted {
        let labels = pick(&self.labels, &self.judged);
        let weights = Vec::from_iter(Groups::new(pick(&self.groups, &self.judged)).weights());
        let candidates = roots.iter().flat_map(|&roots| {
            let scores = self
                .judge(folds, roots, &PENALTIES)
                .into_par_iter()
                .zip(PENALTIES);
            let fitted = scores.map(|(scores, penalty)| Fitted {
                noise: Noise::fit(&scores, &labels, &weights, &self.priors),
                roots,
                penalty,
                scores,
            });
            fitted.collect::<Vec<_>>()
        });
        let best = candidates.max_by(|a, b| a.noise.likelihood.total_cmp(&b.noise.likelihood));
        best.expect("some roots are tried")
    }

    /// What `fitted`'s scores are on other folds.
    pub fn scores_on(&self, folds: &[Fold], fitted: &Fitted) -> Array2<f32> {
        self.judge(folds, fitted.roots, &[fitted.penalty])
            .swap_remove(0)
    }

    /// What `visit` makes of each place and its scores, on the `folds` that `fitted` was chosen on.
    pub fn visit_all<T: Send>(
        &self,
        folds: &[Fold],
        fitted: &Fitted,
        visit: impl Fn(usize, ArrayView1<f32>) -> Option<T> + Sync,
    ) -> Vec<T> {
        let visit_block = |places: &[usize], scores: &Array2<f32>| {
            let rows = places.iter().zip(scores.rows());
            Vec::from_iter(rows.filter_map(|(&place, scores)| visit(place, scores)))
        };
        if self.judged.len() == self.rows.len() {
            return visit_block(&self.judged, &fitted.scores);
        }
        let of_fold = |fold: &Fold| {
            let heads = self.heads(fold, fitted.roots, &[fitted.penalty]);
            let of_block = |places: &[usize]| {
                let inputs = self.inputs(places, fitted.roots);
                Vec::from_iter(
                    heads
                        .iter()
                        .flat_map(|head| visit_block(places, &scores(head, &inputs))),
                )
            };
            fold.held_out
                .par_chunks(ROWS_IN_A_BLOCK)
                .flat_map_iter(of_block)
                .collect::<Vec<_>>()
        };
        folds.par_iter().flat_map(of_fold).collect()
    }

    /// At each penalty, the scores of the judged places.
    fn judge(&self, folds: &[Fold], roots: u32, penalties: &[f64]) -> Vec<Array2<f32>> {
        let at: HashMap<usize, usize> = self.judged.iter().copied().zip(0..).collect();
        let of_fold = |fold: &Fold| {
            let mut places = fold.held_out.clone();
            places.retain(|place| at.contains_key(place));
            let heads = self.heads(fold, roots, penalties);
            let of_block = |places: &[usize]| {
                let inputs = self.inputs(places, roots);
                (
                    places.to_vec(),
                    Vec::from_iter(heads.iter().map(|head| scores(head, &inputs))),
                )
            };
            Vec::from_iter(places.chunks(ROWS_IN_A_BLOCK).map(of_block))
        };
        let unknown = Array2::from_elem((at.len(), self.classes.len()), f32::NEG_INFINITY);
        let mut all = vec![unknown; penalties.len()];
        for (places, blocks) in folds.par_iter().flat_map_iter(of_fold).collect::<Vec<_>>() {
            for (all, block) in all.iter_mut().zip(blocks) {
                for (place, scores) in places.iter().zip(block.rows()) {
                    all.row_mut(at[place]).assign(&scores);
                }
            }
        }
        all
    }

    /// One at each penalty, or none if the fold has fewer than two classes to learn from.
    fn heads(&self, fold: &Fold, roots: u32, penalties: &[f64]) -> Vec<Head> {
        let labels = pick(&self.labels, &fold.training);
        let present: HashSet<usize> = labels.iter().copied().collect();
        if present.len() < 2 {
            return Vec::new();
        }
        let groups = Groups::new(pick(&self.groups, &fold.training));
        let mean_size = labels.len() as f64 / groups.count() as f64;
        let weights = groups.weights().map(|weight| weight * mean_size).collect();
        let mut regression = Regression::new(self.inputs(&fold.training, roots), weights);
        let head = |&penalty: &f64| {
            let mut head = regression.head(&labels, self.classes.len(), penalty);
            for class in (0..self.classes.len()).filter(|class| !present.contains(class)) {
                head.offsets[class] = f32::NEG_INFINITY;
            }
            head
        };
        penalties.iter().map(head).collect()
    }

    fn inputs(&self, places: &[usize], roots: u32) -> Array2<f32> {
        shapes(self.features, &pick(&self.rows, places), roots)
    }

    /// Each of `all` as probabilities, on the judged rows whose own class they all know.
    ///
    /// Classes get equal priors. A fold's own would count against the rows that it leaves out.
    pub fn outcomes<const N: usize>(
        &self,
        all: [&Array2<f32>; N],
        noise: &Noise,
    ) -> [Outcome<'_>; N] {
        let label = |at: usize| self.labels[self.judged[at]];
        let is_known = |&at: &usize| all.iter().all(|scores| scores[[at, label(at)]].is_finite());
        let known = Vec::from_iter((0..self.judged.len()).filter(is_known));
        let (places, equal) = (pick(&self.judged, &known), vec![0.0; self.classes.len()]);
        all.map(|scores| {
            let mut p = Array2::zeros((known.len(), equal.len()));
            for (&at, mut row) in known.iter().zip(p.axis_iter_mut(Axis(0))) {
                let row = row.as_slice_mut().expect("it is row-major");
                probabilities(scores.row(at), noise.factor, &equal, row);
            }
            Outcome {
                classes: &self.classes,
                labels: pick(&self.labels, &places),
                groups: pick(&self.groups, &places),
                probabilities: p,
            }
        })
    }
}

/// Out-of-fold probabilities beside the truth.
pub(crate) struct Outcome<'a> {
    classes: &'a [String],
    labels: Vec<usize>,
    groups: Vec<usize>,
    probabilities: Array2<f64>,
}

impl Outcome<'_> {
    pub fn scored(&self) -> Scored<'_> {
        let mut scored = Scored::new(self.classes, &self.labels, self.probabilities.view());
        scored.groups = Some(&self.groups);
        scored
    }

    /// `None` unless two classes occur.
    pub fn score(&self) -> Option<Score> {
        let evaluation = Evaluation::new(&self.scored()).ok()?;
        let (classes, groups) = (self.classes.to_vec(), self.groups.clone());
        let calibration =
            Calibration::new(classes, self.probabilities.clone(), self.labels.clone(), 0);
        let calibration = calibration
            .and_then(|it| it.with_groups(groups.clone(), groups))
            .ok()?;
        Some(Score {
            auroc: evaluation.auroc?,
            auroc_interval: evaluation.intervals.get("auroc").copied(),
            balanced_accuracy: evaluation.balanced_accuracy,
            beats_chance: Skill::of(&calibration).is_some_and(|skill| skill.beats_chance),
            spectra: self.labels.len(),
        })
    }
}

fn scores(head: &Head, inputs: &Array2<f32>) -> Array2<f32> {
    inputs.dot(&head.weights) + &head.offsets
}

pub(crate) fn pick(values: &[usize], places: &[usize]) -> Vec<usize> {
    places.iter().map(|&place| values[place]).collect()
}
