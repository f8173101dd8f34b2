//! The generalised Gauss-Newton matrix G of one group of parameters, in the form that is kept.

use faer::{Mat, Side};
use ndarray::{Array2, ArrayView2, Axis};

use crate::{Error, Result};

/// 512 MB of f64 for one network; it also keeps an eigendecomposition within minutes.
const MOST_NUMBERS: u64 = 1 << 26;

/// A symmetric matrix as `basis · diag(values) · basisᵀ`. A basis with fewer columns than rows
/// leaves out directions whose eigenvalue is 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// Orthonormal columns.
    pub basis: Array2<f64>,
    /// Eigenvalues, none below 0.
    pub values: Vec<f64>,
}

impl Factor {
    pub(super) fn new(matrix: ArrayView2<f64>) -> Result<Self> {
        let size = matrix.nrows();
        let eigen = Mat::from_fn(size, size, |row, column| matrix[[row, column]])
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| {
                Error::Invalid("the curvature's eigendecomposition did not converge".into())
            })?;
        Ok(Self {
            basis: Array2::from_shape_fn((size, size), |index| eigen.U()[index]),
            // The matrix is positive semi-definite; rounding alone makes a value negative.
            values: (0..size).map(|index| eigen.S()[index].max(0.0)).collect(),
        })
    }

    /// The mean outer product of fewer rows than columns, through their smaller Gram matrix.
    pub(super) fn of_few_rows(rows: ArrayView2<f64>) -> Result<Self> {
        let count = rows.nrows() as f64;
        let gram = Self::new((rows.dot(&rows.t()) / count).view())?;
        let negligible = 1e-10 * gram.values.iter().copied().fold(0.0, f64::max);
        let kept: Vec<usize> = (0..gram.values.len())
            .filter(|&index| gram.values[index] > negligible)
            .collect();
        if kept.is_empty() {
            return Ok(Self {
                basis: Array2::zeros((rows.ncols(), 1)),
                values: vec![0.0],
            });
        }
        let values: Vec<f64> = kept.iter().map(|&index| gram.values[index]).collect();
        let lengths: ndarray::Array1<f64> =
            values.iter().map(|value| (count * value).sqrt()).collect();
        Ok(Self {
            basis: rows.t().dot(&gram.basis.select(Axis(1), &kept)) / lengths,
            values,
        })
    }

    /// The input factor of a bias, whose only input is 1.
    pub(super) fn unit() -> Self {
        Self {
            basis: Array2::ones((1, 1)),
            values: vec![1.0],
        }
    }

    fn is_sound(&self) -> bool {
        (1..=self.basis.nrows()).contains(&self.values.len())
            && self.basis.ncols() == self.values.len()
            && self.basis.iter().all(|value| value.is_finite())
            && self.values.iter().all(is_curvature)
    }

    fn is_complete(&self) -> bool {
        self.is_sound() && self.basis.is_square()
    }
}

fn is_curvature(value: &f64) -> bool {
    (0.0..f64::INFINITY).contains(value)
}

/// G for one weight `[inputs, outputs]`; a bias has one input.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Its diagonal, in the weight's shape.
    Diagonal(Array2<f64>),
    /// `inputs ⊗ outputs` (Martens and Grosse 2015).
    Kronecker {
        /// The mean outer product of the layer's inputs.
        inputs: Factor,
        /// The summed curvature of its outputs.
        outputs: Factor,
    },
    /// All of it, for the head's weight with its bias as a last row, in row-major order.
    Full(Factor),
}

impl Block {
    /// G's eigenvalues, without the zeros that a thin factor leaves out.
    pub(super) fn eigenvalues(&self) -> Array2<f64> {
        match self {
            Self::Diagonal(values) => values.clone(),
            Self::Kronecker { inputs, outputs } => Array2::from_shape_fn(
                (inputs.values.len(), outputs.values.len()),
                |(input, output)| inputs.values[input] * outputs.values[output],
            ),
            Self::Full(factor) => ndarray::Array1::from(factor.values.clone()).insert_axis(Axis(0)),
        }
    }

    /// The posterior variance along each eigenvector.
    pub(super) fn variances(&self, prior_precision: f64) -> Array2<f64> {
        self.eigenvalues()
            .mapv_into(|value| 1.0 / (value + prior_precision))
    }

    /// Whether it is a valid curvature of a weight of this shape.
    pub(super) fn fits(&self, [rows, columns]: [usize; 2]) -> bool {
        match self {
            Self::Diagonal(values) => {
                values.dim() == (rows, columns) && values.iter().all(is_curvature)
            }
            Self::Kronecker { inputs, outputs } => {
                inputs.is_sound()
                    && outputs.is_complete()
                    && [inputs.basis.nrows(), outputs.basis.nrows()] == [rows, columns]
            }
            Self::Full(factor) => factor.is_complete() && factor.values.len() == rows * columns,
        }
    }
}

/// Refuses a curvature of this many numbers, before anything is allocated.
pub(super) fn check_size(numbers: u64, remedy: &'static str) -> Result<u64> {
    match numbers <= MOST_NUMBERS {
        true => Ok(numbers),
        false => Err(Error::TooLarge {
            numbers,
            limit: MOST_NUMBERS,
            remedy,
        }),
    }
}

/// Adds a batch's sum, made on the device in f32, to a total in f64.
pub(super) fn accumulate(
    total: &mut Option<Array2<f64>>,
    batch: burn::tensor::Tensor<2>,
) -> Result<()> {
    let batch = ferulic_classifier::read_matrix(batch)?;
    *total = Some(match total.take() {
        Some(total) => total + batch,
        None => batch,
    });
    Ok(())
}
