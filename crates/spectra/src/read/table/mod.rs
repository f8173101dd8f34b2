//! Tables with one spectrum a row: delimited text, workbooks and `.npy` arrays.

mod array;
mod columns;
mod delimited;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use array::Array;
pub use array::ids_path;
use delimited::Delimited;
use ferulic_tables::Record;

use super::{Batch, Identity, ReadOptions, Row, Status};
use crate::{Error, FeatureSpace, Result, Warning};

/// A batch holds about this many values: 512 rows of 6000.
const BATCH_VALUES: usize = 512 * 6000;
const MOST_BATCH_ROWS: usize = 4096;

/// Tables read end to end, as if they were one.
pub(super) struct Tables {
    current: Part,
    waiting: VecDeque<PathBuf>,
    options: ReadOptions,
    shared: Shared,
}

/// What runs on from one table to the next.
#[derive(Default)]
struct Shared {
    /// Those of the first table. `None` until it is opened.
    text_columns: Option<Vec<String>>,
    has_ids: bool,
    next_row: usize,
    notes: Vec<String>,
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
        };
        Ok((space, tables))
    }

    pub fn next_batch(&mut self, space: &FeatureSpace) -> Result<Option<Batch>> {
        let rows = (BATCH_VALUES / space.width()).clamp(1, MOST_BATCH_ROWS);
        let (first, skip_damaged) = (self.shared.next_row, self.options.skip_damaged);
        loop {
            let batch = match &mut self.current {
                Part::Delimited(table) => table.read(rows, first, skip_damaged)?,
                Part::Array(array) => array.read(rows, first, skip_damaged)?,
            };
            if let Some(batch) = batch {
                self.shared.next_row += batch.rows.len();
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

    pub fn text_columns(&self) -> &[String] {
        self.shared.text_columns.as_deref().unwrap_or_default()
    }

    pub fn has_ids(&self) -> bool {
        self.shared.has_ids
    }

    pub fn notes(&self) -> &[String] {
        &self.shared.notes
    }
}

/// Where a table keeps each row's id and other text.
#[derive(Default)]
struct TextCells {
    id: Option<usize>,
    /// One for each of the first table's text columns.
    columns: Vec<Option<usize>>,
}

impl TextCells {
    fn row(&self, record: &Record, number: usize, path: &Path) -> Row {
        let id = self
            .id
            .map(|column| record.text(column))
            .filter(|id| !id.is_empty());
        let identity = Identity {
            id: id.map_or_else(|| number.to_string(), String::from),
            source: path.to_owned(),
            ..Identity::default()
        };
        let mut row = Row::new(identity, Status::Ok);
        let cell = |column: &Option<usize>| column.map_or("", |column| record.text(column)).into();
        row.text = self.columns.iter().map(cell).collect();
        if self.id.is_some() && id.is_none() {
            let line = record.line();
            row.warnings.push(Warning::NoId { line });
        }
        row
    }
}

/// Refuses features that say they were made otherwise than `space` makes them.
fn check_tag(path: &Path, tag: Option<&str>, space: &FeatureSpace) -> Result<()> {
    match tag.zip(space.tag()) {
        Some((found, expected)) if found != expected => Err(Error::mismatch(
            path,
            format!(
                "these features were made by another recipe, {found}, than the one expected, \
                 {expected}; give the spectra themselves, or make the features again"
            ),
        )),
        _ => Ok(()),
    }
}

fn wrong_width(path: &Path, found: usize, space: &FeatureSpace, hint: &str) -> Error {
    let problem = format!(
        "its rows have {found} features, but {space} are expected; {hint}give features made as \
         the others were"
    );
    Error::mismatch(path, problem)
}

fn has_signal(features: &[f32]) -> bool {
    features.iter().any(|&value| value != 0.0)
}

/// The batch of `rows`, where `values` holds a row of features for each, usable or not.
fn compact(rows: Vec<Row>, mut values: Vec<f32>, width: usize) -> Batch {
    let mut kept = 0;
    for (index, _) in rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.status.is_ok())
    {
        if kept != index {
            values.copy_within(index * width..(index + 1) * width, kept * width);
        }
        kept += 1;
    }
    values.truncate(kept * width);
    Batch::new(rows, values, width)
}
