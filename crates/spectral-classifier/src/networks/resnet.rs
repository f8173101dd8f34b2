//! Residual convolution stages (He et al. 2016), averaged over m/z.

use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::cost::Cost;
use super::settings::{PerLayer, check_depth, check_rate, check_size, check_sizes, require};
use crate::Result;
use crate::layers::{BatchNorm, Convolution};
use crate::ops::{self, Epilogue, convolved_length};
use crate::pass::Pass;
use crate::weights::Source;

/// Sizes of a residual network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ResnetConfig {
    /// Channels of the first convolution.
    pub stem_channels: usize,
    /// Kernel of the first convolution.
    pub stem_kernel: usize,
    /// Stride of the first convolution.
    pub stem_stride: usize,
    /// Whether a max-pool of window 3 and stride 2 follows the first convolution.
    pub stem_pool: bool,
    /// The channels of each stage. Every stage after the first halves the length.
    pub channels: Vec<usize>,
    /// The residual blocks of each stage.
    pub blocks: PerLayer<usize>,
    /// The kernel within blocks; odd, so that a block and its shortcut agree in length.
    pub kernel: usize,
    /// The dropout rate before the head.
    pub dropout: f64,
}

impl ResnetConfig {
    pub(crate) fn validate(&self) -> Result<()> {
        check_size("stem_channels", self.stem_channels)?;
        check_size("stem_kernel", self.stem_kernel)?;
        check_size("stem_stride", self.stem_stride)?;
        check_sizes("channels", &self.channels)?;
        self.blocks
            .check("blocks", self.channels.len(), check_depth)?;
        check_size("kernel", self.kernel)?;
        require("kernel", self.kernel % 2 == 1, || {
            format!("{} is even; it must be odd", self.kernel)
        })?;
        check_rate("dropout", self.dropout)
    }

    /// Input channels, output channels and stride of every block, in order.
    fn block_shapes(&self) -> Vec<(usize, usize, usize)> {
        let mut inputs = self.stem_channels;
        let mut shapes = Vec::new();
        for (stage, &outputs) in self.channels.iter().enumerate() {
            for block in 0..self.blocks.at(stage) {
                shapes.push((inputs, outputs, if stage > 0 && block == 0 { 2 } else { 1 }));
                inputs = outputs;
            }
        }
        shapes
    }

    pub(crate) fn add_cost(&self, width: usize, cost: &mut Cost) {
        let mut length = convolved_length(width, self.stem_kernel, self.stem_stride);
        cost.add_layer(length, self.stem_kernel, self.stem_channels);
        if self.stem_pool {
            length = length.div_ceil(2);
        }
        for (inputs, outputs, stride) in self.block_shapes() {
            length = length.div_ceil(stride);
            cost.add_layer(length, self.kernel * (inputs + outputs), outputs);
        }
    }
}

#[derive(Module, Debug)]
struct NormedConvolution {
    convolution: Convolution,
    norm: BatchNorm,
}

impl NormedConvolution {
    fn new(source: &mut Source, path: &str, shape: [usize; 3], stride: usize) -> Result<Self> {
        Ok(Self {
            convolution: Convolution::new(source, &format!("{path}.convolution"), shape, stride)?,
            norm: BatchNorm::new(source, &format!("{path}.norm"), shape[2])?,
        })
    }

    fn forward(&self, input: Tensor<3>, then: Epilogue, pass: &mut Pass) -> Tensor<3> {
        self.convolution.forward(input, &self.norm, then, pass)
    }
}

#[derive(Module, Debug)]
struct Block {
    first: NormedConvolution,
    second: NormedConvolution,
    shortcut: Option<NormedConvolution>,
}

impl Block {
    fn forward(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let values = self.first.forward(input.clone(), Epilogue::relu(), pass);
        let residual = Some(match &self.shortcut {
            Some(shortcut) => shortcut.forward(input, Epilogue::default(), pass),
            None => input,
        });
        self.second.forward(
            values,
            Epilogue {
                residual,
                ..Epilogue::relu()
            },
            pass,
        )
    }
}

#[derive(Module, Debug)]
pub(crate) struct Resnet {
    stem: NormedConvolution,
    blocks: Vec<Block>,
    stem_pool: bool,
    dropout: f64,
}

impl Resnet {
    /// The backbone, and the width of its output.
    pub fn new(config: &ResnetConfig, source: &mut Source) -> Result<(Self, usize)> {
        let stem_shape = [config.stem_kernel, 1, config.stem_channels];
        let stem = NormedConvolution::new(source, "backbone.stem", stem_shape, config.stem_stride)?;
        let mut blocks = Vec::new();
        let mut width = config.stem_channels;
        for (index, (inputs, outputs, stride)) in config.block_shapes().into_iter().enumerate() {
            let mut layer = |name, shape, stride| {
                NormedConvolution::new(
                    source,
                    &format!("backbone.blocks.{index}.{name}"),
                    shape,
                    stride,
                )
            };
            let changes_shape = stride != 1 || inputs != outputs;
            blocks.push(Block {
                first: layer("first", [config.kernel, inputs, outputs], stride)?,
                second: layer("second", [config.kernel, outputs, outputs], 1)?,
                shortcut: changes_shape
                    .then(|| layer("shortcut", [1, inputs, outputs], stride))
                    .transpose()?,
            });
            width = outputs;
        }
        Ok((
            Self {
                stem,
                blocks,
                stem_pool: config.stem_pool,
                dropout: config.dropout,
            },
            width,
        ))
    }

    /// Nearly the whole network: its only dropout comes just before the head.
    pub fn prefix(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let [rows, _, width] = input.dims();
        let mut values = self
            .stem
            .forward(input.reshape([rows, width, 1]), Epilogue::relu(), pass);
        if self.stem_pool {
            values = ops::max_pool(values, 3, 2, 1);
        }
        self.blocks
            .iter()
            .fold(values, |values, block| block.forward(values, pass))
            .mean_dim(1)
    }

    pub fn body(&self, prefix: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        ops::dropout(prefix, pass.mask(self.dropout))
    }
}
