//! Curvature of the linear head, and the covariance of the logits that follows from it.

use burn::tensor::{Tensor, activation};
use ferulic_classifier::Component;
use ferulic_classifier::{Pass, read_matrix};
use ndarray::{Array2, Array3, ArrayView2, Axis, CowArray, Ix2, concatenate, s};

use super::curvature::{Block, Factor, accumulate, check_size};
use super::predictive::{Covariance, Moments};
use super::settings::Hessian;
use crate::{Error, Result};

/// The shapes `[inputs, outputs]` of the blocks that `hessian` has.
pub(super) fn shapes(component: &Component, hessian: Hessian) -> Vec<[usize; 2]> {
    let [inputs, classes] = component.network().head_parameters().0.dims();
    match hessian {
        Hessian::Full => vec![[inputs + 1, classes]],
        Hessian::Diag | Hessian::Kron => vec![[inputs, classes], [1, classes]],
    }
}

/// The numbers in the head's curvature, unless they are too many.
pub(super) fn size(component: &Component, hessian: Hessian) -> Result<u64> {
    let [inputs, classes] = component
        .network()
        .head_parameters()
        .0
        .dims()
        .map(|size| size as u64);
    match hessian {
        Hessian::Diag => Ok((inputs + 1) * classes),
        Hessian::Kron => check_size(inputs.pow(2) + 2 * classes.pow(2), "use the diag Hessian"),
        Hessian::Full => check_size(
            ((inputs + 1) * classes).saturating_pow(2),
            "use the kron or diag Hessian",
        ),
    }
}

pub(super) fn squared_norm(component: &Component) -> Result<f64> {
    let (weight, bias) = component.network().head_parameters();
    Ok(read_matrix(weight)?
        .iter()
        .chain(&read_matrix(bias)?)
        .map(|value| value * value)
        .sum())
}

/// The head's curvature summed over `batches`. Each batch's logits are handed to `observe`.
pub(super) fn fit<'a>(
    component: &Component,
    hessian: Hessian,
    batches: impl Iterator<Item = CowArray<'a, f32, Ix2>>,
    mut observe: impl FnMut(Array2<f64>),
) -> Result<Vec<Block>> {
    let [inputs, classes] = component.network().head_parameters().0.dims();
    let (mut first, mut second, mut rows) = (None, None, 0);
    for batch in batches {
        let count = batch.nrows();
        rows += count;
        let input = component.head_input(batch.view());
        let logits = component
            .network()
            .head(input.clone(), &mut Pass::predict());
        observe(read_matrix(logits.clone())?);
        let input = input.reshape([count, inputs]);
        let p = activation::softmax(logits, 1);
        let with_one =
            |input: Tensor<2>| Tensor::cat(vec![input, Tensor::ones([count, 1], &p.device())], 1);
        match hessian {
            Hessian::Diag => {
                let variances = p.clone() * (p.ones_like() - p.clone());
                accumulate(&mut first, with_one(input.square()).t().matmul(variances))?;
            }
            Hessian::Kron => {
                accumulate(&mut first, input.clone().t().matmul(input))?;
                accumulate(&mut second, p.clone().t().matmul(p))?;
            }
            Hessian::Full => {
                let products = with_one(input).unsqueeze_dim::<3>(2) * p.clone().unsqueeze_dim(1);
                let products = products.reshape([count, (inputs + 1) * classes]);
                accumulate(&mut first, products.clone().t().matmul(products))?;
            }
        }
    }
    let no_rows = || Error::Invalid("there are no spectra to calibrate on".into());
    let first = first.ok_or_else(no_rows)?;
    Ok(match hessian {
        Hessian::Diag => {
            let (weight, bias) = first.view().split_at(Axis(0), inputs);
            vec![
                Block::Diagonal(weight.to_owned()),
                Block::Diagonal(bias.to_owned()),
            ]
        }
        Hessian::Kron => {
            let outputs =
                Factor::new(softmax_curvature(second.ok_or_else(no_rows)?, classes).view())?;
            let inputs = Factor::new((first / rows as f64).view())?;
            vec![
                Block::Kronecker {
                    inputs,
                    outputs: outputs.clone(),
                },
                Block::Kronecker {
                    inputs: Factor::unit(),
                    outputs,
                },
            ]
        }
        Hessian::Full => vec![Block::Full(Factor::new(
            softmax_curvature(first, classes).view(),
        )?)],
    })
}

/// Turns sums of `c·p pᵀ`, in tiles of `classes` squared, into sums of `c·(diag(p) − p pᵀ)`.
///
/// Each diagonal entry is taken as the sum of its row's other entries. Subtracting `p²` from `p` in
/// f32 instead would leave a spurious curvature along the one direction that softmax ignores.
fn softmax_curvature(mut products: Array2<f64>, classes: usize) -> Array2<f64> {
    for (index, mut row) in products.rows_mut().into_iter().enumerate() {
        for mut tile_row in row.exact_chunks_mut(classes) {
            tile_row[index % classes] = 0.0;
            let others = tile_row.sum();
            tile_row.mapv_inplace(|value| -value);
            tile_row[index % classes] = others;
        }
    }
    products
}

/// One batch, as the head sees it.
pub(super) struct HeadInput {
    /// `[rows, inputs]`
    values: Array2<f64>,
    squares: Array2<f64>,
    logits: Array2<f64>,
}

impl HeadInput {
    pub fn new(component: &Component, features: ArrayView2<f32>) -> Result<Self> {
        let input = component.head_input(features);
        let logits = read_matrix(
            component
                .network()
                .head(input.clone(), &mut Pass::predict()),
        )?;
        let values = read_matrix(input)?;
        Ok(Self {
            squares: &values * &values,
            values,
            logits,
        })
    }

    /// The logits' mean and covariance.
    pub fn moments(&self, blocks: &[Block], prior_precision: f64) -> Moments {
        let variances = |squares: &Array2<f64>| {
            squares.dot(&blocks[0].variances(prior_precision))
                + blocks[1].variances(prior_precision)
        };
        let covariance = match &blocks[0] {
            Block::Diagonal(_) => Covariance::Independent(variances(&self.squares)),
            // The weight and the bias share their output factor, so their variances add along its basis.
            Block::Kronecker { inputs, outputs } => Covariance::Rotated {
                basis: outputs.basis.clone(),
                variances: variances(
                    &self
                        .values
                        .dot(&inputs.basis)
                        .mapv_into(|value| value * value),
                ),
            },
            Block::Full(factor) => Covariance::Dense(full_covariance(
                factor,
                prior_precision,
                self.values.clone(),
                self.logits.ncols(),
            )),
        };
        Moments {
            mean: self.logits.clone(),
            covariance,
        }
    }
}

/// `[rows, classes, classes]`.
fn full_covariance(
    factor: &Factor,
    prior_precision: f64,
    input: Array2<f64>,
    classes: usize,
) -> Array3<f64> {
    let rows = input.nrows();
    let input = concatenate![Axis(1), input, Array2::ones((rows, 1))];
    let deviations: ndarray::Array1<f64> = factor
        .values
        .iter()
        .map(|value| (value + prior_precision).sqrt().recip())
        .collect();
    // Each logit's Jacobian in the eigenbasis, in units of posterior deviation.
    let mut jacobians = Array3::zeros((rows, classes, deviations.len()));
    for class in 0..classes {
        let weights_of_class = factor.basis.slice(s![class..;classes, ..]);
        jacobians
            .index_axis_mut(Axis(1), class)
            .assign(&(input.dot(&weights_of_class) * &deviations));
    }
    let mut covariance = Array3::zeros((rows, classes, classes));
    for (mut covariance, jacobian) in covariance.outer_iter_mut().zip(jacobians.outer_iter()) {
        covariance.assign(&jacobian.dot(&jacobian.t()));
    }
    covariance
}
