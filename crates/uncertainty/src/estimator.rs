//! The trait that every method implements, and the result that they share.

use ferulic_classifier::Classifier;
use ferulic_statistics::{Decomposition, entropy};
use ndarray::{Array2, Array3, ArrayView2};

use crate::{Guarantee, Result, Samples};

/// A fitted classifier together with a way to say how sure it is.
pub trait Estimator: Send + Sync {
    /// The classifier whose answers it judges.
    fn classifier(&self) -> &Classifier;

    /// One answer for each of `samples`, from the mean of its replicates' probabilities.
    fn predict_samples(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<UncertaintyResult>;

    /// One answer for each row of `features`, `[spectra, features]`, before any input transform.
    fn predict_with_uncertainty(&self, features: ArrayView2<f32>) -> Result<UncertaintyResult> {
        self.predict_samples(features, &Samples::each_alone(features.nrows()))
    }

    /// The answers together with each member's plain logits `[spectra, classes]`, from which a model
    /// makes its sets and referrals under every method. Override it where they come cheaply.
    fn predict_with_logits(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<(UncertaintyResult, Vec<Array2<f64>>)> {
        Ok((
            self.predict_samples(features, samples)?,
            self.classifier().logits(features)?,
        ))
    }

    /// What a user should know before relying on its answers.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The ways to estimate uncertainty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// The entropy of the network's own probabilities.
    Softmax,
    /// Many passes with dropout on.
    McDropout,
    /// A Gaussian posterior over weights.
    Laplace,
    /// Sets of labels with a coverage guarantee.
    Conformal,
    /// Disagreement among separately trained networks.
    Ensemble,
}

impl Method {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Softmax => "softmax",
            Self::McDropout => "mc-dropout",
            Self::Laplace => "laplace",
            Self::Conformal => "conformal",
            Self::Ensemble => "ensemble",
        }
    }
}

/// Predictions with their uncertainty. Every field has one entry, or row, for each answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UncertaintyResult {
    /// The predicted labels.
    pub predictions: Vec<String>,
    /// The same, as indices of the classifier's classes.
    pub predicted_classes: Vec<usize>,
    /// The probability of each class.
    pub proba_mean: Array2<f64>,
    /// From 0 to 1: entropy over its maximum, or for conformal the set's share of the classes.
    pub uncertainty: Vec<f64>,
    /// The part due to doubt about the model; for an ensemble, between-model entropy.
    pub epistemic: Option<Vec<f64>>,
    /// The part that remains within each plausible model.
    pub aleatoric: Option<Vec<f64>>,
    /// For conformal, whether each class is in the set.
    pub sets: Option<Array2<bool>>,
    /// The method that gave `uncertainty`.
    pub method: Method,
    /// What only that method has.
    pub details: Details,
}

/// The part of a result that is particular to its method.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Details {
    /// Softmax has nothing to add.
    None,
    /// Of MC dropout.
    #[non_exhaustive]
    McDropout {
        /// Passes through each member.
        passes: usize,
        /// `[members × passes, answers, classes]`, if they were asked for.
        per_pass: Option<Array3<f64>>,
    },
    /// Of the Laplace approximation.
    #[non_exhaustive]
    Laplace {
        /// The variance of each logit, averaged over members and replicates.
        logit_variance: Array2<f64>,
        /// The variance of the probabilities over the draws, averaged over classes.
        predictive_variance: Vec<f64>,
    },
    /// Of conformal prediction.
    #[non_exhaustive]
    Conformal {
        /// The share of sets that may miss the true label.
        alpha: f64,
        /// The largest score that a label in a set may have; infinite where all are included.
        thresholds: Vec<f64>,
        /// What is promised, and on how many calibration rows it rests.
        guarantee: Guarantee,
        /// The share of calibration rows whose set holds their label.
        calibration_coverage: f64,
        /// The labels in each set.
        set_sizes: Vec<usize>,
        /// How many sets have none.
        empty_sets: usize,
    },
    /// Of an ensemble.
    #[non_exhaustive]
    Ensemble {
        /// The members' weights, which sum to 1.
        weights: Vec<f64>,
        /// Each member's probabilities, `[answers, classes]`.
        members: Vec<Array2<f64>>,
    },
}

impl UncertaintyResult {
    /// The labels that `classifier` chooses from these probabilities, with their normalised entropy.
    /// It is a softmax result until the caller changes it.
    pub fn new(classifier: &Classifier, proba_mean: Array2<f64>) -> Self {
        let most = (proba_mean.ncols() as f64).ln();
        let rows = || proba_mean.rows().into_iter();
        let predicted_classes: Vec<usize> = rows().map(|row| classifier.choose(row)).collect();
        Self {
            predictions: predicted_classes
                .iter()
                .map(|&class| classifier.classes()[class].clone())
                .collect(),
            predicted_classes,
            uncertainty: rows()
                .map(|row| (entropy(&row.to_vec()) / most).clamp(0.0, 1.0))
                .collect(),
            proba_mean,
            epistemic: None,
            aleatoric: None,
            sets: None,
            method: Method::Softmax,
            details: Details::None,
        }
    }

    /// The result of an entropy decomposition, normalised.
    pub(crate) fn decomposed(
        classifier: &Classifier,
        parts: Decomposition,
        method: Method,
        details: Details,
    ) -> Self {
        let most = (parts.mean.ncols() as f64).ln();
        let normalised = |nats: Vec<f64>| {
            Some(
                nats.into_iter()
                    .map(|nats| (nats / most).clamp(0.0, 1.0))
                    .collect(),
            )
        };
        Self {
            epistemic: normalised(parts.between),
            aleatoric: normalised(parts.within),
            method,
            details,
            ..Self::new(classifier, parts.mean)
        }
    }
}

/// The decompositions of consecutive batches, as one.
pub(crate) fn join(
    batches: impl IntoIterator<Item = Decomposition>,
    classes: usize,
) -> Decomposition {
    let mut whole = ferulic_statistics::EntropyAccumulator::new(0, classes).finish();
    for batch in batches {
        whole
            .mean
            .append(ndarray::Axis(0), batch.mean.view())
            .expect("batches have the same classes");
        whole.total.extend(batch.total);
        whole.within.extend(batch.within);
        whole.between.extend(batch.between);
    }
    whole
}

/// Writes the rows of `values` to these `rows` of `whole`.
pub(crate) fn scatter(whole: &mut Array2<f64>, rows: &[usize], values: &Array2<f64>) {
    for (&row, values) in rows.iter().zip(values.rows()) {
        whole.row_mut(row).assign(&values);
    }
}
