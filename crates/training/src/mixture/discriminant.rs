//! Linear heads in closed form: discriminant analysis with a ridge on the covariance within classes.
//!
//! It is a ridge regression on one-hot labels, and then one small product that undoes the masking of
//! classes that lie between others (Hastie, Buja and Tibshirani 1995). The regression is solved over
//! rows or over features, whichever are fewer.

use std::collections::BTreeMap;

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Accum, Mat, MatRef, Par, Side};
use ferulic_classifier::{Transform, append_row};
use ndarray::{Array1, Array2};

use crate::fit::{Task, row_weights};

/// The ridges that are tried, as multiples of a row's mean squared length.
pub(super) const PENALTIES: [f64; 6] = [0.02, 0.08, 0.3, 1.2, 5.0, 20.0];

/// Beyond these, steps of gradient descent are quicker, and their cost is linear in the rows.
const MOST_OPERATIONS: f64 = 2.5e10;
const MOST_VALUES: f64 = 3.2e7;

/// Stands for a class that the training rows lack.
const SMALLEST_PRIOR: f64 = 1e-6;

/// One target's logits are `factor × (x · weights + offsets) + log_priors`.
#[derive(Clone, Debug)]
pub(super) struct Head {
    /// `[features, classes]`.
    pub weights: Array2<f32>,
    pub offsets: Array1<f32>,
    pub log_priors: Array1<f32>,
}

/// Whether the closed form is quick and small for a member that trains on `rows`.
pub(super) fn is_affordable(task: &Task, rows: &[usize]) -> bool {
    let (width, tries) = (task.features.ncols() as f64, PENALTIES.len() as f64);
    let outputs = task.strata.outputs() as f64;
    let of_system = |(rows, targets): (Vec<usize>, Vec<usize>)| {
        let (count, side) = (rows.len() as f64, width.min(rows.len() as f64));
        let classes = || {
            targets
                .iter()
                .map(|&target| task.classes[target].len() as f64)
        };
        let small: f64 = classes()
            .map(|it| 4.0 * (count + it) * width * it + 2.0 * it.powi(3))
            .sum();
        count * width * side + tries * (side.powi(3) / 3.0 + small)
    };
    let values = (rows.len() as f64 + tries * outputs) * width;
    values <= MOST_VALUES
        && systems(task, rows).into_iter().map(of_system).sum::<f64>() <= MOST_OPERATIONS
}

/// The targets that are labelled on the same of `rows`, by those rows.
fn systems(task: &Task, rows: &[usize]) -> BTreeMap<Vec<usize>, Vec<usize>> {
    let mut systems = BTreeMap::<_, Vec<usize>>::new();
    for target in 0..task.classes.len() {
        systems
            .entry(task.strata.labelled(target, rows))
            .or_default()
            .push(target);
    }
    systems
}

/// For each target, its head at each of its `penalties`.
pub(super) fn solve(
    task: &Task,
    transform: &Transform,
    rows: &[usize],
    penalties: &[&[f64]],
) -> Vec<Vec<Head>> {
    let mut heads = vec![Vec::new(); penalties.len()];
    let mut shared: Option<Regression> = None;
    for (rows, targets) in systems(task, rows) {
        for target in targets
            .into_iter()
            .filter(|&target| !penalties[target].is_empty())
        {
            let all = row_weights(task, target, &rows);
            let weights: Vec<f64> = rows.iter().map(|&row| all[row]).collect();
            let regression = match shared.take() {
                Some(known) if known.rows == rows && known.weights == weights => known,
                _ => Regression::new(transformed(task, transform, &rows), &rows, weights),
            };
            let regression = shared.insert(regression);
            let labels: Vec<usize> = rows
                .iter()
                .filter_map(|&row| task.strata.labels[target][row])
                .collect();
            let classes = task.classes[target].len();
            heads[target].extend(
                penalties[target]
                    .iter()
                    .map(|&penalty| regression.head(&labels, classes, penalty)),
            );
        }
    }
    heads
}

/// `[rows, features]`.
pub(super) fn transformed(task: &Task, transform: &Transform, rows: &[usize]) -> Array2<f32> {
    let width = task.features.ncols();
    let mut values = Vec::with_capacity(rows.len() * width);
    for (place, &row) in rows.iter().enumerate() {
        append_row(&mut values, task.features.row(row));
        transform.apply(&mut values[place * width..]);
    }
    Array2::from_shape_vec((rows.len(), width), values).expect("each row is whole")
}

/// What the ridge regressions on some weighted rows have in common.
struct Regression {
    rows: Vec<usize>,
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
    fn new(mut design: Array2<f32>, rows: &[usize], weights: Vec<f64>) -> Self {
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
            rows: rows.to_vec(),
            weights,
            mean,
            design,
            gram,
            factors: BTreeMap::new(),
        }
    }

    fn head(&mut self, labels: &[usize], classes: usize, penalty: f64) -> Head {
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
            let head = Regression::new(x.clone(), &[], weights.clone()).head(&labels, 4, 0.3);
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
}
