//! Rows that belong together, and values weighted so that each group counts once.

use std::collections::HashMap;

/// Arbitrary group codes renumbered from 0, in order of first appearance.
#[derive(Debug, Clone)]
pub struct Groups {
    pub(crate) of_row: Vec<usize>,
    sizes: Vec<usize>,
}

impl Groups {
    /// From one code a row.
    pub fn new(codes: impl IntoIterator<Item = usize>) -> Self {
        let codes = codes.into_iter();
        // Most codes are below the number of rows, and need no hashing.
        let (mut small, mut large) = (vec![None; codes.size_hint().0], HashMap::new());
        let (mut of_row, mut sizes) = (Vec::new(), Vec::new());
        for code in codes {
            let group = match small.get_mut(code) {
                Some(number) => *number.get_or_insert(sizes.len()),
                None => *large.entry(code).or_insert(sizes.len()),
            };
            if group == sizes.len() {
                sizes.push(0);
            }
            sizes[group] += 1;
            of_row.push(group);
        }
        Self { of_row, sizes }
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// Each row's group.
    pub fn of_row(&self) -> &[usize] {
        &self.of_row
    }

    /// Each row's share of its group.
    pub fn weights(&self) -> impl Iterator<Item = f64> {
        self.of_row
            .iter()
            .map(|&group| 1.0 / self.sizes[group] as f64)
    }

    /// Each group's mean of one value a row.
    pub(crate) fn means(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut means = vec![0.0; self.count()];
        for (&group, value) in self.of_row.iter().zip(values) {
            means[group] += value / self.sizes[group] as f64;
        }
        means
    }
}

/// Sorted values with their running weight.
#[derive(Debug, Clone, PartialEq)]
pub struct WeightedValues {
    values: Vec<f64>,
    /// The weight before each value, then the total.
    running: Vec<f64>,
}

impl WeightedValues {
    /// From pairs of a value and its weight.
    pub fn new(pairs: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut running = vec![0.0];
        for (before, pair) in pairs.iter().enumerate() {
            running.push(running[before] + pair.1);
        }
        Self {
            values: pairs.into_iter().map(|pair| pair.0).collect(),
            running,
        }
    }

    /// The weight of the values strictly below `value`.
    pub fn below(&self, value: f64) -> f64 {
        self.running[self.values.partition_point(|&v| v < value)]
    }

    /// The share of the weight below `value`, with ties counted as half.
    pub fn mid_rank(&self, value: f64) -> f64 {
        let through = self.running[self.values.partition_point(|&v| v <= value)];
        self.below(value).midpoint(through) / self.running[self.values.len()]
    }

    /// The smallest value at which the running weight reaches `weight`; infinite if it never does.
    pub fn reaching(&self, weight: f64) -> f64 {
        let position = self.running[1..].partition_point(|&w| w < weight);
        self.values.get(position).copied().unwrap_or(f64::INFINITY)
    }
}
