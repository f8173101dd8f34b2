use burn::module::{Module, Param};
use burn::tensor::Tensor;

use crate::pass::{Pass, TapKind};
use crate::weights::{Init, Source};
use crate::{Result, ops};

/// An affine map of the channels at each position.
#[derive(Module, Debug)]
pub(crate) struct Linear {
    /// `[inputs, outputs]`
    pub weight: Param<Tensor<2>>,
    pub bias: Param<Tensor<1>>,
}

impl Linear {
    pub fn new(source: &mut Source, path: &str, inputs: usize, outputs: usize) -> Result<Self> {
        Self::with_init(source, path, [inputs, outputs], Init::for_fan_in(inputs))
    }

    pub fn with_init(
        source: &mut Source,
        path: &str,
        [inputs, outputs]: [usize; 2],
        init: Init,
    ) -> Result<Self> {
        Ok(Self {
            weight: source.parameter(&format!("{path}.weight"), [inputs, outputs], init)?,
            bias: source.parameter(&format!("{path}.bias"), [outputs], init)?,
        })
    }

    pub fn forward(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let output = ops::linear(input.clone(), self.weight.val(), self.bias.val());
        pass.tap(TapKind::Product, || input, output)
    }
}
