//! The decomposition and diagnostics of one sample.

use std::fmt;
use std::ops::Range;

use ferulic_statistics::{argmax, entropy};
use ndarray::Array2;

use crate::{Ensemble, Fault, Kind, Result};

/// Disagreement from 0.1 bit up is high; two members at 0.99 and 0.75 just reach it.
const HIGH_BETWEEN_NATS: f64 = 0.1 * std::f64::consts::LN_2;
/// A one-vs-rest score above this says that its label fits.
const FITS: f64 = 0.5;

/// A sample's scores, or why it has none.
pub type Row = std::result::Result<Scores, Unusable>;

/// Why a sample has no scores. Displays as its status.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unusable {
    /// The first member at fault.
    pub member: String,
    /// What is wrong with its row.
    pub fault: Fault,
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = match self.fault {
            Fault::Missing => "missing values",
            Fault::AllZero => "only zeros",
            Fault::OutOfRange => "values outside 0 to 1",
            Fault::WrongSum => "sum is not 1",
        };
        write!(f, "{fault} in {}", self.member)
    }
}

/// What the members say of one sample. Labels are positions in [`Ensemble::classes`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The label with the highest mean probability.
    pub prediction: usize,
    /// The entropy of the mean probabilities.
    pub total: f64,
    /// The mean of the members' entropies: within-model predictive ambiguity.
    pub within: f64,
    /// `total - within`: how far the members disagree.
    pub between: f64,
    /// Each label's weighted mean probability.
    pub mean: Vec<f64>,
    /// Each label's weighted standard deviation across the members, without Bessel's correction.
    pub sd: Vec<f64>,
    /// Each label's highest probability minus its lowest.
    pub range: Vec<f64>,
    /// The label that wins when each member votes for its likeliest.
    pub vote: usize,
    /// That label's weighted share of the votes cast.
    pub vote_share: f64,
    /// The highest mean probability minus the second highest.
    pub margin: f64,
    /// Whether `between` is high although the vote is unanimous: a difference of confidence only.
    pub confidence_only: bool,
    /// Whether some one-vs-rest member has no score above 0.5, which means "none of these".
    pub none_fits: bool,
    /// Whether some one-vs-rest member has several scores above 0.5.
    pub several_fit: bool,
    /// The original sum of the scores of each one-vs-rest member.
    pub sums: Vec<f64>,
}

/// Every member's rows for a run of samples, and the working of the sample last scored.
pub(crate) struct Block<'a> {
    ensemble: &'a Ensemble<'a>,
    first: usize,
    rows: Vec<Array2<f64>>,
    /// `[scoring members, labels]`.
    pub(crate) probabilities: Vec<f64>,
    /// Each scoring member's entropy, in nats.
    pub(crate) entropies: Vec<f64>,
    /// For each member, whether it voted for the prediction; `None` if it abstained.
    pub(crate) agrees: Vec<Option<bool>>,
    votes: Vec<f64>,
}

impl<'a> Block<'a> {
    pub(crate) fn read(ensemble: &'a Ensemble<'a>, samples: Range<usize>) -> Result<Self> {
        let (scoring, classes) = (ensemble.scoring.len(), ensemble.classes().len());
        let rows = ensemble
            .members
            .iter()
            .map(|member| member.values.read(samples.clone()));
        Ok(Self {
            ensemble,
            first: samples.start,
            rows: rows.collect::<Result<_>>()?,
            probabilities: vec![0.0; scoring * classes],
            entropies: vec![0.0; scoring],
            agrees: vec![None; ensemble.members.len()],
            votes: vec![0.0; classes],
        })
    }

    /// Scores a sample of this block. Its rows are changed in place, so score each only once.
    pub(crate) fn score(&mut self, sample: usize) -> Row {
        let mut scores = Scores::default();
        self.normalise(sample - self.first, &mut scores)?;
        self.spread(&mut scores);
        let unanimous = self.vote(sample - self.first, &mut scores);

        let classes = scores.mean.len();
        let mut within = 0.0;
        for ((own, p), (_, weight)) in self
            .entropies
            .iter_mut()
            .zip(self.probabilities.chunks(classes))
            .zip(&self.ensemble.scoring)
        {
            *own = entropy(p);
            within += weight * *own;
        }
        let total = entropy(&scores.mean);
        // Only rounding can put the mean entropy above the entropy of the mean.
        let (within, unit) = (within.min(total), self.ensemble.unit());
        scores.confidence_only = unanimous && total - within >= HIGH_BETWEEN_NATS;
        (scores.total, scores.within, scores.between) =
            (total / unit, within / unit, (total - within) / unit);
        Ok(scores)
    }

    /// Fills `probabilities` over the ensemble's labels, merging those that share a name.
    fn normalise(&mut self, row: usize, scores: &mut Scores) -> std::result::Result<(), Unusable> {
        let Ensemble {
            members,
            scoring,
            classes,
            ..
        } = self.ensemble;
        self.probabilities.fill(0.0);
        for (&(index, _), merged) in scoring
            .iter()
            .zip(self.probabilities.chunks_mut(classes.names.len()))
        {
            let member = &members[index];
            let own = self.rows[index]
                .row_mut(row)
                .into_slice()
                .expect("blocks are row-major");
            let sum = member.kind().prepare(own).map_err(|fault| Unusable {
                member: member.name.clone(),
                fault,
            })?;
            for (score, &label) in own.iter().zip(&classes.positions[index]) {
                merged[label] += score;
            }
            if member.kind() == Kind::OneVsRest {
                let fitting = merged.iter().filter(|&&score| score > FITS).count();
                scores.none_fits |= fitting == 0;
                scores.several_fit |= fitting > 1;
                scores.sums.push(sum);
            }
            merged.iter_mut().for_each(|score| *score /= sum);
        }
        Ok(())
    }

    fn spread(&self, scores: &mut Scores) {
        let classes = self.votes.len();
        let members = || {
            self.probabilities
                .chunks(classes)
                .zip(&self.ensemble.scoring)
        };
        // Summing differences from one member leaves members that agree with no spread at all.
        let first = &self.probabilities[..classes];
        let (mut mean, mut lowest, mut highest) = (first.to_vec(), first.to_vec(), first.to_vec());
        for (p, &(_, weight)) in members() {
            for label in 0..classes {
                mean[label] += weight * (p[label] - first[label]);
                lowest[label] = lowest[label].min(p[label]);
                highest[label] = highest[label].max(p[label]);
            }
        }
        for label in 0..classes {
            mean[label] = mean[label].max(lowest[label]).min(highest[label]);
            highest[label] -= lowest[label];
        }
        let mut sd = vec![0.0; classes];
        for (p, &(_, weight)) in members() {
            for label in 0..classes {
                sd[label] += weight * (p[label] - mean[label]).powi(2);
            }
        }
        sd.iter_mut()
            .for_each(|variance: &mut f64| *variance = variance.sqrt());

        let top = argmax(&mean);
        let second = mean[..top]
            .iter()
            .chain(&mean[top + 1..])
            .copied()
            .fold(0.0, f64::max);
        (scores.prediction, scores.margin) = (top, mean[top] - second);
        (scores.mean, scores.sd, scores.range) = (mean, sd, highest);
    }

    /// Counts the hard vote, and says whether it is unanimous.
    fn vote(&mut self, row: usize, scores: &mut Scores) -> bool {
        let Ensemble {
            members,
            weights,
            classes,
            ..
        } = self.ensemble;
        self.votes.fill(0.0);
        let mut scoring = self.probabilities.chunks(classes.names.len());
        for (index, member) in members.iter().enumerate() {
            self.agrees[index] = if member.kind() == Kind::Labels {
                let code = self.rows[index][[row, 0]];
                (!code.is_nan()).then(|| {
                    let label = classes.positions[index][code as usize];
                    self.votes[label] += weights[index];
                    label == scores.prediction
                })
            } else {
                scoring.next().map(|p| {
                    // A tie splits the member's vote, so the order of the labels does not matter.
                    let top = p.iter().copied().fold(0.0, f64::max);
                    let share = weights[index] / p.iter().filter(|&&p| p == top).count() as f64;
                    for (votes, &p) in self.votes.iter_mut().zip(p) {
                        *votes += if p == top { share } else { 0.0 };
                    }
                    p[scores.prediction] == top
                })
            };
        }
        let winner = argmax(&self.votes);
        scores.vote = if self.votes[scores.prediction] == self.votes[winner] {
            scores.prediction
        } else {
            winner
        };
        scores.vote_share = self.votes[winner] / self.votes.iter().sum::<f64>();
        scores.vote_share == 1.0
    }
}
