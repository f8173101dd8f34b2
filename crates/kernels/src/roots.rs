//! Roots of intensities, which training takes afresh for every batch.

use crate::adamw::squared_length;
use crate::simd::dispatch;

/// Takes the square root of each magnitude `times` times, keeping its sign, and then scales the
/// whole to unit length. Zeros stay zeros.
pub fn unit_roots(values: &mut [f32], times: u32) {
    dispatch!(|simd| {
        for _ in 0..times {
            for value in values.iter_mut() {
                *value = value.abs().sqrt().copysign(*value);
            }
        }
        let length = squared_length(simd, values).sqrt();
        let factor = length.max(f32::MIN_POSITIVE).recip();
        for value in values {
            *value *= factor;
        }
    });
}
