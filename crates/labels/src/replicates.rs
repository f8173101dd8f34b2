//! Finds spectra that lie so close together, for their class, that they are likely replicates.
//!
//! Distances are between square roots at unit length. Two spectra of a class are linked when their
//! distance is a small enough share of each one's distance to a later neighbour.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

/// Isolates cannot be told apart by the shape of fewer features.
const FEWEST_COLUMNS: usize = 4;
/// Wider features are folded to this width with random signs, which keeps distances within 5%.
const MOST_COLUMNS: usize = 512;
/// A larger class is searched in pieces, divided in several ways, so that time stays linear.
const MOST_ROWS: usize = 2048;
const RANDOM_DIVISIONS: usize = 3;
/// The neighbour whose distance is a row's scale, and the usual share of it that makes a link.
const NEIGHBOUR: usize = 20;
const SHARE: f64 = 0.7;
/// The same for isolates that have more replicates than that.
const FAR_NEIGHBOUR: usize = 100;
const FAR_SHARE: f64 = 0.33;
/// What chance may give each row, in three tiers of links. The usual share shrinks to keep to the
/// first, which matters with few features, and grows to reach the second, which matters with many.
const CHANCE_LINKS: [f64; 3] = [1.0, 0.03, 1e-4];
const LEAST_EXCESS: f64 = 1.0;
const LARGEST_SHARE: f64 = 0.9;
/// A smaller class has no scale of its own.
const FEWEST_ROWS: usize = 6;
/// Where every class is that small, each may be one isolate. With this many classes, those that are
/// far tighter than the distance between classes are taken for one.
const FEWEST_CLASSES: usize = 10;

/// Pairs of likely replicates among `rows`.
pub(crate) fn links(
    features: ArrayView2<f32>,
    labels: &[impl Ord + Sync],
    rows: &[usize],
) -> Vec<[usize; 2]> {
    if features.ncols() < FEWEST_COLUMNS {
        return Vec::new();
    }
    let mut classes = BTreeMap::<_, Vec<usize>>::new();
    rows.iter()
        .for_each(|&row| classes.entry(&labels[row]).or_default().push(row));
    let search = |rows: &Vec<usize>| {
        let shapes = shapes(features, rows);
        let search = |piece: &Vec<usize>| {
            Neighbours::new(&shapes.select(Axis(0), piece)).search(|place| rows[piece[place]])
        };
        pieces(&shapes).par_iter().map(search).collect::<Vec<_>>()
    };
    let large: Vec<&Vec<usize>> = classes
        .values()
        .filter(|rows| rows.len() >= FEWEST_ROWS)
        .collect();
    let found: Vec<Found> = large.into_par_iter().flat_map(search).collect();
    // The widest tier is believed that has more links than chance gives, in the class or in all.
    let excess =
        |found: &Found, tier: usize| found.tiers[tier].0.len() as f64 - found.tiers[tier].1;
    let in_all = [0, 1].map(|tier| found.iter().map(|found| excess(found, tier)).sum::<f64>());
    let believed = found.iter().flat_map(|found| {
        let tier = (0..2).find(|&tier| in_all[tier].max(excess(found, tier)) > LEAST_EXCESS);
        &found.tiers[tier.unwrap_or(2)].0
    });
    let mut links: Vec<[usize; 2]> = believed.copied().collect();
    let mut scales: Vec<f64> = found.into_iter().flat_map(|found| found.scales).collect();
    if scales.is_empty() && classes.len() >= FEWEST_CLASSES {
        let firsts: Vec<usize> = classes
            .values()
            .take(MOST_ROWS)
            .map(|rows| rows[0])
            .collect();
        scales = Neighbours::new(&shapes(features, &firsts)).distances_at(NEIGHBOUR);
        scales.iter_mut().for_each(|scale| *scale *= FAR_SHARE);
    }

    // A small class may be one isolate's replicates, which only the other classes' scale shows.
    let Some(usual) = median(scales) else {
        return links;
    };
    for rows in classes
        .values()
        .filter(|rows| (2..=NEIGHBOUR).contains(&rows.len()))
    {
        let share = if rows.len() < FEWEST_ROWS {
            SHARE
        } else {
            FAR_SHARE
        };
        let close =
            Neighbours::new(&shapes(features, rows)).closer_than(&vec![share * usual; rows.len()]);
        links.extend(close.into_iter().map(|pair| pair.map(|place| rows[place])));
    }
    links
}

/// `[rows, columns]`: signed square roots, folded if they are wide, at unit length.
fn shapes(features: ArrayView2<f32>, rows: &[usize]) -> Array2<f32> {
    let columns = features.ncols().min(MOST_COLUMNS);
    let signs: Vec<f32> = (0..features.ncols())
        .map(|column| if scatter(column) & 1 == 0 { 1.0 } else { -1.0 })
        .collect();
    let mut values = vec![0.0; rows.len() * columns];
    values
        .par_chunks_mut(columns)
        .zip(rows)
        .for_each(|(shape, &row)| {
            let spectrum = features.row(row).to_vec();
            for (spectrum, signs) in spectrum.chunks(columns).zip(signs.chunks(columns)) {
                for ((sum, value), sign) in shape.iter_mut().zip(spectrum).zip(signs) {
                    *sum += sign * value.abs().sqrt().copysign(*value);
                }
            }
            let length = shape
                .iter()
                .map(|&value| f64::from(value).powi(2))
                .sum::<f64>()
                .sqrt();
            shape
                .iter_mut()
                .for_each(|value| *value /= (length as f32).max(f32::MIN_POSITIVE));
        });
    let mut shapes =
        Array2::from_shape_vec((rows.len(), columns), values).expect("the values are whole rows");
    // Distances are the same about the mean, where single precision resolves them.
    shapes -= &shapes.mean_axis(Axis(0)).expect("there are rows");
    shapes
}

/// Bits that look random, and depend on `number` alone.
fn scatter(number: usize) -> usize {
    let bits = (number as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((bits ^ bits >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 33) as usize
}

/// Sets of rows to search: all of them, or else runs in the order of the file, where replicates
/// tend to lie together, and the leaves of trees that halve them along the line between two rows.
fn pieces(shapes: &Array2<f32>) -> Vec<Vec<usize>> {
    let all: Vec<usize> = (0..shapes.nrows()).collect();
    let runs = all.len().div_ceil(MOST_ROWS);
    let mut pieces: Vec<Vec<usize>> = (0..runs)
        .map(|run| all[run * all.len() / runs..(run + 1) * all.len() / runs].to_vec())
        .collect();
    let mut undivided = vec![all; if runs > 1 { RANDOM_DIVISIONS } else { 0 }];
    let mut cuts = 0;
    while let Some(mut rows) = undivided.pop() {
        if rows.len() <= MOST_ROWS {
            pieces.push(rows);
            continue;
        }
        cuts += 2;
        let [first, second] =
            [cuts, cuts + 1].map(|draw| shapes.row(rows[scatter(draw) % rows.len()]));
        let line = &first - &second;
        let mut along: Vec<(f32, usize)> = rows
            .iter()
            .map(|&row| (shapes.row(row).dot(&line), row))
            .collect();
        along.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows = along.into_iter().map(|(_, row)| row).collect();
        undivided.extend([rows.split_off(rows.len() / 2), rows]);
    }
    pieces
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The links within one class, or one piece of it.
struct Found {
    /// From the widest share to the narrowest: its links, and how many independent rows would have.
    tiers: [(Vec<[usize; 2]>, f64); 3],
    /// Each row's.
    scales: Vec<f64>,
}

/// For each row, its nearest others with their distances, the nearest first.
struct Neighbours(Vec<Vec<(f32, usize)>>);

impl Neighbours {
    fn new(shapes: &Array2<f32>) -> Self {
        let products = shapes.dot(&shapes.t());
        let squares = products.diag().to_vec();
        let nearest = |row: usize| {
            let others = products
                .row(row)
                .into_iter()
                .zip(&squares)
                .enumerate()
                .filter(|(other, _)| *other != row);
            let mut others: Vec<(f32, usize)> = others
                .map(|(other, (product, square))| {
                    ((squares[row] + square - 2.0 * product).max(0.0), other)
                })
                .collect();
            if others.len() > FAR_NEIGHBOUR {
                others.select_nth_unstable_by(FAR_NEIGHBOUR, |a, b| a.0.total_cmp(&b.0));
                others.truncate(FAR_NEIGHBOUR);
            }
            others.sort_by(|a, b| a.0.total_cmp(&b.0));
            others
                .iter()
                .map(|&(square, other)| (square.sqrt(), other))
                .collect()
        };
        Self((0..shapes.nrows()).map(nearest).collect())
    }

    /// The neighbour `rank`, from 1, or the median one if there are too few.
    fn within_reach(&self, rank: usize) -> usize {
        rank.min(self.0.len() / 2)
    }

    fn distances_at(&self, rank: usize) -> Vec<f64> {
        let rank = self.within_reach(rank);
        self.0
            .iter()
            .map(|others| f64::from(others[rank - 1].0))
            .collect()
    }

    /// Among independent points in m dimensions, the distance to the k-th neighbour grows as the
    /// m-th root of k. This is 1/m, from several ranks, so that the edge of a cluster does not count.
    fn inverse_dimension(&self) -> f64 {
        let reach = (self.0.len() * 3 / 4).max(4);
        let slope = |rank: usize| {
            let later = rank * 3 / 2;
            let growth = self
                .0
                .iter()
                .map(|others| f64::from(others[later - 1].0 / others[rank - 1].0));
            median(growth.filter(|growth| growth.is_finite()).collect())
                .map(|growth| growth.ln() / (later as f64 / rank as f64).ln())
        };
        let ranks = [3, 4, 6, 8, 12, 16, 24]
            .into_iter()
            .filter(|rank| rank * 3 / 2 <= reach);
        median(ranks.filter_map(slope).collect()).unwrap_or(1.0)
    }

    /// `row_of` says which of the data set's rows each is.
    fn search(&self, row_of: impl Fn(usize) -> usize) -> Found {
        let inverse_dimension = self.inverse_dimension();
        // Chance puts about rank × shareᵐ others within that share of the distance at a rank.
        let shares = |rank| {
            CHANCE_LINKS
                .map(|links| (links / self.within_reach(rank) as f64).powf(inverse_dimension))
        };
        // The dimension of a small class is too uncertain to widen the share on.
        let largest = if self.0.len() >= 2 * NEIGHBOUR {
            LARGEST_SHARE
        } else {
            SHARE
        };
        let [wide, middle, narrow] = shares(NEIGHBOUR).map(|share| share.min(largest));
        let far_share = FAR_SHARE.min(shares(FAR_NEIGHBOUR)[1]);
        let (scales, far_scales) = (
            self.distances_at(NEIGHBOUR),
            self.distances_at(FAR_NEIGHBOUR),
        );
        let pairs = (self.0.len() * self.within_reach(NEIGHBOUR)) as f64 / 2.0;
        let tier = |share: f64| {
            let limits = scales
                .iter()
                .zip(&far_scales)
                .map(|(near, far)| (share * near).max(share.min(far_share) * far));
            let links = self.closer_than(&limits.collect::<Vec<_>>()).into_iter();
            (
                links.map(|pair| pair.map(&row_of)).collect(),
                pairs * share.powf(inverse_dimension.recip()),
            )
        };
        Found {
            tiers: [SHARE.clamp(middle, wide), middle, narrow].map(tier),
            scales,
        }
    }

    /// The pairs that are closer than the limits of both their rows.
    fn closer_than(&self, limits: &[f64]) -> Vec<[usize; 2]> {
        let pairs = self.0.iter().enumerate().flat_map(|(row, others)| {
            others
                .iter()
                .map(move |&(distance, other)| (row, other, distance))
        });
        let close = pairs.filter(|&(row, other, distance)| {
            row < other && f64::from(distance) < limits[row].min(limits[other])
        });
        close.map(|(row, other, _)| [row, other]).collect()
    }
}
