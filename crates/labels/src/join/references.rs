//! A sheet of reference results, for spectra that were scored some time before.

use std::collections::HashSet;

use ferulic_spectra::{Error, Identity, Result};
use ferulic_tables::{Encoding, name_some};

use super::index::Hit;
use super::names::{are_namesakes, loosen, recurs_on_every_plate};
use super::register::{Key, Register};
use crate::options::LabelOptions;
use crate::rules::LabelRules;
use crate::verdicts::Verdict;
use crate::wanted::Wanted;

/// A sheet read by a model's rules. Its rows are only ever found by id, and an id may stand again
/// for another run or day.
pub struct ReferenceSheet {
    register: Register,
    run_column: Option<String>,
    /// In days since 1970; empty without a column of dates.
    days: Vec<Option<i64>>,
    is_found: Vec<bool>,
}

/// When a row of a sheet says that its spectrum was taken.
#[derive(Clone, Copy, Debug)]
pub struct Occasion<'a> {
    /// The cell in the column of runs.
    pub run: Option<&'a str>,
    /// In days since 1970.
    pub day: Option<i64>,
}

/// The labelled row that names a spectrum.
#[derive(Clone, Debug)]
pub struct ReferenceRow {
    /// Its place in the sheet; of a long sheet, that of the isolate's first test.
    pub row: usize,
    /// Which of the spectrum's names it has.
    name: String,
    identity: Identity,
}

impl ReferenceRow {
    /// Whether its id is a spot or a small count, such as returns on every plate.
    pub fn has_a_recurring_id(&self) -> bool {
        recurs_on_every_plate(&loosen(&self.name).replace(' ', "_"))
    }
}

impl ReferenceSheet {
    /// Reads the sheet that `options` name, with any columns that say each row's run or date.
    pub fn read(
        options: &LabelOptions,
        rules: &LabelRules,
        encoding: Encoding,
        [run_column, date_column]: [Option<&str>; 2],
    ) -> Result<Self> {
        let Some(path) = &options.sheet else {
            let problem = "name the sheet of reference results with the option `labels`";
            return Err(Error::Options(problem.into()));
        };
        let mut options = options.clone();
        let occasions = run_column.into_iter().chain(date_column);
        options.extra_columns.extend(occasions.map(str::to_owned));
        let wanted = Wanted::new(&options, Some(rules), encoding)?;
        let register = Register::read(path, &wanted, encoding)?;
        let may_repeat = register.verdicts.is_long || !options.extra_columns.is_empty();
        let are_distinct =
            || 2 * HashSet::<&String>::from_iter(&register.ids).len() > register.ids.len();
        let has_ids = matches!(&register.key, Key::Names(names)
            if names.column.is_some_and(|(_, is_stated)| is_stated || may_repeat || are_distinct()));
        if !has_ids {
            let problem = "it has no column of ids, and results are never entered by row order; name one with the option `id`";
            return Err(Error::input(path, problem));
        }
        let days = date_column.map(|name| {
            register.columns.get(name)?.dates().map_err(|bad| {
                let place = register.columns.place(bad.row);
                Error::Invalid(format!("{place}, column {name:?}: {}", bad.problem))
            })
        });
        Ok(Self {
            days: days.transpose()?.unwrap_or_default(),
            run_column: run_column.map(str::to_owned),
            is_found: vec![false; register.ids.len()],
            register,
        })
    }

    /// The labelled row that names a spectrum, among those whose occasion `fits` it.
    pub fn find(
        &mut self,
        identity: &Identity,
        fits: impl Fn(Occasion) -> bool,
    ) -> Result<Option<ReferenceRow>> {
        let Key::Names(names) = &self.register.key else {
            return Ok(None);
        };
        let is_for_it = |&row: &usize| {
            self.is_labelled(row)
                && fits(Occasion {
                    run: self.register.columns.cell(self.run_column.as_deref(), row),
                    day: self.days.get(row).copied().flatten(),
                })
        };
        let (mut first_name, mut rows) = (None, Vec::new());
        for Hit { name, rows: own } in names.index.find(identity) {
            rows.extend(own.iter().copied().filter(is_for_it));
            first_name = first_name.or((!rows.is_empty()).then_some(name));
        }
        let Some(name) = first_name else {
            return Ok(None);
        };
        rows.iter().for_each(|&row| self.is_found[row] = true);
        Ok(Some(ReferenceRow {
            row: self.register.merge(&rows)?,
            identity: identity.clone(),
            name,
        }))
    }

    /// Whether two spectra of one batch answer to a row as its replicates, and not by accident.
    pub fn are_replicates(&self, a: &ReferenceRow, b: &ReferenceRow) -> bool {
        self.register.options.id_pattern.is_some()
            || !are_namesakes((&a.name, &a.identity), (&b.name, &b.identity))
    }

    /// The name of each target that a row has a label for, with that label.
    pub fn labels(&self, row: usize) -> impl Iterator<Item = (&str, &str)> {
        let verdicts = &self.register.verdicts;
        let targets = verdicts.targets.iter().enumerate();
        targets.filter_map(move |(place, target)| {
            let class = verdicts.rows[row].class(place)?;
            Some((target.name.as_str(), target.classes[class].as_str()))
        })
    }

    /// A row's sample and its group, where the options name such columns.
    pub fn sample_and_group(&self, row: usize) -> [Option<&str>; 2] {
        let Register {
            options, columns, ..
        } = &self.register;
        [&options.sample, &options.group].map(|name| columns.cell(name.as_deref(), row))
    }

    /// A row's id, file and line, for a message.
    pub fn describe(&self, row: usize) -> String {
        let place = self.register.columns.place(row);
        format!("{place}: the id {}", name_some([&self.register.ids[row]]))
    }

    /// The labelled rows that named no spectrum so far, each with its id.
    pub fn unfound(&self) -> impl Iterator<Item = (usize, &str)> {
        let ids = self.register.ids.iter().map(String::as_str).enumerate();
        ids.filter(|&(row, _)| self.is_labelled(row) && !self.is_found[row])
    }

    /// What the user should know of how it was read.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.register.verdicts.notes.clone();
        if let (Key::Names(names), Some(sheet)) = (&self.register.key, &self.register.sheet)
            && let Some((column, false)) = names.column
        {
            let (origin, name) = (
                self.register.columns.origin(),
                &sheet.header().names()[column],
            );
            notes.push(format!(
                "{origin}: its column {name:?} was taken for the ids"
            ));
        }
        notes
    }

    fn is_labelled(&self, row: usize) -> bool {
        matches!(self.register.verdicts.rows[row], Verdict::Labels(_))
    }
}
