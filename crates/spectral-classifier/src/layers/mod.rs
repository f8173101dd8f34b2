//! Layers with parameters. Their field names are the tensor names of the model file.

mod convolution;
mod linear;
mod normalisation;

pub(crate) use convolution::Convolution;
pub(crate) use linear::Linear;
pub(crate) use normalisation::{BatchNorm, LayerNorm, MOMENTUM};
