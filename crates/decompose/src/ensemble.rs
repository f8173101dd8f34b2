//! Members that are aligned with one another.

use std::borrow::Cow;

use ferulic_tables::name_some;
use ndarray::ArrayView3;

use crate::classes::Classes;
use crate::member::{MOST_MEMBERS, Member};
use crate::samples::Samples;
use crate::{Error, Kind, MemberFile, MemberOptions, Options, Result};
use crate::{classes, plausibility, read, samples};

/// Members that describe the same samples over the same labels.
#[derive(Debug)]
pub struct Ensemble<'a> {
    pub(crate) members: Vec<Member<'a>>,
    /// Each member's share of the vote.
    pub(crate) weights: Vec<f64>,
    /// The members that have probabilities, each with its share of their mean.
    pub(crate) scoring: Vec<(usize, f64)>,
    pub(crate) classes: Classes,
    pub(crate) samples: Samples,
    pub(crate) options: Options,
    pub(crate) warnings: Vec<String>,
}

impl Ensemble<'static> {
    /// Reads tables and `.npy` arrays, and aligns their ids and labels by name.
    ///
    /// Tables are held in memory. Plain arrays are read a block at a time, however large.
    pub fn open(files: &[MemberFile], options: &Options) -> Result<Self> {
        Self::new(read::members(files, options)?, options)
    }
}

impl<'a> Ensemble<'a> {
    /// Borrows an array `[members, samples, labels]`. Its members are called `member0` and so on.
    pub fn from_array(
        array: ArrayView3<'a, f64>,
        members: &MemberOptions,
        options: &Options,
    ) -> Result<Self> {
        Self::new(read::array::borrow(array, members, options)?, options)
    }

    pub(crate) fn new(members: Vec<Member<'a>>, options: &Options) -> Result<Self> {
        members.iter().try_for_each(plausibility::check)?;
        if !(2..=MOST_MEMBERS).contains(&members.len()) {
            return Err(Error::Options(format!(
                "an ensemble takes from 2 to {MOST_MEMBERS} members, not {}: give a file for each, or one array [members, samples, labels]",
                members.len()
            )));
        }
        check_provenance(&members, options)?;
        let weights = checked_weights(options, members.len())?;
        let (mut members, weights): (Vec<Member>, Vec<f64>) = members
            .into_iter()
            .zip(weights)
            .filter(|&(_, weight)| weight > 0.0)
            .unzip();

        let scoring = (0..members.len()).filter(|&member| members[member].kind() != Kind::Labels);
        let scoring_weight: f64 = scoring.clone().map(|member| weights[member]).sum();
        let scoring: Vec<_> = scoring
            .map(|member| (member, weights[member] / scoring_weight))
            .collect();
        let mut warnings = reading_warnings(&members);
        match scoring.len() {
            0 => {
                return Err(Error::Options(
                    "labels alone have no entropy: at least one member must give probabilities"
                        .to_owned(),
                ));
            }
            1 => warnings.push(
                "only one member gives probabilities, so `between` is 0 and says nothing"
                    .to_owned(),
            ),
            _ => {}
        }
        let classes = classes::align(&members, options, &mut warnings)?;
        let samples = samples::align(&mut members, options, &mut warnings)?;
        Ok(Self {
            members,
            weights,
            scoring,
            classes,
            samples,
            options: options.clone(),
            warnings,
        })
    }

    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.samples.count
    }

    /// The classes, in the order of every result.
    pub fn classes(&self) -> &[String] {
        &self.classes.names
    }

    /// A sample's id, or its number from 0 where there are none.
    ///
    /// # Panics
    /// If there are ids, and no such sample.
    pub fn id(&self, sample: usize) -> Cow<'_, str> {
        match &self.samples.ids {
            Some(ids) => Cow::Borrowed(&ids[sample]),
            None => Cow::Owned(sample.to_string()),
        }
    }

    /// The nats in one unit of the results.
    pub(crate) fn unit(&self) -> f64 {
        self.options.units.nats(self.classes().len())
    }
}

fn checked_weights(options: &Options, members: usize) -> Result<Vec<f64>> {
    let weights = options
        .weights
        .clone()
        .unwrap_or_else(|| vec![1.0; members]);
    if weights.len() != members {
        return Err(Error::Options(format!(
            "there are {} weights for {members} members; give one for each",
            weights.len()
        )));
    }
    let sum: f64 = weights.iter().sum();
    if !(sum.is_finite() && sum > 0.0 && weights.iter().all(|&weight| weight >= 0.0)) {
        return Err(Error::Options(format!(
            "weights must be finite, not negative and not all 0, but are {weights:?}"
        )));
    }
    Ok(weights.iter().map(|weight| weight / sum).collect())
}

fn check_provenance(members: &[Member], options: &Options) -> Result<()> {
    let provenance = &options.provenance;
    let mut named = provenance
        .not_converged
        .iter()
        .chain(provenance.untrained_classes.iter().map(|(name, _)| name));
    let names = || members.iter().map(|member| &member.name);
    match named.find(|&name| !names().any(|own| own == name)) {
        Some(name) => Err(Error::Options(format!(
            "no member is called {name:?}; they are {}",
            name_some(names())
        ))),
        None => Ok(()),
    }
}

/// Each distinct warning once, with the members that gave it.
fn reading_warnings(members: &[Member]) -> Vec<String> {
    let distinct: std::collections::BTreeSet<&String> =
        members.iter().flat_map(|member| &member.warnings).collect();
    let describe = |warning: &String| {
        let givers = members
            .iter()
            .filter(|member| member.warnings.contains(warning));
        format!(
            "in {}, {warning}",
            name_some(givers.map(|member| &member.name))
        )
    };
    distinct.into_iter().map(describe).collect()
}
