//! Which rows are in use.

use std::collections::{BTreeSet, HashSet};

use ferulic_spectra::{Error, Result};
use ferulic_tables::{advice, name_some, same_name};

use crate::columns::Columns;
use crate::filter::Filter;
use crate::options::LabelOptions;
use crate::rules::LabelRules;

/// Whether each row is of a species that the rules admit, and meets every condition.
pub(crate) fn select(
    columns: &Columns,
    options: &LabelOptions,
    rules: &LabelRules,
    notes: &mut Vec<String>,
) -> Result<Vec<bool>> {
    let origin = columns.origin();
    let mut selected = vec![true; columns.len()];
    if !rules.species.is_empty() {
        let name = rules.species_heading();
        match columns.find(name).map(|column| column.cells()) {
            Some(cells) => {
                let known = distinct(cells);
                if let Some(absent) = options.species.iter().find(|one| !known.iter().any(|cell| same_name(cell, one))) {
                    let advice = advice(absent, known);
                    return Err(Error::Invalid(format!("{origin}: no row has the species {absent:?}; {advice}")));
                }
                let admitted: HashSet<&str> = known.into_iter().filter(|cell| rules.admits(cell)).collect();
                selected = cells.iter().map(|cell| admitted.contains(cell.as_str())).collect();
            }
            None => notes.push(format!(
                "the model is for {}, but {origin} has no column {name:?}, so every row is taken to be that",
                name_some(&rules.species)
            )),
        }
    }
    let passed = meeting(columns, &options.filters, notes)?;
    Ok(selected.iter().zip(passed).map(|(&a, b)| a && b).collect())
}

/// Whether each row meets all of `filters`.
pub(crate) fn meeting(
    columns: &Columns,
    filters: &[Filter],
    notes: &mut Vec<String>,
) -> Result<Vec<bool>> {
    let (origin, mut selected) = (columns.origin(), vec![true; columns.len()]);
    for filter in filters {
        let column = columns.get(filter.column())?;
        filter.check_commas(column)?;
        let passed = filter.select(column).map_err(|bad| {
            Error::Invalid(format!(
                "{}: in column {:?}, {}",
                columns.place(bad.row),
                filter.column(),
                bad.problem
            ))
        })?;
        let known = distinct(column.cells());
        let is_unknown = |value: &&str| {
            // A number or a period need not be any cell's very text.
            let is_period = value.chars().all(|c| c.is_ascii_digit() || c == '-');
            !is_period
                && value.parse::<f64>().is_err()
                && !known.iter().any(|cell| same_name(cell, value))
        };
        let hint = filter.values().into_iter().find(is_unknown).map(|value| {
            format!(
                "no cell of column {:?} is {value:?}; {}",
                filter.column(),
                advice(value, known.iter().copied())
            )
        });
        if !passed.contains(&true) {
            let hint = hint.unwrap_or_else(|| format!("the column holds {}", name_some(&known)));
            return Err(Error::Invalid(format!(
                "{origin}: no row meets the condition {filter}: {hint}"
            )));
        }
        notes.extend(hint);
        selected
            .iter_mut()
            .zip(passed)
            .for_each(|(selected, passed)| *selected &= passed);
    }
    Ok(selected)
}

fn distinct(cells: &[String]) -> BTreeSet<&str> {
    HashSet::<&str>::from_iter(cells.iter().map(String::as_str))
        .into_iter()
        .collect()
}
