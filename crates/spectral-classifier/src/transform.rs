//! The scaling of features before a network sees them, fitted on training rows only.

use ferulic_kernels::unit_roots;
use ndarray::{Array2, ArrayView1, ArrayView2, CowArray, Ix2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::moments::{Moments, inverse_or_one};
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
    /// As [`Self::WeightedRoot`], with more weight on the bins that separate best.
    SelectiveRoot,
    /// A signed fourth root, unit length, and each bin standardised and then squashed, so that no
    /// outlying peak can decide alone. The bins that separate the classes then count more.
    BoundedRoot,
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
    pub(crate) fn apply(self, values: &mut [f32]) {
        match self {
            Self::Identity => {}
            Self::Log1p => values.iter_mut().for_each(|x| *x = x.max(0.0).ln_1p()),
            Self::UnitSquareRoot => unit_roots(values, 1),
            Self::UnitFourthRoot => unit_roots(values, 2),
        }
    }
}

/// A fitted transform: `z = (pointwise(x) − centre) × scale`, and then `gain × z / (1 + |z|)` if it has gains.
#[derive(Clone, Debug, PartialEq)]
pub struct Transform {
    /// What is done before centring.
    pub pointwise: Pointwise,
    /// One value for each feature.
    pub centre: Vec<f32>,
    /// One value for each feature.
    pub scale: Vec<f32>,
    /// One value for each feature, or none.
    pub gains: Vec<f32>,
}

impl Transform {
    /// Neither centres nor scales.
    pub fn unscaled(pointwise: Pointwise, width: usize) -> Self {
        Self {
            pointwise,
            centre: vec![0.0; width],
            scale: vec![1.0; width],
            gains: Vec::new(),
        }
    }

    /// Fits on `rows` of `features`; `labels` has, for each target, a class or none for every row.
    pub fn fit(
        kind: TransformKind,
        features: ArrayView2<f32>,
        rows: &[usize],
        labels: &[Vec<Option<usize>>],
    ) -> Self {
        let width = features.ncols();
        let moments = |pointwise, labels| {
            Moments::new(&Self::unscaled(pointwise, width), features, rows, labels)
        };
        let separating = |exponents| {
            let moments = moments(Pointwise::UnitFourthRoot, labels);
            moments.weighting(moments.separation_weights(exponents))
        };
        match kind {
            TransformKind::None => Self::unscaled(Pointwise::Identity, width),
            TransformKind::Log1p => Self::unscaled(Pointwise::Log1p, width),
            TransformKind::Robust => Self::robust(features, rows),
            TransformKind::Standardise => moments(Pointwise::Identity, &[]).standardising(),
            TransformKind::Log1pStandardise => moments(Pointwise::Log1p, &[]).standardising(),
            TransformKind::Root => {
                moments(Pointwise::UnitSquareRoot, &[]).weighting(vec![1.0; width])
            }
            TransformKind::WeightedRoot => separating([0.3, 0.4]),
            TransformKind::SelectiveRoot => separating([1.5, 0.5]),
            TransformKind::BoundedRoot => {
                let bounded = moments(Pointwise::UnitFourthRoot, &[]).bounding();
                let moments = Moments::new(&bounded, features, rows, labels);
                Self {
                    gains: moments
                        .weighting(moments.separation_weights([0.5, 0.0]))
                        .scale,
                    ..bounded
                }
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
            gains: Vec::new(),
        }
    }

    /// Transforms one spectrum in place.
    pub fn apply(&self, spectrum: &mut [f32]) {
        self.pointwise.apply(spectrum);
        self.rescale(spectrum);
    }

    /// Centres and scales one spectrum that has had the pointwise part.
    pub(crate) fn rescale(&self, spectrum: &mut [f32]) {
        for ((value, centre), scale) in spectrum.iter_mut().zip(&self.centre).zip(&self.scale) {
            *value = (*value - centre) * scale;
        }
        for (value, gain) in spectrum.iter_mut().zip(&self.gains) {
            *value *= gain / (1.0 + value.abs());
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let sound = !self.centre.is_empty()
            && self.centre.len() == self.scale.len()
            && [0, self.centre.len()].contains(&self.gains.len())
            && all_finite(&self.gains)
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

/// Every row after `pointwise`, one after another.
pub(crate) fn pointwise_rows(pointwise: Pointwise, features: ArrayView2<f32>) -> Vec<f32> {
    let mut values = Vec::with_capacity(features.len());
    for row in features.rows() {
        let start = values.len();
        append_row(&mut values, row);
        pointwise.apply(&mut values[start..]);
    }
    values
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
        let labels = [(0..features.nrows()).map(|row| Some(row % 2)).collect()];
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
    fn a_panel_favours_the_bins_of_each_of_its_targets() {
        let height = |(row, bin): (usize, usize)| match bin {
            0 | 1 => 1.0 + 15.0 * (row >> bin & 1) as f32,
            2 => 1.0 + 15.0 * (row >> 2 & 1) as f32,
            _ => 1000.0,
        };
        let features = Array2::from_shape_fn((16, 40), height);
        let target = |bit: usize| {
            (0..16)
                .map(|row| (row < 8).then_some(row >> bit & 1))
                .collect()
        };
        let (rows, labels) = (Vec::from_iter(0..16), [target(0), target(1)]);
        let scale =
            Transform::fit(TransformKind::WeightedRoot, features.view(), &rows, &labels).scale;
        assert!(
            scale[0] > 2.0 * scale[2] && scale[1] > 2.0 * scale[2],
            "{scale:?}"
        );
    }

    #[test]
    fn bounded_root_limits_what_one_outlying_peak_can_do() {
        let height = |(row, bin): (usize, usize)| 10.0 + ((row * 7 + bin * 3) % 5 + row % 2) as f32;
        let (features, rows) = (
            Array2::from_shape_fn((40, 30), height),
            Vec::from_iter(0..40),
        );
        let first_bin = |kind, peak| {
            let mut spectrum = features.row(0).to_vec();
            spectrum[0] = peak;
            transformed(kind, features.view(), &rows, &spectrum)[0]
        };
        let growth = |kind| first_bin(kind, 4000.0) / first_bin(kind, 40.0);
        assert!((1.0..1.1).contains(&growth(TransformKind::BoundedRoot)));
        assert!(growth(TransformKind::WeightedRoot) > 5.0);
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
