//! What a session hands over.

use ferulic_answers::Answer;
use ferulic_uncertainty::UncertaintyResult;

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
}

impl Block {
    /// The answers of each spectrum or sample.
    pub fn by_subject(&self) -> impl Iterator<Item = &[Answer]> {
        self.answers.chunks(self.answers.len() / self.rows.len())
    }

    /// One target's answers that have an estimate, each with its row in that target's result.
    pub fn scored(&self, target: usize) -> impl Iterator<Item = (usize, &Answer)> {
        let all = self.rows.iter().zip(self.by_subject());
        all.filter_map(move |(row, answers)| Some(((*row)?, &answers[target])))
            .filter(|(_, answer)| answer.estimate.is_some())
    }
}
