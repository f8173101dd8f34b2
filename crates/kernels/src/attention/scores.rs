//! Products of a block of keys with a panel of queries, finished while they are still in registers.

use pulp::Simd;

use crate::product::{Matrix, PANEL};
use crate::simd::{Lanes, dispatch, lane_count, splat};

/// One value for each query of a panel.
pub(super) type Row = [f32; PANEL];

/// `rows × panel − offsets`, with `rows` as `[keys, width]` and `panel` as `[width, PANEL]`.
#[derive(Clone, Copy)]
pub(super) struct Scores<'a> {
    pub rows: Matrix<'a>,
    pub panel: &'a [f32],
    pub offsets: &'a Row,
}

impl Scores<'_> {
    /// Writes two to the power of each score, and adds each query's to `sums`.
    pub fn exponentiate(self, target: &mut [f32], sums: &mut Row) {
        dispatch!(|simd| self.run::<_, true>(simd, &[], target, sums));
    }

    /// Writes each score times its weight.
    pub fn weigh(self, weights: &[f32], target: &mut [f32]) {
        dispatch!(|simd| self.run::<_, false>(simd, weights, target, &mut [0.0; PANEL]));
    }

    #[inline(always)]
    fn run<S: Simd, const POWER: bool>(
        self,
        simd: S,
        weights: &[f32],
        target: &mut [f32],
        sums: &mut Row,
    ) {
        let (weights, target) = (weights.as_chunks().0, target.as_chunks_mut().0);
        let count = lane_count(simd);
        let registers = if S::REGISTER_COUNT >= 32 { 4 } else { 2 };
        for strip in 0..PANEL / (registers * count) {
            let lanes = Lanes {
                simd,
                start: strip * registers * count,
                count,
            };
            let mut key = 0;
            while key < self.rows.rows {
                key += match (self.rows.rows - key, registers) {
                    (4.., 4) => self.tile::<S, 4, 4, POWER>(lanes, key, weights, target, sums),
                    (4.., _) => self.tile::<S, 4, 2, POWER>(lanes, key, weights, target, sums),
                    (_, 4) => self.tile::<S, 1, 4, POWER>(lanes, key, weights, target, sums),
                    _ => self.tile::<S, 1, 2, POWER>(lanes, key, weights, target, sums),
                };
            }
        }
    }

    /// Does `HEIGHT` keys from `first`, for `WIDTH` registers of queries, and returns its height.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const HEIGHT: usize, const WIDTH: usize, const POWER: bool>(
        self,
        lanes: Lanes<S>,
        first: usize,
        weights: &[Row],
        target: &mut [Row],
        sums: &mut Row,
    ) -> usize {
        let (panel, zero) = (self.panel.as_chunks::<PANEL>().0, splat(lanes.simd, 0.0));
        let mut keys = [&[][..]; HEIGHT];
        let mut scores = [[zero; WIDTH]; HEIGHT];
        for key in 0..HEIGHT {
            keys[key] = &self.rows.values[(first + key) * self.rows.row_stride..][..panel.len()];
            for register in 0..WIDTH {
                scores[key][register] = zero - lanes.load_at(self.offsets, register * lanes.count);
            }
        }
        for channel in 0..panel.len() {
            let mut queries = [zero; WIDTH];
            for register in 0..WIDTH {
                queries[register] = lanes.load_at(&panel[channel], register * lanes.count);
            }
            for key in 0..HEIGHT {
                let factor = splat(lanes.simd, keys[key][channel]);
                for register in 0..WIDTH {
                    scores[key][register] =
                        factor.mul_add(queries[register], scores[key][register]);
                }
            }
        }
        let target = &mut target[first..][..HEIGHT];
        let weights = if POWER {
            weights
        } else {
            &weights[first..][..HEIGHT]
        };
        for register in 0..WIDTH {
            let offset = register * lanes.count;
            let mut sum = lanes.load_at(sums, offset);
            for key in 0..HEIGHT {
                let value = match POWER {
                    true => scores[key][register].exp2(),
                    false => scores[key][register] * lanes.load_at(&weights[key], offset),
                };
                lanes.store_at(&mut target[key], offset, value);
                sum = sum + value;
            }
            if POWER {
                lanes.store_at(sums, offset, sum);
            }
        }
        HEIGHT
    }
}
