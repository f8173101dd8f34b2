//! The operations that networks are made of.
//!
//! Every activation is channels-last, `[rows, positions, channels]`; a dense layer has one position.

mod bridge;
mod fast;
mod plain;
#[cfg(feature = "gpu")]
mod shaders;
mod stack;
#[cfg(test)]
mod tests;
mod thinned;

use burn::tensor::Tensor;

pub(crate) use bridge::is_on_flex;
pub(crate) use plain::{max_pool, patches};
pub(crate) use stack::{ConvolutionStep, can_stack, stacked_pass};
pub use thinned::FEWEST_THINNED_ROWS;
pub(crate) use thinned::{DenseStep, can_thin, thinned_pass};

/// Defines each operation as the kernels' on Flex, and as plain Burn's on any other device.
macro_rules! routed {
    ($(fn $name:ident($first:ident: $tensor:ty $(, $other:ident: $type:ty)*) -> $output:ty;)*) => {$(
        pub(crate) fn $name($first: $tensor $(, $other: $type)*) -> $output {
            match bridge::is_on_flex(&$first) {
                true => fast::$name($first $(, $other)*),
                false => plain::$name($first $(, $other)*),
            }
        }
    )*};
}

routed! {
    fn linear(input: Tensor<3>, weight: Tensor<2>, bias: Tensor<1>) -> Tensor<3>;
    fn conv1d(input: Tensor<3>, weight: Tensor<3>, bias: Option<Tensor<1>>, stride: usize) -> Tensor<3>;
    fn conv1d_scale_shift(
        input: Tensor<3>, weight: Tensor<3>, bias: Option<Tensor<1>>, stride: usize,
        scale_and_shift: [Tensor<1>; 2], then: Epilogue
    ) -> Tensor<3>;
    fn batch_norm(input: Tensor<3>, scale: Tensor<1>, shift: Tensor<1>, then: Epilogue) -> Normalised;
    fn scale_shift(input: Tensor<3>, scale: Tensor<1>, shift: Tensor<1>, then: Epilogue) -> Tensor<3>;
    fn epilogue(input: Tensor<3>, steps: Epilogue) -> Tensor<3>;
    fn layer_norm(input: Tensor<3>, scale: Tensor<1>, shift: Tensor<1>) -> Tensor<3>;
    fn add_branch(input: Tensor<3>, branch: Tensor<3>, finish: Branch) -> Tensor<3>;
    fn gelu(input: Tensor<3>) -> Tensor<3>;
    fn gate(input: Tensor<3>, logits: Tensor<3>) -> Tensor<3>;
    fn dropout(input: Tensor<3>, mask: Option<Mask>) -> Tensor<3>;
    fn adamw(gradient: Tensor<1>, state: AdamState, update: AdamUpdate) -> AdamState;
    fn sum_of_squares(values: Tensor<1>) -> Tensor<1>;
}

/// The rows, `count` times over.
pub(crate) fn copies(rows: Tensor<3>, count: usize) -> Tensor<3> {
    if count == 1 {
        rows
    } else {
        rows.repeat_dim(0, count)
    }
}

pub(crate) fn attention(inputs: [Tensor<3>; 3], heads: usize, mask: Option<Mask>) -> Tensor<3> {
    match bridge::is_on_flex(&inputs[0]) {
        true => fast::attention(inputs, heads, mask),
        false => plain::attention(inputs, heads, mask),
    }
}

/// PyTorch's, for BatchNorm and LayerNorm.
pub(crate) const NORM_EPSILON: f64 = 1e-5;

/// Which elements a dropout layer keeps: a hash of a key and the element's flat index.
#[derive(Clone, Debug)]
pub(crate) enum Mask {
    /// Indexed through the whole batch, so that rows differ.
    EachRow { rate: f64, key: u32 },
    /// The batch is one copy of the rows for each key; indexed within a row.
    EachCopy { rate: f64, keys: Vec<u32> },
}

impl Mask {
    /// Over a tensor of this shape.
    pub fn kernel(&self, [rows, positions, channels]: [usize; 3]) -> ferulic_kernels::Dropout<'_> {
        match self {
            Self::EachRow { rate, key } => ferulic_kernels::Dropout {
                rate: *rate,
                keys: std::slice::from_ref(key),
                span: rows * positions * channels,
                repeats: 1,
            },
            Self::EachCopy { rate, keys } => ferulic_kernels::Dropout {
                rate: *rate,
                keys,
                span: positions * channels,
                repeats: rows / keys.len(),
            },
        }
    }
}

/// The cheap steps that follow a layer, in this order. They are named together so that a device
/// can do them in one pass over memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Epilogue {
    pub residual: Option<Tensor<3>>,
    pub relu: bool,
    /// The window, and stride, of a max-pool that drops any remainder.
    pub pool: Option<usize>,
    pub dropout: Option<Mask>,
}

impl Epilogue {
    pub fn relu() -> Self {
        Self {
            relu: true,
            ..Self::default()
        }
    }
}

/// What is done to a residual branch before it is added.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    pub dropout: Option<Mask>,
    /// A factor for each channel.
    pub scale: Option<Tensor<1>>,
    /// Dropout of whole rows: a mask over `[rows, 1, 1]`.
    pub skip: Option<Mask>,
}

/// The output of BatchNorm in training, with the batch's mean and biased variance.
pub(crate) struct Normalised {
    pub output: Tensor<3>,
    pub mean: Tensor<1>,
    pub variance: Tensor<1>,
}

/// One flat parameter with Adam's two moments.
pub(crate) struct AdamState {
    pub value: Tensor<1>,
    pub first_moment: Tensor<1>,
    pub second_moment: Tensor<1>,
}

/// The numbers of one AdamW update.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AdamUpdate {
    /// From 1.
    pub step: u32,
    pub learning_rate: f32,
    pub weight_decay: f32,
    pub gradient_scale: f32,
    pub group_lasso: Option<GroupLasso>,
}

impl AdamUpdate {
    pub const BETAS: [f32; 2] = [0.9, 0.999];
    pub const EPSILON: f32 = 1e-8;

    pub fn kernel(self) -> ferulic_kernels::AdamW {
        ferulic_kernels::AdamW {
            step: self.step.into(),
            learning_rate: self.learning_rate.into(),
            betas: Self::BETAS.map(f64::from),
            epsilon: Self::EPSILON.into(),
            weight_decay: self.weight_decay.into(),
            gradient_scale: self.gradient_scale,
            penalty: self.group_lasso.map(|lasso| ferulic_kernels::RowPenalty {
                width: lasso.columns,
                strength: lasso.strength,
            }),
        }
    }
}

/// A penalty of `strength` times the length of each row of `columns` weights.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GroupLasso {
    pub columns: usize,
    pub strength: f32,
}

/// Positions after a convolution that is padded by `kernel / 2` on each side.
pub(crate) fn convolved_length(length: usize, kernel: usize, stride: usize) -> usize {
    (length + 2 * (kernel / 2)).saturating_sub(kernel) / stride + 1
}
