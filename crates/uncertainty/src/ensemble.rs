//! Estimators that need only each member's ordinary output.

use ferulic_classifier::Classifier;
use ferulic_statistics::{EntropyAccumulator, softmax};
use ndarray::{Array2, ArrayView2};

use crate::error::require;
use crate::{Details, Estimator, Method, Result, Samples, UncertaintyResult};

/// The softmax of each row of `logits / temperature`.
pub fn probabilities(logits: ArrayView2<f64>, temperature: f64) -> Array2<f64> {
    let mut values: Vec<f64> = logits.iter().map(|logit| logit / temperature).collect();
    values.chunks_exact_mut(logits.ncols()).for_each(softmax);
    Array2::from_shape_vec(logits.dim(), values).expect("one value for each logit")
}

/// Each member's probabilities for each sample, at its temperature.
fn member_probabilities(
    classifier: &Classifier,
    logits: &[Array2<f64>],
    samples: &Samples,
) -> Vec<Array2<f64>> {
    let members = classifier.members().iter().zip(logits);
    members
        .map(|(member, logits)| samples.pool(probabilities(logits.view(), member.temperature())))
        .collect()
}

/// The mean over members of [`member_probabilities`].
pub(crate) fn mean_probabilities(
    classifier: &Classifier,
    logits: &[Array2<f64>],
    samples: &Samples,
) -> Array2<f64> {
    let zeros = Array2::zeros((samples.len(), classifier.classes().len()));
    member_probabilities(classifier, logits, samples)
        .iter()
        .fold(zeros, |sum, member| sum + member)
        / logits.len() as f64
}

/// The classifier's own probabilities, averaged over any members, and their entropy.
#[derive(Clone, Debug)]
pub struct SoftmaxEstimator {
    classifier: Classifier,
}

impl SoftmaxEstimator {
    /// Wraps a fitted classifier.
    pub fn new(classifier: &Classifier) -> Self {
        Self {
            classifier: classifier.clone(),
        }
    }

    /// The answers that follow from each member's logits.
    pub fn judge(&self, logits: &[Array2<f64>], samples: &Samples) -> UncertaintyResult {
        UncertaintyResult::new(
            &self.classifier,
            mean_probabilities(&self.classifier, logits, samples),
        )
    }
}

impl Estimator for SoftmaxEstimator {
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
        samples.check(features.nrows())?;
        let logits = self.classifier.logits(features)?;
        Ok((self.judge(&logits, samples), logits))
    }
}

/// Splits an ensemble's entropy into disagreement between members (`epistemic`) and ambiguity
/// within them (`aleatoric`).
#[derive(Clone, Debug)]
pub struct EnsembleEstimator {
    classifier: Classifier,
    weights: Vec<f64>,
}

impl EnsembleEstimator {
    /// Weighs the members equally. One network alone cannot disagree, and is refused.
    pub fn new(classifier: &Classifier) -> Result<Self> {
        let members = classifier.members().len();
        require(members > 1, || {
            "the model has one network, so there is no ensemble; train it with two or more members"
                .into()
        })?;
        Ok(Self {
            classifier: classifier.clone(),
            weights: vec![1.0 / members as f64; members],
        })
    }

    /// Weighs the members in proportion to `weights`.
    pub fn with_weights(self, weights: &[f64]) -> Result<Self> {
        let members = self.weights.len();
        require(weights.len() == members, || {
            format!("there are {} weights for {members} members", weights.len())
        })?;
        let sum: f64 = weights.iter().sum();
        require(
            weights.iter().all(|&weight| weight >= 0.0) && sum.is_normal(),
            || "weights must be finite and not negative, and one must be above zero".into(),
        )?;
        Ok(Self {
            weights: weights.iter().map(|weight| weight / sum).collect(),
            ..self
        })
    }

    /// The answers that follow from each member's logits.
    pub fn judge(&self, logits: &[Array2<f64>], samples: &Samples) -> UncertaintyResult {
        let members = member_probabilities(&self.classifier, logits, samples);
        let mut entropies = EntropyAccumulator::new(samples.len(), self.classifier.classes().len());
        for (member, &weight) in members.iter().zip(&self.weights) {
            entropies.add(member.view(), weight);
        }
        let details = Details::Ensemble {
            weights: self.weights.clone(),
            members,
        };
        UncertaintyResult::decomposed(
            &self.classifier,
            entropies.finish(),
            Method::Ensemble,
            details,
        )
    }
}

impl Estimator for EnsembleEstimator {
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
        samples.check(features.nrows())?;
        let logits = self.classifier.logits(features)?;
        Ok((self.judge(&logits, samples), logits))
    }
}
