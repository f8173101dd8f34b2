//! MALDI-TOF files to features.
//!
//! A [`Reader`] streams an instrument's files, or a table, as [`Batch`]es of features in a
//! [`FeatureSpace`]. A [`Recipe`] says how a [`Spectrum`] becomes features. A [`Dataset`] holds
//! features with their labels.
//!
//! ```
//! use ferulic_spectra::{Dataset, Recipe, Simulator};
//!
//! let mut simulator = Simulator::default();
//! simulator.samples_per_class = 1;
//! let made = simulator.simulate(0);
//! let data = Dataset::from_spectra(&made.spectra, made.ids, made.labels, &Recipe::resolve("driams")?)?;
//! assert_eq!(data.features().ncols(), 6000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dataset;
mod error;
mod formats;
mod limits;
mod preprocessing;
mod quality;
mod read;
mod simulator;
mod space;
mod spectrum;
mod warning;

pub use dataset::{Dataset, Target};
pub use error::{Error, Result};
pub use preprocessing::{
    Alignment, Binned, NoSignal, Prepared, Preprocessing, PreprocessingWarning, Recipe,
    RecipeError, WrongKind,
};
pub use quality::Quality;
pub use read::{
    Batch, Finding, Identity, ReadOptions, Reader, Row, Selection, Shard, Status, Survey,
    TableFacts, ids_path, is_spectrum_file, spot_of, survey, survey_with,
};
pub use simulator::{Simulation, Simulator, Site};
pub use space::FeatureSpace;
pub use spectrum::{Spectrum, SpectrumError, SpectrumKind};
pub use warning::Warning;
