//! What can be wrong with the training data or with stored arrays.

/// The result of fitting or loading a novelty score.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a novelty score could not be fitted or loaded.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The features have no columns.
    #[error("the spectra have no features")]
    NoFeatures,
    /// The labels or the groups are not one for each row of the features.
    #[error("there are {found} {what} for {expected} spectra; give one for each")]
    Length {
        /// "labels" or "groups".
        what: &'static str,
        /// The number of spectra.
        expected: usize,
        /// How many were given.
        found: usize,
    },
    /// A site's spectra have other features than the training spectra.
    #[error("the spectra have {found} features, but the novelty score is for {expected}")]
    Width {
        /// The number that the score was fitted on.
        expected: usize,
        /// The number given.
        found: usize,
    },
    /// A site has no group to hold out.
    #[error("judging what is familiar at a site takes spectra of at least two groups")]
    TooFewGroups,
    /// A row to fit on is not among the features.
    #[error("row {row} is out of range for {rows} spectra")]
    Row {
        /// The rejected row, from 0.
        row: usize,
        /// The number of spectra.
        rows: usize,
    },
    /// A row to fit on holds NaN or an infinity.
    #[error("row {row} holds a value that is not a finite number; correct it or leave the row out")]
    NotFinite {
        /// The rejected row, from 0.
        row: usize,
    },
    /// Stored arrays are not those of a novelty score.
    #[error("the novelty array {name:?} {problem}")]
    Array {
        /// The array's name.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The held-out distances make no scale.
    #[error(transparent)]
    Scale(#[from] ferulic_statistics::Error),
}
