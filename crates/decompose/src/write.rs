//! The table of results, as CSV or JSON.

use std::cell::Cell;
use std::io::{self, Write};

use ferulic_tables::CsvRows;
use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};

use crate::{Ensemble, Kind, Result, Row, Summary};

#[derive(serde::Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Text(&'a str),
    Number(f64),
    Empty,
}

impl Ensemble<'_> {
    /// Writes a CSV row for each sample, in bounded memory. `progress` is told of each batch done.
    pub fn write_csv(
        &self,
        mut output: impl Write,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Summary> {
        let (headings, mut header) = (self.headings(), CsvRows::new());
        headings
            .iter()
            .fold(&mut header, |header, heading| header.text(heading))
            .end_row();
        output.write_all(header.as_bytes())?;
        let format = |first: usize, rows: Vec<Row>| {
            let mut csv = CsvRows::new();
            for (sample, row) in (first..).zip(&rows) {
                self.fields(sample, row, headings.len(), |field| {
                    match field {
                        Field::Text(text) => csv.text(text),
                        Field::Number(number) => csv.number(number),
                        Field::Empty => csv.empty(),
                    };
                });
                csv.end_row();
            }
            progress(rows.len() as u64);
            csv
        };
        self.scan(format, |csv| output.write_all(csv.as_bytes()))
    }

    /// As [`write_csv`](Self::write_csv), but one JSON object of `rows` and their `summary`.
    pub fn write_json(
        &self,
        mut output: impl Write,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Summary> {
        let rows = JsonRows {
            ensemble: self,
            progress: &progress,
            outcome: Cell::new(None),
        };
        let mut json = serde_json::Serializer::new(&mut output);
        let mut object = json.serialize_map(None).map_err(io::Error::from)?;
        object
            .serialize_entry("rows", &rows)
            .map_err(io::Error::from)?;
        let summary = rows.outcome.take().expect("the rows were scanned")?;
        object
            .serialize_entry("summary", &summary)
            .map_err(io::Error::from)?;
        SerializeMap::end(object).map_err(io::Error::from)?;
        writeln!(output)?;
        Ok(summary)
    }

    fn headings(&self) -> Vec<String> {
        let mut headings = ["id", "status", "prediction", "total", "within", "between"]
            .map(String::from)
            .to_vec();
        for statistic in ["p", "sd", "range"] {
            headings.extend(
                self.classes()
                    .iter()
                    .map(|label| format!("{statistic}_{label}")),
            );
        }
        headings.extend(["vote", "vote_share", "margin", "flags"].map(String::from));
        let one_vs_rest = self
            .members
            .iter()
            .filter(|member| member.kind() == Kind::OneVsRest);
        headings.extend(one_vs_rest.map(|member| format!("sum_{}", member.name)));
        headings.extend(self.samples.groups.as_ref().map(|_| "group".to_owned()));
        headings
    }

    /// Gives a sample's `width` fields, in the order of the headings.
    fn fields(&self, sample: usize, row: &Row, width: usize, mut give: impl FnMut(Field)) {
        let group = self.samples.groups.as_ref().map(|groups| &groups[sample]);
        give(Field::Text(&self.id(sample)));
        match row {
            Err(status) => {
                give(Field::Text(&status.to_string()));
                (2..width - usize::from(group.is_some())).for_each(|_| give(Field::Empty));
            }
            Ok(scores) => {
                give(Field::Text("ok"));
                give(Field::Text(&self.classes()[scores.prediction]));
                for numbers in [
                    &[scores.total, scores.within, scores.between],
                    &scores.mean[..],
                    &scores.sd,
                    &scores.range,
                ] {
                    numbers
                        .iter()
                        .for_each(|&number| give(Field::Number(number)));
                }
                give(Field::Text(&self.classes()[scores.vote]));
                give(Field::Number(scores.vote_share));
                give(Field::Number(scores.margin));
                let flags = [
                    ("confidence_only", scores.confidence_only),
                    ("none_fits", scores.none_fits),
                    ("several_fit", scores.several_fit),
                ];
                let raised: Vec<&str> = flags
                    .into_iter()
                    .filter_map(|(flag, raised)| raised.then_some(flag))
                    .collect();
                give(Field::Text(&raised.join("|")));
                scores.sums.iter().for_each(|&sum| give(Field::Number(sum)));
            }
        }
        if let Some(group) = group {
            give(Field::Text(group));
        }
    }
}

/// An ensemble's rows, which are scored as they are serialised.
struct JsonRows<'a> {
    ensemble: &'a Ensemble<'a>,
    progress: &'a dyn Fn(u64),
    outcome: Cell<Option<Result<Summary>>>,
}

impl Serialize for JsonRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let (ensemble, headings) = (self.ensemble, &self.ensemble.headings());
        let (mut list, mut failure) = (serializer.serialize_seq(None)?, None);
        let deliver = |(first, rows): (usize, Vec<Row>)| {
            (self.progress)(rows.len() as u64);
            failure = (first..).zip(&rows).find_map(|(sample, row)| {
                list.serialize_element(&JsonRow {
                    ensemble,
                    headings,
                    sample,
                    row,
                })
                .err()
            });
            // Only stops the scan; the failure itself is returned below.
            failure
                .as_ref()
                .map_or(Ok(()), |_| Err(io::ErrorKind::Other.into()))
        };
        self.outcome
            .set(Some(ensemble.scan(|first, rows| (first, rows), deliver)));
        failure.map_or_else(|| list.end(), Err)
    }
}

struct JsonRow<'a> {
    ensemble: &'a Ensemble<'a>,
    headings: &'a [String],
    sample: usize,
    row: &'a Row,
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let (mut object, mut failure) = (serializer.serialize_map(None)?, None);
        let mut headings = self.headings.iter();
        self.ensemble
            .fields(self.sample, self.row, self.headings.len(), |field| {
                if let (Some(heading), None) = (headings.next(), &failure) {
                    failure = object.serialize_entry(heading, &field).err();
                }
            });
        failure.map_or_else(|| object.end(), Err)
    }
}

impl Summary {
    /// Writes [`by_group`](Self::by_group) as CSV.
    pub fn write_groups_csv(&self, mut output: impl Write) -> Result<()> {
        let mut csv = CsvRows::new();
        let headings = [
            "group",
            "n",
            "total",
            "within",
            "between",
            "unanimous_share",
            "prediction",
            "prediction_share",
        ];
        headings.into_iter().fold(&mut csv, CsvRows::text).end_row();
        for group in &self.by_group {
            csv.text(&group.name).integer(group.n as u64);
            csv.number(group.total)
                .number(group.within)
                .number(group.between)
                .number(group.unanimous_share);
            csv.text(&group.prediction)
                .number(group.prediction_share)
                .end_row();
        }
        Ok(output.write_all(csv.as_bytes())?)
    }
}
