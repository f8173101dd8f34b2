//! Entering reference results.

mod entries;
mod matching;

use std::collections::HashSet;

use ferulic_labels::{LabelOptions, ReferenceSheet, same_target};
use ferulic_tables::{Encoding, counted, name_some};
use rusqlite::Connection;
use serde::Serialize;

use self::entries::{Entries, check_labels};
use self::matching::{Fit, Restriction, refuse_strangers_across_models};
use crate::error::{Error, Result};
use crate::store::Journal;
use crate::terms::{Model, Terms};

/// Where the results are, and which answers they are for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ConfirmOptions {
    /// The sheet, and whatever differs from the way in which each model's own was read.
    pub labels: LabelOptions,
    /// That of a sheet with no byte-order mark.
    pub encoding: Encoding,
    /// Only this model's answers: the name of its file, or its fingerprint.
    pub model: Option<String>,
    /// Only the answers of this run: its number, its plate, or a folder or file that it read.
    pub run: Option<String>,
    /// Only those for spectra that were taken or scored on this day, or in this month.
    pub date: Option<String>,
    /// The column that gives each row's run.
    pub run_column: Option<String>,
    /// The column that gives each row's date.
    pub date_column: Option<String>,
    /// Whether an id is one isolate in whichever run it occurs.
    pub every_run: bool,
    /// Whether the sheet's results are taken back, instead of entered.
    pub withdraw: bool,
}

/// What a sheet changed. Counts are of answers, so a panel has one for each target.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Confirmation {
    /// Those that had no result before.
    pub confirmed: usize,
    /// Those that had this very result.
    pub unchanged: usize,
    /// Those that kept their label, and got another group.
    pub regrouped: usize,
    /// Those whose label was replaced or withdrawn.
    pub corrections: Vec<Correction>,
    /// Those that were never scored, and so can have no result.
    pub unscored: usize,
    /// The ids of the sheet that have no answer yet. Their results were not kept.
    pub unmatched: Vec<String>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// A result that took another's place.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Correction {
    /// The id of the answer.
    pub id: String,
    /// Its target, in a panel.
    pub target: Option<String>,
    /// The label before.
    pub from: String,
    /// The label now, unless it was withdrawn.
    pub to: Option<String>,
}

/// A sheet as one model reads it, and the subjects that it names.
struct Reading<'a> {
    terms: &'a Terms,
    sheet: ReferenceSheet,
    fits: Vec<Fit>,
}

impl Journal {
    /// Enters the results of a sheet, all of them or none.
    pub fn confirm(&self, options: &ConfirmOptions) -> Result<Confirmation> {
        let restriction = Restriction::new(options)?;
        self.write(|db| {
            let mut all = Terms::all(db, options.model.as_deref())?;
            let mut seen = HashSet::new();
            all.retain(|terms| seen.insert(terms.model_id));
            let mut report = Confirmation::default();
            let readings = read_for_each(db, &all, options, &restriction, &mut report.notes)?;
            refuse_strangers_across_models(&readings, options)?;
            report.unmatched = unmatched(&readings);
            let mut entries = Entries::new(db, options)?;
            for reading in &readings {
                report.notes.extend(reading.sheet.notes());
                entries.enter(reading, &mut report)?;
            }
            report.notes.extend(report.describe());
            let mut seen = HashSet::new();
            report.notes.retain(|note| seen.insert(note.clone()));
            Ok(report)
        })
    }
}

/// The sheet for each model that it is meant for.
fn read_for_each<'a>(
    db: &Connection,
    all: &'a [Terms],
    options: &ConfirmOptions,
    restriction: &Restriction,
    notes: &mut Vec<String>,
) -> Result<Vec<Reading<'a>>> {
    let asked = Vec::from_iter(
        options
            .labels
            .labels
            .iter()
            .chain(&options.labels.antibiotics),
    );
    let is_asked_for = |terms: &Terms| {
        questions(&terms.model).any(|own| asked.iter().any(|name| same_target(own, name)))
    };
    let is_named = all.iter().any(is_asked_for);
    let (mut readings, mut failures, mut idle) = (Vec::new(), Vec::new(), None);
    for terms in all.iter().filter(|terms| !is_named || is_asked_for(terms)) {
        let columns = [&options.run_column, &options.date_column].map(Option::as_deref);
        let mut sheet = match ReferenceSheet::read(
            &options.labels,
            &terms.model.rules,
            options.encoding,
            columns,
        ) {
            Ok(sheet) => sheet,
            Err(cause) => {
                failures.push((terms, cause.into()));
                continue;
            }
        };
        let fits = matching::fits(db, terms, &mut sheet, restriction, options)?;
        let reading = Reading { terms, sheet, fits };
        match check_labels(&reading) {
            _ if reading.fits.is_empty() => idle = idle.or(Some(reading)),
            Ok(warnings) => {
                notes.extend(warnings);
                readings.push(reading);
            }
            Err(cause) => failures.push((terms, cause)),
        }
    }
    if readings.is_empty() {
        let first = failures.into_iter().next().map(|(_, cause)| cause);
        return Err(first.unwrap_or_else(|| nothing_matches(db, idle.as_ref(), restriction)));
    }
    // A column by another name could be the truth of either question, and must not be taken for both.
    let differs =
        |it: &&Reading| !questions(&it.terms.model).eq(questions(&readings[0].terms.model));
    let takes_any_column = |it: &Reading| it.terms.model.targets.len() == 1;
    if let Some(other) = readings.iter().find(differs)
        && !(is_named || asked.is_empty())
        && readings.iter().any(takes_any_column)
    {
        return Err(Error::Options(format!(
            "the models {} and {} were trained on different columns, and {} is neither's; say which it is for with the option `model`",
            readings[0].terms.model.title(),
            other.terms.model.title(),
            name_some(asked)
        )));
    }
    let skipped = failures
        .iter()
        .map(|(terms, cause)| (terms.model.title(), cause));
    notes.extend(skipped.map(|(model, cause)| {
        format!("warning: nothing was entered for the model {model}: {cause}")
    }));
    Ok(readings)
}

/// The columns that a model was trained on.
fn questions(model: &Model) -> impl Iterator<Item = &String> {
    model.rules.label.iter().chain(&model.rules.targets)
}

fn nothing_matches(db: &Connection, reading: Option<&Reading>, restriction: &Restriction) -> Error {
    let Some(reading) = reading else {
        return Error::Results(
            "the journal holds no answers yet; enter the results once they have been issued".into(),
        );
    };
    let theirs = Vec::from_iter(reading.sheet.unfound().take(2).map(|(_, id)| id));
    if theirs.is_empty() {
        return Error::Results(
            "the sheet has no result in the rows and columns that were chosen".into(),
        );
    }
    let latest = db.query_row(
        "SELECT name FROM subjects ORDER BY id DESC LIMIT 1",
        [],
        |row| row.get::<_, String>(0),
    );
    Error::Results(format!(
        "no result of the sheet is for an answer{} in the journal: its ids are like {}, and the journal's like {}. \
         Enter it again once they have been issued, or name its ids with the option `id` or the option `id_pattern`",
        if restriction.is_narrow() {
            " of that run or date"
        } else {
            ""
        },
        name_some(theirs),
        name_some(latest)
    ))
}

/// The ids of the labelled rows that no model has an answer for, each once.
fn unmatched(readings: &[Reading]) -> Vec<String> {
    let others = Vec::from_iter(
        readings[1..]
            .iter()
            .map(|it| HashSet::<_>::from_iter(it.sheet.unfound())),
    );
    let mut seen = HashSet::new();
    let nowhere = readings[0]
        .sheet
        .unfound()
        .filter(|row| others.iter().all(|it| it.contains(row)));
    nowhere
        .filter(|(_, id)| seen.insert(*id))
        .map(|(_, id)| id.to_owned())
        .collect()
}

impl Confirmation {
    fn describe(&self) -> Vec<String> {
        let answers = |count| counted(count, "answer", "answers");
        let mut notes = vec![format!("confirmed {}", answers(self.confirmed))];
        notes.extend(
            (self.unchanged > 0)
                .then(|| format!("{} had that result already", answers(self.unchanged))),
        );
        notes.extend(
            (self.regrouped > 0).then(|| format!("{} got another group", answers(self.regrouped))),
        );
        notes.extend((self.unscored > 0).then(|| {
            format!(
                "{} could not be confirmed, being unreadable or not applicable",
                answers(self.unscored)
            )
        }));
        notes.extend((!self.corrections.is_empty()).then(|| {
            let change = |it: &Correction| {
                let target = it
                    .target
                    .as_ref()
                    .map_or(String::new(), |name| format!(", {name}"));
                format!(
                    "{}{target}: {} to {}",
                    it.id,
                    it.from,
                    it.to.as_deref().unwrap_or("none")
                )
            };
            let changes = name_some(self.corrections.iter().map(change));
            format!(
                "warning: changed the earlier result of {}: {changes}",
                answers(self.corrections.len())
            )
        }));
        notes.extend((!self.unmatched.is_empty()).then(|| {
            format!(
                "warning: {} no answer in the journal, so enter the sheet again once there is one: {}",
                counted(self.unmatched.len(), "id of the sheet has", "ids of the sheet have"),
                name_some(&self.unmatched)
            )
        }));
        notes
    }
}
