//! One network's Gaussian posterior: its curvature and its prior precision.

use ferulic_classifier::Member;
use ferulic_classifier::internal::rows_of;
use ferulic_statistics::minimise;
use ndarray::{Array2, ArrayView2};

use super::curvature::Block;
use super::{Hessian, LaplaceSettings, Subset, all_weights, last_layer};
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
    /// At that λ.
    pub log_marginal_likelihood: f64,
}

impl Posterior {
    /// Fits on `rows` of `features`; `labels` has a class for every row of `features`.
    pub fn fit(
        member: &Member,
        settings: &LaplaceSettings,
        features: ArrayView2<f32>,
        labels: &[usize],
        rows: &[usize],
    ) -> Result<Self> {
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
        let (blocks, squared_norm) = match settings.subset {
            Subset::LastLayer => (
                last_layer::fit(
                    member,
                    settings.hessian,
                    batches(member.batch_size()),
                    observe,
                )?,
                last_layer::squared_norm(member)?,
            ),
            Subset::All => (
                all_weights::fit(
                    member,
                    settings.hessian,
                    rows.len(),
                    batches(all_weights::batch_size(member)?),
                    observe,
                )?,
                member.network().squared_norm(),
            ),
        };

        // (P/2) log λ − ½ log det(G + λI) is −½ Σ log(1 + e/λ) over G's eigenvalues e.
        let eigenvalues: Vec<f64> = blocks
            .iter()
            .flat_map(Block::eigenvalues)
            .filter(|&value| value > 0.0)
            .collect();
        let penalty = |precision: f64| {
            0.5 * (precision * squared_norm
                + eigenvalues
                    .iter()
                    .map(|value| (value / precision).ln_1p())
                    .sum::<f64>())
        };
        let prior_precision = settings.prior_precision.unwrap_or_else(|| {
            let [low, high] = PRECISION_RANGE.map(f64::ln);
            minimise(|logarithm| penalty(logarithm.exp()), low, high).exp()
        });
        Ok(Self {
            blocks,
            prior_precision,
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
            && self.prior_precision.is_normal()
            && self.prior_precision > 0.0;
        require(fits, || {
            "the Laplace posterior does not fit the network".into()
        })
    }
}
