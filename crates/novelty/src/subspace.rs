//! The directions that one class spans, and how much of a shape they explain.
//!
//! For shapes A [n, d] and G = AAᵀ, ridge regression explains (Ax)ᵀ(G + λI)⁻¹(Ax) of a unit
//! vector x. If the rows of W are orthonormal under G + λI, that is ‖WAx‖²: so WA is all there is
//! to keep, and keeping fewer rows of W than n restricts the regression to their span.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use crate::sampling::FOLDS;

/// λ, in squared lengths of a shape: a direction that one spectrum alone has counts two thirds.
pub(crate) const RIDGE: f64 = 0.5;
/// Rounds of subspace iteration towards the leading directions.
const ROUNDS: usize = 2;
/// Iterating on G + λI would converge slowly, and on G alone could lose rank.
const ITERATION_RIDGE: f64 = 0.02;

pub(crate) struct Subspace {
    /// [directions, columns]; the first points towards the class.
    pub directions: Array2<f32>,
    /// For each spectrum, the share explained by a subspace fitted without its group.
    /// Empty for a class with one group.
    pub held_out_shares: Vec<f64>,
    /// How many spectra it was fitted on.
    pub rows: usize,
    /// How many groups they came from.
    pub groups: usize,
}

impl Subspace {
    /// `groups` numbers the groups of `shapes` from 0, without gaps.
    pub fn fit(shapes: ArrayView2<f32>, groups: &[usize], most_directions: usize) -> Self {
        let gram = shapes.dot(&shapes.t());
        let mut held_out_shares = Vec::new();
        for fold in 0..FOLDS {
            let (held, kept): (Vec<_>, Vec<_>) =
                (0..groups.len()).partition(|&row| groups[row] % FOLDS == fold);
            if held.is_empty() || kept.is_empty() {
                continue;
            }
            let products = gram.select(Axis(1), &kept);
            let weights = weights(products.select(Axis(0), &kept).view(), most_directions);
            let coordinates = products.select(Axis(0), &held).dot(&weights.t());
            held_out_shares.extend(coordinates.rows().into_iter().map(explained_share));
        }
        Self {
            directions: weights(gram.view(), most_directions).dot(&shapes),
            held_out_shares,
            rows: groups.len(),
            groups: groups.iter().max().map_or(0, |last| last + 1),
        }
    }
}

/// From 0 to 1, given a shape's coordinates along one class's directions.
pub(crate) fn explained_share(coordinates: ArrayView1<f32>) -> f64 {
    // A span also holds the class's mirror image, which is nothing like the class.
    let towards = coordinates[0].max(0.0);
    let (_, across) = coordinates.split_at(Axis(0), 1);
    f64::from(towards * towards + across.dot(&across))
}

/// W [directions, n], from G.
fn weights(gram: ArrayView2<f32>, most_directions: usize) -> Array2<f32> {
    let rows = gram.nrows();
    let mut metric = gram.mapv(f64::from);
    metric.diag_mut().mapv_inplace(|value| value + RIDGE);
    // The sum of the spectra, then single spectra.
    let start = |(direction, row)| f64::from(direction == 0 || direction == row);
    let mut weights = Array2::from_shape_fn((rows.min(most_directions), rows), start);
    if rows <= most_directions {
        orthonormalise(&mut weights, &metric);
    } else {
        let mut next = weights.dot(&metric);
        for _ in 0..ROUNDS {
            weights = next - weights * (RIDGE - ITERATION_RIDGE);
            next = orthonormalise(&mut weights, &metric);
        }
    }
    weights.mapv(|weight| weight as f32)
}

/// Modified Gram-Schmidt under a positive definite metric. Returns the new rows times the metric.
fn orthonormalise(rows: &mut Array2<f64>, metric: &Array2<f64>) -> Array2<f64> {
    let mut images = rows.dot(metric);
    for next in 0..rows.nrows() {
        for done in 0..next {
            let overlap = rows.row(next).dot(&images.row(done));
            for matrix in [&mut *rows, &mut images] {
                let (earlier, mut later) = matrix.view_mut().split_at(Axis(0), next);
                later.row_mut(0).scaled_add(-overlap, &earlier.row(done));
            }
        }
        let length = rows.row(next).dot(&images.row(next)).sqrt();
        rows.row_mut(next).mapv_inplace(|value| value / length);
        images.row_mut(next).mapv_inplace(|value| value / length);
    }
    images
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::shape::normalise;

    /// Simulated: positive mixtures of three patterns, with a little noise.
    fn shapes(rows: usize) -> Array2<f32> {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let mut draw = |size, low| Array2::from_shape_fn(size, |_| random.random_range(low..1f32));
        let mut shapes =
            draw((rows, 3), 0.0).dot(&draw((3, 50), -1.0)) + draw((rows, 50), -1.0) * 0.05;
        shapes.rows_mut().into_iter().for_each(normalise);
        shapes
    }

    /// 1 - min ‖x - Aᵀw‖² + λ‖w‖², by coordinate descent.
    fn ridge_share(shapes: ArrayView2<f32>, target: ArrayView1<f32>) -> f64 {
        let shapes = shapes.mapv(f64::from);
        let mut residual = target.mapv(f64::from);
        let mut weights = Array1::<f64>::zeros(shapes.nrows());
        for _ in 0..500 {
            for (shape, weight) in shapes.rows().into_iter().zip(&mut weights) {
                let step = (shape.dot(&residual) - RIDGE * *weight) / (1.0 + RIDGE);
                *weight += step;
                residual.scaled_add(-step, &shape);
            }
        }
        1.0 - residual.dot(&residual) - RIDGE * weights.dot(&weights)
    }

    #[test]
    fn the_share_is_that_of_ridge_regression_even_from_few_directions() {
        let all = shapes(30);
        let (known, new) = all.view().split_at(Axis(0), 20);
        for (directions, tolerance) in [(20, 1e-5), (4, 5e-3)] {
            let subspace = Subspace::fit(known, &[0; 20], directions);
            assert_eq!(subspace.directions.nrows(), directions);
            for shape in new.rows() {
                let share = explained_share(subspace.directions.dot(&shape).view());
                let expected = ridge_share(known, shape);
                assert!((share - expected).abs() < tolerance, "{share} {expected}");
            }
        }
    }

    #[test]
    fn held_out_shares_come_from_the_other_groups() {
        let all = shapes(6);
        let shares = Subspace::fit(all.view(), &[0, 0, 1, 1, 2, 2], 8).held_out_shares;
        assert_eq!(shares.len(), 6);
        for (row, share) in shares.into_iter().enumerate() {
            let others: Vec<_> = (0..6).filter(|other| other / 2 != row / 2).collect();
            let expected = ridge_share(all.select(Axis(0), &others).view(), all.row(row));
            assert!((share - expected).abs() < 1e-5, "{share} {expected}");
        }
    }
}
