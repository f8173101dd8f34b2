//! What can be wrong with the input.

/// The result of a statistical routine.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a statistic could not be computed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no rows.
    #[error("there are no {0}")]
    Empty(&'static str),
    /// Two inputs that go together differ in length.
    #[error("expected {expected} {what}, but found {found}")]
    Length {
        /// What was counted.
        what: &'static str,
        /// How many there should be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// A setting or an input value is outside its range.
    #[error("{what} must be {range}, but is {value}")]
    Range {
        /// The setting or input.
        what: &'static str,
        /// The values that it may take.
        range: &'static str,
        /// The rejected value.
        value: f64,
    },
    /// Answers that should be for the same rows have different labels.
    #[error("the two sets of answers are not for the same labelled rows")]
    Unpaired,
    /// A class code names no column.
    #[error("class number {code} is out of range for {classes} classes")]
    ClassCode {
        /// The rejected code, from 0.
        code: usize,
        /// The number of classes.
        classes: usize,
    },
}
