//! The choices of a Laplace approximation.

use ferulic_classifier::Component;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require;

/// Which weights are uncertain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Subset {
    /// Those of the linear head.
    #[default]
    LastLayer,
    /// Every parameter of an MLP or a CNN.
    All,
}

/// How much of the curvature is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Hessian {
    /// Its diagonal.
    #[default]
    Diag,
    /// Two Kronecker factors for each linear or convolution layer, and the diagonal of the others.
    Kron,
    /// All of it; for the last layer only.
    Full,
}

/// How the uncertainty is split into its epistemic and aleatoric parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaplaceSplit {
    /// A heuristic: epistemic is `1 − exp(−predictive variance)`, and aleatoric whatever is left.
    #[default]
    Variance,
    /// The entropy decomposition of the draws, as in MC dropout. The parts sum to the entropy of
    /// the draws' mean, which is close to `uncertainty` but not equal to it.
    Entropy,
}

/// How the precision of the prior is chosen, unless it is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Prior {
    /// Together with a temperature, by the likelihood of held-out rows. Without any, as below.
    #[default]
    HeldOut,
    /// By the marginal likelihood, which is far too cautious for strongly regularised networks.
    MarginalLikelihood,
}

/// What to fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LaplaceSettings {
    /// Which weights are uncertain.
    pub subset: Subset,
    /// How much of the curvature is kept.
    pub hessian: Hessian,
    /// The precision of the Gaussian prior. With one, no temperature applies.
    pub prior_precision: Option<f64>,
    /// How it is chosen otherwise.
    pub prior: Prior,
}

impl LaplaceSettings {
    /// Whether the prior is to be chosen on held-out rows.
    pub fn tunes_prior(&self) -> bool {
        self.prior_precision.is_none() && self.prior == Prior::HeldOut
    }

    /// As they apply to one network. A mixture's linear head has an input for every feature, so its
    /// whole curvature would be vast, and would span the training spectra.
    pub fn for_network(self, component: &Component) -> Self {
        match component.is_linear_kind() {
            true => Self {
                subset: Subset::LastLayer,
                hessian: Hessian::Diag,
                ..self
            },
            false => self,
        }
    }

    /// Refuses a prior precision that is not a positive number.
    pub fn validate(&self) -> Result<()> {
        require(
            self.prior_precision
                .is_none_or(|precision| (1e-30..=1e30).contains(&precision)),
            || "the prior precision must be a positive number, from 1e-30 to 1e30".into(),
        )
    }
}
