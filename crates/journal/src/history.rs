//! The answers that were issued on one set of terms, each beside its latest result.

use std::collections::HashMap;

use ferulic_answers::{Estimate, Referral, Taxon};
use ferulic_tables::sameness_key;
use rusqlite::{Connection, OptionalExtension, Row};

use crate::cells::{Cells, Days, day_of};
use crate::error::{Error, Result};
use crate::terms::{Terms, called_class};

/// Rows come by subject and target, and an answer's results in the order of their entry.
const ANSWERS: &str = "
    SELECT s.id, s.acquired, s.is_drawn, a.target, a.referral, a.unadapted_referral,
        r.confirmation, r.label, r.isolate, r.group_name, s.content, s.spectra, a.species,
        a.prediction, a.probabilities, a.uncertainty, a.prediction_set, a.call, a.taxon, a.rank,
        a.unadapted_set, a.unadapted_call, a.set_scores, a.bound_scores
    FROM subjects s CROSS JOIN answers a ON a.subject = s.id LEFT JOIN results r ON r.answer = a.id
    WHERE s.run = ? AND s.id >= ? AND s.repeats IS NULL
    ORDER BY s.id, a.target, r.confirmation";

/// An answer that counts: the first for its spectrum and model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Issued {
    pub subject: i64,
    pub run: i64,
    pub target: usize,
    /// When its spectrum was taken, or else scored, in days since 1970.
    pub day: i64,
    pub is_drawn: bool,
    pub is_adapted: bool,
    pub referral: Option<Referral>,
    /// The same as `referral`, unless it is adapted.
    pub unadapted_referral: Option<Referral>,
    pub is_confirmed: bool,
}

/// How a ruling compares with the truth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fate {
    pub is_uncovered: bool,
    /// Whether it was reported, as another class.
    pub is_wrong: bool,
}

/// A scored answer with its result.
#[derive(Debug)]
pub(crate) struct Confirmed {
    pub issued: Issued,
    /// That of its first result, so that a correction does not move it.
    pub confirmation: i64,
    /// One past the last class, for a label that the model lacks.
    pub label: usize,
    pub isolate: usize,
    pub group: usize,
    pub species: Option<usize>,
    pub spectra: usize,
    pub estimate: Estimate,
    pub as_issued: Fate,
    pub unadapted: Fate,
    /// The true class's scores, for its set and for its bound, if it has any.
    pub scores: [Option<f64>; 2],
    content: i64,
}

/// What a run says of itself.
pub(crate) struct RunFacts {
    pub id: i64,
    pub time: String,
    pub method: String,
    pub novelty_level: f64,
    pub is_adapted: bool,
}

#[derive(Default)]
pub(crate) struct History {
    /// Those that have an answer here, oldest first.
    pub runs: Vec<RunFacts>,
    pub issued: Vec<Issued>,
    /// In the order in which they became known. A batch may be sorted by class, which would pass for
    /// a fault that comes and goes, so one day's answers of one run are in the order of their hashes.
    pub confirmed: Vec<Confirmed>,
}

impl History {
    /// Of the runs from the day `since`, and of no more than the latest `most` subjects.
    pub fn read(
        db: &Connection,
        terms: &Terms,
        since: Option<i64>,
        most: Option<usize>,
    ) -> Result<Self> {
        let [first_run, first_subject] =
            most.map_or(Ok([0, 0]), |most| start_of_latest(db, terms, most))?;
        let mut runs = db.prepare(
            "SELECT id, time, method, novelty_level, levels IS NOT NULL FROM runs WHERE terms = ? AND id >= ? ORDER BY id",
        )?;
        let (mut answers, mut reader) = (db.prepare(ANSWERS)?, Reader::new(terms));
        for run in runs.query_map((terms.id, first_run), |row| row.try_into())? {
            let (id, time, method, novelty_level, is_adapted) = run?;
            let run = RunFacts {
                id,
                time,
                method,
                novelty_level,
                is_adapted,
            };
            let day = day_of(&run.time).ok_or_else(|| Error::damaged("a run has no time"))?;
            if since.is_some_and(|since| day < since) {
                continue;
            }
            let (mut rows, before) = (
                answers.query((id, first_subject))?,
                reader.history.issued.len(),
            );
            while let Some(row) = rows.next()? {
                reader.add(row, &run, day)?;
            }
            if reader.history.issued.len() > before {
                reader.history.runs.push(run);
            }
        }
        let mut history = reader.history;
        (history.confirmed)
            .sort_by_cached_key(|it| (it.confirmation, it.issued.run, it.issued.day, it.content));
        Ok(history)
    }
}

/// The run and the subject from which on there are so many subjects.
fn start_of_latest(db: &Connection, terms: &Terms, count: usize) -> Result<[i64; 2]> {
    let sql =
        "SELECT r.id, s.id FROM runs r CROSS JOIN subjects s ON s.run = r.id WHERE r.terms = ?
               ORDER BY r.id DESC, s.id DESC LIMIT 1 OFFSET ?";
    let found = db.query_row(sql, (terms.id, count as i64 - 1), |row| {
        Ok([row.get(0)?, row.get(1)?])
    });
    Ok(found.optional()?.unwrap_or_default())
}

struct Reader<'a> {
    terms: &'a Terms,
    /// For each target, its classes by name, and its resistant one.
    targets: Vec<(HashMap<&'a str, usize>, Option<usize>)>,
    groups: HashMap<String, usize>,
    days: Days,
    history: History,
}

impl<'a> Reader<'a> {
    fn new(terms: &'a Terms) -> Self {
        let targets = terms
            .model
            .targets
            .iter()
            .enumerate()
            .map(|(place, target)| {
                (
                    target.classes.iter().map(String::as_str).zip(0..).collect(),
                    terms.resistant(place),
                )
            });
        Self {
            terms,
            targets: targets.collect(),
            groups: HashMap::new(),
            days: Days::default(),
            history: History::default(),
        }
    }

    fn add(&mut self, row: &Row, run: &RunFacts, day: i64) -> Result<()> {
        let (referral, label) = (row.referral(4)?, row.text(7)?);
        let issued = Issued {
            subject: row.get(0)?,
            run: run.id,
            target: row.place(3, self.targets.len())?.unwrap_or_default(),
            day: self.days.of(row.text(1)?).unwrap_or(day),
            is_drawn: row.get(2)?,
            is_adapted: run.is_adapted,
            referral,
            unadapted_referral: if run.is_adapted {
                row.referral(5)?
            } else {
                referral
            },
            is_confirmed: label.is_some(),
        };
        let History {
            issued: all,
            confirmed,
            ..
        } = &mut self.history;
        let is_it =
            |other: &Issued| (other.subject, other.target) == (issued.subject, issued.target);
        all.pop_if(|last| is_it(last));
        all.push(issued);
        let corrected = confirmed.pop_if(|last| is_it(&last.issued));
        if let Some(label) = label {
            let confirmation = corrected.map_or(row.get(6)?, |it| it.confirmation);
            let confirmed = self.confirmed(row, issued, label, confirmation)?;
            self.history.confirmed.push(confirmed);
        }
        Ok(())
    }

    fn confirmed(
        &mut self,
        row: &Row,
        issued: Issued,
        label: &str,
        confirmation: i64,
    ) -> Result<Confirmed> {
        let (names, resistant) = &self.targets[issued.target];
        let classes = self.terms.model.targets[issued.target].classes.len();
        let label = names.get(label).copied().unwrap_or(classes);
        let taxon = row.get::<_, Option<String>>(18)?.zip(row.get(19)?);
        let estimate = Estimate {
            prediction: row
                .place(13, classes)?
                .ok_or_else(|| Error::damaged("a result has no answer"))?,
            probabilities: row.numbers(14, classes)?,
            uncertainty: row.get(15)?,
            set: row.set(16, classes)?,
            call: row.decision(17)?,
            taxon: taxon.map(|(name, rank)| Taxon { name, rank }),
            ..Estimate::default()
        };
        let fate = |set: Option<&Vec<usize>>, call, referral: Option<Referral>| Fate {
            is_uncovered: set.is_some_and(|set| !set.contains(&label)),
            is_wrong: referral.is_none()
                && called_class(call, *resistant).unwrap_or(estimate.prediction) != label,
        };
        let as_issued = fate(estimate.set.as_ref(), estimate.call, issued.referral);
        let unadapted = match issued.is_adapted {
            true => fate(
                row.set(20, classes)?.as_ref(),
                row.decision(21)?,
                issued.unadapted_referral,
            ),
            false => as_issued,
        };
        let score = |column| Ok::<_, Error>(row.numbers(column, classes)?.get(label).copied());
        // Even codes are isolates', and odd ones those of named groups.
        let (isolate, next) = (row.count(8)?, 2 * self.groups.len() + 1);
        let named = row
            .text(9)?
            .map(|name| *self.groups.entry(sameness_key(name)).or_insert(next));
        Ok(Confirmed {
            group: named.unwrap_or(2 * isolate),
            species: row.place(12, usize::MAX)?,
            spectra: row.count(11)?,
            scores: [score(22)?, score(23)?],
            content: row.get(10)?,
            issued,
            confirmation,
            label,
            isolate,
            estimate,
            as_issued,
            unadapted,
        })
    }
}
