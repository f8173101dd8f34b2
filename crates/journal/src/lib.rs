//! Issued answers, confirmed results, and whether the promises held.
//!
//! A [`Journal`] is one SQLite file. A [`Run`] records a batch's answers in it before anyone sees
//! them, [`Journal::confirm`] enters reference results, and [`Journal::monitor`] judges the one by
//! the other. None of that needs the model file. docs/journal.md describes the tables.

// The benchmark shares the tests' laboratory, and knows this crate by its name.
#[cfg(test)]
extern crate self as ferulic_journal;

mod adapt;
mod bet;
mod cells;
mod confirm;
mod error;
mod files;
mod history;
mod monitor;
mod outcomes;
mod rows;
mod run;
mod selection;
mod store;
mod terms;
#[cfg(test)]
mod tests;

pub use confirm::{ConfirmOptions, Confirmation, Correction};
pub use error::{Error, Result};
pub use monitor::{Counts, Mistake, MonitorOptions, Monitoring, Record, Rule, Watch, Week};
pub use run::{Receipt, Run, RunOptions};
pub use store::Journal;
pub use terms::{Model, Scoring, Target};
