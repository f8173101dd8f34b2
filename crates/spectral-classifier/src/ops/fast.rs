//! Each operation of [`plain`] on Flex, through the kernels, with its backward pass.

use burn::tensor::Tensor;
use ferulic_kernels::{self as kernels, Attended, Sequences, column_sums};

use super::bridge::{Source, Values, open, open_optional};
use super::{AdamState, AdamUpdate, Branch, Epilogue, Mask, NORM_EPSILON, Normalised, plain};

pub(super) fn linear(input: Tensor<3>, weight: Tensor<2>, bias: Tensor<1>) -> Tensor<3> {
    let ([rows, positions, inputs], [_, outputs]) = (input.dims(), weight.dims());
    let layer = kernels::Linear {
        rows: rows * positions,
        inputs,
        outputs,
    };
    let ((input, x), (weight, w), (bias, b)) = (open(input), open(weight), open(bias));
    let output = layer.forward(&input, &weight, Some(&bias));
    Values::new(output, [rows, positions, outputs]).record([x, w, b], move |gradient, [x, w, b]| {
        [
            x.then(|| layer.input_gradient(gradient, &weight)),
            w.then(|| layer.weight_gradient(&input, gradient)),
            b.then(|| column_sums(gradient, outputs)),
        ]
    })
}

pub(super) fn conv1d(
    input: Tensor<3>,
    weight: Tensor<3>,
    bias: Option<Tensor<1>>,
    stride: usize,
) -> Tensor<3> {
    let layer = convolution(&input, &weight, stride);
    let ((input, x), (weight, w), (bias, b)) = (open(input), open(weight), open_optional(bias));
    let output = layer.forward(&input, &weight, bias.as_deref());
    Values::new(output, pooled(layer.output(), 1)).record([x, w, b], move |gradient, [x, w, b]| {
        [
            x.then(|| layer.input_gradient(gradient, &weight)),
            w.then(|| layer.weight_gradient(&input, gradient)),
            b.then(|| column_sums(gradient, layer.outputs)),
        ]
    })
}

pub(super) fn conv1d_scale_shift(
    input: Tensor<3>,
    weight: Tensor<3>,
    bias: Option<Tensor<1>>,
    stride: usize,
    [scale, shift]: [Tensor<1>; 2],
    then: Epilogue,
) -> Tensor<3> {
    // A backward pass needs the convolution's own output, which the fused kernel does not keep.
    if input.is_autodiff() || weight.is_autodiff() {
        return scale_shift(conv1d(input, weight, bias, stride), scale, shift, then);
    }
    let layer = convolution(&input, &weight, stride);
    let (norm, _) = Norm::new(layer.output(), scale, shift, then);
    let (input, weight, bias) = (Values::of(input), Values::of(weight), bias.map(Values::of));
    let output = layer.forward_normalised(&input, &weight, bias.as_deref(), norm.kernel());
    Values::new(output, pooled(norm.shape, norm.pool)).into_tensor()
}

fn convolution(input: &Tensor<3>, weight: &Tensor<3>, stride: usize) -> kernels::Convolution {
    let [kernel, _, outputs] = weight.dims();
    kernels::Convolution {
        input: sequences(input),
        outputs,
        kernel,
        stride,
    }
}

pub(super) fn batch_norm(
    input: Tensor<3>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    then: Epilogue,
) -> Normalised {
    let (mut norm, sources) = Norm::new(sequences(&input), scale, shift, then);
    let (input, channels) = (open(input), norm.shape.channels);
    norm.moments = kernels::channel_moments(&input.0, channels);
    norm.batch_statistics = true;
    let [mean, variance] =
        (norm.moments.clone()).map(|moment| Values::new(moment, [channels]).into_tensor());
    Normalised {
        output: norm.apply(input, sources),
        mean,
        variance,
    }
}

pub(super) fn scale_shift(
    input: Tensor<3>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    then: Epilogue,
) -> Tensor<3> {
    let (norm, sources) = Norm::new(sequences(&input), scale, shift, then);
    norm.apply(open(input), sources)
}

pub(super) fn epilogue(input: Tensor<3>, steps: Epilogue) -> Tensor<3> {
    let channels = input.dims()[2];
    let [ones, zeros] =
        [1.0, 0.0].map(|value| Values::new(vec![value; channels], [channels]).into_tensor());
    scale_shift(input, ones, zeros, steps)
}

/// All that the BatchNorm kernel reads besides its input, kept for the backward pass.
struct Norm {
    shape: Sequences,
    scale: Values,
    shift: Values,
    /// The batch's mean and variance, or zeros and ones for a bare scale and shift.
    moments: [Vec<f32>; 2],
    batch_statistics: bool,
    residual: Option<Values>,
    relu: bool,
    pool: usize,
    mask: Option<Mask>,
}

impl Norm {
    /// Also returns the sources of the scale, the shift and the residual.
    fn new(
        shape: Sequences,
        scale: Tensor<1>,
        shift: Tensor<1>,
        then: Epilogue,
    ) -> (Self, [Source; 3]) {
        let ((scale, g), (shift, b)) = (open(scale), open(shift));
        let (residual, r) = open_optional(then.residual);
        let norm = Self {
            shape,
            scale,
            shift,
            moments: [0.0, 1.0].map(|value| vec![value; shape.channels]),
            batch_statistics: false,
            residual,
            relu: then.relu,
            pool: then.pool.unwrap_or(1),
            mask: then.dropout,
        };
        (norm, [g, b, r])
    }

    fn kernel(&self) -> kernels::BatchNorm<'_> {
        let masks = |mask| Mask::kernel(mask, pooled(self.shape, self.pool));
        kernels::BatchNorm {
            gamma: &self.scale,
            beta: &self.shift,
            mean: &self.moments[0],
            variance: &self.moments[1],
            epsilon: if self.batch_statistics {
                NORM_EPSILON as f32
            } else {
                0.0
            },
            residual: self.residual.as_deref(),
            relu: self.relu,
            pool: self.pool,
            dropout: self.mask.as_ref().map_or(kernels::Dropout::NONE, masks),
        }
    }

    fn apply(self, (input, x): (Values, Source), [g, b, r]: [Source; 3]) -> Tensor<3> {
        let output = self.kernel().forward(&input, self.shape);
        Values::new(output, pooled(self.shape, self.pool)).record(
            [x, g, b, r],
            move |gradient, _| {
                let of =
                    (self.kernel()).backward(&input, self.shape, gradient, self.batch_statistics);
                [Some(of.input), Some(of.gamma), Some(of.beta), of.residual]
            },
        )
    }
}

pub(super) fn layer_norm(input: Tensor<3>, scale: Tensor<1>, shift: Tensor<1>) -> Tensor<3> {
    fn layer(gamma: &[f32]) -> kernels::LayerNorm<'_> {
        let epsilon = NORM_EPSILON as f32;
        kernels::LayerNorm { gamma, epsilon }
    }
    let shape = input.dims();
    let ((input, x), (scale, g), (shift, b)) = (open(input), open(scale), open(shift));
    Values::new(layer(&scale).forward(&input, &shift), shape).record(
        [x, g, b],
        move |gradient, _| {
            let of = layer(&scale).backward(&input, gradient);
            [of.input, of.gamma, of.beta].map(Some)
        },
    )
}

pub(super) fn add_branch(input: Tensor<3>, branch: Tensor<3>, finish: Branch) -> Tensor<3> {
    let shape @ [rows, _, channels] = input.dims();
    let ((input, x), (branch, b), (scale, s)) =
        (open(input), open(branch), open_optional(finish.scale));
    let scale = scale.map_or_else(|| vec![1.0; channels], |scale| scale.to_vec());
    let mut row_factors = vec![1.0; rows];
    if let Some(skip) = finish.skip {
        row_factors = skip.kernel([rows, 1, 1]).apply(&row_factors);
    }
    let mask = finish.dropout;
    let output = residual(&mask, shape, &scale, &row_factors).forward(&input, &branch);
    Values::new(output, shape).record([x, b, s], move |gradient, _| {
        let [of_branch, of_scale] =
            residual(&mask, shape, &scale, &row_factors).backward(&branch, gradient);
        [gradient.to_vec(), of_branch, of_scale].map(Some)
    })
}

fn residual<'a>(
    mask: &'a Option<Mask>,
    shape: [usize; 3],
    scale: &'a [f32],
    row_factors: &'a [f32],
) -> kernels::Residual<'a> {
    kernels::Residual {
        dropout: (mask.as_ref()).map_or(kernels::Dropout::NONE, |mask| mask.kernel(shape)),
        scale,
        row_factors,
    }
}

pub(super) fn gelu(input: Tensor<3>) -> Tensor<3> {
    let (shape, (input, x)) = (input.dims(), open(input));
    Values::new(kernels::gelu(&input), shape).record([x], move |gradient, _| {
        [Some(kernels::gelu_gradient(&input, gradient))]
    })
}

pub(super) fn gate(input: Tensor<3>, logits: Tensor<3>) -> Tensor<3> {
    let (shape, (input, x), (logits, l)) = (input.dims(), open(input), open(logits));
    Values::new(kernels::gate(&input, &logits), shape).record([x, l], move |gradient, _| {
        kernels::gate_gradients(&input, &logits, gradient).map(Some)
    })
}

pub(super) fn attention(inputs: [Tensor<3>; 3], heads: usize, mask: Option<Mask>) -> Tensor<3> {
    // The kernel never holds the attention weights, so it cannot drop any.
    if mask.is_some() {
        return plain::attention(inputs, heads, mask);
    }
    let shape = sequences(&inputs[0]);
    let layer = kernels::Attention { shape, heads };
    let [(query, q), (key, k), (value, v)] = inputs.map(open);
    let Attended { output, log_sums } = layer.forward([&query, &key, &value]);
    let output = Values::new(output, pooled(shape, 1));
    output.share().record([q, k, v], move |gradient, _| {
        (layer.backward([&query, &key, &value], &output, &log_sums, gradient)).map(Some)
    })
}

pub(super) fn dropout(input: Tensor<3>, mask: Option<Mask>) -> Tensor<3> {
    let Some(mask) = mask else { return input };
    let (shape, (input, x)) = (input.dims(), open(input));
    Values::new(mask.kernel(shape).apply(&input), shape).record([x], move |gradient, _| {
        [Some(mask.kernel(shape).apply(gradient))]
    })
}

pub(super) fn adamw(gradient: Tensor<1>, state: AdamState, update: AdamUpdate) -> AdamState {
    let mut tensors = [state.value, state.first_moment, state.second_moment].map(Values::of);
    let [value, first, second] = tensors.each_mut().map(Values::make_mut);
    (update.kernel()).apply(value, &Values::of(gradient), first, second);
    let [value, first_moment, second_moment] = tensors.map(Values::into_tensor);
    AdamState {
        value,
        first_moment,
        second_moment,
    }
}

pub(super) fn sum_of_squares(values: Tensor<1>) -> Tensor<1> {
    let sum = kernels::sum_of_squares(&Values::of(values));
    Values::new(vec![sum as f32], [1]).into_tensor()
}

fn sequences(tensor: &Tensor<3>) -> Sequences {
    let [batch, length, channels] = tensor.dims();
    Sequences {
        batch,
        length,
        channels,
    }
}

fn pooled(shape: Sequences, pool: usize) -> [usize; 3] {
    [shape.batch, shape.length / pool, shape.channels]
}
