//! Someone else's class probabilities, read from a table and joined to their labels.
//!
//! [`load`] gives a data set to calibrate or evaluate. [`read`] gives rows to be answered for, in
//! the order of a model's targets and classes.
//!
//! ```
//! use ferulic_given::GivenOptions;
//! use ferulic_labels::LabelOptions;
//!
//! let folder = tempfile::tempdir()?;
//! let table = folder.path().join("lightgbm.csv");
//! std::fs::write(&table, "id,truth,probability\na,R,0.75\nb,S,0.5\n")?;
//! let mut options = LabelOptions::default();
//! options.labels = vec!["truth".into()];
//! let data = ferulic_given::load(&[table], &GivenOptions::default(), &options, None)?.dataset;
//! assert_eq!(data.targets()[0].classes(), ["R", "S"]);
//! assert_eq!(data.probabilities().unwrap(), ndarray::array![[0.75, 0.25], [0.5, 0.5]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod choice;
mod doubts;
mod headings;
mod input;
mod load;
mod lone;
mod options;
mod read;

pub use ferulic_decompose::Kind;
pub use ferulic_labels::{Error, Result};
pub use load::load;
pub use options::GivenOptions;
pub use read::{Unlabelled, read};
