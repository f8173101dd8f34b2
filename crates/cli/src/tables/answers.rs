//! One row for each answer: the table of `predict`, and of out-of-fold predictions.

use std::io::Write;

use anyhow::Result;
use ferulic_pipeline::LabelledPredictions;
use ferulic_tables::CsvRows;
use ferulic_uncertainty::{Decision, Details, UncertaintyResult};
use ndarray::ArrayView2;
use serde_json::{Map, Value, json};

use crate::output::Output;

/// One row, before it is written.
pub(crate) struct Answer<'a> {
    pub id: &'a str,
    pub sample: Option<&'a str>,
    pub status: &'a str,
    /// The result and its row in it; none unless the status is `ok`.
    pub result: Option<(&'a UncertaintyResult, usize)>,
    /// One cell for each of the table's extra columns.
    pub extra: &'a [&'a str],
}

enum Cell<'a> {
    Empty,
    Text(&'a str),
    Number(f64),
    Labels(Vec<&'a str>),
}

/// Writes answers as they come, so that memory does not grow with them.
pub(crate) struct AnswerTable<'a> {
    out: Output,
    classes: &'a [String],
    columns: Vec<String>,
    json: bool,
    rows_written: usize,
    line: CsvRows,
}

impl<'a> AnswerTable<'a> {
    pub fn new(mut out: Output, json: bool, classes: &'a [String], extra: &[&str]) -> Result<Self> {
        let leading = [
            "id",
            "prediction",
            "uncertainty",
            "epistemic",
            "aleatoric",
            "set",
        ]
        .map(String::from);
        let trailing = ["sample", "status", "decision", "novelty_p"]
            .iter()
            .chain(extra)
            .map(ToString::to_string);
        let columns: Vec<String> = leading
            .into_iter()
            .chain(probability_columns(classes))
            .chain(trailing)
            .collect();
        let mut line = CsvRows::new();
        if json {
            write!(out, r#"{{"classes":{},"rows":["#, json!(classes))?;
        } else {
            columns
                .iter()
                .fold(&mut line, |line, name| line.text(name))
                .end_row();
            out.write_all(line.as_bytes())?;
        }
        Ok(Self {
            out,
            classes,
            columns,
            json,
            rows_written: 0,
            line,
        })
    }

    pub fn write(&mut self, answer: &Answer) -> Result<()> {
        let cells = cells(answer, self.classes);
        if self.json {
            let value = |cell| match cell {
                Cell::Empty => Value::Null,
                Cell::Text(text) => json!(text),
                Cell::Number(number) => json!(number),
                Cell::Labels(labels) => json!(labels),
            };
            let row: Map<String, Value> = self
                .columns
                .iter()
                .cloned()
                .zip(cells.into_iter().map(value))
                .collect();
            write!(
                self.out,
                "{}\n{}",
                if self.rows_written == 0 { "" } else { "," },
                Value::Object(row)
            )?;
        } else {
            self.line.clear();
            for cell in cells {
                match cell {
                    Cell::Empty => self.line.empty(),
                    Cell::Text(text) => self.line.text(text),
                    Cell::Number(number) => self.line.number(number),
                    Cell::Labels(labels) => {
                        let escaped: Vec<_> = labels
                            .iter()
                            .map(|label| label.replace('|', "\\|"))
                            .collect();
                        self.line.text(&escaped.join("|"))
                    }
                };
            }
            self.line.end_row();
            self.out.write_all(self.line.as_bytes())?;
        }
        self.rows_written += 1;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.out
            .finish_with(if self.json { b"\n]}\n" } else { b"" })
    }
}

fn probability_columns(classes: &[String]) -> impl Iterator<Item = String> {
    classes.iter().map(|class| format!("p_{class}"))
}

fn cells<'a>(answer: &Answer<'a>, classes: &'a [String]) -> Vec<Cell<'a>> {
    let text = |text: Option<&'a str>| text.map_or(Cell::Empty, Cell::Text);
    let number = |field: fn(&UncertaintyResult) -> Option<&Vec<f64>>| {
        answer
            .result
            .and_then(|(result, row)| Some(Cell::Number(field(result)?[row])))
            .unwrap_or(Cell::Empty)
    };
    let set = answer
        .result
        .and_then(|(result, row)| set_labels(result, row, classes));
    let probability = |class| {
        answer.result.map_or(Cell::Empty, |(result, row)| {
            Cell::Number(result.proba_mean[[row, class]])
        })
    };
    let mut cells = vec![
        Cell::Text(answer.id),
        text(
            answer
                .result
                .map(|(result, row)| result.predictions[row].as_str()),
        ),
        number(|result| Some(&result.uncertainty)),
        number(|result| result.epistemic.as_ref()),
        number(|result| result.aleatoric.as_ref()),
        set.map_or(Cell::Empty, Cell::Labels),
    ];
    cells.extend((0..classes.len()).map(probability));
    cells.extend([
        text(answer.sample),
        Cell::Text(answer.status),
        text(
            answer
                .result
                .and_then(|(result, row)| result.decision(row))
                .map(Decision::name),
        ),
        number(|result| result.novelty_p.as_ref()),
    ]);
    cells.extend(answer.extra.iter().map(|cell| Cell::Text(cell)));
    cells
}

/// The labels in one answer's set, if the result has sets.
pub(crate) fn set_labels<'a>(
    result: &UncertaintyResult,
    row: usize,
    classes: &'a [String],
) -> Option<Vec<&'a str>> {
    let included = classes
        .iter()
        .zip(result.sets.as_ref()?.row(row))
        .filter(|(_, included)| **included);
    Some(included.map(|(class, _)| class.as_str()).collect())
}

/// The answers with their true label and group, and the fold of each if there are `folds`.
pub(crate) fn write_labelled(
    out: Output,
    predictions: &LabelledPredictions,
    folds: Option<&[String]>,
) -> Result<()> {
    let columns = 2 + usize::from(folds.is_some());
    let mut table = AnswerTable::new(
        out,
        false,
        &predictions.classes,
        &["label", "group", "fold"][..columns],
    )?;
    for (row, id) in predictions.ids.iter().enumerate() {
        let label = &predictions.classes[predictions.labels[row]];
        let extra = [
            label.as_str(),
            &predictions.groups[row],
            folds.map_or("", |folds| &folds[row]),
        ];
        let sample = Some(predictions.samples[row].as_str());
        table.write(&Answer {
            id,
            sample,
            status: "ok",
            result: Some((&predictions.result, row)),
            extra: &extra[..columns],
        })?;
    }
    table.finish()
}

/// The probabilities behind each answer: of every member, or of every MC dropout pass.
pub(crate) struct DrawTable(Output);

impl DrawTable {
    /// `unit` names the column that numbers the draws, from 1.
    pub fn new(mut out: Output, unit: &str, classes: &[String]) -> Result<Self> {
        let mut header = CsvRows::new();
        probability_columns(classes)
            .fold(header.text("id").text(unit), |header, name| {
                header.text(&name)
            })
            .end_row();
        out.write_all(header.as_bytes())?;
        Ok(Self(out))
    }

    pub fn write(&mut self, answer: &Answer) -> Result<()> {
        let Some((result, row)) = answer.result else {
            return Ok(());
        };
        let draws: Vec<ArrayView2<f64>> = match &result.details {
            Details::Ensemble { members, .. } => {
                members.iter().map(|member| member.view()).collect()
            }
            Details::McDropout {
                per_pass: Some(passes),
                ..
            } => passes.outer_iter().collect(),
            _ => Vec::new(),
        };
        let mut lines = CsvRows::new();
        for (number, draw) in (1..).zip(draws) {
            draw.row(row)
                .iter()
                .fold(lines.text(answer.id).integer(number), |line, &p| {
                    line.number(p)
                })
                .end_row();
        }
        Ok(self.0.write_all(lines.as_bytes())?)
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}
