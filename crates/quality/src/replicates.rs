//! Whether a sample's replicates agree, and which of them make its answer.

use std::collections::HashMap;

use ferulic_spectra::spot_of;
use rayon::prelude::*;

use crate::checker::Checked;
use crate::fence::{median, rounded, thinned};
use crate::peaks::Peak;

/// Two peaks are one within this share of their m/z, or within a bin.
const TOLERANCE: f32 = 0.001;
/// Each spectrum is compared with at most so many, so that the work stays linear.
const MOST_COMPARED: usize = 16;

/// The rows that share a sample or, having none, a Bruker spot. Each row gives its sample and its id.
pub fn replicates<'a>(
    rows: impl IntoIterator<Item = (Option<&'a str>, &'a str)>,
) -> Vec<Vec<usize>> {
    let (mut places, mut all) = (HashMap::new(), Vec::<Vec<usize>>::new());
    for (row, (sample, id)) in rows.into_iter().enumerate() {
        let name = sample.filter(|&it| it != id).unwrap_or(spot_of(id));
        let place = *places.entry(name).or_insert(all.len());
        all.resize_with(all.len().max(place + 1), Vec::new);
        all[place].push(row);
    }
    all
}

/// Those of one sample's `rows` that make its answer: the ones that pass their checks, or all if
/// none does. Of those, any that disagree with a majority are left out too.
pub fn pool(checked: &[Checked], rows: &[usize]) -> Vec<usize> {
    let those = |rows: &[usize], test: fn(&Checked) -> bool| {
        Vec::from_iter(rows.iter().copied().filter(|&row| test(&checked[row])))
    };
    let sound = those(rows, |it| !it.is_poor());
    let agreeing = those(&sound, |it| !it.disagrees());
    match (sound.len(), agreeing.len()) {
        (0, _) => rows.to_vec(),
        (all, most) if 2 * most > all => agreeing,
        _ => sound,
    }
}

/// Gives each spectrum its median likeness to the other replicates that pass their checks. The
/// higher of an even number counts, so that one odd replicate of three stands alone.
pub(crate) fn compare(checked: &mut [Checked], samples: &[Vec<usize>], step: f64) {
    let of_sample = |rows: &Vec<usize>| {
        let sound = Vec::from_iter(rows.iter().copied().filter(|&row| !checked[row].is_poor()));
        let peaks = |row: usize| &checked[row].measured.strongest;
        let of_row = |&row: &usize| {
            let others = thinned(&sound, MOST_COMPARED).filter(|&&other| other != row);
            let likeness = |&other: &usize| likeness(peaks(row), peaks(other), step as f32);
            (
                row,
                median(&mut Vec::from_iter(others.filter_map(likeness))),
            )
        };
        Vec::from_iter(rows.iter().map(of_row))
    };
    let found: Vec<_> = samples.par_iter().flat_map_iter(of_sample).collect();
    for (row, agreement) in found {
        checked[row].agreement = agreement.map(|value| rounded(value, 3));
    }
}

/// The cosine between two lists' heights, where each peak is paired with at most one. Two empty
/// lists have nothing to disagree on.
fn likeness(first: &[Peak], second: &[Peak], step: f32) -> Option<f64> {
    let (mut others, mut shared) = (second.iter().peekable(), 0.0);
    for peak in first {
        let tolerance = (TOLERANCE * peak.mz).max(1.01 * step);
        while others.next_if(|it| it.mz < peak.mz - tolerance).is_some() {}
        if let Some(other) = others.next_if(|it| it.mz <= peak.mz + tolerance) {
            shared += f64::from(peak.height) * f64::from(other.height);
        }
    }
    let square = |peaks: &[Peak]| {
        peaks
            .iter()
            .map(|it| f64::from(it.height).powi(2))
            .sum::<f64>()
    };
    match [square(first), square(second)] {
        [0.0, 0.0] => None,
        [0.0, _] | [_, 0.0] => Some(0.0),
        [first, second] => Some(shared / (first * second).sqrt()),
    }
}
