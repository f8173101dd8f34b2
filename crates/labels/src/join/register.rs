//! A sheet, ready to say which of its rows describes a spectrum.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferulic_spectra::{Error, Identity, Result, Row};
use ferulic_tables::{Encoding, Hints, Sheet};

use super::index::{Hit, Index};
use super::key;
use super::names::are_namesakes;
use crate::columns::{Columns, Gathered};
use crate::options::LabelOptions;
use crate::verdicts::Verdicts;
use crate::wanted::Wanted;

/// Enough to work out which column of a sheet names them.
const STRANGERS_KEPT: usize = 50;

/// The columns in use of one sheet or of a DRIAMS site's, and the way from a spectrum to its row.
pub(crate) struct Register {
    pub columns: Columns,
    pub verdicts: Verdicts,
    pub(super) ids: Vec<String>,
    pub(super) key: Key,
    /// `None` for DRIAMS.
    pub(super) sheet: Option<Sheet>,
    /// The sheet's columns of labels, which are never ids.
    pub(super) label_columns: Vec<usize>,
    pub(super) options: LabelOptions,
    /// For each row that has been found, by what name and for which spectrum.
    pub(super) claims: HashMap<usize, Arc<(String, Identity)>>,
    /// Columns in which the tests of one isolate differ.
    pub(super) varying: Vec<String>,
    /// The first few spectra that no row names, and the number of all.
    pub(super) strangers: Vec<Identity>,
    pub(super) stranger_count: usize,
    /// How many spectra have been [joined](Self::join).
    pub(super) joined: usize,
}

pub(super) enum Key {
    Names(Box<Names>),
    /// A DRIAMS file without its extension.
    Files(HashMap<PathBuf, Vec<usize>>),
    RowOrder,
}

pub(super) struct Names {
    pub index: Index,
    /// The sheet's column, and whether its heading or the user said that it holds ids.
    pub column: Option<(usize, bool)>,
    /// The text column of a table to look up in place of its ids, and whether it replaces them.
    by: Option<(usize, bool)>,
    /// Whether one side only numbers its rows, so that any spectrum without a row is a sign of a shift.
    must_be_whole: bool,
}

impl Register {
    /// Reads the `wanted` columns of a sheet, and its ids.
    pub fn read(path: &Path, wanted: &Wanted, encoding: Encoding) -> Result<Self> {
        let (options, id) = (wanted.options, wanted.options.id.as_deref());
        let expected: Vec<&str> = wanted.expected().chain(id).collect();
        let sheet = Sheet::open(path, Hints::expecting(&expected).encoded(encoding))?;
        let header = sheet.header();
        if sheet.rows().is_empty() {
            return Err(Error::input(path, "the sheet has a header and no rows"));
        }
        let mut gathered = Gathered::new(wanted.in_sheet(&sheet));
        let heading = |name: &str| wanted.heading(name, header.names()).to_owned();
        gathered.add_sheet(&sheet, |name| Ok(owned(sheet.column(&heading(name))?)))?;
        id.map(|name| sheet.column(name)).transpose()?;
        let mut columns = gathered.finish(header.decimal_mark(), options.date_order);
        let verdicts = Verdicts::new(&mut columns, wanted)?;
        let used = verdicts.label_columns.iter();
        let label_columns = Vec::from_iter(used.flat_map(|name| header.find_all(&heading(name))));
        let column = key::id_column(&sheet, id, &label_columns);
        let mut register = Self::new(columns, verdicts, Vec::new(), Key::RowOrder, options);
        (register.sheet, register.label_columns) = (Some(sheet), label_columns);
        register.key_by(column, None, false)?;
        Ok(register)
    }

    /// Rows that are found by their places.
    pub fn in_order(
        columns: Columns,
        verdicts: Verdicts,
        ids: Vec<String>,
        options: &LabelOptions,
    ) -> Self {
        Self::new(columns, verdicts, ids, Key::RowOrder, options)
    }

    /// Rows that each name one file, which `files` give without its extension.
    pub fn of_files(
        columns: Columns,
        verdicts: Verdicts,
        ids: Vec<String>,
        files: Vec<PathBuf>,
        options: &LabelOptions,
    ) -> Self {
        let mut rows: HashMap<_, Vec<_>> = HashMap::new();
        for (row, file) in files.into_iter().enumerate() {
            rows.entry(file).or_default().push(row);
        }
        Self::new(columns, verdicts, ids, Key::Files(rows), options)
    }

    fn new(
        columns: Columns,
        verdicts: Verdicts,
        ids: Vec<String>,
        key: Key,
        options: &LabelOptions,
    ) -> Self {
        Self {
            verdicts,
            varying: Vec::new(),
            options: options.clone(),
            sheet: None,
            label_columns: Vec::new(),
            claims: HashMap::new(),
            strangers: Vec::new(),
            stranger_count: 0,
            joined: 0,
            columns,
            ids,
            key,
        }
    }

    pub(super) fn key_by(
        &mut self,
        column: Option<(usize, bool)>,
        by: Option<(usize, bool)>,
        must_be_whole: bool,
    ) -> Result<()> {
        self.ids = match column.zip(self.sheet.as_ref()) {
            Some(((at, _), sheet)) if sheet.header().is_unnamed(at) => {
                owned(sheet.rows().iter().map(|row| row.text(at)))
            }
            Some(((at, _), sheet)) => owned(sheet.column(&sheet.header().names()[at])?),
            None => vec![String::new(); self.columns.len()],
        };
        let index = Index::new(&self.ids, self.options.pattern()?, self.verdicts.is_long);
        self.key = Key::Names(Box::new(Names {
            index,
            column,
            by,
            must_be_whole,
        }));
        Ok(())
    }

    /// The row for the next spectrum of the input, which may get its id from a column.
    pub fn join(&mut self, row: &mut Row) -> Result<Option<usize>> {
        self.joined += 1;
        let (by, must_be_whole) = match &self.key {
            Key::RowOrder => return Ok((self.joined <= self.ids.len()).then_some(self.joined - 1)),
            Key::Names(names) => (names.by, names.must_be_whole),
            Key::Files(_) => (None, false),
        };
        let mut identity = row.identity.clone();
        if let Some((column, replaces_id)) = by {
            identity.id.clone_from(&row.text[column]);
            if replaces_id && !identity.id.is_empty() {
                row.identity.id.clone_from(&identity.id);
            }
        }
        match self.find(&identity)? {
            None if must_be_whole => Err(Error::Invalid(format!(
                "{} has no row numbered {:?}, so the two files do not number their rows alike; give both an id column",
                self.columns.origin(),
                identity.id
            ))),
            found => Ok(found),
        }
    }

    /// The row that names a spectrum.
    pub fn find(&mut self, identity: &Identity) -> Result<Option<usize>> {
        let (hits, may_share) = match &self.key {
            Key::RowOrder => return Ok(None),
            Key::Names(names) => (names.index.find(identity), names.index.has_pattern()),
            Key::Files(rows) => {
                let name = String::new();
                let rows = rows.get(&without_extension(&identity.source));
                (Vec::from_iter(rows.map(|rows| Hit { name, rows })), true)
            }
        };
        let hits = Vec::from_iter(hits.into_iter().map(|hit| (hit.name, hit.rows.to_vec())));
        let Some((first_name, first_rows)) = hits.first() else {
            self.stranger_count += 1;
            if self.strangers.len() < STRANGERS_KEPT {
                self.strangers.push(identity.clone());
            }
            return Ok(None);
        };
        let row = self.merge(first_rows)?;
        for (_, other) in &hits[1..] {
            let other = self.merge(other)?;
            if self.verdicts.rows[row] != self.verdicts.rows[other]
                || self.difference(row, other).is_some()
            {
                return Err(ambiguous(format!(
                    "the spectrum {:?} matches both {:?} ({}) and {:?} ({})",
                    identity.id,
                    self.ids[row],
                    self.columns.place(row),
                    self.ids[other],
                    self.columns.place(other)
                )));
            }
        }
        if let Some((name, earlier)) = self
            .claims
            .get(&row)
            .filter(|_| !may_share)
            .map(Arc::as_ref)
            && are_namesakes((name, earlier), (first_name, identity))
        {
            return Err(ambiguous(format!(
                "{}: the id {:?} matches both {} and {}",
                self.columns.place(row),
                self.ids[row],
                describe(earlier),
                describe(identity)
            )));
        }
        for (name, rows) in hits {
            let claim = Arc::new((name, identity.clone()));
            for row in rows {
                self.claims.entry(row).or_insert_with(|| claim.clone());
            }
        }
        Ok(Some(row))
    }

    /// The id in a row, if it has one.
    pub fn id(&self, row: usize) -> Option<&str> {
        Some(self.ids[row].as_str()).filter(|id| !id.is_empty())
    }

    /// What the spectra that belong in one group have in common, by the word of this row alone.
    pub fn kin(&self, row: usize) -> Option<&str> {
        match self.key {
            Key::Files(_) => self.id(row).map(isolate),
            _ => self.id(row),
        }
    }

    pub fn joins_by_order(&self) -> bool {
        matches!(self.key, Key::RowOrder)
    }
}

fn owned<'a>(cells: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    cells.into_iter().map(str::to_owned).collect()
}

fn without_extension(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    file.with_file_name(name.strip_suffix(".txt").unwrap_or(name))
}

/// The part of a DRIAMS code that is shared by what may be one isolate, measured on two
/// instruments: the UUID, before a mark such as `_MALDI1`.
fn isolate(code: &str) -> &str {
    const UUID_LENGTH: usize = 36;
    match code.split_at_checked(UUID_LENGTH) {
        Some((uuid, instrument)) if instrument.starts_with('_') => uuid,
        _ => code,
    }
}

fn describe(identity: &Identity) -> String {
    format!("{:?} ({})", identity.id, identity.source.display())
}

fn ambiguous(what: String) -> Error {
    Error::Invalid(format!(
        "{what}; write full ids in the sheet, or say with the option `id_pattern` which part of a path is the id"
    ))
}
