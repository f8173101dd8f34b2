//! Shannon entropy, and its split over the members of an ensemble (Depeweg et al. 2018).

use ndarray::{Array2, ArrayView2};

/// The entropy of a probability vector, in nats, with 0 log 0 = 0.
pub fn entropy(probabilities: &[f64]) -> f64 {
    entropy_of(probabilities)
}

pub(crate) fn entropy_of<'a>(probabilities: impl IntoIterator<Item = &'a f64>) -> f64 {
    // Certainty gives exactly +0, even where rounding left a probability above 1.
    let uncertain = probabilities.into_iter().filter(|&&p| p > 0.0 && p < 1.0);
    uncertain.fold(0.0, |sum, p| sum - p * p.ln())
}

/// Turns logits into probabilities, in place and without overflow.
pub fn softmax(logits: &mut [f64]) {
    let largest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logits.iter_mut().for_each(|z| *z = (*z - largest).exp());
    let sum: f64 = logits.iter().sum();
    logits.iter_mut().for_each(|z| *z /= sum);
}

/// The position of the largest value: the first of equals, and 0 if there is none.
pub fn argmax<'a>(values: impl IntoIterator<Item = &'a f64>) -> usize {
    let mut best = (0, f64::NEG_INFINITY);
    for (position, &value) in values.into_iter().enumerate() {
        if value > best.1 {
            best = (position, value);
        }
    }
    best.0
}

/// An ensemble's mean probabilities, and each row's entropies in nats.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Decomposition {
    /// The weighted mean of the members' probabilities, `[rows, classes]`.
    pub mean: Array2<f64>,
    /// The entropy of the mean.
    pub total: Vec<f64>,
    /// The weighted mean of the members' entropies: within-model predictive ambiguity.
    pub within: Vec<f64>,
    /// `total - within`, never negative: how far the members disagree.
    pub between: Vec<f64>,
}

/// Builds a [`Decomposition`] member by member, in memory that does not grow with their number.
#[derive(Debug, Clone)]
pub struct EntropyAccumulator {
    probabilities: Array2<f64>,
    entropies: Vec<f64>,
    weight: f64,
}

impl EntropyAccumulator {
    /// An accumulator for members of shape `[rows, classes]`.
    pub fn new(rows: usize, classes: usize) -> Self {
        Self {
            probabilities: Array2::zeros((rows, classes)),
            entropies: vec![0.0; rows],
            weight: 0.0,
        }
    }

    /// Adds one member's probabilities. Weights are relative: they need not sum to 1.
    ///
    /// # Panics
    /// If the member has another shape.
    pub fn add(&mut self, probabilities: ArrayView2<f64>, weight: f64) {
        assert_eq!(
            probabilities.dim(),
            self.probabilities.dim(),
            "members must have one shape"
        );
        self.probabilities.scaled_add(weight, &probabilities);
        for (sum, row) in self.entropies.iter_mut().zip(probabilities.rows()) {
            *sum += weight * entropy_of(row);
        }
        self.weight += weight;
    }

    /// The decomposition of the members added, of which one must have had a positive weight.
    pub fn finish(self) -> Decomposition {
        let mean = self.probabilities / self.weight;
        let total: Vec<f64> = mean.rows().into_iter().map(entropy_of).collect();
        // Only rounding can put the mean entropy above the entropy of the mean.
        let within: Vec<f64> = self
            .entropies
            .iter()
            .zip(&total)
            .map(|(sum, &total)| (sum / self.weight).min(total))
            .collect();
        let between = total.iter().zip(&within).map(|(t, w)| t - w).collect();
        Decomposition {
            mean,
            total,
            within,
            between,
        }
    }
}
