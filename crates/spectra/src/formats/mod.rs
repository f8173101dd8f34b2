//! Parsers of single files. They know nothing of folders, ids or recipes.

pub(crate) mod bruker;
mod entry;
pub(crate) mod mgf;
mod points;
mod refusal;
pub(crate) mod spot;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod unread;
pub(crate) mod workbook;
pub(crate) mod xml;

pub(crate) use entry::Entry;
pub(crate) use points::{Points, Remarks};
pub(crate) use refusal::Refusal;
