//! Dropout whose mask is a hash of each element's index, so that it is never stored.

use crate::memory::Pieces;
use crate::simd::dispatch;

/// Dropout masks over a flat tensor: the first key's mask `repeats` times, then the next key's.
///
/// Training takes one key that spans the batch. MC dropout takes a key for each pass, which spans
/// one spectrum and repeats for all of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dropout<'a> {
    /// The share of elements that are zeroed, from 0 up to but not including 1.
    pub rate: f64,
    /// Each key chooses one mask.
    pub keys: &'a [u32],
    /// Elements in a mask.
    pub span: usize,
    /// How often each mask is used.
    pub repeats: usize,
}

impl Dropout<'_> {
    /// Keeps everything, in a tensor of any size.
    pub const NONE: Self = Self {
        rate: 0.0,
        keys: &[0],
        span: usize::MAX,
        repeats: 1,
    };

    /// Whether the element at a flat index is kept.
    pub fn keeps(self, index: usize) -> bool {
        draw((index % self.span) as u32, self.key_at(index)) >= self.threshold()
    }

    /// The factor on kept elements, which leaves the mean unchanged.
    pub fn scale(self) -> f32 {
        (1.0 / (1.0 - self.rate)) as f32
    }

    /// Masks and scales `values`. Applied to a gradient, this is also the backward pass.
    pub fn apply(self, values: &[f32]) -> Vec<f32> {
        Pieces::of_rows(values.len(), 1).fill(|place, output| {
            output.copy_from_slice(&values[place.offset..][..output.len()]);
            self.apply_in_place(output, place.offset);
        })
    }

    /// Masks and scales a part of a tensor that starts at the flat index `first`.
    pub(crate) fn apply_in_place(self, mut values: &mut [f32], mut first: usize) {
        assert!(
            (0.0..1.0).contains(&self.rate),
            "dropout rate {}",
            self.rate
        );
        if self.rate == 0.0 {
            return;
        }
        while !values.is_empty() {
            let (start, mask) = (first % self.span, self.mask_at(first));
            let (run, rest) = values.split_at_mut((self.span - start).min(values.len()));
            (values, first) = (rest, first + run.len());
            dispatch!(|_simd| {
                let mut element = start as u32;
                for value in run {
                    *value *= mask.factor(element);
                    element = element.wrapping_add(1);
                }
            });
        }
    }

    /// The mask that covers a flat index.
    pub(crate) fn mask_at(self, index: usize) -> Mask {
        Mask {
            key: self.key_at(index),
            threshold: self.threshold(),
            scale: self.scale(),
        }
    }

    fn key_at(self, index: usize) -> u32 {
        self.keys[index / self.span / self.repeats]
    }

    /// An element is kept if the top 24 bits of its hash are at least this.
    pub fn threshold(self) -> u32 {
        (self.rate * f64::from(1 << 24)).round() as u32
    }
}

/// One key's mask.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    key: u32,
    threshold: u32,
    scale: f32,
}

impl Mask {
    /// What an element is multiplied by.
    #[inline(always)]
    pub fn factor(self, element: u32) -> f32 {
        match draw(element, self.key) >= self.threshold {
            true => self.scale,
            false => 0.0,
        }
    }
}

/// 24 uniform bits: a Weyl sequence through the `lowbias32` integer hash.
#[inline(always)]
fn draw(element: u32, key: u32) -> u32 {
    let mut bits = element.wrapping_mul(0x9E37_79B1) ^ key;
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x7FEB_352D);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x846C_A68B);
    (bits ^ (bits >> 16)) >> 8
}
