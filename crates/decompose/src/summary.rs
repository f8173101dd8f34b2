//! What the samples together say about the ensemble and its members.

use ferulic_tables::name_some;
use serde::Serialize;

use crate::scores::Block;
use crate::tally::{Sums, Tally};
use crate::{Ensemble, Error, Kind, Resampled, Result, Units};

/// Falls in `between` closer than this are a tie, which names no member.
const ROUNDING: f64 = 1e-9;

/// The ensemble as a whole. Entropies are means over the usable samples, in `units`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of samples.
    pub n: usize,
    /// How many of them have a status instead of scores.
    pub unusable: usize,
    /// The units of every entropy.
    pub units: Units,
    /// The labels, in the order of every list of probabilities.
    pub labels: Vec<String>,
    /// The mean entropy of the mean probabilities.
    pub total: f64,
    /// The mean within-model predictive ambiguity.
    pub within: f64,
    /// The mean disagreement between the members.
    pub between: f64,
    /// How many samples had a unanimous vote.
    pub unanimous: usize,
    /// How many of those have a high `between`: a difference of confidence only.
    pub confidence_only: usize,
    /// The type of model, if the user gave it.
    pub model_type: Option<String>,
    /// The unit resampled, if the user gave it.
    pub resampled: Option<Resampled>,
    /// The members with a positive weight, in the order given.
    pub members: Vec<MemberSummary>,
    /// The member without which `between` falls furthest. It takes three members to tell.
    pub driver: Option<String>,
    /// Pairs of members whose probabilities never differ by more than 0.01.
    pub near_duplicates: Vec<NearDuplicates>,
    /// The samples by their predicted label.
    pub by_prediction: Vec<GroupSummary>,
    /// The samples by the group column, if there is one.
    pub by_group: Vec<GroupSummary>,
    /// The 20 samples with the highest `between`, the highest first.
    pub disputed: Vec<Disputed>,
    /// `[within, between]` for up to 2000 evenly spaced samples, to plot.
    pub points: Vec<[f64; 2]>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// One member's part in the ensemble. A member that only votes has no entropies.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MemberSummary {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Its share of the vote.
    pub weight: f64,
    /// The mean entropy of its probabilities.
    pub mean_entropy: Option<f64>,
    /// How far the mean `between` falls when it is left out; negative if it rises.
    pub between_drop: Option<f64>,
    /// The share of its votes that went to the ensemble's prediction.
    pub agreement: Option<f64>,
    /// Labels that its training data lacked, or that only other members give any probability.
    pub lacks: Vec<String>,
    /// Whether the user said that its fit did not converge.
    pub not_converged: bool,
}

/// Two members that add little to each other.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NearDuplicates {
    /// Their names.
    pub members: [String; 2],
    /// The largest difference between their probabilities.
    pub largest_difference: f64,
}

/// The usable samples of one group, or of one predicted label.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroupSummary {
    /// The group or label.
    pub name: String,
    /// The number of samples.
    pub n: usize,
    /// Their mean total entropy.
    pub total: f64,
    /// Their mean within-model entropy.
    pub within: f64,
    /// Their mean between-model entropy.
    pub between: f64,
    /// The share of them with a unanimous vote.
    pub unanimous_share: f64,
    /// Their commonest prediction.
    pub prediction: String,
    /// The share of them that has it.
    pub prediction_share: f64,
}

/// A sample on which the members disagree.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Disputed {
    /// Its id.
    pub id: String,
    /// Its within-model entropy.
    pub within: f64,
    /// Its between-model entropy.
    pub between: f64,
    /// The probabilities from each member; none from one that only votes.
    pub probabilities: Vec<Vec<f64>>,
}

impl Summary {
    pub(crate) fn new(ensemble: &Ensemble, tally: Tally) -> Result<Self> {
        let mut all = Sums::default();
        tally
            .by_prediction
            .values()
            .for_each(|sums| all.merge(sums));
        let statuses = tally.unusable.iter().map(|(status, &(count, first))| {
            format!(
                "no result for {count} of {} samples, the first {:?}: {status}",
                ensemble.samples(),
                ensemble.id(first)
            )
        });
        if all.samples == 0 {
            return Err(Error::NotComparable(
                statuses.collect::<Vec<_>>().join("; "),
            ));
        }
        let [total, within, between] = all.entropies.map(|sum| sum / all.samples as f64);
        let members = members(ensemble, &tally, all.samples as f64, between);
        let name = |scoring: usize| members[ensemble.scoring[scoring].0].name.clone();
        let near = |(pair, &largest_difference): (&[usize; 2], _)| NearDuplicates {
            members: pair.map(name),
            largest_difference,
        };
        let by_prediction = tally
            .by_prediction
            .iter()
            .map(|(&label, sums)| (ensemble.classes()[label].as_str(), sums));
        let mut summary = Self {
            n: ensemble.samples(),
            unusable: ensemble.samples() - all.samples,
            units: ensemble.options.units,
            labels: ensemble.classes().to_vec(),
            total,
            within,
            between,
            unanimous: all.unanimous,
            confidence_only: all.confidence_only,
            model_type: ensemble.options.provenance.model_type.clone(),
            resampled: ensemble.options.provenance.resampled,
            driver: driver(&members),
            near_duplicates: tally.near.iter().map(near).collect(),
            by_prediction: by_prediction
                .map(|(name, sums)| GroupSummary::new(ensemble, name, sums))
                .collect(),
            by_group: tally
                .by_group
                .iter()
                .map(|(name, sums)| GroupSummary::new(ensemble, name, sums))
                .collect(),
            disputed: tally
                .disputed
                .iter()
                .map(|&(_, sample)| Disputed::new(ensemble, sample))
                .collect::<Result<_>>()?,
            warnings: ensemble.warnings.iter().cloned().chain(statuses).collect(),
            points: tally.points,
            members,
        };
        summary.warn_of_members();
        Ok(summary)
    }

    fn warn_of_members(&mut self) {
        for member in &self.members {
            if !member.lacks.is_empty() {
                let (name, lacks) = (&member.name, name_some(&member.lacks));
                self.warnings.push(format!("{name} seems not to have been trained on {lacks}, so it disagrees wherever those occur"));
            }
            if member.not_converged {
                self.warnings.push(format!(
                    "{} did not converge, so its disagreement may only mean a failed fit",
                    member.name
                ));
            }
        }
        if !self.near_duplicates.is_empty() {
            let pairs = name_some(
                self.near_duplicates
                    .iter()
                    .map(|pair| pair.members.join(" and ")),
            );
            self.warnings.push(format!(
                "near-duplicate members count twice and hide disagreement: {pairs}"
            ));
        }
    }
}

fn members(ensemble: &Ensemble, tally: &Tally, usable: f64, between: f64) -> Vec<MemberSummary> {
    let (classes, provenance) = (ensemble.classes(), &ensemble.options.provenance);
    let mean = |nats: f64| nats / usable / ensemble.unit();
    let is_used: Vec<bool> = (0..classes.len())
        .map(|label| {
            tally
                .mass
                .chunks(classes.len())
                .any(|mass| mass[label] > 0.0)
        })
        .collect();
    let describe = |(index, member): (usize, &crate::member::Member)| {
        let scoring = ensemble.scoring.iter().position(|&(own, _)| own == index);
        let lacks = |&(label, name): &(usize, &String)| {
            let never_given = scoring.is_some_and(|own| {
                is_used[label] && tally.mass[own * classes.len() + label] == 0.0
            });
            never_given
                || provenance
                    .untrained_classes
                    .iter()
                    .any(|(own, class)| *own == member.name && class == name)
        };
        MemberSummary {
            name: member.name.clone(),
            kind: member.kind(),
            weight: ensemble.weights[index],
            mean_entropy: scoring.map(|own| mean(tally.entropies[own])),
            between_drop: scoring.map(|own| between - mean(tally.between_without[own])),
            agreement: (tally.voted[index] > 0)
                .then(|| tally.agreed[index] as f64 / tally.voted[index] as f64),
            lacks: classes
                .iter()
                .enumerate()
                .filter(lacks)
                .map(|(_, name)| name.clone())
                .collect(),
            not_converged: provenance.not_converged.contains(&member.name),
        }
    };
    ensemble.members.iter().enumerate().map(describe).collect()
}

fn driver(members: &[MemberSummary]) -> Option<String> {
    let mut drops: Vec<(f64, &String)> = members
        .iter()
        .filter_map(|member| Some((member.between_drop?, &member.name)))
        .collect();
    drops.sort_by(|a, b| b.0.total_cmp(&a.0));
    match drops[..] {
        [(most, name), (next, _), _, ..] if most > next.max(0.0) + ROUNDING => Some(name.clone()),
        _ => None,
    }
}

impl GroupSummary {
    fn new(ensemble: &Ensemble, name: &str, sums: &Sums) -> Self {
        let share = |count: usize| count as f64 / sums.samples as f64;
        let [total, within, between] = sums.entropies.map(|sum| sum / sums.samples as f64);
        let commonest = sums
            .predictions
            .iter()
            .rev()
            .max_by_key(|(_, count)| **count);
        let (&label, &count) = commonest.expect("a group has a sample");
        Self {
            name: name.to_owned(),
            n: sums.samples,
            total,
            within,
            between,
            unanimous_share: share(sums.unanimous),
            prediction: ensemble.classes()[label].clone(),
            prediction_share: share(count),
        }
    }
}

impl Disputed {
    fn new(ensemble: &Ensemble, sample: usize) -> Result<Self> {
        let mut block = Block::read(ensemble, sample..sample + 1)?;
        let scores = block
            .score(sample)
            .map_err(|status| Error::input(status.member, "it changed while it was being read"))?;
        let mut probabilities = vec![Vec::new(); ensemble.members.len()];
        for (&(member, _), own) in ensemble
            .scoring
            .iter()
            .zip(block.probabilities.chunks(scores.mean.len()))
        {
            probabilities[member] = own.to_vec();
        }
        Ok(Self {
            id: ensemble.id(sample).into_owned(),
            within: scores.within,
            between: scores.between,
            probabilities,
        })
    }
}
