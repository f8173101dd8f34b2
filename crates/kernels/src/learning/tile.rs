//! The gradient of a few weights, made in registers and spent there on their step.

use pulp::Simd;

use crate::adamw::Update;
use crate::memory::LINE;
use crate::product::{PANEL, prefetch};
use crate::simd::{Lanes, Vector, across, dispatch, lane_count, splat};

/// Inputs in a block: whole tiles, whole registers, and a panel's weights in the first cache.
pub(super) const INPUTS: usize = 48;

/// Inputs in a tile.
const HEIGHT: usize = 6;

/// All that the step of one panel of a block reads.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    /// The inputs in use. Any others have weights and values of zero.
    pub count: usize,
    pub width: usize,
    /// `[rows, INPUTS]`
    pub batch: &'a [f32],
    /// `[rows, width]`
    pub gradient: &'a [f32],
    /// For each input, the factor that turns its weights into the group lasso's gradient.
    pub pulls: &'a [f32; INPUTS],
    pub update: Update,
    /// Drawn into the cache meanwhile.
    pub upcoming: &'a [f32],
}

impl Panel<'_> {
    /// Steps `state`, which is `[INPUTS, 3, width]`.
    pub fn descend(self, state: &mut [f32]) {
        dispatch!(|simd| self.run(simd, state));
    }

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, state: &mut [f32]) {
        let count = lane_count(simd);
        for tile in 0..self.count.min(INPUTS).div_ceil(HEIGHT) {
            let state = &mut state[tile * 3 * HEIGHT * self.width..];
            if self.width < PANEL {
                across!(simd, self.width, |lanes| {
                    self.tile::<S, 1>(lanes, self.width, tile, state)
                });
            } else if S::REGISTER_COUNT >= 32 {
                for start in (0..PANEL).step_by(4 * count) {
                    self.tile::<S, 4>(Lanes { simd, start, count }, PANEL, tile, state);
                }
            } else {
                for start in (0..PANEL).step_by(2 * count) {
                    self.tile::<S, 2>(Lanes { simd, start, count }, PANEL, tile, state);
                }
            }
        }
    }

    /// Steps `WIDTH` registers of each of a tile's inputs, from `lanes` on.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn tile<S: Simd, const WIDTH: usize>(
        self,
        lanes: Lanes<S>,
        width: usize,
        tile: usize,
        state: &mut [f32],
    ) {
        let (simd, first) = (lanes.simd, tile * HEIGHT);
        assert!(tile < INPUTS / HEIGHT);
        let state = &mut state[..3 * HEIGHT * width];
        let zero = splat(simd, 0.0);
        let mut sums = [[zero; WIDTH]; HEIGHT];
        let batch = self.batch.as_chunks::<INPUTS>().0;
        let gradient = &self.gradient[..batch.len() * width];
        let share = self.upcoming.len() / (INPUTS / HEIGHT);
        let mut far = self.upcoming.as_ptr().wrapping_add(tile * share);
        let far_step = (share / batch.len()).min(2 * LINE);
        let mut near = state.as_ptr();
        let near_step = (state.len() / batch.len()).min(2 * LINE);
        for (inputs, gradient) in batch.iter().zip(gradient.chunks_exact(width)) {
            if WIDTH > 1 {
                prefetch::<false>(far.wrapping_add(LINE));
                for line in 0..2 {
                    prefetch::<true>(near.wrapping_add(line * LINE));
                }
            }
            prefetch::<false>(far);
            (far, near) = (far.wrapping_add(far_step), near.wrapping_add(near_step));
            let inputs = &inputs.as_chunks::<HEIGHT>().0[tile];
            let gradient = &gradient[lanes.start..][..WIDTH * lanes.count];
            let mut terms = [zero; WIDTH];
            for register in 0..WIDTH {
                terms[register] = lanes.read(&gradient[register * lanes.count..][..lanes.count]);
            }
            for input in 0..HEIGHT {
                let factor = splat(simd, inputs[input]);
                for register in 0..WIDTH {
                    sums[input][register] = factor.mul_add(terms[register], sums[input][register]);
                }
            }
        }
        // Written out, since a loop that is left rolled would keep the sums in memory throughout.
        let [a, b, c, d, e, f] = sums;
        let pulls = &self.pulls[first..][..HEIGHT];
        self.step(lanes, a, pulls[0], &mut state[..3 * width]);
        self.step(lanes, b, pulls[1], &mut state[3 * width..6 * width]);
        self.step(lanes, c, pulls[2], &mut state[6 * width..9 * width]);
        self.step(lanes, d, pulls[3], &mut state[9 * width..12 * width]);
        self.step(lanes, e, pulls[4], &mut state[12 * width..15 * width]);
        self.step(lanes, f, pulls[5], &mut state[15 * width..]);
    }

    /// Steps registers of one input's `state`, `[3, width]`.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)]
    fn step<S: Simd, const WIDTH: usize>(
        self,
        lanes: Lanes<S>,
        slopes: [Vector<S>; WIDTH],
        pull: f32,
        state: &mut [f32],
    ) {
        let (pull, width) = (splat(lanes.simd, pull), state.len() / 3);
        for register in 0..WIDTH {
            let offset = register * lanes.count;
            let old = [
                lanes.load_at(state, offset),
                lanes.load_at(state, offset + width),
                lanes.load_at(state, offset + 2 * width),
            ];
            let new = self
                .update
                .apply(old[0].mul_add(pull, slopes[register]), old);
            for which in 0..3 {
                lanes.store_at(state, offset + which * width, new[which]);
            }
        }
    }
}
