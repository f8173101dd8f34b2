//! What stands for a class: the mean shape of five groups or more, else a sketch of it.
//!
//! All else that is stored of the spectra's peaks is computed from these alone. So no combination
//! of stored arrays can say more than they do.

use ndarray::{Array1, ArrayView1, ArrayView2};

use crate::shape::{is_shape, normalise};

/// A mean of fewer groups is too like each of them to be shared.
pub(crate) const GROUPS_TO_SHARE: usize = 5;
/// The most of a shape's squared length that its sketch may cover.
const SKETCHED_SHARE: f32 = 0.5;
const MOST_SKETCHED_COLUMNS: usize = 128;
/// Beyond this, a sketch would magnify noise more than its class.
pub(crate) const GREATEST_GAIN: f32 = 4.0;

#[derive(Debug, Clone)]
pub(crate) struct Prototype {
    pub code: usize,
    pub is_sketch: bool,
    /// [columns], of unit length or zero.
    pub shape: Array1<f32>,
    /// Makes up for what a sketch leaves out, so that it competes with its neighbours' means.
    pub gain: f32,
}

impl Prototype {
    /// From any multiple of the class's mean shape.
    pub fn mean(code: usize, mut shape: Array1<f32>) -> Self {
        normalise(shape.view_mut());
        Self {
            code,
            is_sketch: false,
            shape,
            gain: 1.0,
        }
    }

    /// Keeps only which columns are the strongest, and not their heights or order.
    ///
    /// It keeps fewer where its inner product with one of `spectra` would exceed that row's limit.
    pub fn sketch(self, spectra: ArrayView2<f32>, limits: ArrayView1<f32>) -> Self {
        let mean = self.shape;
        let mut strongest: Vec<usize> = (0..mean.len()).collect();
        let by_strength = |&a: &usize, &b: &usize| mean[b].abs().total_cmp(&mean[a].abs());
        if strongest.len() > MOST_SKETCHED_COLUMNS {
            strongest.select_nth_unstable_by(MOST_SKETCHED_COLUMNS, by_strength);
            strongest.truncate(MOST_SKETCHED_COLUMNS);
        }
        strongest.sort_by(by_strength);

        let mut overlaps = Array1::<f32>::zeros(spectra.nrows());
        let (mut count, mut covered) = (1, 0.0);
        for (before, &column) in strongest.iter().enumerate() {
            covered += mean[column].powi(2);
            if covered > SKETCHED_SHARE {
                break;
            }
            overlaps.scaled_add(mean[column].signum(), &spectra.column(column));
            let length = ((before + 1) as f32).sqrt();
            if (overlaps.iter().zip(&limits)).all(|(overlap, limit)| overlap / length <= *limit) {
                count = before + 1;
            }
        }
        let mut shape = Array1::zeros(mean.len());
        for &column in strongest[..count].iter().filter(|&&c| mean[c] != 0.0) {
            shape[column] = mean[column].signum();
        }
        normalise(shape.view_mut());
        let likeness = shape.dot(&mean);
        Self {
            code: self.code,
            is_sketch: true,
            gain: likeness.recip().clamp(1.0, GREATEST_GAIN),
            shape,
        }
    }

    /// From the centre towards the shape, as long as the gain. Zero without a shape.
    pub fn direction(&self, centre: ArrayView1<f32>) -> Array1<f32> {
        if !is_shape(self.shape.view()) {
            return self.shape.clone();
        }
        let mut direction = &self.shape - &centre;
        normalise(direction.view_mut());
        direction * self.gain
    }

    /// The inverse of [`direction`](Self::direction).
    pub fn from_direction(
        code: usize,
        is_sketch: bool,
        direction: ArrayView1<f32>,
        centre: ArrayView1<f32>,
    ) -> Self {
        let gain = direction.dot(&direction).sqrt();
        // The point at which the ray from the centre leaves the unit sphere; NaN without a ray.
        let along = direction.dot(&centre) / gain;
        let reach = (along * along + 1.0 - centre.dot(&centre)).sqrt() - along;
        Self {
            is_sketch,
            gain: gain.clamp(1.0, GREATEST_GAIN),
            ..Self::mean(code, &centre + &direction * (reach / gain))
        }
    }
}
