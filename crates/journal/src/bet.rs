//! A test that may be looked at after every result (Shin, Ramdas and Rinaldo 2023).

/// Each bet is that misses are so many times as common as the level.
const MULTIPLES: [f64; 4] = [1.5, 2.0, 3.0, 5.0];
/// Half of the capital is staked within so many results, and the rest ever more slowly.
const HALF_STAKED: f64 = 100.0;
/// Far beyond any alarm, and short of overflow. New stakes keep a bet from underflowing.
const MOST_WEALTH: f64 = 1e250;

/// Bets that misses are commoner than a level. While they are not, the chance that the wealth ever
/// reaches 1/δ is at most δ, by Ville's inequality.
#[derive(Clone, Debug)]
pub(crate) struct Bets {
    /// For each multiple: its factor after a miss, its factor otherwise, and its wealth.
    bets: Vec<[f64; 3]>,
    results: f64,
}

impl Bets {
    pub fn against(level: f64) -> Self {
        let possible = MULTIPLES
            .into_iter()
            .filter(|multiple| multiple * level < 1.0);
        let bets =
            possible.map(|multiple| [multiple, (1.0 - multiple * level) / (1.0 - level), 0.0]);
        Self {
            bets: bets.collect(),
            results: 0.0,
        }
    }

    /// Returns the wealth after one more result.
    pub fn observe(&mut self, missed: bool) -> f64 {
        self.results += 1.0;
        let time = self.results + HALF_STAKED;
        // Without a new stake at each step, a long good spell would hide a later fault.
        let stake = HALF_STAKED / ((time - 1.0) * time);
        let mut total = 0.0;
        for [on_miss, otherwise, wealth] in &mut self.bets {
            *wealth =
                ((*wealth + stake) * if missed { *on_miss } else { *otherwise }).min(MOST_WEALTH);
            total += *wealth;
        }
        total / self.bets.len().max(1) as f64 + HALF_STAKED / time
    }
}
