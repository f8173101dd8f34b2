//! The groups that splits, calibration and intervals keep whole: those named, joined wherever the
//! spectra themselves show that two rows are not independent.

use std::collections::{BTreeSet, HashMap};

use ferulic_spectra::{Dataset, Target};
use ferulic_tables::{counted, name_some};
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::replicates;

/// Chance may give each row this many identical others before their being identical means nothing.
const MOST_CHANCE_TWINS: f64 = 0.1;
const ROWS_SAMPLED: usize = 1000;

/// Each row's group. Identical spectra are one group. Where the data set names neither
/// samples nor groups, so are likely replicates: joining too much only makes an estimate cautious.
/// Given probabilities show neither, so they have just the data set's groups.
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
        let mut first_rows = HashMap::new();
        let named = dataset.groups().iter().enumerate();
        let named: Vec<_> = named
            .map(|(row, name)| [*first_rows.entry(name).or_insert(row), row])
            .collect();
        let is_guessed = !dataset.has_named_groups() && dataset.probabilities().is_none();
        // Replicates are sought within the first target's classes, if every row has one.
        let mut strata: Vec<&str> = dataset.labels().iter().map(String::as_str).collect();
        if strata.contains(&"") {
            strata.fill("");
        }
        let (copies, mut guessed) = links(dataset.features(), is_guessed.then_some(&strata[..]));
        guessed.retain(|&[a, b]| !conflict(dataset.targets(), a, b));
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

    /// The rows that share no group with the ascending rows `tested`, and the groups that lie on both sides.
    pub fn apart_from(&self, tested: &[usize]) -> (Vec<usize>, BTreeSet<&str>) {
        let groups = BTreeSet::from_iter(tested.iter().map(|&row| self.codes[row]));
        let others = (0..self.codes.len()).filter(|row| tested.binary_search(row).is_err());
        let (shared, apart): (Vec<usize>, _) =
            others.partition(|&row| groups.contains(&self.codes[row]));
        (
            apart,
            shared
                .into_iter()
                .map(|row| self.names[row].as_str())
                .collect(),
        )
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
    let ids = dataset.ids();
    let conflicts = originals(dataset.features())?
        .into_iter()
        .enumerate()
        .filter(|&(row, original)| conflict(dataset.targets(), row, original));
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

/// Whether two rows have different labels for a target. A missing label differs from none.
fn conflict(targets: &[Target], a: usize, b: usize) -> bool {
    let pairs = targets.iter().map(|one| one.label(a).zip(one.label(b)));
    pairs.flatten().any(|(a, b)| a != b)
}

fn count(codes: &[usize]) -> usize {
    codes.iter().max().map_or(0, |last| last + 1)
}

/// A code that copies and likely replicates share, among rows of these `classes`.
pub fn lookalikes(features: ArrayView2<f32>, classes: &[usize]) -> Vec<usize> {
    let (copies, likely) = links(features, Some(classes));
    components(classes.len(), copies.iter().chain(&likely))
}

/// Pairs of identical rows and, given their labels, pairs of likely replicates.
fn links(
    features: ArrayView2<f32>,
    labels: Option<&[impl Ord + Sync]>,
) -> (Vec<[usize; 2]>, Vec<[usize; 2]>) {
    let Some(originals) = originals(features) else {
        return Default::default();
    };
    let (distinct, copies): (Vec<usize>, Vec<usize>) =
        (0..originals.len()).partition(|&row| originals[row] == row);
    let likely = labels.map(|labels| replicates::links(features, labels, &distinct));
    (
        copies
            .into_iter()
            .map(|row| [originals[row], row])
            .collect(),
        likely.unwrap_or_default(),
    )
}

/// Whether the features are so coarse, as a handful of binary peaks is, that different isolates
/// are often identical. It takes the columns as independent.
fn ties_by_chance(features: ArrayView2<f32>, distinct: &[usize]) -> bool {
    let rows: Vec<usize> = distinct
        .iter()
        .copied()
        .step_by(distinct.len().div_ceil(ROWS_SAMPLED))
        .collect();
    let mut twins = features.nrows() as f64;
    features.columns().into_iter().all(|column| {
        let mut values: Vec<f32> = rows.iter().map(|&row| column[row]).collect();
        values.sort_unstable_by(f32::total_cmp);
        twins *= values
            .chunk_by(|a, b| a == b)
            .map(|run| (run.len() as f64 / rows.len() as f64).powi(2))
            .sum::<f64>();
        twins > MOST_CHANCE_TWINS
    })
}

/// For each row, the first one that is the very same spectrum. `None` if that cannot be told.
pub fn originals(features: ArrayView2<f32>) -> Option<Vec<usize>> {
    if features.ncols() == 0 {
        return None;
    }
    // Adding 0.0 makes the two zeros one.
    let stir = |hash: u64, value: &f32| {
        hash.rotate_left(5).wrapping_mul(31) ^ u64::from((value + 0.0).to_bits())
    };
    let hashes: Vec<u64> = (0..features.nrows())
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
    let originals: Vec<usize> = hashes.into_iter().enumerate().map(original).collect();
    let firsts: Vec<usize> = (0..originals.len())
        .filter(|&row| originals[row] == row)
        .collect();
    (firsts.len() == originals.len() || !ties_by_chance(features, &firsts)).then_some(originals)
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
