//! A simulated classifier.

use ferulic_statistics::softmax;
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn names(classes: usize) -> Vec<String> {
    (0..classes).map(|class| format!("c{class}")).collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

#[derive(Clone)]
pub struct Answers {
    pub probabilities: Array2<f64>,
    pub labels: Vec<usize>,
    pub groups: Vec<usize>,
}

impl Answers {
    pub fn new(probabilities: Array2<f64>, labels: Vec<usize>) -> Self {
        let rows = labels.len();
        Self {
            probabilities,
            labels,
            groups: (0..rows).collect(),
        }
    }

    /// Calibrated answers: each label is drawn from its probabilities. `offsets` shift the logits.
    pub fn draw(random: &mut ChaCha8Rng, rows: usize, offsets: &[f64]) -> Self {
        let mut probabilities = Array2::from_shape_fn((rows, offsets.len()), |(_, class)| {
            offsets[class] + 5.0 * random.random::<f64>()
        });
        let mut labels = Vec::new();
        for mut row in probabilities.rows_mut() {
            softmax(row.as_slice_mut().unwrap());
            let mut left: f64 = random.random();
            let label = row.iter().position(|p| {
                left -= p;
                left < 0.0
            });
            labels.push(label.unwrap_or(0));
        }
        Self::new(probabilities, labels)
    }

    /// These rows, which may repeat, each in the group that it had.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows: Vec<usize> = rows.into_iter().collect();
        Self {
            probabilities: self.probabilities.select(Axis(0), &rows),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
            groups: rows.iter().map(|&row| self.groups[row]).collect(),
        }
    }

    pub fn replicated(&self, copies: usize) -> Self {
        self.select((0..self.labels.len() * copies).map(|row| row / copies))
    }
}
