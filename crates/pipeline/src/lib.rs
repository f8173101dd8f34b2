//! A fitted whole: preprocessing, networks and calibrations, with its file.
//!
//! [`Pipeline::load`] opens a model file, and [`Pipeline::scorer`] gives an estimator whose results
//! also carry the model's sets, decisions and novelty.
//!
//! The crate `ferulic-training` has an example, since it takes a trained model.

mod calibration;
mod coverage;
mod description;
mod error;
mod explanation;
mod file;
mod import;
mod pipeline;
mod predictions;
mod provenance;
mod scorer;
mod seen;

pub use calibration::ConformalOptions;
pub use description::Description;
pub use error::{Error, Result};
pub use explanation::{Explanation, Peak};
pub use pipeline::Pipeline;
pub use predictions::LabelledPredictions;
pub use provenance::{Epoch, MemberHistory, Part, Provenance, Resampling};
pub use scorer::{Scorer, ScoringOptions};

/// Shared with Ferulic's other crates, and no part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::coverage::SetCounts;
    pub use crate::file::{pack, unpack};
    pub use crate::pipeline::{Conformalised, Parts, codes};
    pub use crate::seen::Seen;
}
