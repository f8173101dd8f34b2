//! From a sheet, or a table's own columns, to each spectrum's label, sample and group.
//!
//! [`Labelled::load`] reads spectra and joins them to their labels, as [`LabelOptions`] say.
//! [`LabelRules`] are what a model remembers of that. An [`Annotator`] gives spectra that are to be
//! scored their sample and species. A [`Grouping`] finds replicates that nobody declared.
//! A [`ScoredTable`] gives the rows of someone else's probabilities their labels by the same rules.
//!
//! ```
//! use ferulic_labels::{LabelOptions, Labelled};
//!
//! let folder = tempfile::tempdir()?;
//! let table = folder.path().join("peaks.csv");
//! std::fs::write(&table, "id,mz2410,mz3125,result\na,9,1,R\nb,1,9,S\nc,5,5,NA\n")?;
//! let mut options = LabelOptions::default();
//! options.labels = vec!["result".into()];
//! let labelled = Labelled::load(&[table], &Default::default(), &options, None, &|_| ())?;
//! assert_eq!(labelled.dataset.labels(), ["R", "S"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod annotator;
mod assembly;
mod breakpoints;
mod cells;
mod classes;
mod columns;
mod driams;
mod filter;
mod grouping;
mod holding_out;
mod join;
mod layout;
mod left_out;
mod load;
mod options;
mod ranks;
mod repeats;
mod replicates;
mod results;
mod rules;
mod samples;
mod scored;
mod selection;
mod sources;
mod spelling;
#[cfg(test)]
mod tests;
mod text_columns;
mod verdicts;
mod wanted;

pub use annotator::Annotator;
pub use breakpoints::Breakpoints;
pub use ferulic_spectra::{Error, Result};
pub use ferulic_tables::DateOrder;
pub use filter::Filter;
pub use grouping::{Grouping, lookalikes, originals};
pub use holding_out::holding_out;
pub use join::{Occasion, ReferenceRow, ReferenceSheet};
pub use left_out::Omitted;
pub use load::Labelled;
pub use options::{DriamsStage, Intermediate, LabelOptions};
pub use ranks::{Lineages, lineages};
pub use rules::{LabelRules, ScoreRules};
pub use scored::{Described, ScoredTable, TestRows};
pub use spelling::{Phenotype, same_label, same_target};
