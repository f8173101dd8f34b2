//! The sample and the group of each spectrum.

use std::collections::BTreeSet;

use ferulic_spectra::{Dataset, Result};
use ferulic_tables::{counted, name_some};

use crate::columns::Columns;
use crate::options::LabelOptions;

/// The name that a spectrum keeps where a column has nothing for it. A bare number could be
/// another sample's or group's in that column.
pub(crate) fn beside_a_column(own: &str) -> String {
    match own.parse::<u64>() {
        Ok(_) => format!("id {own}"),
        Err(_) => own.to_owned(),
    }
}

/// Each spectrum's cell in the column `name`, or where that is missing, its `own` sample.
pub(crate) fn cells_or<'a>(
    columns: &Columns,
    name: &str,
    rows_and_own: impl Iterator<Item = (usize, &'a str)>,
    what: &str,
    notes: &mut Vec<String>,
) -> Vec<String> {
    let mut gaps = 0;
    let cell = |(row, own)| match columns.cell(Some(name), row) {
        Some(cell) => cell.to_owned(),
        None => {
            gaps += 1;
            beside_a_column(own)
        }
    };
    let cells = rows_and_own.map(cell).collect();
    if gaps > 0 {
        let gaps = counted(gaps, "spectrum has", "spectra have");
        notes.push(format!(
            "{gaps} nothing in column {name:?}, and so the default {what}"
        ));
    }
    cells
}

/// Gives `dataset` the groups that `options` name, or else those that `kin` implies. `rows` are
/// its spectra's among the `columns`.
pub(crate) fn with_groups(
    dataset: Dataset,
    rows: &[usize],
    kin: Vec<String>,
    columns: &Columns,
    options: &LabelOptions,
    notes: &mut Vec<String>,
) -> Result<Dataset> {
    let Some(name) = &options.group else {
        return dataset.with_implied_groups(kin);
    };
    let own = rows
        .iter()
        .copied()
        .zip(dataset.samples().iter().map(String::as_str));
    let named = cells_or(columns, name, own, "group", notes);
    let dataset = dataset.with_groups(named.clone())?;
    let changed = named
        .iter()
        .zip(dataset.groups())
        .filter(|(before, after)| before != after);
    let merged: BTreeSet<&String> = changed.map(|(before, _)| before).collect();
    if !merged.is_empty() {
        notes.push(format!(
            "groups were merged with others that hold the same sample: {}",
            name_some(merged)
        ));
    }
    Ok(dataset)
}
