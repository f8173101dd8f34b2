//! Which reference a spectrum's peaks match, and by how much they are shifted from it.

use crate::fence::median;
use crate::peaks::Peak;

/// Shifts are sought up to this many cells to either side, each of this many ppm.
const REACH: usize = 15;
const CELL: f32 = 200.0;
/// Peaks that are shifted alike fall within so many cells.
const WINDOW: usize = 4;
/// Peaks that are further than this from the common shift, in ppm, match by chance.
const TOLERANCE: f32 = 700.0;
/// A match takes this share of the shorter list. Fewer are a relative's, and may be displaced.
const LEAST_SHARE: f32 = 1.0 / 3.0;
/// And this many peaks, besides this multiple of those that chance would match.
const FEWEST_PEAKS: f32 = 5.0;
const OVER_CHANCE: f32 = 3.0;

/// Lists of peaks, with an index that finds those near a mass in all lists at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Library {
    /// Positions are in ppm: a million times the logarithm of m/z. Each list rises.
    lists: Vec<Vec<f32>>,
    /// Every position with its list, rising.
    index: Vec<(f32, usize)>,
}

/// A list that the spectrum matches, once it is moved by about `shift`.
struct Match {
    list: usize,
    shift: f32,
    likeness: f32,
}

impl Library {
    pub fn new<'a>(lists: impl Iterator<Item = &'a [Peak]>) -> Self {
        let lists = Vec::from_iter(lists.map(positions));
        let entries = (lists.iter().zip(0..))
            .flat_map(|(own, list)| own.iter().map(move |&position| (position, list)));
        let mut index = Vec::from_iter(entries);
        index.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { lists, index }
    }

    /// The median shift of `peaks`, in ppm, from each of the `most` lists that they match best.
    pub fn shifts(&self, peaks: &[Peak], most: usize, except: Option<usize>) -> Vec<f32> {
        let own = positions(peaks);
        let mut matches = self.matches(&own);
        matches.retain(|it| Some(it.list) != except);
        matches.sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
        // The second round is centred, so that the window's edges cut both sides alike.
        let exact = |it: &Match| {
            let refined = |shift| median_shift(&own, &self.lists[it.list], shift);
            refined(refined(it.shift)?)
        };
        matches.iter().take(most).filter_map(exact).collect()
    }

    /// Each pair of nearby peaks votes for its list and its shift.
    fn matches(&self, own: &[f32]) -> Vec<Match> {
        let (reach, mut votes) = (
            REACH as f32 * CELL,
            vec![[0_u16; 2 * REACH]; self.lists.len()],
        );
        for &position in own {
            let start = self.index.partition_point(|it| it.0 < position - reach);
            let near = (self.index[start..].iter()).take_while(|it| it.0 <= position + reach);
            for &(other, list) in near {
                let cell = ((position - other + reach) / CELL) as usize;
                votes[list][cell.min(2 * REACH - 1)] += 1;
            }
        }
        let judge = |(list, votes): (usize, &[u16; 2 * REACH])| {
            let sums = votes
                .array_windows::<WINDOW>()
                .map(|it| it.iter().sum::<u16>());
            let (cell, matched) = sums.enumerate().max_by_key(|it| it.1)?;
            let (theirs, matched) = (&self.lists[list], f32::from(matched));
            let pairs = (own.len() * theirs.len()) as f32;
            let extent = theirs.last()?.max(*own.last()?) - theirs[0].min(own[0]);
            let by_chance = pairs * WINDOW as f32 * CELL / extent.max(reach);
            let needed = (LEAST_SHARE * own.len().min(theirs.len()) as f32)
                .max(FEWEST_PEAKS + OVER_CHANCE * by_chance);
            (matched >= needed).then(|| Match {
                list,
                shift: (cell + WINDOW / 2) as f32 * CELL - reach,
                likeness: matched / pairs.sqrt(),
            })
        };
        votes.iter().enumerate().filter_map(judge).collect()
    }
}

fn positions(peaks: &[Peak]) -> Vec<f32> {
    // From the middle of the usual range, so that single precision resolves a tenth of a ppm.
    Vec::from_iter(peaks.iter().map(|peak| 1e6 * (peak.mz / 6000.0).ln()))
}

/// Over the peaks that lie near one of `theirs`, once they are moved back by `shift`.
fn median_shift(own: &[f32], theirs: &[f32], shift: f32) -> Option<f32> {
    let mut theirs = theirs.iter().peekable();
    let offset = |position: &f32| {
        while theirs
            .next_if(|&it| position - it - shift > TOLERANCE)
            .is_some()
        {}
        Some(position - *theirs.peek()?).filter(|offset| offset - shift >= -TOLERANCE)
    };
    median(&mut Vec::from_iter(own.iter().filter_map(offset)))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn list(count: usize, random: &mut ChaCha8Rng) -> Vec<Peak> {
        let peak = |slot| Peak {
            mz: 2000.0 * 7_f32.powf((slot as f32 + random.random_range(0.1..0.9)) / count as f32),
            height: 1.0,
        };
        (0..count).map(peak).collect()
    }

    #[test]
    fn the_index_finds_the_shift_that_pairing_each_peak_with_its_own_gives() {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let lists = Vec::from_iter((0..200).map(|_| list(80, random)));
        let library = Library::new(lists.iter().map(Vec::as_slice));
        for own in &lists {
            let (shift, mut moved, mut errors) =
                (random.random_range(-2500.0..2500.0), vec![], vec![]);
            for peak in own.iter().step_by(2) {
                let error: f32 = shift + random.random_range(-250.0..250.0);
                let mz = peak.mz * (1e-6 * error).exp();
                moved.push(Peak { mz, ..*peak });
                errors.push(error);
            }
            let found = library.shifts(&moved, 1, None);
            assert!((found[0] - median(&mut errors).unwrap()).abs() < 1.0);
        }
    }

    #[test]
    fn a_stranger_matches_none_of_many_lists() {
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        let lists = Vec::from_iter((0..300).map(|_| list(100, random)));
        let library = Library::new(lists.iter().map(Vec::as_slice));
        let is_matched = |&count: &usize| !library.shifts(&list(count, random), 1, None).is_empty();
        let matched = (0..=100).filter(is_matched).count();
        assert!(matched <= 1, "{matched}");
    }
}
