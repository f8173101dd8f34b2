//! The text of a long table, held by column at little more than its size.

use std::path::{Path, PathBuf};

use crate::{DecimalMark, Header, Record, same_name};

/// Some columns of one table, or of several that were read end to end, and where each row stood.
#[derive(Clone, Debug, Default)]
pub struct TextColumns {
    headings: Vec<String>,
    /// Each column's cells end to end, and where each ends.
    columns: Vec<(String, Vec<usize>)>,
    lines: Vec<u64>,
    /// Each file, with its first row.
    files: Vec<(usize, PathBuf)>,
    decimal_mark: DecimalMark,
}

impl TextColumns {
    /// No rows yet, for these `columns` of `header`.
    pub fn new(header: &Header, columns: &[usize]) -> Self {
        let names = columns.iter().map(|&column| header.names()[column].clone());
        Self {
            headings: names.collect(),
            columns: vec![Default::default(); columns.len()],
            decimal_mark: header.decimal_mark(),
            ..Self::numbered(header.path(), 0)
        }
    }

    /// So many rows without any text, as an array has.
    pub fn numbered(path: &Path, rows: usize) -> Self {
        Self {
            lines: (1..=rows as u64).collect(),
            files: vec![(0, path.to_owned())],
            ..Self::default()
        }
    }

    /// Adds a row, from the same `columns` that [`new`](Self::new) was given.
    pub fn push(&mut self, record: &Record, columns: &[usize]) {
        for ((text, ends), &column) in self.columns.iter_mut().zip(columns) {
            text.push_str(record.text(column));
            ends.push(text.len());
        }
        self.lines.push(record.line());
    }

    /// Adds the rows of `other`, by heading. A column that it lacks is empty there.
    pub fn append(&mut self, other: &Self) {
        for (heading, (text, ends)) in self.headings.iter().zip(&mut self.columns) {
            let column = other.find(heading);
            for row in 0..other.len() {
                text.push_str(column.map_or("", |column| other.cell(column, row)));
                ends.push(text.len());
            }
        }
        let start = self.len();
        let files = other.files.iter();
        (self.files).extend(files.map(|(first, path)| (start + first, path.clone())));
        self.lines.extend(&other.lines);
        if self.decimal_mark != other.decimal_mark {
            self.decimal_mark = DecimalMark::Unknown;
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// One a column.
    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    /// The first column of that exact name or, failing that, of the [same name](same_name).
    pub fn find(&self, name: &str) -> Option<usize> {
        let headings = || self.headings.iter();
        (headings().position(|known| known == name))
            .or_else(|| headings().position(|known| same_name(known, name)))
    }

    /// The text of one cell.
    ///
    /// # Panics
    /// If there is no such cell.
    pub fn cell(&self, column: usize, row: usize) -> &str {
        let (text, ends) = &self.columns[column];
        &text[row.checked_sub(1).map_or(0, |above| ends[above])..ends[row]]
    }

    /// The cells of one column, from the top.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(move |row| self.cell(column, row))
    }

    /// The file that a row came from, and its line there.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn origin(&self, row: usize) -> (&Path, u64) {
        let file = self.files.partition_point(|(first, _)| *first <= row) - 1;
        (&self.files[file].1, self.lines[row])
    }

    /// The [`origin`](Self::origin) of a row, for a message.
    pub fn place(&self, row: usize) -> String {
        let (file, line) = self.origin(row);
        format!("{}, line {line}", file.display())
    }

    /// How the files write numbers.
    pub fn decimal_mark(&self) -> DecimalMark {
        self.decimal_mark
    }
}
