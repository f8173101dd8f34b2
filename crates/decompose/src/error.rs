//! Why an ensemble cannot be decomposed.

/// The result of reading or decomposing an ensemble.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal that names the member, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read as a table or an array.
    #[error(transparent)]
    Table(#[from] ferulic_tables::Error),
    /// The options are wrong, whatever the members hold.
    #[error("{0}")]
    Options(String),
    /// One file or array does not hold what it should.
    #[error("{origin}: {problem}")]
    Input {
        /// The file, or the member of an array.
        origin: String,
        /// What is wrong, and the remedy.
        problem: String,
    },
    /// The members do not describe the same samples over the same labels.
    #[error("the members are not comparable: {0}")]
    NotComparable(String),
    /// The results could not be written.
    #[error("cannot write the results")]
    Write(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn input(origin: impl ToString, problem: impl Into<String>) -> Self {
        Self::Input {
            origin: origin.to_string(),
            problem: problem.into(),
        }
    }
}
