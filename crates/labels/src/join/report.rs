//! How a join went as a whole, once every spectrum has been looked up.

use std::collections::HashSet;
use std::path::Path;

use ferulic_spectra::{Error, Result};
use ferulic_tables::{Hints, Table, counted, name_some};

use super::names::loosen;
use super::register::{Key, Register};
use crate::verdicts::Verdict;

impl Register {
    /// Checks the join as a whole, and returns what the user should know of it.
    pub(crate) fn finish(&self) -> Result<Vec<String>> {
        self.check_count(self.joined)?;
        self.check_overlap()?;
        Ok(self.notes())
    }

    /// Refuses a join by row order whose counts differ.
    pub(crate) fn check_count(&self, spectra: usize) -> Result<()> {
        if !self.joins_by_order() || spectra == self.ids.len() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the spectra share no ids with the sheet, so {} must list them in order, but it has {} for {}; \
             make the counts agree, or give both an id column",
            self.columns.origin(),
            counted(self.ids.len(), "row", "rows"),
            counted(spectra, "spectrum", "spectra")
        )))
    }

    /// Says how the join went, and names the spectra and the labelled rows that found no partner.
    fn notes(&self) -> Vec<String> {
        let origin = self.columns.origin();
        if self.joins_by_order() {
            return vec![format!(
                "the spectra have no ids that the sheet shares, so the rows of {origin} were taken in order"
            )];
        }
        let mut notes = Vec::new();
        if let (Key::Names(names), Some(sheet)) = (&self.key, &self.sheet)
            && let Some((column, false)) = names.column
        {
            notes.push(format!(
                "{origin}: its column {:?} was taken for the ids",
                sheet.header().names()[column]
            ));
        }
        if self.stranger_count > 0 {
            // Only the first few names are read, and the rest counted.
            let ids = self
                .strangers
                .iter()
                .map(|one| one.id.as_str())
                .chain(std::iter::repeat(""));
            let spectra = counted(self.stranger_count, "spectrum has", "spectra have");
            notes.push(format!(
                "{spectra} no row in the sheet: {}",
                name_some(ids.take(self.stranger_count))
            ));
        }
        let is_idle = |row: &usize| {
            matches!(self.verdicts.rows[*row], Verdict::Labels(_)) && !self.claims.contains_key(row)
        };
        let name = |row| {
            self.id(row)
                .map_or_else(|| self.columns.place(row), str::to_owned)
        };
        let mut idle: Vec<String> = (0..self.ids.len()).filter(is_idle).map(name).collect();
        let mut what = ["row of the sheet has", "rows of the sheet have"];
        if self.verdicts.is_long {
            let mut seen = HashSet::new();
            idle.retain(|id| seen.insert(id.clone()));
            what = ["id of the sheet has", "ids of the sheet have"];
        }
        if !idle.is_empty() {
            let count = counted(idle.len(), what[0], what[1]);
            notes.push(format!("{count} no spectrum: {}", name_some(&idle)));
        }
        notes.extend(self.varying_notes());
        notes
    }

    /// Refuses a `file` that is a table, most of whose headings are ids of the sheet.
    pub(super) fn check_orientation(&self, file: &Path) -> Result<()> {
        // A pipe could not be read a second time.
        let Some(Ok(table)) = file.is_file().then(|| Table::open(file, Hints::default())) else {
            return Ok(());
        };
        let ids = self.ids.iter().filter(|id| !id.is_empty());
        let ids: HashSet<String> = ids.map(|id| loosen(id)).collect();
        let header = table.header();
        let found = header
            .names()
            .iter()
            .filter(|name| ids.contains(&loosen(name)));
        // Numbers from 0 or 1 may count columns there, and rows here.
        let counts_columns = header.names().iter().any(|name| name == "1");
        if counts_columns || 2 * found.count() <= header.width() {
            return Ok(());
        }
        let problem = "it seems to have one spectrum a column, since the sheet's ids are its \
                       headings; transpose it, so that each spectrum is a row";
        Err(Error::input(file, problem))
    }

    /// Refuses a sheet that names none of the spectra.
    fn check_overlap(&self) -> Result<()> {
        let strangers = &self.strangers;
        if self.joins_by_order() || !self.claims.is_empty() || strangers.is_empty() {
            return Ok(());
        }
        self.check_orientation(&strangers[0].source)?;
        let mut remedy = "name the column of ids with the option `id`, or pick the matching part of each path with the option `id_pattern`".to_owned();
        if let (Key::Names(key), Some(sheet)) = (&self.key, &self.sheet) {
            let names: HashSet<String> = strangers
                .iter()
                .flat_map(|one| key.index.names(one))
                .map(|name| loosen(&name))
                .collect();
            let header = sheet.header();
            let matches = |&column: &usize| {
                !header.is_unnamed(column)
                    && sheet
                        .rows()
                        .iter()
                        .any(|row| names.contains(&loosen(row.text(column))))
            };
            if let Some(column) = (0..header.width()).find(matches) {
                remedy = format!("did you mean the option `id` {:?}?", header.names()[column]);
            }
        }
        Err(Error::Invalid(format!(
            "no row of {} matches a spectrum: its ids are like {}, and theirs like {}; {remedy}",
            self.columns.origin(),
            name_some(self.ids.iter().take(2)),
            name_some(strangers.iter().take(2).map(|one| &one.id))
        )))
    }
}
