//! Conformal sets around a classifier. The thresholds themselves are in `ferulic-statistics`.

use ferulic_classifier::Classifier;
use ferulic_classifier::internal::{Stream, derive_seed};
use ferulic_statistics::{Conformal, ConformalSettings, Guarantee, HeldOut};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::ensemble::{mean_probabilities, probabilities};
use crate::error::{require, require_labelled};
use crate::{Details, Estimator, Method, Result, Samples, UncertaintyResult};

/// A hash of a spectrum's features, the same on every machine. It is not cryptographic.
pub fn fingerprint(spectrum: ArrayView1<f32>) -> u64 {
    // FNV-1a over whole words; adding 0.0 makes the two zeros one.
    let step = |hash: u64, value: &f32| {
        (hash ^ u64::from((value + 0.0).to_bits()))
            .wrapping_mul(0x100_0000_01B3)
            .rotate_left(23)
    };
    derive_seed(spectrum.iter().fold(0xCBF2_9CE4_8422_2325, step), [])
}

/// The uniform draw of randomised scores. It comes from the spectra themselves, not their order.
fn uniform_draw(seed: u64, fingerprints: impl Iterator<Item = u64>) -> f64 {
    let bits = derive_seed(
        seed,
        [
            Stream::ConformalDraws as u64,
            fingerprints.fold(0, u64::wrapping_add),
        ],
    );
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// What a model keeps of its calibration spectra, so that any α can be chosen without them.
/// Every field has one entry for each spectrum.
#[derive(Clone, Debug, PartialEq)]
pub struct CalibrationRecord {
    /// From networks that never saw the spectrum.
    pub probabilities: Array2<f64>,
    /// Class indices.
    pub labels: Vec<usize>,
    /// Equal for replicates.
    pub samples: Vec<usize>,
    /// Equal within a group.
    pub groups: Vec<usize>,
    /// See [`fingerprint`].
    pub fingerprints: Vec<u64>,
    /// For cross-conformal, the member that did not see the spectrum. Its probabilities are then at
    /// temperature 1, since the fitted temperature has seen every fold.
    pub folds: Option<Vec<usize>>,
    /// Of the uniform draws.
    pub seed: u64,
}

impl CalibrationRecord {
    /// A split calibration on spectra that had no part in making the classifier.
    pub fn split(
        classifier: &Classifier,
        features: ArrayView2<f32>,
        labels: Vec<usize>,
        seed: u64,
    ) -> Result<Self> {
        let spectra = features.nrows();
        require_labelled(spectra, labels.len())?;
        Ok(Self {
            probabilities: mean_probabilities(
                classifier,
                &classifier.logits(features)?,
                &Samples::each_alone(spectra),
            ),
            labels,
            samples: (0..spectra).collect(),
            groups: (0..spectra).collect(),
            fingerprints: features.rows().into_iter().map(fingerprint).collect(),
            folds: None,
            seed,
        })
    }

    /// Refuses a record that is uneven, or that another classifier made.
    pub fn validate(&self, classifier: &Classifier) -> Result<()> {
        let spectra = self.probabilities.nrows();
        let lengths = [
            self.labels.len(),
            self.samples.len(),
            self.groups.len(),
            self.fingerprints.len(),
        ];
        let folds_fit = |folds: &Vec<usize>| {
            folds.len() == spectra
                && folds.iter().max().map(|last| last + 1) == Some(classifier.members().len())
        };
        let fits = lengths == [spectra; 4]
            && self.probabilities.ncols() == classifier.classes().len()
            && self.folds.as_ref().is_none_or(folds_fit);
        require(fits, || {
            "the calibration's spectra, labels and groups differ in number, or do not fit the classifier".into()
        })
    }

    /// The record by spectrum, or with replicates pooled as they will be in prediction.
    pub fn held_out(&self, pooled: bool) -> Result<HeldOut> {
        let samples = match pooled {
            true => Samples::by_name(&self.samples),
            false => Samples::each_alone(self.labels.len()),
        };
        let one_label = |rows: &[usize]| {
            rows.iter()
                .all(|&row| self.labels[row] == self.labels[rows[0]])
        };
        require(samples.iter().all(one_label), || {
            "replicates cannot be pooled, since a calibration sample has several labels".into()
        })?;
        let first = |values: &[usize]| samples.iter().map(|rows| values[rows[0]]).collect();
        let draw = |rows: &[usize]| {
            uniform_draw(self.seed, rows.iter().map(|&row| self.fingerprints[row]))
        };
        Ok(HeldOut::new(
            samples.pool(self.probabilities.clone()),
            first(&self.labels),
            first(&self.groups),
            samples.iter().map(draw).collect(),
            self.folds.as_deref().map(first),
        )?)
    }

    /// New spectra in the terms of this record, from each member's logits.
    pub fn evidence(
        &self,
        classifier: &Classifier,
        logits: &[Array2<f64>],
        samples: &Samples,
    ) -> Evidence {
        Evidence(match self.folds {
            Some(_) => logits
                .iter()
                .map(|logits| samples.pool(probabilities(logits.view(), 1.0)))
                .collect(),
            None => vec![mean_probabilities(classifier, logits, samples)],
        })
    }
}

/// Probabilities that are comparable with a [`CalibrationRecord`]'s: one matrix, or one a fold.
#[derive(Debug)]
pub struct Evidence(Vec<Array2<f64>>);

impl Evidence {
    /// As `ferulic-statistics` takes them.
    pub fn views(&self) -> Vec<ArrayView2<'_, f64>> {
        self.0.iter().map(|matrix| matrix.view()).collect()
    }
}

/// Gives sets of labels that hold the true one with a chosen probability, for spectra that are
/// exchangeable with those it was calibrated on.
#[derive(Clone, Debug)]
pub struct ConformalPredictor {
    classifier: Classifier,
    record: CalibrationRecord,
    thresholds: Conformal,
    pooled: bool,
}

impl ConformalPredictor {
    /// Calibrates on independent spectra that had no part in making the classifier. A pipeline
    /// checks that, and handles replicates; this cannot.
    pub fn calibrate(
        classifier: &Classifier,
        features: ArrayView2<f32>,
        labels: &[impl AsRef<str>],
        settings: &ConformalSettings,
    ) -> Result<Self> {
        let record = CalibrationRecord::split(classifier, features, classifier.encode(labels)?, 0)?;
        Self::from_record(classifier, record, settings, false)
    }

    #[doc(hidden)]
    pub fn from_record(
        classifier: &Classifier,
        record: CalibrationRecord,
        settings: &ConformalSettings,
        pooled: bool,
    ) -> Result<Self> {
        record.validate(classifier)?;
        let thresholds = Conformal::new(&record.held_out(pooled)?, settings, classifier.classes())?;
        Ok(Self {
            classifier: classifier.clone(),
            record,
            thresholds,
            pooled,
        })
    }

    /// What its sets promise.
    pub fn guarantee(&self) -> Guarantee {
        self.thresholds.guarantee()
    }

    #[doc(hidden)]
    pub fn sets(
        &self,
        evidence: &Evidence,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Array2<bool> {
        let draw = |rows: &[usize]| match self.thresholds.settings().randomised {
            true => uniform_draw(
                self.record.seed,
                rows.iter().map(|&row| fingerprint(features.row(row))),
            ),
            false => 1.0,
        };
        self.thresholds.sets(
            &evidence.views(),
            &samples.iter().map(draw).collect::<Vec<_>>(),
        )
    }

    #[doc(hidden)]
    pub fn judge(
        &self,
        logits: &[Array2<f64>],
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> UncertaintyResult {
        let sets = self.sets(
            &self.record.evidence(&self.classifier, logits, samples),
            features,
            samples,
        );
        let set_sizes: Vec<usize> = sets
            .rows()
            .into_iter()
            .map(|set| set.iter().filter(|&&included| included).count())
            .collect();
        UncertaintyResult {
            uncertainty: set_sizes
                .iter()
                .map(|&size| size as f64 / sets.ncols() as f64)
                .collect(),
            sets: Some(sets),
            method: Method::Conformal,
            details: Details::Conformal {
                alpha: self.thresholds.settings().alpha,
                thresholds: self.thresholds.thresholds().to_vec(),
                guarantee: self.guarantee(),
                calibration_coverage: self.thresholds.coverage(),
                empty_sets: set_sizes.iter().filter(|&&size| size == 0).count(),
                set_sizes,
            },
            ..UncertaintyResult::new(
                &self.classifier,
                mean_probabilities(&self.classifier, logits, samples),
            )
        }
    }
}

impl Estimator for ConformalPredictor {
    fn classifier(&self) -> &Classifier {
        &self.classifier
    }

    fn predict_samples(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<UncertaintyResult> {
        samples.check(features.nrows())?;
        require(self.pooled || !samples.has_replicates(), || {
            "these sets were calibrated on single spectra, and promise nothing for pooled replicates".into()
        })?;
        Ok(self.judge(&self.classifier.logits(features)?, features, samples))
    }

    fn warnings(&self) -> Vec<String> {
        self.thresholds.warnings().to_vec()
    }
}
