//! The fitted whole, and the consistency of its parts.

use ferulic_answers::{Calibration, Promises, Referee, Skill};
use ferulic_classifier::{Classifier, Device};
use ferulic_labels::LabelRules;
use ferulic_novelty::Novelty;
use ferulic_spectra::{Dataset, FeatureSpace};
use ferulic_uncertainty::{LaplaceEstimator, LaplaceSettings};

use crate::error::{Error, Result};
use crate::provenance::Provenance;
use crate::seen::Seen;

/// One question that a model answers, such as the species or one drug's result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// How its labels were read, their column among them, and which species it is for.
    pub rules: LabelRules,
    /// Its held-out probabilities. Without them it promises nothing.
    pub calibration: Option<Calibration>,
    /// What it promises unless a caller asks for something else.
    pub promises: Promises,
    /// Each member's temperature in the held-out probabilities. Sets and calls keep to these, so a
    /// later temperature leaves them as they are.
    pub(crate) temperatures: Vec<f64>,
    /// Whether it beats chance on held-out spectra.
    pub skill: Option<Skill>,
}

/// A classifier with its preprocessing and calibrations: what a model file holds.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) classifier: Classifier,
    pub(crate) space: FeatureSpace,
    /// The networks have one head, so there is one.
    pub(crate) targets: Vec<Target>,
    pub(crate) laplace: Option<LaplaceEstimator>,
    pub(crate) novelty: Option<Novelty>,
    pub(crate) seen: Seen,
    pub(crate) provenance: Provenance,
}

impl Pipeline {
    /// A model with no calibration yet, of features in `space` and labels read by `rules`.
    pub fn new(
        classifier: Classifier,
        space: FeatureSpace,
        rules: LabelRules,
        provenance: Provenance,
    ) -> Result<Self> {
        space.validate()?;
        rules.validate()?;
        if space.width() != classifier.width() {
            return Err(Error::Invalid(format!(
                "the preprocessing gives {} features but the network takes {}",
                space.width(),
                classifier.width()
            )));
        }
        let target = Target {
            rules,
            calibration: None,
            promises: Promises::default(),
            temperatures: Vec::new(),
            skill: None,
        };
        Ok(Self {
            classifier,
            space,
            targets: vec![target],
            laplace: None,
            novelty: None,
            seen: Seen::default(),
            provenance,
        })
    }

    /// Takes a Laplace posterior of its own networks.
    pub fn with_laplace(self, laplace: LaplaceEstimator) -> Self {
        Self {
            laplace: Some(laplace),
            ..self
        }
    }

    /// Takes a novelty score of its own features.
    pub fn with_novelty(self, novelty: Option<Novelty>) -> Self {
        Self { novelty, ..self }
    }

    /// Remembers that `rows` of `dataset` shaped it, as did all that shaped `base`.
    pub fn having_seen(self, dataset: &Dataset, rows: &[usize], base: Option<&Self>) -> Self {
        let seen = base.map_or(self.seen, |base| base.seen.clone());
        Self {
            seen: seen.with(dataset, rows),
            ..self
        }
    }

    /// Refuses `rows` of `dataset` as held-out spectra if they shaped it.
    pub fn refuse_seen(&self, dataset: &Dataset, rows: &[usize]) -> Result<()> {
        self.seen.refuse(dataset, rows)
    }

    /// Takes held-out probabilities that its members gave at `temperatures`, unless they do not
    /// suit its networks or cannot support `promises`.
    pub(crate) fn with_calibration(
        mut self,
        calibration: Calibration,
        promises: Promises,
        temperatures: Vec<f64>,
    ) -> Result<Self> {
        let members = self.classifier.members().len();
        let fits = calibration.classes() == self.classifier.classes()
            && calibration
                .folds()
                .is_none_or(|_| calibration.models() == members)
            && temperatures.len() == members
            && temperatures
                .iter()
                .all(|value| value.is_normal() && *value > 0.0);
        if !fits {
            return Err(Error::Invalid(
                "the calibration does not fit the networks".into(),
            ));
        }
        Referee::new(Some(&calibration), &promises, 0.0)?;
        let target = &mut self.targets[0];
        (target.calibration, target.promises, target.temperatures) =
            (Some(calibration), promises, temperatures);
        Ok(self)
    }

    /// Puts in a classifier with the same weights, to which the Laplace posterior still belongs.
    pub(crate) fn with_classifier(self, classifier: Classifier) -> Result<Self> {
        let moved = |laplace: LaplaceEstimator| {
            LaplaceEstimator::from_posteriors(
                &classifier,
                *laplace.settings(),
                laplace.posteriors().clone(),
            )
        };
        Ok(Self {
            laplace: self.laplace.map(moved).transpose()?,
            classifier,
            ..self
        })
    }

    /// The same pipeline on another device.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        self.clone()
            .with_classifier(self.classifier.to_device(device)?)
    }

    /// The fitted networks.
    pub fn classifier(&self) -> &Classifier {
        &self.classifier
    }

    /// What its features are, and the preprocessing that makes them. Read spectra in this space.
    pub fn space(&self) -> &FeatureSpace {
        &self.space
    }

    /// The questions that it answers.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// How its labels were read, and which species it is for.
    pub fn label_rules(&self) -> &LabelRules {
        &self.targets[0].rules
    }

    /// What it promises, if it is calibrated.
    pub fn promises(&self) -> Option<&Promises> {
        let target = &self.targets[0];
        target.calibration.as_ref().map(|_| &target.promises)
    }

    /// The settings of its Laplace posterior, if it has one.
    pub fn laplace_settings(&self) -> Option<&LaplaceSettings> {
        self.laplace.as_ref().map(LaplaceEstimator::settings)
    }

    /// How it was made.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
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
