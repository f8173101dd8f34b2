//! The product of two cache-sized matrices, on one thread. Every other product is built on it.

use pulp::Simd;

use crate::simd::{across, dispatch};

/// Columns that the widest registers take at once. Packed matrices are cut into such panels.
pub(crate) const PANEL: usize = 64;

/// A matrix whose element `(i, j)` is `values[i * row_stride + j * column_stride]`.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    pub values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(values: &'a [f32], rows: usize, columns: usize) -> Self {
        Self::strided(values, rows, columns, columns)
    }

    /// Rows may lie apart, or overlap as the windows of a convolution do.
    pub fn strided(values: &'a [f32], rows: usize, columns: usize, row_stride: usize) -> Self {
        Self {
            values,
            rows,
            columns,
            row_stride,
            column_stride: 1,
        }
    }

    pub fn transposed(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }

    /// At most `count` rows, from `first`.
    pub fn rows(self, first: usize, count: usize) -> Self {
        Self {
            values: &self.values[first * self.row_stride..],
            rows: count.min(self.rows - first),
            ..self
        }
    }

    /// At most `count` columns, from `first`.
    pub fn columns(self, first: usize, count: usize) -> Self {
        self.transposed().rows(first, count).transposed()
    }

    /// Copies the matrix into rows of `target` that lie `stride` apart.
    pub fn copy_to(self, target: &mut [f32], stride: usize) {
        if self.column_stride == 1 {
            return dispatch!(|simd| for row in 0..self.rows {
                across!(simd, self.columns, |lanes| {
                    let values = lanes.load_at(self.values, row * self.row_stride);
                    lanes.store_at(target, row * stride, values)
                });
            });
        }
        // A strip at a time, so that the lines being read are used up before they leave the cache.
        const STRIP: usize = 8;
        for first in (0..self.columns).step_by(STRIP) {
            let strip = self.columns(first, STRIP);
            for row in 0..self.rows {
                let target = &mut target[row * stride + first..][..strip.columns];
                for (column, value) in target.iter_mut().enumerate() {
                    *value = strip.values[row * self.row_stride + column * self.column_stride];
                }
            }
        }
    }

    /// Whether every element lies within `values`.
    fn is_in_bounds(self) -> bool {
        let reach = |count: usize, stride: usize| (count as u128 - 1) * stride as u128;
        reach(self.rows, self.row_stride).saturating_add(reach(self.columns, self.column_stride))
            < self.values.len() as u128
    }
}

/// What a product is added to, as it replaces its target.
#[derive(Clone, Copy)]
pub(crate) enum Mode<'a> {
    Replace,
    /// The target itself.
    Add,
    /// This row, for every row.
    Bias(&'a [f32]),
}

/// Writes `left * right` to rows of `target` that lie `stride` apart.
///
/// Each element is summed in the order of the inner dimension, whatever the other two are.
pub(crate) fn multiply(left: Matrix, right: Matrix, target: &mut [f32], stride: usize, mode: Mode) {
    multiply_and_fetch(left, right, target, stride, mode, &[]);
}

/// As [`multiply`], while drawing `upcoming` into the cache, so that its reader need not wait.
#[allow(unsafe_code)]
#[inline(never)]
pub(crate) fn multiply_and_fetch(
    left: Matrix,
    right: Matrix,
    target: &mut [f32],
    stride: usize,
    mode: Mode,
    upcoming: &[f32],
) {
    assert!(left.rows > 0 && right.rows > 0 && right.columns > 0);
    assert!(left.columns == right.rows && right.column_stride == 1);
    assert!(left.is_in_bounds() && right.is_in_bounds());
    assert!(Matrix::strided(target, left.rows, right.columns, stride).is_in_bounds());
    let target = target.as_mut_ptr();
    let addend = match mode {
        Mode::Replace => None,
        Mode::Add => Some((target.cast_const(), stride)),
        Mode::Bias(row) => Some((row[..right.columns].as_ptr(), 0)),
    };
    // A tile of six rows asks for at most one line of 64 bytes at a step.
    const MOST_FETCHED: usize = 10;
    let (upcoming, fetch_step) = match upcoming.len() {
        0 => (left.values.as_ptr(), 0),
        count => (
            upcoming.as_ptr(),
            (4 * count)
                .div_ceil(left.rows * right.rows)
                .min(MOST_FETCHED),
        ),
    };
    let product = Product {
        left,
        right,
        target,
        stride,
        addend,
        upcoming,
        fetch_step,
    };
    // SAFETY: the assertions above are the invariants of `Product`.
    dispatch!(|simd| unsafe { product.run(simd) });
}

/// Invariants: the sides agree, `right` has contiguous rows, and all matrices are in bounds.
#[derive(Clone, Copy)]
struct Product<'a> {
    left: Matrix<'a>,
    right: Matrix<'a>,
    target: *mut f32,
    stride: usize,
    /// A matrix of the target's shape, and its stride.
    addend: Option<(*const f32, usize)>,
    /// Only ever prefetched, so it may point anywhere.
    upcoming: *const f32,
    /// Bytes to prefetch for each element of `left`.
    fetch_step: usize,
}

#[allow(unsafe_code)]
impl Product<'_> {
    /// # Safety
    /// The invariants of `Product` must hold.
    #[inline(always)]
    unsafe fn run<S: Simd>(self, simd: S) {
        let mut column = 0;
        while column < self.right.columns {
            let registers = (self.right.columns - column) / S::F32_LANES;
            // SAFETY: each strip is at most as wide as the columns that are left. The tallest tile
            // is the tallest whose sums fit in the registers.
            column += unsafe {
                match registers {
                    4.. if S::REGISTER_COUNT >= 32 => self.strip::<S, 6, 4, false>(simd, column),
                    3 if S::REGISTER_COUNT >= 32 => self.strip::<S, 8, 3, false>(simd, column),
                    2.. if S::REGISTER_COUNT >= 32 => self.strip::<S, 8, 2, false>(simd, column),
                    2.. => self.strip::<S, 6, 2, false>(simd, column),
                    1 => self.strip::<S, 8, 1, false>(simd, column),
                    0 => self.strip::<S, 8, 1, true>(simd, column),
                }
            };
        }
    }

    /// Computes every row of a strip of columns, and returns its width.
    ///
    /// # Safety
    /// `WIDTH` registers from `column` must lie within the columns, unless the strip is `RAGGED`:
    /// one register that holds all the columns that are left.
    #[inline(always)]
    unsafe fn strip<S: Simd, const TALLEST: usize, const WIDTH: usize, const RAGGED: bool>(
        self,
        simd: S,
        column: usize,
    ) -> usize {
        let mut row = 0;
        while row < self.left.rows {
            let left = self.left.rows - row;
            // SAFETY: each tile is at most as tall as the rows that are left.
            row += unsafe {
                // Eight rows go faster as two tiles of four than as six and two.
                if left >= TALLEST && (left != 8 || TALLEST == 8) {
                    self.tile::<S, TALLEST, WIDTH, RAGGED>(simd, row, column)
                } else if left >= 4 {
                    self.tile::<S, 4, WIDTH, RAGGED>(simd, row, column)
                } else if left >= 2 {
                    self.tile::<S, 2, WIDTH, RAGGED>(simd, row, column)
                } else {
                    self.tile::<S, 1, WIDTH, RAGGED>(simd, row, column)
                }
            };
        }
        WIDTH * S::F32_LANES
    }

    /// Computes a tile whose sums stay in registers, and returns its height.
    ///
    /// # Safety
    /// As for `strip`, and `HEIGHT` rows from `row` must exist.
    #[inline(always)]
    unsafe fn tile<S: Simd, const HEIGHT: usize, const WIDTH: usize, const RAGGED: bool>(
        self,
        simd: S,
        row: usize,
        column: usize,
    ) -> usize {
        let Self { left, right, .. } = self;
        let lanes = S::F32_LANES;
        let mask = simd.mask_between_m32s(0, (right.columns - column).min(lanes) as u32);
        let zero = simd.splat_f32s(0.0);
        let mut sums = [[zero; WIDTH]; HEIGHT];
        // SAFETY: every access is to an element of the tile, of its rows in `left` or of its columns
        // in `right`, all in bounds; a ragged register touches only the lanes in `mask`.
        unsafe {
            let mut factors = left.values.as_ptr().add(row * left.row_stride);
            let mut terms = right.values.as_ptr().add(column);
            let mut upcoming = self
                .upcoming
                .wrapping_byte_add(row * right.rows * self.fetch_step);
            for _ in 0..right.rows {
                prefetch::<false>(upcoming);
                upcoming = upcoming.wrapping_byte_add(HEIGHT * self.fetch_step);
                let mut loaded = [zero; WIDTH];
                for (register, loaded) in loaded.iter_mut().enumerate() {
                    *loaded = if RAGGED {
                        simd.mask_load_ptr_f32s(mask, terms)
                    } else {
                        terms.cast::<S::f32s>().add(register).read_unaligned()
                    };
                }
                for (below, sums) in sums.iter_mut().enumerate() {
                    let factor = simd.splat_f32s(*factors.add(below * left.row_stride));
                    for register in 0..WIDTH {
                        sums[register] =
                            simd.mul_add_e_f32s(factor, loaded[register], sums[register]);
                    }
                }
                factors = factors.wrapping_add(left.column_stride);
                terms = terms.wrapping_add(right.row_stride);
            }
            for (below, sums) in sums.iter().enumerate() {
                let target = self.target.add((row + below) * self.stride + column);
                let addend = (self.addend)
                    .map(|(values, stride)| values.add((row + below) * stride + column));
                for (register, &(mut sum)) in sums.iter().enumerate() {
                    if RAGGED {
                        if let Some(addend) = addend {
                            sum = simd.add_f32s(sum, simd.mask_load_ptr_f32s(mask, addend));
                        }
                        simd.mask_store_ptr_f32s(mask, target, sum);
                    } else {
                        if let Some(addend) = addend {
                            sum = simd.add_f32s(
                                sum,
                                addend.cast::<S::f32s>().add(register).read_unaligned(),
                            );
                        }
                        target.cast::<S::f32s>().add(register).write_unaligned(sum);
                    }
                }
            }
        }
        HEIGHT
    }
}

/// Asks for a line in the first-level cache if `NEAR`, else in the second. Arm cores are left to
/// their own prefetchers.
#[allow(unsafe_code, unused_unsafe, unused_variables)]
#[inline(always)]
pub(crate) fn prefetch<const NEAR: bool>(address: *const f32) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match NEAR {
            true => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            false => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
}
