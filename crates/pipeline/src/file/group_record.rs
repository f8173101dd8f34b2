//! The record of a model's training groups. It lies beside the model, and stays with its owner.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::container::{Arrays, Fault, Writer};
use crate::seen::Seen;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata {
    /// The fingerprint of the model file that it belongs to.
    fingerprint: Option<String>,
    /// Whether the model was fine-tuned from one whose record was not at hand.
    lacks_groups: bool,
}

pub(super) fn path_beside(model: &Path) -> PathBuf {
    model.with_added_extension("groups")
}

pub(super) fn write(path: &Path, seen: &Seen, fingerprint: Option<String>) -> Result<(), Fault> {
    let mut record = Writer::default();
    record.list("groups".into(), &seen.groups);
    let bytes = record.finish(&Metadata {
        fingerprint,
        lacks_groups: seen.lacks_groups,
    })?;
    // Only its owner can read a temporary file, and it stays so.
    let mut file = tempfile::Builder::new()
        .prefix(".ferulic-")
        .suffix(".part")
        .tempfile_in(path.with_file_name("."))?;
    file.write_all(&bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map_err(io::Error::from)?;
    Ok(())
}

/// Leaves `seen` as it is unless the record is whole, and is that model's.
pub(super) fn read(path: &Path, seen: &mut Seen, fingerprint: Option<String>) {
    let open = || -> Result<(Metadata, Vec<u64>), Fault> {
        let bytes = std::fs::read(path)?;
        let (header, arrays) = Arrays::open(&bytes)?;
        Ok((header.metadata()?, arrays.list("groups")?))
    };
    if let Some((metadata, groups)) = open()
        .ok()
        .filter(|(metadata, _)| metadata.fingerprint == fingerprint)
    {
        (seen.groups, seen.lacks_groups) = (groups, metadata.lacks_groups);
    }
}
