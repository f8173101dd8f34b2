//! Spectra that stand twice: exactly, or but for their scale and rounding.

use ferulic_labels::originals;
use ferulic_spectra::{Dataset, Target};
use ferulic_tables::name_some;
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::audit::name_in_panel;
use crate::finding::{Finding, Remark};
use crate::shapes::{distances, sets, shapes};

/// Rounding to three significant digits moves a shape by up to half of this.
const ROUNDING: f64 = 2e-3;
/// Where all spectra are that close, a copy must also be within this share of the usual distance.
const SHARE_OF_USUAL: f64 = 0.02;
/// With fewer features, different spectra can be that close by chance.
const FEWEST_FEATURES: usize = 8;
/// Rows are sorted by one random projection, and compared with so many before them by the others.
const PROJECTIONS: usize = 8;
const WINDOW: usize = 256;
/// No row is compared in full with more than this many.
const MOST_COMPARISONS: usize = 4;
const ROWS_IN_A_BLOCK: usize = 256;

/// For each row, the first one that is the same spectrum.
pub(crate) fn firsts(dataset: &Dataset, usual: &[f64]) -> Vec<usize> {
    let features = dataset.features();
    let Some(mut firsts) = originals(features) else {
        return (0..dataset.len()).collect();
    };
    if features.ncols() < FEWEST_FEATURES {
        return firsts;
    }
    let distinct = Vec::from_iter((0..firsts.len()).filter(|&row| firsts[row] == row));
    let mut random = ChaCha8Rng::seed_from_u64(0);
    // Each projection of a difference then has the difference's length as its deviation.
    let directions = Array2::from_shape_simple_fn((features.ncols(), PROJECTIONS), || {
        random.random_range(-1.0..1.0) * 3.0_f32.sqrt()
    });
    let project = |rows: &[usize]| {
        let projected = shapes(features, rows, 1).dot(&directions);
        let of = |place| std::array::from_fn(|at| projected[[place, at]]);
        Vec::from_iter((0..rows.len()).map(|place| (rows[place], of(place))))
    };
    let mut sorted: Vec<(usize, [f32; PROJECTIONS])> = (distinct.par_chunks(ROWS_IN_A_BLOCK))
        .flat_map_iter(project)
        .collect();
    sorted.sort_by(|a, b| a.1[0].total_cmp(&b.1[0]));
    for (place, (row, own)) in sorted.iter().enumerate() {
        let limit = ROUNDING.min(SHARE_OF_USUAL * usual[*row]);
        let is_near = |(a, b): (&f32, &f32)| f64::from(a - b).abs() < 3.0 * limit;
        let original = (sorted[..place].iter().rev().take(WINDOW))
            .take_while(|(_, other)| is_near((&own[0], &other[0])))
            .filter(|(_, other)| own.iter().zip(other).all(is_near))
            .take(MOST_COMPARISONS)
            .find(|(other, _)| distances(features, &[*row, *other])[[0, 1]] < limit);
        if let Some((other, _)) = original {
            firsts[*row] = firsts[*other];
        }
    }
    // An exact copy follows its original, and each set takes the name of its first row.
    for set in sets((0..firsts.len()).map(|row| (row, firsts[firsts[row]]))) {
        set.iter().for_each(|&row| firsts[row] = set[0]);
    }
    firsts
}

/// One for every row of each set of copies.
pub(crate) fn remarks(dataset: &Dataset, firsts: &[usize]) -> Vec<Remark> {
    let (ids, features) = (dataset.ids(), dataset.features());
    let mut remarks = Vec::new();
    for set in sets(firsts.iter().enumerate())
        .iter()
        .filter(|set| set.len() > 1)
    {
        let (&first, later) = (&set[0], &set[1..]);
        let is_exact = later
            .iter()
            .all(|&row| features.row(row) == features.row(first));
        let sameness = match is_exact {
            true => "identical to",
            false => "but for scale or rounding, the same as",
        };
        let conflicts = dataset
            .targets()
            .iter()
            .filter_map(|target| conflict(dataset, target, set));
        let conflicts = Vec::from_iter(conflicts).join("");
        for &row in set {
            let others = if row == first { later } else { &set[..1] };
            let others = name_some(others.iter().map(|&other| &ids[other]));
            remarks.push(Remark {
                row,
                finding: match conflicts.is_empty() {
                    true => Finding::Duplicate,
                    false => Finding::ConflictingDuplicate,
                },
                // The rows of a set stay together.
                strength: -(first as f64),
                detail: format!("{sameness} {others}{conflicts}"),
            });
        }
    }
    remarks
}

/// A clause, if `rows` have different labels for `target`.
fn conflict(dataset: &Dataset, target: &Target, rows: &[usize]) -> Option<String> {
    let labelled = rows
        .iter()
        .filter_map(|&row| Some((row, target.label(row)?)));
    let labels = sets(labelled);
    let whose = name_in_panel(dataset, target);
    (labels.len() > 1).then(|| {
        format!(
            ", and their labels{} differ: {}",
            whose.map_or(String::new(), |name| format!(" for {name:?}")),
            name_some(labels.iter().map(|rows| &target.labels()[rows[0]]))
        )
    })
}
