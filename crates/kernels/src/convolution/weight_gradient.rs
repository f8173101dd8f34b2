//! The gradient of a convolution's weight.

use super::Convolution;
use super::filter::{DIRECT_ROWS, Signal};
use super::winograd::{POINTS, Winograd, point_stride};
use crate::memory::{Scratch, run_all};
use crate::product::{Matrix, Mode, multiply};

/// Tasks to aim for. It is fixed, so that the order of additions is too.
const TASKS: usize = 16;

/// Input or output channels of one task, whose sums at all the points then stay in cache.
const CHANNELS: usize = 128;

/// Winograd tiles in one matrix product.
const TILES: usize = 32;

/// Consecutive output rows of one sequence.
#[derive(Clone, Copy)]
struct Block<'a> {
    signal: Signal<'a>,
    first: usize,
    gradient: Matrix<'a>,
}

/// A rectangle of every tap's weights.
#[derive(Clone, Copy)]
struct Part {
    first_input: usize,
    first_output: usize,
    inputs: usize,
    outputs: usize,
}

impl Convolution {
    /// The gradient of the weight, given that of the output.
    pub fn weight_gradient(self, input: &[f32], gradient: &[f32]) -> Vec<f32> {
        let output = self.output();
        self.input.check("input", input);
        output.check("gradient", gradient);
        let (taps, width) = (self.taps(), self.used_width());
        let winograd = Winograd::new(taps, width, self.outputs);

        let rows = winograd.map_or(DIRECT_ROWS, |winograd| TILES * winograd.length());
        let mut blocks = Vec::new();
        for (sequence, gradient) in gradient.chunks(output.length * self.outputs).enumerate() {
            let gradient = Matrix::new(gradient, output.length, self.outputs);
            blocks.extend((0..output.length).step_by(rows).map(|first| Block {
                signal: self.signal(input, sequence),
                first,
                gradient: gradient.rows(first, rows),
            }));
        }
        let parts = self.parts(if winograd.is_some() { CHANNELS } else { width });
        let run = blocks.len().div_ceil(TASKS.div_ceil(parts.len())).max(1);
        let tasks = blocks
            .chunks(run)
            .flat_map(|run| parts.iter().map(move |&part| (part, run)));
        let sums = run_all(tasks, self.is_large(), |(part, blocks)| match winograd {
            Some(winograd) => (part, part.by_winograd(winograd, taps, blocks)),
            None => (part, part.directly(taps, blocks)),
        });

        let mut result = vec![0.0; taps * width * self.outputs];
        for (part, sums) in sums {
            for (row, sums) in sums.chunks(part.outputs).enumerate() {
                let row = row / part.inputs * width + part.first_input + row % part.inputs;
                let target = &mut result[row * self.outputs + part.first_output..];
                target
                    .iter_mut()
                    .zip(sums)
                    .for_each(|(total, sum)| *total += sum);
            }
        }
        result.truncate(self.kernel * self.input.channels * self.outputs);
        result
    }

    fn parts(self, inputs: usize) -> Vec<Part> {
        let mut parts = Vec::new();
        for first_input in (0..self.used_width()).step_by(inputs) {
            parts.extend(
                (0..self.outputs)
                    .step_by(CHANNELS)
                    .map(|first_output| Part {
                        first_input,
                        first_output,
                        inputs: inputs.min(self.used_width() - first_input),
                        outputs: CHANNELS.min(self.outputs - first_output),
                    }),
            );
        }
        parts
    }
}

/// Both methods return `[taps, inputs, outputs]`, summed over the blocks.
impl Part {
    fn directly(self, taps: usize, blocks: &[Block]) -> Vec<f32> {
        let mut sums = vec![0.0; taps * self.inputs * self.outputs];
        for block in blocks {
            let gradient = block.gradient.columns(self.first_output, self.outputs);
            block
                .signal
                .with_rows(block.first, gradient.rows + taps - 1, |signal| {
                    let (rows, depth) = (gradient.rows, taps * self.inputs);
                    let windows = Matrix::strided(signal.values, rows, depth, signal.row_stride);
                    multiply(
                        windows.transposed(),
                        gradient,
                        &mut sums,
                        self.outputs,
                        Mode::Add,
                    );
                });
        }
        sums
    }

    fn by_winograd(self, winograd: Winograd, taps: usize, blocks: &[Block]) -> Vec<f32> {
        let size = self.inputs * self.outputs;
        let input_stride = point_stride(TILES * self.inputs);
        let gradient_stride = point_stride(TILES * self.outputs);
        let mut at_points = Scratch::zeroed(POINTS * size);
        let mut inputs = Scratch::new(POINTS * input_stride);
        let mut gradients = Scratch::new(POINTS * gradient_stride);
        for block in blocks {
            let tiles = block.gradient.rows.div_ceil(winograd.length());
            let rows = tiles * winograd.length() + taps - 1;
            block.signal.with_rows(block.first, rows, |signal| {
                let signal = signal.columns(self.first_input, self.inputs);
                winograd.transform_input(signal, tiles, &mut inputs, input_stride);
            });
            let gradient = block.gradient.columns(self.first_output, self.outputs);
            winograd.transform_gradient(gradient, &mut gradients, gradient_stride);
            for (point, sums) in at_points.chunks_mut(size).enumerate() {
                let inputs = Matrix::new(&inputs[point * input_stride..], tiles, self.inputs);
                let gradients =
                    Matrix::new(&gradients[point * gradient_stride..], tiles, self.outputs);
                multiply(
                    inputs.transposed(),
                    gradients,
                    sums,
                    self.outputs,
                    Mode::Add,
                );
            }
        }
        let mut sums = vec![0.0; taps * size];
        let factors = winograd.filter_transform();
        let factors = Matrix::strided(factors.as_flattened(), POINTS, taps, POINTS).transposed();
        multiply(
            factors,
            Matrix::new(&at_points, POINTS, size),
            &mut sums,
            size,
            Mode::Replace,
        );
        sums
    }
}
