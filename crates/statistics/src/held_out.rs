//! What a model said about labelled spectra that it had never seen.

use ndarray::{Array2, ArrayView2};

use crate::error::{Result, check_codes, check_length, check_probabilities, check_values};

/// Calibration data: enough to set any conformal threshold or decision rule without the spectra.
///
/// The rows must have had no part in fitting, early stopping, model choice or temperature.
#[derive(Debug, Clone, PartialEq)]
pub struct HeldOut {
    probabilities: Array2<f64>,
    labels: Vec<usize>,
    groups: Vec<usize>,
    draws: Vec<f64>,
    folds: Option<Vec<usize>>,
}

impl HeldOut {
    /// Checks and keeps `probabilities` of shape `[rows, classes]`, and for each row its true
    /// label, its group, and a uniform draw from 0 to 1 for the randomised scores.
    ///
    /// `folds` makes the calibration cross-conformal: for each row, the number of the member that
    /// did not see it, and whose probabilities these are.
    pub fn new(
        probabilities: Array2<f64>,
        labels: Vec<usize>,
        groups: Vec<usize>,
        draws: Vec<f64>,
        folds: Option<Vec<usize>>,
    ) -> Result<Self> {
        let rows = probabilities.nrows();
        check_codes("labels", &labels, probabilities.view())?;
        check_probabilities(probabilities.view())?;
        check_length("groups", rows, groups.len())?;
        check_length("draws", rows, draws.len())?;
        check_values("a draw", "from 0 to 1", draws.iter().copied(), |u| {
            (0.0..=1.0).contains(&u)
        })?;
        if let Some(folds) = &folds {
            check_length("folds", rows, folds.len())?;
            let numbers = folds.iter().map(|&fold| fold as f64);
            check_values(
                "a fold number",
                "below the number of rows",
                numbers,
                |fold| fold < rows as f64,
            )?;
        }
        Ok(Self {
            probabilities,
            labels,
            groups,
            draws,
            folds,
        })
    }

    /// The probabilities, `[rows, classes]`.
    pub fn probabilities(&self) -> ArrayView2<'_, f64> {
        self.probabilities.view()
    }

    /// Each row's true class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each row's group.
    pub fn groups(&self) -> &[usize] {
        &self.groups
    }

    /// Each row's uniform draw.
    pub fn draws(&self) -> &[f64] {
        &self.draws
    }

    /// For cross-conformal calibration, the member that scored each row.
    pub fn folds(&self) -> Option<&[usize]> {
        self.folds.as_deref()
    }

    /// How many models' probabilities a prediction takes: 1, or the number of folds.
    pub fn models(&self) -> usize {
        self.folds.iter().flatten().max().map_or(1, |last| last + 1)
    }
}
