//! For each promise, the confirmed answers that could have missed it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use ferulic_answers::Scope;

use crate::history::{Confirmed, History};
use crate::selection::Sample;
use crate::terms::Terms;

/// One answer against one promise. Under a joint promise, all of one subject's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome<'a> {
    pub answer: &'a Confirmed,
    pub missed: bool,
    pub missed_unadapted: bool,
    /// Of the true class; `None` if the model lacks it.
    pub score: Option<f64>,
}

/// For each of the terms' commitments, in the order in which they became known.
pub(crate) fn outcomes<'a>(
    history: &'a History,
    terms: &Terms,
    samples: &[Sample],
) -> Vec<Vec<Outcome<'a>>> {
    let places: HashMap<Scope, usize> = terms
        .commitments
        .iter()
        .map(|it| it.scope)
        .zip(0..)
        .collect();
    let whole_row = Scope {
        target: None,
        species: None,
        is_bound: false,
        class: None,
    };
    let joint = places.get(&whole_row);
    let mut all = vec![Vec::<Outcome>::new(); terms.commitments.len()];
    let mut rows = HashMap::new();
    for answer in
        (history.confirmed.iter()).filter(|it| samples[it.issued.target].holds(&it.issued))
    {
        let of_set = Outcome {
            answer,
            missed: answer.as_issued.is_uncovered,
            missed_unadapted: answer.unadapted.is_uncovered,
            score: answer.scores[0],
        };
        let of_bound = Outcome {
            answer,
            missed: answer.as_issued.is_wrong,
            missed_unadapted: answer.unadapted.is_wrong,
            score: answer.scores[1],
        };
        let class = Some(answer.label);
        for (is_bound, class, outcome) in [
            (false, None, of_set),
            (false, class, of_set),
            (true, class, of_bound),
        ] {
            let scope = Scope {
                target: Some(answer.issued.target),
                species: answer.species,
                is_bound,
                class,
            };
            places
                .get(&scope)
                .into_iter()
                .for_each(|&place| all[place].push(outcome));
        }
        let Some(&joint) = joint else { continue };
        match rows.entry(answer.issued.subject) {
            Entry::Vacant(entry) => {
                entry.insert(all[joint].len());
                all[joint].push(of_set);
            }
            Entry::Occupied(entry) => {
                let row = &mut all[joint][*entry.get()];
                row.missed |= of_set.missed;
                row.missed_unadapted |= of_set.missed_unadapted;
                row.score = row.score.zip(of_set.score).map(|(a, b)| a.max(b));
            }
        }
    }
    all
}
