//! Whether there are enough groups for what a model is to promise.

use std::collections::{BTreeMap, HashSet};

use ferulic_answers::{
    Calibration, ConformalSettings, DecisionRule, DecisionSettings, Result, SetRule, Warning,
};
use ferulic_labels::{LabelRules, same_label};
use ferulic_spectra::{Dataset, Target};
use ferulic_tables::{counted, name_some};
use ndarray::Array2;
use serde::Serialize;

use crate::audit::{AuditOptions, name_in_panel};
use crate::shapes::sets;

/// A large panel has more than anyone would read.
const MOST_SHORTAGES: usize = 8;

/// One class, and what the promises take of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ClassSize {
    /// Its target, in a panel.
    pub target: Option<String>,
    /// The species that it is counted in, where each is calibrated by itself.
    pub species: Option<String>,
    /// Its label.
    pub class: String,
    /// The spectra that have it.
    pub spectra: usize,
    /// The groups that they are in.
    pub groups: usize,
    /// The groups that it takes, if something is promised of this class by itself.
    pub needed: Option<usize>,
    /// Whether it has fewer.
    pub too_small: bool,
}

/// Every class's size, and a sentence for each promise that cannot be kept.
#[derive(Default)]
pub(crate) struct Sizes {
    pub classes: Vec<ClassSize>,
    pub shortages: Vec<String>,
    /// On classes that have no promise of their own, and could not be given one.
    pub note: Option<String>,
}

impl Sizes {
    /// For a model that is calibrated as the default one is.
    pub fn new(
        dataset: &Dataset,
        rules: &LabelRules,
        groups: &[usize],
        options: &AuditOptions,
    ) -> Result<Self> {
        let count =
            |rows: &[usize]| HashSet::<usize>::from_iter(rows.iter().map(|&row| groups[row])).len();
        let all = Vec::from_iter(0..dataset.len());
        let needs = Needs {
            is_cross: count(&all) < Calibration::CROSS_BELOW_GROUPS,
        };
        let usual = (rules.is_panel() && !options.no_bounds).then(DecisionSettings::default);
        let bounds = options.bounds.clone().or(usual);
        let (for_sets, coverage) = (needs.of_sets(&options.sets)?, 1.0 - options.sets.alpha);
        let coverage = format!("coverage of {}%", (coverage * 1e8).round() / 1e6);

        let (mut sizes, mut has_bounds) = (Self::default(), false);
        for (place, target) in dataset.targets().iter().enumerate() {
            let resistant = bounds
                .as_ref()
                .and_then(|bounds| resistant_among(bounds, target));
            let for_bounds = match bounds.as_ref().zip(resistant) {
                Some((bounds, resistant)) => needs.of_bounds(bounds, resistant)?,
                None => Vec::new(),
            };
            has_bounds |= resistant.is_some();
            let name = name_in_panel(dataset, target);
            let species = |row| {
                dataset.targets()[0]
                    .label(row)
                    .filter(|_| place > 0 && rules.by_species.is_some())
            };
            let labelled = all.iter().filter(|&&row| target.label(row).is_some());
            for rows in sets(labelled.map(|&row| (row, species(row)))) {
                let species = species(rows[0]);
                let whose = [
                    name.map(|it| format!(" for {it:?}")),
                    species.map(|it| format!(" in {it:?}")),
                ];
                let whose: String = whose.into_iter().flatten().collect();
                let mut members = BTreeMap::<&str, Vec<usize>>::new();
                rows.iter()
                    .for_each(|&row| members.entry(&target.labels()[row]).or_default().push(row));
                let mut uncovered = Vec::new();
                for (code, class) in target.classes().iter().enumerate() {
                    let own = members.get(class.as_str()).map_or(&[][..], Vec::as_slice);
                    let (found, bound) = (count(own), for_bounds.get(code));
                    if let Some((errors, needed)) = bound.filter(|(_, needed)| found < *needed) {
                        sizes.shortages.push(format!(
                            "the bound on {errors} errors{whose} takes at least {needed} groups of class {class:?}, \
                             but there are {found}"
                        ));
                    }
                    let for_class = options.sets.per_class.then_some(for_sets);
                    uncovered.extend(for_class.filter(|&needed| found < needed).map(|_| class));
                    let needed = for_class.max(bound.map(|(_, needed)| *needed));
                    sizes.classes.push(ClassSize {
                        target: name.map(String::from),
                        species: species.map(String::from),
                        class: class.clone(),
                        spectra: own.len(),
                        groups: found,
                        needed,
                        too_small: needed.is_some_and(|needed| found < needed),
                    });
                }
                if !uncovered.is_empty() {
                    sizes.shortages.push(format!(
                        "{coverage} within each class{whose} takes at least {for_sets} groups of each, but these \
                         have fewer: {}",
                        name_some(uncovered)
                    ));
                } else if count(&rows) < for_sets {
                    sizes.shortages.push(format!(
                        "{coverage}{whose} takes at least {for_sets} groups, but there are {}",
                        count(&rows)
                    ));
                }
            }
        }
        if let Some(bounds) = options.bounds.as_ref().filter(|_| !has_bounds) {
            return Err(ferulic_answers::Error::ResistantClass {
                resistant: bounds.resistant.clone(),
                classes: dataset.targets()[0].classes().to_vec(),
            });
        }
        if let rest @ 2.. = sizes.shortages.len().saturating_sub(MOST_SHORTAGES) {
            sizes.shortages.truncate(MOST_SHORTAGES);
            sizes.shortages.push(format!(
                "{rest} more promises are short of groups, as the list of classes shows"
            ));
        }
        let small = sizes
            .classes
            .iter()
            .filter(|it| it.needed.is_none() && it.groups < for_sets);
        let small = Vec::from_iter(small.map(ClassSize::name));
        sizes.note = (!small.is_empty()).then(|| {
            format!(
                "{coverage} holds over all classes together. To hold within a class it would take {for_sets} groups, \
                 and {} fewer: {}",
                counted(small.len(), "class has", "classes have"),
                name_some(&small)
            )
        });
        Ok(sizes)
    }
}

impl ClassSize {
    /// With its target and species, if it has them.
    pub(crate) fn name(&self) -> String {
        let of = self.target.as_ref().map(|target| format!(" of {target}"));
        let within = self
            .species
            .as_ref()
            .map(|species| format!(" in {species}"));
        [Some(self.class.clone()), of, within]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// The place of the resistant class, if `target` has it and one other.
fn resistant_among(bounds: &DecisionSettings, target: &Target) -> Option<usize> {
    let place = target
        .classes()
        .iter()
        .position(|class| same_label(class, &bounds.resistant));
    place.filter(|_| target.classes().len() == 2)
}

/// The groups that promises take, which the rules themselves say when they are given none.
struct Needs {
    /// Whether all groups calibrate, or only a share of them.
    is_cross: bool,
}

impl Needs {
    fn nothing(&self, resistant: &str) -> Result<Calibration> {
        let classes = vec![resistant.to_owned(), String::new()];
        let nothing = Calibration::new(classes, Array2::zeros((0, 2)), Vec::new(), 0)?;
        match self.is_cross {
            true => nothing.with_folds(Vec::new(), 1),
            false => Ok(nothing),
        }
    }

    fn in_all(&self, calibrating: usize) -> usize {
        match self.is_cross {
            true => calibrating,
            false => (calibrating as f64 / Calibration::SPLIT_SHARE).ceil() as usize,
        }
    }

    fn of_sets(&self, settings: &ConformalSettings) -> Result<usize> {
        Ok(
            match SetRule::new(&self.nothing("R")?, settings)?.shortage() {
                Some(
                    Warning::TooFewGroups { needed, .. } | Warning::TooFewOfClasses { needed, .. },
                ) => self.in_all(*needed),
                _ => 0,
            },
        )
    }

    /// For each of two classes, the errors that it can suffer and the groups that their bound takes.
    fn of_bounds(
        &self,
        bounds: &DecisionSettings,
        resistant: usize,
    ) -> Result<Vec<(&'static str, usize)>> {
        let mut needs = Vec::new();
        for (errors, bound) in [("very major", bounds.very_major), ("major", bounds.major)] {
            let mut alone = bounds.clone();
            alone.very_major = bound;
            let rule = DecisionRule::referring_if_short(&self.nothing(&bounds.resistant)?, &alone)?;
            needs.push((
                errors,
                self.in_all(rule.shortage().map_or(0, |it| it.needed)),
            ));
        }
        needs.swap(0, resistant);
        Ok(needs)
    }
}
