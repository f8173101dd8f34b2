//! Savitzky-Golay smoothing: each point takes the value of a polynomial fitted to its window.

use serde::{Deserialize, Serialize};

use super::range::check_range;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Smoothing {
    half_window: usize,
    order: usize,
    pub(super) clip_negative: bool,
}

impl Smoothing {
    pub(super) fn check(&self) -> Result<(), String> {
        check_range("smoothing.half_window", self.half_window, 1, 500)?;
        check_range(
            "smoothing.order",
            self.order,
            0,
            (2 * self.half_window - 1).min(10),
        )
    }

    /// Points near an end use the first or last whole window, which shrinks to fit a short spectrum.
    pub(super) fn apply(&self, values: &[f32]) -> Vec<f32> {
        let half = self.half_window.min(values.len().saturating_sub(1) / 2);
        let mut smooth = values.to_vec();
        if self.order < 2 * half {
            let basis = orthonormal_polynomials(half, self.order);
            let last_window = values.len() - (2 * half + 1);
            for at in 0..half {
                smooth[at] = dot(&weights_at(&basis, at), values) as f32;
                let mirrored = 2 * half - at;
                smooth[last_window + mirrored] =
                    dot(&weights_at(&basis, mirrored), &values[last_window..]) as f32;
            }
            convolve(
                values,
                &weights_at(&basis, half),
                &mut smooth[half..values.len() - half],
            );
        }
        if self.clip_negative {
            smooth.iter_mut().for_each(|value| *value = value.max(0.0));
        }
        smooth
    }
}

/// Polynomials of degree 0 to `order` over the window's points, by Gram-Schmidt.
fn orthonormal_polynomials(half: usize, order: usize) -> Vec<Vec<f64>> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    let mut next = vec![1.0; 2 * half + 1];
    for _ in 0..=order {
        for earlier in &basis {
            let shared = dot(earlier, &next);
            next.iter_mut()
                .zip(earlier)
                .for_each(|(value, earlier)| *value -= shared * earlier);
        }
        let length = dot(&next, &next).sqrt();
        next.iter_mut().for_each(|value| *value /= length);
        basis.push(next.clone());
        next.iter_mut()
            .enumerate()
            .for_each(|(at, value)| *value *= at as f64 - half as f64);
    }
    basis
}

/// The weights that give the least-squares polynomial's value at one point of the window.
fn weights_at(basis: &[Vec<f64>], at: usize) -> Vec<f64> {
    (0..basis[0].len())
        .map(|point| {
            basis
                .iter()
                .map(|polynomial| polynomial[at] * polynomial[point])
                .sum()
        })
        .collect()
}

fn dot<T: Copy + Into<f64>>(weights: &[f64], values: &[T]) -> f64 {
    weights
        .iter()
        .zip(values)
        .map(|(weight, &value)| weight * value.into())
        .sum()
}

/// Fills `interior`, which holds each window's centre on entry.
///
/// The weights sum to 1, so they are applied to differences from the centre. That keeps a flat
/// stretch exactly flat, and a high baseline from swamping single precision.
fn convolve(values: &[f32], weights: &[f64], interior: &mut [f32]) {
    const BLOCK: usize = 1024;
    let half = weights.len() / 2;
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for (block, outputs) in interior.chunks_mut(BLOCK).enumerate() {
                let start = block * BLOCK + half;
                let mut changes = [0.0_f32; BLOCK];
                for distance in 1..=half {
                    let weight = weights[half + distance] as f32;
                    let sides = values[start - distance..]
                        .iter()
                        .zip(&values[start + distance..]);
                    for ((change, centre), (left, right)) in
                        changes.iter_mut().zip(&*outputs).zip(sides)
                    {
                        *change += weight * ((left - centre) + (right - centre));
                    }
                }
                for (output, change) in outputs.iter_mut().zip(&changes) {
                    *output += change;
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    fn smoothing(order: usize) -> Smoothing {
        Smoothing {
            half_window: 10,
            order,
            clip_negative: false,
        }
    }

    #[test]
    fn the_interior_matches_the_tabulated_cubic_weights() {
        let values: Vec<f32> = (0..2500_u32).map(|at| (at * at % 101) as f32).collect();
        let weights: Vec<f64> = (-10..=10)
            .map(|k| f64::from(329 - 5 * k * k) / 3059.0)
            .collect();
        let smooth = smoothing(3).apply(&values);
        for (window, &actual) in values.windows(21).zip(&smooth[10..]) {
            assert!((dot(&weights, window) - f64::from(actual)).abs() < 1e-4);
        }
    }

    #[test]
    fn a_polynomial_of_its_order_is_kept_to_the_ends_at_any_length() {
        for order in 0..=5 {
            for length in 0..50 {
                let values: Vec<f32> = (0..length)
                    .map(|at| (at as f32 / 25.0 - 0.7).powi(order))
                    .collect();
                let smooth = smoothing(order as usize).apply(&values);
                assert_eq!(smooth.len(), length);
                assert!(
                    values
                        .iter()
                        .zip(smooth)
                        .all(|(value, smooth)| (value - smooth).abs() < 1e-5)
                );
            }
        }
    }
}
