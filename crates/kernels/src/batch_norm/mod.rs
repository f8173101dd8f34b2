//! Batch normalisation, fused with the steps that follow it in a block.

mod piece;

use piece::Piece;

use crate::dropout::Dropout;
use crate::memory::{
    PARALLEL_VALUES, Pieces, Scratch, check_shape, count_rows, piece_rows, run_all, total,
};
use crate::simd::{across, dispatch};

/// The shape of a channels-last tensor. Rows without a length have a length of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sequences {
    /// Sequences in the tensor.
    pub batch: usize,
    /// Positions in a sequence.
    pub length: usize,
    /// Values at a position.
    pub channels: usize,
}

impl Sequences {
    #[track_caller]
    pub(crate) fn check(self, name: &str, values: &[f32]) {
        check_shape(name, values, &[self.batch, self.length, self.channels]);
    }
}

/// The mean and the biased variance of each channel.
pub fn channel_moments(values: &[f32], channels: usize) -> [Vec<f32>; 2] {
    let rows = count_rows("input", values, channels) as f64;
    let pieces = values.chunks(piece_rows(channels) * channels);
    let parts = run_all(pieces.clone(), values.len() >= PARALLEL_VALUES, |piece| {
        // Measured from the piece's first row, a small spread survives a large mean.
        let mut sums = vec![0.0; 2 * channels];
        let (linear, square) = sums.split_at_mut(channels);
        dispatch!(|simd| for row in piece.chunks_exact(channels) {
            across!(simd, channels, |lanes| {
                let deviation = lanes.load(row) - lanes.load(piece);
                lanes.add_to(linear, deviation);
                lanes.add_to(square, deviation * deviation)
            });
        });
        sums
    });
    let mut sums = vec![[0.0f64; 2]; channels];
    for (piece, part) in pieces.zip(&parts) {
        let count = (piece.len() / channels) as f64;
        for (channel, sums) in sums.iter_mut().enumerate() {
            let [origin, linear, square] =
                [piece[channel], part[channel], part[channels + channel]].map(f64::from);
            sums[0] += count * origin + linear;
            sums[1] += (count * origin + 2.0 * linear) * origin + square;
        }
    }
    let mean = |sums: &[f64; 2]| (sums[0] / rows) as f32;
    let variance = |sums: &[f64; 2]| (sums[1] / rows - (sums[0] / rows).powi(2)).abs() as f32;
    [
        sums.iter().map(mean).collect(),
        sums.iter().map(variance).collect(),
    ]
}

/// Normalises each channel, adds a residual, then applies ReLU, max-pooling and dropout.
#[derive(Clone, Copy, Debug)]
pub struct BatchNorm<'a> {
    /// The scale of each channel.
    pub gamma: &'a [f32],
    /// The shift of each channel.
    pub beta: &'a [f32],
    /// The mean of each channel: the batch's own, or a stored one.
    pub mean: &'a [f32],
    /// The variance of each channel, likewise.
    pub variance: &'a [f32],
    /// Added to the variance.
    pub epsilon: f32,
    /// Added after normalising; it has the input's shape.
    pub residual: Option<&'a [f32]>,
    /// Whether negative values become zero.
    pub relu: bool,
    /// Positions that are pooled into one, or 1 for none. A remainder is dropped.
    pub pool: usize,
    /// The mask over the pooled output.
    pub dropout: Dropout<'a>,
}

/// The gradients of a [`BatchNorm`].
#[derive(Clone, Debug, PartialEq)]
pub struct BatchNormGradients {
    /// Of the input.
    pub input: Vec<f32>,
    /// Of the scale.
    pub gamma: Vec<f32>,
    /// Of the shift.
    pub beta: Vec<f32>,
    /// Of the residual, if there is one.
    pub residual: Option<Vec<f32>>,
}

impl<'a> BatchNorm<'a> {
    /// Returns `[batch, length / pool, channels]`.
    pub fn forward(self, input: &[f32], shape: Sequences) -> Vec<f32> {
        shape.check("input", input);
        let plan = self.plan(shape).joined();
        let Sequences {
            length, channels, ..
        } = plan.shape;
        let pieces = Pieces {
            segments: plan.shape.batch,
            length: length / self.pool * channels,
            piece: piece_rows(channels * self.pool) * channels,
            parallel: input.len() >= PARALLEL_VALUES,
        };
        pieces.fill(|place, output| {
            let position = place.offset / channels * self.pool;
            let input = &input[(place.segment * length + position) * channels..];
            plan.write(input, place.segment, position, output);
        })
    }

    /// The gradients, given that of the output. With `batch_statistics`, the mean and variance are
    /// the input's [`channel_moments`], and the gradient flows through them too.
    pub fn backward(
        self,
        input: &[f32],
        shape: Sequences,
        gradient: &[f32],
        batch_statistics: bool,
    ) -> BatchNormGradients {
        shape.check("input", input);
        let plan = self.plan(shape).joined();
        let channels = shape.channels;
        let pooled = [shape.batch, shape.length / self.pool, channels];
        check_shape("gradient", gradient, &pooled);

        let pieces = Pieces {
            segments: plan.shape.batch,
            length: plan.shape.length * channels,
            piece: piece_rows(channels * self.pool) * channels * self.pool,
            parallel: input.len() >= PARALLEL_VALUES,
        };
        let (mut routed, parts) = pieces.fill_and_collect(|place, routed| {
            plan.route(
                input,
                gradient,
                place.segment,
                place.offset / channels,
                routed,
            )
        });
        let residual = self.residual.map(|_| routed.clone());
        let mut gamma = total(&parts, 2 * channels);
        let beta = gamma.split_off(channels);

        // Batch statistics take out the gradient's mean, and its regression on the input.
        let share = if batch_statistics {
            1.0 / (shape.batch * shape.length) as f32
        } else {
            0.0
        };
        let (mut level, mut slope) = (beta.clone(), gamma.clone());
        for channel in 0..channels {
            let variance = self.variance[channel] + self.epsilon;
            level[channel] *= share;
            slope[channel] *= share / variance;
            gamma[channel] /= variance.sqrt();
        }
        let (level, slope, scale) = (&level[..], &slope[..], &plan.scale[..]);
        let piece = piece_rows(channels) * channels;
        let tasks = routed.chunks_mut(piece).zip(input.chunks(piece));
        run_all(tasks, pieces.parallel, |(routed, input)| {
            let rows = (routed.chunks_exact_mut(channels)).zip(input.chunks_exact(channels));
            dispatch!(|simd| for (routed, input) in rows {
                across!(simd, channels, |lanes| {
                    let deviation = lanes.load(input) - lanes.load(self.mean);
                    let fitted = deviation.mul_add(lanes.load(slope), lanes.load(level));
                    lanes.store(routed, (lanes.load(routed) - fitted) * lanes.load(scale))
                });
            })
        });
        BatchNormGradients {
            input: routed,
            gamma,
            beta,
            residual,
        }
    }

    pub(crate) fn plan(self, shape: Sequences) -> Plan<'a> {
        assert!(self.pool > 0 && shape.channels > 0, "a size of zero");
        for values in [self.gamma, self.beta, self.mean, self.variance] {
            check_shape("a channel parameter", values, &[shape.channels]);
        }
        if let Some(residual) = self.residual {
            shape.check("residual", residual);
        }
        let scale = (self.gamma.iter().zip(self.variance))
            .map(|(gamma, variance)| gamma / (variance + self.epsilon).sqrt())
            .collect();
        Plan {
            norm: self,
            shape,
            mean: self.mean.to_vec(),
            scale,
        }
    }
}

/// A [`BatchNorm`] that has been checked against a shape, and can be applied piece by piece.
pub(crate) struct Plan<'a> {
    norm: BatchNorm<'a>,
    shape: Sequences,
    mean: Vec<f32>,
    /// `gamma` over the standard deviation.
    scale: Vec<f32>,
}

impl Plan<'_> {
    /// For an input to which `bias` has yet to be added.
    pub fn after_bias(mut self, bias: &[f32]) -> Self {
        (self.mean.iter_mut().zip(bias)).for_each(|(mean, bias)| *mean -= bias);
        self
    }

    /// Treats the batch as one sequence where no window would straddle two, for larger pieces.
    fn joined(mut self) -> Self {
        if self.shape.length.is_multiple_of(self.norm.pool) {
            self.shape.length *= self.shape.batch;
            self.shape.batch = 1;
        }
        self
    }

    /// Fills `output` from `input`, which starts at `position` of `sequence`.
    pub fn write(&self, input: &[f32], sequence: usize, position: usize, output: &mut [f32]) {
        let (piece, [_, first_output]) = self.piece(input, sequence, position);
        let target = &mut *output;
        // The usual windows get code of their own, without a loop over their members.
        dispatch!(|simd| match self.norm.pool {
            1 => piece.activate(simd, 1, target),
            2 => piece.activate(simd, 2, target),
            pool => piece.activate(simd, pool, target),
        });
        self.norm.dropout.apply_in_place(output, first_output);
    }

    /// Takes the output's gradient back through dropout, pooling and ReLU, into `routed`. Returns
    /// its sums by channel: weighted by the input's deviation from its mean, then plain.
    fn route(
        &self,
        input: &[f32],
        gradient: &[f32],
        sequence: usize,
        position: usize,
        routed: &mut [f32],
    ) -> Vec<f32> {
        let (channels, pool) = (self.shape.channels, self.norm.pool);
        let (piece, [first_input, first_output]) = self.piece(input, sequence, position);
        let input = &input[first_input..];
        let piece = Piece { input, ..piece };
        let windows = routed.len() / channels / pool;
        let mut masked = Scratch::new(windows * channels);
        masked.copy_from_slice(&gradient[first_output..][..windows * channels]);
        self.norm.dropout.apply_in_place(&mut masked, first_output);

        let mut sums = vec![0.0; 2 * channels];
        let (weighted, plain) = sums.split_at_mut(channels);
        let (gradient, halves) = (&masked[..], [weighted, plain]);
        dispatch!(|simd| match pool {
            1 => piece.route(simd, 1, gradient, routed, halves),
            2 => piece.route(simd, 2, gradient, routed, halves),
            pool => piece.route(simd, pool, gradient, routed, halves),
        });
        sums
    }

    /// Also returns the piece's flat index in the input and in the output.
    fn piece<'a>(
        &'a self,
        input: &'a [f32],
        sequence: usize,
        position: usize,
    ) -> (Piece<'a>, [usize; 2]) {
        let (norm, length, channels) = (self.norm, self.shape.length, self.shape.channels);
        let first =
            [1, norm.pool].map(|pool| (sequence * (length / pool) + position / pool) * channels);
        let piece = Piece {
            input,
            residual: norm.residual.map(|residual| &residual[first[0]..]),
            mean: &self.mean[..channels],
            scale: &self.scale[..channels],
            beta: &norm.beta[..channels],
            relu: norm.relu,
        };
        (piece, first)
    }
}
