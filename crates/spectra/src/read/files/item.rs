//! A file that may hold spectra, and the names that its path gives it.

use std::path::PathBuf;

use super::names::{self, Role};
use crate::formats::bruker::Acquisition;
use crate::formats::spot;
use crate::read::identity::{Identity, file_name, folder, sample_folder};

#[derive(Clone)]
pub(super) struct Item {
    pub source: PathBuf,
    /// Its `/`-separated path below the folder or archive given.
    pub relative: String,
    /// The archive that holds it, as an index of `Catalogue::archives`, and its position there.
    pub member: Option<(usize, usize)>,
    pub format: Format,
    /// Another item would have the same id.
    pub collides: bool,
}

#[derive(Clone)]
pub(super) enum Format {
    /// A `fid`, with the name of the parameter file beside it.
    Bruker(String),
    /// A `fid` in an archive, where its parameters may have gone by.
    PackedBruker(Box<Acquisition>),
    Text,
    Xml,
    Mgf,
    Workbook,
    Unknown,
    /// Known to be damaged, for this reason.
    Broken(String),
}

impl Item {
    pub fn new(source: PathBuf, relative: String, member: Option<(usize, usize)>) -> Self {
        Self {
            source,
            relative,
            member,
            format: Format::Unknown,
            collides: false,
        }
    }

    pub fn is_bruker(&self) -> bool {
        matches!(
            names::role(file_name(&self.relative)),
            Role::Fid | Role::Parameters
        )
    }

    /// Whether it may prove to be several spectra, each with an id of its own.
    pub fn may_hold_several(&self) -> bool {
        matches!(
            self.format,
            Format::Xml | Format::Mgf | Format::Workbook | Format::Unknown
        )
    }

    pub fn identity(&self) -> Identity {
        let plain = self.plain_id();
        let mut identity = Identity {
            id: if self.collides {
                self.full_id()
            } else {
                plain.clone()
            },
            source: self.source.clone(),
            ..Identity::default()
        };
        identity.add_aliases([&self.relative, &plain]);
        if self.is_bruker() {
            let sample = sample_folder(&plain);
            identity.add_aliases([sample, file_name(sample)]);
            identity.position = spot::in_path(&self.source.to_string_lossy());
        } else {
            let (name, stem) = (file_name(&self.relative), file_name(&plain));
            identity.add_aliases([name, stem]);
            // One letter is a genus, as in `E.coli`.
            let shorter = names::without_possible_extension(stem);
            identity.add_aliases((name == stem && shorter.len() > 1).then_some(shorter));
        }
        identity
    }

    pub fn plain_id(&self) -> String {
        match (self.is_bruker(), folder(&self.relative)) {
            (true, "") => self.full_id(),
            (true, folder) => folder.into(),
            (false, _) => names::without_extension(&self.relative).into(),
        }
    }

    /// The id from the path as it was typed, which no other file has.
    fn full_id(&self) -> String {
        let path = names::slashed(&self.source);
        match folder(&path) {
            _ if !self.is_bruker() => path,
            "" => ".".into(),
            folder => folder.into(),
        }
    }
}
