//! What a session hands over.

use ferulic_answers::Answer;
use ferulic_uncertainty::UncertaintyResult;
use ndarray::{Array1, ArrayView1};

/// Consecutive answers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    /// In the order of the input, each spectrum's for one target after another. A pooled sample takes
    /// the place of its first usable replicate.
    pub answers: Vec<Answer>,
    /// For each target, the method's whole result; none if no spectrum could be scored.
    pub results: Vec<UncertaintyResult>,
    /// For each spectrum or sample, its row in those.
    pub(super) rows: Vec<Option<usize>>,
    /// One for each of those rows, or none.
    pub(super) features: Vec<Array1<f32>>,
}

impl Block {
    /// The answers of each spectrum or sample.
    pub fn by_subject(&self) -> impl Iterator<Item = &[Answer]> {
        self.answers.chunks(self.answers.len() / self.rows.len())
    }

    /// What the model read of each spectrum, or the mean of each sample's pool, if the options keep it.
    pub fn features(&self) -> impl Iterator<Item = Option<ArrayView1<'_, f32>>> {
        (self.rows.iter()).map(|&row| Some(self.features.get(row?)?.view()))
    }

    /// One target's answers that have an estimate, each with its row in that target's result.
    pub fn scored(&self, target: usize) -> impl Iterator<Item = (usize, &Answer)> {
        let all = self.rows.iter().zip(self.by_subject());
        all.filter_map(move |(row, answers)| Some(((*row)?, &answers[target])))
            .filter(|(_, answer)| answer.estimate.is_some())
    }
}
