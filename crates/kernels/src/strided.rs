//! Equally spaced rows whose bounds are checked once, not at every register.

use pulp::Simd;

use crate::simd::{Lanes, Vector};

/// `rows` rows of `width` values, `stride` apart in `values`.
pub(crate) struct Strided<V> {
    values: V,
    rows: usize,
    width: usize,
    stride: usize,
}

impl<V: AsRef<[f32]>> Strided<V> {
    #[inline(always)]
    pub fn new(values: V, [rows, width]: [usize; 2], stride: usize) -> Self {
        let last = rows.saturating_sub(1).saturating_mul(stride);
        assert!(last.saturating_add(width) <= values.as_ref().len());
        Self {
            values,
            rows,
            width,
            stride,
        }
    }

    /// Within loops over the rows and across the width, the compiler drops these checks.
    #[inline(always)]
    fn span<S: Simd>(&self, row: usize, lanes: Lanes<S>) -> std::ops::Range<usize> {
        assert!(
            row < self.rows && lanes.start < self.width && lanes.count <= self.width - lanes.start
        );
        let start = row * self.stride + lanes.start;
        start..start + lanes.count
    }
}

#[allow(unsafe_code)]
impl Strided<&[f32]> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, row: usize, lanes: Lanes<S>) -> Vector<S> {
        // SAFETY: `span` lies within one of the rows, and `new` checked that they lie in `values`.
        lanes.read(unsafe { self.values.get_unchecked(self.span(row, lanes)) })
    }
}

#[allow(unsafe_code)]
impl Strided<&mut [f32]> {
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, row: usize, lanes: Lanes<S>, vector: Vector<S>) {
        let span = self.span(row, lanes);
        // SAFETY: `span` lies within one of the rows, and `new` checked that they lie in `values`.
        lanes.write(unsafe { self.values.get_unchecked_mut(span) }, vector);
    }
}
