//! Parsers of single files. They know nothing of folders, ids or recipes.

pub(crate) mod bruker;
mod number;
mod points;
pub(crate) mod text;
pub(crate) mod xml;

use std::io::Read;

pub(crate) use points::Points;

/// The formats that are read, for messages.
pub(crate) const FORMATS: &str = "Ferulic reads Bruker flex (fid with acqu), mzML, mzXML, \
    two-column text, peak lists, wide tables and .npy, and folders and archives of spectra";

/// Why a file gave no spectrum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// It is a spectrum, and something is wrong with it.
    Damaged(String),
    /// It is something else, described here.
    Foreign(String),
    /// It is a table of many columns, or a sheet.
    Table,
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Damaged(reason)
    }
}

/// Appends all of `reader` to `bytes`, unless that passes `limit` bytes.
pub(crate) fn read_within(
    reader: impl Read,
    limit: u64,
    bytes: &mut Vec<u8>,
) -> Result<(), String> {
    match reader.take(limit + 1).read_to_end(bytes) {
        Ok(count) if count as u64 > limit => Err(format!(
            "it is larger than the limit of {} MiB",
            limit >> 20
        )),
        Ok(_) => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}

/// The start of a user's text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut start: String = text.chars().take(40).collect();
    if start.len() < text.len() {
        start.push('…');
    }
    format!("{start:?}")
}
