//! The scaling of features before a network sees them, fitted on training rows only.

use ferulic_kernels::unit_roots;
use ndarray::{Array2, ArrayView1, ArrayView2, CowArray, Ix2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::weights::all_finite;
use crate::{Error, Result};

/// Which input transform to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TransformKind {
    /// The features as they are.
    None,
    /// Each bin to mean 0 and standard deviation 1.
    #[serde(alias = "standardize")]
    Standardise,
    /// `ln(1 + x)`, with negative values taken as 0.
    Log1p,
    /// Each bin to median 0 and interquartile range 1.
    Robust,
    /// [`Self::Log1p`], then [`Self::Standardise`].
    #[serde(alias = "log1p-standardize")]
    Log1pStandardise,
    /// A signed square root, unit length, centred bins and one global scale.
    Root,
    /// A signed fourth root, unit length, centred bins weighted by how well they separate the
    /// classes and how little they vary within them, and one global scale.
    WeightedRoot,
}

/// The part of a transform that has nothing to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pointwise {
    /// No change.
    Identity,
    /// `ln(1 + max(x, 0))`.
    Log1p,
    /// A signed square root, then the spectrum to unit length.
    UnitSquareRoot,
    /// A signed fourth root, then the spectrum to unit length.
    UnitFourthRoot,
}

impl Pointwise {
    fn apply(self, values: &mut [f32]) {
        match self {
            Self::Identity => {}
            Self::Log1p => values.iter_mut().for_each(|x| *x = x.max(0.0).ln_1p()),
            Self::UnitSquareRoot => unit_roots(values, 1),
            Self::UnitFourthRoot => unit_roots(values, 2),
        }
    }
}

/// A fitted transform: `(pointwise(x) − centre) × scale`.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    /// What is done before centring.
    pub pointwise: Pointwise,
    /// One value for each feature.
    pub centre: Vec<f32>,
    /// One value for each feature.
    pub scale: Vec<f32>,
}

impl Transform {
    /// Neither centres nor scales.
    pub fn unscaled(pointwise: Pointwise, width: usize) -> Self {
        Self {
            pointwise,
            centre: vec![0.0; width],
            scale: vec![1.0; width],
        }
    }

    /// Fits on `rows` of `features`; `labels` has a class for every row of `features`.
    pub fn fit(
        kind: TransformKind,
        features: ArrayView2<f32>,
        rows: &[usize],
        labels: &[usize],
    ) -> Self {
        let width = features.ncols();
        let moments = |pointwise| ClassMoments::new(pointwise, features, rows, labels);
        match kind {
            TransformKind::None => Self::unscaled(Pointwise::Identity, width),
            TransformKind::Log1p => Self::unscaled(Pointwise::Log1p, width),
            TransformKind::Robust => Self::robust(features, rows),
            TransformKind::Standardise => moments(Pointwise::Identity).standardising(),
            TransformKind::Log1pStandardise => moments(Pointwise::Log1p).standardising(),
            TransformKind::Root => moments(Pointwise::UnitSquareRoot).weighting(vec![1.0; width]),
            TransformKind::WeightedRoot => {
                let moments = moments(Pointwise::UnitFourthRoot);
                moments.weighting(moments.separation_weights())
            }
        }
    }

    fn robust(features: ArrayView2<f32>, rows: &[usize]) -> Self {
        let (centre, scale) = (0..features.ncols())
            .into_par_iter()
            .map(|column| {
                let mut values: Vec<f32> =
                    rows.iter().map(|&row| features[[row, column]]).collect();
                values.sort_unstable_by(f32::total_cmp);
                let [lower, median, upper] =
                    [0.25, 0.5, 0.75].map(|share| quantile(&values, share));
                (median as f32, inverse_or_one(upper - lower, median))
            })
            .unzip();
        Self {
            pointwise: Pointwise::Identity,
            centre,
            scale,
        }
    }

    /// Transforms one spectrum in place.
    pub fn apply(&self, spectrum: &mut [f32]) {
        self.pointwise.apply(spectrum);
        for ((value, centre), scale) in spectrum.iter_mut().zip(&self.centre).zip(&self.scale) {
            *value = (*value - centre) * scale;
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let sound = !self.centre.is_empty()
            && self.centre.len() == self.scale.len()
            && all_finite(&self.centre)
            && all_finite(&self.scale);
        sound.then_some(()).ok_or_else(|| {
            Error::Inconsistent("its input transform is empty, uneven or not finite".into())
        })
    }
}

/// Interpolated linearly, as NumPy does.
fn quantile(sorted: &[f32], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let [below, above] =
        [position.floor(), position.ceil()].map(|index| f64::from(sorted[index as usize]));
    below + (above - below) * position.fract()
}

/// A bin that is constant, up to f32 rounding of its `level`, keeps its scale: dividing by a tiny
/// floor instead would let one stray peak in a new spectrum swamp all the others.
fn inverse_or_one(spread: f64, level: f64) -> f32 {
    match spread > (1e-6 * level.abs()).max(1e-30) {
        true => spread.recip() as f32,
        false => 1.0,
    }
}

/// Sums over the training rows, from one pass over the features.
struct ClassMoments {
    pointwise: Pointwise,
    mean: Vec<f64>,
    /// Of all rows about `mean`.
    variance: Vec<f64>,
    /// Of the class means about `mean`, weighted by class size.
    between_classes: Vec<f64>,
}

impl ClassMoments {
    fn new(
        pointwise: Pointwise,
        features: ArrayView2<f32>,
        rows: &[usize],
        labels: &[usize],
    ) -> Self {
        let width = features.ncols();
        let classes = rows.iter().map(|&row| labels[row] + 1).max().unwrap_or(0);
        let mut counts = vec![0.0; classes];
        let mut sums = vec![vec![0.0; width]; classes];
        let mut squares = vec![0.0; width];
        let mut spectrum = Vec::with_capacity(width);
        for &row in rows {
            spectrum.clear();
            append_row(&mut spectrum, features.row(row));
            pointwise.apply(&mut spectrum);
            counts[labels[row]] += 1.0;
            for ((&value, sum), square) in spectrum
                .iter()
                .zip(&mut sums[labels[row]])
                .zip(&mut squares)
            {
                *sum += f64::from(value);
                *square += f64::from(value) * f64::from(value);
            }
        }
        let total = rows.len() as f64;
        let mean: Vec<f64> = (0..width)
            .map(|bin| sums.iter().map(|sum| sum[bin]).sum::<f64>() / total)
            .collect();
        let variance = (0..width)
            .map(|bin| (squares[bin] / total - mean[bin].powi(2)).max(0.0))
            .collect();
        let between = |bin: usize| -> f64 {
            let present = sums.iter().zip(&counts).filter(|&(_, &count)| count > 0.0);
            present
                .map(|(sum, count)| count / total * (sum[bin] / count - mean[bin]).powi(2))
                .sum()
        };
        let between_classes = (0..width).map(between).collect();
        Self {
            pointwise,

            mean,
            variance,
            between_classes,
        }
    }

    fn standardising(&self) -> Transform {
        let spreads = self.variance.iter().zip(&self.mean);
        self.with_scale(
            spreads
                .map(|(variance, &mean)| inverse_or_one(variance.sqrt(), mean))
                .collect(),
        )
    }

    /// `(F / mean F + 0.05)^0.3 / (W + 0.2 mean W)^0.4`, with W a bin's variance within classes and
    /// F its ANOVA statistic. Dividing by the whole deviation would blow up bins that are only
    /// noise; the floors keep a bin that looks constant or useless in few rows from going to extremes.
    fn separation_weights(&self) -> Vec<f64> {
        let mean = |values: &[f64]| (values.iter().sum::<f64>() / values.len() as f64).max(1e-30);
        let floor = 1e-3 * mean(&self.variance);
        let parts = self.variance.iter().zip(&self.between_classes);
        let within: Vec<f64> = parts
            .map(|(total, between)| (total - between).max(0.0) + floor)
            .collect();
        let statistics: Vec<f64> = self
            .between_classes
            .iter()
            .zip(&within)
            .map(|(between, within)| between / within)
            .collect();
        let (mean_statistic, mean_within) = (mean(&statistics), mean(&within));
        let weight = |(statistic, within): (&f64, &f64)| {
            (statistic / mean_statistic + 0.05).powf(0.3) / (within / mean_within + 0.2).powf(0.4)
        };
        statistics.iter().zip(&within).map(weight).collect()
    }

    /// Scales by `weights`, and by one factor that makes the mean variance of a bin 1.
    fn weighting(&self, weights: Vec<f64>) -> Transform {
        let variance: f64 = weights
            .iter()
            .zip(&self.variance)
            .map(|(weight, variance)| weight * weight * variance)
            .sum();
        let factor = inverse_or_one((variance / weights.len() as f64).sqrt(), 1e-2);
        self.with_scale(
            weights
                .iter()
                .map(|&weight| weight as f32 * factor)
                .collect(),
        )
    }

    fn with_scale(&self, scale: Vec<f32>) -> Transform {
        Transform {
            pointwise: self.pointwise,
            centre: self.mean.iter().map(|&mean| mean as f32).collect(),
            scale,
        }
    }
}

/// Chosen rows, which are copied only if they do not follow one another.
pub fn rows_of<'a>(features: ArrayView2<'a, f32>, rows: &[usize]) -> CowArray<'a, f32, Ix2> {
    if let [first, .., last] = *rows
        && rows.windows(2).all(|pair| pair[0] + 1 == pair[1])
    {
        return features.slice_move(s![first..=last, ..]).into();
    }
    let mut values = Vec::with_capacity(rows.len() * features.ncols());
    rows.iter()
        .for_each(|&row| append_row(&mut values, features.row(row)));
    Array2::from_shape_vec((rows.len(), features.ncols()), values)
        .expect("each row is whole")
        .into()
}

/// Appends a row of any memory layout; a contiguous one is copied whole.
pub fn append_row(values: &mut Vec<f32>, row: ArrayView1<f32>) {
    match row.as_slice() {
        Some(row) => values.extend_from_slice(row),
        None => values.extend(row.iter()),
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    fn transformed(
        kind: TransformKind,
        features: ArrayView2<f32>,
        rows: &[usize],
        spectrum: &[f32],
    ) -> Vec<f32> {
        let labels: Vec<usize> = (0..features.nrows()).map(|row| row % 2).collect();
        let mut spectrum = spectrum.to_vec();
        Transform::fit(kind, features, rows, &labels).apply(&mut spectrum);
        spectrum
    }

    #[test]
    fn standardising_ignores_other_rows_and_leaves_constant_bins_unscaled() {
        let features = array![[1.0, 0.1], [5.0, 0.1], [1000.0, 9.0]];
        let values = transformed(
            TransformKind::Standardise,
            features.view(),
            &[0, 1],
            &[7.0, 1.1],
        );
        assert_eq!(values, [2.0, 1.0]);
    }

    #[test]
    fn chosen_rows_equal_a_plain_selection() {
        let features = Array2::from_shape_fn((4, 4), |(row, bin)| (4 * row + bin) as f32);
        for view in [features.view(), features.t()] {
            for rows in [&[][..], &[2], &[1, 2, 3], &[0, 2, 1, 3], &[1, 1]] {
                assert_eq!(rows_of(view, rows), view.select(ndarray::Axis(0), rows));
            }
        }
    }

    #[test]
    fn robust_scaling_uses_interpolated_quartiles() {
        // NumPy gives quartiles 1.75, 3 and 28.
        let features = array![[1.0], [2.0], [4.0], [100.0]];
        let values = transformed(
            TransformKind::Robust,
            features.view(),
            &[0, 1, 2, 3],
            &[29.25],
        );
        assert!((values[0] - 1.0).abs() < 1e-6);
    }

    #[test]
    fn log1p_takes_negative_values_as_zero() {
        let features = array![[0.0, 0.0]];
        let values = transformed(TransformKind::Log1p, features.view(), &[0], &[-3.0, 1.0]);
        assert_eq!(values, [0.0, std::f32::consts::LN_2]);
    }

    #[test]
    fn weighted_root_keeps_signs_ignores_overall_intensity_and_favours_separating_bins() {
        let features = array![
            [16.0, 1.0, 5.0],
            [-16.0, 1.0, 5.0],
            [15.0, 5.0, 1.0],
            [-15.0, 5.0, 1.0]
        ];
        let rows = [0, 1, 2, 3];
        let weak = transformed(
            TransformKind::WeightedRoot,
            features.view(),
            &rows,
            &[-16.0, 1.0, 5.0],
        );
        let strong = transformed(
            TransformKind::WeightedRoot,
            features.view(),
            &rows,
            &[-1600.0, 100.0, 500.0],
        );
        assert!(weak[0] < -1.0 && weak[1].abs() < 0.2, "{weak:?}");
        assert!(
            weak.iter()
                .zip(&strong)
                .all(|(weak, strong)| (weak - strong).abs() < 1e-4)
        );
    }
}
