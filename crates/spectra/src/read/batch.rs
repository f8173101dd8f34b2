//! What a [`Reader`](crate::Reader) yields.

use std::fmt;

use ndarray::Array2;

use super::identity::Identity;
use crate::preprocessing::Prepared;
use crate::warning::Warning;

/// Whether a row has features and, if not, why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has features.
    Ok,
    /// It could not be read, for this reason.
    Damaged(String),
    /// It was read, and is empty or all zeros.
    NoSignal,
    /// It belongs to a species that the model was not trained for.
    NotApplicable,
}

impl Status {
    /// The `status` field of an output row: `ok`, `damaged`, `no signal` or `not applicable`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Damaged(_) => "damaged",
            Self::NoSignal => "no signal",
            Self::NotApplicable => "not applicable",
        }
    }

    /// Whether the row has features.
    pub fn is_ok(&self) -> bool {
        *self == Self::Ok
    }
}

/// The name, and for a damaged spectrum the reason.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(reason) => write!(f, "damaged: {reason}"),
            other => f.write_str(other.name()),
        }
    }
}

/// Everything about one spectrum but its features.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// Which spectrum it is.
    pub identity: Identity,
    /// Whether it has features.
    pub status: Status,
    /// A table's other cells, in the order of [`Reader::text_columns`](crate::Reader::text_columns).
    pub text: Vec<String>,
    /// Doubts that did not stop it being used.
    pub warnings: Vec<Warning>,
    /// The spectrum before alignment, where [`Selection`](super::Selection) asks for it.
    pub(crate) prepared: Option<Prepared>,
}

impl Row {
    /// With no text and no warnings.
    pub fn new(identity: Identity, status: Status) -> Self {
        Self {
            identity,
            status,
            text: Vec::new(),
            warnings: Vec::new(),
            prepared: None,
        }
    }

    /// Lines for standard error, each naming the file: why the row is unusable, and its warnings.
    pub fn messages(&self) -> impl Iterator<Item = String> {
        let status = (!self.status.is_ok()).then(|| self.status.to_string());
        let Identity { id, source, .. } = &self.identity;
        let lines = status
            .into_iter()
            .chain(self.warnings.iter().map(Warning::to_string));
        lines.map(move |line| format!("{} (id {id}): {line}", source.display()))
    }
}

/// Consecutive spectra.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// Every spectrum, usable or not, in the order of the input.
    pub rows: Vec<Row>,
    /// `[usable rows, width]`: one row for each of `rows` whose status is `Ok`, in order.
    pub features: Array2<f32>,
}

impl Batch {
    /// Gathers rows, each with its features: `width` values if it is usable, else none.
    pub(super) fn gather(parts: Vec<(Row, Vec<f32>)>, width: usize) -> Self {
        let mut values = Vec::with_capacity(parts.iter().map(|part| part.1.len()).sum());
        let mut rows = Vec::with_capacity(parts.len());
        for (row, features) in parts {
            values.extend_from_slice(&features);
            rows.push(row);
        }
        Self::new(rows, values, width)
    }

    pub(super) fn new(rows: Vec<Row>, values: Vec<f32>, width: usize) -> Self {
        let usable = rows.iter().filter(|row| row.status.is_ok()).count();
        let features = Array2::from_shape_vec((usable, width), values)
            .expect("every usable row has the space's width");
        Self { rows, features }
    }
}
