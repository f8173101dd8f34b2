//! Which training rows describe the classes, and which are held out for the scale.

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::SliceRandom;

use crate::budget::HELD_OUT_ROWS;

pub(crate) const FOLDS: usize = 5;
/// A class with this many groups can spare a fold of them.
const AMPLE_GROUPS: usize = 25;

/// The training rows by group, both in a random order, with each group in one fold.
pub(crate) struct Sampling<'a> {
    labels: &'a [usize],
    groups: Vec<Group>,
}

struct Group {
    rows: Vec<usize>,
    fold: usize,
}

/// Some rows of one class.
pub(crate) struct ClassSample {
    pub rows: Vec<usize>,
    /// The group of each, numbered from 0 without gaps.
    pub groups: Vec<usize>,
}

pub(crate) struct HeldOutRow {
    pub row: usize,
    /// The group's place in the random order, which says nothing of the caller's codes.
    pub group: usize,
}

impl<'a> Sampling<'a> {
    pub fn new(
        rows: &[usize],
        labels: &'a [usize],
        groups: &[usize],
        random: &mut impl Rng,
    ) -> Self {
        let mut groups: Vec<_> = partition(rows, groups)
            .map(|(_, mut rows)| {
                rows.shuffle(random);
                Group { rows, fold: 0 }
            })
            .collect();
        groups.shuffle(random);
        // Dealing class by class keeps a small class from falling into one fold.
        let mut dealt: Vec<_> = groups.iter_mut().collect();
        dealt.sort_by_key(|group| labels[group.rows[0]]);
        for (place, group) in dealt.into_iter().enumerate() {
            group.fold = place % FOLDS;
        }
        Self { labels, groups }
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// At most `class_rows` rows of each class, from as many groups as possible.
    ///
    /// With no fold left out, an ample class still gives up as many groups as a fold has. Its
    /// reference is then of the size of those that made the scale, whose distances stay comparable.
    pub fn references(&self, without_fold: Option<usize>, class_rows: usize) -> Vec<ClassSample> {
        let mut classes = BTreeMap::<usize, Vec<Vec<usize>>>::new();
        for group in self.groups.iter().filter(|g| Some(g.fold) != without_fold) {
            for (label, rows) in partition(&group.rows, self.labels) {
                classes.entry(label).or_default().push(rows);
            }
        }
        let sample = |mut groups: Vec<Vec<usize>>| {
            if without_fold.is_none() && groups.len() >= AMPLE_GROUPS {
                groups.truncate(groups.len() - groups.len() / FOLDS);
            }
            let turn = |turn: usize| {
                let numbered = groups.iter().enumerate();
                numbered.filter_map(move |(group, rows)| Some((*rows.get(turn)?, group)))
            };
            let (rows, groups) = (0..class_rows).flat_map(turn).take(class_rows).unzip();
            ClassSample { rows, groups }
        };
        classes.into_values().map(sample).collect()
    }

    /// A fold's share of the held-out rows.
    ///
    /// Groups are drawn regardless of size, since the scale counts each once.
    pub fn held_out(&self, fold: usize) -> impl Iterator<Item = HeldOutRow> {
        let drawn = &self.groups[..self.groups.len().min(HELD_OUT_ROWS)];
        let group_rows = HELD_OUT_ROWS / drawn.len();
        let numbered = drawn.iter().enumerate();
        let in_fold = numbered.filter(move |(_, group)| group.fold == fold);
        in_fold.flat_map(move |(group, Group { rows, .. })| {
            let rows = rows.iter().take(group_rows);
            rows.map(move |&row| HeldOutRow { row, group })
        })
    }
}

/// Each code among `rows`, with its rows in their order.
fn partition(rows: &[usize], codes: &[usize]) -> impl Iterator<Item = (usize, Vec<usize>)> {
    let mut parts = BTreeMap::<usize, Vec<usize>>::new();
    for &row in rows {
        parts.entry(codes[row]).or_default().push(row);
    }
    parts.into_iter()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn samples_are_capped_and_never_share_a_group_with_the_held_out_rows() {
        let rows: Vec<usize> = (0..15_000).collect();
        let labels: Vec<_> = rows.iter().map(|row| row % 2).collect();
        for group_size in [3, 500] {
            let groups: Vec<_> = rows.iter().map(|row| row / group_size).collect();
            let groups_of =
                |rows: &[usize]| -> BTreeSet<_> { rows.iter().map(|&r| groups[r]).collect() };
            let sampling =
                Sampling::new(&rows, &labels, &groups, &mut ChaCha8Rng::seed_from_u64(0));
            let mut held_out_rows = 0;
            for fold in 0..FOLDS {
                let held_out: Vec<_> = sampling.held_out(fold).map(|held| held.row).collect();
                held_out_rows += held_out.len();
                for (label, sample) in sampling.references(Some(fold), 100).iter().enumerate() {
                    assert_eq!(sample.rows.len(), 100);
                    assert!(sample.rows.iter().all(|&row| labels[row] == label));
                    let used = groups_of(&sample.rows);
                    assert_eq!(used.len(), (sampling.group_count() / 5 * 4).min(100));
                    assert!(used.is_disjoint(&groups_of(&held_out)));
                }
            }
            assert!((HELD_OUT_ROWS - 30..=HELD_OUT_ROWS).contains(&held_out_rows));
        }
    }
}
