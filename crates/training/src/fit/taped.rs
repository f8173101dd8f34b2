//! A step through Burn's tape: for any network on any device, with clipping, sharpness-aware
//! minimisation and a frozen backbone.

use std::ops::Range;

use burn::module::Module;
use burn::tensor::Tensor;
use ferulic_classifier::{AdamW, Network, Pass, Step, gradient_length, read_values, upload};
use ferulic_classifier::{Architecture, Device};
use ferulic_kernels::CrossEntropy;

use super::batches::Batch;
use super::loss::summed_loss;
use crate::{Result, Settings};

type Gradients = Vec<Option<Tensor<1>>>;

/// What one member's steps have in common.
pub(super) struct Objective<'a> {
    pub settings: &'a Settings,
    pub architecture: &'a Architecture,
    /// The output's columns for each target.
    pub targets: Vec<Range<usize>>,
    /// The setting, as scaled for these data.
    pub group_lasso: f64,
    pub features: usize,
    /// Of the largest batch.
    pub most_rows: usize,
    pub device: &'a Device,
}

impl Objective<'_> {
    pub fn loss(&self) -> CrossEntropy<'_> {
        CrossEntropy {
            targets: &self.targets,
            focal_gamma: self.settings.loss.focal_gamma as f32,
        }
    }
}

/// A network on the tape.
pub(super) struct Taped {
    pub network: Network,
    pub optimiser: AdamW,
    /// Each step's mean loss. They stay on the device, so that a GPU does not wait at every step.
    losses: Vec<Tensor<1>>,
}

impl Taped {
    pub fn new(network: Network, optimiser: AdamW) -> Self {
        Self {
            network: network.train(),
            optimiser,
            losses: Vec::new(),
        }
    }

    pub fn step(mut self, objective: &Objective, batch: &Batch, mut step: Step, seed: u64) -> Self {
        let (schedule, device) = (&objective.settings.training, objective.device);
        let rows = batch.rows.len();
        let data = [batch.inputs().to_vec(), batch.shares.clone()].map(|values| {
            let shape = [rows, values.len() / rows];
            upload(values, shape, device.burn())
        });
        let (loss, mut gradients, pass) = differentiate(objective, &self.network, &data, seed);
        self.losses.push(loss * step.gradient_scale);
        if schedule.sam_radius > 0.0 {
            let factor = inverse_length(&gradients) * schedule.sam_radius;
            let uphill =
                (self.network.clone()).with_values(|index, value| match gradients[index].take() {
                    Some(gradient) => value + gradient * factor.clone(),
                    None => value,
                });
            gradients = differentiate(objective, &uphill, &data, seed).1;
        }
        if schedule.gradient_clip > 0.0 {
            let factor = inverse_length(&gradients) * schedule.gradient_clip;
            let factor = factor.clamp_max(step.gradient_scale);
            // The CPU's optimiser scales for free, but a GPU would have to stop to send the factor.
            if device.is_gpu() {
                let scaled = |gradient: Option<_>| Some(gradient? * factor.clone());
                (gradients, step.gradient_scale) =
                    (gradients.into_iter().map(scaled).collect(), 1.0);
            } else {
                step.gradient_scale = factor.into_scalar();
            }
        }
        self.network =
            (self.optimiser.step(self.network, gradients, step)).with_statistics_of(pass);
        self
    }

    /// The sum of the steps' mean losses since the last call.
    pub fn take_loss(&mut self) -> Result<f64> {
        let losses = read_values(Tensor::cat(std::mem::take(&mut self.losses), 0))?;
        Ok(losses.into_iter().map(f64::from).sum())
    }
}

/// The summed loss and its gradients.
fn differentiate(
    objective: &Objective,
    network: &Network,
    [inputs, shares]: &[Tensor<2>; 2],
    seed: u64,
) -> (Tensor<1>, Gradients, Pass) {
    let mut pass = Pass::train(seed);
    let logits = if objective.settings.fine_tuning.head_only {
        let (backbone, frozen) = (network.valid(), &mut Pass::predict());
        let head_input = backbone.body(backbone.prefix(inputs.clone(), frozen), frozen);
        network.head(head_input.autodiff(), &mut pass)
    } else {
        network.forward(inputs.clone().autodiff(), &mut pass)
    };
    let loss = summed_loss(logits, shares.clone().autodiff(), objective.loss());
    (
        loss.clone().without_autodiff(),
        network.gradients(loss),
        pass,
    )
}

fn inverse_length(gradients: &Gradients) -> Tensor<1> {
    gradient_length(gradients).clamp_min(1e-12).recip()
}
