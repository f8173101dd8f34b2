//! How to score, and the estimator that follows from it.

use ferulic_answers::{ConformalSettings, DecisionSettings, Jury, Promises};
use ferulic_uncertainty::{
    ConformalPredictor, EnsembleEstimator, Estimator, LaplaceSplit, McDropoutEstimator, Method,
    SoftmaxEstimator,
};

use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::target::{Target, promises_for_each};

/// How to score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScoringOptions {
    /// The uncertainty that is shown; it changes no referral. Without one, the ensemble's or else
    /// softmax, together with the set if the model has one.
    pub method: Option<Method>,
    /// MC dropout's passes through each member.
    pub passes: usize,
    /// Whether MC dropout keeps every pass's probabilities.
    pub keep_passes: bool,
    /// Whether each block keeps the [features](crate::Block::features) behind its answers.
    pub keep_features: bool,
    /// How Laplace splits its uncertainty.
    pub laplace_split: LaplaceSplit,
    /// Other settings for the sets than the model's own. They need no data. Another
    /// confidence applies to its decisions too.
    pub conformal: Option<ConformalSettings>,
    /// Other error bounds than the model's own, if it has any. They need no data either.
    pub bounds: Option<DecisionSettings>,
    /// The members' weights in the ensemble; equal without them.
    pub weights: Option<Vec<f64>>,
    /// Whether replicates get one answer; without a choice, as the model was calibrated.
    pub pool: Option<bool>,
    /// Whether replicates that are not pooled get their agreement too. The whole batch is then held.
    pub compare_replicates: bool,
    /// The species to score; if empty, those that the model is for.
    pub species: Vec<String>,
    /// A spectrum whose novelty p-value is below this is unfamiliar, and is referred.
    pub novelty_level: f64,
    /// The most spectra that are scored together. It changes no answer.
    pub block_size: Option<usize>,
    /// Of MC dropout's masks and Laplace's draws.
    pub seed: u64,
}

impl Default for ScoringOptions {
    fn default() -> Self {
        Self {
            method: None,
            passes: McDropoutEstimator::DEFAULT_PASSES,
            keep_passes: false,
            keep_features: false,
            laplace_split: LaplaceSplit::default(),
            conformal: None,
            bounds: None,
            weights: None,
            pool: None,
            compare_replicates: false,
            species: Vec::new(),
            novelty_level: 0.05,
            block_size: None,
            seed: 0,
        }
    }
}

impl Pipeline {
    /// The methods that it is ready for.
    pub fn methods(&self) -> Vec<Method> {
        let ready = [
            (Method::Softmax, true),
            (Method::Ensemble, self.classifier().members().len() > 1),
            (Method::McDropout, !self.is_given()),
            (Method::Laplace, self.laplace_settings().is_some()),
            (Method::Conformal, self.promises().is_some()),
        ];
        ready
            .into_iter()
            .filter_map(|(method, ready)| ready.then_some(method))
            .collect()
    }

    /// The estimator of the method in `options` for one target, or says what the model lacks for it.
    /// For answers with their referrals, use a [`Session`](crate::Session).
    pub fn estimator(&self, target: usize, options: &ScoringOptions) -> Result<Box<dyn Estimator>> {
        let own = &self.targets[target];
        Ok(match self.method_under(options)? {
            Method::Ensemble => Box::new(own.ensemble(options)?),
            Method::Conformal => {
                let promises = self.promises_under(options)?;
                let conformal =
                    self.conformal(target, &self.jury(&promises, 0.0)?, promises[target].pooled);
                Box::new(conformal.ok_or(Error::NotCalibrated(Method::Conformal))?)
            }
            Method::McDropout => {
                let dropout = McDropoutEstimator::new(&own.classifier)
                    .with_passes(options.passes)?
                    .with_seed(options.seed);
                Box::new(if options.keep_passes {
                    dropout.keeping_passes()
                } else {
                    dropout
                })
            }
            Method::Laplace => {
                let laplace = own
                    .laplace
                    .clone()
                    .ok_or(Error::NotCalibrated(Method::Laplace))?;
                Box::new(
                    laplace
                        .with_seed(options.seed)
                        .with_split(options.laplace_split),
                )
            }
            _ => Box::new(SoftmaxEstimator::new(&own.classifier)),
        })
    }

    /// The method whose uncertainty is shown, unless it needs networks that the model lacks.
    pub(crate) fn method_under(&self, options: &ScoringOptions) -> Result<Method> {
        match options.method.unwrap_or(self.best_method(options)) {
            method @ (Method::Ensemble | Method::McDropout | Method::Laplace)
                if self.is_given() =>
            {
                Err(Error::NeedsNetwork(format!("the method {}", method.name())))
            }
            method => Ok(method),
        }
    }

    /// The method of the best estimate, by which answers are referred.
    pub(crate) fn best_method(&self, options: &ScoringOptions) -> Method {
        match self.classifier().members().len() > 1 || options.weights.is_some() {
            true => Method::Ensemble,
            false => Method::Softmax,
        }
    }

    pub(crate) fn conformal(
        &self,
        target: usize,
        jury: &Jury,
        pooled: bool,
    ) -> Option<ConformalPredictor> {
        let own = &self.targets[target];
        Some(ConformalPredictor::new(
            &own.classifier,
            jury.referee(target).sets()?.clone(),
            own.temperatures.clone(),
            own.calibration.as_ref()?.seed(),
            pooled,
        ))
    }

    /// Each target's promises, with whatever `options` ask for in their place.
    pub(crate) fn promises_under(&self, options: &ScoringOptions) -> Result<Vec<Promises>> {
        if options.conformal.is_some() || options.bounds.is_some() {
            self.promises()
                .ok_or(Error::NotCalibrated(Method::Conformal))?;
        }
        let mut promises = self.promises().cloned().unwrap_or_default();
        promises.pooled = options.pool.unwrap_or(promises.pooled);
        promises.bounds = options.bounds.clone().or(promises.bounds);
        if let Some(sets) = &options.conformal {
            let is_changed = sets.confidence != promises.sets.confidence;
            if let Some(bounds) = promises.bounds.as_mut().filter(|_| is_changed) {
                bounds.confidence = sets.confidence.or(bounds.confidence);
            }
            promises.sets = sets.clone();
        }
        promises_for_each(
            &promises,
            &Vec::from_iter(self.targets.iter().map(Target::classes)),
        )
    }
}

impl Target {
    pub(crate) fn ensemble(&self, options: &ScoringOptions) -> Result<EnsembleEstimator> {
        let ensemble = EnsembleEstimator::new(&self.classifier)?;
        Ok(match &options.weights {
            Some(weights) => ensemble.with_weights(weights)?,
            None => ensemble,
        })
    }
}
