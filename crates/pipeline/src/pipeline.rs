//! The fitted whole, and the consistency of its parts.

use std::collections::HashMap;

use ferulic_classifier::{Classifier, Device};
use ferulic_labels::LabelRules;
use ferulic_novelty::Novelty;
use ferulic_spectra::{Dataset, FeatureSpace};
use ferulic_statistics::{ConformalSettings, DecisionRule, DecisionSettings};
use ferulic_tables::name_some;
use ferulic_uncertainty::internal::CalibrationRecord;
use ferulic_uncertainty::{ConformalPredictor, LaplaceEstimator};

use crate::seen::Seen;
use crate::{Error, Provenance, Result};

const DRIFT_LEVEL: f64 = 0.05;

/// A conformal calibration, with the choices made on it.
#[derive(Clone, Debug)]
pub struct Conformalised {
    /// The held-out probabilities.
    pub record: CalibrationRecord,
    /// Of the sets.
    pub settings: ConformalSettings,
    /// Error bounds for resistance, if any.
    pub decisions: Option<DecisionSettings>,
    /// Whether replicates are pooled unless the caller says otherwise.
    pub pooled: bool,
}

impl Conformalised {
    pub(crate) fn predictor(
        &self,
        classifier: &Classifier,
        settings: &ConformalSettings,
        pooled: bool,
    ) -> Result<ConformalPredictor> {
        Ok(ConformalPredictor::from_record(
            classifier,
            self.record.clone(),
            settings,
            pooled,
        )?)
    }

    /// `confidence` takes the place of the stored one.
    pub(crate) fn decision_rule(
        &self,
        classes: &[String],
        pooled: bool,
        confidence: Option<f64>,
    ) -> Result<Option<DecisionRule>> {
        let Some(mut settings) = self.decisions.clone() else {
            return Ok(None);
        };
        settings.confidence = confidence.or(settings.confidence);
        Ok(Some(DecisionRule::new(
            &self.record.held_out(pooled)?,
            &settings,
            classes,
        )?))
    }
}

/// Everything that a pipeline holds.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Parts {
    pub classifier: Classifier,
    pub space: FeatureSpace,
    pub rules: LabelRules,
    pub laplace: Option<LaplaceEstimator>,
    pub conformal: Option<Conformalised>,
    pub novelty: Option<Novelty>,
    pub seen: Seen,
    pub provenance: Provenance,
}

/// A classifier with its preprocessing and calibrations: what a model file holds.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) parts: Parts,
}

impl Pipeline {
    #[doc(hidden)]
    pub fn new(parts: Parts) -> Result<Self> {
        let Parts {
            classifier, space, ..
        } = &parts;
        space.validate()?;
        parts.rules.validate()?;
        if space.width() != classifier.width() {
            return Err(Error::Invalid(format!(
                "the preprocessing gives {} features but the network takes {}",
                space.width(),
                classifier.width()
            )));
        }
        if let Some(conformal) = &parts.conformal {
            conformal.predictor(classifier, &conformal.settings, conformal.pooled)?;
            conformal.decision_rule(classifier.classes(), conformal.pooled, None)?;
        }
        Ok(Self { parts })
    }

    #[doc(hidden)]
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// The fitted networks.
    pub fn classifier(&self) -> &Classifier {
        &self.parts.classifier
    }

    /// What its features are, and the preprocessing that makes them. Read spectra in this space.
    pub fn space(&self) -> &FeatureSpace {
        &self.parts.space
    }

    /// How its labels were read, and which species it is for.
    pub fn label_rules(&self) -> &LabelRules {
        &self.parts.rules
    }

    /// How it was made.
    pub fn provenance(&self) -> &Provenance {
        &self.parts.provenance
    }

    /// The settings of its sets, if it is calibrated for them.
    pub fn conformal_settings(&self) -> Option<&ConformalSettings> {
        self.parts
            .conformal
            .as_ref()
            .map(|conformal| &conformal.settings)
    }

    /// Whether it was calibrated to give replicates one answer.
    pub fn pools(&self) -> bool {
        self.parts
            .conformal
            .as_ref()
            .is_some_and(|conformal| conformal.pooled)
    }

    /// The settings of its Laplace posterior, if it has one.
    pub fn laplace_settings(&self) -> Option<&ferulic_uncertainty::LaplaceSettings> {
        self.parts.laplace.as_ref().map(LaplaceEstimator::settings)
    }

    /// Its error bounds, if it makes decisions.
    pub fn decision_settings(&self) -> Option<&DecisionSettings> {
        self.parts.conformal.as_ref()?.decisions.as_ref()
    }

    /// The same pipeline on another device.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        self.with_classifier(self.classifier().to_device(device)?)
    }

    /// Puts in a classifier with the same weights, to which the Laplace posterior still belongs.
    pub(crate) fn with_classifier(&self, classifier: Classifier) -> Result<Self> {
        let moved = |laplace: &LaplaceEstimator| {
            LaplaceEstimator::from_posteriors(
                &classifier,
                *laplace.settings(),
                laplace.posteriors().clone(),
            )
        };
        let laplace = self.parts.laplace.as_ref().map(moved).transpose()?;
        Ok(Self {
            parts: Parts {
                classifier,
                laplace,
                ..self.parts.clone()
            },
        })
    }

    /// A notice if a batch lies further from the training data, or closer, than held-out familiar spectra do,
    /// by a two-sample test at the 5% level. `distances` are results' `novelty_distance`, and
    /// `groups` has an equal name for replicates. There is no test with too few groups.
    pub fn drift_notice(&self, distances: &[f64], groups: &[impl AsRef<str>]) -> Option<String> {
        let drift = self
            .parts
            .novelty
            .as_ref()?
            .scale()
            .drift(distances, &codes(groups))?;
        (drift.p_value < DRIFT_LEVEL).then(|| {
            if drift.auroc < 0.5 {
                return format!(
                    "this batch lies closer to the training data than new spectra do (p = {:.1e}); if it \
                     holds training spectra, their answers are optimistic, and otherwise it has drifted",
                    drift.p_value
                );
            }
            format!(
                "this batch has drifted from the spectra that the model was trained on (p = {:.1e}), so \
                 its guarantees may not hold; check it on, and calibrate it with, recent labelled spectra",
                drift.p_value
            )
        })
    }

    /// Warnings for a data set that is meant to be new to the model, and is not.
    pub fn overlap_warnings(&self, dataset: &Dataset) -> Vec<String> {
        let mut warnings = Vec::new();
        let spectra = self.parts.seen.recognised(dataset, 0..dataset.len());
        if !spectra.is_empty() {
            warnings.push(format!(
                "{} of these {} spectra were used in training ({}), so the results are optimistic",
                spectra.len(),
                dataset.len(),
                name_some(spectra.iter().map(|&row| &dataset.ids()[row]))
            ));
        }
        let calibration = self.parts.conformal.as_ref().filter(|_| spectra.is_empty());
        let calibration =
            calibration.map(|conformal| Seen::of_hashes(conformal.record.fingerprints.clone()));
        let repeated =
            calibration.map_or(0, |seen| seen.recognised(dataset, 0..dataset.len()).len());
        if repeated > 0 {
            warnings.push(format!("{repeated} of these {} spectra calibrated the sets, so they are no test of coverage", dataset.len()));
        }
        let groups = self.parts.seen.shared_groups(dataset);
        if !groups.is_empty() {
            warnings.push(format!(
                "{} groups are shared with the training data ({}), so the results may be optimistic",
                groups.len(),
                name_some(&groups)
            ));
        }
        warnings
    }

    pub(crate) fn check_space(&self, dataset: &Dataset) -> Result<()> {
        let (model, data) = (self.space(), dataset.space());
        let is_bare = |space: &FeatureSpace| *space == FeatureSpace::unnamed(space.width());
        if model != data && !is_bare(model) && !is_bare(data) {
            return Err(Error::Invalid(format!(
                "the model takes {model}, but the data are {data}; read them in the model's space"
            )));
        }
        Ok(self.classifier().check(dataset.features())?)
    }
}

/// Numbers the distinct names from 0, in the order in which they first occur.
pub fn codes(names: &[impl AsRef<str>]) -> Vec<usize> {
    let mut index = HashMap::new();
    let mut code = |name| {
        let next = index.len();
        *index.entry(name).or_insert(next)
    };
    names.iter().map(|name| code(name.as_ref())).collect()
}
