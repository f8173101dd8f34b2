//! Splits, fitting and cross-validation. A [`Trainer`] turns a labelled data set into a pipeline
//! that is ready for every uncertainty method.

mod assembly;
mod cross_validation;
mod error;
mod fit;
mod members;
mod parallel;
mod plan;
mod progress;
mod settings;
mod split;
mod trainer;

pub use cross_validation::{CrossValidation, Folds};
pub use error::{Error, Result};
pub use progress::Progress;
pub use settings::{
    Augmentation, Averaging, CalibrationScheme, CalibrationSettings, ClassWeights,
    EnsembleSettings, FineTuning, InputSettings, LossSettings, Schedule, Settings,
};
pub use trainer::Trainer;
