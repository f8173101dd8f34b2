//! Which spectra are replicates of one sample, and so share one answer.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use ferulic_statistics::check::check_length;
use ndarray::Array2;

use crate::error::Result;

/// Numbers the distinct names from 0, in the order in which they first occur.
pub fn codes<T: Eq + Hash>(names: impl IntoIterator<Item = T>) -> Vec<usize> {
    let names = names.into_iter();
    let mut known = HashMap::with_capacity(names.size_hint().0);
    let code = |name| {
        let next = known.len();
        *known.entry(name).or_insert(next)
    };
    names.map(code).collect()
}

/// A division of a matrix's rows into samples, in the order in which they first occur.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Samples {
    /// The rows, sample after sample.
    rows: Vec<usize>,
    /// Where each sample starts in `rows`, then their number.
    bounds: Vec<usize>,
}

impl Samples {
    /// Each of `spectra` rows is its own sample.
    pub fn each_alone(spectra: usize) -> Self {
        Self {
            rows: (0..spectra).collect(),
            bounds: (0..=spectra).collect(),
        }
    }

    /// Rows with equal names are one sample.
    pub fn by_name<T: Eq + Hash>(names: impl IntoIterator<Item = T>) -> Self {
        let codes = codes(names);
        let mut rows: Vec<usize> = (0..codes.len()).collect();
        rows.sort_by_key(|&row| codes[row]);
        let mut bounds = vec![0];
        for sample in rows.chunk_by(|&a, &b| codes[a] == codes[b]) {
            bounds.push(bounds[bounds.len() - 1] + sample.len());
        }
        Self { rows, bounds }
    }

    /// Keeps of each sample the rows that `choose` returns, which must be at least one.
    pub fn narrowed(&self, mut choose: impl FnMut(&[usize]) -> Vec<usize>) -> Self {
        let (mut rows, mut bounds) = (Vec::new(), vec![0]);
        for sample in self.iter() {
            rows.extend(choose(sample));
            bounds.push(rows.len());
        }
        Self { rows, bounds }
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether any sample has more than one spectrum.
    pub fn has_replicates(&self) -> bool {
        self.len() < self.rows.len()
    }

    /// The rows of each sample.
    pub fn iter(&self) -> impl Iterator<Item = &[usize]> {
        self.bounds
            .windows(2)
            .map(|bounds| &self.rows[bounds[0]..bounds[1]])
    }

    /// Refuses a matrix of another number of `spectra`.
    pub fn check(&self, spectra: usize) -> Result<()> {
        Ok(check_length("sample names", spectra, self.rows.len())?)
    }

    /// The value of each sample's first row.
    pub fn first<T: Clone>(&self, values: &[T]) -> Vec<T> {
        self.iter().map(|rows| values[rows[0]].clone()).collect()
    }

    /// The mean of each sample's rows.
    pub fn pool(&self, values: Array2<f64>) -> Array2<f64> {
        if !self.has_replicates() {
            return values;
        }
        let mut pooled = Array2::zeros((self.len(), values.ncols()));
        for (mut mean, rows) in pooled.rows_mut().into_iter().zip(self.iter()) {
            rows.iter()
                .for_each(|&row| mean.scaled_add(1.0 / rows.len() as f64, &values.row(row)));
        }
        pooled
    }

    /// Batches of whole samples, each with at most `size` rows unless one sample alone has more: their
    /// place among all samples, their rows, and the division of those rows.
    pub fn batches(&self, size: usize) -> impl Iterator<Item = (Range<usize>, &[usize], Self)> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let first_row = *self.bounds[..self.len()].get(start)?;
            let fitting =
                self.bounds[start + 1..].partition_point(|&bound| bound - first_row <= size);
            let range = start..start + fitting.max(1);
            start = range.end;
            let bounds = &self.bounds[range.start..=range.end];
            let rows = &self.rows[first_row..bounds[range.len()]];
            let within = Self {
                rows: (0..rows.len()).collect(),
                bounds: bounds.iter().map(|bound| bound - first_row).collect(),
            };
            Some((range, rows, within))
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn batches_keep_samples_whole_even_when_one_is_too_large() {
        let samples = Samples::by_name(["a", "b", "a", "c", "a", "d"]);
        let batches: Vec<&[usize]> = samples.batches(2).map(|(_, rows, _)| rows).collect();
        assert_eq!(batches, [&[0, 2, 4][..], &[1, 3], &[5]]);
    }

    #[test]
    fn batches_of_narrowed_samples_lack_the_rows_that_were_left_out() {
        let samples = Samples::by_name(["a", "b", "a", "a"]);
        let narrowed = samples.narrowed(|rows| rows[rows.len() / 2..].to_vec());
        let (_, rows, within) = narrowed.batches(9).next().unwrap();
        assert_eq!(
            (rows, within),
            (&[2, 3, 1][..], Samples::by_name([0, 0, 1]))
        );
    }

    #[test]
    fn pooling_averages_replicates_in_order_of_first_occurrence() {
        let pooled = Samples::by_name(["b", "a", "b"]).pool(array![[1.0], [7.0], [3.0]]);
        assert_eq!(pooled, array![[2.0], [7.0]]);
    }
}
