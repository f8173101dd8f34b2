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

pub use conformal::{ConformalPredictor, fingerprint, uniform_draw};
pub use ensemble::{EnsembleEstimator, SoftmaxEstimator, probabilities};
pub use error::{Error, Result};
pub use estimator::{Details, Estimator, Method, UncertaintyResult};
pub use ferulic_answers::{ConformalSettings, Guarantee, Samples, Score};
pub use laplace::{
    Block, Factor, Hessian, LaplaceEstimator, LaplaceSettings, LaplaceSplit, Posterior, Prior,
    Subset,
};
pub use mc_dropout::McDropoutEstimator;
