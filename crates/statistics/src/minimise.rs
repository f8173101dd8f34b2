//! Searches along one dimension.

use argmin::core::{CostFunction, Executor};
use argmin::solver::brent::BrentOpt;

/// Stands in for an infinite or undefined cost, on which Brent's parabola would give NaN.
const WORST_COST: f64 = 1e100;

struct Cost<F>(F);

impl<F: Fn(f64) -> f64> CostFunction for Cost<F> {
    type Param = f64;
    type Output = f64;

    fn cost(&self, x: &f64) -> Result<f64, argmin::core::Error> {
        Ok((self.0)(*x).min(WORST_COST))
    }
}

/// Where `f` is least between `low` and `high`, to about eight digits, by Brent's method.
///
/// If `f` has several minima there, any one of them may be found.
pub fn minimise(f: impl Fn(f64) -> f64, low: f64, high: f64) -> f64 {
    let solver = BrentOpt::new(low, high).set_tolerance(f64::EPSILON.sqrt(), 1e-10);
    Executor::new(Cost(f), solver)
        .configure(|state| state.max_iters(200))
        .run()
        .ok()
        .and_then(|result| result.state.best_param)
        .expect("the cost is always finite, so the first point already counts")
}

/// Where `holds`, false at `low` and true at `high`, turns true; an end if it never turns.
pub(crate) fn bisect(holds: impl Fn(f64) -> bool, mut low: f64, mut high: f64) -> f64 {
    for _ in 0..50 {
        let middle = low.midpoint(high);
        if holds(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    high
}
