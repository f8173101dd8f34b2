//! A class's spectra summed by group, so that a fold is left out by subtracting it.

use ndarray::{Array1, ArrayView2};

use crate::budget::BLOCK_ROWS;
use crate::sampling::Member;
use crate::shape::{Folding, is_shape, normalise};

/// Sums over groups. Each gives the mean of its shapes, so none outweighs another.
#[derive(Debug, Clone)]
pub(crate) struct Sums {
    pub groups: usize,
    /// [columns]
    pub shapes: Array1<f64>,
    pub squared_lengths: f64,
}

impl Sums {
    /// Spectra without a shape do not count, or they would seem to hide the others.
    pub fn new<'a>(
        features: ArrayView2<f32>,
        folding: &Folding,
        members: impl IntoIterator<Item = &'a Member>,
    ) -> Self {
        let mut sums = Self {
            groups: 0,
            shapes: Array1::zeros(folding.columns),
            squared_lengths: 0.0,
        };
        for member in members {
            let (mut mean, mut count) = (Array1::<f64>::zeros(folding.columns), 0.0);
            for rows in member.rows.chunks(BLOCK_ROWS) {
                for shape in folding.shapes(features, rows).rows() {
                    mean.zip_mut_with(&shape, |sum, &value| *sum += f64::from(value));
                    count += f64::from(is_shape(shape));
                }
            }
            if count > 0.0 {
                mean /= count;
                sums.groups += 1;
                sums.squared_lengths += mean.dot(&mean);
                sums.shapes += &mean;
            }
        }
        sums
    }

    /// `part` sums some of the same groups.
    pub fn without(&self, part: &Self) -> Self {
        Self {
            groups: self.groups - part.groups,
            shapes: &self.shapes - &part.shapes,
            squared_lengths: self.squared_lengths - part.squared_lengths,
        }
    }

    /// The mean shape, at unit length.
    pub fn direction(&self) -> Array1<f32> {
        let mut direction = self.shapes.mapv(|sum| sum as f32);
        normalise(direction.view_mut());
        direction
    }

    /// The mean inner product of two different groups; 0 with only one.
    pub fn similarity(&self) -> f64 {
        match self.groups {
            0 | 1 => 0.0,
            groups => {
                (self.shapes.dot(&self.shapes) - self.squared_lengths)
                    / (groups * (groups - 1)) as f64
            }
        }
    }
}
