use burn::module::{Module, Param};
use burn::tensor::Tensor;

use super::BatchNorm;
use crate::ops::{ConvolutionStep, Epilogue, Mask};
use crate::pass::{Pass, TapKind};
use crate::weights::{Init, Source};
use crate::{Result, ops};

/// A convolution along m/z, padded by half its kernel on each side.
#[derive(Module, Debug)]
pub(crate) struct Convolution {
    /// `[kernel, inputs, outputs]`
    weight: Param<Tensor<3>>,
    bias: Option<Param<Tensor<1>>>,
    stride: usize,
}

impl Convolution {
    /// Without a bias; `shape` is `[kernel, inputs, outputs]`.
    pub fn new(source: &mut Source, path: &str, shape: [usize; 3], stride: usize) -> Result<Self> {
        let init = Init::for_fan_in(shape[0] * shape[1]);
        Ok(Self {
            weight: source.parameter(&format!("{path}.weight"), shape, init)?,
            bias: None,
            stride,
        })
    }

    pub fn with_bias(self, source: &mut Source, path: &str) -> Result<Self> {
        let [kernel, inputs, outputs] = self.weight.dims();
        let bias = source.parameter(
            &format!("{path}.bias"),
            [outputs],
            Init::for_fan_in(kernel * inputs),
        )?;
        Ok(Self {
            bias: Some(bias),
            ..self
        })
    }

    /// With frozen statistics, ReLU, pooling and dropout, as part of a stack.
    pub fn step(&self, norm: &BatchNorm, pool: usize, mask: Option<Mask>) -> ConvolutionStep {
        ConvolutionStep {
            weight: self.weight.val(),
            bias: self.bias.as_ref().map(Param::val),
            affine: norm.frozen(),
            pool,
            mask,
        }
    }

    /// Convolves, then normalises. With frozen statistics the two are one operation.
    pub fn forward(
        &self,
        input: Tensor<3>,
        norm: &BatchNorm,
        then: Epilogue,
        pass: &mut Pass,
    ) -> Tensor<3> {
        let (weight, bias) = (self.weight.val(), self.bias.as_ref().map(Param::val));
        if !pass.is_training() && !pass.is_tracing() {
            return ops::conv1d_scale_shift(input, weight, bias, self.stride, norm.frozen(), then);
        }
        let output = ops::conv1d(input.clone(), weight, bias, self.stride);
        let [kernel, ..] = self.weight.dims();
        let patches = || ops::patches(input.without_autodiff(), kernel, self.stride);
        norm.forward(pass.tap(TapKind::Product, patches, output), then, pass)
    }
}
