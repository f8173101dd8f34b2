//! The peaks that stand for a class. They come from its mean alone, and so tell no more than that.

use ndarray::{Array1, ArrayView2};

use crate::fence::{rounded, thinned};
use crate::peaks::{Axis, Peak, keep_strongest};

/// A mean of fewer groups is too like each of them to be shared.
pub(crate) const GROUPS_TO_SHARE: usize = 5;
/// The most peaks whose places are kept of a smaller class, and never more than half of them.
const MOST_SKETCHED: usize = 30;
/// A panel's classes may differ by one isolate, which finer heights would give away.
const HEIGHT_LEVELS: f32 = 20.0;
/// More would cost time, and place the peaks no better.
const MOST_GROUPS: usize = 200;
const MOST_OF_A_GROUP: usize = 16;

/// By rising m/z, with heights up to 1. `groups` has the rows of each, and all weigh the same.
pub(crate) fn reference(
    axis: &Axis,
    features: ArrayView2<f32>,
    groups: &[Vec<usize>],
) -> Vec<Peak> {
    let mut sum = Array1::<f32>::zeros(features.ncols());
    for rows in thinned(groups, MOST_GROUPS) {
        for &row in thinned(rows, MOST_OF_A_GROUP) {
            let own = features.row(row);
            let weight = own.dot(&own).sqrt() * rows.len().min(MOST_OF_A_GROUP) as f32;
            if weight.is_normal() {
                sum.scaled_add(weight.recip(), &own);
            }
        }
    }
    let mut peaks = axis.outline(&sum.to_vec());
    let is_sketch = groups.len() < GROUPS_TO_SHARE;
    if is_sketch {
        let half = peaks.len().div_ceil(2);
        keep_strongest(&mut peaks, half.min(MOST_SKETCHED));
    }
    let tallest = peaks.iter().map(|peak| peak.height).fold(0.0, f32::max);
    for peak in &mut peaks {
        peak.mz = rounded(peak.mz.into(), 2) as f32;
        peak.height = match is_sketch {
            true => 1.0,
            false => {
                (HEIGHT_LEVELS * peak.height / tallest)
                    .round()
                    .clamp(1.0, HEIGHT_LEVELS)
                    / HEIGHT_LEVELS
            }
        };
    }
    peaks
}
