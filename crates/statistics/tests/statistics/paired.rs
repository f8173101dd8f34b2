//! Paired intervals against known differences. With `--nocapture` this prints their coverage.

use std::collections::BTreeMap;

use ferulic_statistics::{Error, Evaluation, Paired, Scored, softmax};
use ndarray::{Array2, array};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::simulation::{Answers, assert_near, mean, names, seeded};

const SAMPLES: usize = 400;

/// Two simulated classifiers, whose logits are normal about the true class.
#[derive(Debug, Clone, Copy)]
struct Rivals {
    classes: usize,
    /// For each, the true class's lead in standard deviations, and what multiplies its calibrated logits.
    skills: [(f64, f64); 2],
    /// The share of their noise's variance that they have in common.
    agreement: f64,
    /// The share of groups that are of class 0 beyond an even share.
    imbalance: f64,
}

const RIVALS: [Rivals; 5] = [
    Rivals::new(2, [(1.0, 1.0), (1.0, 1.0)], 0.5, 0.0),
    Rivals::new(2, [(0.5, 1.0), (1.6, 2.5)], 0.2, 0.0),
    // One in ten is positive.
    Rivals::new(2, [(1.4, 1.0), (0.9, 1.0)], 0.6, 0.8),
    Rivals::new(2, [(2.6, 1.0), (2.9, 2.0)], 0.95, 0.3),
    Rivals::new(5, [(2.0, 0.5), (2.4, 1.0)], 0.7, 0.3),
];

impl Rivals {
    const fn new(classes: usize, skills: [(f64, f64); 2], agreement: f64, imbalance: f64) -> Self {
        Self {
            classes,
            skills,
            agreement,
            imbalance,
        }
    }

    /// With a `likeness`, groups have 1 to 20 rows, which share that much of their noise's variance.
    fn draw(
        self,
        random: &mut ChaCha8Rng,
        group_count: usize,
        likeness: Option<f64>,
    ) -> [Answers; 2] {
        let (mut values, mut labels, mut groups) =
            ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
        let mix =
            |share: f64, common: f64, own: f64| share.sqrt() * common + (1.0 - share).sqrt() * own;
        for group in 0..group_count {
            let label = match random.random_bool(self.imbalance) {
                true => 0,
                false => random.random_range(0..self.classes),
            };
            let size = likeness.map_or(1, |_| 21_f64.powf(random.random()) as usize);
            let mut noise = || {
                let [common, a, b] = [(); 3].map(|()| random.sample(StandardNormal));
                [a, b].map(|own| mix(self.agreement, common, own))
            };
            let shared = Vec::from_iter((0..self.classes).map(|_| noise()));
            for _ in 0..size {
                for (class, shared) in shared.iter().enumerate() {
                    let own = noise();
                    for (rival, (lead, boldness)) in self.skills.into_iter().enumerate() {
                        let noise = mix(likeness.unwrap_or(0.0), shared[rival], own[rival]);
                        values[rival]
                            .push(boldness * lead * (lead * f64::from(class == label) + noise));
                    }
                }
                labels.push(label);
                groups.push(group);
            }
        }
        values.map(|mut values| {
            values.chunks_mut(self.classes).for_each(|row| {
                softmax(row);
            });
            Answers {
                probabilities: Array2::from_shape_vec((labels.len(), self.classes), values)
                    .unwrap(),
                labels: labels.clone(),
                groups: groups.clone(),
            }
        })
    }
}

fn scored<'a>(classes: &'a [String], answers: &'a Answers) -> Scored<'a> {
    let mut scored = Scored::new(classes, &answers.labels, answers.probabilities.view());
    (scored.groups, scored.positive) = (Some(&answers.groups[..]), Some(1));
    scored
}

fn paired([first, second]: &[Answers; 2]) -> Paired {
    let classes = names(first.probabilities.ncols());
    Paired::new(&scored(&classes, first), &scored(&classes, second)).unwrap()
}

/// `draw` gives the differences on so many groups.
fn assert_coverage(
    name: &str,
    cases: usize,
    group_counts: &[usize],
    draw: impl Fn(usize, &mut ChaCha8Rng, usize) -> Paired,
    population: usize,
) {
    let mut all = BTreeMap::<_, Vec<f64>>::new();
    let mut short = Vec::new();
    for case in 0..cases {
        let random = &mut seeded(11);
        let truth = draw(case, random, population);
        let truth = Paired::METRICS.map(|metric| truth.difference(metric, 0.95).unwrap().0);
        for &groups in group_counts {
            let samples = Vec::from_iter((0..SAMPLES).map(|_| draw(case, random, groups)));
            for (metric, truth) in Paired::METRICS.into_iter().zip(truth) {
                let found = samples.iter().filter_map(|it| it.difference(metric, 0.95));
                let coverage = mean(found.map(|(value, [low, high])| {
                    assert!(
                        low <= value && value <= high && low < high,
                        "{metric} {value} {low} {high}"
                    );
                    f64::from((low..=high).contains(&truth))
                }));
                all.entry(metric).or_default().push(coverage);
                short.extend((coverage < 0.93).then_some((case, groups, metric, coverage)));
            }
        }
    }
    for (metric, all) in all {
        let least = all.iter().copied().fold(1.0, f64::min);
        println!("{name}, {metric}: least {least:.3}, mean {:.3}", mean(all));
    }
    assert!(short.is_empty(), "{short:?}");
}

#[test]
fn differences_on_single_rows_are_covered() {
    let draw = |case: usize, random: &mut _, rows| paired(&RIVALS[case].draw(random, rows, None));
    assert_coverage("single rows", RIVALS.len(), &[12, 50, 400], draw, 100_000);
}

#[test]
fn differences_on_few_unequal_groups_of_near_copies_are_covered() {
    let draw =
        |case: usize, random: &mut _, groups| paired(&RIVALS[case].draw(random, groups, Some(0.9)));
    assert_coverage("groups", RIVALS.len(), &[5, 15, 80], draw, 25_000);
}

#[test]
fn the_mean_of_targets_that_err_together_is_covered() {
    // Four drugs of one mechanism, each tested on some of the groups.
    let draw = |case: usize, random: &mut ChaCha8Rng, groups| {
        let both = RIVALS[case + 1].draw(random, groups, Some(0.9));
        let target = |drug: usize| {
            let rows = || (0..both[0].groups.len()).filter(|&row| both[0].groups[row] % 5 != drug);
            paired(&both.each_ref().map(|answers| answers.select(rows())))
        };
        Paired::mean(&[0, 1, 2, 3].map(target))
    };
    assert_coverage("panels", 2, &[10, 50], draw, 15_000);
}

#[test]
fn a_difference_is_that_of_the_metrics_and_pairing_narrows_it() {
    let mut rivals = RIVALS[0];
    (rivals.skills[1].0, rivals.agreement) = (1.1, 0.95);
    let both = rivals.draw(&mut seeded(1), 2000, None);
    let classes = names(2);
    let [first, second] = both
        .each_ref()
        .map(|it| Evaluation::new(&scored(&classes, it)).unwrap().metrics());
    for (place, metric) in Paired::METRICS.into_iter().enumerate() {
        let (value, [low, high]) = paired(&both).difference(metric, 0.95).unwrap();
        assert_eq!(first[place].0, metric);
        assert_near(value, second[place].1 - first[place].1, 1e-12);
        let [own_low, own_high] = first[place].2.unwrap();
        assert!(high - low < 0.8 * (own_high - own_low), "{metric}");
    }
    assert!(paired(&both).difference("auroc", 0.95).unwrap().1[0] > 0.0);
}

#[test]
fn a_tiny_sample_proves_nothing_however_often_it_is_copied() {
    let right = Answers::new(array![[0.9, 0.1], [0.1, 0.9], [0.8, 0.2]], vec![0, 1, 0]);
    let wrong = Answers::new(1.0 - &right.probabilities, right.labels.clone());
    for copies in [1, 100] {
        for first in [&wrong, &right] {
            let paired = paired(&[first.replicated(copies), right.replicated(copies)]);
            for metric in Paired::METRICS {
                let [low, high] = paired.difference(metric, 0.95).unwrap().1;
                assert!(low < -0.1 && high > 0.1, "{metric} {low} {high}");
            }
        }
    }
}

#[test]
fn answers_for_other_rows_are_refused() {
    let (classes, p) = (names(2), Array2::from_elem((3, 2), 0.5));
    let of = |labels| Scored::new(&classes, labels, p.view());
    assert!(Paired::new(&of(&[0, 0, 1]), &of(&[1, 1, 0])).is_ok());
    assert_eq!(
        Paired::new(&of(&[0, 0, 1]), &of(&[0, 1, 1])).unwrap_err(),
        Error::Unpaired
    );
}
