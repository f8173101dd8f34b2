//! The rows of a wide table in text or in a workbook.

use std::path::Path;

use ferulic_tables::{Error as TableError, Header, Hints, NumberError, Record, Table};
use rayon::prelude::*;

use super::columns::{Columns, status_named};
use super::rows::{compact, has_signal};
use super::text::Shared;
use crate::{Batch, Error, FeatureSpace, ReadOptions, Result, Status};

pub(super) struct Delimited {
    table: Table<'static>,
    columns: Columns,
    /// Reused from batch to batch, each with the fault in its shape, if it has one.
    records: Vec<(Record, Option<TableError>)>,
}

impl Delimited {
    pub fn open(
        path: &Path,
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
        shared: &mut Shared,
    ) -> Result<(FeatureSpace, Self)> {
        let features = space
            .filter(|space| space.has_names())
            .map_or(Vec::new(), FeatureSpace::names);
        // A name that is a number would be taken for a column's position.
        let first_feature = features.first().filter(|name| name.parse::<f64>().is_err());
        let expected = options
            .text_columns
            .iter()
            .chain(&options.id_column)
            .chain(first_feature);
        let hints = Hints {
            expected: &Vec::from_iter(expected.map(String::as_str)),
            features: &features,
            encoding: options.encoding,
            worksheet: None,
        };
        let table = Table::open(path, hints)?;
        if table.preview().next().is_none() {
            return Err(Error::NoSpectra(format!(
                "{}: it has only a header",
                path.display()
            )));
        }
        let (space, columns) = Columns::plan(&table, space, options, shared)?;
        let records = Vec::new();
        Ok((
            space,
            Self {
                table,
                columns,
                records,
            },
        ))
    }

    /// The next rows, at most `most`, numbered from `first`.
    pub fn read(
        &mut self,
        most: usize,
        first: usize,
        options: &ReadOptions,
    ) -> Result<Option<Batch>> {
        let (skip_damaged, missing_as_zero) = (options.skip_damaged, options.missing_as_zero);
        self.records.resize_with(most, Default::default);
        let mut count = 0;
        for (record, fault) in &mut self.records {
            *fault = match self.table.read_row(record) {
                Ok(true) => None,
                Ok(false) => break,
                Err(error @ TableError::Line { .. }) => Some(error),
                Err(error) => return Err(error.into()),
            };
            count += 1;
            if fault.is_some() && !skip_damaged {
                break;
            }
        }
        if count == 0 {
            return Ok(None);
        }
        let (header, columns) = (self.table.header(), &self.columns);
        let width = columns.features.len();
        let mut values = vec![0.0; count * width];
        let records = self.records[..count]
            .par_iter_mut()
            .zip(values.par_chunks_mut(width));
        let statuses: Vec<_> = records
            .map(|((record, fault), features)| match fault.take() {
                Some(fault) => Err(fault),
                None => parse(header, columns, record, features, missing_as_zero),
            })
            .collect();
        let mut rows = Vec::with_capacity(count);
        for (status, (record, _)) in statuses.into_iter().zip(&self.records) {
            let mut row = columns.text.row(record, first + rows.len(), header.path());
            row.status = match status {
                Err(TableError::Line { line, problem, .. }) if skip_damaged => {
                    Status::Damaged(format!("line {line}: {problem}"))
                }
                other => other?,
            };
            let is_summary = |word: &&str| row.identity.id.eq_ignore_ascii_case(word);
            if ["total", "sum", "mean", "average"].iter().any(is_summary) {
                row.warnings.push(crate::Warning::SummaryRow);
            }
            rows.push(row);
        }
        Ok(Some(compact(rows, values, width)))
    }
}

fn parse(
    header: &Header,
    columns: &Columns,
    record: &Record,
    features: &mut [f32],
    missing_as_zero: bool,
) -> Result<Status, TableError> {
    let stated = columns
        .status
        .and_then(|column| status_named(record.text(column)));
    if let Some(status) = stated.filter(|status| !status.is_ok()) {
        return Ok(status);
    }
    for (value, &column) in features.iter_mut().zip(&columns.features) {
        *value = match record.single(column) {
            Ok(number) => number,
            Err(NumberError::Missing) if missing_as_zero => 0.0,
            Err(why) => {
                let mut error = header.number_error(record, column, why);
                if let (NumberError::Missing, TableError::Line { problem, .. }) = (why, &mut error)
                {
                    problem.push_str(". If it stands for an absent peak, the option `missing_as_zero` reads it as 0");
                }
                return Err(error);
            }
        };
    }
    Ok(if has_signal(features) {
        Status::Ok
    } else {
        Status::NoSignal
    })
}
