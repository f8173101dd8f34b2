use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

/// Why a journal cannot be read or added to. After any of these it is as it was before.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The journal, or a file that was to be hashed, cannot be opened.
    #[error("cannot open {}: {cause}", path.display())]
    Open {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// The file is something else.
    #[error("{} is not a Ferulic journal, and was left as it is", .0.display())]
    NotAJournal(PathBuf),
    /// A later release wrote the file.
    #[error(
        "{} is a journal of version {found}, and this Ferulic reads up to {supported}; install a newer release",
        path.display()
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its version.
        found: i64,
        /// The newest that can be read.
        supported: i64,
    },
    /// Reading or writing failed.
    #[error("the journal {} {problem}; nothing was changed", path.display())]
    Storage {
        /// The file.
        path: PathBuf,
        /// What is wrong with it, as a predicate.
        problem: String,
    },
    /// Options are out of range, or do not suit the journal: the call is wrong, and not the files.
    #[error("{0}")]
    Options(String),
    /// Results cannot be matched to answers, or are none of the model's classes.
    #[error("{0}")]
    Results(String),
    /// From reading a sheet.
    #[error(transparent)]
    Sheet(ferulic_spectra::Error),
    /// From the metrics.
    #[error(transparent)]
    Answers(#[from] ferulic_answers::Error),
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The file is filled in by [`in_file`](Self::in_file).
    pub(crate) fn damaged(what: impl std::fmt::Display) -> Self {
        Self::Storage {
            path: PathBuf::new(),
            problem: format!("is damaged ({what}), so restore it from a copy"),
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Storage { problem, .. } => Self::Storage {
                path: path.into(),
                problem,
            },
            Self::NotAJournal(_) => Self::NotAJournal(path.into()),
            other => other,
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let problem = match cause.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => return Self::NotAJournal(PathBuf::new()),
            Some(ErrorCode::DatabaseCorrupt) | None => return Self::damaged(cause),
            Some(ErrorCode::DiskFull) => "cannot grow, since the disk is full".into(),
            Some(ErrorCode::DatabaseBusy) => "is still locked by another program".into(),
            Some(ErrorCode::ReadOnly) => "or its folder may not be written".into(),
            Some(_) => format!("cannot be used ({cause})"),
        };
        Self::Storage {
            path: PathBuf::new(),
            problem,
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::damaged(cause)
    }
}

impl From<ferulic_spectra::Error> for Error {
    fn from(cause: ferulic_spectra::Error) -> Self {
        match cause {
            ferulic_spectra::Error::Options(problem) => Self::Options(problem),
            other => Self::Sheet(other),
        }
    }
}
