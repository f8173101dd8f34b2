//! One network's Gaussian posterior: its curvature and its prior precision.

use ferulic_classifier::Member;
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
    /// How many numbers the posterior of `member` holds when it is fitted on so many spectra.
    /// Refuses one that cannot be fitted, before anything large is allocated.
    pub fn size(member: &Member, settings: &LaplaceSettings, spectra: usize) -> Result<u64> {
        match settings.subset {
            Subset::LastLayer => last_layer::size(member, settings.hessian),
            Subset::All => all_weights::size(member, settings.hessian, spectra),
        }
    }

    /// Fits on `rows` of `features`; `labels` has a class for every row of `features`.
    pub(super) fn fit(
        member: &Member,
        settings: &LaplaceSettings,
        features: ArrayView2<f32>,
        labels: &[usize],
        rows: &[usize],
    ) -> Result<Self> {
        Self::size(member, settings, rows.len())?;
        let batches = |size| rows.chunks(size).map(|rows| rows_of(features, rows));
        let mut true_classes = rows.iter().map(|&row| labels[row]);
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
                member,
                settings.hessian,
                batches(member.batch_size()),
                observe,
            )?,
            Subset::All => {
                let batches = batches(all_weights::batch_size(member)?);
                all_weights::fit(member, settings.hessian, rows.len(), batches, observe)?
            }
        };
        let penalty = penalty(member, settings.subset, &blocks)?;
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
        member: &Member,
        subset: Subset,
        prior_precision: f64,
        temperature: f64,
    ) -> Result<Self> {
        let penalty = penalty(member, subset, &self.blocks)?;
        let log_likelihood = self.log_marginal_likelihood + penalty(self.prior_precision);
        Ok(Self {
            blocks: self.blocks.clone(),
            prior_precision,
            temperature,
            log_marginal_likelihood: log_likelihood - penalty(prior_precision),
        })
    }

    /// Refuses a stored posterior that is not one of this member under these settings.
    pub(super) fn validate(&self, member: &Member, settings: &LaplaceSettings) -> Result<()> {
        let shapes = match settings.subset {
            Subset::LastLayer => last_layer::shapes(member, settings.hessian),
            Subset::All => all_weights::shapes(member)?,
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
    member: &Member,
    subset: Subset,
    blocks: &[Block],
) -> Result<impl Fn(f64) -> f64 + use<>> {
    let squared_norm = match subset {
        Subset::LastLayer => last_layer::squared_norm(member)?,
        Subset::All => member.network().squared_norm()?,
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

/// One member's curvature at one prior precision, ready to predict.
pub(super) struct Predictor<'a> {
    member: &'a Member,
    blocks: &'a [Block],
    prior_precision: f64,
    all_weights: Option<Vec<DeviceBlock>>,
    pub batch_size: usize,
}

impl<'a> Predictor<'a> {
    pub fn new(
        member: &'a Member,
        subset: Subset,
        blocks: &'a [Block],
        prior_precision: f64,
    ) -> Result<Self> {
        let on_device = |block| DeviceBlock::new(block, prior_precision, member.device().burn());
        let (all_weights, batch_size) = match subset {
            Subset::LastLayer => (None, member.batch_size()),
            Subset::All => (
                Some(blocks.iter().map(on_device).collect()),
                all_weights::batch_size(member)?,
            ),
        };
        Ok(Self {
            member,
            blocks,
            prior_precision,
            all_weights,
            batch_size,
        })
    }

    /// Of the logits before any temperature.
    pub fn moments(&self, features: ArrayView2<f32>) -> Result<Moments> {
        match &self.all_weights {
            Some(blocks) => all_weights::moments(self.member, blocks, features),
            None => last_layer::moments(self.member, self.blocks, self.prior_precision, features),
        }
    }
}
