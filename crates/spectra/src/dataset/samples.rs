//! The sample and the group of each spectrum that was loaded.

use ferulic_tables::name_some;

use super::load::Kept;
use crate::LabelOptions;
use crate::labels::{Columns, close_groups, counted, unify};

/// From the columns that `options` name, and where those are silent, from the join.
pub(super) fn samples_and_groups(
    kept: &[Kept],
    columns: &Columns,
    options: &LabelOptions,
    notes: &mut Vec<String>,
) -> (Vec<String>, Vec<String>) {
    let mut cells_or = |name: &Option<String>,
                        what: &str,
                        defaults: &mut dyn Iterator<Item = &String>|
     -> Vec<String> {
        let cells: Vec<_> = kept
            .iter()
            .map(|one| columns.cell(name.as_deref(), one.row))
            .collect();
        if let (Some(name), gaps @ 1..) = (name, cells.iter().filter(|cell| cell.is_none()).count())
        {
            let gaps = counted(gaps, "spectrum has", "spectra have");
            notes.push(format!(
                "{gaps} nothing in column {name:?}, and so the default {what}"
            ));
        }
        cells
            .into_iter()
            .zip(defaults)
            .map(|(cell, default)| cell.unwrap_or(default).to_owned())
            .collect()
    };
    let samples = cells_or(
        &options.sample,
        "sample",
        &mut kept.iter().map(|one| &one.sample),
    );
    let mut groups = cells_or(&options.group, "group", &mut samples.iter());
    let Some(name) = &options.group else {
        let kin: Vec<String> = kept.iter().map(|one| one.kin.clone()).collect();
        close_groups(&mut groups, &[&kin]);
        return (samples, groups);
    };
    let named = groups
        .iter_mut()
        .zip(kept)
        .filter(|(_, one)| columns.cell(Some(name), one.row).is_some());
    let respelled = unify(named.map(|(group, _)| group));
    let merged = close_groups(&mut groups, &[&samples]);
    if !respelled.is_empty() {
        let names = name_some(respelled.iter().map(|(from, _)| from));
        notes.push(format!(
            "groups were merged with others that differ only in letter case or spaces: {names}"
        ));
    }
    if !merged.is_empty() {
        notes.push(format!(
            "groups were merged with others that hold the same sample: {}",
            name_some(merged)
        ));
    }
    (samples, groups)
}
