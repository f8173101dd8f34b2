//! Normalisation, residual, ReLU and pooling of a few rows, and the way back through them.

use pulp::Simd;

use crate::simd::{Lanes, Vector, across, splat};
use crate::strided::Strided;

/// Rows of the input with all that is needed to activate them.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub input: &'a [f32],
    pub residual: Option<&'a [f32]>,
    pub mean: &'a [f32],
    pub scale: &'a [f32],
    pub beta: &'a [f32],
    pub relu: bool,
}

/// One register's worth of channels down the rows of a piece.
struct Column<'a, S: Simd> {
    lanes: Lanes<S>,
    input: Strided<&'a [f32]>,
    residual: Option<Strided<&'a [f32]>>,
    mean: Vector<S>,
    scale: Vector<S>,
    beta: Vector<S>,
}

impl<'a> Piece<'a> {
    /// Fills `output` with the activation of each window of `pool` rows.
    #[inline(always)]
    pub fn activate<S: Simd>(self, simd: S, pool: usize, output: &mut [f32]) {
        let channels = self.mean.len();
        let windows = output.len() / channels;
        let mut output = Strided::new(output, [windows, channels], channels);
        let floor = splat(simd, if self.relu { 0.0 } else { f32::NEG_INFINITY });
        across!(simd, channels, |lanes| {
            let column = self.column(lanes, windows * pool);
            for window in 0..windows {
                output.store(
                    window,
                    lanes,
                    column.largest(window * pool, pool).0.at_least(floor),
                );
            }
        });
    }

    /// Gives each window's `gradient` to its largest row in `routed`, and sums it by channel.
    #[inline(always)]
    pub fn route<S: Simd>(
        self,
        simd: S,
        pool: usize,
        gradient: &[f32],
        routed: &mut [f32],
        [weighted, plain]: [&mut [f32]; 2],
    ) {
        let channels = self.mean.len();
        let windows = gradient.len() / channels;
        if windows == 0 {
            return;
        }
        let gradient = Strided::new(gradient, [windows, channels], channels);
        let mut routed = Strided::new(routed, [windows * pool, channels], channels);
        let (zero, half) = (splat(simd, 0.0), splat(simd, 0.5));
        let floor = splat(simd, if self.relu { 0.0 } else { f32::NEG_INFINITY });
        across!(simd, channels, |lanes| {
            let column = self.column(lanes, windows * pool);
            let (mut moment, mut sum) = (zero, zero);
            for window in 0..windows {
                let (largest, winner) = column.largest(window * pool, pool);
                let gradient = largest.if_above(floor, gradient.load(window, lanes), zero);
                for member in 0..pool {
                    let row = window * pool + member;
                    let share = (winner - member as f32)
                        .abs()
                        .if_above(half, zero, gradient);
                    moment = share.mul_add(column.deviation(row), moment);
                    routed.store(row, lanes, share);
                }
                sum = sum + gradient;
            }
            lanes.store(weighted, moment);
            lanes.store(plain, sum)
        });
    }

    #[inline(always)]
    fn column<S: Simd>(self, lanes: Lanes<S>, rows: usize) -> Column<'a, S> {
        let channels = self.mean.len();
        let strided = |values| Strided::new(values, [rows, channels], channels);
        Column {
            lanes,
            input: strided(self.input),
            residual: self.residual.map(strided),
            mean: lanes.load(self.mean),
            scale: lanes.load(self.scale),
            beta: lanes.load(self.beta),
        }
    }
}

impl<S: Simd> Column<'_, S> {
    /// The largest value of `pool` rows from `row`, and its first place among them.
    #[inline(always)]
    fn largest(&self, row: usize, pool: usize) -> (Vector<S>, Vector<S>) {
        let simd = self.lanes.simd;
        let (mut largest, mut winner) = (self.normalised(row), splat(simd, 0.0));
        for member in 1..pool {
            let value = self.normalised(row + member);
            winner = value.if_above(largest, splat(simd, member as f32), winner);
            largest = largest.at_least(value);
        }
        (largest, winner)
    }

    #[inline(always)]
    fn deviation(&self, row: usize) -> Vector<S> {
        self.input.load(row, self.lanes) - self.mean
    }

    #[inline(always)]
    fn normalised(&self, row: usize) -> Vector<S> {
        let value = self.deviation(row).mul_add(self.scale, self.beta);
        match &self.residual {
            Some(residual) => value + residual.load(row, self.lanes),
            None => value,
        }
    }
}
