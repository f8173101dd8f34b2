//! One row for each answer: the table of `predict`, and of out-of-fold predictions.

use std::cell::Cell as Slot;
use std::io::{self, Write};

use anyhow::Result;
use ferulic_answers::{Answer, Assessment, BatchSummary};
use ferulic_tables::CsvRows;
use serde::ser::{Error, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};

use super::layout::Cell;
pub(crate) use super::layout::Layout;
use crate::output::Output;

fn write_line(out: &mut Output, cells: Vec<Cell>) -> Result<()> {
    let mut line = CsvRows::new();
    for cell in cells {
        match cell {
            Cell::Text(text) => line.text(text.unwrap_or_default()),
            Cell::Joined(text) => line.text(&text.unwrap_or_default()),
            Cell::Number(number) => line.number(number.unwrap_or(f64::NAN)),
            Cell::Count(Some(count)) => line.integer(count as u64),
            Cell::Count(None) => line.empty(),
            Cell::Names(names) => {
                let escaped: Vec<_> = names
                    .iter()
                    .flatten()
                    .map(|name| name.replace('|', "\\|"))
                    .collect();
                line.text(&escaped.join("|"))
            }
        };
    }
    line.end_row();
    Ok(out.write_all(line.as_bytes())?)
}

fn write_header(out: &mut Output, columns: &[String]) -> Result<()> {
    write_line(
        out,
        columns.iter().map(|name| Cell::Text(Some(name))).collect(),
    )
}

/// Where a batch's answers go as they are made: one spectrum's or sample's at a time.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[Answer]) -> Result<()>;

/// Writes the answers that `produce` makes as they come, so that memory does not grow with them.
pub(crate) fn write(
    mut out: Output,
    json: bool,
    layout: &Layout,
    produce: impl FnOnce(Sink) -> Result<BatchSummary>,
) -> Result<BatchSummary> {
    let columns = layout.columns(&[]);
    if !json {
        write_header(&mut out, &columns)?;
        let summary = produce(&mut |answers| {
            layout
                .rows(answers)
                .try_for_each(|cells| write_line(&mut out, cells))
        })?;
        return out.finish().map(|()| summary);
    }
    let rows = JsonRows {
        columns: &columns,
        layout,
        produce: Slot::new(Some(produce)),
        summary: Slot::new(None),
    };
    let mut serializer = serde_json::Serializer::new(&mut out);
    let mut document = serializer.serialize_map(None).map_err(io::Error::from)?;
    document
        .serialize_entry("classes", &layout.classes)
        .map_err(io::Error::from)?;
    if layout.is_panel() {
        let entry = |target: &super::layout::TargetColumns| {
            (
                target.name.clone().unwrap_or_default(),
                target.classes.clone().into(),
            )
        };
        let targets = serde_json::Map::from_iter(layout.targets.iter().map(entry));
        document
            .serialize_entry("targets", &targets)
            .map_err(io::Error::from)?;
    }
    let written = document
        .serialize_entry("rows", &rows)
        .map_err(io::Error::from);
    // A failure in making the rows says more than the one that it caused in writing them.
    let summary = rows.summary.into_inner().transpose()?;
    written?;
    document
        .serialize_entry("summary", &summary)
        .map_err(io::Error::from)?;
    SerializeMap::end(document).map_err(io::Error::from)?;
    out.finish_with(b"\n")?;
    Ok(summary.unwrap_or_default())
}

/// A list whose rows are made while it is written.
struct JsonRows<'a, F> {
    columns: &'a [String],
    layout: &'a Layout,
    produce: Slot<Option<F>>,
    summary: Slot<Option<Result<BatchSummary>>>,
}

impl<F: FnOnce(Sink) -> Result<BatchSummary>> Serialize for JsonRows<'_, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a [String], Vec<Cell<'a>>);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(&self.1))
            }
        }
        let (mut list, mut failure) = (serializer.serialize_seq(None)?, None);
        let produce = self
            .produce
            .take()
            .ok_or_else(|| S::Error::custom("the rows were written already"))?;
        let summary = produce(&mut |answers| {
            let mut rows = self.layout.rows(answers);
            failure = rows
                .try_for_each(|cells| list.serialize_element(&Row(self.columns, cells)))
                .err();
            anyhow::ensure!(failure.is_none(), "the answers cannot be written");
            Ok(())
        });
        if let Some(failure) = failure {
            return Err(failure);
        }
        self.summary.set(Some(summary));
        list.end()
    }
}

/// The answers with their true label and group, and with their fold if each row of the data has one.
pub(crate) fn write_labelled(
    mut out: Output,
    assessments: &[Assessment],
    folds: Option<&[String]>,
) -> Result<()> {
    let (layout, count) = (
        Layout::of_assessments(assessments),
        2 + usize::from(folds.is_some()),
    );
    write_header(
        &mut out,
        &layout.columns(&["label", "group", "fold"][..count]),
    )?;
    let mut tested = Vec::from_iter(assessments.iter().flat_map(|it| &it.tested));
    tested.sort_by_key(|one| one.row);
    for one in tested {
        let label = &layout.targets[one.answer.target].classes[one.label];
        let extra = [
            label.as_str(),
            &one.group,
            folds.map_or("", |folds| &folds[one.row]),
        ];
        write_line(&mut out, layout.cells(&one.answer, &extra[..count]))?;
    }
    out.finish()
}
