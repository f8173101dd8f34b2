//! The checks that all kinds of network make of their settings.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Widths, depths and kernels above these are typing mistakes or damage.
const LARGEST_SIZE: usize = 1 << 16;
const MOST_LAYERS: usize = 256;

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
