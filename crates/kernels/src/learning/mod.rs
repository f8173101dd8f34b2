//! A weight matrix in training, whose gradient is never held whole.
//!
//! On a small batch a wide layer is bound by memory: its weights and their two moments each cross
//! the bus for a few dozen multiplications. So they are kept together in cache-sized blocks, and one
//! visit to a block makes its gradient, applies AdamW, and multiplies the next batch by the result.

mod block;
mod tile;

use block::{Block, Step, Visit, panels};
use tile::INPUTS;

use crate::adamw::{AdamW, Update};
use crate::dropout::Dropout;
use crate::linear::PARALLEL_PRODUCTS;
use crate::memory::{Scratch, check_shape, count_rows, run_all};
use crate::product::{Matrix, Mode, multiply};

/// The rows of a batch, wherever they lie, each perhaps blended with the next (mixup).
#[derive(Clone, Copy, Debug)]
pub struct BlendedRows<'a> {
    /// Equally long rows. The first follows the last.
    pub rows: &'a [&'a [f32]],
    /// What each row keeps of itself; none to keep all.
    pub own_shares: Option<&'a [f32]>,
}

impl BlendedRows<'_> {
    /// The blended rows, one after another.
    pub fn to_vec(self) -> Vec<f32> {
        let Some(own_shares) = self.own_shares else {
            return self.rows.concat();
        };
        let partners = self.rows.iter().cycle().skip(1);
        let mut values = Vec::with_capacity(self.rows.iter().map(|row| row.len()).sum());
        for ((row, partner), &own_share) in self.rows.iter().zip(partners).zip(own_shares) {
            let pairs = row.iter().zip(*partner);
            values.extend(pairs.map(|(&own, &other)| blend(own, other, own_share)));
        }
        values
    }
}

#[inline(always)]
fn blend(own: f32, other: f32, own_share: f32) -> f32 {
    own_share * own + (1.0 - own_share) * other
}

/// The weights `[inputs, outputs]` of a linear layer, with AdamW's moments.
pub struct LearningMatrix {
    inputs: usize,
    outputs: usize,
    most_rows: usize,
    /// One [`Block`] after another.
    blocks: Scratch,
    /// The rows of the last batch.
    rows: usize,
    pending: Option<Pending>,
}

/// A step that the next visit to each block will take.
struct Pending {
    /// The output's scaled gradient, a panel at a time.
    gradient: Scratch,
    update: Update,
    lasso: Option<f32>,
}

impl LearningMatrix {
    /// From the weights, their running mean gradient and its running mean square, for batches of up
    /// to `most_rows`.
    pub fn new(state: [&[f32]; 3], outputs: usize, most_rows: usize) -> Self {
        let inputs = count_rows("weights", state[0], outputs);
        let block_size = Block::size(outputs, most_rows);
        let mut blocks = Scratch::zeroed(inputs.div_ceil(INPUTS) * block_size);
        for (which, values) in state.into_iter().enumerate() {
            check_shape("a moment", values, &[inputs, outputs]);
            let whole = Matrix::new(values, inputs, outputs);
            for (block, first) in blocks.chunks_mut(block_size).zip((0..).step_by(INPUTS)) {
                for (column, width) in panels(outputs) {
                    let part = whole.rows(first, INPUTS).columns(column, width);
                    part.copy_to(&mut block[Block::offset(column, width, which)..], 3 * width);
                }
            }
        }
        Self {
            inputs,
            outputs,
            most_rows,
            blocks,
            rows: 0,
            pending: None,
        }
    }

    /// `dropout(batch) W + bias`. The mask must be one key's, over the whole batch.
    pub fn forward(&mut self, batch: BlendedRows, dropout: Dropout, bias: &[f32]) -> Vec<f32> {
        let rows = batch.rows.len();
        assert!((1..=self.most_rows).contains(&rows), "{rows} rows");
        assert!(dropout.span >= rows * self.inputs, "several masks");
        check_shape("bias", bias, &[self.outputs]);
        for row in batch.rows {
            check_shape("row", row, &[self.inputs]);
        }
        if let Some(own_shares) = batch.own_shares {
            check_shape("shares", own_shares, &[rows]);
        }
        let parts = self.visit_blocks(Some((batch, dropout)));
        self.rows = rows;
        let mut output = bias.repeat(rows);
        for part in parts {
            for (column, width) in panels(self.outputs) {
                let panel = part[rows * column..].chunks(width);
                for (sums, terms) in output.chunks_mut(self.outputs).zip(panel) {
                    (sums[column..].iter_mut().zip(terms)).for_each(|(sum, term)| *sum += term);
                }
            }
        }
        output
    }

    /// The gradient of the last batch after its dropout, given that of the output. Ask for it before
    /// [`Self::descend`].
    pub fn input_gradient(&self, gradient: &[f32]) -> Vec<f32> {
        let (rows, outputs) = (self.rows, self.outputs);
        assert!(self.pending.is_none(), "the weights have moved");
        check_shape("gradient", gradient, &[rows, outputs]);
        // With few rows, turning the gradient and the result is cheaper than turning the weights.
        let mut turned = Scratch::new(outputs * rows);
        (Matrix::new(gradient, rows, outputs).transposed()).copy_to(&mut turned, rows);
        let turned = Matrix::new(&turned, outputs, rows);
        let mut sums = Scratch::zeroed(self.inputs * rows);
        self.for_each_panel(0, |first, column, weights| {
            let gradient = turned.rows(column, weights.columns);
            multiply(
                weights,
                gradient,
                &mut sums[first * rows..],
                rows,
                Mode::Add,
            );
        });
        let mut result = vec![0.0; rows * self.inputs];
        (Matrix::new(&sums, self.inputs, rows).transposed()).copy_to(&mut result, self.inputs);
        result
    }

    /// Takes one step, given the gradient of the last batch's output. A penalty is on each input's
    /// row of weights.
    pub fn descend(&mut self, gradient: &[f32], step: &AdamW) {
        let (rows, outputs) = (self.rows, self.outputs);
        assert!(self.pending.is_none(), "two steps on one batch");
        assert!(step.penalty.is_none_or(|penalty| penalty.width == outputs));
        check_shape("gradient", gradient, &[rows, outputs]);
        let mut packed = Scratch::new(gradient.len());
        for (column, width) in panels(outputs) {
            let panel = Matrix::new(gradient, rows, outputs).columns(column, width);
            panel.copy_to(&mut packed[rows * column..], width);
        }
        (packed.iter_mut()).for_each(|value| *value *= step.gradient_scale);
        self.pending = Some(Pending {
            gradient: packed,
            update: step.update(),
            lasso: step.penalty.map(|penalty| penalty.strength),
        });
    }

    /// The weights (0) or one of their moments (1 or 2), after every step so far. Reading them
    /// changes no later result.
    pub fn read(&mut self, which: usize) -> Vec<f32> {
        assert!(which < 3, "there are two moments");
        if self.pending.is_some() {
            self.visit_blocks(None);
        }
        let mut values = vec![0.0; self.inputs * self.outputs];
        self.for_each_panel(which, |first, column, panel| {
            panel.copy_to(&mut values[first * self.outputs + column..], self.outputs);
        });
        values
    }

    /// Gives `read` the first input, the first column and the values of each panel.
    fn for_each_panel(&self, which: usize, mut read: impl FnMut(usize, usize, Matrix)) {
        let blocks = self
            .blocks
            .chunks(Block::size(self.outputs, self.most_rows));
        for (block, first) in blocks.zip((0..).step_by(INPUTS)) {
            for (column, width) in panels(self.outputs) {
                let values = &block[Block::offset(column, width, which)..];
                let count = INPUTS.min(self.inputs - first);
                read(
                    first,
                    column,
                    Matrix::strided(values, count, width, 3 * width),
                );
            }
        }
    }

    /// Takes any pending step, and gives the parts of `batch`'s product, a panel at a time.
    fn visit_blocks(&mut self, batch: Option<(BlendedRows, Dropout)>) -> Vec<Scratch> {
        /// The blocks that one task sums depend on the shape alone, so the order of additions does.
        const TASK_WEIGHTS: usize = 1 << 18;
        const MOST_TASKS: usize = 32;
        let (inputs, outputs) = (self.inputs, self.outputs);
        let pending = self.pending.take();
        let visit = Visit {
            inputs,
            outputs,
            step: pending.as_ref().map(|pending| Step {
                rows: self.rows,
                gradient: &pending.gradient,
                update: pending.update,
                lasso: pending.lasso,
            }),
            batch: batch.map(|(batch, dropout)| (batch, dropout.mask_at(0))),
        };
        let rows = batch.map_or(0, |(batch, _)| batch.rows.len());
        let tasks = (inputs * outputs).div_ceil(TASK_WEIGHTS).min(MOST_TASKS);
        let task_blocks = inputs.div_ceil(INPUTS).div_ceil(tasks);
        let block_size = Block::size(outputs, self.most_rows);
        let parallel = tasks > 1
            && inputs * outputs * self.most_rows >= PARALLEL_PRODUCTS
            && rayon::current_num_threads() > 1;
        let tasks = self.blocks.chunks_mut(task_blocks * block_size).enumerate();
        run_all(tasks, parallel, |(task, blocks)| {
            let mut sums = Scratch::zeroed(rows * outputs);
            visit.run(blocks, block_size, task * task_blocks * INPUTS, &mut sums);
            sums
        })
    }
}
