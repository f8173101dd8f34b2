//! A sheet, ready to say which of its rows describes a spectrum.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ferulic_spectra::{Error, Identity, Result, Row};
use ferulic_tables::{Encoding, Hints, Sheet, is_missing};

use super::index::{Hit, Index};
use super::key;
use super::names::are_namesakes;
use crate::columns::{Columns, Gathered};
use crate::options::LabelOptions;
use crate::verdicts::Verdict;
use crate::wanted::Wanted;

/// Enough to work out which column of a sheet names them.
const STRANGERS_KEPT: usize = 50;

/// The columns in use of one sheet or of a DRIAMS site's, and the way from a spectrum to its row.
pub(crate) struct Register {
    pub columns: Columns,
    /// One a row; at first, every row is selected and has no label.
    pub verdicts: Vec<Verdict>,
    pub(super) ids: Vec<String>,
    pub(super) key: Key,
    /// `None` for DRIAMS.
    pub(super) sheet: Option<Sheet>,
    /// The sheet's columns of labels, which are never ids.
    pub(super) label_columns: Vec<usize>,
    pub(super) options: LabelOptions,
    /// For each row that has been found, by what name and for which spectrum.
    pub(super) claims: HashMap<usize, (String, Identity)>,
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
    pub fn read(
        path: &Path,
        wanted: &Wanted,
        options: &LabelOptions,
        encoding: Encoding,
    ) -> Result<Self> {
        let id = options.id.as_deref();
        let expected: Vec<&str> = wanted.all().chain(id).collect();
        let sheet = Sheet::open(path, Hints::expecting(&expected).encoded(encoding))?;
        let header = sheet.header();
        if sheet.rows().is_empty() {
            return Err(Error::input(path, "the sheet has a header and no rows"));
        }
        let mut gathered = Gathered::new(wanted.present(|name| !header.find_all(name).is_empty()));
        gathered.add_sheet(&sheet, |name| Ok(owned(sheet.column(name)?)))?;
        id.map(|name| sheet.column(name)).transpose()?;
        let label_columns = wanted
            .label
            .map_or(Vec::new(), |name| header.find_all(name));
        let column = key::id_column(&sheet, id, &label_columns);
        let columns = gathered.finish(header.decimal_mark(), options.date_order);
        let mut register = Self::new(columns, Vec::new(), Key::RowOrder, options);
        (register.sheet, register.label_columns) = (Some(sheet), label_columns);
        register.key_by(column, None, false)?;
        Ok(register)
    }

    /// Rows that each name one file, which `files` give without its extension.
    pub fn of_files(
        columns: Columns,
        ids: Vec<String>,
        files: Vec<PathBuf>,
        options: &LabelOptions,
    ) -> Self {
        let mut rows: HashMap<_, Vec<_>> = HashMap::new();
        for (row, file) in files.into_iter().enumerate() {
            rows.entry(file).or_default().push(row);
        }
        Self::new(columns, ids, Key::Files(rows), options)
    }

    fn new(columns: Columns, ids: Vec<String>, key: Key, options: &LabelOptions) -> Self {
        Self {
            verdicts: vec![Verdict::MissingLabel; columns.len()],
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
        let index = Index::new(&self.ids, self.options.pattern()?);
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
        let Some(first) = hits.first() else {
            self.stranger_count += 1;
            if self.strangers.len() < STRANGERS_KEPT {
                self.strangers.push(identity.clone());
            }
            return Ok(None);
        };
        let row = self.best_of(first.rows)?;
        for other in &hits[1..] {
            let other = self.best_of(other.rows)?;
            if self.difference(row, other).is_some() {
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
        if let Some((name, earlier)) = self.claims.get(&row).filter(|_| !may_share)
            && are_namesakes((name, earlier), (&first.name, identity))
        {
            return Err(ambiguous(format!(
                "{}: the id {:?} matches both {} and {}",
                self.columns.place(row),
                self.ids[row],
                describe(earlier),
                describe(identity)
            )));
        }
        for hit in &hits {
            for &row in hit.rows {
                self.claims
                    .entry(row)
                    .or_insert_with(|| (hit.name.clone(), identity.clone()));
            }
        }
        Ok(Some(row))
    }

    /// Of rows with one id, a selected and labelled one, provided that all such agree.
    pub(super) fn best_of(&self, rows: &[usize]) -> Result<usize> {
        let rank = |row: usize| match self.verdicts[row] {
            Verdict::Class(_) => 0,
            Verdict::MissingLabel => 1,
            Verdict::NotSelected => 2,
        };
        let best = rows
            .iter()
            .copied()
            .min_by_key(|&row| rank(row))
            .unwrap_or_default();
        for &other in rows.iter().filter(|&&row| row != best && rank(row) == 0) {
            if let Some(difference) = self.difference(best, other) {
                let remedy = match self.test_column(best) {
                    Some((name, test)) => format!(
                        "each id has a row for each {name:?}, so choose one, as with the option `where` {name}={test}"
                    ),
                    None => "correct or remove one row".to_owned(),
                };
                return Err(Error::Invalid(format!(
                    "the id {:?} stands twice with {difference} ({}; {}); {remedy}",
                    self.ids[best],
                    self.columns.place(best),
                    self.columns.place(other)
                )));
            }
        }
        Ok(best)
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

    fn difference(&self, a: usize, b: usize) -> Option<String> {
        match (&self.verdicts[a], &self.verdicts[b]) {
            (Verdict::Class(a), Verdict::Class(b)) if a != b => {
                return Some(format!("the labels {a:?} and {b:?}"));
            }
            (a, b) if a != b => return Some(String::new()),
            _ => {}
        }
        self.options.kept_columns().find_map(|name| {
            let cells = self.columns.find(name)?.cells();
            (cells[a] != cells[b])
                .then(|| format!("{:?} and {:?} in column {name:?}", cells[a], cells[b]))
        })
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
