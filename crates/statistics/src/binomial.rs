//! Exact statements about a number of successes.

use statrs::function::beta::beta_reg;

use crate::minimise::bisect;

/// The chance of at least `successes` (from 1 to `trials`) when each has the chance `p`.
pub(crate) fn upper_tail(successes: usize, trials: usize, p: f64) -> f64 {
    beta_reg(successes as f64, (trials + 1 - successes) as f64, p)
}

/// The 95% interval of Clopper and Pearson (1934).
pub(crate) fn exact_interval(successes: usize, trials: usize) -> [f64; 2] {
    let lower = |count| match count {
        0 => 0.0,
        _ => bisect(|p| upper_tail(count, trials, p) >= 0.025, 0.0, 1.0),
    };
    [lower(successes), 1.0 - lower(trials - successes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_agree_with_scipy_for_few_and_for_many_trials() {
        // From scipy.stats.binomtest(k, n).proportion_ci().
        for (successes, trials, expected) in [
            (0, 66, [0.0000000000, 0.0543588472]),
            (3, 200, [0.0031041076, 0.0432082819]),
            (20, 20, [0.8315665290, 1.0000000000]),
            (50_000, 100_000, [0.4968960625, 0.5031039375]),
            (100, 1_000_000, [0.0000813647, 0.0001216255]),
        ] {
            let found = exact_interval(successes, trials);
            for (found, expected) in found.iter().zip::<[f64; 2]>(expected) {
                assert!((found - expected).abs() < 1e-8, "{found} is not {expected}");
            }
        }
    }
}
