//! Dense layers, with an optional gate on the first.

use burn::module::Module;
use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use super::cost::Cost;
use super::settings::{PerLayer, check_rate, check_sizes, require};
use crate::Result;
use crate::layers::{BatchNorm, Linear};
use crate::ops::{self, DenseStep, Epilogue, Mask};
use crate::pass::Pass;
use crate::weights::{Init, Source};

/// Sizes of a multilayer perceptron.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MlpConfig {
    /// The dropout rate of the input features.
    pub input_dropout: f64,
    /// A factor on the first hidden layer's initial weights. A small one leaves less random
    /// dependence on features that training never corrects.
    pub first_layer_scale: f64,
    /// The width of each hidden layer. None gives a linear model.
    pub hidden: Vec<usize>,
    /// The dropout rate after each hidden layer.
    pub dropout: PerLayer<f64>,
    /// Whether BatchNorm comes before each ReLU.
    pub batch_norm: bool,
    /// Whether a learned sigmoid gate multiplies the first hidden layer.
    pub gate: bool,
}

impl MlpConfig {
    pub(crate) fn validate(&self) -> Result<()> {
        check_rate("input_dropout", self.input_dropout)?;
        require(
            "first_layer_scale",
            (1e-6..=1e3).contains(&self.first_layer_scale),
            || format!("{} is not between 1e-6 and 1000", self.first_layer_scale),
        )?;
        if self.hidden.is_empty() {
            return require("gate", !self.gate, || {
                "it needs a hidden layer; set it to false".into()
            });
        }
        check_sizes("hidden", &self.hidden)?;
        self.dropout.check("dropout", self.hidden.len(), check_rate)
    }

    pub(crate) fn has_dropout(&self) -> bool {
        self.input_dropout > 0.0
            || match &self.dropout {
                _ if self.hidden.is_empty() => false,
                PerLayer::All(rate) => *rate > 0.0,
                PerLayer::Each(rates) => rates.iter().any(|&rate| rate > 0.0),
            }
    }

    pub(crate) fn add_cost(&self, mut inputs: usize, cost: &mut Cost) {
        for &outputs in &self.hidden {
            cost.add_layer(1, inputs, outputs);
            inputs = outputs;
        }
        if self.gate {
            cost.add_layer(1, self.hidden[0], self.hidden[0]);
        }
    }
}

#[derive(Module, Debug)]
struct Block {
    linear: Linear,
    norm: Option<BatchNorm>,
    dropout: f64,
}

impl Block {
    fn forward(&self, input: Tensor<3>, dropout: Option<Mask>, pass: &mut Pass) -> Tensor<3> {
        let then = Epilogue {
            dropout,
            ..Epilogue::relu()
        };
        let values = self.linear.forward(input, pass);
        match &self.norm {
            Some(norm) => norm.forward(values, then, pass),
            None => ops::epilogue(values, then),
        }
    }

    /// The scale and shift between the linear layer and the ReLU, outside training.
    fn frozen(&self) -> [Tensor<1>; 2] {
        let bias = self.linear.bias.val();
        (self.norm.as_ref())
            .map_or_else(|| [bias.ones_like(), bias.zeros_like()], BatchNorm::frozen)
    }
}

#[derive(Module, Debug)]
pub(crate) struct Mlp {
    blocks: Vec<Block>,
    gate: Option<Linear>,
    input_dropout: f64,
}

impl Mlp {
    /// The backbone, and the width of its output.
    pub fn new(config: &MlpConfig, source: &mut Source, width: usize) -> Result<(Self, usize)> {
        let mut inputs = width;
        let mut blocks = Vec::new();
        for (index, &outputs) in config.hidden.iter().enumerate() {
            let path = format!("backbone.blocks.{index}");
            let scale = if index == 0 {
                config.first_layer_scale
            } else {
                1.0
            };
            let init = Init::Uniform((scale / (inputs as f64).sqrt()) as f32);
            blocks.push(Block {
                linear: Linear::with_init(
                    source,
                    &format!("{path}.linear"),
                    [inputs, outputs],
                    init,
                )?,
                norm: config
                    .batch_norm
                    .then(|| BatchNorm::new(source, &format!("{path}.norm"), outputs))
                    .transpose()?,
                dropout: config.dropout.at(index),
            });
            inputs = outputs;
        }
        let gate = config
            .gate
            .then(|| Linear::new(source, "backbone.gate", config.hidden[0], config.hidden[0]))
            .transpose()?;
        Ok((
            Self {
                blocks,
                gate,
                input_dropout: config.input_dropout,
            },
            inputs,
        ))
    }

    /// The first block up to its dropout, unless the input itself is dropped.
    pub fn prefix(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        match self.blocks.first() {
            Some(first) if self.input_dropout == 0.0 => first.forward(input, None, pass),
            _ => input,
        }
    }

    pub fn body(&self, mut values: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        if pass.is_one_sample() && !self.blocks.is_empty() && ops::can_thin(&values) {
            return self.thinned_body(values, pass);
        }
        values = ops::dropout(values, pass.mask(self.input_dropout));
        for (index, block) in self.blocks.iter().enumerate() {
            let mask = pass.mask(block.dropout);
            values = match index == 0 && self.input_dropout == 0.0 {
                true => ops::dropout(values, mask),
                false => block.forward(values, mask, pass),
            };
            if let (0, Some(gate)) = (index, &self.gate) {
                values = ops::gate(values.clone(), gate.forward(values, pass));
            }
        }
        values
    }

    /// The same answer as [`Self::body`], without computing the units that the masks drop.
    fn thinned_body(&self, values: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        let step = |linear: &Linear, affine, mask| DenseStep {
            weight: linear.weight.val(),
            bias: linear.bias.val(),
            affine,
            mask,
        };
        let mut first_mask = pass.mask(self.input_dropout);
        let mut steps = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            let mask = pass.mask(block.dropout);
            match index == 0 && self.input_dropout == 0.0 {
                true => first_mask = mask,
                false => steps.push(step(&block.linear, Some(block.frozen()), mask)),
            }
            if let (0, Some(gate)) = (index, &self.gate) {
                steps.push(step(gate, None, None));
            }
        }
        ops::thinned_pass(values, first_mask, steps)
    }

    /// The layer that reads the features, if the head does not.
    pub fn input_layer(&self) -> Option<&Linear> {
        self.blocks.first().map(|block| &block.linear)
    }
}
