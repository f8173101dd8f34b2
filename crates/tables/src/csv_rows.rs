//! CSV output, built in memory so that blocks of rows can be formatted in parallel.
//!
//! The csv crate cannot be told to quote a semicolon, which a spreadsheet may split at and then run
//! the rest, and its writer took 30% longer on rows of 30 numbers.

use std::io::Write;

use crate::formula::{GUARD, needs_guard};
use crate::printable;

/// A block of CSV rows, written field by field.
///
/// ```
/// let mut rows = ferulic_tables::CsvRows::new();
/// rows.text("=A1").number(0.1).number(f64::NAN).integer(7).end_row();
/// assert_eq!(rows.as_bytes(), b"'=A1,0.1,,7\n");
/// ```
#[derive(Clone, Debug, Default)]
pub struct CsvRows {
    bytes: Vec<u8>,
    in_row: bool,
}

impl CsvRows {
    /// An empty block.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a field that stays text in a spreadsheet, and holds no control characters.
    ///
    /// What a spreadsheet would run gets a leading apostrophe, which this crate's readers remove.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.empty();
        let text = printable(text);
        // A spreadsheet in another locale would split at a semicolon.
        let quoted = text.contains([',', '"', ';']);
        if quoted {
            self.bytes.push(b'"');
        }
        if needs_guard(&text) {
            self.bytes.push(GUARD as u8);
        }
        if quoted {
            self.bytes.extend(text.replace('"', "\"\"").as_bytes());
            self.bytes.push(b'"');
        } else {
            self.bytes.extend(text.as_bytes());
        }
        self
    }

    /// Adds the shortest digits that read back as exactly `value`. NaN gives an empty field.
    pub fn number(&mut self, value: f64) -> &mut Self {
        self.float(value, value.is_nan())
    }

    /// As [`number`](Self::number), with the fewer digits that single precision needs.
    pub fn single(&mut self, value: f32) -> &mut Self {
        self.float(value, value.is_nan())
    }

    fn float(&mut self, value: impl ryu::Float, is_nan: bool) -> &mut Self {
        self.empty();
        if !is_nan {
            let mut digits = ryu::Buffer::new();
            self.bytes.extend(digits.format(value).as_bytes());
        }
        self
    }

    /// Adds a whole number.
    pub fn integer(&mut self, value: u64) -> &mut Self {
        self.empty();
        // Writing to a vector cannot fail.
        let _ = write!(self.bytes, "{value}");
        self
    }

    /// Adds an empty field.
    pub fn empty(&mut self) -> &mut Self {
        if self.in_row {
            self.bytes.push(b',');
        }
        self.in_row = true;
        self
    }

    /// Ends the current row.
    pub fn end_row(&mut self) {
        self.bytes.push(b'\n');
        self.in_row = false;
    }

    /// Everything added so far, as UTF-8.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Empties the block and keeps its memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.in_row = false;
    }
}
