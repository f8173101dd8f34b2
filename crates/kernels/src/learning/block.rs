//! One visit to each block of a [`LearningMatrix`](super::LearningMatrix).

use super::tile::{INPUTS, Panel};
use super::{BlendedRows, blend};
use crate::adamw::{RowPenalty, Update};
use crate::dropout::Mask;
use crate::memory::{LINE, Scratch};
use crate::product::{Matrix, Mode, PANEL, multiply_and_fetch, prefetch};
use crate::simd::{across, dispatch, splat};

/// The first column and the width of each panel.
#[inline(always)]
pub(super) fn panels(outputs: usize) -> impl Iterator<Item = (usize, usize)> {
    let columns = (0..outputs).step_by(PANEL);
    columns.map(move |column| (column, PANEL.min(outputs - column)))
}

/// All that is kept for some inputs. The last block of a matrix may leave rows unused.
pub(super) struct Block<'a> {
    first: usize,
    count: usize,
    /// For each panel, `[INPUTS, 3, width]`: an input's weights and their two moments.
    state: &'a mut [f32],
    /// These inputs of the last batch, `[rows, INPUTS]`.
    batch: &'a mut [f32],
}

impl Block<'_> {
    pub fn size(outputs: usize, most_rows: usize) -> usize {
        (3 * outputs + most_rows) * INPUTS
    }

    /// Where a panel's weights (0) or one of their moments (1 or 2) start.
    #[inline(always)]
    pub fn offset(column: usize, width: usize, which: usize) -> usize {
        3 * column * INPUTS + which * width
    }
}

/// A step of AdamW, on the batch that each block holds.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub rows: usize,
    /// Of that batch's output, a panel at a time.
    pub gradient: &'a [f32],
    pub update: Update,
    pub lasso: Option<f32>,
}

/// What is done to each block: first the step, then the batch's product.
pub(super) struct Visit<'a> {
    pub inputs: usize,
    pub outputs: usize,
    pub step: Option<Step<'a>>,
    pub batch: Option<(BlendedRows<'a>, Mask)>,
}

impl Visit<'_> {
    /// Visits `blocks`, which start at input `first`, and adds their products to `sums`.
    pub fn run(&self, mut blocks: &mut [f32], block_size: usize, first: usize, sums: &mut [f32]) {
        let rows = self.batch.map_or(0, |(batch, _)| batch.rows.len());
        let mut incoming = Scratch::new(rows * INPUTS);
        for first in (first..).step_by(INPUTS).take(blocks.len() / block_size) {
            let (block, later) = blocks.split_at_mut(block_size);
            let (state, batch) = block.split_at_mut(3 * self.outputs * INPUTS);
            let block = Block {
                first,
                count: INPUTS.min(self.inputs - first),
                state,
                batch,
            };
            let upcoming = later.get(..block_size).unwrap_or_default();
            self.visit(block, upcoming, &mut incoming, sums);
            blocks = later;
        }
    }

    fn visit(&self, block: Block, upcoming: &[f32], incoming: &mut [f32], sums: &mut [f32]) {
        let count = block.count;
        // Each panel draws its share of the next block into the cache: two thirds in its step, which
        // takes that much of the time, and the rest in its product.
        let share = upcoming.len().div_ceil(self.outputs.div_ceil(PANEL));
        let mut upcoming = upcoming.chunks(share.max(1));
        if count < INPUTS {
            incoming.fill(0.0);
        }
        if let Some((batch, mask)) = self.batch {
            self.gather(batch, mask, block.first, incoming);
        }
        let lasso = self.step.and_then(|step| step.lasso);
        let pulls = lasso.map_or([0.0; INPUTS], |strength| self.pulls(&block, strength));
        for (column, width) in panels(self.outputs) {
            let state = &mut block.state[Block::offset(column, width, 0)..][..3 * INPUTS * width];
            let upcoming = upcoming.next().unwrap_or_default();
            let (early, late) = upcoming.split_at(upcoming.len() * 2 / 3);
            if let Some(step) = self.step {
                let panel = Panel {
                    count,
                    width,
                    batch: &block.batch[..step.rows * INPUTS],
                    gradient: &step.gradient[step.rows * column..][..step.rows * width],
                    pulls: &pulls,
                    update: step.update,
                    upcoming: early,
                };
                panel.descend(state);
            }
            if let Some((batch, _)) = self.batch {
                let rows = batch.rows.len();
                let inputs = Matrix::strided(incoming, rows, count, INPUTS);
                let (weights, sums) = (
                    Matrix::strided(state, count, width, 3 * width),
                    &mut sums[rows * column..],
                );
                multiply_and_fetch(inputs, weights, sums, width, Mode::Add, late);
            }
        }
        block.batch[..incoming.len()].copy_from_slice(incoming);
    }

    /// Blends and masks a block's inputs of each row.
    fn gather(&self, batch: BlendedRows, mask: Mask, first: usize, target: &mut [f32]) {
        let (inputs, count) = (self.inputs, INPUTS.min(self.inputs - first));
        dispatch!(
            |_simd| for (index, target) in target.chunks_exact_mut(INPUTS).enumerate() {
                let row = &batch.rows[index][first..];
                for line in (INPUTS..2 * INPUTS).step_by(LINE) {
                    prefetch::<false>(row.as_ptr().wrapping_add(line + LINE - 1));
                }
                let next = if index + 1 < batch.rows.len() {
                    index + 1
                } else {
                    0
                };
                let (partner, own_share) = match batch.own_shares {
                    Some(own_shares) => (&batch.rows[next][first..], own_shares[index]),
                    None => (row, 1.0),
                };
                let start = (index * inputs + first) as u32;
                // With a constant length, a whole block becomes a few vector instructions.
                match count {
                    INPUTS => gather_row(
                        [row, partner],
                        own_share,
                        mask,
                        start,
                        &mut target[..INPUTS],
                    ),
                    _ => gather_row([row, partner], own_share, mask, start, &mut target[..count]),
                }
            }
        );
    }

    /// For each input, the factor that turns its weights into the group lasso's gradient.
    fn pulls(&self, block: &Block, strength: f32) -> [f32; INPUTS] {
        let (state, outputs) = (&*block.state, self.outputs);
        dispatch!(|simd| {
            let mut squares = [RowPenalty::SMOOTHING; INPUTS];
            for (input, square) in squares.iter_mut().enumerate() {
                let mut sum = splat(simd, 0.0);
                let (whole, rest) = state.as_chunks::<{ 3 * INPUTS * PANEL }>();
                for panel in whole {
                    let weights = &panel[3 * input * PANEL..][..PANEL];
                    let mut part = splat(simd, 0.0);
                    across!(simd, PANEL, |lanes| {
                        part = lanes.load(weights).mul_add(lanes.load(weights), part)
                    });
                    sum = sum + part;
                }
                let width = outputs % PANEL;
                across!(simd, width, |lanes| {
                    let weights = lanes.load_at(rest, 3 * input * width);
                    sum = weights.mul_add(weights, sum)
                });
                *square += sum.sum();
            }
            for square in &mut squares {
                *square = strength / square.sqrt();
            }
            squares
        })
    }
}

#[inline(always)]
fn gather_row(rows: [&[f32]; 2], own_share: f32, mask: Mask, start: u32, target: &mut [f32]) {
    let (row, partner) = (&rows[0][..target.len()], &rows[1][..target.len()]);
    for input in 0..target.len() {
        let factor = mask.factor(start.wrapping_add(input as u32));
        target[input] = blend(row[input], partner[input], own_share) * factor;
    }
}
