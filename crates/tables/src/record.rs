//! One row of a table.

use crate::formula::unguard;
use crate::number::{DecimalMark, Float, NumberError};

/// The cells of one row. Reuse it from row to row, and reading allocates nothing.
///
/// A column past the row's end reads as an empty cell.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub(crate) cells: csv::StringRecord,
    pub(crate) line: u64,
    /// Empty columns to the left of the table.
    pub(crate) margin: usize,
    pub(crate) decimal_mark: DecimalMark,
}

impl Record {
    /// An empty record, to be filled by [`Table::read_row`](crate::Table::read_row).
    pub fn new() -> Self {
        Self::default()
    }

    /// The line on which the row starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// A cell's text, without stray spaces or a formula guard.
    pub fn text(&self, column: usize) -> &str {
        let cell = self.raw(column);
        let trimmed = cell.trim_matches(|c: char| {
            // Zero-width characters come along when text is pasted from a web page.
            c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
        });
        // After a space, as in `a, "b"`, the quotes are still there.
        let unquoted = match cell.starts_with(' ') {
            true => trimmed.strip_prefix('"').and_then(|t| t.strip_suffix('"')),
            false => None,
        };
        unguard(unquoted.map_or(trimmed, str::trim))
    }

    /// A cell as a finite number, whatever its decimal mark. `TRUE` is 1 and `FALSE` is 0.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64, NumberError> {
        self.parse(column)
    }

    /// As [`number`](Self::number), rounded once to single precision.
    #[inline]
    pub fn single(&self, column: usize) -> Result<f32, NumberError> {
        self.parse(column)
    }

    #[inline]
    fn parse<T: Float>(&self, column: usize) -> Result<T, NumberError> {
        let mark = self.decimal_mark;
        mark.parse(self.raw(column))
            .or_else(|_| mark.parse(self.text(column)))
    }

    #[inline]
    fn raw(&self, column: usize) -> &str {
        let cell = self.cells.get(column.saturating_add(self.margin));
        cell.unwrap_or_default()
    }

    /// The number of cells, empty ones included.
    pub(crate) fn len(&self) -> usize {
        self.cells.len().saturating_sub(self.margin)
    }

    /// Every cell's [text](Self::text).
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.text(column))
    }

    /// The number of cells up to the last that holds anything.
    pub(crate) fn extent(&self) -> usize {
        let last = (0..self.len()).rfind(|&column| !self.text(column).is_empty());
        last.map_or(0, |column| column + 1)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.texts().all(str::is_empty)
    }

    /// Whether a cell is a number under some decimal mark.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        !matches!(
            self.number(column),
            Err(NumberError::Text | NumberError::Missing)
        )
    }
}
