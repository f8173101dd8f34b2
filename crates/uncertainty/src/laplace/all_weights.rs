//! Curvature of every layer, and the linearised predictive, from per-spectrum gradients.
//!
//! With normalisation frozen the spectra of a batch are independent, so one backward pass gives
//! each spectrum's own gradient at every layer's output. A weight's is that times the layer's input.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use ferulic_classifier::{Architecture, Component};
use ferulic_classifier::{Pass, Tap, TapKind, read_matrix, upload};
use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};

use super::curvature::{Block, Factor, accumulate, check_size};
use super::predictive::{Covariance, Moments};
use super::settings::Hessian;
use crate::ensemble::probabilities;
use crate::error::require;
use crate::{Error, Result};

/// One weight or bias. For one spectrum, its gradient is `inputᵀ · gradient`.
struct Site {
    /// `[rows, positions, inputs]`
    input: Tensor<3>,
    /// For each direction in the logits, `[rows, positions, outputs]`.
    gradients: Vec<Tensor<3>>,
    /// Whether it belongs to a linear or convolution layer, and so has Kronecker factors.
    factored: bool,
}

impl Site {
    fn shape(&self) -> [usize; 2] {
        [self.input.dims()[2], self.gradients[0].dims()[2]]
    }

    fn positions(&self) -> usize {
        self.input.dims()[1]
    }

    fn is_factored_by(&self, hessian: Hessian) -> bool {
        hessian == Hessian::Kron && self.factored
    }

    /// Whether the input factor is cheaper through the Gram matrix of `spectra` inputs.
    fn has_few_rows(&self, spectra: usize) -> bool {
        self.positions() == 1 && spectra < self.shape()[0]
    }
}

/// Every site, with gradients of each of `directions`: `[rows, classes]` weights on the logits.
fn sites(
    component: &Component,
    features: ArrayView2<f32>,
    directions: impl Iterator<Item = Array2<f64>>,
) -> Result<Vec<Site>> {
    let network = component.network().clone().train().no_grad();
    let input = component.input(features).autodiff();
    let mut layers: Vec<(TapKind, Tensor<3>, Vec<Tensor<3>>)> = Vec::new();
    for direction in directions {
        let mut pass = Pass::trace();
        let logits = network.forward(input.clone(), &mut pass);
        let mut tape = (logits * to_device(direction.view(), &input.device()))
            .sum()
            .backward();
        for (index, Tap { kind, input, probe }) in pass.into_taps().into_iter().enumerate() {
            if index == layers.len() {
                layers.push((kind, input, Vec::new()));
            }
            let gradient = probe
                .grad_remove(&mut tape)
                .ok_or_else(|| Error::Invalid("a layer has no gradient".into()))?;
            layers[index].2.push(gradient);
        }
    }
    Ok(layers
        .into_iter()
        .flat_map(|(kind, input, gradients)| weight_and_bias(kind, input, gradients))
        .collect())
}

fn weight_and_bias(kind: TapKind, input: Tensor<3>, gradients: Vec<Tensor<3>>) -> [Site; 2] {
    let [rows, positions, _] = input.dims();
    let ones = |positions| Tensor::ones([rows, positions, 1], &input.device());
    match kind {
        TapKind::Product => [
            Site {
                input: input.clone(),
                gradients: gradients.clone(),
                factored: true,
            },
            Site {
                input: ones(positions),
                gradients,
                factored: true,
            },
        ],
        TapKind::Scale => {
            let of_scale = gradients
                .iter()
                .map(|gradient| (gradient.clone() * input.clone()).sum_dim(1))
                .collect();
            let of_shift = gradients
                .into_iter()
                .map(|gradient| gradient.sum_dim(1))
                .collect();
            [of_scale, of_shift].map(|gradients| Site {
                input: ones(1),
                gradients,
                factored: false,
            })
        }
    }
}

fn to_device(matrix: ArrayView2<f64>, device: &Device) -> Tensor<2> {
    upload(
        matrix.iter().map(|&value| value as f32).collect(),
        matrix.dim().into(),
        device,
    )
}

/// The sites of one blank spectrum, which show the layers' sizes.
fn blank_sites(component: &Component) -> Result<Vec<Site>> {
    let architecture = component.architecture();
    require(
        matches!(architecture, Architecture::Mlp(_) | Architecture::Cnn(_)),
        || {
            format!(
                "Laplace over all weights covers the mlp and cnn, not the {}; use the last layer",
                architecture.kind()
            )
        },
    )?;
    let classes = component.network().head_parameters().1.dims()[0];
    let blank = Array2::zeros((1, component.transform().centre.len()));
    sites(
        component,
        blank.view(),
        std::iter::once(Array2::ones((1, classes))),
    )
}

pub(super) fn shapes(component: &Component) -> Result<Vec<[usize; 2]>> {
    Ok(blank_sites(component)?.iter().map(Site::shape).collect())
}

/// Rows in a batch, given that gradients are kept for every class.
pub(super) fn batch_size(component: &Component) -> Result<usize> {
    let classes = component.network().head_parameters().1.dims()[0];
    let elements = |site: &Site| {
        let [inputs, outputs] = site.shape();
        let jacobian = if site.positions() > 1 {
            inputs * outputs
        } else {
            0
        };
        (site.positions() * inputs).max(classes * jacobian.max(site.positions() * outputs))
    };
    let largest = blank_sites(component)?
        .iter()
        .map(elements)
        .max()
        .unwrap_or(1);
    Ok(component
        .device()
        .rows_that_fit(largest)
        .min(component.batch_size()))
}

/// The numbers in the curvature of all layers over `spectra` rows, unless they are too many.
pub(super) fn size(component: &Component, hessian: Hessian, spectra: usize) -> Result<u64> {
    let numbers = |site: &Site| match site.shape().map(|size| size as u64) {
        [inputs, outputs] if !site.is_factored_by(hessian) => inputs * outputs,
        [inputs, outputs] if site.has_few_rows(spectra) => {
            inputs * spectra as u64 + outputs * outputs
        }
        [inputs, outputs] => inputs * inputs + outputs * outputs,
    };
    let total: u64 = blank_sites(component)?.iter().map(numbers).sum();
    match hessian {
        Hessian::Diag => check_size(total, "use the last layer"),
        Hessian::Kron => check_size(
            total,
            "use the diag Hessian, the last layer, or fewer spectra",
        ),
        Hessian::Full => {
            check_size(total.saturating_pow(2), "use the kron or diag Hessian")?;
            Err(Error::Invalid(
                "the full Hessian covers the last layer only; use kron or diag for all weights"
                    .into(),
            ))
        }
    }
}

/// What is summed over batches for one site.
#[derive(Default)]
struct Sums {
    /// The diagonal of G, or else its output factor.
    curvature: Option<Array2<f64>>,
    /// The inputs' outer products, or the inputs themselves where they are few.
    inputs: Option<Array2<f64>>,
}

/// The curvature of all layers over `spectra` rows. Each batch's logits are handed to `observe`.
pub(super) fn fit<'a>(
    component: &Component,
    hessian: Hessian,
    spectra: usize,
    batches: impl Iterator<Item = CowArray<'a, f32, Ix2>>,
    mut observe: impl FnMut(Array2<f64>),
) -> Result<Vec<Block>> {
    let layout = blank_sites(component)?;
    let is_kron = |site: &Site| site.is_factored_by(hessian);
    let mut sums: Vec<Sums> = layout.iter().map(|_| Sums::default()).collect();
    for batch in batches {
        let logits = component.logits(batch.view())?;
        let p = probabilities(logits.view(), 1.0);
        observe(logits);
        // diag(p) − p pᵀ is the sum over classes c of s sᵀ, with s = √p_c (e_c − p).
        let root = |class| {
            Array2::from_shape_fn(p.dim(), |(row, k)| {
                p[[row, class]].sqrt() * (f64::from(k == class) - p[[row, k]])
            })
        };
        for (site, sums) in sites(component, batch.view(), (0..p.ncols()).map(root))?
            .into_iter()
            .zip(&mut sums)
        {
            match is_kron(&site) {
                true => add_factors(site, spectra, sums)?,
                false => accumulate(&mut sums.curvature, squared_gradients(site))?,
            }
        }
    }
    let block = |(site, sums): (&Site, Sums)| match (sums.curvature, sums.inputs) {
        (Some(diagonal), None) => Ok(Block::Diagonal(diagonal)),
        (Some(outputs), Some(inputs)) => Ok(Block::Kronecker {
            inputs: match site.has_few_rows(spectra) {
                true => Factor::of_few_rows(inputs.view())?,
                false => Factor::new((inputs / (spectra * site.positions()) as f64).view())?,
            },
            outputs: Factor::new(outputs.view())?,
        }),
        (None, _) => Err(Error::Invalid(
            "there are no spectra to calibrate on".into(),
        )),
    };
    layout.iter().zip(sums).map(block).collect()
}

/// Rows and positions as one dimension.
fn stacked(tensor: Tensor<3>) -> Tensor<2> {
    tensor.flatten(0, 1)
}

/// The exact diagonal of G for one batch, `[inputs, outputs]`.
fn squared_gradients(site: Site) -> Tensor<2> {
    if site.positions() == 1 {
        let squares = Tensor::cat(site.gradients, 1).square().sum_dim(1);
        return stacked(site.input).square().t().matmul(stacked(squares));
    }
    let input = site.input.swap_dims(1, 2);
    let squares = site
        .gradients
        .into_iter()
        .map(|gradient| input.clone().matmul(gradient).square().sum_dim(0));
    Tensor::cat(squares.collect(), 0).sum_dim(0).squeeze_dim(0)
}

/// For a convolution the input factor averages over patches, and the output factor sums over
/// positions (Grosse and Martens 2016).
fn add_factors(site: Site, spectra: usize, sums: &mut Sums) -> Result<()> {
    let few_rows = site.has_few_rows(spectra);
    let gradients = stacked(Tensor::cat(site.gradients, 0));
    accumulate(&mut sums.curvature, gradients.clone().t().matmul(gradients))?;
    let input = stacked(site.input);
    if !few_rows {
        return accumulate(&mut sums.inputs, input.clone().t().matmul(input));
    }
    let rows = read_matrix(input)?;
    let kept = sums
        .inputs
        .get_or_insert_with(|| Array2::zeros((0, rows.ncols())));
    kept.append(Axis(0), rows.view())
        .expect("every batch has the layer's width");
    Ok(())
}

/// A [`Block`] on the device.
pub(super) struct DeviceBlock {
    /// The bases of the input and output factors, if it has them.
    bases: Option<[Tensor<2>; 2]>,
    variances: Tensor<2>,
    prior_variance: f64,
}

impl DeviceBlock {
    pub fn new(block: &Block, prior_precision: f64, device: &Device) -> Self {
        let bases = match block {
            Block::Kronecker { inputs, outputs } => {
                Some([inputs, outputs].map(|factor| to_device(factor.basis.view(), device)))
            }
            Block::Diagonal(_) | Block::Full(_) => None,
        };
        Self {
            bases,
            variances: to_device(block.variances(prior_precision).view(), device),
            prior_variance: prior_precision.recip(),
        }
    }

    /// This block's share of `J Σ Jᵀ`, `[rows, classes, classes]`.
    fn covariance(&self, site: Site) -> Tensor<3> {
        let [rows, positions, inputs] = site.input.dims();
        let rotated = |tensor: Tensor<3>, side: usize| match &self.bases {
            Some(bases) => stacked(tensor).matmul(bases[side].clone()).reshape([
                rows,
                positions,
                bases[side].dims()[1],
            ]),
            None => tensor,
        };
        let input = rotated(site.input.clone(), 0);
        let gradients = site
            .gradients
            .into_iter()
            .map(|gradient| rotated(gradient, 1));
        let (jacobians, variances) = if positions == 1 {
            let squares = stacked(input).square();
            let mut variances = squares.clone().matmul(self.variances.clone());
            if squares.dims()[1] < inputs {
                // Outside a thin basis there is no curvature, so the prior's variance remains.
                let outside =
                    (stacked(site.input).square().sum_dim(1) - squares.sum_dim(1)).clamp_min(0.0);
                variances = variances + outside * self.prior_variance;
            }
            (
                Tensor::cat(gradients.collect(), 1),
                variances.unsqueeze_dim::<3>(1),
            )
        } else {
            let count = self.variances.shape().num_elements();
            let jacobian = |gradient| {
                input
                    .clone()
                    .swap_dims(1, 2)
                    .matmul(gradient)
                    .reshape([rows, 1, count])
            };
            (
                Tensor::cat(gradients.map(jacobian).collect(), 1),
                self.variances.clone().reshape([1, 1, count]),
            )
        };
        (jacobians.clone() * variances).matmul(jacobians.swap_dims(1, 2))
    }
}

/// The logits' mean and covariance for one batch.
pub(super) fn moments(
    component: &Component,
    blocks: &[DeviceBlock],
    features: ArrayView2<f32>,
) -> Result<Moments> {
    let mean = component.logits(features)?;
    let (rows, classes) = mean.dim();
    let one_hot = |class| Array2::from_shape_fn((rows, classes), |(_, k)| f64::from(k == class));
    let shares = blocks
        .iter()
        .zip(sites(component, features, (0..classes).map(one_hot))?);
    let zeros = Tensor::zeros([rows, classes, classes], component.device().burn());
    let covariance =
        read_matrix(shares.fold(zeros, |sum, (block, site)| sum + block.covariance(site)))?;
    let covariance = covariance
        .into_shape_with_order((rows, classes, classes))
        .expect("a square for each row");
    Ok(Moments {
        mean,
        covariance: Covariance::Dense(covariance),
    })
}
