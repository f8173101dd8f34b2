//! Convolution along a sequence, forward and backward.
//!
//! Channels-last, `stride` neighbouring positions are one row of `stride * inputs` values. So a
//! strided convolution is an unstrided one of fewer taps over wider rows, and needs no code of its own.

mod filter;
mod stack;
mod weight_gradient;
mod winograd;

use filter::{Filter, Signal};
pub use stack::{FrozenBlock, forward_blocks};

use crate::batch_norm::{BatchNorm, Plan, Sequences};
use crate::linear::PARALLEL_PRODUCTS;
use crate::memory::{Pieces, Scratch, check_shape};
use crate::product::Matrix;
use crate::simd::{across, dispatch};

/// The shape of a convolution whose weight is `[kernel, inputs, outputs]`, and whose input is
/// padded with `kernel / 2` zeros at each end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convolution {
    /// The shape of the input.
    pub input: Sequences,
    /// Channels of the output.
    pub outputs: usize,
    /// Positions that one output reads.
    pub kernel: usize,
    /// Positions between one output and the next.
    pub stride: usize,
}

impl Convolution {
    /// The shape of the output.
    pub fn output(self) -> Sequences {
        let sizes = [
            self.input.length,
            self.input.channels,
            self.outputs,
            self.kernel,
            self.stride,
        ];
        assert!(!sizes.contains(&0), "a size of zero in {self:?}");
        Sequences {
            batch: self.input.batch,
            length: (self.input.length + self.kernel / 2 * 2 - self.kernel) / self.stride + 1,
            channels: self.outputs,
        }
    }

    /// Returns the output.
    pub fn forward(self, input: &[f32], weight: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        self.input.check("input", input);
        let filter = self.filter(weight, bias);
        let pieces = self.pieces(self.output(), filter.block_rows());
        pieces.fill(|place, output| {
            let signal = self.signal(input, place.segment);
            filter.correlate(signal, place.offset / self.outputs, output);
            add_bias(output, bias);
        })
    }

    /// As `norm.forward` of [`Self::forward`], without ever storing the convolution's own output.
    pub fn forward_normalised(
        self,
        input: &[f32],
        weight: &[f32],
        bias: Option<&[f32]>,
        norm: BatchNorm,
    ) -> Vec<f32> {
        self.input.check("input", input);
        let block = FrozenBlock {
            layer: self,
            weight,
            bias,
            norm,
        };
        let prepared = Normalising::new(&block);
        self.pieces(block.output(), prepared.rows())
            .fill(|place, output| {
                let values = self.signal(input, place.segment).values;
                prepared.write(values, place.segment, place.offset / self.outputs, output);
            })
    }

    /// The gradient of the input, given that of the output. That of the bias is its `column_sums`.
    pub fn input_gradient(self, gradient: &[f32], weight: &[f32]) -> Vec<f32> {
        let output = self.output();
        output.check("gradient", gradient);
        self.check_weight(weight);
        let (taps, width) = (self.taps(), self.row_width());
        let filter = Filter::new([taps, self.outputs, width], |tap| {
            self.tap(weight, taps - 1 - tap).transposed()
        });
        // A piece that starts within a wide row spills into one row more.
        let spill = usize::from(!self.lead().is_multiple_of(width));
        let pieces = self.pieces(self.input, (filter.block_rows() - spill) * self.stride);
        pieces.fill(|place, target| {
            let size = output.length * self.outputs;
            let signal = Signal {
                values: &gradient[place.segment * size..][..size],
                lead: (taps - 1) * self.outputs,
                width: self.outputs,
            };
            let start = place.offset + self.lead();
            if self.stride == 1 {
                return filter.correlate(signal, start / width, target);
            }
            let mut rows = Scratch::new((start % width + target.len()).next_multiple_of(width));
            filter.correlate(signal, start / width, &mut rows);
            target.copy_from_slice(&rows[start % width..][..target.len()]);
        })
    }

    fn filter(self, weight: &[f32], bias: Option<&[f32]>) -> Filter {
        self.output();
        self.check_weight(weight);
        if let Some(bias) = bias {
            check_shape("bias", bias, &[self.outputs]);
        }
        let shape = [self.taps(), self.used_width(), self.outputs];
        Filter::new(shape, |tap| self.tap(weight, tap))
    }

    fn check_weight(self, weight: &[f32]) {
        check_shape(
            "weight",
            weight,
            &[self.kernel, self.input.channels, self.outputs],
        );
    }

    /// Wide rows that one output reads.
    fn taps(self) -> usize {
        self.kernel.div_ceil(self.stride)
    }

    fn row_width(self) -> usize {
        self.stride * self.input.channels
    }

    /// A kernel shorter than the stride reads only the start of its one wide row.
    fn used_width(self) -> usize {
        self.stride.min(self.kernel) * self.input.channels
    }

    /// Zeros before the first value of a sequence.
    fn lead(self) -> usize {
        self.kernel / 2 * self.input.channels
    }

    /// The weights of one wide row; the last may be short.
    fn tap(self, weight: &[f32], tap: usize) -> Matrix<'_> {
        Matrix::new(weight, self.kernel * self.input.channels, self.outputs)
            .rows(tap * self.row_width(), self.row_width())
    }

    fn signal(self, input: &[f32], sequence: usize) -> Signal<'_> {
        let size = self.input.length * self.input.channels;
        Signal {
            values: &input[sequence * size..][..size],
            lead: self.lead(),
            width: self.row_width(),
        }
    }

    fn is_large(self) -> bool {
        let output = self.output();
        let window = self.kernel * self.input.channels;
        output.batch * output.length * output.channels * window >= PARALLEL_PRODUCTS
    }

    fn pieces(self, shape: Sequences, rows: usize) -> Pieces {
        Pieces {
            segments: shape.batch,
            length: shape.length * shape.channels,
            piece: rows * shape.channels,
            parallel: self.is_large(),
        }
    }
}

/// A [`FrozenBlock`] that is ready to be applied piece by piece.
struct Normalising<'a> {
    block: FrozenBlock<'a>,
    filter: Filter,
    plan: Plan<'a>,
}

impl<'a> Normalising<'a> {
    fn new(block: &FrozenBlock<'a>) -> Self {
        let filter = block.layer.filter(block.weight, block.bias);
        let plan = block.norm.plan(block.layer.output());
        Self {
            block: *block,
            filter,
            plan: plan.after_bias(block.bias.unwrap_or_default()),
        }
    }

    /// Pooled rows that are best computed together.
    fn rows(&self) -> usize {
        self.filter.block_rows().div_ceil(self.block.norm.pool)
    }

    /// Fills `output` with pooled rows from `first`, given all the `values` of that `sequence`.
    fn write(&self, values: &[f32], sequence: usize, first: usize, output: &mut [f32]) {
        let (layer, pool) = (self.block.layer, self.block.norm.pool);
        let positions = (first * pool..).step_by(self.rows() * pool);
        for (output, position) in output
            .chunks_mut(self.rows() * layer.outputs)
            .zip(positions)
        {
            let mut convolved = Scratch::new(output.len() * pool);
            (self.filter).correlate(layer.signal(values, 0), position, &mut convolved);
            self.plan.write(&convolved, sequence, position, output);
        }
    }
}

fn add_bias(rows: &mut [f32], bias: Option<&[f32]>) {
    let Some(bias) = bias else { return };
    dispatch!(|simd| for row in rows.chunks_exact_mut(bias.len()) {
        across!(simd, bias.len(), |lanes| lanes
            .add_to(row, lanes.load(bias)));
    });
}
