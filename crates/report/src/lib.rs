//! Self-contained HTML reports on a classifier's answers.
//!
//! A [`Report`] opens with plain findings and warnings, and then has its sections in the order in
//! which they were added. The page needs no network, and users' text is always escaped.
//!
//! This crate serves the `ferulic` program, and is no part of the stable API.
//!
//! ```
//! use ferulic_report::{Answer, Report, Worklist};
//!
//! let mut worklist = Worklist::default();
//! worklist.add(&Answer { id: "A1", prediction: "S", probability: 0.98, ..Answer::default() });
//! worklist.add_unreadable("A2", "no signal");
//! let mut report = Report::new("Worklist", "Plate 7");
//! report.add_worklist(worklist);
//! assert!(report.html().contains("no signal"));
//! ```

#![doc(hidden)]

mod ensemble;
mod labelled;
mod page;
mod peaks;
mod plot;
mod referral;
mod table;
mod training;
mod words;
mod worklist;

pub use labelled::{CoveragePoint, Labelled, Promise};
pub use page::Report;
pub use peaks::{MarkedPeak, MarkedSpectrum};
pub use training::TrainingCurve;
pub use worklist::{Answer, Worklist};
