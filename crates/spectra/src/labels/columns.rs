//! The columns in use, from a sheet or from a table of spectra.

use std::path::PathBuf;

use ferulic_tables::{Sheet, name_some, nearest, same_name};

use crate::{Error, Result};

/// Named columns of text, and where each row came from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    named: Vec<(String, Vec<String>)>,
    /// For each row, its file among `files`, and its place there.
    places: Vec<(usize, Place)>,
    files: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
enum Place {
    Line(u64),
    Id(String),
}

impl Columns {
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
    pub(super) fn add_sheet(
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

    /// Adds a table's row, with its cells in the order of [`names`](Self::names).
    pub(crate) fn add_row(
        &mut self,
        identity: &crate::Identity,
        cells: impl Iterator<Item = String>,
    ) {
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

    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.named.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn find(&self, name: &str) -> Option<&[String]> {
        let exact = self.named.iter().find(|(known, _)| known == name);
        let found = exact.or_else(|| self.named.iter().find(|(known, _)| same_name(known, name)));
        found.map(|(_, cells)| cells.as_slice())
    }

    pub(crate) fn get(&self, name: &str) -> Result<&[String]> {
        self.find(name).ok_or_else(|| {
            Error::Invalid(format!(
                "there is no column {name:?}; {}",
                advice(name, self.names())
            ))
        })
    }

    /// The cell of an optional column, unless it is missing.
    pub(crate) fn cell(&self, name: Option<&str>, row: usize) -> Option<&str> {
        let cell = self.find(name?)?[row].as_str();
        (!super::is_missing(cell)).then_some(cell)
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

/// What to try in place of `name`.
pub(crate) fn advice<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.collect();
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean {near:?}?"),
        None if known.is_empty() => "there are none".to_owned(),
        None => format!("there are {}", name_some(known)),
    }
}
