//! Exact statements about a number of successes.

use statrs::function::beta::beta_reg;

use crate::minimise::bisect;

/// The chance of at least `successes` (from 1 to `trials`) when each has the chance `p`.
pub(crate) fn upper_tail(successes: usize, trials: usize, p: f64) -> f64 {
    beta_reg(successes as f64, (trials + 1 - successes) as f64, p)
}

/// The value that Beta(a, b) stays below with this `chance`. Both shapes are positive.
pub(crate) fn beta_quantile(a: f64, b: f64, chance: f64) -> f64 {
    bisect(|p| beta_reg(a, b, p) >= chance, 0.0, 1.0)
}
