//! Probabilities that a model is to answer for.

use std::path::PathBuf;

use ferulic_labels::{LabelOptions, LabelRules};
use ferulic_spectra::{Error, Result};
use ferulic_tables::{counted, name_some};
use ndarray::{Array2, Axis};

use crate::block::{Block, Blocks, side_by_side};
use crate::doubts;
use crate::input::Input;
use crate::options::GivenOptions;

/// One row for each id of a table of probabilities, in its order.
#[derive(Clone, Debug)]
pub struct Unlabelled {
    /// Row numbers from 0, if the table has none.
    pub ids: Vec<String>,
    /// Each row's sample, where it is known.
    pub samples: Vec<Option<String>>,
    /// Each row's species, where the model depends on it and it is known.
    pub species: Vec<Option<String>>,
    /// `[rows, the classes of one target after another]`, with NaN where a row has none for a target.
    pub probabilities: Array2<f64>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// Reads tables of probabilities for a model with these `rules` and the `classes` of each target.
/// The conditions among `options` select rows.
pub fn read(
    paths: &[PathBuf],
    given: &GivenOptions,
    options: &LabelOptions,
    rules: &LabelRules,
    classes: &[Vec<String>],
) -> Result<Unlabelled> {
    if classes.len() != rules.targets.len().max(1) {
        return Err(Error::Invalid(
            "give the classes of each of the model's targets".into(),
        ));
    }
    let input = Input::open(paths, given, options, Some(rules))?;
    if let Some(name) = options
        .target_column
        .as_ref()
        .filter(|_| !input.is_long() && options.sheet.is_none())
    {
        return Err(input.lacks(name));
    }
    // A map renames the table's classes, so it has its use here.
    let rules = rules.overridden_by(options)?;
    let mut options = input.options.clone();
    options.map.clear();
    let (described, tests) = input.scored().describe(&options, &rules)?;
    let (subjects, mut warnings) = (described.ids.len(), described.notes);
    warnings.extend(input.table.warnings.iter().cloned());
    let finder = Blocks {
        input: &input,
        rules: &rules,
        tests: &tests,
        subjects,
    };
    let (mut blocks, mut unscored) = (Vec::new(), Vec::new());
    let (mut is_scored, mut is_for_model) =
        (false, vec![!input.is_long() || !rules.is_panel(); subjects]);
    for (place, known) in classes.iter().enumerate() {
        let name = rules.targets.get(place).map(String::as_str);
        tests
            .of(name)
            .iter()
            .for_each(|&(_, subject)| is_for_model[subject] = true);
        blocks.push(match finder.of(place, known, &mut warnings)? {
            Some(block) => {
                is_scored = true;
                block
            }
            None if place == 0 && rules.by_species.is_some() => {
                Block::certain(known, described.species.iter().map(Option::as_deref))
            }
            None => {
                unscored.extend(name);
                Block::empty(subjects, known)
            }
        });
    }
    if !is_scored {
        return Err(doubts::nothing_scored(&input, &rules));
    }
    if !unscored.is_empty() {
        warnings.push(format!(
            "warning: targets have no probabilities: {}",
            name_some(unscored)
        ));
    }
    let kept = Vec::from_iter((0..subjects).filter(|&it| is_for_model[it]));
    if kept.len() < subjects {
        let ids = counted(subjects - kept.len(), "id", "ids");
        warnings.push(format!(
            "left out {ids} with no row for any of the model's targets"
        ));
    }
    Ok(Unlabelled {
        ids: those(described.ids, &is_for_model),
        samples: those(described.samples, &is_for_model),
        species: those(described.species, &is_for_model),
        probabilities: side_by_side(&blocks).select(Axis(0), &kept),
        warnings,
    })
}

fn those<T>(items: Vec<T>, stays: &[bool]) -> Vec<T> {
    let pairs = items.into_iter().zip(stays);
    pairs
        .filter_map(|(item, stays)| stays.then_some(item))
        .collect()
}
