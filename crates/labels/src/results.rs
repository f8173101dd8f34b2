//! From the cells of one target to its classes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ferulic_tables::{same_name, unify};

use crate::columns::respellings;
use crate::options::Intermediate;
use crate::rules::LabelRules;
use crate::spelling::{Phenotype, is_missing_label, label_key, same_label};

/// How often each distinct cell occurs.
pub(crate) type Tally<'a> = BTreeMap<&'a str, usize>;

pub(crate) fn tally<'a>(cells: impl IntoIterator<Item = &'a str>) -> Tally<'a> {
    let mut counts = HashMap::new();
    for cell in cells {
        *counts.entry(cell).or_insert(0) += 1;
    }
    counts.into_iter().collect()
}

/// How far some cells are results of a susceptibility test, once they are mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    Unlike,
    /// There are no labels at all.
    Empty,
    /// Most are, and they are not all one letter.
    Most,
    /// All but a few slips are.
    All,
}

impl Likeness {
    pub(crate) fn of(cells: &Tally, rules: &LabelRules) -> Self {
        let (mut counts, mut labelled) = ([0; 3], 0);
        for (&cell, count) in cells {
            let class = match rules.mapped(cell) {
                Some("") => continue,
                None if is_missing_label(cell) => continue,
                mapped => mapped.unwrap_or(cell),
            };
            labelled += count;
            if let Some(phenotype) = Phenotype::of(class) {
                counts[phenotype as usize] += count;
            }
        }
        let results: usize = counts.iter().sum();
        let kinds = counts.iter().filter(|&&count| count > 0).count();
        // Among other labels, `I` alone is a numeral.
        let is_numeral = counts[Phenotype::Intermediate as usize] == results && results < labelled;
        match labelled {
            0 => Self::Empty,
            _ if 10 * results >= 9 * labelled && !is_numeral => Self::All,
            _ if 2 * results > labelled && kinds > 1 => Self::Most,
            _ => Self::Unlike,
        }
    }
}

/// The letter of a result in a panel, with `I` read by the rules. `Err` holds any other label.
pub(crate) fn letter_of<'a>(
    cell: &'a str,
    rules: &'a LabelRules,
) -> Result<Option<&'static str>, &'a str> {
    let Some(class) = rules.class_of(cell, &BTreeSet::new()) else {
        return Ok(None);
    };
    Ok(match (Phenotype::of(class), rules.intermediate) {
        (None, _) => return Err(class),
        // A map may have made it, as from `SDD`.
        (Some(Phenotype::Intermediate), Some(Intermediate::Resistant) | None) => Some("R"),
        (Some(Phenotype::Intermediate), Some(Intermediate::Susceptible)) => Some("S"),
        (Some(Phenotype::Intermediate), Some(Intermediate::Drop)) => None,
        (Some(phenotype), _) => Some(phenotype.letter()),
    })
}

/// The class of each distinct cell that has one, and a note of spellings that were merged.
pub(crate) fn own_classes<'a>(
    cells: &Tally<'a>,
    rules: &LabelRules,
) -> (HashMap<&'a str, String>, Option<String>) {
    let labels: BTreeSet<&str> = cells.keys().copied().collect();
    let class_of = |&cell: &&'a str| Some((cell, rules.class_of(cell, &labels)?));
    let classes: Vec<(&str, &str)> = cells.keys().filter_map(class_of).collect();
    let settled = settled_spellings(classes.iter().map(|(_, class)| *class).collect(), rules);
    // The commonest spelling wins, so each stands here as often as it occurs.
    let (mut free, mut places) = (Vec::new(), HashMap::new());
    for &(cell, class) in classes.iter().filter(|(_, it)| !settled.contains_key(it)) {
        places.insert(cell, free.len());
        free.extend(std::iter::repeat_n(class.to_owned(), cells[cell]));
    }
    let words = settled.iter().filter(|(from, to)| !same_name(from, to));
    let words = words.map(|(from, to)| (from.to_string(), to.to_string()));
    let respelled: Vec<_> = words.chain(unify(&mut free, label_key)).collect();
    let spelled = |&(cell, class): &(&'a str, &str)| match settled.get(class) {
        Some(spelling) => (cell, spelling.to_string()),
        None => (cell, free[places[cell]].clone()),
    };
    let note = respellings("labels", &respelled);
    (classes.iter().map(spelled).collect(), note)
}

/// The spelling of each class that is not left to the majority: that which a map gives, else a
/// capital letter, where all are results of a susceptibility test and some are letters.
fn settled_spellings<'a>(
    classes: BTreeSet<&'a str>,
    rules: &'a LabelRules,
) -> BTreeMap<&'a str, &'a str> {
    let targets = || rules.map.iter().map(|(_, to)| to.as_str());
    let are_letters = classes.iter().all(|class| Phenotype::of(class).is_some())
        && classes.iter().any(|class| class.len() == 1);
    let settled = |class: &'a str| {
        let target = targets()
            .find(|&to| to == class)
            .or_else(|| targets().find(|to| same_label(to, class)));
        let letter = Phenotype::of(class)
            .filter(|_| are_letters)
            .map(Phenotype::letter);
        Some((class, target.or(letter)?))
    };
    classes.iter().copied().filter_map(settled).collect()
}

/// Whether `I` stands among `S` or `R`, and no map says what it is.
pub(crate) fn has_open_intermediate(labels: &Tally, rules: &LabelRules) -> bool {
    let phenotypes = || {
        labels
            .keys()
            .filter_map(|&label| Some((label, Phenotype::of(label)?)))
    };
    phenotypes()
        .any(|(label, found)| found == Phenotype::Intermediate && rules.mapped(label).is_none())
        && phenotypes().any(|(_, found)| found != Phenotype::Intermediate)
}
