//! Correlation at a stride of one, to which every pass of a convolution is reduced.

use super::winograd::{POINTS, Winograd, point_stride};
use crate::memory::{PARALLEL_VALUES, Scratch, run_all};
use crate::product::{Matrix, Mode, PANEL, multiply, multiply_and_fetch};

/// Winograd tiles in one matrix product.
pub(super) const TILES: usize = 48;

/// Rows in one product of the direct method.
pub(super) const DIRECT_ROWS: usize = 96;

/// One sequence as rows of `width` values, the first of which starts `lead` zeros before it.
#[derive(Clone, Copy)]
pub(super) struct Signal<'a> {
    pub values: &'a [f32],
    pub lead: usize,
    pub width: usize,
}

impl<'a> Signal<'a> {
    /// What the sequence itself holds of `count` rows from `first`.
    pub fn stored(self, first: usize, count: usize) -> &'a [f32] {
        let [start, end] = [first, first + count].map(|row| {
            (row * self.width)
                .saturating_sub(self.lead)
                .min(self.values.len())
        });
        &self.values[start..end]
    }

    /// Lends `count` rows from `first`, with zeros beyond the sequence's ends.
    pub fn with_rows(self, first: usize, count: usize, read: impl FnOnce(Matrix)) {
        let (values, size) = (self.stored(first, count), count * self.width);
        if values.len() == size {
            return read(Matrix::new(values, count, self.width));
        }
        let mut padded = Scratch::zeroed(size);
        let zeros = self.lead.saturating_sub(first * self.width).min(size);
        padded[zeros..][..values.len()].copy_from_slice(values);
        read(Matrix::new(&padded, count, self.width))
    }
}

/// Weights that are packed, and transformed where Winograd's method applies.
pub(super) struct Filter {
    taps: usize,
    inputs: usize,
    outputs: usize,
    winograd: Option<Winograd>,
    /// For each panel of outputs, `[points or taps, inputs, panel width]`.
    panels: Vec<Scratch>,
}

impl Filter {
    /// `tap` gives each tap's `[inputs, outputs]` weights. Rows or columns that it lacks are zero.
    pub fn new<'a>(
        [taps, inputs, outputs]: [usize; 3],
        tap: impl Fn(usize) -> Matrix<'a> + Sync,
    ) -> Self {
        let winograd = Winograd::new(taps, inputs, outputs);
        let parallel = taps * inputs * outputs >= PARALLEL_VALUES;
        let panels = run_all((0..outputs).step_by(PANEL), parallel, |first| {
            let width = PANEL.min(outputs - first);
            let size = inputs * width;
            let mut packed = Scratch::zeroed(taps * size);
            for (index, target) in packed.chunks_mut(size).enumerate() {
                let weights = tap(index);
                if first < weights.columns {
                    weights.columns(first, PANEL).copy_to(target, width);
                }
            }
            let Some(winograd) = winograd else {
                return packed;
            };
            let mut transformed = Scratch::new(POINTS * size);
            let factors = winograd.filter_transform();
            let factors = Matrix::strided(factors.as_flattened(), POINTS, taps, POINTS);
            let packed = Matrix::new(&packed, taps, size);
            multiply(factors, packed, &mut transformed, size, Mode::Replace);
            transformed
        });
        Self {
            taps,
            inputs,
            outputs,
            winograd,
            panels,
        }
    }

    /// Output rows that are best computed together.
    pub fn block_rows(&self) -> usize {
        self.winograd
            .map_or(DIRECT_ROWS, |winograd| TILES * winograd.length())
    }

    /// Fills `target` with output rows from `first`. Row `t` is the sum, over the taps `j`, of the
    /// signal's row `t + j` times that tap's weights.
    pub fn correlate(&self, signal: Signal, first: usize, target: &mut [f32]) {
        let block_rows = self.block_rows();
        for (block, target) in target.chunks_mut(block_rows * self.outputs).enumerate() {
            let (first, rows) = (first + block * block_rows, target.len() / self.outputs);
            match self.winograd {
                Some(winograd) => self.by_winograd(winograd, signal, first, target),
                None => signal.with_rows(first, rows + self.taps - 1, |signal| {
                    let depth = self.taps * self.inputs;
                    let windows = Matrix::strided(signal.values, rows, depth, signal.row_stride);
                    for (column, width, panel) in self.panels() {
                        let (weights, target) =
                            (Matrix::new(panel, depth, width), &mut target[column..]);
                        multiply(windows, weights, target, self.outputs, Mode::Replace);
                    }
                }),
            }
        }
    }

    fn by_winograd(&self, winograd: Winograd, signal: Signal, first: usize, target: &mut [f32]) {
        let rows = target.len() / self.outputs;
        let tiles = rows.div_ceil(winograd.length());
        let (stride, product_stride) = (
            point_stride(tiles * self.inputs),
            point_stride(tiles * PANEL),
        );
        let mut transformed = Scratch::new(POINTS * stride);
        let mut products = Scratch::new(POINTS * product_stride);
        signal.with_rows(first, tiles * winograd.length() + self.taps - 1, |signal| {
            winograd.transform_input(signal, tiles, &mut transformed, stride)
        });
        let next = signal.stored(first + rows + self.taps - 1, rows);
        let mut upcoming = next.chunks(next.len().div_ceil(POINTS * self.panels.len()).max(1));
        for (column, width, panel) in self.panels() {
            for (point, weights) in panel.chunks(self.inputs * width).enumerate() {
                let tiles = Matrix::new(&transformed[point * stride..], tiles, self.inputs);
                let weights = Matrix::new(weights, self.inputs, width);
                let products = &mut products[point * product_stride..];
                let upcoming = upcoming.next().unwrap_or_default();
                multiply_and_fetch(tiles, weights, products, width, Mode::Replace, upcoming);
            }
            let target = &mut target[column..];
            winograd.transform_output(
                &products,
                product_stride,
                [rows, width],
                target,
                self.outputs,
            );
        }
    }

    /// Each panel's first column, width and weights.
    fn panels(&self) -> impl Iterator<Item = (usize, usize, &[f32])> {
        let columns = (0..self.outputs).step_by(PANEL).zip(&self.panels);
        columns.map(|(column, panel)| (column, PANEL.min(self.outputs - column), &panel[..]))
    }
}
