//! Entropy, temperature, novelty p-values and metrics on any classifier's probabilities.
//!
//! [`Strata`] and [`Regression`] give grouped folds and linear discriminants, from which probabilities
//! can be had without a network.
//!
//! Probabilities are `f64`. Matrices hold one spectrum a row and one class a column.
//! Labels are column numbers; groups are arbitrary codes, equal for rows that belong together.
//!
//! ```
//! use ferulic_statistics::{Evaluation, Scored};
//!
//! let classes = ["R".to_owned(), "S".to_owned()];
//! let probabilities = ndarray::array![[0.9, 0.1], [0.4, 0.6], [0.2, 0.8], [0.3, 0.7]];
//! let evaluation = Evaluation::new(&Scored::new(&classes, &[0, 0, 1, 1], probabilities.view()))?;
//! assert_eq!((evaluation.accuracy, evaluation.auroc), (0.75, Some(1.0)));
//! # Ok::<(), ferulic_statistics::Error>(())
//! ```

mod binomial;
pub mod check;
mod decision;
mod discriminant;
mod entropy;
mod error;
mod groups;
mod metrics;
mod minimise;
mod novelty;
mod strata;
mod temperature;
mod threshold;

pub use binomial::upper_tail;
pub use decision::Decision;
pub use discriminant::{Head, PENALTIES, Regression};
pub use entropy::{Decomposition, EntropyAccumulator, argmax, entropy, softmax};
pub use error::{Error, Result};
pub use groups::{Groups, WeightedValues};
pub use metrics::{ClassMetrics, Evaluation, Interval, Paired, Scored, share_interval};
pub use minimise::minimise;
pub use novelty::{Drift, NoveltyScale};
pub use strata::{Strata, without};
pub use temperature::{fit_temperature, fit_temperature_by_group};
pub use threshold::tune_threshold;
