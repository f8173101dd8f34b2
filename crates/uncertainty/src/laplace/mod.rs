//! The Laplace approximation with a linearised predictive (Daxberger et al. 2021).

mod all_weights;
mod curvature;
mod last_layer;
mod posterior;
mod predictive;

use ferulic_classifier::internal::{Stream, derive_seed, generator};
use ferulic_classifier::{Classifier, Member};
use ferulic_statistics::EntropyAccumulator;
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

pub use curvature::{Block, Factor};
pub use posterior::Posterior;

use self::all_weights::DeviceBlock;
use self::predictive::Moments;
use crate::ensemble::probabilities;
use crate::error::{require, require_labelled};
use crate::estimator::join;
use crate::{Details, Estimator, Method, Result, Samples, UncertaintyResult};

const DEFAULT_DRAWS: usize = 100;
const MOST_DRAWS: usize = 100_000;
/// Sampled logits held at once: 16 MB.
const DRAWN_VALUES_PER_BATCH: usize = 1 << 21;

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

/// What to fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LaplaceSettings {
    /// Which weights are uncertain.
    pub subset: Subset,
    /// How much of the curvature is kept.
    pub hessian: Hessian,
    /// The precision of the Gaussian prior. Without one, it maximises the marginal likelihood.
    pub prior_precision: Option<f64>,
}

impl LaplaceSettings {
    /// Refuses a prior precision that is not a positive number.
    pub fn validate(&self) -> Result<()> {
        require(
            self.prior_precision
                .is_none_or(|precision| (1e-30..=1e30).contains(&precision)),
            || "the prior precision must be a positive number, from 1e-30 to 1e30".into(),
        )
    }
}

/// A Gaussian posterior over each member's weights. It does its own softening, so it ignores the
/// classifier's temperature.
#[derive(Clone, Debug)]
pub struct LaplaceEstimator {
    classifier: Classifier,
    settings: LaplaceSettings,
    posteriors: std::sync::Arc<[Posterior]>,
    draws: usize,
    seed: u64,
    split: LaplaceSplit,
}

impl LaplaceEstimator {
    /// Fits the curvature on labelled spectra, usually those that the classifier was trained on.
    pub fn calibrate(
        classifier: &Classifier,
        features: ArrayView2<f32>,
        labels: &[impl AsRef<str>],
        settings: &LaplaceSettings,
    ) -> Result<Self> {
        settings.validate()?;
        classifier.check(features)?;
        require_labelled(features.nrows(), labels.len())?;
        let labels = classifier.encode(labels)?;
        let rows: Vec<usize> = (0..labels.len()).collect();
        let fit = |member| Posterior::fit(member, settings, features, &labels, &rows);
        Self::from_posteriors(
            classifier,
            *settings,
            classifier
                .members()
                .iter()
                .map(fit)
                .collect::<Result<_>>()?,
        )
    }

    #[doc(hidden)]
    pub fn from_posteriors(
        classifier: &Classifier,
        settings: LaplaceSettings,
        posteriors: std::sync::Arc<[Posterior]>,
    ) -> Result<Self> {
        require(posteriors.len() == classifier.members().len(), || {
            "each member needs one Laplace posterior".into()
        })?;
        for (posterior, member) in posteriors.iter().zip(classifier.members()) {
            posterior.validate(member, &settings)?;
        }
        Ok(Self {
            classifier: classifier.clone(),
            settings,
            posteriors,
            draws: DEFAULT_DRAWS,
            seed: 0,
            split: LaplaceSplit::default(),
        })
    }

    #[doc(hidden)]
    pub fn posteriors(&self) -> &std::sync::Arc<[Posterior]> {
        &self.posteriors
    }

    /// What was fitted.
    pub fn settings(&self) -> &LaplaceSettings {
        &self.settings
    }

    /// The prior precision of each member.
    pub fn prior_precisions(&self) -> Vec<f64> {
        self.posteriors
            .iter()
            .map(|posterior| posterior.prior_precision)
            .collect()
    }

    /// The log marginal likelihood of each member, at its prior precision.
    pub fn log_marginal_likelihoods(&self) -> Vec<f64> {
        self.posteriors
            .iter()
            .map(|posterior| posterior.log_marginal_likelihood)
            .collect()
    }

    /// Takes this many draws from each member for the split, instead of 100.
    pub fn with_draws(self, draws: usize) -> Result<Self> {
        require((2..=MOST_DRAWS).contains(&draws), || {
            format!("Laplace needs between 2 and {MOST_DRAWS} draws, not {draws}")
        })?;
        Ok(Self { draws, ..self })
    }

    /// Takes the draws from another seed.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Splits the uncertainty in another way.
    pub fn with_split(self, split: LaplaceSplit) -> Self {
        Self { split, ..self }
    }

    fn predictives(&self) -> Result<Vec<Predictive<'_>>> {
        let classes = self.classifier.classes().len();
        let members = self
            .classifier
            .members()
            .iter()
            .zip(self.posteriors.iter())
            .enumerate();
        members
            .map(|(index, (member, posterior))| {
                let mut generator =
                    generator(derive_seed(self.seed, [index as u64]), Stream::LaplaceDraws);
                let normal = Array2::from_shape_simple_fn((self.draws, classes), || {
                    generator.sample(StandardNormal)
                });
                let on_device = |block| {
                    DeviceBlock::new(block, posterior.prior_precision, member.device().burn())
                };
                let (all_weights, batch_size) = match self.settings.subset {
                    Subset::LastLayer => (None, member.batch_size()),
                    Subset::All => (
                        Some(posterior.blocks.iter().map(on_device).collect()),
                        all_weights::batch_size(member)?,
                    ),
                };
                Ok(Predictive {
                    member,
                    posterior,
                    all_weights,
                    normal,
                    batch_size,
                })
            })
            .collect()
    }
}

/// One member, ready to predict.
struct Predictive<'a> {
    member: &'a Member,
    posterior: &'a Posterior,
    all_weights: Option<Vec<DeviceBlock>>,
    /// Standard normal values, `[draws, classes]`.
    normal: Array2<f64>,
    batch_size: usize,
}

impl Predictive<'_> {
    fn moments(&self, features: ArrayView2<f32>) -> Result<Moments> {
        match &self.all_weights {
            Some(blocks) => all_weights::moments(self.member, blocks, features),
            None => last_layer::moments(
                self.member,
                &self.posterior.blocks,
                self.posterior.prior_precision,
                features,
            ),
        }
    }
}

impl Estimator for LaplaceEstimator {
    fn classifier(&self) -> &Classifier {
        &self.classifier
    }

    fn predict_samples(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<UncertaintyResult> {
        self.classifier.check(features)?;
        samples.check(features.nrows())?;
        let classes = self.classifier.classes().len();
        let predictives = self.predictives()?;
        let drawn_rows = (DRAWN_VALUES_PER_BATCH / (self.draws * classes)).max(1);
        let size = predictives
            .iter()
            .map(|predictive| predictive.batch_size)
            .fold(drawn_rows, usize::min);
        let member_share = 1.0 / predictives.len() as f64;
        let draw_share = member_share / self.draws as f64;

        let zeros = || Array2::<f64>::zeros((samples.len(), classes));
        let [
            mut proba_mean,
            mut logit_variance,
            mut drawn_mean,
            mut drawn_square,
        ] = [(); 4].map(|()| zeros());
        let mut decompositions = Vec::new();
        for batch in samples.batches(features.view(), size) {
            let rows = s![batch.range.clone(), ..];
            let mut entropies = (self.split == LaplaceSplit::Entropy)
                .then(|| EntropyAccumulator::new(batch.samples.len(), classes));
            for predictive in &predictives {
                let moments = predictive.moments(batch.features.view())?;
                let variances = moments.variances();
                proba_mean.slice_mut(rows).scaled_add(
                    member_share,
                    &batch.samples.pool(moments.probit(&variances)),
                );
                logit_variance
                    .slice_mut(rows)
                    .scaled_add(member_share, &batch.samples.pool(variances));
                for logits in moments.draws(predictive.normal.view())?.outer_iter() {
                    let drawn = batch.samples.pool(probabilities(logits, 1.0));
                    drawn_mean.slice_mut(rows).scaled_add(draw_share, &drawn);
                    drawn_square
                        .slice_mut(rows)
                        .scaled_add(draw_share, &(&drawn * &drawn));
                    entropies
                        .iter_mut()
                        .for_each(|entropies| entropies.add(drawn.view(), 1.0));
                }
            }
            decompositions.extend(entropies.map(EntropyAccumulator::finish));
        }

        let spread = (drawn_square - &drawn_mean * &drawn_mean).sum_axis(Axis(1));
        let predictive_variance: Vec<f64> = spread
            .iter()
            .map(|sum| sum.max(0.0) / classes as f64)
            .collect();
        let mut result = UncertaintyResult::new(&self.classifier, proba_mean);
        (result.epistemic, result.aleatoric) = match self.split {
            LaplaceSplit::Variance => {
                let epistemic: Vec<f64> = predictive_variance
                    .iter()
                    .map(|variance| -(-variance).exp_m1())
                    .collect();
                let aleatoric = result
                    .uncertainty
                    .iter()
                    .zip(&epistemic)
                    .map(|(total, part)| (total - part).max(0.0))
                    .collect();
                (Some(epistemic), Some(aleatoric))
            }
            LaplaceSplit::Entropy => {
                let parts = join(decompositions, classes);
                let drawn = UncertaintyResult::decomposed(
                    &self.classifier,
                    parts,
                    Method::Laplace,
                    Details::None,
                );
                (drawn.epistemic, drawn.aleatoric)
            }
        };
        Ok(UncertaintyResult {
            method: Method::Laplace,
            details: Details::Laplace {
                logit_variance,
                predictive_variance,
            },
            ..result
        })
    }
}
