//! Each operation in ordinary Burn calls: the reference, and the path of NdArray and wgpu.

use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use burn::tensor::{Device, Int, Tensor, TensorData, activation, module};
use ferulic_kernels::Dropout;

use super::{
    AdamState, AdamUpdate, Branch, Epilogue, Mask, NORM_EPSILON, Normalised, convolved_length,
};

/// Terms that one thread of a GPU adds up. Longer sums lose precision and leave the card idle, and
/// Mesa's software Vulkan ends a shader's loops after 65,535 turns in all.
const MOST_TERMS: usize = 1 << 14;

/// Applies `layer` to a few rows at a time, so that the gradient of its weight, which is a sum over
/// every position of every row, is summed in stages.
fn in_stages(
    input: Tensor<3>,
    is_trained: bool,
    layer: impl Fn(Tensor<3>) -> Tensor<3>,
) -> Tensor<3> {
    let [rows, positions, _] = input.dims();
    let stage = (MOST_TERMS / positions).max(1);
    match is_trained && rows > stage {
        true => Tensor::cat(input.split(stage, 0).into_iter().map(layer).collect(), 0),
        false => layer(input),
    }
}

/// A value for each channel, ready to be broadcast over `rows` of many positions. Burn would sum its
/// gradient over both at once; with a copy for each row, that takes two stages.
fn for_each_row<const D: usize>(
    values: Tensor<D>,
    [rows, positions, channels]: [usize; 3],
) -> Tensor<3> {
    let values = values.reshape([1, 1, channels]);
    match values.is_autodiff() && positions > 1 && rows * positions > MOST_TERMS {
        true => values.repeat_dim(0, rows),
        false => values,
    }
}

/// `input × scale + shift`, for each channel.
fn affine<const D: usize>(input: Tensor<3>, scale: Tensor<D>, shift: Tensor<1>) -> Tensor<3> {
    let shape = input.dims();
    input * for_each_row(scale, shape) + for_each_row(shift, shape)
}

/// `weight` is `[inputs, outputs]`.
pub(crate) fn linear(input: Tensor<3>, weight: Tensor<2>, bias: Tensor<1>) -> Tensor<3> {
    let product = in_stages(input, weight.is_autodiff(), |input| {
        let ([rows, positions, inputs], [_, outputs]) = (input.dims(), weight.dims());
        let product = input
            .reshape([rows * positions, inputs])
            .matmul(weight.clone());
        product.reshape([rows, positions, outputs])
    });
    let bias = for_each_row(bias, product.dims());
    product + bias
}

/// `weight` is `[kernel, inputs, outputs]`; the input is padded by `kernel / 2` on each side.
pub(crate) fn conv1d(
    input: Tensor<3>,
    weight: Tensor<3>,
    bias: Option<Tensor<1>>,
    stride: usize,
) -> Tensor<3> {
    let [kernel, ..] = weight.dims();
    let options = ConvOptions::new([stride], [kernel / 2], [1], 1);
    in_stages(input, weight.is_autodiff(), |input| {
        let (input, weight) = (input.swap_dims(1, 2), weight.clone().swap_dims(0, 2));
        module::conv1d(input, weight, bias.clone(), options.clone()).swap_dims(1, 2)
    })
}

/// [`conv1d`], then [`scale_shift`].
pub(crate) fn conv1d_scale_shift(
    input: Tensor<3>,
    weight: Tensor<3>,
    bias: Option<Tensor<1>>,
    stride: usize,
    [scale, shift]: [Tensor<1>; 2],
    then: Epilogue,
) -> Tensor<3> {
    scale_shift(conv1d(input, weight, bias, stride), scale, shift, then)
}

/// What [`conv1d`] multiplies its weight by: `[rows, output positions, kernel × inputs]`.
pub(crate) fn patches(input: Tensor<3>, kernel: usize, stride: usize) -> Tensor<3> {
    let [rows, length, channels] = input.dims();
    let span = (convolved_length(length, kernel, stride) - 1) * stride + 1;
    let margin = kernel / 2;
    let padded = Tensor::zeros([rows, length + 2 * margin, channels], &input.device())
        .slice_assign([0..rows, margin..margin + length, 0..channels], input);
    let shifted = |offset| {
        let positions = burn::tensor::Slice::new(
            offset as isize,
            Some((offset + span) as isize),
            stride as isize,
        );
        padded.clone().slice_dim(1, positions)
    };
    Tensor::cat((0..kernel).map(shifted).collect(), 2)
}

/// Normalises each channel by its statistics over the batch's rows and positions.
pub(crate) fn batch_norm(
    input: Tensor<3>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    then: Epilogue,
) -> Normalised {
    let shape @ [.., channels] = input.dims();
    // Over positions and then rows, so that no sum is long.
    let mean_of = |values: Tensor<3>| values.mean_dim(1).mean_dim(0);
    let mean = mean_of(input.clone());
    let centred = input - for_each_row(mean.clone(), shape);
    let variance = mean_of(centred.clone().square());
    let factor = scale.unsqueeze() / (variance.clone() + NORM_EPSILON).sqrt();
    Normalised {
        output: epilogue(affine(centred, factor, shift), then),
        mean: mean.without_autodiff().reshape([channels]),
        variance: variance.without_autodiff().reshape([channels]),
    }
}

/// `input × scale + shift` for each channel: BatchNorm with frozen statistics.
pub(crate) fn scale_shift(
    input: Tensor<3>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    then: Epilogue,
) -> Tensor<3> {
    epilogue(affine(input, scale, shift), then)
}

pub(crate) fn epilogue(mut values: Tensor<3>, steps: Epilogue) -> Tensor<3> {
    if let Some(residual) = steps.residual {
        values = values + residual;
    }
    if steps.relu {
        values = activation::relu(values);
    }
    if let Some(window) = steps.pool.filter(|&window| window > 1) {
        values = max_pool(values, window, window, 0);
    }
    dropout(values, steps.dropout)
}

pub(crate) fn max_pool(
    input: Tensor<3>,
    window: usize,
    stride: usize,
    padding: usize,
) -> Tensor<3> {
    let options = MaxPoolOptions::new([window])
        .with_stride([stride])
        .with_padding([padding]);
    module::max_pool1d(input.swap_dims(1, 2), options).swap_dims(1, 2)
}

/// Normalises over the channels at each position.
pub(crate) fn layer_norm(input: Tensor<3>, scale: Tensor<1>, shift: Tensor<1>) -> Tensor<3> {
    let centred = input.clone() - input.mean_dim(2);
    let deviation = (centred.clone().square().mean_dim(2) + NORM_EPSILON).sqrt();
    affine(centred / deviation, scale, shift)
}

pub(crate) fn add_branch(input: Tensor<3>, branch: Tensor<3>, finish: Branch) -> Tensor<3> {
    let mut branch = dropout(branch, finish.dropout);
    if let Some(scale) = finish.scale {
        branch = branch * for_each_row(scale, input.dims());
    }
    if finish.skip.is_some() {
        let rows = Tensor::ones([branch.dims()[0], 1, 1], &branch.device());
        branch = branch * dropout(rows, finish.skip);
    }
    input + branch
}

pub(crate) fn gelu(input: Tensor<3>) -> Tensor<3> {
    activation::gelu(input)
}

/// `input × sigmoid(logits)`.
pub(crate) fn gate(input: Tensor<3>, logits: Tensor<3>) -> Tensor<3> {
    input * activation::sigmoid(logits)
}

/// Scaled dot-product attention. Each input, and the output, is `[rows, tokens, heads × size]`.
pub(crate) fn attention(
    [query, key, value]: [Tensor<3>; 3],
    heads: usize,
    mask: Option<Mask>,
) -> Tensor<3> {
    let [rows, tokens, width] = query.dims();
    let size = width / heads;
    let by_head = |tensor: Tensor<3>| tensor.reshape([rows, tokens, heads, size]).swap_dims(1, 2);
    let scores = by_head(query / (size as f32).sqrt()).matmul(by_head(key).swap_dims(2, 3));
    let shares = activation::softmax(scores, 3).reshape([rows, heads * tokens, tokens]);
    let shares = dropout(shares, mask).reshape([rows, heads, tokens, tokens]);
    shares
        .matmul(by_head(value))
        .swap_dims(1, 2)
        .reshape([rows, tokens, width])
}

pub(crate) fn dropout(input: Tensor<3>, mask: Option<Mask>) -> Tensor<3> {
    let [rows, positions, channels] = input.dims();
    let Some(mask) = mask else { return input };
    let masks = mask.kernel([rows, positions, channels]);
    let factors = keep_factors(masks, &input.device());
    let copies = input.reshape([masks.keys.len(), masks.repeats, masks.span]);
    (copies * factors).reshape([rows, positions, channels])
}

/// `[keys, 1, span]` of 0 or `1 / (1 - rate)`, drawn on the device by Wellons's `lowbias32` hash.
/// It is written in wrapping signed arithmetic, which every backend has.
fn keep_factors(masks: Dropout, device: &Device) -> Tensor<3> {
    #[cfg(feature = "gpu")]
    if crate::gpu::Gpu::behind(device.clone()).is_some() {
        let factors = super::shaders::keep_factors(masks, &device.clone().without_autodiff());
        return if device.is_autodiff() {
            factors.autodiff()
        } else {
            factors
        };
    }
    let Dropout { keys, span, .. } = masks;
    let integers = (device, burn::tensor::DType::I32);
    let shift_right = |bits: Tensor<3, Int>, by: i32| {
        bits.bitwise_right_shift_scalar(by)
            .bitwise_and_scalar((u32::MAX >> by) as i32)
    };
    let fold = |bits: Tensor<3, Int>, by: i32| bits.clone().bitwise_xor(shift_right(bits, by));

    let shape = [keys.len(), 1, span];
    let keys: Vec<i32> = keys.iter().map(|&key| key as i32).collect();
    let keys = Tensor::<3, Int>::from_data(TensorData::new(keys, [shape[0], 1, 1]), integers);
    let elements = Tensor::<1, Int>::arange(0..span as i64, integers).reshape([1, 1, span]);
    let bits = elements
        .mul_scalar(0x9E37_79B1_u32 as i32)
        .expand(shape)
        .bitwise_xor(keys.expand(shape));
    let bits = fold(bits, 16).mul_scalar(0x7FEB_352D_i32);
    let bits = fold(bits, 15).mul_scalar(0x846C_A68B_u32 as i32);
    shift_right(fold(bits, 16), 8)
        .greater_equal_elem(masks.threshold() as i32)
        .float()
        * masks.scale()
}

/// AdamW as PyTorch defines it (Loshchilov and Hutter 2019).
pub(crate) fn adamw(gradient: Tensor<1>, state: AdamState, update: AdamUpdate) -> AdamState {
    let [first_beta, second_beta] = AdamUpdate::BETAS;
    let mut gradient = gradient * update.gradient_scale;
    if let Some(lasso) = update.group_lasso {
        let [count] = gradient.dims();
        let rows = state
            .value
            .clone()
            .reshape([count / lasso.columns, lasso.columns]);
        let lengths =
            (rows.clone().square().sum_dim(1) + ferulic_kernels::RowPenalty::SMOOTHING).sqrt();
        gradient = gradient + (rows / lengths * lasso.strength).reshape([count]);
    }
    let first_moment = state.first_moment * first_beta + gradient.clone() * (1.0 - first_beta);
    let second_moment = state.second_moment * second_beta + gradient.square() * (1.0 - second_beta);
    let correction = |beta: f32| 1.0 - beta.powi(update.step as i32);
    let deviation = (second_moment.clone() / correction(second_beta)).sqrt() + AdamUpdate::EPSILON;
    let value = state.value * (1.0 - update.learning_rate * update.weight_decay)
        - first_moment.clone() / deviation * (update.learning_rate / correction(first_beta));
    AdamState {
        value,
        first_moment,
        second_moment,
    }
}

/// As a tensor of one value, outside autodiff.
pub(crate) fn sum_of_squares(values: Tensor<1>) -> Tensor<1> {
    values.without_autodiff().square().sum()
}
