//! Which rows are held out for the scale, and in which fold.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;
use rand::seq::SliceRandom;

use crate::budget::HELD_OUT_ROWS;

/// So many that a fit without one fold is much like the final one.
const FOLDS: usize = 40;
/// A p-value below 0.05 takes this many held-out groups.
pub(crate) const GROUPS_TO_FLAG: usize = 20;

/// The rows of one group that are of one class.
pub(crate) struct Member {
    pub group: usize,
    pub rows: Vec<usize>,
}

/// Each class's code, with its rows by group.
pub(crate) type Classes = BTreeMap<usize, Vec<Member>>;

pub(crate) fn classes(rows: &[usize], labels: &[usize], groups: &[usize]) -> Classes {
    let members = |rows: Vec<usize>| {
        let by_group = partition(&rows, groups).into_iter();
        by_group
            .map(|(group, rows)| Member { group, rows })
            .collect()
    };
    let by_class = partition(rows, labels).into_iter();
    by_class.map(|(code, rows)| (code, members(rows))).collect()
}

#[derive(Default)]
pub(crate) struct Fold {
    /// The caller's codes of its groups.
    pub groups: BTreeSet<usize>,
    /// The rows to score.
    pub rows: Vec<usize>,
    /// The group of each, by its place in a random order, which says nothing of its code or class.
    pub numbers: Vec<usize>,
}

/// Groups are drawn regardless of size, since the scale counts each once.
pub(crate) fn folds(
    classes: &Classes,
    labels: &[usize],
    groups: &[usize],
    random: &mut impl Rng,
) -> Vec<Fold> {
    // Held out, the only group of a class is a stranger, and would let other strangers pass.
    let by_group = |fewest_groups: usize| {
        let classes = classes
            .values()
            .filter(|class| class.len() >= fewest_groups);
        let rows = classes.flatten().flat_map(|member| &member.rows);
        Vec::from_iter(partition(&Vec::from_iter(rows.copied()), groups))
    };
    let familiar = by_group(2);
    let mut drawn = match familiar.len() {
        GROUPS_TO_FLAG.. => familiar,
        _ => by_group(1),
    };
    drawn.shuffle(random);
    drawn.truncate(HELD_OUT_ROWS);
    let group_rows = HELD_OUT_ROWS / drawn.len().max(1);

    // Dealing class by class keeps a small class from falling into one fold.
    let mut dealt: Vec<_> = drawn.into_iter().enumerate().collect();
    dealt.sort_by_key(|(_, (_, rows))| labels[rows[0]]);
    let mut folds = Vec::new();
    folds.resize_with(FOLDS.min(dealt.len()), Fold::default);
    for (place, (number, (group, mut rows))) in dealt.into_iter().enumerate() {
        rows.shuffle(random);
        rows.truncate(group_rows);
        let fold = &mut folds[place % FOLDS];
        fold.groups.insert(group);
        fold.numbers.extend(rows.iter().map(|_| number));
        fold.rows.extend(rows);
    }
    folds
}

/// Each code among `rows`, with its rows in their order.
fn partition(rows: &[usize], codes: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut parts = BTreeMap::<usize, Vec<usize>>::new();
    for &row in rows {
        parts.entry(codes[row]).or_default().push(row);
    }
    parts
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn held_out_rows_are_capped_and_each_group_is_in_one_fold() {
        let rows: Vec<usize> = (0..15_000).collect();
        let labels: Vec<_> = rows.iter().map(|row| row % 2).collect();
        for group_size in [3, 500] {
            let groups: Vec<_> = rows.iter().map(|row| row / group_size).collect();
            let random = &mut ChaCha8Rng::seed_from_u64(0);
            let folds = folds(&classes(&rows, &labels, &groups), &labels, &groups, random);
            let mut seen = BTreeSet::new();
            for fold in &folds {
                assert!(fold.rows.iter().all(|&r| fold.groups.contains(&groups[r])));
                assert!(fold.groups.iter().all(|&group| seen.insert(group)));
            }
            let held_out: usize = folds.iter().map(|fold| fold.rows.len()).sum();
            assert!((HELD_OUT_ROWS - 30..=HELD_OUT_ROWS).contains(&held_out));
        }
    }
}
