//! A spectrum's shape: its features, freed of their scale and folded to a bounded length.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1};
use rand::{Rng, RngExt};
use rayon::prelude::*;

/// Adds bin i, with a random sign, into column i mod `columns`.
///
/// The signs keep inner products right on average (a count sketch; Charikar et al. 2002).
#[derive(Debug, Clone)]
pub(crate) struct Folding {
    /// 1 or -1 for each bin.
    pub signs: Vec<f32>,
    pub columns: usize,
    /// The least and greatest [`contrast`] that a spectrum with a shape has.
    pub contrasts: [f32; 2],
}

impl Folding {
    pub fn new(width: usize, columns: usize, random: &mut impl Rng) -> Self {
        let signs = (0..width)
            .map(|_| if random.random() { 1.0 } else { -1.0 })
            .collect();
        Self {
            signs,
            columns,
            contrasts: [0.0, 1.0],
        }
    }

    /// Denies a shape to any spectrum whose contrast is far outside that of `rows`. Where those are
    /// mostly noise, no class explains even its own, and a gross stranger would pass among them.
    pub fn bounded_by(self, features: ArrayView2<f32>, rows: &[usize]) -> Self {
        let of_row = |roots: &mut Vec<f32>, &row: &usize| {
            let level = fill_roots(roots, features.row(row));
            contrast(roots, level)
        };
        let range = rows
            .par_iter()
            .map_init(|| vec![0.0; self.signs.len()], of_row)
            .filter(|&contrast| contrast > 0.0)
            .map(|contrast| [contrast; 2])
            .reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let Some([least, most]) = range else {
            return self;
        };
        // Half the range again on a logarithmic scale, so that familiar spectra stay inside.
        let margin = (most / least).sqrt().max(2.0);
        Self {
            contrasts: [least / margin, (most * margin).min(1.0)],
            ..self
        }
    }

    /// [rows, columns], each row of unit length, or zero where a spectrum is flat, not finite, or
    /// of a contrast that is out of bounds.
    pub fn shapes(&self, features: ArrayView2<f32>, rows: &[usize]) -> Array2<f32> {
        let mut shapes = Array2::zeros((rows.len(), self.columns));
        let mut roots = vec![0.0; self.signs.len()];
        for (&row, mut shape) in rows.iter().zip(shapes.rows_mut()) {
            // Left in, the mean level would make plain noise resemble any dense profile.
            let level = fill_roots(&mut roots, features.row(row));
            if !(self.contrasts[0]..=self.contrasts[1]).contains(&contrast(&roots, level)) {
                continue;
            }
            let folded = shape.as_slice_mut().expect("a row of a new matrix");
            let laps = roots.chunks(self.columns);
            for (lap, signs) in laps.zip(self.signs.chunks(self.columns)) {
                for ((sum, root), sign) in folded.iter_mut().zip(lap).zip(signs) {
                    *sum += (root - level) * sign;
                }
            }
            normalise(shape);
        }
        shapes
    }
}

/// The fourth root lets the presence of a peak count for more than its height. Gives their mean.
fn fill_roots(roots: &mut [f32], spectrum: ArrayView1<f32>) -> f32 {
    ArrayViewMut1::from(&mut *roots).zip_mut_with(&spectrum, |root, &value| {
        *root = value.abs().sqrt().sqrt().copysign(value);
    });
    mean(roots)
}

/// The roots' variance as a share of their mean square: near 0 for a flat trace, 1 for a few peaks.
fn contrast(roots: &[f32], level: f32) -> f32 {
    let offsets = ArrayView1::from(roots).mapv(|root| root - level);
    let variance = offsets.dot(&offsets) / roots.len() as f32;
    variance / (variance + level * level)
}

/// Exact for equal values, so that a flat spectrum has no shape at all.
fn mean(values: &[f32]) -> f32 {
    let Some(&first) = values.first() else {
        return 0.0;
    };
    let offsets = ArrayView1::from(values).mapv(|value| value - first);
    first + offsets.sum() / values.len() as f32
}

/// Whether it is not the zero that stands for no shape.
pub(crate) fn is_shape(vector: ArrayView1<f32>) -> bool {
    vector.iter().any(|&value| value != 0.0)
}

/// Scales to unit length; a vector without a finite, non-zero length becomes zero.
pub(crate) fn normalise(mut vector: ArrayViewMut1<f32>) {
    let squared_length = vector.dot(&vector);
    if squared_length.is_normal() {
        vector *= squared_length.sqrt().recip();
    } else {
        vector.fill(0.0);
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn inner_products_are_correlations_of_fourth_roots() {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let common: Vec<f64> = (0..6000).map(|_| random.random_range(-1.0..2.0)).collect();
        let roots = Array2::from_shape_fn((2, 6000), |(_, bin)| {
            common[bin] + random.random_range(-1.0..1.0)
        });
        let [a, b] = [0, 1].map(|row| &roots.row(row) - roots.row(row).sum() / 6000.0);
        let correlation = a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt();
        let features = roots.mapv(|root| root.powi(4).copysign(root) as f32);
        for (columns, tolerance) in [(6000, 1e-5), (2048, 0.03)] {
            let shapes = Folding::new(6000, columns, random).shapes(features.view(), &[0, 1]);
            let product = f64::from(shapes.row(0).dot(&shapes.row(1)));
            assert!((product - correlation).abs() < tolerance, "{product}");
        }
    }
}
