//! The steps that need nothing learned: all that comes before alignment.

use super::drift::landmarks;
use super::quality::{NoSignal, PreprocessingWarning, axis_warnings};
use super::recipe::{Normalisation, Recipe, Transform};
use crate::{Spectrum, SpectrumKind};

/// Cells to a bin where alignment may move the edges: 1 Da for the usual 3 Da bins.
const CELLS_TO_ALIGN: usize = 3;
/// What is left below this share of the highest point is rounding error, in single precision.
const ROUNDING: f32 = 1e-6;

/// A spectrum that awaits only alignment and binning, in at most three times the memory of its
/// features. Cross-validation keeps these, to align them afresh in each fold.
#[derive(Clone, Debug, PartialEq)]
pub struct Prepared(Result<Signal, NoSignal>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Signal {
    /// In units of `unit`, so that no intensity can overflow single precision.
    pub(super) cells: Vec<f32>,
    unit: f64,
    /// Total ion current before trimming, in the same units.
    area: f64,
    /// The logarithms of the strongest peaks' m/z, ascending; empty if the recipe does not align.
    pub(super) landmarks: Vec<f64>,
    pub(super) warnings: Vec<PreprocessingWarning>,
}

impl Prepared {
    pub(super) fn signal(&self) -> Result<&Signal, NoSignal> {
        self.0.as_ref().map_err(|&reason| reason)
    }
}

impl Recipe {
    /// Runs the steps before alignment. A peak list is never smoothed, and has no baseline.
    pub fn prepare(&self, spectrum: &Spectrum, kind: SpectrumKind) -> Prepared {
        Prepared(Signal::new(self, spectrum, kind))
    }
}

impl Signal {
    fn new(recipe: &Recipe, spectrum: &Spectrum, kind: SpectrumKind) -> Result<Self, NoSignal> {
        let (mut values, unit) =
            stabilise(spectrum.intensity(), recipe.transform).ok_or(NoSignal::Blank)?;
        let mz = spectrum.mz();
        let kept = recipe.bins.kept(mz);
        if kept.is_empty() {
            return Err(NoSignal::OutsideRange {
                from: mz[0],
                to: mz[mz.len() - 1],
            });
        }
        let area = match kind {
            SpectrumKind::Peaks => values.iter().copied().map(f64::from).sum(),
            SpectrumKind::Profile => {
                if let Some(smoothing) = &recipe.smoothing {
                    values = smoothing.apply(&values);
                }
                if let Some(baseline) = &recipe.baseline {
                    baseline.remove(&mut values);
                }
                trapezoidal_area(mz, &values)
            }
        };
        let (mz, values) = (&mz[kept.clone()], &values[kept]);
        if values.iter().all(|&value| value < ROUNDING) {
            return Err(NoSignal::Flat);
        }
        let (per_bin, landmarks) = if recipe.aligns() {
            (CELLS_TO_ALIGN, landmarks(mz, values, kind))
        } else {
            (1, Vec::new())
        };
        Ok(Self {
            cells: recipe.bins.cells(mz, values, per_bin),
            unit,
            area,
            landmarks,
            warnings: axis_warnings(spectrum, mz, kind, &recipe.bins),
        })
    }

    /// Scales `sums`, this signal's bins, into features.
    pub(super) fn normalise(
        &self,
        sums: &[f64],
        normalisation: Normalisation,
    ) -> Result<Vec<f32>, NoSignal> {
        let divisor = match normalisation {
            Normalisation::None => self.unit.recip(),
            Normalisation::Area => self.area,
            Normalisation::Sum => sums.iter().sum(),
            Normalisation::Max => highest(sums),
        };
        if divisor <= 0.0 || sums.iter().all(|&sum| sum == 0.0) {
            return Err(NoSignal::Flat);
        }
        Ok(sums
            .iter()
            .map(|sum| ((sum / divisor) as f32).clamp(f32::MIN, f32::MAX))
            .collect())
    }
}

/// The transformed intensities as shares of the highest, and that highest; `None` if it is zero.
fn stabilise(intensity: &[f64], transform: Transform) -> Option<(Vec<f32>, f64)> {
    fn shares(intensity: &[f64], transform: impl Fn(f64) -> f64) -> Option<(Vec<f32>, f64)> {
        let unit = Some(transform(highest(intensity))).filter(|unit| unit.is_normal())?;
        let scale = unit.recip();
        Some((
            intensity
                .iter()
                .map(|value| (transform(value.max(0.0)) * scale) as f32)
                .collect(),
            unit,
        ))
    }
    match transform {
        Transform::None => shares(intensity, |value| value),
        Transform::Sqrt => shares(intensity, f64::sqrt),
        Transform::Log1p => shares(intensity, f64::ln_1p),
    }
}

/// The largest value, or zero.
fn highest(values: &[f64]) -> f64 {
    // In eight lanes, so that no comparison waits for the last.
    let (runs, rest) = values.as_chunks::<8>();
    let higher = |a: f64, b: f64| if b > a { b } else { a };
    let lanes = runs.iter().fold([0.0; 8], |lanes, run| {
        std::array::from_fn(|lane| higher(lanes[lane], run[lane]))
    });
    lanes.iter().chain(rest).copied().fold(0.0, higher)
}

fn trapezoidal_area(mz: &[f64], values: &[f32]) -> f64 {
    let strips = mz.array_windows().zip(values.array_windows());
    strips
        .map(|([from, to], [left, right])| (to - from) * f64::from(left + right))
        .sum::<f64>()
        / 2.0
}
