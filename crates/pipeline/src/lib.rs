//! A fitted whole: preprocessing, networks and calibrations, with its file.
//!
//! [`Pipeline::load`] opens a model file, and a [`Session`] turns batches of spectra into answers.
//!
//! The crate `ferulic-training` has an example, since it takes a trained model.

mod assessing;
mod comparison;
mod description;
mod error;
mod explanation;
mod file;
mod held_out;
mod import;
mod inputs;
mod options;
mod pipeline;
mod provenance;
mod quality;
mod recalibration;
mod recording;
mod scorer;
mod seen;
mod session;
mod target;

pub use comparison::{BoundCounts, Comparison, SetCounts};
pub use description::Description;
pub use error::{Error, Result};
pub use explanation::{Explanation, Peak};
pub use file::{pack, unpack};
pub use held_out::{HeldOut, HeldOutRows, HeldOutScores};
pub use inputs::Inputs;
pub use options::ScoringOptions;
pub use pipeline::{Labels, Pipeline, novelty_classes};
pub use provenance::{Epoch, MemberHistory, Part, Provenance, Resampling};
pub use recalibration::Recalibrated;
pub use recording::Recording;
pub use session::{Block, Session};
pub use target::{KindScore, Target, bounds_for};
