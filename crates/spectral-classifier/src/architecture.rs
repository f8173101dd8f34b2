//! The settings that describe a network, and the checks that they share.

use serde::{Deserialize, Serialize};

use crate::{CnnConfig, Error, MlpConfig, ResnetConfig, Result, TransformerConfig};

/// Widths, depths and kernels above these are typing mistakes or damage.
const LARGEST_SIZE: usize = 1 << 16;
const MOST_LAYERS: usize = 256;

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

/// What one spectrum costs a network.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub multiply_adds: f64,
    pub weights: f64,
    pub last_outputs: usize,
    /// Elements of the largest tensor.
    pub elements: usize,
}

impl Cost {
    /// Adds a layer that maps `inputs` values to `outputs` at each of `positions`.
    pub fn add_layer(&mut self, positions: usize, inputs: usize, outputs: usize) {
        (self.weights, self.last_outputs) =
            (self.weights + inputs as f64 * outputs as f64, outputs);
        self.multiply_adds += positions as f64 * inputs as f64 * outputs as f64;
        self.elements = self.elements.max(positions.saturating_mul(outputs));
    }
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

    pub(crate) fn cost(&self, width: usize) -> Cost {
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

/// A setting given once for all layers, or as a list with one value for each.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a number, or a list with one number for each layer"
)]
pub enum PerLayer<T> {
    /// The same for every layer.
    All(T),
    /// One value for each layer, in order.
    Each(Vec<T>),
}

impl<T: Copy> PerLayer<T> {
    /// The value for `layer`, which [`Self::check`] has shown to exist.
    pub(crate) fn at(&self, layer: usize) -> T {
        match self {
            Self::All(value) => *value,
            Self::Each(values) => values[layer],
        }
    }

    pub(crate) fn check(
        &self,
        name: &'static str,
        layers: usize,
        check_value: fn(&'static str, T) -> Result<()>,
    ) -> Result<()> {
        if let Self::Each(values) = self {
            require(name, values.len() == layers, || {
                format!(
                    "{} values for {layers} layers; give one for each, or a single number",
                    values.len()
                )
            })?;
        }
        (0..layers).try_for_each(|layer| check_value(name, self.at(layer)))
    }
}

pub(crate) fn require(
    name: &'static str,
    holds: bool,
    problem: impl FnOnce() -> String,
) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::Setting {
            name,
            problem: problem(),
        }),
    }
}

pub(crate) fn check_size(name: &'static str, size: usize) -> Result<()> {
    require(name, (1..=LARGEST_SIZE).contains(&size), || {
        format!("{size} is not between 1 and {LARGEST_SIZE}")
    })
}

pub(crate) fn check_depth(name: &'static str, layers: usize) -> Result<()> {
    require(name, (1..=MOST_LAYERS).contains(&layers), || {
        format!("{layers} layers; there must be between 1 and {MOST_LAYERS}")
    })
}

pub(crate) fn check_sizes(name: &'static str, sizes: &[usize]) -> Result<()> {
    check_depth(name, sizes.len())?;
    sizes.iter().try_for_each(|&size| check_size(name, size))
}

pub(crate) fn check_rate(name: &'static str, rate: f64) -> Result<()> {
    require(name, (0.0..=0.99).contains(&rate), || {
        format!("{rate} is not between 0 and 0.99")
    })
}
