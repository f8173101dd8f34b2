//! The groups that splits, calibration and intervals keep whole: those named, joined wherever the
//! spectra themselves show that two rows are not independent.

use std::collections::HashMap;

use ferulic_spectra::Dataset;
use ferulic_tables::{counted, name_some};
use rayon::prelude::*;

use crate::replicates;

/// Each row's group. Identical spectra are always one group. Where the data set names neither
/// samples nor groups, so are likely replicates: joining too much only makes an estimate cautious.
#[derive(Clone, Debug)]
pub struct Grouping {
    codes: Vec<usize>,
    names: Vec<String>,
    lookalikes: Vec<usize>,
    is_guessed: bool,
    /// The data set's own number of groups, and the number once identical spectra are joined.
    counts: [usize; 2],
}

impl Grouping {
    /// Takes time in proportion to the rows. It depends on their order only in very large classes.
    pub fn of(dataset: &Dataset) -> Self {
        let (rows, originals) = (0..dataset.len(), originals(dataset));
        let mut first_rows = HashMap::new();
        let named = dataset.groups().iter().enumerate();
        let named: Vec<_> = named
            .map(|(row, name)| [*first_rows.entry(name).or_insert(row), row])
            .collect();
        let copies: Vec<_> = rows.clone().map(|row| [originals[row], row]).collect();
        let is_guessed = !dataset.has_named_groups();
        let guessed = match is_guessed {
            true => {
                let distinct: Vec<usize> = rows.filter(|&row| originals[row] == row).collect();
                replicates::links(dataset.features(), dataset.labels(), &distinct)
            }
            false => Vec::new(),
        };
        let join =
            |links: &[&[[usize; 2]]]| components(dataset.len(), links.iter().copied().flatten());
        let codes = join(&[&named, &copies, &guessed]);
        let mut names = Vec::new();
        for (name, &code) in dataset.groups().iter().zip(&codes) {
            names.extend((code == names.len()).then_some(name));
        }
        Self {
            names: codes.iter().map(|&code| names[code].clone()).collect(),
            codes,
            lookalikes: join(&[&copies, &guessed]),
            is_guessed,
            counts: [first_rows.len(), count(&join(&[&named, &copies]))],
        }
    }

    /// Each row's group, numbered from 0 in the order of first appearance.
    pub fn codes(&self) -> &[usize] {
        &self.codes
    }

    /// Each row's group, by the name that its first row has in the data set.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// A code that copies and likely replicates share, whatever their named groups.
    pub fn lookalikes(&self) -> &[usize] {
        &self.lookalikes
    }

    /// How the groups were found, unless they are just those named. It holds no name.
    pub fn note(&self) -> Option<String> {
        let ([named, with_copies], left) = (self.counts, count(&self.codes));
        let spectra = self.codes.len();
        let copies = match named - with_copies {
            0 => String::new(),
            _ => " identical spectra and".into(),
        };
        match (self.is_guessed, left < named) {
            (false, false) => None,
            (false, true) => Some(format!(
                "groups that hold identical spectra were joined, which leaves {left} of {named}"
            )),
            (true, false) => Some(
                "no groups were named, and no likely replicates were found among the spectra"
                    .into(),
            ),
            (true, true) => Some(format!(
                "no groups were named, so they were guessed:{copies} likely replicates were kept together, which makes \
                 {left} groups of {spectra} spectra. A guess can miss some; name the patient, strain or isolate as the group"
            )),
        }
    }

    /// That note, if any rows were joined.
    pub fn warning(&self) -> Option<String> {
        self.note().filter(|_| count(&self.codes) < self.counts[0])
    }
}

/// Names the identical spectra that have different labels, if there are any.
pub(crate) fn conflicting_copies(dataset: &Dataset) -> Option<String> {
    let (ids, labels) = (dataset.ids(), dataset.labels());
    let conflicts = originals(dataset)
        .into_iter()
        .enumerate()
        .filter(|&(row, original)| labels[row] != labels[original]);
    let pairs: Vec<String> = conflicts
        .map(|(row, original)| format!("{} and {}", ids[original], ids[row]))
        .collect();
    (!pairs.is_empty()).then(|| {
        let count = counted(
            pairs.len(),
            "pair of identical spectra has",
            "pairs of identical spectra have",
        );
        format!("{count} different labels: {}", name_some(&pairs))
    })
}

fn count(codes: &[usize]) -> usize {
    codes.iter().max().map_or(0, |last| last + 1)
}

/// For each row, the first one that has the very same features.
fn originals(dataset: &Dataset) -> Vec<usize> {
    let features = dataset.features();
    // Adding 0.0 makes the two zeros one.
    let stir = |hash: u64, value: &f32| {
        hash.rotate_left(5).wrapping_mul(31) ^ u64::from((value + 0.0).to_bits())
    };
    let hashes: Vec<u64> = (0..dataset.len())
        .into_par_iter()
        .map(|row| features.row(row).iter().fold(1, stir))
        .collect();
    let mut distinct = HashMap::<u64, Vec<usize>>::new();
    let original = |(row, hash)| {
        let alike = distinct.entry(hash).or_default();
        let found = alike
            .iter()
            .copied()
            .find(|&other| features.row(other) == features.row(row));
        alike.extend(found.is_none().then_some(row));
        found.unwrap_or(row)
    };
    hashes.into_iter().enumerate().map(original).collect()
}

/// A code for each of so many rows, equal where `links` connect them, in order of first appearance.
fn components<'a>(rows: usize, links: impl Iterator<Item = &'a [usize; 2]>) -> Vec<usize> {
    let mut linked = vec![Vec::new(); rows];
    for &[first, second] in links {
        linked[first].push(second);
        linked[second].push(first);
    }
    let (mut codes, mut next) = (vec![usize::MAX; rows], 0);
    for start in 0..rows {
        if codes[start] == usize::MAX {
            let mut reached = vec![start];
            while let Some(row) = reached.pop() {
                codes[row] = next;
                reached.append(&mut linked[row]);
            }
            next += 1;
        }
    }
    codes
}
