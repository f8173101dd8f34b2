//! The columns in use, from a sheet or from a table of spectra.

use std::path::PathBuf;

use ferulic_spectra::{Error, Identity, Result};
use ferulic_tables::{Column, DateOrder, DecimalMark, Sheet, TextColumns, advice, same_name};

use crate::options::LabelOptions;

const RESPELLINGS_LISTED: usize = 5;

/// Columns to which rows are still being added.
#[derive(Default)]
pub(crate) struct Gathered {
    named: Vec<(String, Vec<String>)>,
    places: Vec<(usize, Place)>,
    files: Vec<PathBuf>,
}

/// Named columns of text, and where each row came from.
pub(crate) struct Columns {
    named: Vec<Column>,
    /// For each row, its file among `files`, and its place there.
    places: Vec<(usize, Place)>,
    files: Vec<PathBuf>,
}

enum Place {
    Line(u64),
    Id(String),
}

impl Gathered {
    /// No rows yet, under these names. A name that repeats is kept once.
    pub(crate) fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut columns = Self::default();
        for name in names {
            if columns.names().all(|known| known != name) {
                columns.named.push((name.to_owned(), Vec::new()));
            }
        }
        columns
    }

    /// Adds the rows of `sheet`, taking each column from `cells`.
    pub(crate) fn add_sheet(
        &mut self,
        sheet: &Sheet,
        mut cells: impl FnMut(&str) -> Result<Vec<String>>,
    ) -> Result<()> {
        for (name, column) in &mut self.named {
            column.append(&mut cells(name)?);
        }
        let lines = sheet
            .rows()
            .iter()
            .map(|row| (self.files.len(), Place::Line(row.line())));
        self.places.extend(lines);
        self.files.push(sheet.header().path().to_owned());
        Ok(())
    }

    /// Adds the rows of `text`, taking each column from `cells`.
    pub(crate) fn add_text(
        &mut self,
        text: &TextColumns,
        cells: impl Fn(&str) -> Result<Vec<String>>,
    ) -> Result<()> {
        for (name, column) in &mut self.named {
            column.append(&mut cells(name)?);
        }
        for (file, line) in (0..text.len()).map(|row| text.origin(row)) {
            if self
                .files
                .last()
                .is_none_or(|last| last.as_os_str() != file)
            {
                self.files.push(file.to_owned());
            }
            self.places.push((self.files.len() - 1, Place::Line(line)));
        }
        Ok(())
    }

    /// Adds a table's row, with its cells in the order of [`names`](Self::names).
    pub(crate) fn add_row(&mut self, identity: &Identity, cells: impl Iterator<Item = String>) {
        if self.files.last() != Some(&identity.source) {
            self.files.push(identity.source.clone());
        }
        self.places
            .push((self.files.len() - 1, Place::Id(identity.id.clone())));
        self.named
            .iter_mut()
            .zip(cells)
            .for_each(|((_, column), cell)| column.push(cell));
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.named.iter().map(|(name, _)| name.as_str())
    }

    /// Judges how each column writes numbers and dates, now that it is whole.
    pub(crate) fn finish(self, mark: DecimalMark, date_order: Option<DateOrder>) -> Columns {
        let column = |(name, cells)| Column::new(name, cells, mark, date_order);
        Columns {
            named: self.named.into_iter().map(column).collect(),
            places: self.places,
            files: self.files,
        }
    }
}

impl Columns {
    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Column> {
        self.named.iter()
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Column> {
        let exact = self.iter().find(|known| known.name() == name);
        exact.or_else(|| self.iter().find(|known| same_name(known.name(), name)))
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Column> {
        self.find(name).ok_or_else(|| {
            let advice = advice(name, self.iter().map(Column::name));
            Error::Invalid(format!("there is no column {name:?}; {advice}"))
        })
    }

    /// The cell of an optional column, unless it is missing.
    pub(crate) fn cell(&self, name: Option<&str>, row: usize) -> Option<&str> {
        self.find(name?)?.get(row)
    }

    /// Fills the gaps of the row `to` from the row `from`, in the columns that stay with each spectrum.
    pub(crate) fn fill(&mut self, from: usize, to: usize, options: &LabelOptions) {
        for column in &mut self.named {
            if options.kept_columns().any(|name| name == column.name()) {
                column.fill(from, to);
            }
        }
    }

    /// Spells alike what is the same, in the columns that stay with each spectrum, and says so.
    pub(crate) fn unify(&mut self, options: &LabelOptions) -> Vec<String> {
        let is_kept =
            |column: &&mut Column| options.kept_columns().any(|name| name == column.name());
        let note = |column: &mut Column| {
            let mut changes = column.unify();
            changes.retain(|(from, _)| !ferulic_tables::is_missing(from));
            respellings(&format!("cells of column {:?}", column.name()), &changes)
        };
        self.named
            .iter_mut()
            .filter(is_kept)
            .filter_map(note)
            .collect()
    }

    /// The file and line of a row, for a message.
    pub(crate) fn place(&self, row: usize) -> String {
        let (file, place) = &self.places[row];
        let file = self.files[*file].display();
        match place {
            Place::Line(line) => format!("{file}, line {line}"),
            Place::Id(id) => format!("{file}, id {id:?}"),
        }
    }

    /// The files, for a message.
    pub(crate) fn origin(&self) -> String {
        match &self.files[..] {
            [] => "the input".to_owned(),
            [file] => file.display().to_string(),
            [first, rest @ ..] => format!("{} and {} more", first.display(), rest.len()),
        }
    }
}

/// A note of the first few `changes` of spelling among `what`, if there are any.
pub(crate) fn respellings(what: &str, changes: &[(String, String)]) -> Option<String> {
    let first = changes.iter().take(RESPELLINGS_LISTED);
    let listed =
        Vec::from_iter(first.map(|(from, to)| format!("{from:?} was read as {to:?}"))).join(", ");
    let rest = match changes.len().saturating_sub(RESPELLINGS_LISTED) {
        0 => String::new(),
        rest => format!(", and {rest} more likewise"),
    };
    (!changes.is_empty())
        .then(|| format!("{what} that differ only in spelling were merged: {listed}{rest}"))
}
