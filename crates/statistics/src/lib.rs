//! Entropy, conformal thresholds and metrics on any classifier's probabilities.
//!
//! Everything is computed in `f64`. Matrices hold one spectrum a row and one class a column.
//! Labels are column numbers; groups are arbitrary codes, equal for rows that belong together.
//!
//! ```
//! use ferulic_statistics::{Conformal, ConformalSettings, HeldOut};
//! use ndarray::{Array2, array};
//!
//! // Nineteen held-out spectra of class 0, which got probabilities from 0.60 to 0.96.
//! let p = |row: usize| 0.6 + 0.02 * row as f64;
//! let probabilities = Array2::from_shape_fn((19, 2), |(row, class)| [p(row), 1.0 - p(row)][class]);
//! let held_out = HeldOut::new(probabilities, vec![0; 19], (0..19).collect(), vec![1.0; 19], None)?;
//!
//! let classes = ["R".to_owned(), "S".to_owned()];
//! let conformal = Conformal::new(&held_out, &ConformalSettings::default(), &classes)?;
//! assert_eq!(conformal.sets(&[array![[0.9, 0.1]].view()], &[1.0]), array![[true, false]]);
//! # Ok::<(), ferulic_statistics::Error>(())
//! ```

mod binomial;
mod conformal;
mod decision;
mod entropy;
mod error;
mod groups;
mod held_out;
mod metrics;
mod minimise;
mod novelty;
mod temperature;
mod threshold;

pub use conformal::{Conformal, ConformalSettings, Guarantee, Score};
pub use decision::{Decision, DecisionRule, DecisionSettings};
pub use entropy::{Decomposition, EntropyAccumulator, argmax, entropy, softmax};
pub use error::{Error, Result};
pub use held_out::HeldOut;
pub use metrics::{ClassMetrics, Evaluation, Interval, Scored, share_interval};
pub use minimise::minimise;
pub use novelty::{Drift, NoveltyScale};
pub use temperature::{fit_temperature, fit_temperature_by_group};
pub use threshold::tune_threshold;
