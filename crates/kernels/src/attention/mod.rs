//! Multi-head self-attention that never holds the whole matrix of scores.
//!
//! It follows FlashAttention (Dao et al., 2022): keys pass by in blocks, and the backward pass
//! computes the scores again. A panel of queries lies across the lanes, so a softmax over keys needs
//! no sum across a register.

mod scores;

use std::f32::consts::LOG2_E;

use scores::{Row, Scores};

use crate::batch_norm::Sequences;
use crate::linear::PARALLEL_PRODUCTS;
use crate::memory::{Pieces, Scratch, check_shape, run_all};
use crate::product::{Matrix, Mode, PANEL, multiply};

/// Keys in a block, whose scores against a panel of queries fit in the first-level cache.
const KEYS: usize = 48;

/// Base-2 scores within this of zero need not be compared: measured from that bound, no weight is
/// as small as those that `exp2` levels off.
const MILD_SCORE: f32 = 30.0;

/// `softmax(Q Kᵀ / √width) V` for each head. Tensors are `[batch, tokens, heads * width]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attention {
    /// The shape of the queries, the keys, the values and the output.
    pub shape: Sequences,
    /// Heads that share out the channels.
    pub heads: usize,
}

/// The result of [`Attention::forward`].
#[derive(Clone, Debug, PartialEq)]
pub struct Attended {
    /// The mixed values.
    pub output: Vec<f32>,
    /// The base-2 logarithm of each softmax's denominator, `[batch, heads, tokens]`.
    pub log_sums: Vec<f32>,
}

impl Attention {
    /// Attends with `[queries, keys, values]`.
    pub fn forward(self, inputs: [&[f32]; 3]) -> Attended {
        let heads = self.each_head(inputs, |_, head| head.forward());
        Attended {
            output: self.interleave(heads.iter().map(|head| &head.output[..]).collect()),
            log_sums: heads.into_iter().flat_map(|head| head.log_sums).collect(),
        }
    }

    /// The gradients of `[queries, keys, values]`, given the two parts of what `forward` returned
    /// and the gradient of its output.
    pub fn backward(
        self,
        inputs: [&[f32]; 3],
        output: &[f32],
        log_sums: &[f32],
        gradient: &[f32],
    ) -> [Vec<f32>; 3] {
        let tokens = self.shape.length;
        self.shape.check("output", output);
        self.shape.check("gradient", gradient);
        check_shape(
            "log sums",
            log_sums,
            &[self.shape.batch, self.heads, tokens],
        );
        let heads = self.each_head(inputs, |index, head| {
            let [output, gradient] = [output, gradient].map(|values| self.part(values, index));
            head.backward(output, &log_sums[index * tokens..][..tokens], gradient)
        });
        [0, 1, 2].map(|input| self.interleave(heads.iter().map(|head| &head[input][..]).collect()))
    }

    fn width(self) -> usize {
        self.shape.channels / self.heads
    }

    /// The columns of one head of one sequence; `index` counts both.
    fn part(self, values: &[f32], index: usize) -> Matrix<'_> {
        let Sequences {
            length, channels, ..
        } = self.shape;
        Matrix::new(
            &values[index / self.heads * length * channels..],
            length,
            channels,
        )
        .columns(index % self.heads * self.width(), self.width())
    }

    fn each_head<R: Send>(
        self,
        inputs: [&[f32]; 3],
        run: impl Fn(usize, Head) -> R + Sync,
    ) -> Vec<R> {
        let (tokens, channels) = (self.shape.length, self.shape.channels);
        assert!(tokens > 0 && channels > 0, "a size of zero");
        assert!(
            channels.is_multiple_of(self.heads),
            "heads of unequal width"
        );
        for input in inputs {
            self.shape.check("an input", input);
        }
        let parallel = inputs[0].len() * tokens >= PARALLEL_PRODUCTS;
        run_all(0..self.shape.batch * self.heads, parallel, |index| {
            let width = self.width();
            let mut compact = Scratch::new(3 * tokens * width);
            for (input, compact) in inputs.iter().zip(compact.chunks_mut(tokens * width)) {
                self.part(input, index).copy_to(compact, width);
            }
            let [queries, keys, values] = [0, 1, 2]
                .map(|input| Matrix::new(&compact[input * tokens * width..], tokens, width));
            let head = Head {
                queries,
                keys,
                values,
            };
            run(index, head)
        })
    }

    /// Joins a `[tokens, width]` matrix for each head of each sequence into one tensor.
    fn interleave(self, heads: Vec<&[f32]>) -> Vec<f32> {
        let (tokens, channels, width) = (self.shape.length, self.shape.channels, self.width());
        let pieces = Pieces {
            piece: tokens * channels,
            ..Pieces::of_rows(heads.len() * tokens * width, channels)
        };
        pieces.fill(|place, output| {
            let first = place.offset / (tokens * width);
            for (head, values) in heads[first..][..self.heads].iter().enumerate() {
                Matrix::new(values, tokens, width).copy_to(&mut output[head * width..], channels);
            }
        })
    }
}

/// One head of one sequence, as `[tokens, width]` matrices.
struct Head<'a> {
    queries: Matrix<'a>,
    keys: Matrix<'a>,
    values: Matrix<'a>,
}

impl Head<'_> {
    fn scale(&self) -> f32 {
        1.0 / (self.queries.columns as f32).sqrt()
    }

    fn forward(&self) -> Attended {
        let (tokens, width) = (self.queries.rows, self.queries.columns);
        let (mut output, mut log_sums) = (vec![0.0; tokens * width], Vec::with_capacity(tokens));
        let mut scores = Scratch::new(KEYS * PANEL);
        let keys = self.keys.values[..tokens * width].chunks(width);
        let squares = keys.map(|key| key.iter().map(|value| value * value).sum::<f32>());
        let longest_key = squares.fold(0.0, f32::max).sqrt();
        for first in (0..tokens).step_by(PANEL) {
            let count = PANEL.min(tokens - first);
            let queries = panel(self.queries.rows(first, PANEL), self.scale() * LOG2_E);
            let mut mixed = Scratch::zeroed(width * PANEL);
            let (peaks, mut sums) = (self.peaks(&queries, longest_key), [0.0; PANEL]);
            for block in (0..tokens).step_by(KEYS) {
                let (rows, values) = (self.keys.rows(block, KEYS), self.values.rows(block, KEYS));
                Scores {
                    rows,
                    panel: &queries,
                    offsets: &peaks,
                }
                .exponentiate(&mut scores, &mut sums);
                let weights = Matrix::new(&scores, rows.rows, PANEL);
                multiply(values.transposed(), weights, &mut mixed, PANEL, Mode::Add);
            }
            for row in mixed.chunks_exact_mut(PANEL) {
                row.iter_mut()
                    .zip(sums)
                    .for_each(|(value, sum)| *value /= sum);
            }
            let mixed = Matrix::strided(&mixed, width, count, PANEL).transposed();
            mixed.copy_to(&mut output[first * width..], width);
            log_sums.extend((0..count).map(|query| peaks[query] + sums[query].log2()));
        }
        Attended { output, log_sums }
    }

    /// For each query of a panel, a number that none of its scores exceeds, nor all lie far below.
    fn peaks(&self, queries: &[f32], longest_key: f32) -> Row {
        let bounds = column_products(queries, queries).map(|square| square.sqrt() * longest_key);
        if bounds.iter().all(|&bound| bound <= MILD_SCORE) {
            return bounds;
        }
        let (mut peaks, mut scores) = ([f32::MIN; PANEL], Scratch::new(KEYS * PANEL));
        let queries = Matrix::new(queries, self.keys.columns, PANEL);
        for block in (0..self.keys.rows).step_by(KEYS) {
            let keys = self.keys.rows(block, KEYS);
            multiply(keys, queries, &mut scores, PANEL, Mode::Replace);
            for row in scores.chunks_exact(PANEL).take(keys.rows) {
                (peaks.iter_mut().zip(row)).for_each(|(peak, score)| *peak = peak.max(*score));
            }
        }
        peaks
    }

    fn backward(&self, output: Matrix, log_sums: &[f32], gradient: Matrix) -> [Vec<f32>; 3] {
        let (tokens, width) = (self.queries.rows, self.queries.columns);
        let [mut of_queries, mut of_keys, mut of_values] =
            [(); 3].map(|()| vec![0.0; tokens * width]);
        let (mut weights, mut slopes) = (Scratch::new(KEYS * PANEL), Scratch::new(KEYS * PANEL));
        let mut compact = Scratch::new(tokens * width);
        gradient.copy_to(&mut compact, width);
        let gradient = Matrix::new(&compact, tokens, width);
        for first in (0..tokens).step_by(PANEL) {
            let [queries, output, gradient] =
                [self.queries, output, gradient].map(|matrix| matrix.rows(first, PANEL));
            let count = queries.rows;
            let query_panel = panel(queries, self.scale() * LOG2_E);
            let gradient_panel = panel(gradient, self.scale());
            let mut offsets = [0.0; PANEL];
            offsets[..count].copy_from_slice(&log_sums[first..][..count]);
            let levels = column_products(&panel(output, 1.0), &gradient_panel);

            let mut of_panel = Scratch::zeroed(width * PANEL);
            for block in (0..tokens).step_by(KEYS) {
                let (keys, values) = (self.keys.rows(block, KEYS), self.values.rows(block, KEYS));
                let size = keys.rows * PANEL;
                let (weights, slopes) = (&mut weights[..size], &mut slopes[..size]);
                Scores {
                    rows: keys,
                    panel: &query_panel,
                    offsets: &offsets,
                }
                .exponentiate(weights, &mut [0.0; PANEL]);
                Scores {
                    rows: values,
                    panel: &gradient_panel,
                    offsets: &levels,
                }
                .weigh(weights, slopes);

                let [weights, slopes] =
                    [&*weights, &*slopes].map(|block| Matrix::new(block, keys.rows, PANEL));
                multiply(keys.transposed(), slopes, &mut of_panel, PANEL, Mode::Add);
                let [weights, slopes] = [weights, slopes].map(|block| block.columns(0, count));
                multiply(
                    slopes,
                    queries,
                    &mut of_keys[block * width..],
                    width,
                    Mode::Add,
                );
                multiply(
                    weights,
                    gradient,
                    &mut of_values[block * width..],
                    width,
                    Mode::Add,
                );
            }
            let of_panel = Matrix::strided(&of_panel, width, count, PANEL).transposed();
            of_panel.copy_to(&mut of_queries[first * width..], width);
        }
        [of_queries, of_keys, of_values]
    }
}

/// `factor` times the transpose of `rows`, padded with zeros to the width of a panel.
fn panel(rows: Matrix, factor: f32) -> Scratch {
    let mut panel = Scratch::zeroed(rows.columns * PANEL);
    rows.transposed().copy_to(&mut panel, PANEL);
    panel.iter_mut().for_each(|value| *value *= factor);
    panel
}

/// The dot product of each column of one panel with the same of another.
fn column_products(one: &[f32], other: &[f32]) -> Row {
    let mut sums = [0.0; PANEL];
    for (one, other) in one.chunks_exact(PANEL).zip(other.chunks_exact(PANEL)) {
        (0..PANEL).for_each(|column| sums[column] += one[column] * other[column]);
    }
    sums
}
