//! Confirming and monitoring, as the JSON that the command line prints.

use std::path::{Path, PathBuf};

use ferulic_journal::{ConfirmOptions, Journal, MonitorOptions};
use ferulic_labels::{DateOrder, Intermediate};
use ferulic_pipeline::Pipeline;
use ferulic_report::Report;
use pyo3::prelude::*;
use serde::Deserialize;

use crate::worker::{self, Refusal};

/// The keyword arguments of `ferulic.confirm`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Request {
    label: Vec<String>,
    id: Option<String>,
    id_pattern: Option<String>,
    sample: Option<String>,
    group: Option<String>,
    map: Vec<(String, String)>,
    intermediate: Option<Intermediate>,
    r#where: Vec<String>,
    target_column: Option<String>,
    species_column: Option<String>,
    breakpoints: Option<PathBuf>,
    date_order: Option<String>,
    encoding: Option<String>,
    model: Option<String>,
    run: Option<String>,
    date: Option<String>,
    run_column: Option<String>,
    date_column: Option<String>,
    every_run: bool,
    withdraw: bool,
}

impl Request {
    fn options(self, sheet: PathBuf) -> Result<ConfirmOptions, Refusal> {
        let mut options = ConfirmOptions::default();
        let labels = &mut options.labels;
        (labels.sheet, labels.labels) = (Some(sheet), self.label);
        (labels.id, labels.id_pattern) = (self.id, self.id_pattern);
        (labels.sample, labels.group) = (self.sample, self.group);
        (labels.map, labels.intermediate) = (self.map, self.intermediate);
        (labels.target_column, labels.species_column) = (self.target_column, self.species_column);
        labels.breakpoints = self.breakpoints;
        for condition in self.r#where {
            labels.filters.push(condition.parse()?);
        }
        labels.date_order = match self.date_order.as_deref() {
            None => None,
            Some("dmy") => Some(DateOrder::DayFirst),
            Some("mdy") => Some(DateOrder::MonthFirst),
            Some("ymd") => Some(DateOrder::YearFirst),
            Some(other) => {
                return Err(
                    format!("date_order must be 'dmy', 'mdy' or 'ymd', not {other:?}").into(),
                );
            }
        };
        if let Some(name) = self.encoding {
            options.encoding = name.parse()?;
        }
        options.model = self.model.map(model_named);
        (options.run, options.run_column) = (self.run, self.run_column);
        (options.date, options.date_column) = (self.date, self.date_column);
        (options.every_run, options.withdraw) = (self.every_run, self.withdraw);
        Ok(options)
    }
}

fn model_named(name: String) -> String {
    Pipeline::fingerprint_of_file(Path::new(&name)).unwrap_or(name)
}

#[pyfunction]
pub(crate) fn confirm(
    py: Python<'_>,
    journal: PathBuf,
    sheet: PathBuf,
    request: String,
) -> PyResult<String> {
    worker::run(py, move |_| {
        let options = serde_json::from_str::<Request>(&request)?.options(sheet)?;
        Ok(serde_json::to_string(
            &Journal::open(journal)?.confirm(&options)?,
        )?)
    })
}

/// The JSON, and the page if one is wanted.
#[pyfunction]
pub(crate) fn monitor(
    py: Python<'_>,
    journal: PathBuf,
    model: Option<String>,
    since: Option<String>,
    wants_page: bool,
) -> PyResult<(String, Option<String>)> {
    worker::run(py, move |_| {
        let mut options = MonitorOptions::default();
        (options.model, options.since) = (model.map(model_named), since);
        let monitoring = Journal::open(&journal)?.monitor(&options)?;
        let page = wants_page.then(|| {
            let name = journal.file_name().unwrap_or_default().to_string_lossy();
            let mut page = Report::new("Monitoring", &name);
            page.add_monitoring(&monitoring);
            page.html()
        });
        Ok((monitoring.to_json().to_string(), page))
    })
}
