//! Dividing rows into parts that keep every group whole and have similar class proportions.

use std::collections::BTreeMap;
use std::ops::Range;

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// Shortfalls closer than this are equal but for rounding.
const TIE: f64 = 1e-9;

/// The classes and the group of every row of a data set, as indices.
#[derive(Clone, Debug)]
pub struct Strata {
    /// For each target, each row's class, unless its label is missing.
    pub labels: Vec<Vec<Option<usize>>>,
    /// Each row's group.
    pub groups: Vec<usize>,
    /// Each target's classes, among those of one target after another. A network has an output for each.
    pub columns: Vec<Range<usize>>,
}

impl Strata {
    /// `classes` counts those of each target.
    pub fn new(labels: Vec<Vec<Option<usize>>>, classes: &[usize], groups: Vec<usize>) -> Self {
        let mut end = 0;
        let columns = classes.iter().map(|count| {
            end += count;
            end - count..end
        });
        Self {
            labels,
            groups,
            columns: columns.collect(),
        }
    }

    /// Where there is one target, of so many `classes`, and no label is missing.
    pub fn of_one_target(
        labels: impl Iterator<Item = usize>,
        classes: usize,
        groups: impl Iterator<Item = usize>,
    ) -> Self {
        Self::new(
            vec![labels.map(Some).collect()],
            &[classes],
            groups.collect(),
        )
    }

    /// The classes of all targets together.
    pub fn outputs(&self) -> usize {
        self.columns.last().map_or(0, |last| last.end)
    }

    /// The column of each label that `row` has.
    pub fn columns_of(&self, row: usize) -> impl Iterator<Item = usize> {
        let targets = self.labels.iter().zip(&self.columns);
        targets.filter_map(move |(labels, columns)| Some(columns.start + labels[row]?))
    }

    /// Those of `rows` that have a label for `target`.
    pub fn labelled(&self, target: usize, rows: &[usize]) -> Vec<usize> {
        rows.iter()
            .copied()
            .filter(|&row| self.labels[target][row].is_some())
            .collect()
    }

    /// Whether `rows` have two classes of some target.
    pub fn can_teach(&self, rows: &[usize]) -> bool {
        let counts = self.class_counts(rows);
        let classes = |columns: &Range<usize>| {
            counts[columns.clone()]
                .iter()
                .filter(|&&count| count > 0)
                .count()
        };
        self.columns.iter().any(|columns| classes(columns) > 1)
    }

    /// `rows`, one list for each group.
    pub fn grouped(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<usize, Vec<usize>>::new();
        rows.iter()
            .for_each(|&row| groups.entry(self.groups[row]).or_default().push(row));
        groups.into_values().collect()
    }

    /// How many of `rows` have each column's label.
    pub fn class_counts(&self, rows: &[usize]) -> Vec<usize> {
        let mut counts = vec![0; self.outputs()];
        self.columns_in(rows).for_each(|column| counts[column] += 1);
        counts
    }

    /// The column of each label of each of `rows`.
    pub fn columns_in(&self, rows: &[usize]) -> impl Iterator<Item = usize> {
        rows.iter().flat_map(|&row| self.columns_of(row))
    }

    /// Deals the groups of `rows` to parts with these `shares`, which sum to 1.
    ///
    /// Groups come in random order, class by class, and each goes to the part that lags most in its
    /// classes. So a class's first group goes to the largest part, and no size of group is favoured.
    pub fn deal(&self, rows: &[usize], shares: &[f64], random: &mut ChaCha8Rng) -> Vec<Vec<usize>> {
        let totals = self.class_counts(rows);
        let mut groups = self.grouped(rows);
        groups.shuffle(random);
        groups.sort_by_cached_key(|group| {
            self.columns_in(group)
                .map(|column| (totals[column], column))
                .min()
        });

        let mut parts = vec![Vec::new(); shares.len()];
        // By part and class: the rows that its share entitles it to so far, less those that it has.
        let mut shortfalls = vec![vec![0.0; self.outputs()]; shares.len()];
        for group in groups {
            let labels = || self.columns_in(&group);
            for (shortfall, share) in shortfalls.iter_mut().zip(shares) {
                labels().for_each(|label| shortfall[label] += share);
            }
            let lag = |part: usize| {
                let in_these_classes: f64 = labels()
                    .map(|label| shortfalls[part][label] / totals[label] as f64)
                    .sum();
                (in_these_classes, shortfalls[part].iter().sum::<f64>())
            };
            let lags_more = |&first: &usize, &second: &usize| {
                let (first, second) = (lag(first), lag(second));
                if (first.0 - second.0).abs() > TIE {
                    first.0.total_cmp(&second.0)
                } else {
                    first.1.total_cmp(&second.1)
                }
            };
            let part = (0..shares.len())
                .filter(|&part| shares[part] > 0.0)
                .max_by(lags_more)
                .unwrap_or(0);
            labels().for_each(|label| shortfalls[part][label] -= 1.0);
            parts[part].extend(group);
        }
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts
    }

    /// `count` folds, none empty; `rows` must have at least as many groups.
    pub fn folds(&self, rows: &[usize], count: usize, random: &mut ChaCha8Rng) -> Vec<Vec<usize>> {
        let mut folds = self.deal(rows, &vec![1.0 / count as f64; count], random);
        while let Some(empty) = folds.iter().position(Vec::is_empty) {
            let (fullest, groups) = folds
                .iter()
                .map(|fold| self.grouped(fold))
                .enumerate()
                .max_by_key(|(_, groups)| groups.len())
                .expect("there are folds");
            folds[fullest] = without(&folds[fullest], &groups[0]);
            folds[empty].clone_from(&groups[0]);
        }
        folds
    }

    /// Takes `share` of the groups out of `rows`, each with the same chance whatever its class, as
    /// the guarantee of split calibration requires. It takes none if fewer than two classes would be left.
    pub fn draw_calibration(
        &self,
        rows: &mut Vec<usize>,
        share: f64,
        random: &mut ChaCha8Rng,
    ) -> Vec<usize> {
        if share == 0.0 {
            return Vec::new();
        }
        let mut groups = self.grouped(rows);
        groups.shuffle(random);
        let mut drawn = groups[..(share * groups.len() as f64).round() as usize].concat();
        drawn.sort_unstable();
        let left = without(rows, &drawn);
        if !self.can_teach(&left) {
            return Vec::new();
        }
        *rows = left;
        drawn
    }

    /// Takes about `share` of `rows` out of them, leaving every class that they have. Where classes
    /// are too small for that share, it takes one group that can be spared, if there is one.
    pub fn draw_validation(
        &self,
        rows: &mut Vec<usize>,
        share: f64,
        random: &mut ChaCha8Rng,
    ) -> Vec<usize> {
        if share == 0.0 {
            return Vec::new();
        }
        let share = share.min(0.499);
        let mut held = self
            .deal(rows, &[1.0 - share, share], random)
            .swap_remove(1);
        let totals = self.class_counts(rows);
        let exhausts = |taken: &[usize]| -> Vec<bool> {
            self.class_counts(taken)
                .iter()
                .zip(&totals)
                .map(|(taken, total)| taken == total)
                .collect()
        };
        // A rare class can sit in a mixed group, which was dealt by its other classes.
        let exhausted = exhausts(&held);
        let needed: Vec<usize> = held
            .iter()
            .filter(|&&row| self.columns_of(row).any(|column| exhausted[column]))
            .map(|&row| self.groups[row])
            .collect();
        held.retain(|&row| !needed.contains(&self.groups[row]));
        if held.is_empty() {
            let mut groups = self.grouped(rows);
            groups.shuffle(random);
            let can_be_spared = |group: &Vec<usize>| {
                let exhausted = exhausts(group);
                self.columns_in(group).all(|column| !exhausted[column])
            };
            held = groups.into_iter().find(can_be_spared).unwrap_or_default();
        }
        *rows = without(rows, &held);
        held
    }
}

/// `rows` less those in the sorted list `others`.
pub fn without(rows: &[usize], others: &[usize]) -> Vec<usize> {
    rows.iter()
        .copied()
        .filter(|row| others.binary_search(row).is_err())
        .collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn random_strata(random: &mut ChaCha8Rng) -> (Strata, Vec<usize>) {
        let (rows, groups, classes) = (
            random.random_range(8..120),
            random.random_range(4..40),
            random.random_range(2..7),
        );
        let labels = Vec::from_iter(
            (0..rows).map(|_| random.random_range(0..classes) * random.random_range(0..2)),
        );
        let groups = (0..rows).map(|row| {
            if row < 4 {
                row
            } else {
                random.random_range(0..groups)
            }
        });
        let strata = Strata::of_one_target(labels.into_iter(), classes, groups);
        (strata, (0..rows).collect())
    }

    #[test]
    fn folds_cover_every_row_once_and_never_divide_a_group() {
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        for _ in 0..300 {
            let (strata, rows) = random_strata(random);
            let folds = strata.folds(&rows, 4, random);
            let mut all = folds.concat();
            all.sort_unstable();
            assert_eq!(all, rows);
            assert!(folds.iter().all(|fold| !fold.is_empty()));
            assert_eq!(
                folds
                    .iter()
                    .map(|fold| strata.grouped(fold).len())
                    .sum::<usize>(),
                strata.grouped(&rows).len()
            );
        }
    }

    #[test]
    fn validation_leaves_every_class_for_training() {
        let random = &mut ChaCha8Rng::seed_from_u64(2);
        for _ in 0..300 {
            let (strata, all) = random_strata(random);
            let mut rows = all.clone();
            let held = strata.draw_validation(&mut rows, 0.4, random);
            let present = |rows: &[usize]| {
                strata
                    .class_counts(rows)
                    .iter()
                    .map(|&count| count > 0)
                    .collect::<Vec<_>>()
            };
            assert_eq!(present(&rows), present(&all));
            assert!(held.iter().all(|&out| {
                rows.iter()
                    .all(|&row| strata.groups[row] != strata.groups[out])
            }));
        }
    }

    #[test]
    fn every_group_has_the_same_chance_of_calibrating_whatever_its_class_and_size() {
        // One class of 60 rows, in groups of one and of five, and twenty classes of one row.
        let groups = (0..80).map(|row| if row < 25 { row / 5 } else { row });
        let strata =
            Strata::of_one_target((0..80_usize).map(|row| row.saturating_sub(59)), 21, groups);
        let (random, mut counts) = (&mut ChaCha8Rng::seed_from_u64(4), [0.0_f64; 80]);
        for _ in 0..2000 {
            let drawn = strata.draw_calibration(&mut (0..80).collect(), 0.15, random);
            drawn
                .into_iter()
                .for_each(|row| counts[row] += 1.0 / 2000.0);
        }
        assert!(
            counts.iter().all(|share| (share - 0.15).abs() < 0.03),
            "{counts:?}"
        );
    }

    #[test]
    fn folds_balance_a_rarely_tested_target_too() {
        let common = (0..200).map(|row| Some(row % 2)).collect();
        let rare = (0..200)
            .map(|row| (row % 5 == 0).then_some(usize::from(row < 50)))
            .collect();
        let strata = Strata::new(vec![common, rare], &[2, 2], (0..200).collect());
        for fold in strata.folds(
            &Vec::from_iter(0..200),
            5,
            &mut ChaCha8Rng::seed_from_u64(5),
        ) {
            let counts = strata.class_counts(&fold);
            let is_near = |(count, even): (&usize, usize)| count.abs_diff(even) <= 1;
            assert!(counts.iter().zip([20, 20, 6, 2]).all(is_near), "{counts:?}");
        }
    }

    #[test]
    fn a_rare_class_gets_its_share_of_each_part() {
        let strata = Strata::of_one_target((0..1000).map(|row| usize::from(row < 50)), 2, 0..1000);
        let mut rows: Vec<usize> = (0..1000).collect();
        let held = strata.draw_validation(&mut rows, 0.2, &mut ChaCha8Rng::seed_from_u64(3));
        assert_eq!(strata.class_counts(&held), [190, 10]);
    }
}
