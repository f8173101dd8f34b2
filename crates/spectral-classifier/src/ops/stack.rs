//! Frozen convolution blocks in one operation, a spectrum at a time. It exists only on Flex.

use burn::tensor::Tensor;
use ferulic_kernels::{self as kernels, BatchNorm, Convolution, Dropout, FrozenBlock, Sequences};

use super::Mask;
use super::bridge::{Values, is_on_flex};

/// A convolution of stride 1, a scale and a shift, ReLU, max-pooling, then dropout.
pub(crate) struct ConvolutionStep {
    pub weight: Tensor<3>,
    pub bias: Option<Tensor<1>>,
    pub affine: [Tensor<1>; 2],
    pub pool: usize,
    pub mask: Option<Mask>,
}

/// Whether [`stacked_pass`] can take these rows.
pub(crate) fn can_stack(input: &Tensor<3>) -> bool {
    is_on_flex(input) && !input.is_autodiff()
}

/// Dropout by `mask`, then `steps`, on so many `copies` of `input`.
pub(crate) fn stacked_pass(
    input: Tensor<3>,
    copies: usize,
    mask: Option<Mask>,
    steps: Vec<ConvolutionStep>,
) -> Tensor<3> {
    fn dropout(mask: &Option<Mask>, shape: Sequences) -> Dropout<'_> {
        (mask.as_ref()).map_or(Dropout::NONE, |mask| {
            mask.kernel([shape.batch, shape.length, shape.channels])
        })
    }
    let [rows, length, channels] = input.dims();
    let mut shape = Sequences {
        batch: copies * rows,
        length,
        channels,
    };
    let first_dropout = dropout(&mask, shape);
    let open = |step: &ConvolutionStep| {
        let moments = [0.0, 1.0].map(|value| vec![value; step.weight.dims()[2]]);
        (
            Values::of(step.weight.clone()),
            step.bias.clone().map(Values::of),
            step.affine.clone().map(Values::of),
            moments,
        )
    };
    let opened: Vec<_> = steps.iter().map(open).collect();
    let mut blocks = Vec::new();
    for (step, (weight, bias, [gamma, beta], [mean, variance])) in steps.iter().zip(&opened) {
        let [kernel, _, outputs] = step.weight.dims();
        let layer = Convolution {
            input: shape,
            outputs,
            kernel,
            stride: 1,
        };
        shape = layer.output();
        shape.length /= step.pool;
        let norm = BatchNorm {
            gamma,
            beta,
            mean,
            variance,
            epsilon: 0.0,
            residual: None,
            relu: true,
            pool: step.pool,
            dropout: dropout(&step.mask, shape),
        };
        blocks.push(FrozenBlock {
            layer,
            weight,
            bias: bias.as_deref(),
            norm,
        });
    }
    let output = kernels::forward_blocks(&Values::of(input), first_dropout, &blocks);
    Values::new(output, [shape.batch, shape.length, shape.channels]).into_tensor()
}
