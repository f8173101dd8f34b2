//! Linear heads in closed form: discriminant analysis with a ridge on the covariance within classes.
//!
//! It is a ridge regression on one-hot labels, and then one small product that undoes the masking of
//! classes that lie between others (Hastie, Buja and Tibshirani 1995). The regression is solved over
//! rows or over features, whichever are fewer.

use std::collections::BTreeMap;

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Accum, Mat, MatRef, Par, Side};
use ndarray::{Array1, Array2};

/// The ridges that are worth trying, as multiples of a row's mean squared length.
pub const PENALTIES: [f64; 6] = [0.02, 0.08, 0.3, 1.2, 5.0, 20.0];

/// A sketch keeps the weights beyond this share of their root mean square.
const SKETCHED_FROM: f32 = 0.6;

/// Stands for a class that the training rows lack.
const SMALLEST_PRIOR: f64 = 1e-6;

/// One target's logits are `factor × (x · weights + offsets) + log_priors`.
#[derive(Clone, Debug)]
pub struct Head {
    /// `[features, classes]`.
    pub weights: Array2<f32>,
    /// One for each class. With its weights, it is 0 for a class that the rows lack.
    pub offsets: Array1<f32>,
    /// The logarithm of each class's share of the rows' weight.
    pub log_priors: Array1<f32>,
}

/// What the ridge regressions on some weighted rows have in common. It works in `f32`.
///
/// ```
/// let rows = ndarray::array![[0.0, 1.0], [0.1, 0.9], [1.0, 0.1], [0.9, 0.0]];
/// let head = ferulic_statistics::Regression::new(rows, vec![1.0; 4]).head(&[0, 0, 1, 1], 2, 0.3);
/// let scores = ndarray::array![0.8, 0.2].dot(&head.weights) + head.offsets;
/// assert!(scores[1] > scores[0]);
/// ```
#[derive(Debug)]
pub struct Regression {
    weights: Vec<f64>,
    mean: Array1<f32>,
    /// Each row about `mean`, times the root of its weight.
    design: Array2<f32>,
    /// The lower half of the smaller of its two products with itself.
    gram: Mat<f32>,
    /// That with a ridge, factorised, by the bits of the penalty. A panel's targets share them.
    factors: BTreeMap<u64, Option<Llt<f32>>>,
}

impl Regression {
    /// From `design`, of shape `[rows, features]`, and a weight for each row, with a mean of about 1.
    ///
    /// # Panics
    /// If `design` is not row-major.
    pub fn new(mut design: Array2<f32>, weights: Vec<f64>) -> Self {
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let mut mean = Array1::zeros(design.ncols());
        for (row, weight) in design.rows().into_iter().zip(&weights) {
            mean.scaled_add((weight / total) as f32, &row);
        }
        for (mut row, weight) in design.rows_mut().into_iter().zip(&weights) {
            let root = weight.sqrt() as f32;
            row.zip_mut_with(&mean, |value, mean| *value = (*value - mean) * root);
        }
        let wide = if design.nrows() <= design.ncols() {
            as_matrix(&design)
        } else {
            as_matrix(&design).transpose()
        };
        let (mut gram, whole) = (
            Mat::zeros(wide.nrows(), wide.nrows()),
            BlockStructure::Rectangular,
        );
        let lower = BlockStructure::TriangularLower;
        triangular::matmul(
            &mut gram,
            lower,
            Accum::Replace,
            wide,
            whole,
            wide.transpose(),
            whole,
            1.0,
            Par::Seq,
        );
        Self {
            weights,
            mean,
            design,
            gram,
            factors: BTreeMap::new(),
        }
    }

    /// The weights that it was made with.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The discriminant of each row's label, below `classes`, at a penalty such as one of [`PENALTIES`].
    pub fn head(&mut self, labels: &[usize], classes: usize, penalty: f64) -> Head {
        let total = self.weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let mut priors = vec![0.0; classes];
        labels
            .iter()
            .zip(&self.weights)
            .for_each(|(&label, weight)| priors[label] += weight / total);
        let mut head = Head {
            weights: Array2::zeros((self.design.ncols(), classes)),
            offsets: Array1::zeros(classes),
            log_priors: priors
                .iter()
                .map(|prior| prior.max(SMALLEST_PRIOR).ln() as f32)
                .collect(),
        };
        let present = Vec::from_iter((0..classes).filter(|&class| priors[class] > 0.0));
        let (design, count) = (as_matrix(&self.design), present.len());
        let factorise = || {
            let mut ridged = self.gram.clone();
            let length = self.gram.diagonal().column_vector().sum() / total as f32;
            (0..ridged.nrows()).for_each(|at| ridged[(at, at)] += penalty as f32 * length);
            ridged.llt(Side::Lower).ok()
        };
        // Without two classes, or any spread in the rows, only the priors are known.
        let (2.., Some(factor)) = (
            count,
            self.factors
                .entry(penalty.to_bits())
                .or_insert_with(factorise),
        ) else {
            return head;
        };
        let responses = Mat::from_fn(labels.len(), count, |row, at| {
            (self.weights[row].sqrt()
                * (f64::from(labels[row] == present[at]) - priors[present[at]])) as f32
        });
        let coefficients = match design.nrows() <= design.ncols() {
            true => design.transpose() * factor.solve(&responses),
            false => factor.solve(design.transpose() * &responses),
        };
        // By Woodbury's identity, this takes the covariance between classes out of the total one.
        let explained = responses.transpose() * (design * &coefficients) / total;
        let residual = Mat::from_fn(count, count, |row, column| {
            f32::from(row == column) * priors[present[row]] as f32 - explained[(row, column)]
        });
        let Ok(correction) = residual.llt(Side::Lower).map(|factor| factor.inverse()) else {
            return head;
        };
        let (weights, lengths) = (coefficients * &correction, explained * correction);
        for (at, &class) in present.iter().enumerate() {
            let mut column = head.weights.column_mut(class);
            column
                .iter_mut()
                .zip(weights.col(at).iter())
                .for_each(|(own, weight)| *own = *weight);
            head.offsets[class] =
                -0.5 * lengths[(at, at)] / priors[class] as f32 - self.mean.dot(&column);
        }
        head
    }

    /// Keeps of one class's weights only where they are high and where they are low. Its scores of the
    /// mean row, and of the class's mean row, stay as they were.
    pub fn sketch(&self, head: &mut Head, labels: &[usize], class: usize) {
        let mut own = head.weights.column_mut(class);
        let least = SKETCHED_FROM * (own.dot(&own) / own.len() as f32).sqrt();
        let signs = own.mapv(|weight| weight.signum() * f32::from(weight.abs() > least));
        let mut apart = Array1::zeros(own.len());
        for row in (0..labels.len()).filter(|&row| labels[row] == class) {
            apart.scaled_add(self.weights[row].sqrt() as f32, &self.design.row(row));
        }
        let size =
            Some(apart.dot(&own) / apart.dot(&signs)).filter(|it| it.is_normal() && *it > 0.0);
        let sketch = signs * size.unwrap_or(least);
        head.offsets[class] += self.mean.dot(&own) - self.mean.dot(&sketch);
        own.assign(&sketch);
    }
}

fn as_matrix(values: &Array2<f32>) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(
        values.as_slice().expect("it was built row by row"),
        values.nrows(),
        values.ncols(),
    )
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// The textbook's: the class means through the inverse of the ridged covariance within classes.
    fn plain(
        x: &Array2<f32>,
        labels: &[usize],
        weights: &[f64],
        class: usize,
        penalty: f64,
    ) -> (Mat<f64>, f64) {
        let (width, total) = (x.ncols(), weights.iter().sum::<f64>());
        let row = |row: usize| Mat::from_fn(width, 1, |bin, _| f64::from(x[[row, bin]]));
        let mean = |wanted: Option<usize>| {
            let rows = || {
                (0..labels.len()).filter(move |&at| wanted.is_none_or(|class| labels[at] == class))
            };
            let sum = rows().fold(Mat::zeros(width, 1), |sum, at| sum + row(at) * weights[at]);
            sum / rows().map(|at| weights[at]).sum::<f64>()
        };
        let (mut within, mut length) = (Mat::<f64>::zeros(width, width), 0.0);
        for (at, &label) in labels.iter().enumerate() {
            let residual = row(at) - mean(Some(label));
            within += &residual * residual.transpose() * (weights[at] / total);
            length += (row(at) - mean(None)).squared_norm_l2() * weights[at] / total;
        }
        let apart = mean(Some(class)) - mean(None);
        within += Mat::<f64>::identity(width, width) * (penalty * length / total);
        let direction = within.llt(Side::Lower).unwrap().solve(&apart);
        let offset = (direction.transpose() * (apart * 0.5 + mean(None)))[(0, 0)];
        (direction, -offset)
    }

    #[test]
    fn heads_are_the_textbook_discriminants_over_rows_and_over_features() {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        for (count, width) in [(12, 30), (40, 7)] {
            let labels: Vec<usize> = (0..count).map(|row| [0, 1, 3, 3][row % 4]).collect();
            let x = Array2::from_shape_fn((count, width), |(row, bin)| {
                random.random::<f32>() + f32::from(bin == labels[row])
            });
            let weights: Vec<f64> = (0..count).map(|_| random.random_range(0.2..2.0)).collect();
            let head = Regression::new(x.clone(), weights.clone()).head(&labels, 4, 0.3);
            for class in [0, 1, 3] {
                let (direction, offset) = plain(&x, &labels, &weights, class, 0.3);
                let is_close = |found: f32, expected: f64| {
                    (f64::from(found) - expected).abs() < 2e-3 * (1.0 + expected.abs())
                };
                assert!(
                    (0..width).all(|bin| is_close(head.weights[[bin, class]], direction[(bin, 0)]))
                );
                assert!(
                    is_close(head.offsets[class], offset),
                    "{} and {offset}",
                    head.offsets[class]
                );
            }
            assert!(
                head.weights.column(2).iter().all(|&weight| weight == 0.0)
                    && head.log_priors[2] < -13.0
            );
        }
    }

    #[test]
    fn a_sketch_has_three_values_and_scores_both_means_as_the_head_did() {
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        let labels = [0, 0, 0, 0, 1, 1, 1, 1, 2, 2];
        let x = Array2::from_shape_fn((labels.len(), 50), |_| random.random::<f32>());
        let mut regression = Regression::new(x.clone(), vec![1.0; labels.len()]);
        let head = regression.head(&labels, 3, 0.3);
        let mut sketched = head.clone();
        regression.sketch(&mut sketched, &labels, 2);

        let own = sketched.weights.column(2);
        let size = own.fold(0.0f32, |most, weight| most.max(weight.abs()));
        assert!(own.iter().all(|weight| [0.0, size].contains(&weight.abs())));
        assert_eq!(sketched.weights.column(1), head.weights.column(1));
        for rows in [x.view(), x.slice(ndarray::s![8.., ..])] {
            let mean = rows.mean_axis(ndarray::Axis(0)).unwrap();
            let [before, after] =
                [&head, &sketched].map(|head| mean.dot(&head.weights.column(2)) + head.offsets[2]);
            assert!((before - after).abs() < 1e-3 * before.abs());
        }
    }
}
