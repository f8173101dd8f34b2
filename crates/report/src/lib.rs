//! Self-contained HTML reports on a classifier's answers.
//!
//! A [`Report`] opens with plain findings and warnings, and then has its sections in the order in
//! which they were added. The page needs no network, and users' text is always escaped.
//!
//! It shows answers and verdicts as `ferulic-answers` gave them, and decides nothing.
//!
//! ```
//! use ferulic_answers::{Answer, Basis, Status, Subject};
//! use ferulic_report::{Report, Worklist};
//!
//! let mut blank = Subject::new("A2");
//! blank.status = Status::NoSignal;
//! let mut worklist = Worklist::new(vec!["R".into(), "S".into()], Basis::Sets);
//! worklist.add(&Answer::unscored(blank, 0));
//! let mut report = Report::new("Worklist", "Plate 7");
//! report.add_worklist(worklist);
//! assert!(report.html().contains("no signal"));
//! ```

mod audit;
mod blocks;
mod contrast;
mod ensemble;
mod kinds;
mod labelled;
mod monitor;
mod page;
mod panel;
mod peaks;
mod plot;
mod price;
mod table;
mod training;
mod words;
mod worklist;

pub use kinds::KindRow;
pub use labelled::{CoveragePoint, Labelled};
pub use page::Report;
pub use peaks::{MarkedPeak, MarkedSpectrum};
pub use price::{PriceCurve, PricePoint};
pub use training::TrainingCurve;
pub use worklist::Worklist;
