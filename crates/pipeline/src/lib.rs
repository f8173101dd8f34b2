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
mod options;
mod pipeline;
mod provenance;
mod recalibration;
mod seen;
mod session;

pub use comparison::{Comparison, SetCounts};
pub use description::Description;
pub use error::{Error, Result};
pub use explanation::{Explanation, Peak};
pub use file::{pack, unpack};
pub use held_out::{HeldOut, HeldOutRows};
pub use options::ScoringOptions;
pub use pipeline::{Pipeline, Target};
pub use provenance::{Epoch, MemberHistory, Part, Provenance, Resampling};
pub use recalibration::Recalibrated;
pub use session::{Block, Session};
