//! Layer normalisation over the last dimension.

use pulp::Simd;

use crate::memory::{Pieces, check_shape, count_rows, total};
use crate::simd::{across, dispatch, splat};

/// Standardises each row, then scales it by `gamma`, whose length is that of a row.
#[derive(Clone, Copy, Debug)]
pub struct LayerNorm<'a> {
    /// The scale of each column.
    pub gamma: &'a [f32],
    /// Added to a row's variance.
    pub epsilon: f32,
}

/// The gradients of a [`LayerNorm`].
#[derive(Clone, Debug, PartialEq)]
pub struct LayerNormGradients {
    /// Of the input.
    pub input: Vec<f32>,
    /// Of the scale.
    pub gamma: Vec<f32>,
    /// Of the shift.
    pub beta: Vec<f32>,
}

/// Rows whose moments are found together, so that their long chains of operations overlap.
const GROUP: usize = 16;

impl LayerNorm<'_> {
    /// Normalises `input` and shifts it by `beta`.
    pub fn forward(self, input: &[f32], beta: &[f32]) -> Vec<f32> {
        let width = self.gamma.len();
        count_rows("input", input, width);
        check_shape("beta", beta, &[width]);
        Pieces::of_rows(input.len(), width).fill(|place, output| {
            let input = &input[place.offset..][..output.len()];
            let groups = (input.chunks(GROUP * width)).zip(output.chunks_mut(GROUP * width));
            dispatch!(|simd| for (input, output) in groups {
                let (means, scales) = self.moments(simd, input);
                for row in 0..input.len() / width {
                    across!(simd, width, |lanes| {
                        let standard =
                            (lanes.load_at(input, row * width) - means[row]) * scales[row];
                        let value = standard.mul_add(lanes.load(self.gamma), lanes.load(beta));
                        lanes.store_at(output, row * width, value)
                    });
                }
            })
        })
    }

    /// The gradients, given that of the output.
    pub fn backward(self, input: &[f32], gradient: &[f32]) -> LayerNormGradients {
        let width = self.gamma.len();
        count_rows("input", input, width);
        check_shape("gradient", gradient, &[input.len()]);
        let pieces = Pieces::of_rows(input.len(), width);
        let (of_input, parts) = pieces.fill_and_collect(|place, output| {
            let mut sums = vec![0.0; 2 * width];
            for (group, output) in output.chunks_mut(GROUP * width).enumerate() {
                let start = place.offset + group * GROUP * width;
                let span = start..start + output.len();
                self.backward_group(&input[span.clone()], &gradient[span], output, &mut sums);
            }
            sums
        });
        let mut gamma = total(&parts, 2 * width);
        let beta = gamma.split_off(width);
        LayerNormGradients {
            input: of_input,
            gamma,
            beta,
        }
    }

    /// Writes the input's gradient, and adds those of gamma and beta to the halves of `sums`.
    fn backward_group(self, input: &[f32], gradient: &[f32], output: &mut [f32], sums: &mut [f32]) {
        let width = self.gamma.len();
        let (of_gamma, of_beta) = sums.split_at_mut(width);
        dispatch!(|simd| {
            let (means, scales) = self.moments(simd, input);
            for row in 0..input.len() / width {
                let (start, mean, scale) = (row * width, means[row], scales[row]);
                let (mut level, mut slope) = (splat(simd, 0.0), splat(simd, 0.0));
                across!(simd, width, |lanes| {
                    let standard = (lanes.load_at(input, start) - mean) * scale;
                    let gradient = lanes.load_at(gradient, start);
                    lanes.add_to(of_gamma, gradient * standard);
                    lanes.add_to(of_beta, gradient);
                    let gradient = gradient * lanes.load(self.gamma);
                    (level, slope) = (level + gradient, gradient.mul_add(standard, slope))
                });
                let (level, slope) = (level.sum() / width as f32, slope.sum() / width as f32);
                across!(simd, width, |lanes| {
                    let standard = (lanes.load_at(input, start) - mean) * scale;
                    let gradient = lanes.load_at(gradient, start) * lanes.load(self.gamma);
                    lanes.store_at(output, start, (gradient - level - standard * slope) * scale)
                });
            }
        });
    }

    /// The mean and the reciprocal standard deviation of each row of a group.
    #[inline(always)]
    fn moments<S: Simd>(self, simd: S, rows: &[f32]) -> ([f32; GROUP], [f32; GROUP]) {
        let width = self.gamma.len();
        let share = 1.0 / width as f32;
        let (mut means, mut scales) = ([0.0; GROUP], [1.0; GROUP]);
        for (row, mean) in rows.chunks_exact(width).zip(&mut means) {
            let mut sum = splat(simd, 0.0);
            across!(simd, width, |lanes| sum = sum + lanes.load(row));
            *mean = sum.sum() * share;
        }
        for ((row, mean), variance) in rows.chunks_exact(width).zip(means).zip(&mut scales) {
            let mut squares = splat(simd, 0.0);
            across!(simd, width, |lanes| {
                let deviation = lanes.zero_unused(lanes.load(row) - mean);
                squares = deviation.mul_add(deviation, squares)
            });
            *variance = squares.sum() * share;
        }
        for scale in &mut scales {
            *scale = 1.0 / (*scale + self.epsilon).sqrt();
        }
        (means, scales)
    }
}
