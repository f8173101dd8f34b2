//! Linear layers: matrix products of any size, blocked for the caches and shared among threads.

use crate::memory::{
    PARALLEL_VALUES, Pieces, Scratch, check_shape, count_rows, piece_rows, run_all, total,
};
use crate::product::{Matrix, Mode, PANEL, multiply_and_fetch};
use crate::simd::{across, dispatch};

/// The shape of `y = x W + b`, with `x` as `[rows, inputs]` and `W` as `[inputs, outputs]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linear {
    /// Rows of `x` and `y`.
    pub rows: usize,
    /// Columns of `x`.
    pub inputs: usize,
    /// Columns of `y`.
    pub outputs: usize,
}

impl Linear {
    /// Returns `y`.
    pub fn forward(self, input: &[f32], weight: &[f32], bias: Option<&[f32]>) -> Vec<f32> {
        if let Some(bias) = bias {
            check_shape("bias", bias, &[self.outputs]);
        }
        product(self.input(input), self.weight(weight), bias)
    }

    /// The gradient of `x`, given that of `y`.
    pub fn input_gradient(self, gradient: &[f32], weight: &[f32]) -> Vec<f32> {
        let (gradient, weight) = (self.output(gradient), self.weight(weight));
        if self.rows * (self.inputs + self.outputs) >= self.inputs * self.outputs {
            return product(gradient, weight.transposed(), None);
        }
        // With few rows, turning the gradient and the result is cheaper than turning the weight.
        let turned = product(weight, gradient.transposed(), None);
        let turned = Matrix::new(&turned, self.inputs, self.rows);
        let mut result = vec![0.0; self.rows * self.inputs];
        turned.transposed().copy_to(&mut result, self.inputs);
        result
    }

    /// The gradient of `W`, given that of `y`. That of `b` is its [`column_sums`].
    pub fn weight_gradient(self, input: &[f32], gradient: &[f32]) -> Vec<f32> {
        /// Rows that one task sums. It is fixed, so that the order of additions is too.
        const RUN: usize = 4096;
        let (input, gradient) = (self.input(input), self.output(gradient));
        let size = self.inputs * self.outputs;
        if self.rows <= RUN || size > PARALLEL_VALUES {
            return product(input.transposed(), gradient, None);
        }
        let parts = run_all((0..self.rows).step_by(RUN), true, |first| {
            let (input, gradient) = (input.rows(first, RUN), gradient.rows(first, RUN));
            let mut part = vec![0.0; size];
            accumulate(input.transposed(), gradient, None, &mut part);
            part
        });
        total(&parts, size)
    }

    fn input(self, values: &[f32]) -> Matrix<'_> {
        check_shape("input", values, &[self.rows, self.inputs]);
        Matrix::new(values, self.rows, self.inputs)
    }

    fn weight(self, values: &[f32]) -> Matrix<'_> {
        check_shape("weight", values, &[self.inputs, self.outputs]);
        Matrix::new(values, self.inputs, self.outputs)
    }

    fn output(self, values: &[f32]) -> Matrix<'_> {
        check_shape("gradient", values, &[self.rows, self.outputs]);
        Matrix::new(values, self.rows, self.outputs)
    }
}

/// The sum of each column of a matrix with rows of `width`: the gradient of a bias.
pub fn column_sums(values: &[f32], width: usize) -> Vec<f32> {
    count_rows("matrix", values, width);
    let pieces = values.chunks(piece_rows(width) * width);
    let parts = run_all(pieces, values.len() >= PARALLEL_VALUES, |piece| {
        let mut sums = vec![0.0; width];
        let target = &mut sums[..];
        dispatch!(|simd| for row in piece.chunks_exact(width) {
            across!(simd, width, |lanes| lanes.add_to(target, lanes.load(row)));
        });
        sums
    });
    total(&parts, width)
}

/// Multiplications below which a product is over before another thread could wake.
pub(crate) const PARALLEL_PRODUCTS: usize = 1 << 22;

/// The block of the right-hand matrix that is packed at a time. `DEPTH` fixes the order of sums.
pub(crate) const DEPTH: usize = 128;
const BREADTH: usize = 8 * PANEL;

/// `left * right`, with `bias` added to each row.
fn product(left: Matrix, right: Matrix, bias: Option<&[f32]>) -> Vec<f32> {
    let (rows, columns) = (left.rows, right.columns);
    if rows == 0 || columns == 0 {
        return Vec::new();
    }
    if left.columns == 0 {
        return bias.map_or_else(|| vec![0.0; rows * columns], |bias| bias.repeat(rows));
    }
    let parallel = rows * columns * left.columns >= PARALLEL_PRODUCTS;
    let threads = if parallel {
        rayon::current_num_threads()
    } else {
        1
    };
    let compute = |left: Matrix, right: Matrix, first_column: usize, target: &mut [f32]| {
        accumulate(left, right, bias.map(|bias| &bias[first_column..]), target);
    };

    // Tasks that share out the rows each pack all of `right`, which few rows do not repay.
    let is_wide = 2 * rows <= columns && columns >= PANEL * threads && left.columns > DEPTH;
    if threads > 1 && columns > PANEL && (is_wide || rows < 64 * threads) {
        // More strips than threads let a thread that was busy elsewhere still take its share.
        let strips = if rows < 128 { threads } else { 2 * threads };
        let width = columns.div_ceil(strips).next_multiple_of(PANEL);
        let strips = run_all((0..columns).step_by(width), true, |first| {
            let right = right.columns(first, width);
            let mut strip = vec![0.0; rows * right.columns];
            compute(left, right, first, &mut strip);
            strip
        });
        let mut result = vec![0.0; rows * columns];
        for (strip, first) in strips.iter().zip((0..).step_by(width)) {
            Matrix::new(strip, rows, strip.len() / rows).copy_to(&mut result[first..], columns);
        }
        return result;
    }

    // A shallow product is cheap to pack and bound by writing, so its tasks are kept short.
    let tallest = if left.columns <= 64 { 96 } else { 288 };
    let tasks = rows.div_ceil(tallest).next_multiple_of(threads);
    let height = rows.div_ceil(tasks).next_multiple_of(6);
    let pieces = Pieces {
        segments: 1,
        length: rows * columns,
        piece: height * columns,
        parallel,
    };
    pieces
        .fill(|place, target| compute(left.rows(place.offset / columns, height), right, 0, target))
}

/// Writes `left * right + bias` to `target`, on one thread.
fn accumulate(left: Matrix, right: Matrix, bias: Option<&[f32]>, target: &mut [f32]) {
    let panel_size = DEPTH.min(right.rows) * PANEL;
    let mut packed = Scratch::new(panel_size * BREADTH.min(right.columns).div_ceil(PANEL));
    for first_column in (0..right.columns).step_by(BREADTH) {
        for first_inner in (0..right.rows).step_by(DEPTH) {
            let block = right
                .columns(first_column, BREADTH)
                .rows(first_inner, DEPTH);
            pack(block, &mut packed, panel_size);
            let left = left.columns(first_inner, DEPTH);
            let mut upcoming = following(right, first_inner + DEPTH).chunks(panel_size);
            let columns = (0..block.columns).step_by(PANEL);
            for (column, panel) in columns.zip(packed.chunks(panel_size)) {
                let width = PANEL.min(block.columns - column);
                let panel = Matrix::strided(panel, block.rows, width, PANEL);
                let target = &mut target[first_column + column..];
                let upcoming = upcoming.next().unwrap_or_default();
                let mode = match bias {
                    _ if first_inner > 0 => Mode::Add,
                    Some(bias) => Mode::Bias(&bias[first_column + column..]),
                    None => Mode::Replace,
                };
                multiply_and_fetch(left, panel, target, right.columns, mode, upcoming);
            }
        }
    }
}

/// The values from a row onwards, if the blocks of `matrix` follow one another in memory.
fn following(matrix: Matrix<'_>, row: usize) -> &[f32] {
    let in_order = matrix.row_stride == matrix.columns && matrix.columns <= BREADTH;
    let values = matrix.values.get(row * matrix.row_stride..);
    values.filter(|_| in_order).unwrap_or_default()
}

/// Copies `block` into panels that lie `panel_size` apart, reading its memory in order.
fn pack(block: Matrix, packed: &mut [f32], panel_size: usize) {
    if block.column_stride != 1 {
        let columns = (0..block.columns).step_by(PANEL);
        for (column, panel) in columns.zip(packed.chunks_mut(panel_size)) {
            block.columns(column, PANEL).copy_to(panel, PANEL);
        }
        return;
    }
    dispatch!(|simd| for row in 0..block.rows {
        let values = &block.values[row * block.row_stride..][..block.columns];
        for (panel, values) in values.chunks(PANEL).enumerate() {
            across!(simd, values.len(), |lanes| {
                lanes.store_at(packed, panel * panel_size + row * PANEL, lanes.load(values))
            });
        }
    });
}
