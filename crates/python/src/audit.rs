//! An audit, as the JSON that the command line prints.

use ferulic_audit::{Audit, AuditOptions};
use ferulic_labels::Omitted;
use ferulic_spectra::Status;
use pyo3::prelude::*;

use crate::data::Labelled;
use crate::worker;

/// `by` has each column's name and cells, and `unusable` the id and status of each spectrum that has no row.
#[pyfunction]
pub(crate) fn audit(
    py: Python<'_>,
    data: Labelled,
    by: Vec<(String, Vec<String>)>,
    unusable: Vec<(String, String)>,
    options: String,
) -> PyResult<String> {
    worker::run(py, move |_| {
        let mut options: AuditOptions = serde_json::from_str(&options)?;
        let (mut dataset, rules) = data.read(None)?;
        for (name, cells) in by {
            dataset = dataset.with_column(&name, cells)?;
            options.by.push(name);
        }
        let omit = |(id, status): (String, String)| Omitted {
            place: dataset.len(),
            id,
            status: match status.strip_prefix("damaged: ") {
                Some(reason) => Status::Damaged(reason.into()),
                None => Status::NoSignal,
            },
        };
        let omitted = Vec::from_iter(unusable.into_iter().map(omit));
        let audit = Audit::new(&dataset, &rules, &omitted, &options)?;
        Ok(serde_json::to_string(&audit)?)
    })
}
