//! The settings that describe a network.

use serde::{Deserialize, Serialize};

use super::cnn::CnnConfig;
use super::cost::Cost;
use super::mlp::MlpConfig;
use super::resnet::ResnetConfig;
use super::transformer::TransformerConfig;
use crate::Result;

/// The kind and sizes of a network: the `[network]` table of a model's TOML file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Architecture {
    /// Dense layers. With none, a linear model.
    Mlp(MlpConfig),
    /// Convolution blocks, then a dense layer.
    Cnn(CnnConfig),
    /// Residual convolution stages, averaged over m/z.
    Resnet(ResnetConfig),
    /// Self-attention over patches of bins.
    Transformer(TransformerConfig),
}

impl Architecture {
    /// The value of `kind` in a TOML file.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Mlp(_) => "mlp",
            Self::Cnn(_) => "cnn",
            Self::Resnet(_) => "resnet",
            Self::Transformer(_) => "transformer",
        }
    }

    /// Checks every setting that can be checked without the data.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Mlp(config) => config.validate(),
            Self::Cnn(config) => config.validate(),
            Self::Resnet(config) => config.validate(),
            Self::Transformer(config) => config.validate(),
        }
    }

    /// Whether any dropout rate is above zero, so that MC dropout has something to sample.
    pub fn has_dropout(&self) -> bool {
        match self {
            Self::Mlp(config) => config.has_dropout(),
            Self::Cnn(config) => config.dropout > 0.0,
            Self::Resnet(config) => config.dropout > 0.0,
            Self::Transformer(config) => config.dropout > 0.0 || config.attention_dropout > 0.0,
        }
    }

    /// About how many floating-point operations one spectrum of `width` features takes.
    pub fn flops(&self, width: usize) -> f64 {
        2.0 * self.cost(width).multiply_adds
    }

    /// About how many weights a network of this shape has, without building it.
    pub fn weight_count(&self, [width, classes]: [usize; 2]) -> f64 {
        let cost = self.cost(width);
        cost.weights + cost.last_outputs as f64 * classes as f64
    }

    /// The elements of the largest tensor that one spectrum of `width` features makes.
    pub fn largest_tensor(&self, width: usize) -> usize {
        self.cost(width).elements
    }

    fn cost(&self, width: usize) -> Cost {
        let mut cost = Cost {
            multiply_adds: width as f64,
            elements: width,
            weights: 0.0,
            last_outputs: width,
        };
        if self.validate().is_ok() {
            match self {
                Self::Mlp(config) => config.add_cost(width, &mut cost),
                Self::Cnn(config) => config.add_cost(width, &mut cost),
                Self::Resnet(config) => config.add_cost(width, &mut cost),
                Self::Transformer(config) => config.add_cost(width, &mut cost),
            }
        }
        cost
    }
}
