//! Classes that are likely to be slips.

use std::collections::{BTreeMap, HashSet};

use crate::spelling::Phenotype;

/// A class with fewer samples cannot be in each of five folds.
const FEWEST_SAMPLES: usize = 5;
const CLASSES_LISTED: usize = 8;

/// Names tiny classes, strangers among `S` and `R`, and measurements that were taken for classes.
pub(crate) fn class_notes(labels: &[String], samples: &[String]) -> Vec<String> {
    let mut classes: BTreeMap<&str, HashSet<&str>> = BTreeMap::new();
    let pairs = labels.iter().zip(samples);
    for (label, sample) in pairs.filter(|(label, _)| !label.is_empty()) {
        classes.entry(label).or_default().insert(sample);
    }
    let has = |phenotype| {
        classes
            .keys()
            .any(|class| Phenotype::of(class) == Some(phenotype))
    };
    let is_susceptibility = has(Phenotype::Susceptible) && has(Phenotype::Resistant);
    let describe = |doubtful: &dyn Fn(&str, usize) -> bool| {
        let mut found = classes
            .iter()
            .filter(|(class, samples)| doubtful(class, samples.len()));
        let first = found.by_ref().take(CLASSES_LISTED);
        let listed =
            Vec::from_iter(first.map(|(class, samples)| format!("{class:?} ({})", samples.len())));
        match found.count() {
            0 => (!listed.is_empty()).then(|| listed.join(", ")),
            rest => Some(format!("{} and {rest} more", listed.join(", "))),
        }
    };
    let is_stranger = |class: &str| is_susceptibility && Phenotype::of(class).is_none();
    let strangers = describe(&|class, _| is_stranger(class)).map(|listed| {
        format!("other classes stand among S and R, with these numbers of samples: {listed}; the option `map` LABEL= leaves one out")
    });
    let tiny = describe(&|class, samples| !is_stranger(class) && samples < FEWEST_SAMPLES).map(|listed| {
        format!("classes with fewer than {FEWEST_SAMPLES} samples: {listed}; the option `map` FROM=TO merges one into another")
    });
    let are_mics = look_like_mics(&Vec::from_iter(classes.keys().copied()));
    let mics = describe(&|_, _| are_mics).map(|listed| {
        format!("the labels look like MICs, and each is taken for a class of its own, in no order: {listed}; read them as S, I and R with the option `breakpoints` or the option `map`")
    });
    mics.into_iter().chain(strangers).chain(tiny).collect()
}

/// Whether all `classes` are concentrations, and some are censored or all are doubling dilutions.
pub(crate) fn look_like_mics(classes: &[&str]) -> bool {
    const SIGNS: [char; 5] = ['<', '>', '=', '≤', '≥'];
    let concentration = |class: &&str| {
        // `8/4` is a combination of drugs, and a unit may follow.
        let number = class
            .trim_start_matches(SIGNS)
            .trim_start()
            .split(['/', ' '])
            .next()?;
        number.replace(',', ".").parse::<f64>().ok()
    };
    let Some(values) = classes
        .iter()
        .map(concentration)
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    // 0.12 and 0.06 are 0.125 and 0.0625, rounded.
    let is_dilution = |value: &f64| (value.log2() - value.log2().round()).abs() < 0.1;
    classes.iter().any(|class| class.starts_with(SIGNS))
        || values.iter().all(is_dilution)
            && values.iter().any(|&value| !(1.0..=2.0).contains(&value))
}
