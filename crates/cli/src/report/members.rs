//! A model's members, summarised as `decompose` summarises anyone's.

use anyhow::Result;
use ferulic_answers::Subject;
use ferulic_decompose::{Ensemble, MemberOptions, Options, Summary};
use ferulic_pipeline::Block;
use ferulic_uncertainty::{Details, UncertaintyResult};
use ndarray::{Array2, Array3};

use crate::even_sample::EvenSample;

const MOST_SAMPLED: usize = 2000;
/// With many classes and members, fewer answers are sampled.
const MOST_PROBABILITIES: usize = 2_000_000;
const MOST_DISPUTED: usize = 10;

/// One answer's probabilities, `[members, classes]`.
type Votes = Array2<f64>;

/// Keeps a sample of all answers and the most disputed ones, so its memory is bounded.
pub(super) struct MemberSample {
    weights: Vec<f64>,
    sample: EvenSample<Votes>,
    /// Between-model entropy, name and probabilities, the highest first.
    disputed: Vec<(f64, String, Votes)>,
}

/// As the worklist knows it: by its laboratory number and spot, where it has a spot.
fn name(subject: &Subject) -> String {
    match subject.positions.first() {
        Some(spot) => format!("{} ({spot})", subject.sample_or_id()),
        None => subject.id.clone(),
    }
}

impl MemberSample {
    pub fn new() -> Self {
        Self {
            weights: Vec::new(),
            sample: EvenSample::new(MOST_SAMPLED),
            disputed: Vec::new(),
        }
    }

    /// Ignores answers that are not an ensemble's, and those of a panel.
    pub fn add(&mut self, block: &Block) {
        let [result] = &block.results[..] else { return };
        for (row, answer) in block.scored(0) {
            self.add_row(&answer.subject, result, row);
        }
    }

    fn add_row(&mut self, subject: &Subject, result: &UncertaintyResult, row: usize) {
        let (
            Details::Ensemble {
                weights, members, ..
            },
            Some(between),
        ) = (&result.details, &result.epistemic)
        else {
            return;
        };
        let shape = (members.len(), result.proba_mean.ncols());
        if self.weights.is_empty() {
            self.weights.clone_from(weights);
            self.sample =
                EvenSample::new((MOST_PROBABILITIES / (shape.0 * shape.1)).clamp(2, MOST_SAMPLED));
        }
        let votes = || Votes::from_shape_fn(shape, |(member, class)| members[member][[row, class]]);
        self.sample.offer(votes);
        let place = self
            .disputed
            .partition_point(|other| other.0 >= between[row]);
        if place < MOST_DISPUTED {
            self.disputed
                .insert(place, (between[row], name(subject), votes()));
            self.disputed.truncate(MOST_DISPUTED);
        }
    }

    /// `None` without an ensemble's answers.
    pub fn summary(&self, classes: &[String]) -> Result<Option<Summary>> {
        let counted = self
            .weights
            .iter()
            .zip(1..)
            .filter(|(weight, _)| **weight > 0.0);
        let names: Vec<String> = counted
            .map(|(_, number)| format!("Member {number}"))
            .collect();
        if names.len() < 2 {
            return Ok(None);
        }
        let mut summary = self.decompose(self.sample.items.iter().collect())?;
        summary.disputed = self
            .decompose(self.disputed.iter().map(|own| &own.2).collect())?
            .disputed;

        // An array's samples, labels and members are known by number alone.
        for sample in &mut summary.disputed {
            sample.id = self.disputed[sample.id.parse::<usize>()?].1.clone();
        }
        summary.labels = classes.to_vec();
        let numbered: Vec<String> = summary
            .members
            .iter()
            .map(|member| member.name.clone())
            .collect();
        let own_names = summary.members.iter_mut().map(|member| &mut member.name);
        let twins = summary
            .near_duplicates
            .iter_mut()
            .flat_map(|pair| &mut pair.members);
        for name in own_names.chain(twins).chain(&mut summary.driver) {
            if let Some(member) = numbered.iter().position(|known| known == name) {
                name.clone_from(&names[member]);
            }
        }
        summary
            .members
            .iter_mut()
            .for_each(|member| member.lacks.clear());
        Ok(Some(summary))
    }

    fn decompose(&self, answers: Vec<&Votes>) -> Result<Summary> {
        let (members, classes) = answers[0].dim();
        let array =
            Array3::from_shape_fn((members, answers.len(), classes), |(member, row, class)| {
                answers[row][[member, class]]
            });
        let mut options = Options::default();
        options.weights = Some(self.weights.clone());
        Ok(
            Ensemble::from_array(array.view(), &MemberOptions::default(), &options)?
                .decompose()?
                .1,
        )
    }
}
