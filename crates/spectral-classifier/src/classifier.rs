//! The fitted classifier of one target: one member, or an ensemble of them.

use std::collections::{HashMap, HashSet};

use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::outputs::{distinct_networks, logits_of_members};
use crate::weights::all_finite;
use crate::{Component, Device, Error, Member, Result};

/// Fitted networks over the same features and classes. Cloning shares their weights.
#[derive(Clone, Debug)]
pub struct Classifier {
    classes: Vec<String>,
    members: Vec<Member>,
    threshold: Option<f64>,
}

impl Classifier {
    /// From members whose outputs are `classes`, and a tuned [`threshold`](Self::threshold), if any.
    pub fn new(classes: Vec<String>, members: Vec<Member>, threshold: Option<f64>) -> Result<Self> {
        let refuse = |problem: &str| Err(Error::Inconsistent(problem.into()));
        if members.is_empty() {
            return refuse("it has no network");
        }
        if classes.len() < 2 || classes.iter().collect::<HashSet<_>>().len() != classes.len() {
            return refuse("it needs two or more distinct classes");
        }
        let shapes: HashSet<_> = (members.iter().flat_map(Member::components))
            .map(|component| (component.width(), component.columns()))
            .collect();
        if shapes.len() > 1
            || shapes
                .iter()
                .any(|(_, columns)| columns.len() != classes.len())
        {
            return refuse("its members differ in their features or classes");
        }
        if threshold
            .is_some_and(|threshold| classes.len() != 2 || !(0.0..=1.0).contains(&threshold))
        {
            return refuse("a decision threshold needs two classes and a value between 0 and 1");
        }
        Ok(Self {
            classes,
            members,
            threshold,
        })
    }

    /// Stands for someone else's model of these classes. It has a temperature, and no network.
    pub fn given(classes: Vec<String>) -> Result<Self> {
        Self::new(classes, vec![Member::given()], None)
    }

    /// Whether it has networks, and does not only stand for [given](Self::given) probabilities.
    pub fn has_networks(&self) -> bool {
        self.components().next().is_some()
    }

    /// Every network, member after member.
    pub fn components(&self) -> impl Iterator<Item = &Component> {
        self.members.iter().flat_map(Member::components)
    }

    /// The labels, in the order of the probabilities' columns.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// More than one for an ensemble.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The number of features in a spectrum.
    pub fn width(&self) -> usize {
        self.components().next().map_or(0, Component::width)
    }

    /// With two classes, the probability of the second from which it is predicted, if one was tuned.
    pub fn threshold(&self) -> Option<f64> {
        self.threshold
    }

    /// The same networks, with their logits divided by `temperature`.
    pub fn with_temperature(&self, temperature: f64) -> Result<Self> {
        let members = self
            .members
            .iter()
            .map(|member| member.clone().with_temperature(temperature));
        Self::new(
            self.classes.clone(),
            members.collect::<Result<_>>()?,
            self.threshold,
        )
    }

    /// Where the networks run.
    pub fn device(&self) -> Device {
        let first = self.components().next();
        first.map_or_else(Device::cpu, |component| component.device().clone())
    }

    /// About how many floating-point operations one spectrum takes, over all members.
    pub fn flops(&self) -> f64 {
        self.components()
            .map(|component| component.architecture().flops(self.width()))
            .sum()
    }

    /// The same classifier on another device.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        Ok(Self::all_to_device(&[self], device)?.swap_remove(0))
    }

    /// A panel's classifiers on another device, where they still share their networks.
    pub fn all_to_device(classifiers: &[&Self], device: &Device) -> Result<Vec<Self>> {
        let (networks, places) =
            distinct_networks(classifiers.iter().flat_map(|it| it.components()));
        let moved = networks.iter().map(|network| network.whole_on(device));
        let (moved, mut places) = (moved.collect::<Result<Vec<_>>>()?, places.into_iter());
        let mut member = |member: &Member| {
            let pairs = member.components().iter().zip(places.by_ref());
            let components = pairs.map(|(own, place)| moved[place].for_columns(own.columns()));
            Ok(member.with_components(components.collect::<Result<_>>()?))
        };
        let classifier = |classifier: &&Self| {
            Ok(Self {
                members: classifier
                    .members
                    .iter()
                    .map(&mut member)
                    .collect::<Result<_>>()?,
                ..Self::clone(classifier)
            })
        };
        classifiers.iter().map(classifier).collect()
    }

    /// Refuses features of the wrong width, or with a value that is not finite.
    pub fn check(&self, features: ArrayView2<f32>) -> Result<()> {
        if features.ncols() != self.width() {
            return Err(Error::Width {
                expected: self.width(),
                found: features.ncols(),
            });
        }
        if features.as_slice_memory_order().is_some_and(all_finite) {
            return Ok(());
        }
        match features
            .indexed_iter()
            .find(|(_, value)| !value.is_finite())
        {
            Some(((row, column), _)) => Err(Error::NotFinite { row, column }),
            None => Ok(()),
        }
    }

    /// The index in [`Self::classes`] of each label.
    pub fn encode(&self, labels: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let codes: HashMap<&str, usize> =
            self.classes.iter().map(String::as_str).zip(0..).collect();
        let code = |label: &str| {
            codes
                .get(label)
                .copied()
                .ok_or_else(|| Error::UnknownLabel {
                    label: label.into(),
                    classes: self.classes.clone(),
                })
        };
        labels.iter().map(|label| code(label.as_ref())).collect()
    }

    /// Each member's logits `[rows, classes]`, before its temperature.
    pub fn logits(&self, features: ArrayView2<f32>) -> Result<Vec<Array2<f64>>> {
        self.check(features)?;
        logits_of_members(&Vec::from_iter(&self.members), features, None)
    }

    /// The class to predict from one spectrum's probabilities: by the threshold, or else the
    /// likeliest, the first of any tie.
    pub fn choose(&self, probabilities: ArrayView1<f64>) -> usize {
        match self.threshold {
            Some(threshold) => usize::from(probabilities[1] >= threshold),
            None => (1..probabilities.len()).fold(0, |best, class| {
                if probabilities[class] > probabilities[best] {
                    class
                } else {
                    best
                }
            }),
        }
    }
}
