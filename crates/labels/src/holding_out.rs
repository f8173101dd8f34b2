//! Setting rows aside for a later test, so that nothing of their groups is trained on.

use ferulic_spectra::{Dataset, Error, Result};
use ferulic_tables::{counted, name_some};

use crate::{Filter, Grouping};

/// `dataset` without the rows that meet `condition` or share a group with one, and a note on that.
pub fn holding_out(dataset: &Dataset, condition: &Filter) -> Result<(Dataset, String)> {
    let column = dataset.find_column(condition.column())?;
    condition.check_commas(column)?;
    let meets = condition.select(column).map_err(|bad| {
        let (name, id) = (column.name(), &dataset.ids()[bad.row]);
        Error::Invalid(format!("column {name:?}, id {id:?}: {}", bad.problem))
    })?;
    let held_out = Vec::from_iter((0..dataset.len()).filter(|&row| meets[row]));
    if held_out.is_empty() {
        return Err(Error::Invalid(format!(
            "no labelled spectrum meets {condition}, so nothing would be held out"
        )));
    }
    let grouping = Grouping::of(dataset);
    let (kept, crossing) = grouping.apart_from(&held_out);
    if kept.is_empty() {
        return Err(Error::Invalid(format!(
            "every spectrum meets {condition}, or shares its group with one that does, so there is nothing to train on"
        )));
    }
    let mut note = format!(
        "held out {} with {condition}",
        counted(held_out.len(), "spectrum", "spectra")
    );
    if !crossing.is_empty() {
        let others = dataset.len() - held_out.len() - kept.len();
        note += &format!(
            ", and {others} more of the same groups ({})",
            name_some(crossing)
        );
    }
    Ok((dataset.subset(&kept), note))
}
