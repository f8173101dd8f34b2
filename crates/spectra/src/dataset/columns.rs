//! The further columns of a data set, such as folds, weights or dates.

use ferulic_tables::{BadCell, Column, DecimalMark, advice, same_name};

use super::Dataset;
use crate::{Error, Result};

impl Dataset {
    /// Adds or replaces a column of text, such as folds, weights or dates.
    pub fn with_column(self, name: impl Into<String>, cells: Vec<String>) -> Result<Self> {
        let mut column = Column::new(name, cells, DecimalMark::Unknown, None);
        column.unify();
        self.with_columns([column])
    }

    /// Adds or replaces columns that were read from a file, as they are.
    pub fn with_columns(mut self, columns: impl IntoIterator<Item = Column>) -> Result<Self> {
        for column in columns {
            self.check_length(
                column.cells(),
                &format!("cells in column {:?}", column.name()),
            )?;
            self.columns.retain(|known| known.name() != column.name());
            self.columns.push(column);
        }
        Ok(self)
    }

    /// A column that was added. Cells that say the same are spelled alike.
    pub fn column(&self, name: &str) -> Result<&[String]> {
        Ok(self.find_column(name)?.cells())
    }

    /// The same column, which also reads its cells as numbers or dates.
    pub fn find_column(&self, name: &str) -> Result<&Column> {
        let find = |matches: fn(&str, &str) -> bool| {
            (self.columns.iter()).find(|column| matches(column.name(), name))
        };
        find(|a, b| a == b).or(find(same_name)).ok_or_else(|| {
            let advice = advice(name, self.columns.iter().map(Column::name));
            Error::Invalid(format!("the data set has no column {name:?}; {advice}"))
        })
    }

    /// A column of finite numbers. A missing or ambiguous one is an error.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.complete(name, self.find_column(name)?.numbers())
    }

    /// A column of dates, in days since 1970-01-01. A missing or ambiguous date is an error.
    pub fn dates(&self, name: &str) -> Result<Vec<i64>> {
        self.complete(name, self.find_column(name)?.dates())
    }

    fn complete<T>(&self, name: &str, values: Result<Vec<Option<T>>, BadCell>) -> Result<Vec<T>> {
        let refuse = |row: usize, problem: &str| {
            Error::Invalid(format!(
                "column {name:?}, id {:?}: {problem}",
                self.ids[row]
            ))
        };
        let missing =
            "the value is missing; fill it in, or leave such rows out with the option `where`";
        let values = values
            .map_err(|bad| refuse(bad.row, &bad.problem))?
            .into_iter()
            .enumerate();
        values
            .map(|(row, value)| value.ok_or_else(|| refuse(row, missing)))
            .collect()
    }
}
