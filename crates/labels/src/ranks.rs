//! The ranks above a target's classes, such as genus and family.

use std::collections::HashMap;

use ferulic_spectra::{Dataset, Error, Result};
use ferulic_tables::{is_missing, name_some, same_name};

use crate::rules::LabelRules;

/// The ranks, finest first from that of the classes themselves, and each class's name at each.
pub type Lineages = (Vec<String>, Vec<Vec<String>>);

pub(crate) fn is_genus(rank: &str) -> bool {
    same_name(rank, "genus")
}

fn first_word(label: &str) -> &str {
    let mut words = label.split(|c: char| c.is_whitespace() || c == '_' || c == '.');
    words.find(|word| !word.is_empty()).unwrap_or_default()
}

/// The lineages of the first target's classes, if `rules` have ranks. A name that no row gives is
/// empty, and a class with two parents is an error.
pub fn lineages(dataset: &Dataset, rules: &LabelRules) -> Result<Option<Lineages>> {
    if rules.ranks.is_empty() {
        return Ok(None);
    }
    let target = &dataset.targets()[0];
    let mut lineages = Vec::from_iter(target.classes().iter().map(|class| vec![class.clone()]));
    for rank in &rules.ranks {
        let mut parents: HashMap<&str, (&str, usize)> = HashMap::new();
        let cells = match dataset.column(rank) {
            Err(_) if is_genus(rank) => {
                let classes = target.classes().iter();
                parents.extend(classes.map(|class| (class.as_str(), (first_word(class), 0))));
                &[]
            }
            cells => cells?,
        };
        for (row, cell) in cells.iter().enumerate() {
            let Some(class) = target.label(row).filter(|_| !is_missing(cell)) else {
                continue;
            };
            let (parent, first) = *parents.entry(class).or_insert((cell, row));
            if parent != cell {
                let ids = dataset.ids();
                return Err(Error::Invalid(format!(
                    "the class {class:?} has two parents in column {rank:?}: {parent:?} for {:?} and {cell:?} for {:?}; correct one",
                    ids[first], ids[row]
                )));
            }
        }
        for lineage in &mut lineages {
            let parent = parents.get(lineage[0].as_str());
            lineage.push(parent.map_or("", |(name, _)| name).to_owned());
        }
    }
    let own = target.name().or(rules.label.as_deref()).unwrap_or("label");
    let ranks = [own.to_owned()].into_iter().chain(rules.ranks.clone());
    Ok(Some((ranks.collect(), lineages)))
}

/// Adds the genus where it is asked for and no column has it, and checks that the ranks make a tree.
pub(crate) fn with_ranks(
    mut dataset: Dataset,
    rules: &LabelRules,
    notes: &mut Vec<String>,
) -> Result<Dataset> {
    if let Some(genus) = rules.ranks.iter().find(|rank| is_genus(rank))
        && dataset.column(genus).is_err()
    {
        let classes = dataset.targets()[0].classes().iter();
        let short = Vec::from_iter(classes.filter(|class| first_word(class).chars().count() == 1));
        if !short.is_empty() {
            notes.push(format!(
                "warning: the genus is taken from each label's first word, and one letter may stand for several genera: {}; add a column {genus:?}",
                name_some(short)
            ));
        }
        let words = dataset
            .labels()
            .iter()
            .map(|label| first_word(label).to_owned());
        let words = words.collect();
        dataset = dataset.with_column(genus, words)?;
    }
    lineages(&dataset, rules)?;
    Ok(dataset)
}
