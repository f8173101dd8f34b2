//! MALDI-TOF files and label sheets to features and labels.
//!
//! A [`Reader`] streams an instrument's files, or a table, as [`Batch`]es of features in a
//! [`FeatureSpace`]. A [`Recipe`] says how a [`Spectrum`] becomes features. A [`Dataset`] holds
//! features with their labels, joined from a sheet as [`LabelOptions`] say.

mod dataset;
mod error;
mod formats;
mod labels;
mod limits;
mod preprocessing;
mod read;
mod simulator;
mod space;
mod spectrum;

pub use dataset::Dataset;
pub use error::{Error, Result};
pub use labels::{
    Annotator, DateOrder, DriamsStage, Filter, Intermediate, LabelOptions, LabelRules,
};
pub use preprocessing::{
    Alignment, Binned, NoSignal, Prepared, Preprocessing, PreprocessingWarning, Recipe,
    RecipeError, WrongKind,
};
pub use read::{
    Batch, Finding, Identity, ReadOptions, Reader, Row, Shard, Status, Survey, ids_path, survey,
};
pub use simulator::{Simulation, Simulator};
pub use space::FeatureSpace;
pub use spectrum::{Spectrum, SpectrumError, SpectrumKind};
