//! The answers that were reported wrongly.

use rusqlite::Connection;
use serde::Serialize;

use crate::error::Result;
use crate::history::{Confirmed, History};
use crate::terms::{Terms, called_class};

/// The journal itself has the rest.
const MOST_LISTED: usize = 1000;

/// An answer that was reported as another class than its result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mistake {
    /// Its id in the table of answers.
    pub id: String,
    /// Its isolate, where that was known.
    pub sample: Option<String>,
    /// Its spots on the plate.
    pub position: Option<String>,
    /// The number of its run.
    pub run: i64,
    /// When it was issued.
    pub issued: String,
    /// Its target, in a panel.
    pub target: Option<String>,
    /// The class that was reported.
    pub reported: String,
    /// The probability that it had.
    pub probability: Option<f64>,
    /// The confirmed result.
    pub label: String,
    /// `very major` or `major`, under error bounds.
    pub error: Option<&'static str>,
}

pub(super) fn latest(db: &Connection, history: &History, terms: &Terms) -> Result<Vec<Mistake>> {
    let mut wrong = Vec::from_iter(history.confirmed.iter().filter(|it| it.as_issued.is_wrong));
    wrong.sort_by_key(|it| (-it.issued.run, it.issued.subject, it.issued.target));
    let mut details = db.prepare(
        "SELECT s.name, s.sample, s.position, u.time, r.label
         FROM subjects s JOIN runs u ON u.id = s.run JOIN answers a ON a.subject = s.id JOIN results r ON r.answer = a.id
         WHERE s.id = ? AND a.target = ? ORDER BY r.confirmation DESC LIMIT 1",
    )?;
    let describe = |Confirmed {
                        issued,
                        estimate,
                        label: class,
                        ..
                    }: &Confirmed| {
        let key = (issued.subject, issued.target as i64);
        let (id, sample, position, time, label) = details.query_row(key, |row| row.try_into())?;
        let (target, resistant) = (
            &terms.model.targets[issued.target],
            terms.resistant(issued.target),
        );
        let reported = called_class(estimate.call, resistant).unwrap_or(estimate.prediction);
        Ok(Mistake {
            run: issued.run,
            issued: time,
            target: target.name.clone(),
            reported: target.classes[reported].clone(),
            probability: estimate.probabilities.get(reported).copied(),
            error: resistant.map(|it| if it == *class { "very major" } else { "major" }),
            id,
            sample,
            position,
            label,
        })
    };
    wrong.into_iter().take(MOST_LISTED).map(describe).collect()
}
