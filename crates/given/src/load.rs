//! Probabilities with their labels.

use std::path::PathBuf;

use ferulic_labels::{LabelOptions, LabelRules, Labelled};
use ferulic_spectra::{Error, Result, Target};
use ferulic_tables::{counted, name_some};

use crate::block::{Block, Blocks, side_by_side};
use crate::doubts;
use crate::input::Input;
use crate::options::GivenOptions;

/// Reads tables of probabilities, end to end, and labels them from a sheet or their own columns.
///
/// With a `model`'s rules and the classes of each of its targets, the data set has just those
/// targets and classes, in their order. Rows are left out unless they have both a label and
/// probabilities for some target.
pub fn load(
    paths: &[PathBuf],
    given: &GivenOptions,
    options: &LabelOptions,
    model: Option<(&LabelRules, &[Vec<String>])>,
) -> Result<Labelled> {
    let (stored, classes) = model.unzip();
    let mut input = Input::open(paths, given, options, stored)?;
    input.expect_labels();
    let (mut labelled, tests) = input.scored().label(&input.options, stored)?;
    if let Some(classes) = classes {
        labelled = labelled.spelled_as(classes)?;
    }
    let Labelled {
        dataset,
        mut rules,
        mut notes,
        unusable,
        omitted,
    } = labelled;
    notes.extend(input.table.warnings.iter().cloned());
    let finder = Blocks {
        input: &input,
        rules: &rules,
        tests: &tests,
        subjects: dataset.len(),
    };
    let (mut targets, mut blocks, mut unscored) = (Vec::new(), Vec::new(), Vec::new());
    // Whether each row has probabilities, and whether it has a label to go with some.
    let (mut is_scored, mut is_usable) = (vec![false; dataset.len()], vec![false; dataset.len()]);
    let mut gaps = vec![0; dataset.len()];
    for (place, target) in dataset.targets().iter().enumerate() {
        let known = classes.map_or(target.classes(), |all| &all[place]);
        if let Some(label) = target.classes().iter().find(|it| !known.contains(it)) {
            return Err(Error::Invalid(format!(
                "the label {label:?} of {:?} is none of the model's classes, {}; rename it, or leave it out, with the option `map`",
                target.name().unwrap_or_default(),
                name_some(known)
            )));
        }
        let block = match finder.of(place, known, &mut notes)? {
            Some(block) => {
                for row in 0..dataset.len() {
                    let (has, is_labelled) = (block.has(row), target.label(row).is_some());
                    is_scored[row] |= has;
                    is_usable[row] |= has && is_labelled;
                    gaps[row] += usize::from(is_labelled && !has);
                }
                notes.extend(doubts::about(target, &block));
                block
            }
            None if place == 0 && rules.by_species.is_some() => {
                Block::certain(known, (0..dataset.len()).map(|row| target.label(row)))
            }
            None => {
                unscored.extend(target.name());
                match model {
                    Some(_) => Block::empty(dataset.len(), known),
                    None => continue,
                }
            }
        };
        targets.push(Target::clone(target).with_classes(block.classes.clone()));
        blocks.push(block);
    }
    if !is_scored.contains(&true) {
        return Err(doubts::nothing_scored(&input, &rules));
    }
    if !unscored.is_empty() {
        let left_out = if model.is_some() {
            ""
        } else {
            ", and were left out"
        };
        notes.push(format!(
            "warning: targets have no probabilities{left_out}: {}",
            name_some(unscored)
        ));
    }
    if model.is_none() {
        rules.scores = finder.remembered(&blocks);
        if rules.is_panel() {
            rules.targets =
                Vec::from_iter(targets.iter().filter_map(Target::name).map(str::to_owned));
            rules.target_column = rules.target_column.or(input.tests_heading());
        }
    }
    let mut dataset = dataset.with_probabilities(side_by_side(&blocks), targets)?;

    let (kept, others): (Vec<usize>, Vec<usize>) =
        (0..dataset.len()).partition(|&row| is_usable[row]);
    let gaps: usize = kept.iter().map(|&row| gaps[row]).sum();
    if gaps > 0 {
        notes.push(format!(
            "{} no probabilities",
            counted(gaps, "label has", "labels have")
        ));
    }
    if !others.is_empty() {
        let note = format!(
            "left out {} without probabilities for any label: {}",
            counted(others.len(), "row", "rows"),
            name_some(others.iter().map(|&row| &dataset.ids()[row]))
        );
        if kept.is_empty() {
            return Err(input.refusal(format!("no labelled row is left: {note}")));
        }
        notes.push(note);
        dataset = dataset.subset(&kept);
    }
    Ok(Labelled {
        dataset,
        rules,
        notes,
        omitted,
        unusable: unusable + is_scored.iter().filter(|is_scored| !**is_scored).count(),
    })
}
