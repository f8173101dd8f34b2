use ferulic_tables::name_some;

/// Why answers cannot be calibrated or assessed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value is out of range, or two inputs differ in length.
    #[error(transparent)]
    Input(#[from] ferulic_statistics::Error),
    /// Replicates that are to be pooled have different labels.
    #[error("replicates cannot be pooled, since a calibration sample has several labels")]
    MixedSample,
    /// Decisions were asked of something other than two classes, one of them the resistant one.
    #[error(
        "decisions need exactly two classes, one of them the resistant class {resistant:?}, \
         but the classes are {}; name one of them, or map the labels to two",
        name_some(classes)
    )]
    ResistantClass {
        /// The class named as resistant.
        resistant: String,
        /// The classes there are.
        classes: Vec<String>,
    },
    /// An error bound is tighter than the calibration data can support.
    #[error(
        "the bound on {errors} errors takes at least {needed} calibration isolates of class \
         {class:?}, each from a different group, but there are {found}; add isolates or loosen \
         the bound"
    )]
    TooFewIsolates {
        /// "very major" or "major".
        errors: &'static str,
        /// The class that is short of isolates.
        class: String,
        /// How many independent isolates it takes.
        needed: usize,
        /// How many there are.
        found: usize,
    },
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
