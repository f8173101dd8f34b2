//! How a classifier does on a batch that it never saw, beside how it does on random folds.

use std::collections::HashSet;

use ferulic_statistics::{Paired, without};
use rand_chacha::ChaCha8Rng;

use crate::probe::{Fitted, Fold, Probe, Score};

/// More batches are left out several at a time.
const MOST_FOLDS: usize = 10;
/// A fall is reported when it is this sure, and this large.
const CONFIDENCE: f64 = 0.99;
const LEAST_FALL: f64 = 0.02;

/// Both scores are of the same spectra.
#[derive(Default)]
pub(super) struct Transfer {
    pub random_folds: Option<Score>,
    pub left_out: Option<Score>,
    pub falls: bool,
}

/// `fitted` was chosen on `folds`. `batches` has one for each row of the data set, unless it is missing.
pub(super) fn transfer(
    probe: &Probe,
    (folds, fitted): (&[Fold], &Fitted),
    batches: &[Option<usize>],
    random: &mut ChaCha8Rng,
) -> Transfer {
    let by_batch = probe.scores_on(&batch_folds(probe, folds, batches, random), fitted);
    let [usual, left_out] = probe.outcomes([&fitted.scores, &by_batch], &fitted.noise);
    let paired = Paired::new(&usual.scored(), &left_out.scored()).ok();
    let has_fallen = |metric| {
        let difference = paired
            .as_ref()
            .and_then(|it| it.difference(metric, CONFIDENCE));
        difference.is_some_and(|(value, [_, high])| value <= -LEAST_FALL && high < 0.0)
    };
    let (random_folds, left_out) = usual.score().zip(left_out.score()).unzip();
    Transfer {
        falls: random_folds
            .as_ref()
            .is_some_and(|score| score.beats_chance)
            && ["auroc", "balanced_accuracy"].into_iter().any(has_fallen),
        random_folds,
        left_out,
    }
}

/// Folds that train on no batch and no group that they test.
fn batch_folds(
    probe: &Probe,
    folds: &[Fold],
    batches: &[Option<usize>],
    random: &mut ChaCha8Rng,
) -> Vec<Fold> {
    let batch = |place: usize| batches[probe.rows[place]];
    let known = Vec::from_iter((0..probe.rows.len()).filter(|&place| batch(place).is_some()));
    let units =
        Vec::from_iter((0..probe.rows.len()).map(|place| batch(place).unwrap_or(usize::MAX)));
    let mut by_batch = Vec::new();
    for mut part in probe.parts(&units, MOST_FOLDS, random) {
        part.retain(|&place| batch(place).is_some());
        let others = without(&known, &part);
        let strangers_to = |held_out: &[usize]| {
            let tested: HashSet<usize> =
                held_out.iter().map(|&place| probe.groups[place]).collect();
            Vec::from_iter(
                others
                    .iter()
                    .copied()
                    .filter(|&place| !tested.contains(&probe.groups[place])),
            )
        };
        // Where isolates were measured in several batches, testing all at once would leave too few to learn from.
        let pieces = match 5 * strangers_to(&part).len() < 4 * others.len() {
            true => Vec::from_iter(
                folds
                    .iter()
                    .map(|fold| without(&part, &without(&part, &fold.held_out))),
            ),
            false => vec![part],
        };
        for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
            by_batch.push(probe.fold(strangers_to(&piece), piece, random));
        }
    }
    by_batch
}
