//! Files that give no row, and what the user is told of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ferulic_tables::{counted, name_some};

use crate::error::Error;
use crate::formats::Refusal;

const FORMATS: &str = "Ferulic reads Bruker flex (fid with acqu), mzML, mzXML, MGF, \
    two-column text, peak lists, wide tables and .npy, and folders and archives of spectra";
const TABLE: &str = "a table, a sheet or a workbook, which is read only when named by itself";
/// The reasons in the error of an input without spectra.
const REASONS_SHOWN: usize = 3;

/// A file that is passed over.
pub(in crate::read) struct Stray {
    pub path: PathBuf,
    pub reason: String,
    /// It is in a known format that is not read, and so may well hold spectra.
    is_unread: bool,
}

impl Stray {
    pub(super) fn new(path: PathBuf, refusal: Refusal) -> Self {
        let is_unread = matches!(refusal, Refusal::Unread(_));
        let reason = match refusal {
            Refusal::Damaged(reason) | Refusal::Foreign(reason) => reason,
            Refusal::Unread(format) => format.into(),
            Refusal::Table => TABLE.into(),
        };
        Self {
            path,
            reason,
            is_unread,
        }
    }

    fn name(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }
}

/// One note for each format that is not read, and one for all other files.
pub(super) fn notes(strays: &[Stray]) -> Vec<String> {
    let (unread, others): (Vec<_>, Vec<_>) = strays.iter().partition(|stray| stray.is_unread);
    let mut notes: Vec<_> = by_reason(unread)
        .map(|line| format!("passed over {line}"))
        .collect();
    if !others.is_empty() {
        let count = counted(
            others.len(),
            "file that is not a spectrum",
            "files that are not spectra",
        );
        let names = name_some(others.iter().map(|stray| stray.name()));
        notes.push(format!("passed over {count}: {names}"));
    }
    notes
}

pub(super) fn no_spectra(paths: &[&Path], strays: &[Stray]) -> Error {
    let (unread, others): (Vec<_>, Vec<_>) = strays.iter().partition(|stray| stray.is_unread);
    let given = name_some(paths.iter().map(|path| path.to_string_lossy()));
    let reasons = by_reason(unread)
        .chain(by_reason(others))
        .take(REASONS_SHOWN);
    let parts: Vec<_> = [given].into_iter().chain(reasons).collect();
    Error::NoSpectra(format!("{}. {FORMATS}", parts.join("; ")))
}

fn by_reason(strays: Vec<&Stray>) -> impl Iterator<Item = String> {
    let mut names: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for stray in strays {
        names.entry(&stray.reason).or_default().push(stray.name());
    }
    names
        .into_iter()
        .map(|(reason, names)| format!("{}: {reason}", name_some(names)))
}
