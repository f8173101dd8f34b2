//! What is kept of the training spectra, and the distance to it.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, concatenate};
use rayon::prelude::*;

use crate::sampling::ClassSample;
use crate::shape::{Folding, normalise};
use crate::subspace::{Subspace, explained_share};
use crate::typical::typical_shares;

/// The part of the mean shape that is subtracted, so that peaks which every class has count for
/// less. Subtracting it all would leave mostly noise where all the spectra are alike.
const CENTRING: f32 = 0.5;
/// Spectra scored by one matrix product.
const BLOCK_ROWS: usize = 64;

#[derive(Debug, Clone)]
pub(crate) struct Reference {
    /// [columns]
    pub centre: Array1<f32>,
    /// [directions, columns], class after class.
    pub directions: Array2<f32>,
    pub classes: Vec<Class>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Class {
    /// How many of the directions are this class's; at least 1.
    pub directions: usize,
    /// The mean share that they explain of a new spectrum of the class.
    pub typical_share: f64,
}

impl Reference {
    /// There is at least one sample, and none is empty.
    pub fn fit(
        features: ArrayView2<f32>,
        folding: &Folding,
        samples: &[ClassSample],
        most_directions: usize,
    ) -> Self {
        let shapes: Vec<_> = samples
            .par_iter()
            .map(|sample| folding.shapes(features, &sample.rows))
            .collect();
        let mut centre = Array1::zeros(folding.columns);
        for class in &shapes {
            centre += &class.sum_axis(Axis(0));
        }
        centre *= CENTRING / shapes.iter().map(Array2::nrows).sum::<usize>() as f32;

        let subspaces: Vec<_> = (shapes, samples)
            .into_par_iter()
            .map(|(shapes, sample)| {
                let shapes = centred(shapes, &centre);
                Subspace::fit(shapes.view(), &sample.groups, most_directions)
            })
            .collect();
        let directions: Vec<_> = subspaces.iter().map(|s| s.directions.view()).collect();
        let class = |(subspace, typical_share): (&Subspace, f64)| Class {
            directions: subspace.directions.nrows(),
            typical_share,
        };
        let typical = typical_shares(&subspaces);
        Self {
            directions: concatenate(Axis(0), &directions).expect("equal numbers of columns"),
            classes: subspaces.iter().zip(typical).map(class).collect(),
            centre,
        }
    }

    pub fn distances(
        &self,
        features: ArrayView2<f32>,
        folding: &Folding,
        rows: &[usize],
    ) -> Vec<f64> {
        let block_distances = |rows: &[usize]| -> Vec<f64> {
            let shapes = centred(folding.shapes(features, rows), &self.centre);
            let coordinates = shapes.dot(&self.directions.t());
            let rows = coordinates.rows().into_iter();
            rows.map(|row| self.distance(row)).collect()
        };
        rows.par_chunks(BLOCK_ROWS)
            .flat_map_iter(block_distances)
            .collect()
    }

    fn distance(&self, coordinates: ArrayView1<f32>) -> f64 {
        let (mut best_share, mut distance) = (0.0, 1.0);
        let mut rest = coordinates;
        for class in &self.classes {
            let own;
            (own, rest) = rest.split_at(Axis(0), class.directions);
            let share = explained_share(own);
            // The nearest class is chosen before scaling, or a diffuse class would claim everything.
            if share > best_share {
                (best_share, distance) = (share, 1.0 - share / class.typical_share);
            }
        }
        distance
    }
}

/// A spectrum without a shape stays zero, which no class explains.
fn centred(mut shapes: Array2<f32>, centre: &Array1<f32>) -> Array2<f32> {
    for mut shape in shapes.rows_mut() {
        if shape.iter().any(|&value| value != 0.0) {
            shape -= centre;
            normalise(shape);
        }
    }
    shapes
}
