//! Rows of a sheet that have one id.

use std::collections::HashSet;

use ferulic_spectra::{Error, Result};
use ferulic_tables::is_missing;

use super::register::Register;
use crate::verdicts::Verdict;

impl Register {
    /// Of rows with one id, a selected and labelled one, provided that all such agree. It gains
    /// the labels that only the others have.
    pub fn merge(&mut self, rows: &[usize]) -> Result<usize> {
        let rank = |row: usize| match self.verdicts.rows[row] {
            Verdict::Labels(_) => 0,
            Verdict::MissingLabel => 1,
            Verdict::NotSelected => 2,
        };
        let best = rows.iter().copied().min_by_key(|&row| rank(row));
        let best = best.unwrap_or_default();
        let others = rows.iter().filter(|&&row| row != best && rank(row) == 0);
        for other in Vec::from_iter(others.copied()) {
            if let Some((target, difference)) = self.verdicts.conflict(best, other) {
                // The label may have come to the best row from an earlier one.
                let has_it = |row: &usize| self.verdicts.rows[*row].class(target).is_some();
                let earlier = rows.iter().copied().take_while(|&row| row != other);
                let first = earlier.filter(has_it).last().unwrap_or(best);
                return Err(self.twice(first, other, &difference));
            }
            if let Some((name, difference)) = self.difference(best, other) {
                // Tests may well differ in their dates.
                if !self.verdicts.is_long || !self.options.extra_columns.contains(&name) {
                    return Err(self.twice(best, other, &difference));
                } else if !self.varying.contains(&name) {
                    self.varying.push(name);
                }
            }
            self.verdicts.absorb(best, other);
            self.columns.fill(other, best, &self.options);
        }
        if self.verdicts.is_long {
            for &other in rows {
                if self.verdicts.rows[other] == Verdict::MissingLabel {
                    self.columns.fill(other, best, &self.options);
                }
            }
        }
        Ok(best)
    }

    /// Names the columns in which merged tests differed.
    pub fn varying_notes(&self) -> impl Iterator<Item = String> {
        self.varying.iter().map(|name| {
            format!("warning: the tests of one id differ in column {name:?}, so the first one's cell stands for all")
        })
    }

    /// Leaves out each row unless it `passes`.
    pub fn deselect(&mut self, passes: &[bool]) {
        let rows = self.verdicts.rows.iter_mut().zip(passes);
        (rows.filter(|(_, passes)| !**passes)).for_each(|(row, _)| *row = Verdict::NotSelected);
    }

    fn twice(&self, first: usize, other: usize, difference: &str) -> Error {
        let remedy = match self.test_column(first).filter(|_| !self.verdicts.is_long) {
            Some((name, test)) => format!(
                "each id has a row for each {name:?}, so choose one, as with the option `where` {name}={test}, \
                 or read them all with the option `target_column` {name}"
            ),
            None => "correct or remove one row".to_owned(),
        };
        Error::Invalid(format!(
            "the id {:?} stands twice with {difference} ({}; {}); {remedy}",
            self.ids.get(first).map_or("", String::as_str),
            self.columns.place(first),
            self.columns.place(other)
        ))
    }

    /// In a sheet with one row a test, the column that names the test, and its cell in `row`.
    fn test_column(&self, row: usize) -> Option<(&str, &str)> {
        let sheet = self.sheet.as_ref()?;
        let rows = sheet.rows();
        let ids = self.ids.iter().collect::<HashSet<_>>().len();
        let count_tests = |column: usize| {
            let cells = || rows.iter().map(move |row| row.text(column));
            let pairs = self.ids.iter().zip(cells()).collect::<HashSet<_>>().len();
            let tests = cells().collect::<HashSet<_>>().len();
            // A few tests may have been repeated.
            let parts_the_rows = 10 * pairs >= 9 * rows.len() && 2 * rows.len() >= 3 * ids;
            (parts_the_rows && 2 * tests <= rows.len() && !is_missing(rows[row].text(column)))
                .then_some((tests, column))
        };
        let columns =
            (0..sheet.header().width()).filter(|column| !self.label_columns.contains(column));
        let (_, column) = columns.filter_map(count_tests).min()?;
        Some((&sheet.header().names()[column], rows[row].text(column)))
    }

    /// A column that stays with each spectrum and differs between two rows, and how it does.
    pub(super) fn difference(&self, a: usize, b: usize) -> Option<(String, String)> {
        self.options.kept_columns().find_map(|name| {
            let cells = self.columns.find(name)?.cells();
            let (a, b) = (&cells[a], &cells[b]);
            // What holds for an isolate may be written beside only one of its tests.
            let may_lack = self.verdicts.is_long || self.options.ranks.iter().any(|it| it == name);
            (a != b && !(may_lack && (is_missing(a) || is_missing(b)))).then(|| {
                (
                    name.to_owned(),
                    format!("{a:?} and {b:?} in column {name:?}"),
                )
            })
        })
    }
}
