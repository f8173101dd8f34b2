//! Tables with one spectrum a row: delimited text, workbooks and `.npy` arrays.

mod array;
mod columns;
mod delimited;
mod family;
mod fit;
mod rows;
mod runs;
mod text;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use array::Array;
pub use array::ids_path;
use delimited::Delimited;
use runs::Runs;
use text::Shared;
pub use text::TableFacts;

use super::{Batch, ReadOptions};
use crate::{Error, FeatureSpace, Result};

/// A batch holds about this many values: 512 rows of 6000.
const BATCH_VALUES: usize = 512 * 6000;
const MOST_BATCH_ROWS: usize = 4096;

/// Tables read end to end, as if they were one.
pub(super) struct Tables {
    current: Part,
    waiting: VecDeque<PathBuf>,
    options: ReadOptions,
    shared: Shared,
    runs: Runs,
    next_row: usize,
}

enum Part {
    Delimited(Box<Delimited>),
    Array(Box<Array>),
}

impl Part {
    fn open(
        path: &Path,
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
        shared: &mut Shared,
    ) -> Result<(FeatureSpace, Self)> {
        let (space, part) = if array::is_array(path) {
            let (space, array) = Array::open(path, space, options, shared)?;
            (space, Self::Array(Box::new(array)))
        } else {
            let (space, table) = Delimited::open(path, space, options, shared)?;
            (space, Self::Delimited(Box::new(table)))
        };
        space
            .validate()
            .map_err(|error| Error::input(path, error.to_string()))?;
        Ok((space, part))
    }
}

impl Tables {
    pub fn open(
        paths: &[&Path],
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
    ) -> Result<(FeatureSpace, Self)> {
        if space.is_none()
            && options
                .recipe
                .as_ref()
                .is_some_and(|recipe| recipe.aligns())
        {
            let problem = "a table's features cannot be aligned; give the spectra themselves";
            return Err(Error::mismatch(paths[0], problem));
        }
        let (declared, mut shared) = (options.declared_space(), Shared::default());
        let space = space.or(declared.as_ref());
        let (space, current) = Part::open(paths[0], space, options, &mut shared)?;
        let tables = Self {
            current,
            waiting: paths[1..].iter().map(PathBuf::from).collect(),
            options: options.clone(),
            shared,
            runs: Runs::default(),
            next_row: 0,
        };
        Ok((space, tables))
    }

    pub fn next_batch(&mut self, space: &FeatureSpace) -> Result<Option<Batch>> {
        let rows = (BATCH_VALUES / space.width()).clamp(1, MOST_BATCH_ROWS);
        loop {
            let batch = match &mut self.current {
                Part::Delimited(table) => table.read(rows, self.next_row, &self.options)?,
                Part::Array(array) => array.read(rows, self.next_row, &self.options)?,
            };
            if let Some(mut batch) = batch {
                for row in &mut batch.rows {
                    self.runs.separate(&mut row.identity);
                }
                self.next_row += batch.rows.len();
                return Ok(Some(batch));
            }
            let Some(path) = self.waiting.pop_front() else {
                return Ok(None);
            };
            self.current = Part::open(&path, Some(space), &self.options, &mut self.shared)?.1;
        }
    }

    pub fn expected_rows(&self) -> Option<u64> {
        let Part::Array(array) = &self.current else {
            return None;
        };
        let waiting = self.waiting.iter().map(|path| array::count_rows(path));
        waiting.chain([array.rows()]).sum()
    }

    pub fn facts(&self) -> Option<&TableFacts> {
        self.shared.facts.as_ref()
    }

    pub fn notes(&self) -> &[String] {
        &self.shared.notes
    }
}
