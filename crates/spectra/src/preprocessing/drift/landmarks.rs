//! The strongest peaks of one spectrum, by which it is aligned.

use crate::SpectrumKind;

const MOST: usize = 80;
/// A profile's peak is the highest point within this share of its m/z.
const ISOLATION: f64 = 0.001;
/// And this many times as high as the median point, which is noise.
const PROMINENCE: f32 = 5.0;

/// The logarithms of their m/z, ascending. `mz` is positive, ascending and not empty.
pub(in crate::preprocessing) fn landmarks(
    mz: &[f64],
    values: &[f32],
    kind: SpectrumKind,
) -> Vec<f64> {
    let mut peaks: Vec<usize> = match kind {
        SpectrumKind::Peaks => (0..mz.len()).filter(|&at| values[at] > 0.0).collect(),
        SpectrumKind::Profile => summits(mz, values),
    };
    peaks.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let position = |&at: &usize| match kind {
        SpectrumKind::Peaks => mz[at].ln(),
        SpectrumKind::Profile => centroid(mz, values, at).ln(),
    };
    let mut positions: Vec<f64> = peaks.iter().take(MOST).map(position).collect();
    positions.sort_by(f64::total_cmp);
    positions
}

fn summits(mz: &[f64], values: &[f32]) -> Vec<usize> {
    let mut sample: Vec<f32> = values
        .iter()
        .step_by(values.len().div_ceil(1024))
        .copied()
        .collect();
    let middle = sample.len() / 2;
    let floor = PROMINENCE
        * sample
            .select_nth_unstable_by(middle, f32::total_cmp)
            .1
            .max(0.0);
    let is_summit = |&at: &usize| {
        let close = |other: &usize| {
            other.abs_diff(at) == 1 || (mz[*other] - mz[at]).abs() <= ISOLATION * mz[at]
        };
        values[at] > floor
            && (0..at)
                .rev()
                .take_while(close)
                .all(|other| values[other] < values[at])
            && (at + 1..mz.len())
                .take_while(close)
                .all(|other| values[other] <= values[at])
    };
    (1..mz.len() - 1).filter(is_summit).collect()
}

/// The centre of mass of a peak's top third, which is steadier than its highest point.
fn centroid(mz: &[f64], values: &[f32], summit: usize) -> f64 {
    let level = values[summit] / 1.5;
    let on_top = |at: &usize| values[*at] > level && values[*at] <= values[summit];
    let top = (0..summit)
        .rev()
        .take_while(on_top)
        .chain((summit..mz.len()).take_while(on_top));
    let (moment, mass) = top.fold((0.0, 0.0), |(moment, mass), at| {
        let height = f64::from(values[at] - level);
        (moment + height * mz[at], mass + height)
    });
    if mass > 0.0 {
        moment / mass
    } else {
        mz[summit]
    }
}
