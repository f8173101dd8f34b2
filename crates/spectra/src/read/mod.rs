//! From paths to batches of features.

mod batch;
mod files;
mod identity;
mod options;
mod reader;
mod shard;
mod survey;
mod table;
#[cfg(test)]
mod tests;

pub use batch::{Batch, Row, Status};
pub use files::is_spectrum_file;
pub use identity::{Identity, spot_of};
pub use options::{ReadOptions, Selection};
pub use reader::Reader;
pub use shard::Shard;
pub use survey::{Finding, Survey, survey, survey_with};
pub use table::{TableFacts, ids_path};
