//! Replicates that nobody declared, and declared ones that are unlike each other.

use std::collections::HashSet;

use ferulic_answers::codes;
use ferulic_labels::{Grouping, lookalikes};
use ferulic_spectra::Dataset;
use ferulic_tables::counted;
use ndarray::ArrayView1;
use rayon::prelude::*;

use crate::finding::{Finding, Remark};
use crate::shapes::{distances, median, median_and_deviation, sets, shapes, spaced};

/// A larger set is compared in pieces, so that time stays linear.
const MOST_COMPARED: usize = 32;
/// At this share of the usual distance, two spectra are about as unlike as two isolates.
const UNLIKE: f64 = 0.8;
/// Likely replicates are within this share of each one's distance to its nearest stranger, which is
/// sought among so many of its class.
const CLOSE: f64 = 0.5;
const STRANGERS: usize = 512;
/// An outlier, in deviations from the median (Iglewicz and Hoaglin 1993).
const OUTLYING: f64 = 3.5;
/// However alike the distances between replicates are, an outlier is this many times their median.
const LEAST_RATIO: f64 = 1.25;

/// What the comparisons of a data set's spectra share.
pub(crate) struct Replicates<'a> {
    pub dataset: &'a Dataset,
    /// For each row, the first of its copies. Only those firsts are compared.
    pub firsts: &'a [usize],
    /// For each row, the usual distance between isolates of its class.
    pub usual: &'a [f64],
}

/// Spectra in different groups that look like replicates.
pub(crate) struct Undeclared {
    /// For each row, an earlier one that it looks like.
    pub replicate_of: Vec<Option<usize>>,
    pub remarks: Vec<Remark>,
    pub warning: Option<String>,
}

impl Replicates<'_> {
    /// The distinct spectra that share a key with another.
    fn sets_by<K: Ord>(&self, key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
        let distinct = (0..self.firsts.len()).filter(|&row| self.firsts[row] == row);
        let mut sets = sets(distinct.map(|row| (row, key(row))));
        sets.retain(|set| set.len() > 1);
        sets
    }

    /// What `visit` makes of each row, given the others of its set with their distances.
    fn compare<T: Send>(
        &self,
        sets: &[Vec<usize>],
        visit: impl Fn(usize, Vec<(usize, f64)>) -> Option<T> + Sync,
    ) -> Vec<T> {
        let of_piece = |rows: &[usize]| {
            let distances = distances(self.dataset.features(), rows);
            let of_row = |(&row, own): (&usize, ArrayView1<f64>)| {
                let all = rows.iter().copied().zip(own.iter().copied());
                visit(row, all.filter(|&(other, _)| other != row).collect())
            };
            Vec::from_iter(rows.iter().zip(distances.rows()).filter_map(of_row))
        };
        let even = |count: usize| count.div_ceil(count.div_ceil(MOST_COMPARED));
        (sets.par_iter())
            .flat_map(|set| set.par_chunks(even(set.len())))
            .flat_map_iter(of_piece)
            .collect()
    }

    /// The spectra that are much further from their replicates than is usual, and about as far as from
    /// other isolates. Where no sample has replicates, a group's spectra with the same labels stand in
    /// for them, if as a rule they are alike.
    pub fn disagreeing(&self) -> Vec<Remark> {
        let dataset = self.dataset;
        let labels = |row| Vec::from_iter(dataset.targets().iter().map(|own| own.label(row)));
        let (mut unit, mut names) = ("sample", dataset.samples());
        let mut sets = self.sets_by(|row| &names[row]);
        let are_groups = sets.is_empty();
        if are_groups {
            (unit, names) = ("group", dataset.groups());
            sets = self.sets_by(|row| (&names[row], labels(row)));
        }
        // The lower median spares the two good ones of three.
        let apart = self.compare(&sets, |row, others| {
            let distance = median(others.into_iter().map(|(_, distance)| distance))?;
            (distance > 0.0 && self.usual[row] > 0.0).then_some((row, distance))
        });
        let logs = apart.iter().map(|(_, distance)| distance.ln());
        let share = |&(row, distance): &(usize, f64)| distance / self.usual[row];
        let are_alike = median(apart.iter().map(share)).is_some_and(|share| share < UNLIKE);
        let Some((middle, spread)) =
            median_and_deviation(logs).filter(|_| are_alike || !are_groups)
        else {
            return Vec::new();
        };
        let limit = middle.exp() * (OUTLYING * spread).exp().max(LEAST_RATIO);
        let remark = |&(row, distance): &(usize, f64)| Remark {
            row,
            finding: Finding::ReplicatesDisagree,
            strength: distance,
            detail: format!(
                "it lies {:.1} times as far from the rest of {unit} {:?} as replicates usually do",
                distance / middle.exp(),
                names[row]
            ),
        };
        let outliers = apart
            .iter()
            .filter(|one| one.1 > limit && share(one) >= UNLIKE);
        outliers.map(remark).collect()
    }

    /// The guess that training makes joins too much, to be safe. Only those of its pairs are findings
    /// that are in different groups, and much closer to each other than to anything else.
    pub fn undeclared(&self, grouping: &Grouping) -> Undeclared {
        let dataset = self.dataset;
        let (ids, groups, is_named) = (dataset.ids(), dataset.groups(), dataset.has_named_groups());
        let guess = match is_named {
            true => lookalikes(dataset.features(), &codes(dataset.labels())),
            false => grouping.lookalikes().to_vec(),
        };
        let mut sets = self.sets_by(|row| guess[row]);
        sets.retain(|set| set.iter().any(|&row| groups[row] != groups[set[0]]));
        let mut nearest = self.compare(&sets, |row, mut others| {
            others.retain(|&(other, _)| groups[other] != groups[row]);
            let (other, distance) = others.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
            (distance < CLOSE * self.usual[row]).then_some((row, other, distance))
        });
        let room = self.to_strangers(
            nearest.iter().flat_map(|&(row, other, _)| [row, other]),
            &guess,
        );
        nearest.retain(|&(row, other, distance)| distance < CLOSE * room[row].min(room[other]));

        let mut replicate_of = vec![None; dataset.len()];
        for &(row, other, _) in &nearest {
            replicate_of[row.max(other)] = Some(row.min(other));
        }
        for set in sets.iter().filter(|_| !is_named) {
            let others = set.iter().filter(|&&row| groups[row] != groups[set[0]]);
            others.for_each(|&row| replicate_of[row] = Some(set[0]));
        }
        // As with duplicates, the first of a pair stands for the isolate.
        let pairs = HashSet::<_>::from_iter(nearest.iter().map(|&(row, other, _)| (row, other)));
        nearest.retain(|&(row, other, _)| row > other || !pairs.contains(&(other, row)));
        let remark = |&(row, other, distance): &(usize, usize, f64)| Remark {
            row,
            finding: Finding::UndeclaredReplicate,
            strength: room[row] / distance,
            detail: format!(
                "it is {:.1} times as close to {:?} as to other isolates of its class",
                room[row] / distance,
                ids[other]
            ),
        };
        let warning = match is_named {
            true => (!nearest.is_empty()).then(|| {
                format!(
                    "{} in another group. Training keeps only named groups whole, so join those that are one isolate",
                    counted(nearest.len(), "spectrum has a likely replicate", "spectra have a likely replicate")
                )
            }),
            false => grouping.warning().filter(|_| !sets.is_empty()),
        };
        Undeclared {
            replicate_of,
            remarks: nearest.iter().map(remark).collect(),
            warning,
        }
    }

    /// At the place of each of `rows`, its distance to the nearest of its class that is no likely replicate
    /// of it by `guess`, or else the usual one.
    fn to_strangers(&self, rows: impl Iterator<Item = usize>, guess: &[usize]) -> Vec<f64> {
        let (features, mut is_wanted) = (self.dataset.features(), vec![false; guess.len()]);
        rows.for_each(|row| is_wanted[row] = true);
        let mut room = self.usual.to_vec();
        for class in self.sets_by(|row| &self.dataset.labels()[row]) {
            let wanted = Vec::from_iter(class.iter().copied().filter(|&row| is_wanted[row]));
            if wanted.is_empty() {
                continue;
            }
            // About one of them, single precision resolves their distances.
            let origin = shapes(features, &class[..1], 1);
            let placed = |rows: &[usize]| {
                let points = shapes(features, rows, 1) - &origin;
                let squares = Vec::from_iter(points.rows().into_iter().map(|row| row.dot(&row)));
                (points, squares)
            };
            let others = spaced(&class, STRANGERS);
            let (their_points, their_squares) = placed(&others);
            let of_block = |rows: &[usize]| {
                let (points, squares) = placed(rows);
                let products = points.dot(&their_points.t());
                let nearest = |(at, &row): (usize, &usize)| {
                    let strangers =
                        (0..others.len()).filter(|&other| guess[others[other]] != guess[row]);
                    let all = strangers.map(|other| {
                        squares[at] + their_squares[other] - 2.0 * products[[at, other]]
                    });
                    Some((row, f64::from(all.reduce(f32::min)?.max(0.0)).sqrt()))
                };
                Vec::from_iter(rows.iter().enumerate().filter_map(nearest))
            };
            let found: Vec<_> = wanted
                .par_chunks(STRANGERS)
                .flat_map_iter(of_block)
                .collect();
            found
                .into_iter()
                .for_each(|(row, distance)| room[row] = distance);
        }
        room
    }
}
