//! A member from a table.

use std::collections::HashMap;

use ferulic_tables::{Header, Hints, NumberError, Record, Table, name_some};
use ndarray::{Array2, Axis};

use super::columns;
use super::rows::{number, open_worksheet, read_rows, with_first_class};
use crate::member::{Member, Spare, Values};
use crate::{Error, Kind, MemberFile, Options, Result};

pub(super) fn open(file: &MemberFile, options: &Options) -> Result<Member<'static>> {
    let own = &file.options;
    let expected = [&options.id_column, &options.group_column, &own.column];
    let expected: Vec<&str> = expected.into_iter().flatten().map(String::as_str).collect();
    let (table, mut warnings) =
        open_worksheet(file, Hints::expecting(&expected).encoded(options.encoding))?;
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
    let mut free: Vec<usize> = (0..header.width()).filter(is_free).collect();
    let has_index = id.is_some_and(|id| header.is_unnamed(id) || header.names()[id] == "index");
    let spare = match (id.is_none() || has_index) && header.is_named() && !own.transposed {
        true => columns::spare(&header, table.preview(), own, options, &free),
        false => Vec::new(),
    };

    let names_rows =
        |&column: &usize| !own.transposed && columns::names_rows(&header, column, table.preview());
    free.retain(|column| !names_rows(column));

    let mut reading = Reading {
        file,
        options,
        table,
        header,
        id,
        group,
        ids: Vec::new(),
        groups: Vec::new(),
        spare: spare
            .into_iter()
            .map(|column| (column, Vec::new()))
            .collect(),
    };
    let mut member = match (own.transposed, own.kind, &own.column) {
        (true, Some(Kind::Labels), _) | (true, _, Some(_)) => {
            return Err(reading
                .refusal("a single column cannot be transposed; name the members to transpose"));
        }
        (true, ..) => reading.transposed(&free)?,
        (_, Some(Kind::Labels), _) => reading.votes(&free)?,
        (_, _, Some(name)) => reading.two_classes(name)?,
        _ => reading.scores(&free)?,
    };
    if !own.transposed {
        member.ids = id.map(|_| reading.ids);
        member.groups = group.map(|_| reading.groups);
    }
    let spare = reading.spare.into_iter().map(|(column, cells)| Spare {
        heading: reading.header.names()[column].clone(),
        cells,
    });
    member.spare = spare
        .filter(|own| !member.classes.contains(&own.heading))
        .collect();
    member.has_index = has_index;
    member.warnings.append(&mut warnings);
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
    /// Columns that may hold ids, with their cells.
    spare: Vec<(usize, Vec<String>)>,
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
        cell: impl FnMut(&Header, &Record, usize) -> Result<f64>,
    ) -> Result<Array2<f64>> {
        let origin = self.origin();
        read_rows(&mut self.table, columns, cell, |record| {
            if self.id.is_some_and(|id| record.text(id).is_empty()) {
                let line = record.line();
                let problem = format!("line {line} has no id; fill it in or remove the row");
                return Err(Error::input(&origin, problem));
            }
            self.ids
                .extend(self.id.map(|id| record.text(id).to_owned()));
            self.groups
                .extend(self.group.map(|group| record.text(group).to_owned()));
            for (column, cells) in &mut self.spare {
                cells.push(record.text(*column).to_owned());
            }
            Ok(())
        })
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
            return Err(self.refusal(
                "it has no columns of numbers; if it holds labels, use the option `kind` labels",
            ));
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
        drop_top_score(&mut member);
        self.warn_of_unused_prefix(&mut member, self.header.names());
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
        self.unnamed_member(with_first_class(&second, self.file.options.kind))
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
    fn transposed(&mut self, samples: &[usize]) -> Result<Member<'static>> {
        let values = self.read(samples, number)?.reversed_axes();
        let mut member = match self.id {
            Some(_) => {
                let all: Vec<usize> = (0..self.ids.len()).collect();
                let chosen = columns::classes(&self.ids, &all, &self.file.options, self.options);
                let (rows, classes): (Vec<usize>, _) = chosen
                    .map_err(|problem| self.refusal(problem))?
                    .into_iter()
                    .unzip();
                self.member(classes, values.select(Axis(1), &rows))
            }
            None => self.unnamed_member(values)?,
        };
        drop_top_score(&mut member);
        self.warn_of_unused_prefix(&mut member, &self.ids);
        let headings = samples
            .iter()
            .map(|&column| self.header.names()[column].clone());
        member.ids = self.header.is_named().then(|| headings.collect());
        Ok(member)
    }

    fn warn_of_unused_prefix(&self, member: &mut Member, names: &[String]) {
        if let Some(prefix) = &self.file.options.prefix
            && !names.iter().any(|name| name.starts_with(prefix))
        {
            member
                .warnings
                .push(format!("no label starts with {prefix:?}, so all were read"));
        }
    }
}

/// Seurat's assay ends with `max`, the highest of the scores, which is no class.
fn drop_top_score(member: &mut Member) {
    /// Exports round each score.
    const TOLERANCE: f64 = 1e-3;
    let found = member
        .classes
        .iter()
        .position(|class| class.eq_ignore_ascii_case("max"));
    let (Some(top), Values::Held(values)) = (found, &mut member.values) else {
        return;
    };
    let others: Vec<usize> = (0..values.ncols())
        .filter(|&column| column != top)
        .collect();
    let differs = |row: ndarray::ArrayView1<f64>| {
        let highest = others
            .iter()
            .map(|&column| row[column])
            .fold(f64::NAN, f64::max);
        (highest - row[top]).abs() > TOLERANCE
    };
    if 2 * values
        .rows()
        .into_iter()
        .filter(|&row| differs(row))
        .count()
        < values.nrows()
    {
        *values = values.select(Axis(1), &others).into();
        member.classes.remove(top);
    }
}
