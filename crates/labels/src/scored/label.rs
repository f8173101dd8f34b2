//! A table of scores joined to its labels.

use std::collections::HashMap;

use ferulic_spectra::{Dataset, Error, FeatureSpace, Result};
use ferulic_tables::{counted, is_missing, same_name};
use ndarray::Array2;

use super::{ScoredTable, Subjects, TestRows};
use crate::assembly::Assembly;
use crate::join::Register;
use crate::load::Labelled;
use crate::options::LabelOptions;
use crate::rules::LabelRules;
use crate::verdicts::{Verdict, Verdicts};
use crate::wanted::Wanted;

impl ScoredTable<'_> {
    /// Labels the subjects, from a sheet or from the table's own columns, as [`Labelled::load`]
    /// labels spectra. The data set has no features.
    pub fn label(
        &self,
        options: &LabelOptions,
        model: Option<&LabelRules>,
    ) -> Result<(Labelled, TestRows)> {
        let (mut kept, mut chosen) = (Assembly::default(), Vec::new());
        let left;
        let (selected, options) = match options.sheet {
            Some(_) => {
                left = self.select(options, &mut kept.notes)?;
                (Some(&left.0), &left.1)
            }
            None if options.id_pattern.is_some() => {
                let problem = "the option `id_pattern` says how to join a sheet; name one with the option `labels`";
                return Err(Error::Options(problem.into()));
            }
            None => (None, options),
        };
        let wanted = Wanted::new(options, model, self.encoding)?;
        let facts = self.facts();
        let (mut register, subjects) = match options.sheet.as_ref().zip(selected) {
            Some((sheet, selected)) => {
                let mut register = Register::read(sheet, &wanted, self.encoding)?;
                let subjects = Subjects::new(self, selected)?;
                self.prepare(&mut register, &subjects)?;
                self.check_order(&register, &subjects)?;
                for (subject, rows) in subjects.iter().enumerate() {
                    let mut row = self.subject(rows[0], true);
                    let facts = subjects.has_repeats.then_some(&facts);
                    if let Some(at) = kept.join(&mut register, facts, &mut row)? {
                        kept.push(row, at, register.kin(at));
                        chosen.push(subject);
                    }
                }
                kept.notes.extend(register.finish()?);
                (register, subjects)
            }
            None => {
                let mut register = self.own_register(&wanted)?;
                let verdicts = register.verdicts.rows.iter();
                let selected = Vec::from_iter(verdicts.map(|it| *it != Verdict::NotSelected));
                let subjects = Subjects::new(self, &selected)?;
                for (subject, rows) in subjects.iter().enumerate() {
                    let (mut row, at) = (self.subject(rows[0], false), register.merge(rows)?);
                    (kept.repeats).add(subjects.has_repeats.then_some(&facts), &mut row.identity);
                    if kept
                        .left_out
                        .admit(&row.identity, &register.verdicts.rows[at])
                    {
                        kept.push(row, at, None);
                        chosen.push(subject);
                    }
                }
                kept.notes.extend(register.varying_notes());
                let left_out = selected.iter().filter(|selected| !**selected).count();
                kept.notes.extend((left_out > 0).then(|| {
                    let rows = counted(left_out, "row", "rows");
                    format!("left out {rows} of other species or not meeting the option `where`")
                }));
                (register, subjects)
            }
        };
        kept.notes.append(&mut register.verdicts.notes);
        let (columns, verdicts) = (&register.columns, &register.verdicts);
        let labelled = kept.finish(columns, verdicts, &wanted, |rows, from, targets| {
            chosen = from.iter().map(|&at| chosen[at]).collect();
            let features = Array2::zeros((rows.len(), 0));
            Dataset::from_rows(rows, features, FeatureSpace::unnamed(0), targets)
        })?;
        Ok((labelled, subjects.by_test(chosen.into_iter())))
    }

    /// The table as its own sheet.
    fn own_register(&self, wanted: &Wanted) -> Result<Register> {
        let (text, headings) = (self.text, self.text.headings());
        let names = wanted.among(headings, |at| {
            wanted.may_hold_results(&headings[at], text.cells(at))
        });
        let heading_of = |name: &str| wanted.heading(name, headings).to_owned();
        let mut columns = self.gather(names, heading_of, wanted.options)?;
        let verdicts = Verdicts::new(&mut columns, wanted)?;
        // Only the rows of a long table are merged, and so need ids for a message.
        let ids = self.id.filter(|_| self.tests.is_some()).into_iter();
        let ids = ids.flat_map(|id| text.cells(id).map(str::to_owned));
        Ok(Register::in_order(
            columns,
            verdicts,
            ids.collect(),
            wanted.options,
        ))
    }

    /// Refuses a join by row order, if labels in the table itself show another order.
    fn check_order(&self, register: &Register, subjects: &Subjects) -> Result<()> {
        let (text, verdicts) = (self.text, &register.verdicts);
        if !register.joins_by_order() {
            return Ok(());
        }
        for (column, heading) in text.headings().iter().enumerate() {
            let own = verdicts
                .targets
                .iter()
                .position(|it| same_name(&it.name, heading));
            let is_truth = ["true", "truth", "actual"]
                .iter()
                .any(|it| heading.to_lowercase().contains(it));
            let Some(target) = own.or((is_truth && verdicts.targets.len() == 1).then_some(0))
            else {
                continue;
            };
            // The two may spell their classes differently.
            let mut classes = HashMap::new();
            let differs = |(rows, verdict): (&[usize], &Verdict)| {
                let cell = text.cell(column, rows[0]);
                let class = verdict.class(target).filter(|_| !is_missing(cell));
                class.is_some_and(|class| *classes.entry(cell).or_insert(class) != class)
            };
            if let Some(row) = subjects.iter().zip(&verdicts.rows).position(differs) {
                return Err(Error::Invalid(format!(
                    "the table shares no ids with the sheet, which does not list its rows in order: its column {heading:?} \
                     disagrees with {}; give both files an id column",
                    register.columns.place(row)
                )));
            }
        }
        Ok(())
    }
}
