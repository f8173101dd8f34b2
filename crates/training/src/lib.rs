//! Splits, fitting and cross-validation. A [`Trainer`] turns a labelled data set into a pipeline
//! that is ready for every uncertainty method.
//!
//! ```
//! use ferulic_spectra::Dataset;
//! use ferulic_training::{Settings, Trainer};
//! use ferulic_uncertainty::{Estimator, McDropoutEstimator};
//!
//! // Simulated: each class has a peak in a bin of its own.
//! let height = |(row, bin): (usize, usize)| if bin == row % 2 { 900 } else { 1 + row * bin % 61 };
//! let features = ndarray::Array2::from_shape_fn((60, 8), |place| height(place) as f32);
//! let labels = (0..60).map(|row| ["R", "S"][row % 2].to_owned()).collect();
//! let data = Dataset::new(features, labels)?;
//!
//! let model = Trainer::new(Settings::from_toml("ensemble.members = 2")?)?.fit(&data)?;
//! let mut session = ferulic_pipeline::Session::new(&model, &Default::default())?;
//! let (targets, _) = session.assess(&data, data.groups())?;
//! assert_eq!(targets[0].metrics(None)?.evaluation.accuracy, 1.0);
//!
//! let dropout = McDropoutEstimator::new(model.classifier());
//! assert!(dropout.predict_with_uncertainty(data.features())?.epistemic.is_some());
//!
//! let reopened = ferulic_pipeline::Pipeline::from_bytes(&model.to_bytes()?)?;
//! assert_eq!(reopened.classifier().classes(), ["R", "S"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adoption;
mod assembly;
mod checkpoint;
mod cross_validation;
mod encoding;
mod error;
mod fit;
mod given;
mod members;
mod memory;
mod mixture;
mod parallel;
mod plan;
mod progress;
mod settings;
mod trainer;
mod warnings;

pub use adoption::{Adoption, Candidate, Way};
pub use cross_validation::{CrossValidation, Folds};
pub use error::{Error, Result};
pub use progress::Progress;
pub use settings::{
    Augmentation, Averaging, CalibrationScheme, CalibrationSettings, ClassWeights,
    EnsembleSettings, FineTuning, InputSettings, LossSettings, MixtureSettings, Settings,
    TrainingSettings, Variant,
};
pub use trainer::Trainer;
