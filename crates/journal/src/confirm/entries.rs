//! From the labels of a sheet to rows of results.

use std::collections::{BTreeMap, HashMap};

use ferulic_labels::{Phenotype, same_label, same_target};
use ferulic_tables::{name_some, same_name};
use rusqlite::{Connection, Statement};

use super::{ConfirmOptions, Confirmation, Correction, Reading};
use crate::cells::{PROGRAM_VERSION, integer, now};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::terms::Model;

/// If so many results are all of classes that the model lacks, the column or its spelling is wrong.
const STRANGERS_BY_CHANCE: usize = 3;

/// Adds the rows of one confirmation.
pub(super) struct Entries<'a> {
    db: &'a Connection,
    options: &'a ConfirmOptions,
    latest: Statement<'a>,
    insert: Statement<'a>,
    /// Its own row, once there is something to enter.
    confirmation: Option<i64>,
}

/// What an isolate's replicates share.
#[derive(PartialEq, Eq, Hash)]
enum Isolate<'a> {
    Named(&'a str),
    OfRun(i64, &'a str),
    Row(usize),
}

impl<'a> Entries<'a> {
    pub fn new(db: &'a Connection, options: &'a ConfirmOptions) -> Result<Self> {
        Ok(Self {
            latest: db.prepare(
                "SELECT a.id, r.label, r.group_name FROM answers a LEFT JOIN results r ON r.answer = a.id
                 WHERE a.subject = ? AND a.target = ? AND a.prediction IS NOT NULL ORDER BY r.confirmation DESC LIMIT 1",
            )?,
            insert: db.prepare("INSERT INTO results VALUES (?, ?, ?, ?, ?)")?,
            confirmation: None,
            db,
            options,
        })
    }

    pub fn enter(&mut self, reading: &Reading, report: &mut Confirmation) -> Result<()> {
        let Reading { terms, sheet, fits } = reading;
        let (mut isolates, mut known) = (HashMap::new(), HashMap::new());
        for fit in fits {
            let [sample, group] = sheet.sample_and_group(fit.found.row);
            let isolate = match (sample, &fit.sample) {
                (Some(name), _) => Isolate::Named(name),
                (None, Some(name)) if !self.options.every_run => Isolate::OfRun(fit.run, name),
                _ => Isolate::Row(fit.found.row),
            };
            let isolate = *isolates.entry(isolate).or_insert(fit.subject);
            for cell in sheet.labels(fit.found.row) {
                let Some((target, class)) = *known
                    .entry(cell)
                    .or_insert_with(|| class_of(&terms.model, cell))
                else {
                    continue;
                };
                let label = Some(class.unwrap_or(cell.1)).filter(|_| !self.options.withdraw);
                let latest = self
                    .latest
                    .query((fit.subject, integer(target)))?
                    .next()?
                    .map(TryFrom::try_from);
                let Some((answer, old_label, old_group)): Option<(
                    i64,
                    Option<String>,
                    Option<String>,
                )> = latest.transpose()?
                else {
                    report.unscored += 1;
                    continue;
                };
                let is_regrouped = group
                    .is_some_and(|new| !old_group.as_ref().is_some_and(|old| same_name(old, new)));
                match old_label {
                    old if old.as_deref() == label && !(is_regrouped && label.is_some()) => {
                        report.unchanged += 1;
                        continue;
                    }
                    old if old.as_deref() == label => report.regrouped += 1,
                    None => report.confirmed += 1,
                    Some(from) => report.corrections.push(Correction {
                        id: fit.name.clone(),
                        target: terms.model.targets[target].name.clone(),
                        to: label.map(str::to_owned),
                        from,
                    }),
                }
                let cells = (
                    answer,
                    self.confirmation()?,
                    label,
                    isolate,
                    group.or(old_group.as_deref()),
                );
                self.insert.execute(cells)?;
            }
        }
        Ok(())
    }

    fn confirmation(&mut self) -> Result<i64> {
        if let Some(id) = self.confirmation {
            return Ok(id);
        }
        let mut files = Files::default();
        let (sheet, _) = files.add(&self.options.labels.sheet.clone().unwrap_or_default())?;
        self.db.execute(
            "INSERT INTO confirmations VALUES (NULL, ?, ?, ?, (SELECT max(id) FROM runs))",
            (now(), PROGRAM_VERSION, files.row(self.db, sheet)?),
        )?;
        Ok(*self.confirmation.insert(self.db.last_insert_rowid()))
    }
}

/// The place of a sheet's target among the model's, and its label as the model spells it, if it has it.
fn class_of<'a>(
    model: &'a Model,
    (target, label): (&str, &str),
) -> Option<(usize, Option<&'a str>)> {
    let find = |is_it: &dyn Fn(&str) -> bool| {
        (model.targets.iter()).position(|it| it.name.as_deref().is_none_or(is_it))
    };
    let place = find(&|own| own == target).or_else(|| find(&|own| same_target(own, target)))?;
    let classes = || model.targets[place].classes.iter().map(String::as_str);
    let class = classes()
        .find(|&own| own == label)
        .or_else(|| classes().find(|own| same_label(own, label)));
    Some((place, class))
}

/// Checks the labels that would be entered. A species that the model lacks is a true miss, and gets
/// a warning. Anything else among S and R is a matter of spelling, and is refused.
pub(super) fn check_labels(reading: &Reading) -> Result<Vec<String>> {
    let Reading { terms, sheet, fits } = reading;
    let mut counts = BTreeMap::<_, usize>::new();
    for cell in fits.iter().flat_map(|fit| sheet.labels(fit.found.row)) {
        *counts.entry(cell).or_default() += 1;
    }
    // For each target: its results that are of a class, those that are not, and their labels.
    let mut tallies = vec![(0, 0, Vec::new()); terms.model.targets.len()];
    for (cell, count) in counts {
        match class_of(&terms.model, cell) {
            Some((target, Some(_))) => tallies[target].0 += count,
            Some((target, None)) => {
                tallies[target].1 += count;
                tallies[target].2.push(cell.1);
            }
            None => {}
        }
    }
    let mut warnings = Vec::new();
    for (place, (known, unknown, labels)) in
        tallies.into_iter().enumerate().filter(|(_, it)| it.1 > 0)
    {
        let target = &terms.model.targets[place];
        let finding = format!(
            "the model{} has the classes {}, and not {}",
            target
                .name
                .as_ref()
                .map_or(String::new(), |name| format!("'s target {name:?}")),
            name_some(&target.classes),
            name_some(labels)
        );
        let is_closed = terms.resistant(place).is_some()
            || target.classes.iter().all(|it| Phenotype::of(it).is_some());
        if is_closed || known == 0 && unknown > STRANGERS_BY_CHANCE {
            return Err(Error::Results(format!(
                "{finding}; the option `map` FROM=TO says what a label means, and FROM= leaves it out"
            )));
        }
        warnings.push(format!(
            "warning: {finding}, so those answers count as missed; if that is a matter of spelling, enter the sheet again with the option `map`"
        ));
    }
    Ok(warnings)
}
