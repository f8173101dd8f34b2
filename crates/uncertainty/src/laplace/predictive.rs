//! From a Gaussian over logits to probabilities.

use std::f64::consts::PI;

use ndarray::{Array2, Array3, ArrayView1, ArrayView2, Axis};

use super::curvature::Factor;
use crate::Result;

/// The covariance of each row's logits, in the cheapest form that is exact.
pub(super) enum Covariance {
    /// Variances `[rows, classes]` of independent logits.
    Independent(Array2<f64>),
    /// Variances `[rows, classes]` along one basis that all rows share.
    Rotated {
        basis: Array2<f64>,
        variances: Array2<f64>,
    },
    /// `[rows, classes, classes]`
    Dense(Array3<f64>),
}

pub(super) struct Moments {
    /// `[rows, classes]`
    pub mean: Array2<f64>,
    pub covariance: Covariance,
}

impl Moments {
    /// The variance of each logit, `[rows, classes]`.
    pub fn variances(&self) -> Array2<f64> {
        match &self.covariance {
            Covariance::Independent(variances) => variances.clone(),
            Covariance::Rotated { basis, variances } => variances.dot(&(basis * basis).t()),
            Covariance::Dense(dense) => Array2::from_shape_fn(self.mean.dim(), |(row, class)| {
                dense[[row, class, class]].max(0.0)
            }),
        }
    }

    /// Logits whose softmax is the mean probability, by the probit approximation (MacKay 1992).
    pub fn moderated(&self, variances: &Array2<f64>) -> Array2<f64> {
        &self.mean / variances.mapv(|variance| (1.0 + PI * variance / 8.0).sqrt())
    }

    /// Sampled logits `[draws, rows, classes]`, from standard normal values `[draws, classes]`.
    ///
    /// All rows share those values, so a row's draws do not depend on its place. They go through
    /// the symmetric square root, which does not depend on the signs that eigenvectors happen to get.
    pub fn draws(&self, normal: ArrayView2<f64>) -> Result<Array3<f64>> {
        let along = |basis: &Array2<f64>, variances: ArrayView1<f64>| {
            (normal.dot(basis) * variances.mapv(f64::sqrt)).dot(&basis.t())
        };
        let mut draws = Array3::zeros((normal.nrows(), self.mean.nrows(), self.mean.ncols()));
        for (row, mut draws) in draws.axis_iter_mut(Axis(1)).enumerate() {
            let noise = match &self.covariance {
                Covariance::Independent(variances) => &normal * &variances.row(row).mapv(f64::sqrt),
                Covariance::Rotated { basis, variances } => along(basis, variances.row(row)),
                Covariance::Dense(dense) => {
                    let factor = Factor::new(dense.index_axis(Axis(0), row))?;
                    along(&factor.basis, ArrayView1::from(&factor.values))
                }
            };
            draws.assign(&(noise + self.mean.row(row)));
        }
        Ok(draws)
    }
}
