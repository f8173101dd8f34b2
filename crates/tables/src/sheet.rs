//! A table of text held whole, such as a sheet of labels.

use std::io::Read;
use std::path::Path;

use crate::names::quote;
use crate::table::ShortRows;
use crate::{Error, Header, Hints, Record, Result, Table, same_name, source};

/// In bytes of memory. A million rows of 100 short cells take about 1 GiB.
const LARGEST_SHEET: usize = 2 << 30;
/// What a row and a cell cost beside their text.
const ROW_BYTES: usize = 160;
const CELL_BYTES: usize = size_of::<usize>();

/// All rows of a text file or a worksheet, read as [`Table`] reads them.
///
/// A row may leave out its last cells, which are then empty.
#[derive(Clone, Debug)]
pub struct Sheet {
    header: Header,
    rows: Vec<Record>,
}

impl Sheet {
    /// Reads a file, and finds its header by its shape.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path, Hints::default())
    }

    /// Reads a file of which more is known.
    pub fn open(path: impl AsRef<Path>, hints: Hints) -> Result<Self> {
        Self::from_reader(source::open(path.as_ref())?, path, hints)
    }

    /// As [`open`](Self::open), over any reader. Messages call it `path`.
    pub fn from_reader(
        reader: impl Read + Send,
        path: impl AsRef<Path>,
        hints: Hints,
    ) -> Result<Self> {
        let path = path.as_ref();
        let mut table = Table::start(reader, path, hints, ShortRows::Pad)?;
        let mut rows = Vec::new();
        let mut record = Record::new();
        let mut size = 0;
        while table.read_row(&mut record)? {
            let text = record.cells.as_slice().len();
            size += ROW_BYTES + CELL_BYTES * record.cells.len() + text;
            if size > LARGEST_SHEET {
                let limit = LARGEST_SHEET >> 30;
                let problem = format!(
                    "the sheet needs more than the limit of {limit} GiB; keep only the columns in use"
                );
                return Err(Error::line(path, record.line, problem));
            }
            // A clone would keep the spare room of the longest row so far.
            let mut cells = csv::StringRecord::with_capacity(text, record.cells.len());
            cells.extend(&record.cells);
            rows.push(Record { cells, ..record });
        }
        let header = table.header().clone();
        Ok(Self { header, rows })
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The rows below the header, without blank ones.
    pub fn rows(&self) -> &[Record] {
        &self.rows
    }

    /// The cells of the named column, one a row.
    ///
    /// Columns that share the name are merged; it is an error if they disagree in any row.
    pub fn column(&self, name: &str) -> Result<Vec<&str>> {
        let columns = self.header.find_all(name);
        if columns.is_empty() {
            return Err(self.missing(name));
        }
        let mut merged = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            let mut cells = columns
                .iter()
                .map(|&c| row.text(c))
                .filter(|c| !c.is_empty());
            let first = cells.next().unwrap_or_default();
            if let Some(other) = cells.find(|&cell| !same_name(cell, first)) {
                let problem = format!(
                    "two columns are headed {name:?}, and here they hold {} and {}; rename or remove one",
                    quote(first),
                    quote(other)
                );
                return Err(Error::line(self.header.path(), row.line, problem));
            }
            merged.push(first);
        }
        Ok(merged)
    }

    /// In a sheet with one row a test, what is asked for as a column may be a value.
    fn missing(&self, name: &str) -> Error {
        let holds_it = |&column: &usize| {
            self.rows
                .iter()
                .any(|row| same_name(row.text(column), name))
        };
        match (0..self.header.width()).find(holds_it) {
            Some(column) if self.header.is_named() && name.parse::<usize>().is_err() => {
                let heading = &self.header.names()[column];
                Error::MissingColumn {
                    path: self.header.path().to_owned(),
                    name: name.to_owned(),
                    advice: format!(
                        "that is a value of column {heading:?}, and the option `where` \"{heading}={name}\" selects its rows"
                    ),
                }
            }
            _ => self.header.missing(name),
        }
    }
}
