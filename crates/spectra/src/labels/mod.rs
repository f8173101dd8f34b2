//! From a sheet, or a table's own columns, to each spectrum's label, sample and group.

mod annotator;
mod columns;
pub(crate) mod dates;
mod driams;
mod filter;
mod groups;
mod join;
mod options;
mod register;
mod rules;
mod sources;
mod spelling;
#[cfg(test)]
mod tests;
mod verdicts;

pub use annotator::Annotator;
pub(crate) use columns::{Columns, advice};
pub use dates::DateOrder;
pub use driams::DriamsStage;
pub use filter::Filter;
pub(crate) use groups::close_groups;
pub use options::LabelOptions;
pub(crate) use register::Register;
pub use rules::{Intermediate, LabelRules};
pub(crate) use sources::{Sources, Wanted, require_text_column, text_column};
pub(crate) use spelling::{is_missing, unify};
pub(crate) use verdicts::{Verdict, Verdicts, class_notes};

/// `count` and the noun that suits it.
pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
