//! One question that a model answers.

use ferulic_answers::{Calibration, DecisionSettings, Promises, Skill, Taxonomy};
use ferulic_classifier::Classifier;
use ferulic_labels::Phenotype;
use ferulic_uncertainty::LaplaceEstimator;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// One question that a model answers, such as the species or one drug's result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// Its name, if it is one of a panel.
    pub name: Option<String>,
    /// Its classes and members. A panel's targets may share their networks.
    pub classifier: Classifier,
    /// Its held-out probabilities. Without them it promises nothing.
    pub calibration: Option<Calibration>,
    /// What it promises unless a caller asks for something else.
    pub promises: Promises,
    /// Each member's temperature in the held-out probabilities. Sets and calls keep to these, so a
    /// later temperature leaves them as they are.
    pub(crate) temperatures: Vec<f64>,
    /// The posterior of its networks.
    pub laplace: Option<LaplaceEstimator>,
    /// Whether it beats chance on held-out spectra.
    pub skill: Option<Skill>,
    /// The ranks above its classes.
    pub taxonomy: Option<Taxonomy>,
    /// Every kind of network that was tried, if there were several.
    pub kinds: Vec<KindScore>,
}

/// How one kind of network fared in a mixture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KindScore {
    /// Its name.
    pub kind: String,
    /// Its mean weight in the members; 0 if it was left out.
    pub weight: f64,
    /// Its negative log-likelihood out of fold, with every group weighing the same.
    pub nll: f64,
    /// The folds behind that figure: fewer than the others' if it was dropped early.
    pub folds: usize,
}

impl Target {
    pub(crate) fn new(name: Option<String>, classifier: Classifier) -> Self {
        Self {
            name,
            classifier,
            calibration: None,
            promises: Promises::default(),
            temperatures: Vec::new(),
            laplace: None,
            skill: None,
            taxonomy: None,
            kinds: Vec::new(),
        }
    }

    /// Its classes.
    pub fn classes(&self) -> &[String] {
        self.classifier.classes()
    }

    /// Takes held-out probabilities that its members gave at `temperatures`, unless they do not suit them.
    pub(crate) fn calibrate(
        &mut self,
        calibration: Calibration,
        promises: Promises,
        temperatures: Vec<f64>,
    ) -> Result<()> {
        let members = self.classifier.members().len();
        let fits = calibration.classes() == self.classes()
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
        (self.calibration, self.promises, self.temperatures) =
            (Some(calibration), promises, temperatures);
        Ok(())
    }

    /// Puts in a classifier with the same weights, to which the Laplace posterior still belongs.
    pub(crate) fn set_classifier(&mut self, classifier: Classifier) -> Result<()> {
        let moved = |laplace: LaplaceEstimator| {
            LaplaceEstimator::from_posteriors(
                &classifier,
                *laplace.settings(),
                laplace.posteriors().clone(),
            )
        };
        self.laplace = self.laplace.take().map(moved).transpose()?;
        self.classifier = classifier;
        Ok(())
    }
}

/// The promises of each target that has these `classes`. Bounds go to those of two classes, one of
/// them the resistant one in any spelling. If there is none, that is an error.
pub(crate) fn promises_for_each(
    promises: &Promises,
    classes: &[&[String]],
) -> Result<Vec<Promises>> {
    let own = |classes: &&[String]| Promises {
        bounds: (promises.bounds.as_ref()).and_then(|bounds| bounds_for(bounds, classes)),
        ..promises.clone()
    };
    let each: Vec<Promises> = classes.iter().map(own).collect();
    match &promises.bounds {
        Some(bounds) if each.iter().all(|own| own.bounds.is_none()) => {
            Err(Error::Answers(ferulic_answers::Error::ResistantClass {
                resistant: bounds.resistant.clone(),
                classes: classes[classes.len() - 1].to_vec(),
            }))
        }
        _ => Ok(each),
    }
}

/// `bounds` for a target of these classes, if it has two and one is the resistant one.
pub fn bounds_for(bounds: &DecisionSettings, classes: &[String]) -> Option<DecisionSettings> {
    let is_resistant = |class: &str| Phenotype::of(class) == Some(Phenotype::Resistant);
    let named = classes.iter().find(|class| **class == bounds.resistant);
    let alike = || {
        classes
            .iter()
            .find(|class| is_resistant(class) && is_resistant(&bounds.resistant))
    };
    let mut bounds = bounds.clone();
    bounds.resistant = named.or_else(alike).filter(|_| classes.len() == 2)?.clone();
    Some(bounds)
}
