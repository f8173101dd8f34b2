use burn::module::{Module, Param};
use burn::tensor::Tensor;

use crate::Result;
use crate::ops::{self, Epilogue, NORM_EPSILON};
use crate::pass::{Pass, TapKind};
use crate::weights::{Init, Source};

/// The share of each batch in the running statistics, as in PyTorch.
pub(crate) const MOMENTUM: f32 = 0.1;

/// Batch normalisation (Ioffe and Szegedy 2015).
///
/// Unlike Burn's, it has no state that a forward pass can change: in training it leaves its new
/// running statistics in the [`Pass`]. So predicting cannot alter a model, and clones share nothing.
#[derive(Module, Debug)]
pub(crate) struct BatchNorm {
    scale: Param<Tensor<1>>,
    shift: Param<Tensor<1>>,
    mean: Param<Tensor<1>>,
    variance: Param<Tensor<1>>,
}

impl BatchNorm {
    pub fn new(source: &mut Source, path: &str, channels: usize) -> Result<Self> {
        let mut constant = |name, value| {
            source.parameter(&format!("{path}.{name}"), [channels], Init::Constant(value))
        };
        Ok(Self {
            scale: constant("scale", 1.0)?,
            shift: constant("shift", 0.0)?,
            mean: constant("mean", 0.0)?.set_require_grad(false),
            variance: constant("variance", 1.0)?.set_require_grad(false),
        })
    }

    pub fn forward(&self, input: Tensor<3>, then: Epilogue, pass: &mut Pass) -> Tensor<3> {
        if pass.is_training() {
            return self.forward_with_batch_statistics(input, then, pass);
        }
        let [scale, shift] = self.frozen();
        if !pass.is_tracing() {
            return ops::scale_shift(input, scale, shift, then);
        }
        let output = ops::scale_shift(input.clone(), scale, shift, Epilogue::default());
        let normalised = || (input - self.mean.val().unsqueeze()) / self.deviation().unsqueeze();
        ops::epilogue(pass.tap(TapKind::Scale, normalised, output), then)
    }

    /// The scale and the shift that the running statistics amount to.
    pub fn frozen(&self) -> [Tensor<1>; 2] {
        let scale = self.scale.val() / self.deviation();
        [scale.clone(), self.shift.val() - self.mean.val() * scale]
    }

    fn deviation(&self) -> Tensor<1> {
        (self.variance.val() + NORM_EPSILON).sqrt()
    }

    fn forward_with_batch_statistics(
        &self,
        input: Tensor<3>,
        then: Epilogue,
        pass: &mut Pass,
    ) -> Tensor<3> {
        let [rows, positions, _] = input.dims();
        let count = (rows * positions) as f32;
        let batch = ops::batch_norm(input, self.scale.val(), self.shift.val(), then);
        let unbiased_variance = batch.variance * (count / (count - 1.0).max(1.0));
        for (running, observed) in [
            (&self.mean, batch.mean),
            (&self.variance, unbiased_variance),
        ] {
            let updated = running.val().without_autodiff() * (1.0 - MOMENTUM) + observed * MOMENTUM;
            pass.statistics.push((running.id, updated));
        }
        batch.output
    }
}

/// Layer normalisation over the channels (Ba et al. 2016).
#[derive(Module, Debug)]
pub(crate) struct LayerNorm {
    scale: Param<Tensor<1>>,
    shift: Param<Tensor<1>>,
}

impl LayerNorm {
    pub fn new(source: &mut Source, path: &str, channels: usize) -> Result<Self> {
        Ok(Self {
            scale: source.parameter(&format!("{path}.scale"), [channels], Init::Constant(1.0))?,
            shift: source.parameter(&format!("{path}.shift"), [channels], Init::Constant(0.0))?,
        })
    }

    pub fn forward(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let output = ops::layer_norm(input.clone(), self.scale.val(), self.shift.val());
        let normalised = || {
            ops::layer_norm(
                input,
                self.scale.val().ones_like(),
                self.shift.val().zeros_like(),
            )
        };
        pass.tap(TapKind::Scale, normalised, output)
    }
}
