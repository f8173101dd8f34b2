//! The optimiser's step, in one pass over memory.

use pulp::Simd;

use crate::memory::{PARALLEL_VALUES, PIECE, check_shape, count_rows, piece_rows, run_all};
use crate::simd::{Vector, across, dispatch, splat};

/// One step of Adam with decoupled weight decay, as PyTorch's `AdamW` takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdamW {
    /// The number of this step, from 1.
    pub step: u64,
    /// The step size.
    pub learning_rate: f64,
    /// Decay of the gradient's running mean and of its running mean square.
    pub betas: [f64; 2],
    /// Added to the corrected root mean square.
    pub epsilon: f64,
    /// Weights are first multiplied by `1 - learning_rate * weight_decay`.
    pub weight_decay: f64,
    /// A factor on the gradient, for clipping.
    pub gradient_scale: f32,
    /// A group lasso, whose gradient joins the scaled one.
    pub penalty: Option<RowPenalty>,
}

/// The penalty `strength * sqrt(|row|² + SMOOTHING)` on each row of weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowPenalty {
    /// Weights in a row.
    pub width: usize,
    /// The factor on each row's Euclidean length.
    pub strength: f32,
}

impl RowPenalty {
    /// Gives a row of zeros a gradient.
    pub const SMOOTHING: f32 = 1e-12;
}

/// Joins each moment at every step. Left to decay a moment would turn subnormal, which is slow.
const NEGLIGIBLE: f32 = 1e-26;

/// The factors of one [`AdamW`] step, worked out once for all weights.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    /// The learning rate, with both moments' corrections for their start at zero.
    pub step_size: f32,
    /// Added to the uncorrected root mean square.
    pub epsilon: f32,
    /// What weights are first multiplied by.
    pub decay: f32,
    old: [f32; 2],
    new: [f32; 2],
}

impl Update {
    /// Moves one register of weights down `slope`, and gives them with their new moments.
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(
        self,
        slope: Vector<S>,
        [weight, mean, square]: [Vector<S>; 3],
    ) -> [Vector<S>; 3] {
        let simd = slope.simd;
        let negligible = splat(simd, NEGLIGIBLE);
        let mean = mean.mul_add(
            splat(simd, self.old[0]),
            slope.mul_add(splat(simd, self.new[0]), negligible),
        );
        let square = square.mul_add(
            splat(simd, self.old[1]),
            slope.mul_add(slope * self.new[1], negligible),
        );
        let direction = mean.over_root(square, self.epsilon);
        let weight = direction.mul_add(splat(simd, -self.step_size), weight * self.decay);
        [weight, mean, square]
    }
}

impl AdamW {
    /// Updates the weights and their two running moments, which start at zero.
    pub fn apply(
        &self,
        weights: &mut [f32],
        gradient: &[f32],
        mean: &mut [f32],
        mean_square: &mut [f32],
    ) {
        let update = self.update();
        check_shape("gradient", gradient, &[weights.len()]);
        check_shape("mean", mean, &[weights.len()]);
        check_shape("mean square", mean_square, &[weights.len()]);
        let width = self.penalty.map_or(1, |penalty| penalty.width);
        count_rows("weights", weights, width);

        let piece = piece_rows(width) * width;
        let moments = mean.chunks_mut(piece).zip(mean_square.chunks_mut(piece));
        let pieces = weights.chunks_mut(piece).zip(gradient.chunks(piece));
        let parallel = gradient.len() >= PARALLEL_VALUES;
        run_all(pieces.zip(moments), parallel, |(piece, moments)| {
            let (weights, gradient) = piece;
            self.apply_to_rows(update, gradient, [weights, moments.0, moments.1]);
        });
    }

    /// This step's factors.
    pub fn update(&self) -> Update {
        assert!(self.step > 0, "steps count from 1");
        let corrections = self.betas.map(|beta| 1.0 - beta.powf(self.step as f64));
        Update {
            step_size: (self.learning_rate * corrections[1].sqrt() / corrections[0]) as f32,
            epsilon: (self.epsilon * corrections[1].sqrt()) as f32,
            decay: (1.0 - self.learning_rate * self.weight_decay) as f32,
            old: self.betas.map(|beta| beta as f32),
            new: self.betas.map(|beta| (1.0 - beta) as f32),
        }
    }

    fn apply_to_rows(&self, update: Update, gradient: &[f32], state: [&mut [f32]; 3]) {
        let [weights, mean, square] = state;
        let gradient_scale = self.gradient_scale;
        let width = self
            .penalty
            .map_or(weights.len().max(1), |penalty| penalty.width);
        let rows = weights.chunks_mut(width).zip(gradient.chunks(width));
        let rows = rows.zip(mean.chunks_mut(width).zip(square.chunks_mut(width)));
        dispatch!(|simd| for ((weights, gradient), (mean, square)) in rows {
            let pull = match self.penalty {
                Some(penalty) => {
                    penalty.strength
                        / (squared_length(simd, weights) + RowPenalty::SMOOTHING).sqrt()
                }
                None => 0.0,
            };
            across!(simd, weights.len(), |lanes| {
                let old = [lanes.load(weights), lanes.load(mean), lanes.load(square)];
                let new = update.apply(lanes.load(gradient) * gradient_scale + old[0] * pull, old);
                lanes.store(weights, new[0]);
                lanes.store(mean, new[1]);
                lanes.store(square, new[2])
            });
        });
    }
}

/// The squared Euclidean length of `values`, for clipping a gradient.
pub fn sum_of_squares(values: &[f32]) -> f64 {
    let parallel = values.len() >= PARALLEL_VALUES;
    let parts = run_all(values.chunks(PIECE), parallel, |piece| {
        // Short runs let the processor overlap their chains of additions.
        dispatch!(|simd| {
            let mut sum = 0.0;
            for run in piece.chunks(256) {
                sum += f64::from(squared_length(simd, run));
            }
            sum
        })
    });
    parts.iter().sum()
}

#[inline(always)]
pub(crate) fn squared_length<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let mut squares = splat(simd, 0.0);
    across!(simd, values.len(), |lanes| {
        let values = lanes.load(values);
        squares = values.mul_add(values, squares)
    });
    squares.sum()
}
