//! Intervals against known values. With `--nocapture` this prints their coverage.

use std::collections::BTreeMap;

use ferulic_statistics::{Decision, Evaluation, Scored, argmax, share_interval, softmax};
use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::simulation::{assert_near, mean, names, seeded};

const SAMPLES: usize = 400;

/// A simulated classifier, whose logits are normal about the true class.
#[derive(Debug, Clone, Copy)]
struct Population {
    classes: usize,
    /// The true class's lead, in standard deviations.
    separation: f64,
    /// Multiplies the calibrated logits.
    boldness: f64,
    /// The share of groups that are of class 0 beyond an even share.
    imbalance: f64,
    /// The share of the noise's variance that a group's rows have in common; `None` for single rows.
    likeness: Option<f64>,
}

impl Population {
    /// Groups have 1 to 20 rows, and mostly few.
    fn evaluate(self, random: &mut ChaCha8Rng, group_count: usize) -> Evaluation {
        let (mut values, mut labels, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        for group in 0..group_count {
            let label = match random.random_bool(self.imbalance) {
                true => 0,
                false => random.random_range(0..self.classes),
            };
            let (size, likeness) = match self.likeness {
                Some(likeness) => (21_f64.powf(random.random()) as usize, likeness),
                None => (1, 0.0),
            };
            let mut normal = || random.sample::<f64, _>(StandardNormal);
            let shared: Vec<f64> = (0..self.classes).map(|_| normal()).collect();
            for _ in 0..size {
                let logit = |(class, shared): (usize, &f64)| {
                    let noise = likeness.sqrt() * shared + (1.0 - likeness).sqrt() * normal();
                    let lead = self.separation * f64::from(class == label);
                    self.boldness * self.separation * (lead + noise)
                };
                let mut row: Vec<f64> = shared.iter().enumerate().map(logit).collect();
                softmax(&mut row);
                values.extend(row);
                labels.push(label);
                groups.push(group);
            }
        }
        let probabilities = Array2::from_shape_vec((labels.len(), self.classes), values).unwrap();
        let sets = probabilities.mapv(|p| p > 0.1);
        let decide = |p: ndarray::ArrayView1<f64>| match argmax(p) {
            top if p[top] < 0.7 => Decision::Refer,
            1 => Decision::Resistant,
            2 => Decision::Intermediate,
            _ => Decision::Susceptible,
        };
        let decisions: Vec<_> = probabilities.rows().into_iter().map(decide).collect();
        let classes = names(self.classes);
        let mut scored = Scored::new(&classes, &labels, probabilities.view());
        scored.groups = Some(&groups);
        scored.sets = Some(sets.view());
        scored.decisions = Some(&decisions);
        scored.positive = Some(1);
        scored.intermediate = (self.classes > 2).then_some(2);
        Evaluation::new(&scored).unwrap()
    }

    /// For each metric, the share of the intervals that hold the population's value, where there
    /// are enough of them to tell.
    fn coverage(self, group_counts: &[usize]) -> Vec<(&'static str, usize, f64)> {
        let random = &mut seeded(9);
        let size = if self.likeness.is_some() {
            40_000
        } else {
            200_000
        };
        let truth = self.evaluate(random, size).metrics().into_iter();
        let truth: BTreeMap<_, _> = truth.map(|(name, value, _)| (name, value)).collect();
        let mut coverage = Vec::new();
        for &groups in group_counts {
            let mut held = BTreeMap::<_, Vec<f64>>::new();
            for _ in 0..SAMPLES {
                for (name, value, interval) in self.evaluate(random, groups).metrics() {
                    let [low, high] = interval.expect(name);
                    assert!(
                        low <= value && value <= high && low < high,
                        "{name} {value} {low} {high}"
                    );
                    let holds = (low..=high).contains(&truth[name]);
                    held.entry(name).or_default().push(f64::from(holds));
                }
            }
            held.retain(|_, held| held.len() >= SAMPLES / 4);
            coverage.extend(
                held.into_iter()
                    .map(|(name, held)| (name, groups, mean(held))),
            );
        }
        coverage
    }
}

fn assert_coverage(likeness: Option<f64>, group_counts: &[usize]) {
    let mut all = BTreeMap::<_, Vec<f64>>::new();
    let mut short = Vec::new();
    for (classes, separation, boldness, imbalance) in [
        (2, 1.2, 1.0, 0.0),
        (2, 2.0, 2.5, 0.7),
        (2, 3.3, 1.0, 0.0),
        (3, 2.0, 0.5, 0.3),
        (12, 3.0, 1.0, 0.0),
    ] {
        let population = Population {
            classes,
            separation,
            boldness,
            imbalance,
            likeness,
        };
        for (name, groups, coverage) in population.coverage(group_counts) {
            all.entry(name).or_default().push(coverage);
            if coverage < 0.92 {
                short.push(format!(
                    "{name}, {groups} groups of {population:?}: {coverage}"
                ));
            }
        }
    }
    for (name, coverage) in all {
        let least = coverage.iter().copied().fold(1.0, f64::min);
        println!(
            "{likeness:?} {name}: least {least:.3}, mean {:.3}",
            mean(coverage)
        );
    }
    assert!(short.is_empty(), "{short:#?}");
}

#[test]
fn intervals_of_single_rows_hold_the_estimate_and_mostly_the_truth() {
    assert_coverage(None, &[12, 50, 300]);
}

#[test]
fn intervals_of_unequal_groups_hold_the_estimate_and_mostly_the_truth() {
    assert_coverage(Some(0.5), &[5, 15, 80]);
}

#[test]
fn intervals_of_near_copies_hold_the_estimate_and_mostly_the_truth() {
    assert_coverage(Some(0.95), &[5, 15, 80]);
}

#[test]
fn intervals_of_a_large_sample_are_no_wider_than_its_scatter_needs() {
    let population = Population {
        classes: 2,
        separation: 1.2,
        boldness: 2.0,
        imbalance: 0.0,
        likeness: Some(0.5),
    };
    let random = &mut seeded(3);
    let samples: Vec<_> = (0..150)
        .map(|_| population.evaluate(random, 600).metrics())
        .collect();
    for (place, &(name, ..)) in samples[0]
        .iter()
        .enumerate()
        .filter(|(_, metric)| metric.1 > 0.0)
    {
        let values = || samples.iter().map(|sample| sample[place]);
        let centre = mean(values().map(|metric| metric.1));
        let scatter = mean(values().map(|metric| (metric.1 - centre).powi(2))).sqrt();
        let width = mean(
            values()
                .flat_map(|metric| metric.2)
                .map(|[low, high]| high - low),
        );
        let ratio = width / (2.0 * 1.96 * scatter);
        println!("{name}: {ratio:.2} of the width needed");
        assert!(
            ratio < if name == "ece" { 2.0 } else { 1.6 },
            "{name}: {ratio}"
        );
    }
}

#[test]
fn the_interval_of_a_share_is_scipys_exact_one_on_the_number_of_groups() {
    // From scipy.stats.binomtest(k, n).proportion_ci().
    for (successes, trials, expected) in [
        (0, 66, [0.0000000000, 0.0543588472]),
        (3, 200, [0.0031041076, 0.0432082819]),
        (20, 20, [0.8315665290, 1.0000000000]),
        (50_000, 100_000, [0.4968960625, 0.5031039375]),
        (100, 1_000_000, [0.0000813647, 0.0001216255]),
    ] {
        for copies in [1, 3] {
            let groups: Vec<usize> = (0..trials * copies).map(|row| row % trials).collect();
            let hits: Vec<bool> = groups.iter().map(|&group| group < successes).collect();
            let found = share_interval(&hits, &groups, 0.95).unwrap();
            assert_near(found[0], expected[0], 1e-8);
            assert_near(found[1], expected[1], 1e-8);
        }
    }
    let [low, _] = share_interval(&[true; 4], &[7, 8, 9, 10], 0.8).unwrap();
    assert_near(low, 0.1_f64.powf(0.25), 1e-9);
    assert_eq!(share_interval(&[], &[], 0.95), None);
    assert_eq!(share_interval(&[true], &[0, 1], 0.95), None);
    assert_eq!(share_interval(&[true], &[0], 1.0), None);
}

#[test]
fn answers_that_never_vary_still_give_intervals_of_some_width() {
    let classes = names(2);
    for (rows, right) in [(12, 1.0), (12, 0.5), (12, 0.0), (200_000, 0.9)] {
        let labels: Vec<usize> = (0..rows).map(|row| row % 2).collect();
        let stated = |(row, class)| {
            if labels[row] == class {
                right
            } else {
                1.0 - right
            }
        };
        let probabilities = Array2::from_shape_fn((rows, 2), stated);
        let sets = probabilities.mapv(|p| p > 0.5);
        let mut scored = Scored::new(&classes, &labels, probabilities.view());
        scored.sets = Some(sets.view());
        for (name, value, interval) in Evaluation::new(&scored).unwrap().metrics() {
            let [low, high] = interval.unwrap();
            let width = high - low;
            assert!(
                low <= value && value <= high && width > 0.1 / rows as f64,
                "{name}: {low} {high}"
            );
            assert!(rows == 12 || width < 1e-3, "{name}: {width}");
        }
    }
}
