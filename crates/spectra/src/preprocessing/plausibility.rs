//! Whether features can have been made by a recipe, whatever their columns are called.

use ndarray::{ArrayView1, ArrayView2};

use super::recipe::{Normalisation, Recipe};
use crate::spectrum::SpectrumKind;

/// Saved features may have been rounded to a few decimals.
const TOLERANCE: f32 = 0.1;
/// Bins of a profile with an area of 1 sum to its points per Da: 1 or 2 in linear mode, and up to
/// about 20 in reflector mode. Their square roots sum to over 40.
const DENSEST_SUM: f32 = 25.0;

/// How `features`, of shape `[spectra, bins]`, differ from any that `recipe` makes.
pub(crate) fn contradiction(
    recipe: &Recipe,
    kind: SpectrumKind,
    features: ArrayView2<f32>,
) -> Option<&'static str> {
    // Only smoothing can undershoot, and removing a baseline mends that.
    let undershoots = recipe
        .smoothing
        .as_ref()
        .is_some_and(|smoothing| !smoothing.clip_negative);
    let may_be_negative = kind == SpectrumKind::Profile && undershoots && recipe.baseline.is_none();
    let highest = |row: ArrayView1<f32>| row.fold(0.0_f32, |highest, &value| highest.max(value));
    let is_negative = |row: ArrayView1<f32>| {
        let rounding = 1e-4 * highest(row);
        row.iter().any(|&value| value < -rounding)
    };
    if !may_be_negative && features.outer_iter().any(is_negative) {
        return Some("some are negative");
    }
    let mostly = |test: &dyn Fn(ArrayView1<f32>) -> bool| {
        2 * features.outer_iter().filter(|&row| test(row)).count() > features.nrows()
    };
    let is_not_one = |value: f32| (value - 1.0).abs() > TOLERANCE;
    let most = if kind == SpectrumKind::Profile {
        DENSEST_SUM
    } else {
        1.0 + TOLERANCE
    };
    match recipe.normalisation {
        Normalisation::Sum => {
            mostly(&|row| is_not_one(row.sum())).then_some("their rows do not sum to 1")
        }
        Normalisation::Max => {
            mostly(&|row| is_not_one(highest(row))).then_some("the largest of a row is not 1")
        }
        Normalisation::Area => {
            mostly(&|row| row.sum() > most).then_some("they are too large for an area of 1")
        }
        Normalisation::None => None,
    }
}
