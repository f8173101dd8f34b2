//! Trimming and binning. Points are summed into cells, a whole number to a bin, so that a
//! spectrum can be binned again along a corrected axis without keeping its points.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::range::check_range;

const MAX_BINS: usize = 1_000_000;
const MAX_MZ: f64 = 10_000_000.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bins {
    pub(super) from: f64,
    pub(super) to: f64,
    width: f64,
    closed: Side,
}

/// The edge that belongs to a bin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Side {
    /// DRIAMS also drops a point exactly at the start of the range.
    Left,
    Right,
}

impl Bins {
    pub(super) fn check(&self) -> Result<(), String> {
        check_range("bins.from", self.from, 0.0, MAX_MZ)?;
        check_range("bins.to", self.to, self.from + 1.0, MAX_MZ)?;
        check_range("bins.width", self.width, 0.0001, self.to - self.from)?;
        match self.count() {
            ..=MAX_BINS => Ok(()),
            count => Err(format!(
                "it makes {count} bins, and the limit is {MAX_BINS}; raise bins.width"
            )),
        }
    }

    /// The last bin may reach past `to`, but not by a mere rounding error.
    pub(super) fn count(&self) -> usize {
        ((self.to - self.from) / self.width - 1e-6).ceil() as usize
    }

    /// The m/z at which a bin starts.
    pub(super) fn edge(&self, bin: usize) -> f64 {
        self.from + self.width * bin as f64
    }

    /// The points of an ascending axis that survive trimming.
    pub(super) fn kept(&self, mz: &[f64]) -> Range<usize> {
        let start = match self.closed {
            Side::Left => mz.partition_point(|&mz| mz <= self.from),
            Side::Right => mz.partition_point(|&mz| mz < self.from),
        };
        start..mz.partition_point(|&mz| mz <= self.to)
    }

    /// Sums trimmed points into `per_bin` cells for each bin.
    pub(super) fn cells(&self, mz: &[f64], values: &[f32], per_bin: usize) -> Vec<f32> {
        let mut cells = vec![0.0; self.count() * per_bin];
        let last = cells.len() - 1;
        for (mz, value) in mz.iter().zip(values) {
            let position = (mz - self.from) / self.width * per_bin as f64;
            let mut cell = position as u32;
            if self.closed == Side::Right && f64::from(cell) == position {
                cell = cell.saturating_sub(1);
            }
            cells[last.min(cell as usize)] += value;
        }
        cells
    }

    /// The sum of each bin's cells.
    pub(super) fn merge(&self, cells: &[f32]) -> Vec<f64> {
        let per_bin = cells.len().div_ceil(self.count());
        cells
            .chunks(per_bin)
            .map(|bin| bin.iter().copied().map(f64::from).sum())
            .collect()
    }

    /// The same where the edge at `mz` lies at `observed(mz)`. A cell that it cuts is shared.
    pub(super) fn merge_warped(&self, cells: &[f32], observed: impl Fn(f64) -> f64) -> Vec<f64> {
        let cells_per_dalton = cells.len() as f64 / (self.edge(self.count()) - self.from);
        let position = |bin| {
            ((observed(self.edge(bin)) - self.from) * cells_per_dalton)
                .clamp(0.0, cells.len() as f64)
        };
        let edges: Vec<f64> = (0..=self.count()).map(position).collect();
        let sum_between = |&[start, end]: &[f64; 2]| {
            let overlap = |cell: usize| end.min(cell as f64 + 1.0) - start.max(cell as f64);
            (start as usize..end.ceil() as usize)
                .map(|cell| overlap(cell) * f64::from(cells[cell]))
                .fold(0.0, |sum, part| sum + part)
        };
        edges.array_windows().map(sum_between).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bins(closed: Side) -> Bins {
        Bins {
            from: 10.0,
            to: 19.0,
            width: 3.0,
            closed,
        }
    }

    #[test]
    fn points_on_edges_follow_the_closed_side() {
        let mz = [9.9, 10.0, 13.0, 14.0, 19.0, 19.1];
        let values = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
        for (closed, expected) in [
            (Side::Left, [0.0, 12.0, 16.0]),
            (Side::Right, [6.0, 8.0, 16.0]),
        ] {
            let bins = bins(closed);
            let kept = bins.kept(&mz);
            for per_bin in [1, 3] {
                let cells = bins.cells(&mz[kept.clone()], &values[kept.clone()], per_bin);
                assert_eq!(bins.merge(&cells), expected);
                assert_eq!(bins.merge_warped(&cells, |mz| mz), expected);
            }
        }
    }

    #[test]
    fn a_warped_edge_shares_the_cell_that_it_cuts() {
        let cells = [4.0, 0.0, 0.0, 8.0, 0.0, 0.0, 0.0, 0.0, 2.0];
        assert_eq!(
            bins(Side::Left).merge_warped(&cells, |mz| mz + 0.25),
            [5.0, 6.0, 2.0]
        );
    }

    #[test]
    fn rounding_adds_no_bin() {
        assert_eq!(
            Bins {
                from: 0.0,
                to: 2.1,
                width: 0.3,
                closed: Side::Left
            }
            .count(),
            7
        );
        assert_eq!(
            Bins {
                from: 0.0,
                to: 2.2,
                width: 0.3,
                closed: Side::Left
            }
            .count(),
            8
        );
    }
}
