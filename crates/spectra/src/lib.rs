//! MALDI-TOF files and label sheets to features and labels.

mod preprocessing;
mod simulator;
mod spectrum;

pub use preprocessing::{
    Alignment, Binned, NoSignal, Prepared, Preprocessing, PreprocessingWarning, Recipe,
    RecipeError, WrongKind,
};
pub use simulator::{Simulation, Simulator};
pub use spectrum::{Spectrum, SpectrumError, SpectrumKind};
