//! The table of results, as CSV or JSON.

use std::io::Write;

use ferulic_tables::CsvRows;
use serde_json::{Map, Value};

use crate::{Ensemble, Kind, Result, Row, Summary};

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
        let headings = self.headings();
        output.write_all(b"{\"rows\":[")?;
        let format = |first: usize, rows: Vec<Row>| {
            let mut json = String::new();
            for (sample, row) in (first..).zip(&rows) {
                let mut values = Vec::new();
                self.fields(sample, row, headings.len(), |field| {
                    values.push(match field {
                        Field::Text(text) => Value::from(text),
                        Field::Number(number) => Value::from(number),
                        Field::Empty => Value::Null,
                    });
                });
                let object: Map<String, Value> = headings.iter().cloned().zip(values).collect();
                json += if sample == 0 { "\n" } else { ",\n" };
                json += &Value::Object(object).to_string();
            }
            progress(rows.len() as u64);
            json
        };
        let summary = self.scan(format, |json| output.write_all(json.as_bytes()))?;
        output.write_all(b"\n],\"summary\":")?;
        serde_json::to_writer(&mut output, &summary).map_err(std::io::Error::from)?;
        output.write_all(b"}\n")?;
        Ok(summary)
    }

    fn headings(&self) -> Vec<String> {
        let mut headings = ["id", "status", "prediction", "total", "within", "between"]
            .map(String::from)
            .to_vec();
        for statistic in ["p", "sd", "range"] {
            headings.extend(
                self.labels()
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
                give(Field::Text(&self.labels()[scores.prediction]));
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
                give(Field::Text(&self.labels()[scores.vote]));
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
