//! The fitted whole, and the consistency of its parts.

use ferulic_answers::{Jury, Layout, Promises, Taxonomy, Warning};
use ferulic_classifier::{Classifier, Device};
use ferulic_labels::LabelRules;
use ferulic_novelty::Novelty;
use ferulic_quality::Standard;
use ferulic_spectra::{Dataset, FeatureSpace};
use ferulic_tables::{advice, same_name};
use ferulic_uncertainty::{LaplaceEstimator, LaplaceSettings};

use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::provenance::Provenance;
use crate::seen::Seen;
use crate::target::{KindScore, Target};

/// For each target, each row's class, unless its label is missing.
pub type Labels = Vec<Vec<Option<usize>>>;

/// Classifiers with their preprocessing and calibrations: what a model file holds.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) space: FeatureSpace,
    pub(crate) rules: LabelRules,
    /// Never empty.
    pub(crate) targets: Vec<Target>,
    pub(crate) novelty: Option<Novelty>,
    pub(crate) standard: Option<Standard>,
    pub(crate) seen: Seen,
    pub(crate) provenance: Provenance,
}

impl Pipeline {
    /// A model with no calibration yet, of features in `space` and labels read by `rules`. There is
    /// one classifier, or one for each target of the panel that the rules name.
    pub fn new(
        classifiers: Vec<Classifier>,
        space: FeatureSpace,
        rules: LabelRules,
        provenance: Provenance,
    ) -> Result<Self> {
        rules.validate()?;
        let count = |classifier: &Classifier| classifier.members().len();
        if classifiers.len() != rules.targets.len().max(1)
            || classifiers
                .iter()
                .any(|it| count(it) != count(&classifiers[0]))
        {
            return Err(Error::Invalid(
                "the targets and their networks do not go together".into(),
            ));
        }
        if let Some(other) = classifiers.iter().find(|it| it.width() != space.width()) {
            return Err(Error::Invalid(format!(
                "the preprocessing gives {} features but the network takes {}",
                space.width(),
                other.width()
            )));
        }
        if classifiers[0].has_networks() {
            space.validate()?;
        }
        let target =
            |(place, classifier)| Target::new(rules.targets.get(place).cloned(), classifier);
        Ok(Self {
            targets: classifiers.into_iter().enumerate().map(target).collect(),
            space,
            rules,
            novelty: None,
            standard: None,
            seen: Seen::default(),
            provenance,
        })
    }

    /// A model with no network and no calibration yet, of probabilities that come as `dataset`'s do.
    pub fn of_given(dataset: &Dataset, rules: LabelRules, provenance: Provenance) -> Result<Self> {
        let classifiers = dataset
            .targets()
            .iter()
            .map(|target| Ok(Classifier::given(target.classes().to_vec())?));
        Self::new(
            classifiers.collect::<Result<_>>()?,
            dataset.space().clone(),
            rules,
            provenance,
        )
    }

    /// Takes, for each target, a Laplace posterior of its own networks.
    pub fn with_laplace(mut self, each: Vec<LaplaceEstimator>) -> Self {
        for (target, laplace) in self.targets.iter_mut().zip(each) {
            target.laplace = Some(laplace);
        }
        self
    }

    /// Takes, for each target, how its kinds of network fared.
    pub fn with_kinds(mut self, each: Vec<Vec<KindScore>>) -> Self {
        for (target, kinds) in self.targets.iter_mut().zip(each) {
            target.kinds = kinds;
        }
        self
    }

    /// Takes the ranks above its first target's classes.
    pub fn with_taxonomy(mut self, taxonomy: Option<Taxonomy>) -> Result<Self> {
        let classes = self.classifier().classes().len();
        taxonomy.iter().try_for_each(|it| it.validate(classes))?;
        self.targets[0].taxonomy = taxonomy;
        Ok(self)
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

    /// The same pipeline on another device.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let classifiers = Vec::from_iter(self.targets.iter().map(|target| &target.classifier));
        let mut model = self.clone();
        for (target, moved) in
            (model.targets.iter_mut()).zip(Classifier::all_to_device(&classifiers, device)?)
        {
            target.set_classifier(moved)?;
        }
        Ok(model)
    }

    /// The fitted networks; of a panel, those of its first target.
    pub fn classifier(&self) -> &Classifier {
        &self.targets[0].classifier
    }

    /// Whether it has no network, and only calibrates probabilities that it is given.
    pub fn is_given(&self) -> bool {
        !self.classifier().has_networks()
    }

    /// What its features are, and the preprocessing that makes them. Read spectra in this space.
    pub fn space(&self) -> &FeatureSpace {
        &self.space
    }

    /// The questions that it answers.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Each target's classes.
    pub fn classes(&self) -> Vec<Vec<String>> {
        self.targets
            .iter()
            .map(|target| target.classes().to_vec())
            .collect()
    }

    /// The place of the panel's target of this name.
    pub fn find_target(&self, name: &str) -> Result<usize> {
        let names = &self.rules.targets;
        let exact = names.iter().position(|known| known == name);
        let found = exact.or_else(|| names.iter().position(|known| same_name(known, name)));
        found.ok_or_else(|| match names.is_empty() {
            true => Error::Invalid(format!(
                "the model is no panel, so it has no target {name:?}"
            )),
            false => Error::Invalid(format!(
                "the model has no target {name:?}; {}",
                advice(name, names.iter().map(String::as_str))
            )),
        })
    }

    /// How its labels were read, and which species it is for.
    pub fn label_rules(&self) -> &LabelRules {
        &self.rules
    }

    /// What it promises, if it is calibrated. A panel's bounds are those of the targets that have any.
    pub fn promises(&self) -> Option<&Promises> {
        let bounded = self
            .targets
            .iter()
            .find(|target| target.promises.bounds.is_some());
        let target = bounded.unwrap_or(&self.targets[0]);
        target.calibration.as_ref().map(|_| &target.promises)
    }

    /// The settings of its Laplace posterior, if it has one.
    pub fn laplace_settings(&self) -> Option<&LaplaceSettings> {
        self.targets[0]
            .laplace
            .as_ref()
            .map(LaplaceEstimator::settings)
    }

    /// How it was made.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// What rules on its answers, under these promises for each target.
    pub(crate) fn jury(&self, promises: &[Promises], novelty_level: f64) -> Result<Jury> {
        let calibrations = self
            .targets
            .iter()
            .map(|target| target.calibration.as_ref());
        let targets = Vec::from_iter(calibrations.zip(promises));
        Ok(Jury::new(&targets, layout(&self.rules), novelty_level)?)
    }

    /// What rules on its answers, under its own promises. It fails if they cannot be kept.
    pub(crate) fn own_jury(&self) -> Result<Jury> {
        let promises = self.targets.iter().map(|target| target.promises.clone());
        self.jury(&Vec::from_iter(promises), 0.0)
    }

    /// Where its calibrations are too small for what `jury` is to promise.
    pub(crate) fn shortages(&self, jury: &Jury) -> Vec<Warning> {
        if !self.rules.is_panel() {
            return Vec::from_iter(
                jury.referee(0)
                    .sets()
                    .and_then(|sets| sets.shortage().cloned()),
            );
        }
        let (mut for_sets, mut for_bounds) = (Vec::new(), Vec::new());
        for (place, name) in self.rules.targets.iter().enumerate() {
            for (species, referee) in jury.referees_of(place) {
                let name = species.map_or(name.clone(), |species| format!("{name} in {species}"));
                if referee
                    .bounds()
                    .is_some_and(|bounds| bounds.shortage().is_some())
                {
                    for_bounds.push(name);
                } else if referee.sets().is_some_and(|sets| sets.shortage().is_some()) {
                    for_sets.push(name);
                }
            }
        }
        let bounds = (!for_bounds.is_empty()).then_some(Warning::AlwaysReferred(for_bounds));
        let sets = (!for_sets.is_empty()).then_some(Warning::TooFewForSets(for_sets));
        bounds.into_iter().chain(sets).collect()
    }

    /// The data set's labels, as its own classes.
    pub fn encode(&self, dataset: &Dataset) -> Result<Labels> {
        let theirs = dataset.targets();
        let is_same = |(own, their): (&Target, &ferulic_spectra::Target)| {
            own.name.is_none() || own.name.as_deref() == their.name()
        };
        if theirs.len() != self.targets.len() || !self.targets.iter().zip(theirs).all(is_same) {
            return Err(Error::Invalid(
                "the data do not have the model's targets, in its order; read them by its rules"
                    .into(),
            ));
        }
        let encode = |(own, their): (&Target, &ferulic_spectra::Target)| {
            let known: Vec<&str> = (0..dataset.len())
                .filter_map(|row| their.label(row))
                .collect();
            let mut codes = own.classifier.encode(&known)?.into_iter();
            Ok((0..dataset.len())
                .map(|row| their.label(row).and_then(|_| codes.next()))
                .collect())
        };
        self.targets.iter().zip(theirs).map(encode).collect()
    }

    /// Refuses data that were not read as it takes them.
    pub fn check_space(&self, dataset: &Dataset) -> Result<()> {
        let (model, data) = (self.space(), dataset.space());
        let is_bare = |space: &FeatureSpace| *space == FeatureSpace::unnamed(space.width());
        if model != data && !is_bare(model) && !is_bare(data) {
            return Err(Error::Invalid(format!(
                "the model takes {model}, but the data are {data}; read them in the model's space"
            )));
        }
        self.check_inputs(&Inputs::of(dataset))
    }
}

pub(crate) fn layout(rules: &LabelRules) -> Layout {
    match (rules.is_panel(), &rules.by_species) {
        (false, _) => Layout::Single,
        (true, None) => Layout::Panel,
        (true, Some(_)) => Layout::BySpecies,
    }
}

/// The classes by which novelty is judged: those of the first target, such as the species, if every
/// row has one, and otherwise one for all.
pub fn novelty_classes(labels: &[Vec<Option<usize>>]) -> Vec<usize> {
    let first: Option<Vec<usize>> = labels[0].iter().copied().collect();
    first.unwrap_or_else(|| vec![0; labels[0].len()])
}
