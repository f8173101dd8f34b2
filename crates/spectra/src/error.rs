//! What can go wrong between a file and its features.

use std::io;
use std::path::{Path, PathBuf};

/// The result of this crate's fallible calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that stops a whole run. One bad spectrum among many is a [`Status`](crate::Status).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be opened or read.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A table, sheet or array is malformed.
    #[error(transparent)]
    Table(#[from] ferulic_tables::Error),
    /// A recipe is unknown or invalid.
    #[error(transparent)]
    Recipe(#[from] crate::RecipeError),
    /// A file cannot be used as it is.
    #[error("{}: {problem}", path.display())]
    Input {
        /// The file.
        path: PathBuf,
        /// The place, the fault and the remedy.
        problem: String,
    },
    /// A file is sound, but does not hold the features that a model or recipe expects.
    #[error("{}: {problem}", path.display())]
    Mismatch {
        /// The file.
        path: PathBuf,
        /// What differs, and the remedy.
        problem: String,
    },
    /// The input holds no spectra at all. The text says what it holds instead.
    #[error("no spectra found in {0}")]
    NoSpectra(String),
    /// Settings or values, from no particular file, are unusable. The text says why.
    #[error("{0}")]
    Invalid(String),
    /// Options contradict one another or the kind of input: the call is wrong, and not the files.
    #[error("{0}")]
    Options(String),
}

impl Error {
    /// An [`Error::Io`].
    pub fn io(path: &Path, cause: io::Error) -> Self {
        let path = path.to_owned();
        Self::Io { path, cause }
    }

    /// An [`Error::Input`].
    pub fn input(path: &Path, problem: impl Into<String>) -> Self {
        let (path, problem) = (path.to_owned(), problem.into());
        Self::Input { path, problem }
    }

    pub(crate) fn mismatch(path: &Path, problem: impl Into<String>) -> Self {
        let (path, problem) = (path.to_owned(), problem.into());
        Self::Mismatch { path, problem }
    }
}
