//! Which spectra are replicates of one sample, and so share one answer.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use ferulic_classifier::internal::rows_of;
use ndarray::{Array2, ArrayView2, CowArray, Ix2};

use crate::error::{Result, require};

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
        let mut index = HashMap::new();
        let mut samples: Vec<Vec<usize>> = Vec::new();
        for (row, name) in names.into_iter().enumerate() {
            let sample = *index.entry(name).or_insert_with(|| {
                samples.push(Vec::new());
                samples.len() - 1
            });
            samples[sample].push(row);
        }
        Self::from_rows(samples.iter().map(Vec::as_slice))
    }

    fn from_rows<'a>(samples: impl Iterator<Item = &'a [usize]>) -> Self {
        let mut all = Self {
            rows: Vec::new(),
            bounds: vec![0],
        };
        for rows in samples {
            all.rows.extend(rows);
            all.bounds.push(all.rows.len());
        }
        all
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

    #[doc(hidden)]
    pub fn check(&self, spectra: usize) -> Result<()> {
        require(self.rows.len() == spectra, || {
            format!(
                "there are {spectra} spectra but {} sample names",
                self.rows.len()
            )
        })
    }

    /// The mean of each sample's rows.
    pub(crate) fn pool(&self, values: Array2<f64>) -> Array2<f64> {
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

    /// Batches of whole samples, each with at most `size` rows unless one sample alone has more.
    pub(crate) fn batches<'a>(
        &'a self,
        features: ArrayView2<'a, f32>,
        size: usize,
    ) -> impl Iterator<Item = Batch<'a>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let first_row = *self.bounds[..self.len()].get(start)?;
            let fitting =
                self.bounds[start + 1..].partition_point(|&bound| bound - first_row <= size);
            let range = start..start + fitting.max(1);
            start = range.end;
            Some(self.batch(features, range))
        })
    }

    fn batch<'a>(&'a self, features: ArrayView2<'a, f32>, range: Range<usize>) -> Batch<'a> {
        let bounds = &self.bounds[range.start..=range.end];
        let rows = &self.rows[bounds[0]..bounds[range.len()]];
        let features = rows_of(features, rows);
        let samples = Samples {
            rows: (0..rows.len()).collect(),
            bounds: bounds.iter().map(|bound| bound - bounds[0]).collect(),
        };
        Batch {
            range,
            features,
            samples,
        }
    }
}

/// Some whole samples.
pub(crate) struct Batch<'a> {
    /// Their place among all samples.
    pub range: Range<usize>,
    pub features: CowArray<'a, f32, Ix2>,
    /// The division of `features`.
    pub samples: Samples,
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn batches_keep_samples_whole_even_when_one_is_too_large() {
        let samples = Samples::by_name(["a", "b", "a", "c", "a", "d"]);
        let features = array![[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]];
        let batches: Vec<Vec<f32>> = samples
            .batches(features.view(), 2)
            .map(|batch| batch.features.iter().copied().collect())
            .collect();
        assert_eq!(batches, [vec![0.0, 2.0, 4.0], vec![1.0, 3.0], vec![5.0]]);
    }

    #[test]
    fn pooling_averages_replicates_in_order_of_first_occurrence() {
        let pooled = Samples::by_name(["b", "a", "b"]).pool(array![[1.0], [7.0], [3.0]]);
        assert_eq!(pooled, array![[2.0], [7.0]]);
    }
}
