//! Doubts about a spectrum that do not stop it being read.

use std::fmt;

use crate::preprocessing::{NoSignal, PreprocessingWarning};

/// A doubt about one spectrum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// A few points were NaN or infinite, and were left out.
    MissingPoints {
        /// How many.
        missing: usize,
        /// The points in the file.
        all: usize,
        /// The place of the first, counted from 1.
        first: usize,
    },
    /// A Bruker `fid` is a little shorter than its `acqu` declares.
    ShortFid {
        /// The points in the `fid`.
        found: usize,
        /// The points that `acqu` declares.
        declared: usize,
    },
    /// This line stands before the first point of a text spectrum, and looks like a point itself.
    TakenForHeading(String),
    /// A text spectrum has several columns of intensity.
    SeveralIntensities,
    /// A text spectrum has no header, and its numbers show that intensity comes before m/z.
    SwappedColumns,
    /// An earlier spectrum of the same file has this name too, so a sheet cannot tell them apart by it.
    RepeatedName(String),
    /// A profile has no baseline and an area of 1, and nothing says how it came by them.
    SeemsPreprocessed,
    /// A table's row has an empty id.
    NoId {
        /// Its line in the file.
        line: u64,
    },
    /// A table's row is called `total`, `mean` or the like.
    SummaryRow,
    /// Why a spectrum that has points has no features.
    NoSignal(NoSignal),
    /// A doubt about its features.
    Preprocessing(PreprocessingWarning),
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingPoints {
                missing,
                all,
                first,
            } => write!(
                f,
                "{missing} of {all} points are NaN or infinite, first point {first}; they were left out"
            ),
            Self::ShortFid { found, declared } => write!(
                f,
                "fid holds {found} of the {declared} points that acqu declares"
            ),
            Self::TakenForHeading(line) => write!(f, "the line {line:?} was taken for a heading"),
            Self::SeveralIntensities => {
                f.write_str("only the first of its columns of intensity was read")
            }
            Self::SwappedColumns => f.write_str(
                "its second column was taken for m/z, and its first for intensity; a header would settle it",
            ),
            Self::RepeatedName(name) => {
                write!(f, "an earlier spectrum of the file is also called {name:?}")
            }
            Self::SeemsPreprocessed => f.write_str(
                "it seems to be preprocessed already, so its features differ from the raw spectrum's",
            ),
            Self::NoId { line } => write!(f, "line {line} has no id, so its row number is used"),
            Self::SummaryRow => {
                f.write_str("it is read as a spectrum; remove it if it sums up the others")
            }
            Self::NoSignal(why) => why.fmt(f),
            Self::Preprocessing(doubt) => doubt.fmt(f),
        }
    }
}
