//! Exact statements about a number of successes.

use std::f64::consts::SQRT_2;

use statrs::function::beta::beta_reg;
use statrs::function::erf::erf_inv;

use crate::minimise::bisect;

/// With both shapes above this, a beta distribution is normal, and `beta_reg` fails to converge.
const NORMAL_SHAPE: f64 = 1e5;

/// The chance of at least `successes` (from 1 to `trials`) when each has the chance `p`.
pub fn upper_tail(successes: usize, trials: usize, p: f64) -> f64 {
    beta_reg(successes as f64, (trials + 1 - successes) as f64, p)
}

/// The value that Beta(a, b) stays below with this `chance`. Both shapes are positive.
pub(crate) fn beta_quantile(a: f64, b: f64, chance: f64) -> f64 {
    if a.min(b) > NORMAL_SHAPE {
        let mean = a / (a + b);
        let deviation = (mean * (1.0 - mean) / (a + b + 1.0)).sqrt();
        return mean + deviation * SQRT_2 * erf_inv(2.0 * chance - 1.0);
    }
    bisect(|p| beta_reg(a, b, p) >= chance, 0.0, 1.0)
}
