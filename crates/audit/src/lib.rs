//! What is wrong with labelled spectra, before anything is trained on them.
//!
//! An [`Audit`] has a [`Row`] for each spectrum, with its [`Finding`]. It says which classes are too
//! small for a promise and, for each column of [`Batches`], whether a model could learn the batch in
//! place of the label. Its out-of-fold probabilities are linear discriminants', so it needs no network.
//!
//! ```
//! use ferulic_audit::{Audit, AuditOptions, Finding};
//! use ferulic_spectra::Dataset;
//!
//! let features = ndarray::Array2::from_shape_fn((4, 20), |(row, bin)| ((row % 3 + 2) * bin % 23) as f32);
//! let dataset = Dataset::new(features, ["R", "S", "S", "S"].map(String::from).to_vec())?;
//! let audit = Audit::new(&dataset, &Default::default(), &[], &AuditOptions::default())?;
//! assert_eq!(audit.rows[3].finding, Some(Finding::ConflictingDuplicate));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod batches;
mod copies;
mod finding;
mod noise;
mod probe;
mod replicates;
mod shapes;
mod sizes;
mod wrong_labels;

pub use audit::{Audit, AuditOptions, Error, TargetScore};
pub use batches::{Absence, Batch, Batches, LabelsByBatch};
pub use finding::{Finding, Row};
pub use probe::Score;
pub use sizes::ClassSize;
