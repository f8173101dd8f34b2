//! A table of text held whole, such as a sheet of labels.

use std::io::Read;
use std::path::Path;

use crate::names::quote;
use crate::table::ShortRows;
use crate::{Error, Header, Record, Result, Table, source};

/// In bytes of memory. A million rows of 100 short cells take about 1 GiB.
const LARGEST_SHEET: usize = 2 << 30;
/// What a row and a cell cost beside their text.
const ROW_BYTES: usize = 160;
const CELL_BYTES: usize = size_of::<usize>();

/// All rows of a CSV, TSV or `.xlsx` file, read as [`Table`] reads them.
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
        Self::read_expecting(path, &[])
    }

    /// Reads a file whose header, and worksheet, should hold some of the `expected` names.
    ///
    /// Numbers in place of names say that a first row of text is data.
    pub fn read_expecting(path: impl AsRef<Path>, expected: &[&str]) -> Result<Self> {
        Self::from_reader(source::open(path.as_ref())?, path, expected)
    }

    /// As [`read_expecting`](Self::read_expecting), over any reader. Messages call it `path`.
    pub fn from_reader(
        reader: impl Read + Send,
        path: impl AsRef<Path>,
        expected: &[&str],
    ) -> Result<Self> {
        let path = path.as_ref();
        let mut table = Table::start(reader, path, expected, ShortRows::Pad)?;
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
            return Err(self.header.missing(name));
        }
        let mut merged = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            let mut cells = columns
                .iter()
                .map(|&c| row.text(c))
                .filter(|c| !c.is_empty());
            let first = cells.next().unwrap_or_default();
            if let Some(other) = cells.find(|&cell| cell != first) {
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
}
