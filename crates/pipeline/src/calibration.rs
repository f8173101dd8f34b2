//! Fitting a pipeline's calibrations on labelled spectra. Each gives a new pipeline.

use ferulic_classifier::Classifier;
use ferulic_spectra::Dataset;
use ferulic_statistics::{ConformalSettings, DecisionSettings, fit_temperature_by_group};
use ferulic_uncertainty::internal::CalibrationRecord;
use ferulic_uncertainty::{LaplaceEstimator, LaplaceSettings};
use ndarray::Array2;

use crate::pipeline::{Conformalised, Parts, codes};
use crate::{Error, Pipeline, Result};

/// What [`Pipeline::calibrate_conformal`] fits.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ConformalOptions {
    /// The sets.
    pub conformal: ConformalSettings,
    /// Bounds on very major and major errors, if the model is to make decisions.
    pub decisions: Option<DecisionSettings>,
    /// Whether replicates get one answer, unless a caller says otherwise.
    pub pool: bool,
    /// The seed of randomised scores.
    pub seed: u64,
}

impl Pipeline {
    /// Fits the Laplace posterior on any labelled spectra, usually the training data.
    pub fn calibrate_laplace(&self, dataset: &Dataset, settings: &LaplaceSettings) -> Result<Self> {
        self.check_space(dataset)?;
        let laplace = LaplaceEstimator::calibrate(
            self.classifier(),
            dataset.features(),
            dataset.labels(),
            settings,
        )?;
        Self::new(Parts {
            laplace: Some(laplace),
            ..self.parts.clone()
        })
    }

    /// Calibrates sets, by group, on spectra that had no part in making the model; others are
    /// refused.
    pub fn calibrate_conformal(
        &self,
        dataset: &Dataset,
        options: &ConformalOptions,
    ) -> Result<Self> {
        let labels = self.held_out_labels(dataset)?;
        let record = CalibrationRecord {
            samples: codes(dataset.samples()),
            groups: codes(dataset.groups()),
            ..CalibrationRecord::split(self.classifier(), dataset.features(), labels, options.seed)?
        };
        let conformal = Conformalised {
            record,
            settings: options.conformal.clone(),
            decisions: options.decisions.clone(),
            pooled: options.pool,
        };
        Self::new(Parts {
            conformal: Some(conformal),
            ..self.parts.clone()
        })
    }

    /// Fits one temperature on held-out spectra, which then count as seen.
    ///
    /// A split conformal calibration was made at the old temperature, so it is dropped with its
    /// decisions. A cross-conformal one does not use the temperature, and stays.
    pub fn calibrate_temperature(&self, dataset: &Dataset) -> Result<Self> {
        let labels = self.held_out_labels(dataset)?;
        let classifier = self.classifier();
        let logits = classifier.logits(dataset.features())?;
        let zeros = Array2::zeros((dataset.len(), classifier.classes().len()));
        let mean = logits.iter().fold(zeros, |sum, member| sum + member) / logits.len() as f64;
        let temperature = fit_temperature_by_group(mean.view(), &labels, &codes(dataset.groups()))?;

        let members = classifier
            .members()
            .iter()
            .map(|member| member.clone().with_temperature(temperature));
        let members = members.collect::<ferulic_classifier::Result<_>>()?;
        let tempered = Classifier::new(
            classifier.classes().to_vec(),
            members,
            classifier.threshold(),
        )?;
        let mut parts = self.with_classifier(tempered)?.parts;
        parts.conformal = parts
            .conformal
            .filter(|conformal| conformal.record.folds.is_some());
        parts.seen = parts
            .seen
            .with(dataset, &(0..dataset.len()).collect::<Vec<_>>());
        Self::new(parts)
    }

    /// The dataset's class indices, once it is known to be new to the model.
    fn held_out_labels(&self, dataset: &Dataset) -> Result<Vec<usize>> {
        self.check_space(dataset)?;
        if dataset.is_empty() {
            return Err(Error::Invalid(
                "there are no spectra to calibrate on".into(),
            ));
        }
        self.parts
            .seen
            .refuse(dataset, &(0..dataset.len()).collect::<Vec<_>>())?;
        Ok(self.classifier().encode(dataset.labels())?)
    }
}
