//! Spectra as roots at unit length, which leaves out their overall intensity, and distances between those.

use std::collections::{BTreeMap, HashSet};

use ferulic_kernels::unit_roots;
use ferulic_spectra::Dataset;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

/// Groups whose distances give a class its usual one, at the most and at the least.
const MOST_GROUPS: usize = 16;
const FEWEST_GROUPS: usize = 4;

/// `[rows, features]`, with the square root taken so many `times`.
pub(crate) fn shapes(features: ArrayView2<f32>, rows: &[usize], times: u32) -> Array2<f32> {
    let width = features.ncols();
    let mut values = Vec::with_capacity(rows.len() * width);
    for (place, &row) in rows.iter().enumerate() {
        let spectrum = features.row(row);
        values.extend_from_slice(spectrum.as_slice().expect("a data set is row-major"));
        unit_roots(&mut values[place * width..], times);
    }
    Array2::from_shape_vec((rows.len(), width), values).expect("each row is whole")
}

/// `[rows, rows]`, between square roots. Products would lose the smallest to rounding.
pub(crate) fn distances(features: ArrayView2<f32>, rows: &[usize]) -> Array2<f64> {
    let shapes = shapes(features, rows, 1);
    let mut distances = Array2::zeros((rows.len(), rows.len()));
    for (a, b) in pairs(rows.len()) {
        let difference = &shapes.row(a) - &shapes.row(b);
        let distance = f64::from(difference.dot(&difference)).sqrt();
        (distances[[a, b]], distances[[b, a]]) = (distance, distance);
    }
    distances
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|second| (0..second).map(move |first| (first, second)))
}

/// The lower of the two middle values.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The median, and the standard deviation that the median distance from it implies for normal values.
pub(crate) fn median_and_deviation(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let values = Vec::from_iter(values);
    let middle = median(values.iter().copied())?;
    let distance = median(values.iter().map(|value| (value - middle).abs()))?;
    Some((middle, 1.4826 * distance))
}

/// At most `count` of `rows`, evenly spaced.
pub(crate) fn spaced(rows: &[usize], count: usize) -> Vec<usize> {
    let count = count.min(rows.len());
    (0..count)
        .map(|step| rows[step * rows.len() / count])
        .collect()
}

/// The rows of each key, in the order of the keys.
pub(crate) fn sets<K: Ord>(keyed: impl IntoIterator<Item = (usize, K)>) -> Vec<Vec<usize>> {
    let mut sets = BTreeMap::<K, Vec<usize>>::new();
    for (row, key) in keyed {
        sets.entry(key).or_default().push(row);
    }
    sets.into_values().collect()
}

/// For each row, the median distance between spectra of its class that are in different `groups`. A
/// class with too few borrows the others'. It is 0 if there is only one group.
pub(crate) fn usual_distances(dataset: &Dataset, groups: &[usize]) -> Vec<f64> {
    let among = |rows: &[usize], fewest: usize| {
        let mut seen = HashSet::new();
        let mut firsts = rows.to_vec();
        firsts.retain(|&row| seen.insert(groups[row]));
        let chosen = Some(spaced(&firsts, MOST_GROUPS)).filter(|rows| rows.len() >= fewest)?;
        let distances = distances(dataset.features(), &chosen);
        median(pairs(chosen.len()).map(|(a, b)| distances[[a, b]]))
    };
    let classes = sets(dataset.labels().iter().enumerate());
    let own: Vec<Option<f64>> = (classes.par_iter())
        .map(|rows| among(rows, FEWEST_GROUPS))
        .collect();
    let borrowed = median(own.iter().flatten().copied()).or_else(|| among(&classes.concat(), 2));
    let mut usual = vec![0.0; dataset.len()];
    for (rows, own) in classes.iter().zip(own) {
        let distance = own.or(borrowed).unwrap_or(0.0);
        rows.iter().for_each(|&row| usual[row] = distance);
    }
    usual
}
