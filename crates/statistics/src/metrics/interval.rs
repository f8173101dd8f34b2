//! Estimates, and their 95% intervals.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::binomial::exact_interval;
use crate::groups::Groups;

/// The lower and upper ends of a 95% interval.
pub type Interval = [f64; 2];

/// A metric's value on one sample of rows.
#[derive(Debug, Clone, Copy)]
pub(super) enum Estimate {
    /// A count out of a total, which has an exact interval.
    Rate(u32, u32),
    Value(Option<f64>),
}

impl Estimate {
    pub(super) const ABSENT: Self = Self::Value(None);

    pub(super) fn value(self) -> Option<f64> {
        match self {
            Self::Rate(count, total) => (total > 0).then(|| f64::from(count) / f64::from(total)),
            Self::Value(value) => value,
        }
    }

    /// The interval, given the same metric on each resample of `groups`.
    pub(super) fn interval(
        self,
        resampled: impl Iterator<Item = Self>,
        groups: &Groups,
    ) -> Option<Interval> {
        self.value()?;
        // A single group resamples to itself, which says nothing about the next one.
        let bootstrap = percentiles(resampled).filter(|_| groups.count() > 1);
        let Self::Rate(count, total) = self else {
            return bootstrap;
        };
        let (count, total) = (count as usize, total as usize);
        let exact = exact_interval(count, total);
        if !groups.repeat() {
            return Some(exact);
        }
        if count == 0 || count == total {
            // Every resample agrees, so count whole groups: the rows' share of them.
            let trials = (total * groups.count()).div_ceil(groups.of_row.len());
            return Some(exact_interval(count.min(trials), trials));
        }
        bootstrap.map(|[low, high]| [low.min(exact[0]), high.max(exact[1])])
    }
}

fn percentiles(resampled: impl Iterator<Item = Estimate>) -> Option<Interval> {
    let mut values: Vec<f64> = resampled.filter_map(Estimate::value).collect();
    values.sort_unstable_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    let tail = last / 40;
    Some([values[tail], values[last - tail]])
}

/// Measures resamples of whole groups, each given as the number of copies of every row.
///
/// Each resample has its own random stream, so the thread count does not matter.
pub(super) fn bootstrap<T: Send>(
    groups: &Groups,
    seed: u64,
    measure: impl Fn(&[u32]) -> T + Sync,
) -> Vec<T> {
    // Many rows give narrow intervals, whose ends need fewer resamples to settle.
    let resamples = (20_000_000 / groups.of_row.len()).clamp(200, 1000);
    let resample = |stream: usize| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(stream as u64);
        let mut drawn = vec![0_u32; groups.count()];
        for _ in 0..groups.count() {
            drawn[random.random_range(0..groups.count())] += 1;
        }
        let copies: Vec<u32> = groups.of_row.iter().map(|&group| drawn[group]).collect();
        measure(&copies)
    };
    (0..resamples).into_par_iter().map(resample).collect()
}
