//! The backbones, and the linear head that they all end in.

mod architecture;
mod cnn;
mod cost;
mod mlp;
mod parameters;
mod resnet;
mod settings;
mod transformer;

use std::ops::Range;

use burn::module::{Module, Param, ParamId};
use burn::tensor::Tensor;

pub use architecture::Architecture;
pub use cnn::CnnConfig;
pub use mlp::MlpConfig;
pub use resnet::ResnetConfig;
pub use settings::PerLayer;
pub use transformer::{TokenPooling, TransformerConfig};

use crate::layers::Linear;
use crate::pass::Pass;
use crate::seed::{Stream, generator};
use crate::weights::{Origin, Source, Weights, upload};
use crate::{Device, Result, ops};

// One is built for each network, so the variants' sizes do not matter.
#[allow(clippy::large_enum_variant)]
#[derive(Module, Debug)]
enum Backbone {
    Mlp(mlp::Mlp),
    Cnn(cnn::Cnn),
    Resnet(resnet::Resnet),
    Transformer(transformer::Transformer),
}

/// A deterministic prefix, a stochastic body and a linear head.
#[derive(Module, Debug)]
pub struct Network {
    backbone: Backbone,
    head: Linear,
}

impl Network {
    /// A network with seeded initial weights, for `[features, classes]`.
    pub fn random(
        architecture: &Architecture,
        shape: [usize; 2],
        seed: u64,
        device: &Device,
    ) -> Result<Self> {
        Self::build(
            architecture,
            shape,
            Origin::Random(Box::new(generator(seed, Stream::Weights))),
            device,
        )
    }

    /// A network of exactly these weights, for `[features, classes]`.
    pub fn from_weights(
        architecture: &Architecture,
        shape: [usize; 2],
        weights: Weights,
        device: &Device,
    ) -> Result<Self> {
        Self::build(architecture, shape, Origin::Stored(weights), device)
    }

    fn build(
        architecture: &Architecture,
        [features, classes]: [usize; 2],
        origin: Origin,
        device: &Device,
    ) -> Result<Self> {
        architecture.validate()?;
        let mut source = Source::new(origin, device.burn());
        let (backbone, width) = match architecture {
            Architecture::Mlp(config) => mlp::Mlp::new(config, &mut source, features)
                .map(|(mlp, width)| (Backbone::Mlp(mlp), width)),
            Architecture::Cnn(config) => cnn::Cnn::new(config, &mut source, features)
                .map(|(cnn, width)| (Backbone::Cnn(cnn), width)),
            Architecture::Resnet(config) => resnet::Resnet::new(config, &mut source)
                .map(|(resnet, width)| (Backbone::Resnet(resnet), width)),
            Architecture::Transformer(config) => {
                transformer::Transformer::new(config, &mut source, features)
                    .map(|(transformer, width)| (Backbone::Transformer(transformer), width))
            }
        }?;
        let head = Linear::new(&mut source, "head", width, classes)?;
        source.finish()?;
        Ok(Self { backbone, head })
    }

    /// Everything before the first dropout, from transformed features `[rows, features]`.
    pub fn prefix(&self, input: Tensor<2>, pass: &mut Pass) -> Tensor<3> {
        let [rows, features] = input.dims();
        let input = input.reshape([rows, 1, features]);
        match &self.backbone {
            Backbone::Mlp(mlp) => mlp.prefix(input, pass),
            Backbone::Cnn(cnn) => cnn.prefix(input, pass),
            Backbone::Resnet(resnet) => resnet.prefix(input, pass),
            Backbone::Transformer(transformer) => transformer.prefix(input, pass),
        }
    }

    /// From the prefix's output to the head's input, `[rows, 1, head inputs]`.
    pub fn body(&self, prefix: Tensor<3>, pass: &mut Pass) -> Tensor<3> {
        match &self.backbone {
            Backbone::Mlp(mlp) => mlp.body(prefix, pass),
            Backbone::Cnn(cnn) => cnn.body(prefix, 1, pass),
            Backbone::Resnet(resnet) => resnet.body(prefix, pass),
            Backbone::Transformer(transformer) => transformer.body(prefix, pass),
        }
    }

    /// From the head's input to logits, `[rows, classes]`.
    pub fn head(&self, input: Tensor<3>, pass: &mut Pass) -> Tensor<2> {
        self.head.forward(input, pass).squeeze_dim(1)
    }

    /// From transformed features to logits.
    pub fn forward(&self, input: Tensor<2>, pass: &mut Pass) -> Tensor<2> {
        self.head(self.head_input(input, pass), pass)
    }

    /// [`Self::prefix`], then [`Self::body`].
    pub fn head_input(&self, input: Tensor<2>, pass: &mut Pass) -> Tensor<3> {
        match &self.backbone {
            Backbone::Cnn(cnn) => cnn.whole(input.unsqueeze_dim(1), pass),
            _ => self.body(self.prefix(input, pass), pass),
        }
    }

    /// From the prefix's output to the logits `[seeds, rows, classes]` of a [`Pass::sample`].
    pub fn sample(&self, prefix: Tensor<3>, seeds: &[u64]) -> Tensor<3> {
        let (rows, pass) = (prefix.dims()[0], &mut Pass::sample(seeds.to_vec()));
        let head_input = match &self.backbone {
            Backbone::Cnn(cnn) => cnn.body(prefix, seeds.len(), pass),
            _ => self.body(ops::copies(prefix, seeds.len()), pass),
        };
        let logits = self.head(head_input, pass);
        let [_, classes] = logits.dims();
        logits.reshape([seeds.len(), rows, classes])
    }

    /// The head's weight `[head inputs, classes]` and bias.
    pub fn head_parameters(&self) -> (Tensor<2>, Tensor<1>) {
        (self.head.weight.val(), self.head.bias.val())
    }

    /// The number of logits.
    pub fn output_count(&self) -> usize {
        self.head.bias.dims()[0]
    }

    /// With only these columns of the head. The backbone's tensors are shared.
    pub(crate) fn narrowed(&self, columns: Range<usize>) -> Self {
        if columns.len() == self.output_count() {
            return self.clone();
        }
        let (weight, bias) = self.head_parameters();
        self.clone().with_head(
            weight.narrow(1, columns.start, columns.len()),
            bias.narrow(0, columns.start, columns.len()),
        )
    }

    /// With each logit times its factor.
    pub(crate) fn with_outputs_scaled(self, factors: &[f32]) -> Self {
        let (weight, bias) = self.head_parameters();
        let factors = upload(factors.to_vec(), [factors.len()], &bias.device());
        self.with_head(weight * factors.clone().unsqueeze(), bias * factors)
    }

    fn with_head(self, weight: Tensor<2>, bias: Tensor<1>) -> Self {
        // Adding zero packs a slice's values together, as the kernels need.
        let head = Linear {
            weight: Param::from_tensor(weight + 0.0),
            bias: Param::from_tensor(bias + 0.0),
        };
        Self { head, ..self }
    }

    /// The weight with one row for each input feature, and its columns. Only an MLP has one.
    pub(crate) fn input_weight(&self) -> Option<(ParamId, usize)> {
        let Backbone::Mlp(mlp) = &self.backbone else {
            return None;
        };
        let weight = &mlp.input_layer().unwrap_or(&self.head).weight;
        Some((weight.id, weight.dims()[1]))
    }
}
