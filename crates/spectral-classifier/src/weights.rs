//! Where a network's numbers come from, and how they move between the host and the device.

use std::collections::BTreeMap;

use burn::module::Param;
use burn::tensor::{Device, Tensor, TensorData};
use ndarray::{Array2, ArrayD};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::{Error, Result};

/// 2 GB of weights; training needs four times that.
const MOST_PARAMETERS: usize = 500_000_000;

/// A network's tensors, by their path in the module tree, such as `backbone.blocks.0.linear.weight`.
pub type Weights = BTreeMap<String, ArrayD<f32>>;

/// How a tensor of a new network is filled.
#[derive(Clone, Copy)]
pub(crate) enum Init {
    Constant(f32),
    /// Uniform between minus and plus this bound.
    Uniform(f32),
}

impl Init {
    /// PyTorch's default for linear and convolution layers.
    pub fn for_fan_in(inputs: usize) -> Self {
        Self::Uniform((inputs as f32).sqrt().recip())
    }
}

pub(crate) enum Origin {
    Random(Box<ChaCha8Rng>),
    Stored(Weights),
}

/// Hands each layer its tensors as it is built, so new and loaded networks share one constructor.
pub(crate) struct Source<'a> {
    origin: Origin,
    device: &'a Device,
    parameters: usize,
}

impl<'a> Source<'a> {
    pub fn new(origin: Origin, device: &'a Device) -> Self {
        Self {
            origin,
            device,
            parameters: 0,
        }
    }

    pub fn parameter<const D: usize>(
        &mut self,
        path: &str,
        shape: [usize; D],
        init: Init,
    ) -> Result<Param<Tensor<D>>> {
        let count = shape
            .iter()
            .fold(1, |count: usize, &size| count.saturating_mul(size));
        self.parameters = self.parameters.saturating_add(count);
        if self.parameters > MOST_PARAMETERS {
            return Err(Error::Setting {
                name: "network",
                problem: format!(
                    "layer `{path}` of shape {shape:?} takes it past {MOST_PARAMETERS} parameters; make it smaller"
                ),
            });
        }
        let values = match (&mut self.origin, init) {
            (Origin::Stored(weights), _) => take(weights, path, &shape)?,
            (Origin::Random(_), Init::Constant(value)) => vec![value; count],
            (Origin::Random(generator), Init::Uniform(bound)) => (0..count)
                .map(|_| (2.0 * generator.random::<f32>() - 1.0) * bound)
                .collect(),
        };
        Ok(Param::from_tensor(upload(values, shape, self.device)))
    }

    /// Refuses stored tensors that no layer took.
    pub fn finish(self) -> Result<()> {
        match self.origin {
            Origin::Stored(weights) => match weights.keys().next() {
                Some(path) => Err(Error::Weights(format!("no layer takes `{path}`"))),
                None => Ok(()),
            },
            Origin::Random(_) => Ok(()),
        }
    }
}

fn take(weights: &mut Weights, path: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let array = weights
        .remove(path)
        .ok_or_else(|| Error::Weights(format!("`{path}` is missing")))?;
    if array.shape() != shape {
        return Err(Error::Weights(format!(
            "`{path}` has shape {:?}, not {shape:?}",
            array.shape()
        )));
    }
    let values = match array.is_standard_layout() {
        true => {
            let count = array.len();
            let (mut values, start) = array.into_raw_vec_and_offset();
            values.drain(..start.unwrap_or(0));
            values.truncate(count);
            values
        }
        false => array.iter().copied().collect(),
    };
    match all_finite(&values) {
        true => Ok(values),
        false => Err(Error::Weights(format!(
            "`{path}` holds a value that is not finite"
        ))),
    }
}

/// Without an early exit, so that the loop vectorises.
pub(crate) fn all_finite(values: &[f32]) -> bool {
    values
        .iter()
        .fold(true, |finite, value| finite & value.is_finite())
}

/// Puts row-major values on the device.
pub fn upload<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Reads a tensor back, in row-major order.
pub fn read_values<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    let read = |tensor: Tensor<D>| {
        (tensor.try_into_vec_as::<f32>()).map_err(|error| Error::Device(error.to_string()))
    };
    #[cfg(feature = "gpu")]
    if let Some(gpu) = crate::gpu::Gpu::behind(tensor.device()) {
        return gpu.read(|| read(tensor));
    }
    read(tensor)
}

/// Reads a tensor back as an f64 matrix whose columns are its last dimension.
pub fn read_matrix<const D: usize>(tensor: Tensor<D>) -> Result<Array2<f64>> {
    let columns = tensor.dims()[D - 1];
    let values = read_values(tensor)?;
    if !all_finite(&values) {
        return Err(Error::Overflow);
    }
    let shape = (values.len() / columns, columns);
    Array2::from_shape_vec(shape, values.into_iter().map(f64::from).collect())
        .map_err(|error| Error::Device(error.to_string()))
}
