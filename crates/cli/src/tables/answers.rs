//! One row for each answer: the table of `predict`, and of out-of-fold predictions.

use std::cell::Cell as Slot;
use std::io::{self, Write};

use anyhow::Result;
use ferulic_answers::{Answer, Assessment, BatchSummary, Decision, Estimate, Referral};
use ferulic_tables::CsvRows;
use serde::ser::{Error, SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::output::Output;

#[derive(Serialize)]
#[serde(untagged)]
enum Cell<'a> {
    Text(Option<&'a str>),
    Number(Option<f64>),
    /// Joined by a bar in CSV.
    Names(Option<Vec<&'a str>>),
    Joined(Option<String>),
}

/// The columns, with `extra` ones between those of the first release and the later ones.
fn columns(classes: &[String], extra: &[&str]) -> Vec<String> {
    let named = |names: &[&str]| names.iter().map(ToString::to_string).collect::<Vec<_>>();
    [
        named(&[
            "id",
            "prediction",
            "uncertainty",
            "epistemic",
            "aleatoric",
            "set",
        ]),
        probability_columns(classes).collect(),
        named(&["sample", "status", "decision", "novelty_p"]),
        named(extra),
        named(&["referral", "position", "notes"]),
    ]
    .concat()
}

pub(super) fn probability_columns(classes: &[String]) -> impl Iterator<Item = String> {
    classes.iter().map(|class| format!("p_{class}"))
}

fn cells<'a>(answer: &'a Answer, classes: &'a [String], extra: &[&'a str]) -> Vec<Cell<'a>> {
    let (subject, estimate) = (&answer.subject, answer.estimate.as_ref());
    let number = |field: fn(&Estimate) -> Option<f64>| Cell::Number(estimate.and_then(field));
    let joined = |texts: &[String], separator| {
        Cell::Joined((!texts.is_empty()).then(|| texts.join(separator)))
    };
    let set = estimate.and_then(|estimate| estimate.set.as_ref());
    let mut cells = vec![
        Cell::Text(Some(&subject.id)),
        Cell::Text(estimate.map(|estimate| classes[estimate.prediction].as_str())),
        number(|estimate| Some(estimate.uncertainty)),
        number(|estimate| estimate.epistemic),
        number(|estimate| estimate.aleatoric),
        Cell::Names(set.map(|set| set.iter().map(|&class| classes[class].as_str()).collect())),
    ];
    cells.extend(
        (0..classes.len())
            .map(|class| Cell::Number(estimate.map(|estimate| estimate.probabilities[class]))),
    );
    cells.extend([
        Cell::Text(subject.sample.as_deref()),
        Cell::Text(Some(subject.status.name())),
        Cell::Text(answer.decision().map(Decision::name)),
        number(|estimate| estimate.novelty_p),
    ]);
    cells.extend(extra.iter().map(|&cell| Cell::Text(Some(cell))));
    cells.extend([
        Cell::Text(answer.referral.map(Referral::name)),
        joined(&subject.positions, "|"),
        joined(&subject.notes, "; "),
    ]);
    cells
}

fn write_line(out: &mut Output, cells: Vec<Cell>) -> Result<()> {
    let mut line = CsvRows::new();
    for cell in cells {
        match cell {
            Cell::Text(text) => line.text(text.unwrap_or_default()),
            Cell::Joined(text) => line.text(&text.unwrap_or_default()),
            Cell::Number(number) => line.number(number.unwrap_or(f64::NAN)),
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

/// Where a batch's answers go as they are made.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&Answer) -> Result<()>;

/// Writes the answers that `produce` makes as they come, so that memory does not grow with them.
pub(crate) fn write(
    mut out: Output,
    json: bool,
    classes: &[String],
    produce: impl FnOnce(Sink) -> Result<BatchSummary>,
) -> Result<BatchSummary> {
    let columns = columns(classes, &[]);
    if !json {
        write_header(&mut out, &columns)?;
        let summary = produce(&mut |answer| write_line(&mut out, cells(answer, classes, &[])))?;
        return out.finish().map(|()| summary);
    }
    let rows = JsonRows {
        columns: &columns,
        classes,
        produce: Slot::new(Some(produce)),
        summary: Slot::new(None),
    };
    let mut serializer = serde_json::Serializer::new(&mut out);
    let mut document = serializer.serialize_map(None).map_err(io::Error::from)?;
    document
        .serialize_entry("classes", classes)
        .map_err(io::Error::from)?;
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
    classes: &'a [String],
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
        let summary = produce(&mut |answer| {
            failure = list
                .serialize_element(&Row(self.columns, cells(answer, self.classes, &[])))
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

/// The answers with their true label and group, and the fold of each if there are `folds`.
pub(crate) fn write_labelled(
    mut out: Output,
    assessment: &Assessment,
    folds: Option<&[String]>,
) -> Result<()> {
    let (classes, count) = (&assessment.classes, 2 + usize::from(folds.is_some()));
    write_header(
        &mut out,
        &columns(classes, &["label", "group", "fold"][..count]),
    )?;
    for (place, one) in assessment.tested.iter().enumerate() {
        let extra = [
            classes[one.label].as_str(),
            &one.group,
            folds.map_or("", |folds| &folds[place]),
        ];
        write_line(&mut out, cells(&one.answer, classes, &extra[..count]))?;
    }
    out.finish()
}
