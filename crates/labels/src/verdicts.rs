//! Which rows are selected, and the class of each.

use std::collections::{BTreeMap, BTreeSet};

use ferulic_spectra::{Error, Result};
use ferulic_tables::{advice, counted, name_some, same_name, unify};

use crate::columns::{Columns, respellings};
use crate::options::LabelOptions;
use crate::rules::LabelRules;
use crate::spelling::{Phenotype, label_key, same_label};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Class(String),
    MissingLabel,
    /// Of another species, or failing a condition.
    NotSelected,
}

/// A verdict for each row of some [`Columns`].
pub(crate) struct Verdicts {
    pub(crate) rows: Vec<Verdict>,
    pub(crate) notes: Vec<String>,
}

impl Verdicts {
    pub(crate) fn new(
        columns: &Columns,
        label: &str,
        options: &LabelOptions,
        rules: &LabelRules,
    ) -> Result<Self> {
        let mut notes = Vec::new();
        let selected = select(columns, options, rules, &mut notes)?;
        let cells = columns.get(label)?.cells();
        let in_use = || {
            (0..cells.len())
                .filter(|&row| selected[row])
                .map(|row| cells[row].as_str())
        };
        let labels: BTreeSet<&str> = in_use().collect();
        if rules.intermediate.is_none() && has_open_intermediate(&labels, rules) {
            let count = in_use()
                .filter(|cell| Phenotype::of(cell) == Some(Phenotype::Intermediate))
                .count();
            return Err(Error::Invalid(format!(
                "{}: column {label:?} has I among S and R, in {}; say what it means with \
                 the option `intermediate` resistant, susceptible, drop or keep",
                columns.origin(),
                counted(count, "row", "rows")
            )));
        }
        for (from, _) in options
            .map
            .iter()
            .filter(|(from, _)| !labels.iter().any(|cell| same_label(cell, from)))
        {
            notes.push(format!(
                "no label is {from:?}, so the option `map` does nothing to it; {}",
                advice(from, labels.iter().copied())
            ));
        }

        let class_of = |cell| rules.class_of(cell, &labels);
        let classes: BTreeMap<&str, _> =
            labels.iter().map(|&cell| (cell, class_of(cell))).collect();
        let spellings = settled_spellings(classes.values().flatten().copied().collect(), rules);
        let verdict =
            |(cell, &selected): (&String, &bool)| match selected.then(|| classes[cell.as_str()]) {
                Some(Some(class)) => Verdict::Class(class.to_owned()),
                Some(None) => Verdict::MissingLabel,
                None => Verdict::NotSelected,
            };
        let mut rows: Vec<Verdict> = cells.iter().zip(&selected).map(verdict).collect();
        let mut free = Vec::new();
        for row in &mut rows {
            let Verdict::Class(class) = row else { continue };
            match spellings.get(class.as_str()) {
                Some(&settled) => settled.clone_into(class),
                None => free.push(class),
            }
        }
        let words = spellings.iter().filter(|(from, to)| !same_name(from, to));
        let words = words.map(|(from, to)| (from.to_string(), to.to_string()));
        let respelled: Vec<_> = words.chain(unify(free, label_key)).collect();
        notes.extend(respellings("labels", &respelled));
        Ok(Self { rows, notes })
    }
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
fn has_open_intermediate(labels: &BTreeSet<&str>, rules: &LabelRules) -> bool {
    let phenotypes = || {
        labels
            .iter()
            .filter_map(|&label| Some((label, Phenotype::of(label)?)))
    };
    phenotypes()
        .any(|(label, found)| found == Phenotype::Intermediate && rules.mapped(label).is_none())
        && phenotypes().any(|(_, found)| found != Phenotype::Intermediate)
}

fn select(
    columns: &Columns,
    options: &LabelOptions,
    rules: &LabelRules,
    notes: &mut Vec<String>,
) -> Result<Vec<bool>> {
    let origin = columns.origin();
    let mut selected = vec![true; columns.len()];
    if let Some(name) = rules.selected_species_column() {
        match columns.find(name).map(|column| column.cells()) {
            Some(cells) => {
                let known = distinct(cells);
                if let Some(absent) = options.species.iter().find(|one| !known.iter().any(|cell| same_name(cell, one))) {
                    let advice = advice(absent, known);
                    return Err(Error::Invalid(format!("{origin}: no row has the species {absent:?}; {advice}")));
                }
                selected = cells.iter().map(|cell| rules.admits(cell)).collect();
            }
            None => notes.push(format!(
                "the model is for {}, but {origin} has no column {name:?}, so every row is taken to be that",
                name_some(&rules.species)
            )),
        }
    }
    for filter in &options.filters {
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
    cells.iter().map(String::as_str).collect()
}
