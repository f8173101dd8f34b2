use ferulic_tables::name_some;

use crate::bounds::Shortage;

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
    #[error("{0}; add isolates or loosen the bound")]
    TooFewIsolates(Shortage),
    /// A joint promise is about whole rows, which belong to no class.
    #[error("sets can be joint or for each class, but not both")]
    JointPerClass,
    /// The species of a panel is calibrated, and one of its drugs is not.
    #[error("only some of the panel's targets are calibrated")]
    PartlyCalibrated,
    /// Tables of answers cannot be set against each other, for this reason.
    #[error("the tables cannot be compared: {0}")]
    Incomparable(String),
    /// A rank has another's name, or that of an answer with no taxon.
    #[error("a rank cannot be called {0:?}: each needs a name of its own, other than \"none\"")]
    RankName(String),
    /// A taxonomy is not a tree.
    #[error("{child:?} has the {rank} {first:?} and also {second:?}; correct one of them")]
    TwoParents {
        /// The class or taxon.
        child: String,
        /// The rank above it.
        rank: String,
        /// One of its parents.
        first: String,
        /// Another.
        second: String,
    },
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;
