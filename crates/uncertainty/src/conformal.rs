//! Conformal sets around a classifier. The thresholds themselves are in `ferulic-answers`.

use ferulic_answers::{Calibration, SetRule};
use ferulic_classifier::{Classifier, Member, Stream, derive_seed};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::ensemble::{mean_probabilities, probabilities};
use crate::error::{require, require_labelled};
use crate::{
    ConformalSettings, Details, Estimator, Guarantee, Method, Result, Samples, UncertaintyResult,
};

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

/// The uniform draw of a sample's randomised score. It comes from the fingerprints of its spectra,
/// not from their order.
pub fn uniform_draw(seed: u64, fingerprints: impl Iterator<Item = u64>) -> f64 {
    let bits = derive_seed(
        seed,
        [
            Stream::ConformalDraws as u64,
            fingerprints.fold(0, u64::wrapping_add),
        ],
    );
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// Gives sets of labels that hold the true one with a chosen probability, for spectra that are
/// exchangeable with those it was calibrated on.
#[derive(Clone, Debug)]
pub struct ConformalPredictor {
    classifier: Classifier,
    rule: SetRule,
    temperatures: Vec<f64>,
    seed: u64,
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
        require_labelled(features.nrows(), labels.len())?;
        let alone = Samples::each_alone(labels.len());
        let held_out = mean_probabilities(classifier, &classifier.logits(features)?, &alone);
        let calibration = Calibration::new(
            classifier.classes().to_vec(),
            held_out,
            classifier.encode(labels)?,
            0,
        )?;
        let temperatures = classifier
            .members()
            .iter()
            .map(Member::temperature)
            .collect();
        Ok(Self::new(
            classifier,
            SetRule::new(&calibration, settings)?,
            temperatures,
            0,
            false,
        ))
    }

    /// From a rule that was calibrated on this classifier's members at these `temperatures`, and on
    /// pooled replicates or not. `seed` is that of randomised scores.
    pub fn new(
        classifier: &Classifier,
        rule: SetRule,
        temperatures: Vec<f64>,
        seed: u64,
        pooled: bool,
    ) -> Self {
        Self {
            classifier: classifier.clone(),
            rule,
            temperatures,
            seed,
            pooled,
        }
    }

    /// What its sets promise.
    pub fn guarantee(&self) -> Guarantee {
        self.rule.guarantee()
    }

    /// From each member's logits, probabilities that are made as the calibration's were: each fold
    /// model's own, or else their mean.
    pub fn comparable(&self, logits: &[Array2<f64>], samples: &Samples) -> Vec<Array2<f64>> {
        let members = logits.iter().zip(&self.temperatures);
        let members = members
            .map(|(logits, &temperature)| samples.pool(probabilities(logits.view(), temperature)));
        match self.guarantee().cross {
            true => members.collect(),
            false => Vec::from_iter(
                members
                    .reduce(|sum, member| sum + member)
                    .map(|sum| sum / logits.len() as f64),
            ),
        }
    }

    /// Each sample's uniform draw, from a hash of each row; none unless the score is randomised.
    pub fn draws(&self, samples: &Samples, hash: impl Fn(usize) -> u64) -> Vec<f64> {
        let draw = |rows: &[usize]| uniform_draw(self.seed, rows.iter().map(|&row| hash(row)));
        samples
            .iter()
            .filter(|_| self.rule.settings().randomised)
            .map(draw)
            .collect()
    }

    /// The answers with these `mean` probabilities, and the sets that follow from the
    /// [`comparable`](Self::comparable) ones and the [`draws`](Self::draws).
    pub fn judge(
        &self,
        mean: Array2<f64>,
        comparable: &[Array2<f64>],
        draws: &[f64],
    ) -> UncertaintyResult {
        let views: Vec<_> = comparable.iter().map(|matrix| matrix.view()).collect();
        let sets = self.rule.sets(&views, draws);
        let size = |set: ArrayView1<bool>| set.iter().filter(|&&included| included).count();
        let set_sizes: Vec<usize> = sets.rows().into_iter().map(size).collect();
        UncertaintyResult {
            uncertainty: set_sizes
                .iter()
                .map(|&size| size as f64 / sets.ncols() as f64)
                .collect(),
            sets: Some(sets),
            method: Method::Conformal,
            details: Details::Conformal {
                alpha: self.rule.settings().alpha,
                thresholds: self.rule.thresholds(),
                guarantee: self.guarantee(),
                calibration_coverage: self.rule.coverage(),
                empty_sets: set_sizes.iter().filter(|&&size| size == 0).count(),
                set_sizes,
            },
            ..UncertaintyResult::new(&self.classifier, mean)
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
        Ok(self.predict_with_logits(features, samples)?.0)
    }

    fn predict_with_logits(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<(UncertaintyResult, Vec<Array2<f64>>)> {
        samples.check(features.nrows())?;
        require(self.pooled || !samples.has_replicates(), || {
            "these sets were calibrated on single spectra, and promise nothing for pooled replicates".into()
        })?;
        let logits = self.classifier.logits(features)?;
        let result = self.judge(
            mean_probabilities(&self.classifier, &logits, samples),
            &self.comparable(&logits, samples),
            &self.draws(samples, |row| fingerprint(features.row(row))),
        );
        Ok((result, logits))
    }

    fn warnings(&self) -> Vec<String> {
        Vec::from_iter(self.rule.shortage().map(ToString::to_string))
    }
}
