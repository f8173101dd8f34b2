//! What is kept of the training spectra, and the distance to it.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use crate::budget::BLOCK_ROWS;
use crate::prototype::Prototype;
use crate::shape::{Folding, is_shape, normalise};

/// Keeps distances finite where a class explains nothing of its own spectra.
pub(crate) const LEAST_TYPICAL_SHARE: f64 = 1e-3;
/// Added to a correlation, so that negative ones keep their order. In a varied class many familiar
/// spectra have those, and must not tie with a failed spot. The spans of model format 1 had none.
const OFFSET: f32 = 1.0;

#[derive(Debug, Clone)]
pub(crate) struct Reference {
    /// [columns]
    pub centre: Array1<f32>,
    /// [directions, columns], class after class.
    pub directions: Array2<f32>,
    pub classes: Vec<Class>,
    /// One for each class. `None` in model format 1, whose directions span the training spectra.
    pub origins: Option<Vec<Origin>>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Class {
    /// How many of the directions are this class's: 1, or more in model format 1.
    pub directions: usize,
    /// The mean share that they explain of a new spectrum of the class.
    pub typical_share: f64,
}

/// What a class's direction was made from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin {
    pub code: usize,
    pub is_sketch: bool,
}

impl Reference {
    /// From each prototype and its typical share.
    pub fn new(centre: Array1<f32>, prototypes: &[(Prototype, f64)]) -> Self {
        let mut directions = Array2::zeros((prototypes.len(), centre.len()));
        let (mut classes, mut origins) = (Vec::new(), Vec::new());
        for ((prototype, share), mut row) in prototypes.iter().zip(directions.rows_mut()) {
            row.assign(&prototype.direction(centre.view()));
            classes.push(Class {
                directions: 1,
                typical_share: share.clamp(LEAST_TYPICAL_SHARE, 1.0),
            });
            origins.push(Origin {
                code: prototype.code,
                is_sketch: prototype.is_sketch,
            });
        }
        Self {
            centre,
            directions,
            classes,
            origins: Some(origins),
        }
    }

    /// What [`new`](Self::new) was given.
    ///
    /// In format 1 a class's first direction points to its mean, but of how many groups is not
    /// known. So only a sketch of it is given, which explains less as it points away from the mean.
    pub fn prototypes(&self) -> Vec<(Prototype, f64)> {
        let no_spectra = Array2::zeros((0, self.centre.len()));
        let mut first = 0;
        let prototype = |(place, class): (usize, &Class)| {
            let (direction, centre) = (self.directions.row(first), self.centre.view());
            first += class.directions;
            match self.origins.as_ref().map(|origins| origins[place]) {
                Some(Origin { code, is_sketch }) => (
                    Prototype::from_direction(code, is_sketch, direction, centre),
                    class.typical_share,
                ),
                None => {
                    let sketch = Prototype::from_direction(place, false, direction, centre)
                        .sketch(no_spectra.view(), no_spectra.column(0));
                    let kept =
                        sketch.direction(centre).dot(&direction) / direction.dot(&direction).sqrt();
                    // The share counted the class's other directions too, so the coordinate along
                    // this one is below its root. The share itself errs towards familiar.
                    (sketch, share_at(class.typical_share * f64::from(kept)))
                }
            }
        };
        self.classes.iter().enumerate().map(prototype).collect()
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
            let distance = |(shape, coordinates)| match is_shape(shape) {
                true => self.distance(coordinates),
                false => 1.0,
            };
            let rows = shapes.rows().into_iter().zip(coordinates.rows());
            rows.map(distance).collect()
        };
        rows.par_chunks(BLOCK_ROWS)
            .flat_map_iter(block_distances)
            .collect()
    }

    fn distance(&self, coordinates: ArrayView1<f32>) -> f64 {
        let (mut best_share, mut distance) = (0.0, 1.0);
        let mut rest = coordinates;
        let offset = if self.origins.is_some() { OFFSET } else { 0.0 };
        for class in &self.classes {
            let own;
            (own, rest) = rest.split_at(Axis(0), class.directions);
            let share = share(own, offset);
            // The nearest class is chosen before scaling, or a diffuse class would claim everything.
            if share > best_share {
                (best_share, distance) = (share, 1.0 - share / class.typical_share);
            }
        }
        distance
    }
}

/// From a shape's coordinates along one class's directions, the first of which points to the class.
fn share(coordinates: ArrayView1<f32>, offset: f32) -> f64 {
    // A class's mirror image is nothing like the class.
    let towards = ((coordinates[0] + offset) / (1.0 + offset)).max(0.0);
    let (_, across) = coordinates.split_at(Axis(0), 1);
    f64::from(towards * towards + across.dot(&across))
}

/// The share for a shape at this coordinate along a class's one direction.
pub(crate) fn share_at(coordinate: f64) -> f64 {
    share(ArrayView1::from(&[coordinate as f32]), OFFSET)
}

/// A spectrum without a shape stays zero.
fn centred(mut shapes: Array2<f32>, centre: &Array1<f32>) -> Array2<f32> {
    for mut shape in shapes.rows_mut() {
        if is_shape(shape.view()) {
            shape -= centre;
            normalise(shape);
        }
    }
    shapes
}
