//! A column of text, held whole, with what is needed to read it as numbers or dates.

use crate::dates::{self, DateOrder};
use crate::error::BadCell;
use crate::names::quote;
use crate::number::{DecimalMark, NumberError};
use crate::sameness::{is_missing, sameness_key, unify};

/// A named column. How it writes numbers and dates is judged once, on all of its cells, since a
/// [selection](Self::select) of them may no longer show it.
#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    cells: Vec<String>,
    decimal_mark: DecimalMark,
    date_order: Option<DateOrder>,
}

impl Column {
    /// `file_mark` decides what a cell like `1,200` is, where no other cell of the column shows it.
    /// Without a `date_order`, the cells must show that too.
    pub fn new(
        name: impl Into<String>,
        cells: Vec<String>,
        file_mark: DecimalMark,
        date_order: Option<DateOrder>,
    ) -> Self {
        let shown = DecimalMark::shown_by(cells.iter().map(String::as_str));
        Self {
            name: name.into(),
            decimal_mark: shown.unwrap_or(file_mark),
            date_order: date_order.or_else(|| dates::evident_order(&cells)),
            cells,
        }
    }

    /// Its heading.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its cells, one a row.
    pub fn cells(&self) -> &[String] {
        &self.cells
    }

    /// The cell in `row`, unless it is [missing](is_missing).
    pub fn get(&self, row: usize) -> Option<&str> {
        Some(self.cells[row].as_str()).filter(|cell| !is_missing(cell))
    }

    /// How it writes numbers.
    pub fn decimal_mark(&self) -> DecimalMark {
        self.decimal_mark
    }

    /// Gives the row `to`, if its cell is missing, the cell of the row `from`.
    pub fn fill(&mut self, from: usize, to: usize) {
        if is_missing(&self.cells[to]) {
            self.cells[to] = self.cells[from].clone();
        }
    }

    /// A copy of these rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            cells: rows.iter().map(|&row| self.cells[row].clone()).collect(),
            ..*self
        }
    }

    /// Gives cells that are the same, or are all missing, one spelling. Returns the changes.
    pub fn unify(&mut self) -> Vec<(String, String)> {
        unify(&mut self.cells, |cell| match is_missing(cell) {
            true => String::new(),
            false => sameness_key(cell),
        })
    }

    /// The cell in `row` as a finite number.
    pub fn number(&self, row: usize) -> Result<f64, NumberError> {
        self.decimal_mark.parse(&self.cells[row])
    }

    /// Each cell as a finite number, or `None` where it is missing.
    pub fn numbers(&self) -> Result<Vec<Option<f64>>, BadCell> {
        let number = |row| match self.number(row) {
            Ok(number) => Ok(Some(number)),
            Err(NumberError::Missing) => Ok(None),
            Err(cause) => {
                let problem = format!("{} {cause}", quote(&self.cells[row]));
                Err(BadCell { row, problem })
            }
        };
        (0..self.cells.len()).map(number).collect()
    }

    /// Each cell in days since 1970-01-01, or `None` where it is missing.
    ///
    /// One order must fit the whole column. If several do, and disagree, that is an error.
    pub fn dates(&self) -> Result<Vec<Option<i64>>, BadCell> {
        dates::parse_column(&self.cells, self.date_order)
    }

    /// Whether most cells are dates, and could not just as well be plain numbers.
    pub fn holds_dates(&self) -> bool {
        dates::are_spelled_out(&self.cells)
    }
}
