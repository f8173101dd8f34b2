//! A member from a table.

use std::collections::HashMap;

use ferulic_tables::{Header, NumberError, Record, Table, name_some};
use ndarray::{Array2, Axis};

use super::{MOST_NUMBERS_HELD, columns};
use crate::member::{Member, Values};
use crate::{Error, Kind, MemberFile, Options, Result};

pub(super) fn open(file: &MemberFile, options: &Options) -> Result<Member<'static>> {
    let own = &file.options;
    let expected = [&options.id_column, &options.group_column, &own.column];
    let expected: Vec<&str> = expected.into_iter().flatten().map(String::as_str).collect();
    let table = Table::open(&file.path, ferulic_tables::Hints::expecting(&expected))?;
    let header = table.header().clone();
    let id = if own.transposed {
        let has_names = header.is_unnamed(0) || table.preview().any(|row| columns::is_text(row, 0));
        has_names.then_some(0)
    } else {
        columns::ids(&header, table.preview(), options, own.column.as_deref())?
    };
    let group = match &options.group_column {
        Some(name) if !own.transposed => header.find(name)?,
        _ => None,
    };
    let is_free =
        |&column: &usize| ![id, group].contains(&Some(column)) && !header.is_unnamed(column);
    let free: Vec<usize> = (0..header.width()).filter(is_free).collect();

    let mut reading = Reading {
        file,
        options,
        table,
        header,
        id,
        group,
        ids: Vec::new(),
        groups: Vec::new(),
    };
    let mut member = match (own.transposed, own.kind, &own.column) {
        (true, Some(Kind::Labels), _) | (true, _, Some(_)) => {
            return Err(reading
                .refusal("a single column cannot be transposed; name the members to transpose"));
        }
        (true, ..) => return reading.transposed(&free),
        (_, Some(Kind::Labels), _) => reading.votes(&free)?,
        (_, _, Some(name)) => reading.two_classes(name)?,
        _ => reading.scores(&free)?,
    };
    member.ids = id.map(|_| reading.ids);
    member.groups = group.map(|_| reading.groups);
    Ok(member)
}

struct Reading<'a> {
    file: &'a MemberFile,
    options: &'a Options,
    table: Table<'static>,
    header: Header,
    id: Option<usize>,
    group: Option<usize>,
    ids: Vec<String>,
    groups: Vec<String>,
}

impl Reading<'_> {
    fn origin(&self) -> String {
        self.file.path.display().to_string()
    }

    fn refusal(&self, problem: impl Into<String>) -> Error {
        Error::input(self.origin(), problem)
    }

    fn member(&self, labels: Vec<String>, values: Array2<f64>) -> Member<'static> {
        Member::new(
            self.origin(),
            &self.file.options,
            labels,
            Values::Held(values.into()),
        )
    }

    fn unnamed_member(&self, values: Array2<f64>) -> Result<Member<'static>> {
        Member::unnamed(
            self.origin(),
            &self.file.options,
            self.options,
            values.ncols(),
            Values::Held(values.into()),
        )
    }

    /// Reads every row: its id, its group, and what `cell` makes of each of `columns`.
    fn read(
        &mut self,
        columns: &[usize],
        mut cell: impl FnMut(&Header, &Record, usize) -> Result<f64>,
    ) -> Result<Array2<f64>> {
        let (mut record, mut values, mut rows) = (Record::new(), Vec::new(), 0);
        while self.table.read_row(&mut record)? {
            if values.len() + columns.len() > MOST_NUMBERS_HELD {
                return Err(self.refusal(format!("it is above the limit of {MOST_NUMBERS_HELD} numbers for a table; save it as .npy")));
            }
            if self.id.is_some_and(|id| record.text(id).is_empty()) {
                return Err(self.refusal(format!(
                    "line {} has no id; fill it in or remove the row",
                    record.line()
                )));
            }
            self.ids
                .extend(self.id.map(|id| record.text(id).to_owned()));
            self.groups
                .extend(self.group.map(|group| record.text(group).to_owned()));
            for &column in columns {
                values.push(cell(&self.header, &record, column)?);
            }
            rows += 1;
        }
        if rows == 0 {
            return Err(self.refusal("it holds no samples"));
        }
        Ok(Array2::from_shape_vec((rows, columns.len()), values)
            .expect("each row gave each column"))
    }

    fn scores(&mut self, free: &[usize]) -> Result<Member<'static>> {
        let (candidates, labels): (Vec<usize>, Vec<String>) =
            columns::scores(&self.header, &self.file.options, self.options, free)?
                .into_iter()
                .unzip();
        let may_be_header = self
            .table
            .preview()
            .next()
            .is_some_and(|row| [row.text(0), row.text(1), row.text(2)] == ["0", "1", ""]);
        // For each column, how far its numbers outnumber its text.
        let mut evidence = vec![0_i64; self.header.width()];
        let values = self.read(&candidates, |header, record, column| {
            let value = number(header, record, column)?;
            evidence[column] += if value.is_nan() {
                -i64::from(columns::is_text(record, column))
            } else {
                1
            };
            Ok(value)
        })?;
        let (kept, passed_over): (Vec<usize>, Vec<usize>) =
            (0..candidates.len()).partition(|&c| evidence[candidates[c]] > 0);
        if kept.is_empty() {
            return Err(
                self.refusal("it has no columns of numbers; if it holds labels, say --kind labels")
            );
        }
        let values = if passed_over.is_empty() {
            values
        } else {
            values.select(Axis(1), &kept)
        };
        let mut member = match self.header.is_named() {
            true => self.member(kept.iter().map(|&c| labels[c].clone()).collect(), values),
            false => self.unnamed_member(values)?,
        };
        if !passed_over.is_empty() {
            let names = name_some(passed_over.iter().map(|&c| &labels[c]));
            member
                .warnings
                .push(format!("columns without scores were passed over: {names}"));
        }
        if may_be_header && !self.header.is_named() {
            member.warnings.push("a first row of 0 and 1 was read as a sample; if it is a header, name the columns in words".to_owned());
        }
        Ok(member)
    }

    fn two_classes(&mut self, name: &str) -> Result<Member<'static>> {
        let second = self.read(&[columns::probability(&self.header, name)?], number)?;
        let is_logit = self.file.options.kind == Some(Kind::Logits);
        self.unnamed_member(Array2::from_shape_fn(
            (second.nrows(), 2),
            |(row, class)| match class {
                0 if is_logit => 0.0,
                0 => 1.0 - second[[row, 0]],
                _ => second[[row, 0]],
            },
        ))
    }

    fn votes(&mut self, free: &[usize]) -> Result<Member<'static>> {
        let column = columns::vote(&self.header, &self.file.options, free)?;
        let (mut labels, mut codes) = (Vec::new(), HashMap::new());
        let values = self.read(&[column], |_, record, column| {
            if record.number(column) == Err(NumberError::Missing) {
                return Ok(f64::NAN);
            }
            Ok(*codes
                .entry(record.text(column).to_owned())
                .or_insert_with_key(|label| {
                    labels.push(label.clone());
                    (labels.len() - 1) as f64
                }))
        })?;
        if labels.is_empty() {
            return Err(self.refusal(format!(
                "its column {:?} holds no labels",
                self.header.names()[column]
            )));
        }
        Ok(self.member(labels, values))
    }

    /// Read as it stands, the "ids" are the labels and the headings are the ids.
    fn transposed(mut self, samples: &[usize]) -> Result<Member<'static>> {
        let values = self.read(samples, number)?.reversed_axes();
        let mut member = match self.id {
            Some(_) => self.member(self.ids.clone(), values),
            None => self.unnamed_member(values)?,
        };
        let headings = samples
            .iter()
            .map(|&column| self.header.names()[column].clone());
        member.ids = self.header.is_named().then(|| headings.collect());
        Ok(member)
    }
}

/// A cell's number, or NaN, which gives its sample a status.
fn number(header: &Header, record: &Record, column: usize) -> Result<f64> {
    match record.number(column) {
        Ok(value) => Ok(value),
        Err(cause @ NumberError::Ambiguous) => {
            Err(header.number_error(record, column, cause).into())
        }
        // The logarithm of a probability of 0.
        Err(NumberError::Infinite) if record.text(column).starts_with('-') => Ok(f64::NEG_INFINITY),
        Err(_) => Ok(f64::NAN),
    }
}
