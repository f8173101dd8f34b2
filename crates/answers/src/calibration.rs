//! What a model said about labelled spectra that it had never seen.

use std::sync::Arc;

use ferulic_statistics::check::{check_codes, check_length, check_probabilities, check_values};
use ndarray::{Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::error::{Error, Result};
use crate::samples::Samples;

/// Held-out probabilities of one target, whoever made them: enough to set any level of coverage or
/// any error bound without the spectra. Cloning shares the probabilities.
///
/// The rows must have had no part in fitting, early stopping, model choice or temperature.
#[derive(Debug, Clone, PartialEq)]
pub struct Calibration {
    classes: Vec<String>,
    probabilities: Arc<Array2<f64>>,
    labels: Vec<usize>,
    samples: Vec<usize>,
    groups: Vec<usize>,
    spectra: Vec<usize>,
    folds: Option<Vec<usize>>,
    models: usize,
    seed: u64,
    draws: Vec<f64>,
}

impl Calibration {
    /// From here on a split calibration has hundreds of groups, and gives the stronger guarantee.
    pub const CROSS_BELOW_GROUPS: usize = 5000;
    /// The share of the groups that a split calibration takes by default.
    pub const SPLIT_SHARE: f64 = 0.15;

    /// From `probabilities` of shape `[rows, classes]` and each row's true class. Rows are taken as
    /// independent, and there may be none. `seed` fixes the uniform draws of randomised scores.
    pub fn new(
        classes: Vec<String>,
        probabilities: Array2<f64>,
        labels: Vec<usize>,
        seed: u64,
    ) -> Result<Self> {
        if !labels.is_empty() || probabilities.nrows() > 0 {
            check_codes("labels", &labels, probabilities.view())?;
        }
        check_length("class names", probabilities.ncols(), classes.len())?;
        check_probabilities(probabilities.view())?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        Ok(Self {
            classes,
            probabilities: Arc::new(probabilities),
            samples: (0..labels.len()).collect(),
            groups: (0..labels.len()).collect(),
            spectra: (0..labels.len()).collect(),
            folds: None,
            models: 1,
            seed,
            draws: labels.iter().map(|_| random.random()).collect(),
            labels,
        })
    }

    /// Gives each row the code of its sample, whose replicates can be pooled, and of its group.
    /// Every group weighs the same. A code means the same in all of a panel's targets.
    pub fn with_groups(self, samples: Vec<usize>, groups: Vec<usize>) -> Result<Self> {
        check_length("samples", self.labels.len(), samples.len())?;
        check_length("groups", self.labels.len(), groups.len())?;
        Ok(Self {
            samples,
            groups,
            ..self
        })
    }

    /// Makes it cross-conformal: for each row, which of so many `models` did not see it, and gave
    /// these probabilities.
    pub fn with_folds(self, folds: Vec<usize>, models: usize) -> Result<Self> {
        check_length("folds", self.labels.len(), folds.len())?;
        if models == 0 {
            return Err(ferulic_statistics::Error::Empty("calibrated models").into());
        }
        let numbers = folds.iter().map(|&fold| fold as f64);
        check_values(
            "a fold number",
            "below the number of models",
            numbers,
            |fold| fold < models as f64,
        )?;
        Ok(Self {
            folds: Some(folds),
            models,
            ..self
        })
    }

    /// Gives each row a code that the same spectrum has in the calibrations of a panel's other targets.
    pub fn with_spectra(self, spectra: Vec<usize>) -> Result<Self> {
        check_length("spectra", self.labels.len(), spectra.len())?;
        Ok(Self { spectra, ..self })
    }

    /// Takes these uniform draws, one a row, in place of the seed's.
    pub fn with_draws(self, draws: Vec<f64>) -> Result<Self> {
        check_length("draws", self.labels.len(), draws.len())?;
        check_values("a draw", "from 0 to 1", draws.iter().copied(), |u| {
            (0.0..=1.0).contains(&u)
        })?;
        Ok(Self { draws, ..self })
    }

    /// One row for each sample, with the mean of its replicates' probabilities.
    pub fn pooled(&self) -> Result<Self> {
        let samples = Samples::by_name(&self.samples);
        let is_mixed = |rows: &[usize]| {
            rows.iter()
                .any(|&row| self.labels[row] != self.labels[rows[0]])
        };
        if samples.iter().any(is_mixed) {
            return Err(Error::MixedSample);
        }
        Ok(Self {
            classes: self.classes.clone(),
            probabilities: Arc::new(samples.pool((*self.probabilities).clone())),
            labels: samples.first(&self.labels),
            samples: samples.first(&self.samples),
            groups: samples.first(&self.groups),
            spectra: samples.first(&self.spectra),
            models: self.models,
            folds: self.folds.as_deref().map(|folds| samples.first(folds)),
            seed: self.seed,
            draws: samples.first(&self.draws),
        })
    }

    /// Only these rows.
    pub(crate) fn subset(&self, rows: &[usize]) -> Self {
        let pick = |codes: &[usize]| rows.iter().map(|&row| codes[row]).collect();
        Self {
            classes: self.classes.clone(),
            probabilities: Arc::new(self.probabilities.select(Axis(0), rows)),
            labels: pick(&self.labels),
            samples: pick(&self.samples),
            groups: pick(&self.groups),
            spectra: pick(&self.spectra),
            folds: self.folds.as_deref().map(pick),
            models: self.models,
            seed: self.seed,
            draws: rows.iter().map(|&row| self.draws[row]).collect(),
        }
    }

    /// The names of the columns.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The classes that no row is of. Nothing is known of how often they are covered.
    pub fn absent_classes(&self) -> Vec<String> {
        let mut is_absent = vec![true; self.classes.len()];
        self.labels
            .iter()
            .for_each(|&label| is_absent[label] = false);
        let absent = self
            .classes
            .iter()
            .zip(is_absent)
            .filter(|(_, absent)| *absent);
        absent.map(|(class, _)| class.clone()).collect()
    }

    /// The probabilities, `[rows, classes]`.
    pub fn probabilities(&self) -> ArrayView2<'_, f64> {
        self.probabilities.view()
    }

    /// Each row's true class.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each row's sample.
    pub fn samples(&self) -> &[usize] {
        &self.samples
    }

    /// Each row's group.
    pub fn groups(&self) -> &[usize] {
        &self.groups
    }

    /// Each row's spectrum, by a code that a panel's targets share.
    pub fn spectra(&self) -> &[usize] {
        &self.spectra
    }

    /// For cross-conformal calibration, the model that scored each row.
    pub fn folds(&self) -> Option<&[usize]> {
        self.folds.as_deref()
    }

    /// How many models' probabilities a prediction takes: 1, or the number of folds.
    pub fn models(&self) -> usize {
        self.models
    }

    /// The seed of randomised scores.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub(crate) fn draws(&self) -> &[f64] {
        &self.draws
    }
}
