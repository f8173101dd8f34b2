//! `[mixture]`: the kinds of network among which each member chooses.

use std::collections::BTreeMap;

use ferulic_classifier::{Architecture, TransformKind};
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::{Error, Result};

/// The kinds of network that each fold model mixes, weighted by their likelihood out of fold. With none,
/// or without fold models, a member is the one network of `[network]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MixtureSettings {
    /// Variants of `[network]`, by name.
    pub networks: BTreeMap<String, Variant>,
    /// The input transforms that each get a linear head.
    pub linear: Vec<TransformKind>,
}

/// How one kind of network differs from the model's other tables. Factors leave a caller's own
/// epochs and learning rate in force for all kinds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Variant {
    /// In place of `input.transform`.
    pub transform: Option<TransformKind>,
    /// In place of an MLP's `hidden`.
    pub hidden: Option<Vec<usize>>,
    /// In place of an MLP's `input_dropout`.
    pub input_dropout: Option<f64>,
    /// In place of an MLP's `first_layer_scale`.
    pub first_layer_scale: Option<f64>,
    /// A factor on `training.learning_rate`.
    pub learning_rate_factor: f64,
    /// A factor on `training.group_lasso`.
    pub group_lasso_factor: f64,
    /// In place of `training.most_first_weights`.
    pub most_first_weights: Option<usize>,
    /// Its share of the mixture before any row is seen, against 1 for each linear head.
    pub prior: f64,
}

impl Default for Variant {
    fn default() -> Self {
        Self {
            transform: None,
            hidden: None,
            input_dropout: None,
            first_layer_scale: None,
            learning_rate_factor: 1.0,
            group_lasso_factor: 1.0,
            most_first_weights: None,
            prior: 1.0,
        }
    }
}

impl MixtureSettings {
    /// Whether it names no kind.
    pub fn is_empty(&self) -> bool {
        self.networks.is_empty() && self.linear.is_empty()
    }
}

impl Settings {
    /// Those of one kind of network.
    pub(crate) fn varied(&self, variant: &Variant) -> Result<Self> {
        let mut settings = Self {
            mixture: MixtureSettings::default(),
            ..self.clone()
        };
        match &mut settings.network {
            Architecture::Mlp(mlp) => {
                mlp.hidden = variant.hidden.clone().unwrap_or(mlp.hidden.clone());
                mlp.input_dropout = variant.input_dropout.unwrap_or(mlp.input_dropout);
                mlp.first_layer_scale = variant.first_layer_scale.unwrap_or(mlp.first_layer_scale);
            }
            _ if variant.hidden.is_some()
                || variant
                    .input_dropout
                    .or(variant.first_layer_scale)
                    .is_some() =>
            {
                return Err(Error::Settings(
                    "it changes an mlp, and the network is of another kind".into(),
                ));
            }
            _ => {}
        }
        settings.input.transform = variant.transform.unwrap_or(settings.input.transform);
        let training = &mut settings.training;
        training.learning_rate *= variant.learning_rate_factor;
        training.group_lasso *= variant.group_lasso_factor;
        training.most_first_weights = variant
            .most_first_weights
            .unwrap_or(training.most_first_weights);
        Ok(settings)
    }

    /// Those of a linear head on `view`, for data that are too large for its closed form.
    pub(crate) fn linear_on(&self, view: TransformKind) -> Result<Self> {
        let (mut settings, linear) = (self.clone(), Self::resolve("linear")?);
        settings.network = linear.network;
        settings.training.weight_decay = linear.training.weight_decay;
        settings.varied(&Variant {
            transform: Some(view),
            // So that MC dropout has something to drop.
            input_dropout: Some(0.1),
            learning_rate_factor: 2.5,
            group_lasso_factor: 0.0,
            ..Variant::default()
        })
    }
}
