//! Adding a residual branch, with its dropout and its scales, in one pass over memory.

use crate::dropout::Dropout;
use crate::memory::{PARALLEL_VALUES, Pieces, check_shape, count_rows, piece_rows, total};
use crate::simd::{across, dispatch};

/// `input + dropout(branch) * scale * row_factor`, on `[batch, length, channels]`.
#[derive(Clone, Copy, Debug)]
pub struct Residual<'a> {
    /// The mask over the branch.
    pub dropout: Dropout<'a>,
    /// A factor for each channel.
    pub scale: &'a [f32],
    /// A factor for each sequence.
    pub row_factors: &'a [f32],
}

impl Residual<'_> {
    /// The sum.
    pub fn forward(self, input: &[f32], branch: &[f32]) -> Vec<f32> {
        let (pieces, channels) = (self.pieces(branch, input), self.scale.len());
        pieces.fill(|place, output| {
            let (first, factor) = (
                place.segment * pieces.length + place.offset,
                self.row_factors[place.segment],
            );
            output.copy_from_slice(&branch[first..][..output.len()]);
            self.dropout.apply_in_place(output, first);
            let rows = output
                .chunks_exact_mut(channels)
                .zip(input[first..].chunks_exact(channels));
            dispatch!(|simd| for (output, input) in rows {
                across!(simd, channels, |lanes| {
                    let scale = lanes.load(self.scale) * factor;
                    lanes.store(output, lanes.load(output).mul_add(scale, lanes.load(input)))
                });
            });
        })
    }

    /// The gradients of the branch and of the scale, given that of the sum, which is also the input's.
    pub fn backward(self, branch: &[f32], gradient: &[f32]) -> [Vec<f32>; 2] {
        let (pieces, channels) = (self.pieces(branch, gradient), self.scale.len());
        let (of_branch, parts) = pieces.fill_and_collect(|place, output| {
            let (first, factor) = (
                place.segment * pieces.length + place.offset,
                self.row_factors[place.segment],
            );
            output.copy_from_slice(&gradient[first..][..output.len()]);
            self.dropout.apply_in_place(output, first);
            let mut of_scale = vec![0.0; channels];
            let sums = &mut of_scale[..];
            let rows = output
                .chunks_exact_mut(channels)
                .zip(branch[first..].chunks_exact(channels));
            dispatch!(|simd| for (output, branch) in rows {
                across!(simd, channels, |lanes| {
                    let slope = lanes.load(output) * factor;
                    lanes.add_to(sums, slope * lanes.load(branch));
                    lanes.store(output, slope * lanes.load(self.scale))
                });
            });
            of_scale
        });
        [of_branch, total(&parts, channels)]
    }

    fn pieces(self, branch: &[f32], other: &[f32]) -> Pieces {
        let (segments, channels) = (self.row_factors.len(), self.scale.len());
        check_shape("the other side", other, &[branch.len()]);
        Pieces {
            segments,
            length: count_rows("branch", branch, segments * channels) * channels,
            piece: piece_rows(channels) * channels,
            parallel: branch.len() >= PARALLEL_VALUES,
        }
    }
}
