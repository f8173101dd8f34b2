//! Baseline removal by SNIP, which clips each point to the mean of two neighbours ever nearer.

use serde::{Deserialize, Serialize};

use super::range::check_range;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Baseline {
    half_windows: Vec<usize>,
    edges: Edges,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Edges {
    /// As MALDIquant: a pass leaves alone the points that lack one of its neighbours.
    Fixed,
    /// As pybaselines: each end is extended by a line fitted to its half window.
    Extrapolated,
}

impl Baseline {
    pub(super) fn check(&self) -> Result<(), String> {
        check_range(
            "the length of baseline.half_windows",
            self.half_windows.len(),
            1,
            8,
        )?;
        self.half_windows
            .iter()
            .try_for_each(|&half| check_range("baseline.half_windows", half, 1, 2000))
    }

    /// Leaves no value negative.
    pub(super) fn remove(&self, values: &mut [f32]) {
        for &half in &self.half_windows {
            let half = half.min(values.len().saturating_sub(1) / 2);
            let padded = match self.edges {
                Edges::Fixed => values.to_vec(),
                Edges::Extrapolated => extrapolate(values, half),
            };
            let padding = (padded.len() - values.len()) / 2;
            let baseline = snip(padded, half);
            for (value, baseline) in values.iter_mut().zip(&baseline[padding..]) {
                *value -= baseline;
            }
        }
    }
}

fn extrapolate(values: &[f32], count: usize) -> Vec<f32> {
    let first: Vec<f32> = values[..count].iter().rev().copied().collect();
    let before = continue_line(&first).rev();
    let after = continue_line(&values[values.len() - count..]);
    before.chain(values.iter().copied()).chain(after).collect()
}

/// As many points again, on the least-squares line through `values`.
fn continue_line(values: &[f32]) -> impl DoubleEndedIterator<Item = f32> {
    let count = values.len() as f64;
    let middle = (count - 1.0) / 2.0;
    let (mut mean, mut covariance, mut spread) = (0.0, 0.0, 0.0);
    for (at, &value) in values.iter().enumerate() {
        let (x, y) = (at as f64 - middle, f64::from(value));
        mean += y / count;
        covariance += x * y;
        spread += x * x;
    }
    let slope = if spread > 0.0 {
        covariance / spread
    } else {
        0.0
    };
    (values.len()..2 * values.len()).map(move |at| (mean + slope * (at as f64 - middle)) as f32)
}

/// The baseline under `current`, which holds more than `2 * half` points.
fn snip(mut current: Vec<f32>, half: usize) -> Vec<f32> {
    // Each pass covers more points than the last, so the two buffers can swap without a copy:
    // what a pass does not write still has its first value in both.
    let mut next = current.clone();
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for distance in (1..=half).rev() {
                let sides = current.iter().zip(&current[2 * distance..]);
                let centres = next[distance..].iter_mut().zip(&current[distance..]);
                for ((clipped, &centre), (left, right)) in centres.zip(sides) {
                    let mean = 0.5 * (left + right);
                    // One instruction, unlike `f32::min`, which must mind NaN.
                    *clipped = if mean < centre { mean } else { centre };
                }
                std::mem::swap(&mut current, &mut next);
            }
        },
    );
    current
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain_snip(mut baseline: Vec<f32>, half: usize) -> Vec<f32> {
        for k in (1..=half).rev() {
            let before = baseline.clone();
            for j in k..before.len().saturating_sub(k) {
                baseline[j] = before[j].min((before[j - k] + before[j + k]) / 2.0);
            }
        }
        baseline
    }

    #[test]
    fn snip_equals_its_definition_at_any_length() {
        for length in (0..70).chain([1000]) {
            for half in [1, 20, 100] {
                let values: Vec<f32> = (0..length).map(|at| (at * at % 101) as f32 / 7.0).collect();
                let baseline = plain_snip(values.clone(), half);
                let expected: Vec<f32> = values.iter().zip(baseline).map(|(a, b)| a - b).collect();
                let mut actual = values;
                Baseline {
                    half_windows: vec![half],
                    edges: Edges::Fixed,
                }
                .remove(&mut actual);
                assert_eq!(actual, expected);
            }
        }
    }

    #[test]
    fn extrapolation_continues_the_line_at_each_end() {
        let values = [1.0, 2.0, 9.0, 8.0, 6.0];
        assert_eq!(
            extrapolate(&values, 2),
            [-1.0, 0.0, 1.0, 2.0, 9.0, 8.0, 6.0, 4.0, 2.0]
        );
        assert_eq!(extrapolate(&values, 1), [1.0, 1.0, 2.0, 9.0, 8.0, 6.0, 6.0]);
        assert_eq!(extrapolate(&values, 0), values);
    }
}
