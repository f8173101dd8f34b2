//! The Laplace approximation with a linearised predictive (Daxberger et al. 2021).

mod all_weights;
mod curvature;
mod last_layer;
mod posterior;
mod predictive;
mod settings;
mod tuning;

use ferulic_classifier::{Classifier, Member};
use ferulic_classifier::{Stream, derive_seed, generator, rows_of};
use ferulic_statistics::EntropyAccumulator;
use ndarray::{Array2, ArrayView2, Axis, s};
use rand::RngExt;
use rand_distr::StandardNormal;

pub use curvature::{Block, Factor};
pub use posterior::Posterior;
pub use settings::{Hessian, LaplaceSettings, LaplaceSplit, Prior, Subset};

use self::posterior::Predictor;
use crate::ensemble::probabilities;
use crate::error::{require, require_labelled};
use crate::estimator::{join, scatter};
use crate::{Details, Estimator, Method, Result, Samples, UncertaintyResult};

const DEFAULT_DRAWS: usize = 100;
const MOST_DRAWS: usize = 100_000;
/// Sampled logits held at once: 16 MB.
const DRAWN_VALUES_PER_BATCH: usize = 1 << 21;

/// A Gaussian posterior over each network's weights. It does its own softening, so it has a
/// temperature of its own in place of the classifier's.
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
    /// With no held-out rows, the prior is the one given, or else the marginal likelihood's.
    pub fn calibrate(
        classifier: &Classifier,
        features: ArrayView2<f32>,
        labels: &[impl AsRef<str>],
        settings: &LaplaceSettings,
    ) -> Result<Self> {
        settings.validate()?;
        classifier.check(features)?;
        require_labelled(features.nrows(), labels.len())?;
        let labels: Vec<_> = classifier.encode(labels)?.into_iter().map(Some).collect();
        let rows: Vec<usize> = (0..labels.len()).collect();
        let rows = vec![&rows[..]; classifier.members().len()];
        Self::fit(classifier, features, &labels, &rows, settings)
    }

    /// As [`calibrate`](Self::calibrate), on each member's own `rows` of `features`. `labels` has an
    /// entry for every row of `features`; rows that have no class are left out.
    pub fn fit(
        classifier: &Classifier,
        features: ArrayView2<f32>,
        labels: &[Option<usize>],
        rows: &[&[usize]],
        settings: &LaplaceSettings,
    ) -> Result<Self> {
        let members = classifier.members().iter().zip(rows);
        let posteriors = members.flat_map(|(member, rows)| {
            let fit = |it| Posterior::fit(it, &settings.for_network(it), features, labels, rows);
            member.components().iter().map(fit)
        });
        let fitted = LaplaceSettings {
            prior: Prior::MarginalLikelihood,
            ..*settings
        };
        Self::from_posteriors(classifier, fitted, posteriors.collect::<Result<_>>()?)
    }

    /// From one posterior for each network, such as a model file holds.
    pub fn from_posteriors(
        classifier: &Classifier,
        settings: LaplaceSettings,
        posteriors: std::sync::Arc<[Posterior]>,
    ) -> Result<Self> {
        require(posteriors.len() == classifier.components().count(), || {
            "each network needs one Laplace posterior".into()
        })?;
        for (posterior, component) in posteriors.iter().zip(classifier.components()) {
            posterior.validate(component, &settings.for_network(component))?;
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

    /// Each network's posterior, member after member.
    pub fn posteriors(&self) -> &std::sync::Arc<[Posterior]> {
        &self.posteriors
    }

    /// What was fitted.
    pub fn settings(&self) -> &LaplaceSettings {
        &self.settings
    }

    /// The prior precision of each network.
    pub fn prior_precisions(&self) -> Vec<f64> {
        self.posteriors
            .iter()
            .map(|posterior| posterior.prior_precision)
            .collect()
    }

    /// The log marginal likelihood of each network, at its prior precision.
    pub fn log_marginal_likelihoods(&self) -> Vec<f64> {
        self.posteriors
            .iter()
            .map(|posterior| posterior.log_marginal_likelihood)
            .collect()
    }

    /// Takes this many draws from each network for the split, instead of 100.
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

    /// Each network ready to predict, with standard normal values `[draws, classes]` of its own.
    fn predictors(&self) -> Result<Vec<(Predictor<'_>, Array2<f64>)>> {
        let shape = (self.draws, self.classifier.classes().len());
        let networks = self.classifier.components().zip(self.posteriors.iter());
        let networks = networks.zip(0..).map(|((component, posterior), index)| {
            let subset = self.settings.for_network(component).subset;
            let mut generator = generator(derive_seed(self.seed, [index]), Stream::LaplaceDraws);
            let normal = Array2::from_shape_simple_fn(shape, || generator.sample(StandardNormal));
            let Posterior {
                blocks,
                prior_precision,
                ..
            } = posterior;
            Ok((
                Predictor::new(component, subset, blocks, *prior_precision)?,
                normal,
            ))
        });
        networks.collect()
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
        Ok(self.predict_with_logits(features, samples)?.0)
    }

    fn predict_with_logits(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<(UncertaintyResult, Vec<Array2<f64>>)> {
        self.classifier.check(features)?;
        samples.check(features.nrows())?;
        let classes = self.classifier.classes().len();
        let predictors = self.predictors()?;
        let drawn_rows = (DRAWN_VALUES_PER_BATCH / (self.draws * classes)).max(1);
        let size = predictors
            .iter()
            .map(|(predictor, _)| predictor.batch_size)
            .fold(drawn_rows, usize::min);
        let members = self.classifier.members();
        let weights = members.iter().flat_map(|member| member.weights());
        let shares: Vec<f64> = weights
            .map(|weight| weight / members.len() as f64)
            .collect();

        let zeros = || Array2::<f64>::zeros((samples.len(), classes));
        let [
            mut proba_mean,
            mut logit_variance,
            mut drawn_mean,
            mut drawn_square,
        ] = [(); 4].map(|()| zeros());
        let mut decompositions = Vec::new();
        let mut logits = vec![Array2::zeros((features.nrows(), classes)); predictors.len()];
        for (range, spectra, batch) in samples.batches(size) {
            let (rows, features) = (s![range, ..], rows_of(features.view(), spectra));
            let mut entropies = (self.split == LaplaceSplit::Entropy)
                .then(|| EntropyAccumulator::new(batch.len(), classes));
            for (network, (predictor, normal)) in predictors.iter().enumerate() {
                let (share, draw_share) = (shares[network], shares[network] / self.draws as f64);
                let mut moments = predictor.moments(features.view())?;
                scatter(&mut logits[network], spectra, &moments.mean);
                moments.mean /= self.posteriors[network].temperature;
                let variances = moments.variances();
                proba_mean.slice_mut(rows).scaled_add(
                    share,
                    &batch.pool(probabilities(moments.moderated(&variances).view(), 1.0)),
                );
                logit_variance
                    .slice_mut(rows)
                    .scaled_add(share, &batch.pool(variances));
                for logits in moments.draws(normal.view())?.outer_iter() {
                    let drawn = batch.pool(probabilities(logits, 1.0));
                    drawn_mean.slice_mut(rows).scaled_add(draw_share, &drawn);
                    drawn_square
                        .slice_mut(rows)
                        .scaled_add(draw_share, &(&drawn * &drawn));
                    entropies
                        .iter_mut()
                        .for_each(|entropies| entropies.add(drawn.view(), share));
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
        result.method = Method::Laplace;
        result.details = Details::Laplace {
            logit_variance,
            predictive_variance,
        };
        let mut logits = logits.into_iter();
        let mixed =
            |member: &Member| member.mix(logits.by_ref().take(member.weights().len()).collect());
        Ok((result, members.iter().map(mixed).collect()))
    }
}
