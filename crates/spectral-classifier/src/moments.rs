//! The means and variances of bins, and the scales that input transforms take from them.

use ndarray::ArrayView2;

use crate::transform::{Pointwise, Transform, append_row};

/// Sums over the training rows, from one pass over the features.
pub(crate) struct Moments {
    pointwise: Pointwise,
    mean: Vec<f64>,
    /// Of all rows about `mean`.
    variance: Vec<f64>,
    /// For each target that has labels here, the variance of its class means, weighted by class size.
    between_classes: Vec<Vec<f64>>,
}

/// The number of a class's rows, and the sum of each bin over them.
type ClassSum = (f64, Vec<f64>);

impl Moments {
    /// Of the rows after `before`.
    pub fn new(
        before: &Transform,
        features: ArrayView2<f32>,
        rows: &[usize],
        labels: &[Vec<Option<usize>>],
    ) -> Self {
        let width = features.ncols();
        let empty = |labels: &Vec<Option<usize>>| -> Vec<ClassSum> {
            let classes = rows
                .iter()
                .filter_map(|&row| labels[row])
                .max()
                .map_or(0, |last| last + 1);
            vec![(0.0, vec![0.0; width]); classes]
        };
        let mut targets: Vec<_> = labels.iter().map(empty).collect();
        let (mut sums, mut squares) = (vec![0.0; width], vec![0.0; width]);
        let mut spectrum = Vec::with_capacity(width);
        for &row in rows {
            spectrum.clear();
            append_row(&mut spectrum, features.row(row));
            before.apply(&mut spectrum);
            for ((&value, sum), square) in spectrum.iter().zip(&mut sums).zip(&mut squares) {
                *sum += f64::from(value);
                *square += f64::from(value) * f64::from(value);
            }
            for (classes, labels) in targets.iter_mut().zip(labels) {
                let Some(label) = labels[row] else { continue };
                let (count, sums) = &mut classes[label];
                *count += 1.0;
                (sums.iter_mut().zip(&spectrum)).for_each(|(sum, &value)| *sum += f64::from(value));
            }
        }
        let total = rows.len() as f64;
        let mean: Vec<f64> = sums.iter().map(|sum| sum / total).collect();
        let variance = |(square, mean): (&f64, &f64)| (square / total - mean * mean).max(0.0);
        targets.retain(|classes| !classes.is_empty());
        Self {
            pointwise: before.pointwise,
            variance: squares.iter().zip(&mean).map(variance).collect(),
            between_classes: targets
                .iter()
                .map(|classes| variance_of_means(classes))
                .collect(),
            mean,
        }
    }

    pub fn standardising(&self) -> Transform {
        let spreads = self.variance.iter().zip(&self.mean);
        self.with_scale(
            spreads
                .map(|(variance, &mean)| inverse_or_one(variance.sqrt(), mean))
                .collect(),
        )
    }

    /// Takes one deviation to two thirds of the bound. The floor keeps a bin that is nearly constant
    /// from being blown up.
    pub fn bounding(&self) -> Transform {
        let deviations = Vec::from_iter(self.variance.iter().map(|variance| variance.sqrt()));
        let floor = 0.1 * mean(&deviations);
        let scale = |deviation: &f64| 2.0 * inverse_or_one(deviation + floor, 1e-2);
        Transform {
            gains: vec![1.0; deviations.len()],
            ..self.with_scale(deviations.iter().map(scale).collect())
        }
    }

    /// `(F / mean F + 0.05)^a / (W / mean W + 0.2)^b`, with W a bin's variance within classes and
    /// F its ANOVA statistic. Dividing by the whole deviation would blow up bins that are only
    /// noise; the floors keep a bin that looks constant or useless in few rows from going to extremes.
    ///
    /// A panel takes the root mean square over its targets, so that a bin counts if any needs it.
    pub fn separation_weights(&self, [a, b]: [f64; 2]) -> Vec<f64> {
        let floor = 1e-3 * mean(&self.variance);
        let mut squares = vec![f64::from(self.between_classes.is_empty()); self.mean.len()];
        for between in &self.between_classes {
            let parts = self.variance.iter().zip(between);
            let within: Vec<f64> = parts
                .map(|(total, between)| (total - between).max(0.0) + floor)
                .collect();
            let statistics: Vec<f64> = between
                .iter()
                .zip(&within)
                .map(|(between, within)| between / within)
                .collect();
            let (mean_statistic, mean_within) = (mean(&statistics), mean(&within));
            for ((square, statistic), within) in squares.iter_mut().zip(&statistics).zip(&within) {
                let weight = (statistic / mean_statistic + 0.05).powf(a)
                    / (within / mean_within + 0.2).powf(b);
                *square += weight * weight;
            }
        }
        squares.into_iter().map(f64::sqrt).collect()
    }

    /// Scales by `weights`, and by one factor that makes the mean variance of a bin 1.
    pub fn weighting(&self, weights: Vec<f64>) -> Transform {
        let scaled = weights.iter().zip(&self.variance);
        let variance: f64 = scaled
            .map(|(weight, variance)| weight * weight * variance)
            .sum();
        let factor = inverse_or_one((variance / weights.len() as f64).sqrt(), 1e-2);
        self.with_scale(
            weights
                .iter()
                .map(|&weight| weight as f32 * factor)
                .collect(),
        )
    }

    fn with_scale(&self, scale: Vec<f32>) -> Transform {
        Transform {
            pointwise: self.pointwise,
            centre: self.mean.iter().map(|&mean| mean as f32).collect(),
            scale,
            gains: Vec::new(),
        }
    }
}

fn mean(values: &[f64]) -> f64 {
    (values.iter().sum::<f64>() / values.len() as f64).max(1e-30)
}

fn variance_of_means(classes: &[ClassSum]) -> Vec<f64> {
    let present = || classes.iter().filter(|(count, _)| *count > 0.0);
    let total: f64 = present().map(|(count, _)| count).sum();
    let of_bin = |bin: usize| {
        let mean = present().map(|(_, sums)| sums[bin]).sum::<f64>() / total;
        present()
            .map(|(count, sums)| count / total * (sums[bin] / count - mean).powi(2))
            .sum()
    };
    (0..classes[0].1.len()).map(of_bin).collect()
}

/// A bin that is constant, up to f32 rounding of its `level`, keeps its scale: dividing by a tiny
/// floor instead would let one stray peak in a new spectrum swamp all the others.
pub(crate) fn inverse_or_one(spread: f64, level: f64) -> f32 {
    match spread > (1e-6 * level.abs()).max(1e-30) {
        true => spread.recip() as f32,
        false => 1.0,
    }
}
