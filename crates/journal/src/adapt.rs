//! Levels and thresholds that follow the confirmed results (Gibbs and Candès 2021).

use std::collections::{BTreeMap, HashMap};

use ferulic_answers::{Adjustment, Commitment, Scope};
use ferulic_statistics::{Groups, WeightedValues};
use rusqlite::Connection;

use crate::error::Result;
use crate::history::History;
use crate::outcomes::{Outcome, outcomes};
use crate::selection::Sample;
use crate::terms::Terms;

/// Only the latest answers are read, so that a plate takes no longer in a large journal. The bound
/// on the misses holds for each stretch of this length.
const ANSWERS_READ: usize = 100_000;
const FEWEST_IN_A_WINDOW: usize = 500;
/// A threshold that fewer scores lie beyond is mostly noise.
const MISSES_IN_A_WINDOW: f64 = 5.0;

/// What the confirmed results say of each promise.
#[derive(Debug, Default)]
pub(crate) struct Adaptation {
    pub adjustments: BTreeMap<Scope, Adjustment>,
    pub results: usize,
    pub warning: Option<String>,
}

impl Adaptation {
    pub fn new(db: &Connection, terms: &Terms) -> Result<Self> {
        let subjects = ANSWERS_READ.div_ceil(terms.model.targets.len());
        let history = History::read(db, terms, None, Some(subjects))?;
        let mut confirmations = db.prepare("SELECT id, after_run FROM confirmations")?;
        let after_run = confirmations.query_map([], |row| <(i64, i64)>::try_from(row))?;
        let after_run = after_run.collect::<rusqlite::Result<HashMap<_, _>>>()?;
        let samples = Sample::of(&history, terms);
        let mut adjustments = BTreeMap::new();
        for (commitment, mut own) in terms
            .commitments
            .iter()
            .zip(outcomes(&history, terms, &samples))
        {
            // No set can hold a class that the model lacks, however many others it holds.
            own.retain(|it| it.score.is_some());
            let concerned = commitment
                .scope
                .target
                .map_or(&samples[..], |at| &samples[at..=at]);
            let only_widens = concerned.iter().any(|sample| *sample != Sample::Fair);
            if !own.is_empty() {
                adjustments.insert(
                    commitment.scope,
                    adjustment(commitment.rate, &own, &after_run, only_widens),
                );
            }
        }
        let warning = Sample::Selected.note(&samples, terms);
        Ok(Self {
            adjustments,
            results: history.confirmed.len(),
            warning: warning
                .map(|note| format!("warning: {note}. Until then, adapting only widens sets")),
        })
    }

    /// The share of misses at which each promise works.
    pub fn levels(&self, commitments: &[Commitment]) -> Vec<f64> {
        let factor = |scope| self.adjustments.get(scope).map_or(1.0, |it| it.factor);
        commitments
            .iter()
            .map(|it| it.rate * factor(&it.scope))
            .collect()
    }
}

/// How many groups' scores a threshold is taken from.
pub(crate) fn window(rate: f64) -> usize {
    FEWEST_IN_A_WINDOW.max((MISSES_IN_A_WINDOW / rate).ceil() as usize)
}

fn adjustment(
    rate: f64,
    outcomes: &[Outcome],
    after_run: &HashMap<i64, i64>,
    only_widens: bool,
) -> Adjustment {
    let groups = Groups::new(outcomes.iter().map(|it| it.answer.group));
    let weighted = Vec::from_iter(outcomes.iter().zip(groups.weights()));
    let mut room = window(rate) as f64;
    let latest = weighted.iter().rev().take_while(|(_, weight)| {
        room -= weight;
        room >= 0.0
    });
    let recent = latest
        .filter_map(|(it, weight)| Some((it.score?, *weight)))
        .collect();

    // Misses from before it adapted are no debt: paying that off could refer everything for months.
    let adapted = Vec::from_iter(
        weighted
            .into_iter()
            .filter(|(it, _)| it.answer.issued.is_adapted),
    );
    // Feedback that is stronger than its delay allows would swing ever wider.
    let step = (rate / 10.0)
        .clamp(0.005, 0.02)
        .min(1.0 / mean_waiting(&adapted, after_run));
    let level = adapted.iter().fold(rate, |level, (it, weight)| {
        // A good spell earns only so much credit, and the level in use is never looser than promised.
        (level + step * weight * (rate - f64::from(it.missed))).min(2.0 * rate)
    });
    Adjustment {
        factor: (level / rate).clamp(0.0, 1.0),
        recent,
        window: window(rate),
        only_widens,
    }
}

/// How many of these answers had been issued and not yet confirmed, on average as each result came.
fn mean_waiting(outcomes: &[(&Outcome, f64)], after_run: &HashMap<i64, i64>) -> f64 {
    let issued = WeightedValues::new(
        outcomes
            .iter()
            .map(|(it, weight)| (it.answer.issued.run as f64, *weight)),
    );
    let (mut confirmed, mut sum) = (0.0, 0.0);
    for sheet in outcomes.chunk_by(|a, b| a.0.answer.confirmation == b.0.answer.confirmation) {
        let latest = after_run
            .get(&sheet[0].0.answer.confirmation)
            .copied()
            .unwrap_or(i64::MAX);
        let count: f64 = sheet.iter().map(|(_, weight)| weight).sum();
        sum += count * (issued.below(latest as f64 + 0.5) - confirmed);
        confirmed += count;
    }
    (sum / confirmed).max(1.0)
}
