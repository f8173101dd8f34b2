//! One member of an ensemble: a network, or a weighted mixture of networks of several kinds.

use ndarray::Array2;

use crate::{Component, Error, Result};

/// One fit of a model, on one set of rows.
#[derive(Clone, Debug)]
pub struct Member {
    components: Vec<Component>,
    weights: Vec<f64>,
    temperature: f64,
}

impl From<Component> for Member {
    fn from(component: Component) -> Self {
        Self {
            components: vec![component],
            weights: vec![1.0],
            temperature: 1.0,
        }
    }
}

impl Member {
    /// A mixture at temperature 1, from each network's weight. The weights must sum to 1.
    pub fn new(parts: impl IntoIterator<Item = (f64, Component)>) -> Result<Self> {
        let (weights, components): (Vec<f64>, Vec<_>) = parts.into_iter().unzip();
        let sum: f64 = weights.iter().sum();
        match weights.iter().all(|&weight| weight > 0.0) && (sum - 1.0).abs() < 1e-6 {
            true => Ok(Self {
                components,
                weights,
                temperature: 1.0,
            }),
            false => Err(Error::Inconsistent(
                "the weights of a member's networks are not positive shares of 1".into(),
            )),
        }
    }

    /// Stands for someone else's model, of which only the probabilities are known.
    pub(crate) fn given() -> Self {
        Self {
            components: Vec::new(),
            weights: Vec::new(),
            temperature: 1.0,
        }
    }

    /// Its networks.
    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// Their weights, which sum to 1.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// What its logits are divided by.
    pub fn temperature(&self) -> f64 {
        self.temperature
    }

    /// The same member, with its logits divided by `temperature`.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        match temperature.is_normal() && temperature > 0.0 {
            true => Ok(Self {
                temperature,
                ..self
            }),
            false => Err(Error::Inconsistent(format!(
                "its temperature, {temperature}, is not a positive number"
            ))),
        }
    }

    pub(crate) fn with_components(&self, components: Vec<Component>) -> Self {
        Self {
            components,
            ..self.clone()
        }
    }

    /// Its logits, from those of each of its networks: one network's own, or else the logarithm of
    /// the weighted mean of their probabilities.
    pub fn mix(&self, mut logits: Vec<Array2<f64>>) -> Array2<f64> {
        if logits.len() == 1 {
            return logits.swap_remove(0);
        }
        let mut mean = Array2::zeros(logits[0].dim());
        for (mut own, weight) in logits.into_iter().zip(&self.weights) {
            for mut row in own.rows_mut() {
                let largest = row.fold(f64::NEG_INFINITY, |largest, &logit| largest.max(logit));
                row.mapv_inplace(|logit| (logit - largest).exp());
                row *= weight / row.sum();
            }
            mean += &own;
        }
        mean.mapv_into(|p: f64| p.max(f64::MIN_POSITIVE).ln())
    }

    /// Rows in a batch whose largest tensor fits the device, in each of its networks.
    pub fn batch_size(&self) -> usize {
        let sizes = self.components.iter().map(Component::batch_size);
        sizes.min().unwrap_or(1)
    }
}
