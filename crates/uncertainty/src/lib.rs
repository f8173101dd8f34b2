//! Ways to ask a fitted classifier how sure it is, behind one trait, [`Estimator`].
//!
//! For every estimator, a spectrum's answer does not depend on the other spectra in the call, their
//! order, the batch size or the thread count, beyond rounding. Predicting never changes the model.
//! The same seed gives the same answer.
//!
//! The crate `ferulic-training` has an example, since it takes a trained model.

mod conformal;
mod ensemble;
mod error;
mod estimator;
mod laplace;
mod mc_dropout;
mod samples;

pub use conformal::ConformalPredictor;
pub use ensemble::{EnsembleEstimator, SoftmaxEstimator};
pub use error::{Error, Result};
pub use estimator::{Details, Estimator, Method, UncertaintyResult};
pub use ferulic_statistics::{ConformalSettings, Decision, DecisionSettings, Guarantee, Score};
pub use laplace::{Hessian, LaplaceEstimator, LaplaceSettings, LaplaceSplit, Subset};
pub use mc_dropout::McDropoutEstimator;
pub use samples::Samples;

/// Shared with Ferulic's other crates, and no part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::conformal::{CalibrationRecord, Evidence, fingerprint};
    pub use crate::ensemble::{member_probabilities, probabilities};
    pub use crate::laplace::{Block, Factor, Posterior};
}
