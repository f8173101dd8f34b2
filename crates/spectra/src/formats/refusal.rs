//! Why a file gave no spectrum.

/// Why a file gave no spectrum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    /// It is a spectrum, and something is wrong with it.
    Damaged(String),
    /// It is something else, described here.
    Foreign(String),
    /// It is in a known format that is not read: its name and the remedy.
    Unread(&'static str),
    /// It is a table of many columns, or a sheet.
    Table,
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Damaged(reason)
    }
}

pub(super) const FRAGMENTS: &str =
    "it is a fragment (MS/MS) spectrum, not one of whole ions; leave it out";

/// The start of a user's text, short enough to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    let mut start: String = text.chars().take(40).collect();
    if start.len() < text.len() {
        start.push('…');
    }
    format!("{start:?}")
}
