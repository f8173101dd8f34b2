//! Which rows are selected, and the class of each.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use ferulic_tables::{name_some, same_name};

use super::columns::advice;
use super::filter::is_value;
use super::spelling::Phenotype;
use super::{Columns, LabelOptions, LabelRules, counted, unify};
use crate::{Error, Result};

/// A class with fewer samples cannot be in each of five folds.
const FEWEST_SAMPLES: usize = 5;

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
        let cells = columns.get(label)?;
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
                 --intermediate resistant, susceptible, drop or keep",
                columns.origin(),
                counted(count, "row", "rows")
            )));
        }
        for (from, _) in options
            .map
            .iter()
            .filter(|(from, _)| !labels.iter().any(|cell| is_value(cell, from)))
        {
            notes.push(format!(
                "no label is {from:?}, so its --map does nothing; {}",
                advice(from, labels.iter().copied())
            ));
        }

        let class_of = |cell| rules.class_of(cell, &labels).map(str::to_owned);
        let classes: BTreeMap<&str, _> =
            labels.iter().map(|&cell| (cell, class_of(cell))).collect();
        let verdict = |(cell, &selected): (&String, &bool)| match selected {
            true => classes[cell.as_str()]
                .clone()
                .map_or(Verdict::MissingLabel, Verdict::Class),
            false => Verdict::NotSelected,
        };
        let mut rows: Vec<Verdict> = cells.iter().zip(&selected).map(verdict).collect();
        // A class that the user has spelled out in a map keeps that spelling.
        let targets: Vec<&str> = rules.map.iter().map(|(_, to)| to.as_str()).collect();
        let only_phenotypes = classes
            .values()
            .flatten()
            .all(|class| Phenotype::of(class).is_some());
        let mut free = Vec::new();
        for row in &mut rows {
            let Verdict::Class(class) = row else { continue };
            if targets.contains(&class.as_str()) {
                continue;
            }
            match targets
                .iter()
                .find(|target| target.eq_ignore_ascii_case(class))
            {
                Some(&target) => target.clone_into(class),
                None if only_phenotypes && class.len() == 1 => class.make_ascii_uppercase(),
                None => free.push(class),
            }
        }
        let respelled = unify(free).into_iter();
        notes.extend(respelled.map(|(from, to)| format!("the label {from:?} was read as {to:?}")));
        Ok(Self { rows, notes })
    }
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
        match columns.find(name) {
            Some(cells) => {
                let known = distinct(cells);
                if let Some(absent) = options.species.iter().find(|one| !known.iter().any(|cell| same_name(cell, one))) {
                    let advice = advice(absent, known.into_iter());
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
        let cells = columns.get(filter.column())?;
        let passed = filter.select(cells, options.date_order).map_err(|bad| {
            Error::Invalid(format!(
                "{}: in column {:?}, {}",
                columns.place(bad.row),
                filter.column(),
                bad.problem
            ))
        })?;
        let known = distinct(cells);
        let is_unknown = |value: &&str| {
            // A number or a period need not be any cell's very text.
            let is_period = value.chars().all(|c| c.is_ascii_digit() || c == '-');
            !is_period
                && value.parse::<f64>().is_err()
                && !known.iter().any(|cell| is_value(cell, value))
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

/// Names the classes that are likely to be slips: tiny ones, and strangers among `S` and `R`.
pub(crate) fn class_notes(labels: &[String], samples: &[String]) -> Vec<String> {
    let mut classes: BTreeMap<&str, HashSet<&str>> = BTreeMap::new();
    for (label, sample) in labels.iter().zip(samples) {
        classes.entry(label).or_default().insert(sample);
    }
    let has = |phenotype| {
        classes
            .keys()
            .any(|class| Phenotype::of(class) == Some(phenotype))
    };
    let is_susceptibility = has(Phenotype::Susceptible) && has(Phenotype::Resistant);
    let describe = |doubtful: &dyn Fn(&str, usize) -> bool| {
        let found = classes
            .iter()
            .filter(|(class, samples)| doubtful(class, samples.len()));
        let listed: Vec<String> = found
            .map(|(class, samples)| format!("{class:?} ({})", samples.len()))
            .collect();
        (!listed.is_empty()).then(|| listed.join(", "))
    };
    let is_stranger = |class: &str| is_susceptibility && Phenotype::of(class).is_none();
    let strangers = describe(&|class, _| is_stranger(class)).map(|listed| {
        format!("other classes stand among S and R, with these numbers of samples: {listed}; --map LABEL= leaves one out")
    });
    let tiny = describe(&|class, samples| !is_stranger(class) && samples < FEWEST_SAMPLES).map(|listed| {
        format!("classes with fewer than {FEWEST_SAMPLES} samples: {listed}; --map FROM=TO merges one into another")
    });
    strangers.into_iter().chain(tiny).collect()
}
