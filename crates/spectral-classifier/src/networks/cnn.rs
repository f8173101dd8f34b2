//! Convolution blocks, then a dense layer.

use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::cost::Cost;
use super::settings::{PerLayer, check_rate, check_size, check_sizes, require};
use crate::Result;
use crate::layers::{BatchNorm, Convolution, LayerNorm, Linear};
use crate::ops::{self, Epilogue, Mask, convolved_length};
use crate::pass::Pass;
use crate::weights::Source;

/// Sizes of a convolutional network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CnnConfig {
    /// The channels of each block.
    pub channels: Vec<usize>,
    /// The kernel of each block, in positions.
    pub kernel: PerLayer<usize>,
    /// The max-pool window of each block.
    pub pool: PerLayer<usize>,
    /// The width of the dense layer.
    pub dense: usize,
    /// The dropout rate after each block and after the dense layer.
    pub dropout: f64,
}

impl CnnConfig {
    pub(crate) fn validate(&self) -> Result<()> {
        check_sizes("channels", &self.channels)?;
        self.kernel
            .check("kernel", self.channels.len(), check_size)?;
        self.pool.check("pool", self.channels.len(), check_size)?;
        check_size("dense", self.dense)?;
        check_rate("dropout", self.dropout)
    }

    /// The inputs of the dense layer.
    pub(crate) fn flattened(&self, width: usize) -> usize {
        let pooled = |length, block| {
            convolved_length(length, self.kernel.at(block), 1) / self.pool.at(block)
        };
        (0..self.channels.len()).fold(width, pooled) * self.channels[self.channels.len() - 1]
    }

    pub(crate) fn add_cost(&self, mut length: usize, cost: &mut Cost) {
        let mut inputs = 1;
        for (block, &outputs) in self.channels.iter().enumerate() {
            length = convolved_length(length, self.kernel.at(block), 1);
            cost.add_layer(length, self.kernel.at(block) * inputs, outputs);
            (length, inputs) = (length / self.pool.at(block), outputs);
        }
        cost.add_layer(1, length * inputs, self.dense);
    }
}

#[derive(Module, Debug)]
struct Block {
    convolution: Convolution,
    norm: BatchNorm,
    pool: usize,
}

impl Block {
    fn forward(&self, input: Tensor<3>, dropout: Option<Mask>, pass: &mut Pass) -> Tensor<3> {
        let then = Epilogue {
            pool: Some(self.pool),
            dropout,
            ..Epilogue::relu()
        };
        self.convolution.forward(input, &self.norm, then, pass)
    }
}

#[derive(Module, Debug)]
pub(crate) struct Cnn {
    blocks: Vec<Block>,
    dense: Linear,
    norm: LayerNorm,
    dropout: f64,
}

impl Cnn {
    /// The backbone, and the width of its output.
    pub fn new(config: &CnnConfig, source: &mut Source, width: usize) -> Result<(Self, usize)> {
        let (mut length, mut inputs) = (width, 1);
        let mut blocks = Vec::new();
        for (index, &outputs) in config.channels.iter().enumerate() {
            let (kernel, pool) = (config.kernel.at(index), config.pool.at(index));
            length = convolved_length(length, kernel, 1) / pool;
            require("pool", length > 0, || {
                format!(
                    "nothing is left of {width} features after block {}; use fewer blocks or less pooling",
                    index + 1
                )
            })?;
            let path = format!("backbone.blocks.{index}.convolution");
            blocks.push(Block {
                convolution: Convolution::new(source, &path, [kernel, inputs, outputs], 1)?
                    .with_bias(source, &path)?,
                norm: BatchNorm::new(source, &format!("backbone.blocks.{index}.norm"), outputs)?,
                pool,
            });
            inputs = outputs;
        }
        let dense = Linear::new(source, "backbone.dense", length * inputs, config.dense)?;
        let norm = LayerNorm::new(source, "backbone.norm", config.dense)?;
        Ok((
            Self {
                blocks,
                dense,
                norm,
                dropout: config.dropout,
            },
            config.dense,
        ))
    }

    /// The first block up to its dropout.
    pub fn prefix(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let [rows, _, width] = input.dims();
        self.blocks[0].forward(input.reshape([rows, width, 1]), None, pass)
    }

    /// The rest, on so many `copies` of the prefix's output.
    pub fn body(&self, prefix: Tensor<3>, copies: usize, pass: &mut Pass) -> Tensor<3> {
        let mask = pass.mask(self.dropout);
        self.finish(prefix, copies, mask, &self.blocks[1..], pass)
    }

    /// [`Self::prefix`] and [`Self::body`], with no tensor between them.
    pub fn whole(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let [rows, _, width] = input.dims();
        self.finish(input.reshape([rows, width, 1]), 1, None, &self.blocks, pass)
    }

    /// Dropout by `mask`, `blocks`, then the dense layer.
    fn finish(
        &self,
        input: Tensor<3>,
        copies: usize,
        mask: Option<Mask>,
        blocks: &[Block],
        pass: &mut Pass,
    ) -> Tensor<3> {
        let values = if !pass.is_training() && !blocks.is_empty() && ops::can_stack(&input) {
            let step = |block: &Block| {
                (block.convolution).step(&block.norm, block.pool, pass.mask(self.dropout))
            };
            ops::stacked_pass(input, copies, mask, blocks.iter().map(step).collect())
        } else {
            let values = ops::dropout(ops::copies(input, copies), mask);
            (blocks.iter()).fold(values, |values, block| {
                block.forward(values, pass.mask(self.dropout), pass)
            })
        };
        let [rows, length, channels] = values.dims();
        let values = self
            .dense
            .forward(values.reshape([rows, 1, length * channels]), pass);
        let values = self.norm.forward(values, pass);
        ops::epilogue(
            values,
            Epilogue {
                dropout: pass.mask(self.dropout),
                ..Epilogue::relu()
            },
        )
    }
}
