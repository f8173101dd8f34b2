//! One method's answers, together with the model's sets, decisions and novelty.

use ferulic_classifier::Classifier;
use ferulic_statistics::{ConformalSettings, Decision, DecisionRule};
use ferulic_uncertainty::{
    ConformalPredictor, EnsembleEstimator, Estimator, LaplaceSplit, McDropoutEstimator, Method,
    Samples, SoftmaxEstimator, UncertaintyResult,
};
use ndarray::ArrayView2;

use crate::{Error, Pipeline, Result};

/// How to score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScoringOptions {
    /// Without one, the ensemble or else softmax, together with the set if the model has one.
    pub method: Option<Method>,
    /// MC dropout's passes through each member.
    pub passes: usize,
    /// Whether MC dropout keeps every pass's probabilities.
    pub keep_passes: bool,
    /// How Laplace splits its uncertainty.
    pub laplace_split: LaplaceSplit,
    /// Other settings for the sets than the model's own. They need no data. Another
    /// confidence applies to its decisions too.
    pub conformal: Option<ConformalSettings>,
    /// The members' weights in the ensemble method; equal without them.
    pub weights: Option<Vec<f64>>,
    /// Whether replicates get one answer; without a choice, as the model was calibrated.
    pub pool: Option<bool>,
    /// A spectrum whose novelty p-value is below this is unfamiliar, and is referred.
    pub novelty_level: f64,
    /// Of MC dropout's masks and Laplace's draws.
    pub seed: u64,
}

impl Default for ScoringOptions {
    fn default() -> Self {
        Self {
            method: None,
            passes: McDropoutEstimator::DEFAULT_PASSES,
            keep_passes: false,
            laplace_split: LaplaceSplit::default(),
            conformal: None,
            weights: None,
            pool: None,
            novelty_level: 0.05,
            seed: 0,
        }
    }
}

/// Estimators that work from the members' logits share them with the sets and decisions.
enum Primary {
    Softmax(SoftmaxEstimator),
    Ensemble(EnsembleEstimator),
    Conformal(Box<ConformalPredictor>),
    Sampling(Box<dyn Estimator>),
}

/// A pipeline with a chosen method. It is an [`Estimator`].
pub struct Scorer<'a> {
    pub(crate) pipeline: &'a Pipeline,
    primary: Primary,
    /// For the set that accompanies the best estimate.
    sets: Option<ConformalPredictor>,
    /// Those of the options, in place of the model's own.
    pub(crate) set_settings: Option<ConformalSettings>,
    pub(crate) decisions: Option<DecisionRule>,
    pooled: bool,
    novelty_level: f64,
}

impl Pipeline {
    /// The methods that it is ready for.
    pub fn methods(&self) -> Vec<Method> {
        let ready = [
            (Method::Softmax, true),
            (Method::Ensemble, self.classifier().members().len() > 1),
            (Method::McDropout, true),
            (Method::Laplace, self.parts.laplace.is_some()),
            (Method::Conformal, self.parts.conformal.is_some()),
        ];
        ready
            .into_iter()
            .filter_map(|(method, ready)| ready.then_some(method))
            .collect()
    }

    /// Prepares to score, or says what the model lacks for it.
    pub fn scorer(&self, options: &ScoringOptions) -> Result<Scorer<'_>> {
        if !(0.0..1.0).contains(&options.novelty_level) {
            return Err(Error::Invalid(format!(
                "the novelty level must be from 0 to below 1, not {}",
                options.novelty_level
            )));
        }
        let (classifier, conformal) = (self.classifier(), self.parts.conformal.as_ref());
        let pooled = options.pool.unwrap_or(self.pools());
        let predictor = || {
            let conformal = conformal.ok_or(Error::NotCalibrated("conformal"))?;
            conformal.predictor(
                classifier,
                options.conformal.as_ref().unwrap_or(&conformal.settings),
                pooled,
            )
        };
        let is_ensemble = classifier.members().len() > 1 || options.weights.is_some();
        let primary = match options.method.unwrap_or(if is_ensemble {
            Method::Ensemble
        } else {
            Method::Softmax
        }) {
            Method::Ensemble => {
                let ensemble = EnsembleEstimator::new(classifier)?;
                Primary::Ensemble(match &options.weights {
                    Some(weights) => ensemble.with_weights(weights)?,
                    None => ensemble,
                })
            }
            Method::Conformal => Primary::Conformal(Box::new(predictor()?)),
            Method::McDropout => {
                let dropout = McDropoutEstimator::new(classifier)
                    .with_passes(options.passes)?
                    .with_seed(options.seed);
                Primary::Sampling(Box::new(if options.keep_passes {
                    dropout.keeping_passes()
                } else {
                    dropout
                }))
            }
            Method::Laplace => {
                let laplace = self
                    .parts
                    .laplace
                    .clone()
                    .ok_or(Error::NotCalibrated("laplace"))?;
                Primary::Sampling(Box::new(
                    laplace
                        .with_seed(options.seed)
                        .with_split(options.laplace_split),
                ))
            }
            _ => Primary::Softmax(SoftmaxEstimator::new(classifier)),
        };
        let wants_sets =
            options.method.is_none() && (conformal.is_some() || options.conformal.is_some());
        Ok(Scorer {
            pipeline: self,
            primary,
            sets: wants_sets.then(predictor).transpose()?,
            set_settings: options.conformal.clone(),
            decisions: conformal.map_or(Ok(None), |conformal| {
                let asked = options
                    .conformal
                    .as_ref()
                    .and_then(|settings| settings.confidence);
                let changed = asked.filter(|_| asked != conformal.settings.confidence);
                conformal.decision_rule(classifier.classes(), pooled, changed)
            })?,
            pooled,
            novelty_level: options.novelty_level,
        })
    }
}

impl Scorer<'_> {
    /// Whether replicates are meant to get one answer, through [`Estimator::predict_samples`].
    pub fn pools(&self) -> bool {
        self.pooled
    }

    /// What the sets in its results promise, if they have any.
    pub fn guarantee(&self) -> Option<ferulic_statistics::Guarantee> {
        self.predictor().map(ConformalPredictor::guarantee)
    }

    fn predictor(&self) -> Option<&ConformalPredictor> {
        match &self.primary {
            Primary::Conformal(predictor) => Some(predictor),
            _ => self.sets.as_ref(),
        }
    }

    /// A sample is as unfamiliar as its middle replicate, the further one of an even number.
    fn add_novelty(
        &self,
        result: &mut UncertaintyResult,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) {
        let Some(novelty) = &self.pipeline.parts.novelty else {
            return;
        };
        let of_spectra = novelty.distances(features);
        let middle = |rows: &[usize]| {
            let mut distances: Vec<f64> = rows.iter().map(|&row| of_spectra[row]).collect();
            *distances
                .select_nth_unstable_by(rows.len() / 2, f64::total_cmp)
                .1
        };
        let distances: Vec<f64> = samples.iter().map(middle).collect();
        let p_values: Vec<f64> = distances
            .iter()
            .map(|&distance| novelty.scale().p_value(distance))
            .collect();
        let unfamiliar: Vec<bool> = p_values.iter().map(|&p| p < self.novelty_level).collect();
        for (decision, _) in result
            .decisions
            .iter_mut()
            .flatten()
            .zip(&unfamiliar)
            .filter(|(_, flagged)| **flagged)
        {
            *decision = Decision::Refer;
        }
        (result.novelty_distance, result.novelty_p, result.unfamiliar) =
            (Some(distances), Some(p_values), Some(unfamiliar));
    }
}

impl Estimator for Scorer<'_> {
    fn classifier(&self) -> &Classifier {
        self.pipeline.classifier()
    }

    fn predict_samples(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> ferulic_uncertainty::Result<UncertaintyResult> {
        samples.check(features.nrows())?;
        if samples.has_replicates() && !self.pooled {
            return Err(ferulic_uncertainty::Error::Invalid(
                "set the scoring option `pool` to pool replicates".into(),
            ));
        }
        let logits = match (&self.primary, &self.decisions) {
            (Primary::Sampling(_), None) => Vec::new(),
            _ => self.classifier().logits(features)?,
        };
        let mut result = match &self.primary {
            Primary::Softmax(softmax) => softmax.judge(&logits, samples),
            Primary::Ensemble(ensemble) => ensemble.judge(&logits, samples),
            Primary::Conformal(predictor) => predictor.judge(&logits, features, samples),
            Primary::Sampling(estimator) => estimator.predict_samples(features, samples)?,
        };
        if let Some(conformal) = &self.pipeline.parts.conformal {
            let evidence = || {
                conformal
                    .record
                    .evidence(self.classifier(), &logits, samples)
            };
            if let Some(predictor) = &self.sets {
                result.sets = Some(predictor.sets(&evidence(), features, samples));
            }
            result.decisions = self
                .decisions
                .as_ref()
                .map(|rule| rule.decide(&evidence().views()));
        }
        self.add_novelty(&mut result, features, samples);
        Ok(result)
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = self
            .predictor()
            .map(Estimator::warnings)
            .unwrap_or_default();
        if let Primary::Sampling(estimator) = &self.primary {
            warnings.extend(estimator.warnings());
        }
        if let Some(novelty) = &self.pipeline.parts.novelty {
            let smallest = novelty.scale().smallest_p();
            if self.novelty_level > 0.0 && smallest >= self.novelty_level {
                warnings.push(format!(
                    "with so few training groups novelty_p is never below {smallest:.3}, so nothing is flagged as unfamiliar"
                ));
            }
        }
        warnings
    }
}
