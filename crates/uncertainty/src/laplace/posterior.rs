//! One network's Gaussian posterior: its curvature and its prior precision.

use ferulic_classifier::Component;
use ferulic_classifier::rows_of;
use ferulic_statistics::minimise;
use ndarray::{Array2, ArrayView2};

use super::all_weights::{self, DeviceBlock};
use super::curvature::Block;
use super::last_layer;
use super::predictive::Moments;
use super::settings::{Hessian, LaplaceSettings, Subset};
use crate::Result;
use crate::error::require;

/// Where the best prior precision is sought.
const PRECISION_RANGE: [f64; 2] = [1e-8, 1e8];

/// A Gaussian around a network's weights, with precision `G + prior_precision · I`.
#[derive(Clone, Debug, PartialEq)]
pub struct Posterior {
    /// The blocks of G: each layer's weight, then its bias.
    pub blocks: Vec<Block>,
    /// λ
    pub prior_precision: f64,
    /// What the mean of the logits is divided by.
    pub temperature: f64,
    /// At that λ.
    pub log_marginal_likelihood: f64,
}

impl Posterior {
    /// How many numbers the posterior of `component` holds when it is fitted on so many spectra.
    /// Refuses one that cannot be fitted, before anything large is allocated.
    pub fn size(component: &Component, settings: &LaplaceSettings, spectra: usize) -> Result<u64> {
        match settings.subset {
            Subset::LastLayer => last_layer::size(component, settings.hessian),
            Subset::All => all_weights::size(component, settings.hessian, spectra),
        }
    }

    /// Fits on `rows` of `features`; `labels` has an entry for every row of `features`.
    pub(super) fn fit(
        component: &Component,
        settings: &LaplaceSettings,
        features: ArrayView2<f32>,
        labels: &[Option<usize>],
        rows: &[usize],
    ) -> Result<Self> {
        let mut labelled = rows.to_vec();
        labelled.retain(|&row| labels[row].is_some());
        // Curvature needs no label, and one row leaves little but the prior.
        let rows = if labelled.is_empty() {
            &rows[..rows.len().min(1)]
        } else {
            &labelled
        };
        Self::size(component, settings, rows.len())?;
        let batches = |size| rows.chunks(size).map(|rows| rows_of(features, rows));
        let mut true_classes = rows.iter().filter_map(|&row| labels[row]);
        let mut log_likelihood = 0.0;
        let observe = |logits: Array2<f64>| {
            for (logits, class) in logits.rows().into_iter().zip(&mut true_classes) {
                let largest = logits.fold(f64::NEG_INFINITY, |largest, &logit| largest.max(logit));
                log_likelihood += logits[class]
                    - largest
                    - logits
                        .fold(0.0, |sum, logit| sum + (logit - largest).exp())
                        .ln();
            }
        };
        let blocks = match settings.subset {
            Subset::LastLayer => last_layer::fit(
                component,
                settings.hessian,
                batches(component.batch_size()),
                observe,
            )?,
            Subset::All => {
                let batches = batches(all_weights::batch_size(component)?);
                all_weights::fit(component, settings.hessian, rows.len(), batches, observe)?
            }
        };
        let penalty = penalty(component, settings.subset, &blocks)?;
        let prior_precision = settings.prior_precision.unwrap_or_else(|| {
            let [low, high] = PRECISION_RANGE.map(f64::ln);
            minimise(|logarithm| penalty(logarithm.exp()), low, high).exp()
        });
        Ok(Self {
            blocks,
            prior_precision,
            temperature: 1.0,
            log_marginal_likelihood: log_likelihood - penalty(prior_precision),
        })
    }

    /// The same curvature under another prior.
    pub(super) fn with_prior(
        &self,
        component: &Component,
        subset: Subset,
        prior_precision: f64,
        temperature: f64,
    ) -> Result<Self> {
        let penalty = penalty(component, subset, &self.blocks)?;
        let log_likelihood = self.log_marginal_likelihood + penalty(self.prior_precision);
        Ok(Self {
            blocks: self.blocks.clone(),
            prior_precision,
            temperature,
            log_marginal_likelihood: log_likelihood - penalty(prior_precision),
        })
    }

    /// Refuses a stored posterior that is not one of this component under these settings.
    pub(super) fn validate(&self, component: &Component, settings: &LaplaceSettings) -> Result<()> {
        let shapes = match settings.subset {
            Subset::LastLayer => last_layer::shapes(component, settings.hessian),
            Subset::All => all_weights::shapes(component)?,
        };
        let is_expected = |block: &Block| match (block, settings.hessian, settings.subset) {
            (Block::Diagonal(_), Hessian::Diag, _)
            | (Block::Full(_), Hessian::Full, Subset::LastLayer) => true,
            (Block::Kronecker { inputs, .. }, Hessian::Kron, Subset::LastLayer) => {
                inputs.basis.is_square()
            }
            (Block::Diagonal(_) | Block::Kronecker { .. }, Hessian::Kron, Subset::All) => true,
            _ => false,
        };
        let fits = self.blocks.len() == shapes.len()
            && self
                .blocks
                .iter()
                .zip(shapes)
                .all(|(block, shape)| is_expected(block) && block.fits(shape))
            && [self.prior_precision, self.temperature]
                .iter()
                .all(|value| value.is_normal() && *value > 0.0);
        require(fits, || {
            "the Laplace posterior does not fit the network".into()
        })
    }
}

/// What the log marginal likelihood lacks of the log likelihood, as a function of the prior precision.
fn penalty(
    component: &Component,
    subset: Subset,
    blocks: &[Block],
) -> Result<impl Fn(f64) -> f64 + use<>> {
    let squared_norm = match subset {
        Subset::LastLayer => last_layer::squared_norm(component)?,
        Subset::All => component.network().squared_norm()?,
    };
    // (P/2) log λ − ½ log det(G + λI) is −½ Σ log(1 + e/λ) over G's eigenvalues e.
    let eigenvalues: Vec<f64> = blocks
        .iter()
        .flat_map(Block::eigenvalues)
        .filter(|&value| value > 0.0)
        .collect();
    Ok(move |precision: f64| {
        let volume: f64 = eigenvalues
            .iter()
            .map(|value| (value / precision).ln_1p())
            .sum();
        0.5 * (precision * squared_norm + volume)
    })
}

/// One component's curvature at one prior precision, ready to predict.
pub(super) struct Predictor<'a> {
    component: &'a Component,
    blocks: &'a [Block],
    prior_precision: f64,
    all_weights: Option<Vec<DeviceBlock>>,
    pub batch_size: usize,
}

impl<'a> Predictor<'a> {
    pub fn new(
        component: &'a Component,
        subset: Subset,
        blocks: &'a [Block],
        prior_precision: f64,
    ) -> Result<Self> {
        let on_device = |block| DeviceBlock::new(block, prior_precision, component.device().burn());
        let (all_weights, batch_size) = match subset {
            Subset::LastLayer => (None, component.batch_size()),
            Subset::All => (
                Some(blocks.iter().map(on_device).collect()),
                all_weights::batch_size(component)?,
            ),
        };
        Ok(Self {
            component,
            blocks,
            prior_precision,
            all_weights,
            batch_size,
        })
    }

    /// Of the logits before any temperature.
    pub fn moments(&self, features: ArrayView2<f32>) -> Result<Moments> {
        match &self.all_weights {
            Some(blocks) => all_weights::moments(self.component, blocks, features),
            None => Ok(last_layer::HeadInput::new(self.component, features)?
                .moments(self.blocks, self.prior_precision)),
        }
    }
}
