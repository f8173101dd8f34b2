//! One fitted network with its input transform.

use burn::module::Module;
use burn::tensor::Tensor;
use ndarray::{Array2, ArrayView2, Axis, aview_mut1, s};
use rayon::prelude::*;

use crate::networks::Network;
use crate::pass::Pass;
use crate::transform::{Transform, rows_of};
use crate::weights::{read_matrix, upload};
use crate::{Architecture, Device, Error, Result};

/// Larger batches gain nothing on a CPU, and hold more memory.
const MOST_CPU_ROWS: usize = 512;

/// One fitted network of a [`Classifier`](crate::Classifier). Features given to it must have passed
/// that classifier's `check`.
#[derive(Clone, Debug)]
pub struct Member {
    architecture: Architecture,
    network: Network,
    transform: Transform,
    temperature: f64,
    device: Device,
}

impl Member {
    /// The kind and sizes of its network.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// What its logits are divided by.
    pub fn temperature(&self) -> f64 {
        self.temperature
    }

    /// The numbers in its network, running statistics included.
    pub fn parameter_count(&self) -> usize {
        self.network.num_params()
    }

    pub(crate) fn width(&self) -> usize {
        self.transform.centre.len()
    }

    pub(crate) fn class_count(&self) -> usize {
        self.network.head_parameters().1.dims()[0]
    }

    /// The same member on another device.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let shape = [self.width(), self.class_count()];
        let network =
            Network::from_weights(&self.architecture, shape, self.network.weights()?, device)?;
        Ok(Self {
            network,
            device: device.clone(),
            ..self.clone()
        })
    }

    /// A member at temperature 1. The network must be of that architecture, and on that device.
    pub fn new(
        architecture: Architecture,
        network: Network,
        transform: Transform,
        device: &Device,
    ) -> Result<Self> {
        transform.validate()?;
        Ok(Self {
            architecture,
            network,
            transform,
            temperature: 1.0,
            device: device.clone(),
        })
    }

    /// The same member, with its logits divided by `temperature`.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        match temperature.is_normal() && temperature > 0.0 {
            true => Ok(Self {
                temperature,
                ..self
            }),
            false => Err(Error::Inconsistent(format!(
                "its temperature, {temperature}, is not a positive number"
            ))),
        }
    }

    /// Its network.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// What is done to features before the network.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// Where it runs.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Rows in a batch whose largest tensor fits the device.
    pub fn batch_size(&self) -> usize {
        let rows = self
            .device
            .rows_that_fit(self.architecture.cost(self.width()).elements);
        if self.device.is_gpu() {
            rows
        } else {
            rows.min(MOST_CPU_ROWS)
        }
    }

    /// Rows that [`Network::sample`] or a prediction can take together. On the CPU a CNN then holds
    /// only its dense layer's input, and more rows share each reading of that layer's weights.
    pub fn frozen_batch_size(&self) -> usize {
        match &self.architecture {
            Architecture::Cnn(config) if !self.device.is_gpu() => {
                let elements = config.flattened(self.width()).max(self.width());
                self.device.rows_that_fit(elements).min(MOST_CPU_ROWS)
            }
            _ => self.batch_size(),
        }
    }

    /// The transformed features, on the device.
    pub fn input(&self, features: ArrayView2<f32>) -> Tensor<2> {
        let mut values = vec![0.0; features.len()];
        let rows = values.par_chunks_mut(features.ncols()).with_min_len(16);
        rows.enumerate().for_each(|(row, values)| {
            match features.row(row).as_slice() {
                Some(row) => values.copy_from_slice(row),
                None => aview_mut1(values).assign(&features.row(row)),
            }
            self.transform.apply(values);
        });
        upload(
            values,
            [features.nrows(), features.ncols()],
            self.device.burn(),
        )
    }

    /// The head's input for one batch, `[rows, 1, head inputs]`.
    pub fn head_input(&self, features: ArrayView2<f32>) -> Tensor<3> {
        self.network
            .head_input(self.input(features), &mut Pass::predict())
    }

    /// Logits before the temperature, `[rows, classes]`.
    pub fn logits(&self, features: ArrayView2<f32>) -> Result<Array2<f64>> {
        Ok(logits_of_each(std::slice::from_ref(self), features)?.swap_remove(0))
    }

    /// Logits of chosen rows, gathered a batch at a time so that the features are never copied whole.
    pub fn logits_of(&self, features: ArrayView2<f32>, rows: &[usize]) -> Result<Array2<f64>> {
        let mut logits = Array2::zeros((0, self.class_count()));
        for rows in rows.chunks(self.batch_size()) {
            let batch = self.logits(rows_of(features, rows).view())?;
            logits
                .append(Axis(0), batch.view())
                .map_err(|error| Error::Device(error.to_string()))?;
        }
        Ok(logits)
    }
}

/// Each member's logits `[rows, classes]`. A batch is read back once, for all members together.
pub(crate) fn logits_of_each(
    members: &[Member],
    features: ArrayView2<f32>,
) -> Result<Vec<Array2<f64>>> {
    let size = members
        .iter()
        .map(Member::frozen_batch_size)
        .min()
        .unwrap_or(1);
    let run = |batch: &ArrayView2<f32>| {
        let forward = |member: &Member| {
            (member.network).forward(member.input(batch.view()), &mut Pass::predict())
        };
        read_matrix(Tensor::cat(members.iter().map(forward).collect(), 0))
    };
    let batches: Vec<_> = features.axis_chunks_iter(Axis(0), size).collect();
    // One spectrum's operations are too short to share out, so threads then take whole spectra.
    let results: Vec<_> = match size == 1 && !members[0].device.is_gpu() {
        true => batches.par_iter().map(run).collect::<Result<_>>()?,
        false => batches.iter().map(run).collect::<Result<_>>()?,
    };
    let mut logits =
        vec![Array2::zeros((features.nrows(), members[0].class_count())); members.len()];
    for (result, first) in results.iter().zip((0..).step_by(size)) {
        let rows = result.nrows() / members.len();
        for (logits, part) in logits
            .iter_mut()
            .zip(result.axis_chunks_iter(Axis(0), rows))
        {
            logits.slice_mut(s![first..first + rows, ..]).assign(&part);
        }
    }
    Ok(logits)
}
