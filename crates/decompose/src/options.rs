//! What the user says about the members, and about the ensemble.

use std::fmt;
use std::path::{Path, PathBuf};

use ferulic_tables::Encoding;
use serde::Serialize;

use crate::Kind;

/// The units of the entropies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Units {
    /// Divided by the logarithm of the number of labels, so from 0 to 1.
    #[default]
    Normalised,
    /// Logarithms to base 2.
    Bits,
    /// Natural logarithms.
    Nats,
}

impl Units {
    /// The nats in one unit.
    pub(crate) fn nats(self, labels: usize) -> f64 {
        match self {
            Self::Normalised => (labels as f64).ln(),
            Self::Bits => std::f64::consts::LN_2,
            Self::Nats => 1.0,
        }
    }
}

impl fmt::Display for Units {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Normalised => "normalised",
            Self::Bits => "bits",
            Self::Nats => "nats",
        })
    }
}

/// How to read one member, or every member of one array.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct MemberOptions {
    /// What its numbers are. Unless this is stated, they must look like probabilities.
    pub kind: Option<Kind>,
    /// Whether it has a row for each label and a column for each sample.
    pub transposed: bool,
    /// What the headings of its label columns start with.
    pub prefix: Option<String>,
    /// Its only column: the probability of the second of two classes, or for [`Kind::Labels`]
    /// the label.
    pub column: Option<String>,
    /// Its worksheet; by default one that is named for probabilities, else the first with a table.
    pub worksheet: Option<String>,
    /// Labels and their new names. Labels that get one name are merged; a later pair wins.
    pub label_map: Vec<(String, String)>,
}

/// A table that is one member, or a `.npy` array that is one member or several.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct MemberFile {
    /// Where it is.
    pub path: PathBuf,
    /// How to read it.
    pub options: MemberOptions,
}

impl MemberFile {
    /// A file of probabilities.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            options: MemberOptions::default(),
        }
    }

    /// Whether `name` is its path, or its file name with or without the extension.
    pub fn is_called(&self, name: &str) -> bool {
        self.path == Path::new(name)
            || self.path.file_name().is_some_and(|own| own == name)
            || self.stem() == name
    }

    fn unzipped(&self) -> PathBuf {
        if self.is_gzipped() {
            self.path.with_extension("")
        } else {
            self.path.clone()
        }
    }

    pub(crate) fn stem(&self) -> String {
        self.unzipped()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub(crate) fn is_gzipped(&self) -> bool {
        has_extension(&self.path, "gz")
    }

    pub(crate) fn is_array(&self) -> bool {
        has_extension(&self.unzipped(), "npy")
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// What was resampled to give each member its training data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Resampled {
    /// Every member saw the same data.
    Nothing,
    /// Single spectra or cells.
    Rows,
    /// Whole groups, such as donors or patients.
    Groups,
}

/// How the members were made, which their output cannot show. The summary records it.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Provenance {
    /// The type of model, in the user's words.
    pub model_type: Option<String>,
    /// The unit resampled.
    pub resampled: Option<Resampled>,
    /// The names of members whose fit did not converge.
    pub not_converged: Vec<String>,
    /// Pairs of a member's name and a class that its training data lacked.
    pub untrained_classes: Vec<(String, String)>,
}

/// How to combine the members.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// A relative weight for each member; equal by default. A weight of 0 leaves a member out.
    pub weights: Option<Vec<f64>>,
    /// The units of the entropies.
    pub units: Units,
    /// Names for columns that have none. Of a table with a header, the columns to read.
    pub classes: Option<Vec<String>>,
    /// The column of ids, where it is neither `id` nor the first.
    pub id_column: Option<String>,
    /// The column to summarise by, in a member or in the metadata.
    pub group_column: Option<String>,
    /// A sheet with a row for each sample. It joins by id; members without ids take its ids in
    /// row order.
    pub metadata: Option<PathBuf>,
    /// The encoding of text that has no byte-order mark.
    pub encoding: Encoding,
    /// Whether to keep just the ids that every member has, where otherwise all must agree.
    pub intersect: bool,
    /// Whether a label that a member lacks has probability 0, which itself creates disagreement.
    pub missing_as_zero: bool,
    /// How the members were made.
    pub provenance: Provenance,
}
