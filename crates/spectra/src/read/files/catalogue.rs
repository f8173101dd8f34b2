//! Lists the files that may be spectra, and names them, before any is parsed.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::biotyper::Biotyper;
use super::names::{self, Role};
use super::{PassedOver, TABLE, archive, content};
use crate::formats::bruker::Acquisition;
use crate::{Error, Identity, ReadOptions, Result, limits};

/// A file that may hold spectra.
pub(super) struct Item {
    pub source: PathBuf,
    /// Its `/`-separated path below the folder or archive given.
    pub relative: String,
    /// The archive that holds it, as an index of `Catalogue::archives`, and its position there.
    pub member: Option<(usize, usize)>,
    pub format: Format,
    /// Another item would have the same id.
    collides: bool,
}

#[derive(Clone)]
pub(super) enum Format {
    /// A `fid`, with the name of the parameter file beside it.
    Bruker(String),
    /// A `fid` in an archive, where its parameters may have gone by.
    PackedBruker(Box<Acquisition>),
    Text,
    Xml,
    Unknown,
    /// Known to be damaged, for this reason.
    Broken(String),
}

#[derive(Default)]
pub(super) struct Catalogue {
    pub items: Vec<Item>,
    pub archives: Vec<(PathBuf, Role)>,
    pub passed_over: Vec<PassedOver>,
    /// The whole input is one plain file: if that is not a spectrum, there is no batch to finish.
    pub is_one_file: bool,
    biotyper: Biotyper,
}

/// The parameter files met so far, by folder: each as an item, in case it has no `fid`.
type Parameters = HashMap<PathBuf, Item>;

impl Catalogue {
    pub fn new(paths: &[&Path], options: &ReadOptions) -> Result<Self> {
        let (mut catalogue, mut seen) = (Self::default(), HashSet::new());
        for &path in paths {
            if seen.insert(
                path.canonicalize()
                    .map_err(|cause| Error::io(path, cause))?,
            ) {
                catalogue.add_root(path, options, paths.len() == 1)?;
            }
        }
        catalogue.is_one_file =
            matches!(paths, [path] if path.is_file()) && catalogue.archives.is_empty();
        catalogue.mark_collisions();
        Ok(catalogue)
    }

    pub fn identity(&self, item: &Item) -> Identity {
        let plain = item.plain_id();
        let mut identity = Identity {
            source: item.source.clone(),
            ..Identity::default()
        };
        let aliases = match item.is_bruker() {
            true => {
                self.biotyper.identify(&mut identity);
                let sample = sample_folder(&plain);
                [&plain, &item.relative, sample, names::file_name(sample)]
            }
            false => {
                let name = names::file_name(&item.relative);
                [&plain, &item.relative, name, names::file_name(&plain)]
            }
        };
        identity.id = if item.collides {
            item.full_id()
        } else {
            plain.clone()
        };
        identity.aliases.extend(aliases.map(String::from));
        let mut seen = HashSet::from([identity.id.clone(), String::new()]);
        identity.aliases.retain(|alias| seen.insert(alias.clone()));
        identity
    }

    fn add_root(&mut self, root: &Path, options: &ReadOptions, alone: bool) -> Result<()> {
        let (start, mut parameters) = (self.items.len(), Parameters::new());
        let is_folder = root.is_dir();
        let walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()))
        {
            let (path, fault) = match &entry {
                Ok(entry) if !entry.file_type().is_file() => continue,
                Ok(entry) => (entry.path(), None),
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => (error.path().unwrap_or(root), error.io_error()),
            };
            let base = if is_folder {
                root
            } else {
                root.parent().unwrap_or(root)
            };
            let relative = names::slashed(path.strip_prefix(base).unwrap_or(path));
            let mut item = Item::new(path.to_owned(), relative, None);
            let role = names::role(&item.relative);
            if let Some(fault) = fault {
                item.format = Format::Broken(fault.to_string());
                self.items.push(item);
            } else if options.excludes(path) {
                self.pass_over(item, "it was given as another input or an output");
            } else if matches!(role, Role::Zip | Role::Tar) {
                match self.add_archive(&item, role, is_folder) {
                    Err(fault) if alone && !is_folder => return Err(Error::input(path, fault)),
                    Err(fault) => self.items.push(Item {
                        format: Format::Broken(fault),
                        ..item
                    }),
                    Ok(()) => {}
                }
            } else if is_folder {
                self.add_file(item, role, None, &mut parameters);
            } else if role != Role::Parameters {
                // A file that is named is worth a look, whatever its extension.
                let role = if role == Role::Other {
                    Role::Unknown
                } else {
                    role
                };
                self.add_file(item, role, None, &mut parameters);
                if role == Role::Fid {
                    self.find_parameters(path, &mut parameters);
                }
            } else {
                self.pass_over(item, "Bruker parameters; name the fid or its folder");
            }
        }
        if self.pair(start, None, parameters) {
            self.biotyper.look_above(root);
        }
        Ok(())
    }

    fn find_parameters(&mut self, fid: &Path, parameters: &mut Parameters) {
        for name in ["acqu", "acqus", "ACQU", "ACQUS", "acqu.gz", "acqus.gz"] {
            let item = Item::new(fid.with_file_name(name), name.into(), None);
            if item.source.is_file() {
                self.add_file(item, Role::Parameters, None, parameters);
            }
        }
    }

    /// Adds all of an archive or, since any of a damaged one may be wrong, nothing.
    fn add_archive(&mut self, archive: &Item, role: Role, in_folder: bool) -> Result<(), String> {
        let (index, start) = (self.archives.len(), self.items.len());
        let (passed_over, mut parameters) = (self.passed_over.len(), Parameters::new());
        let stem = names::without_extension(&archive.relative);
        let outcome = archive::visit(&archive.source, role, &mut |member| {
            let relative = match in_folder {
                true => format!("{stem}/{}", member.relative),
                false => member.relative.to_owned(),
            };
            let source = archive.source.join(member.path);
            let item = Item::new(source, relative, Some((index, member.position)));
            self.add_file(
                item,
                names::role(member.relative),
                Some(member.content),
                &mut parameters,
            );
            ControlFlow::Continue(())
        });
        if let Err(error) = outcome {
            self.items.truncate(start);
            self.passed_over.truncate(passed_over);
            return Err(format!("the archive cannot be read: {error}"));
        }
        self.pair(start, Some(index), parameters);
        self.archives.push((archive.source.clone(), role));
        Ok(())
    }

    fn add_file(
        &mut self,
        mut item: Item,
        role: Role,
        packed: Option<&mut dyn Read>,
        parameters: &mut Parameters,
    ) {
        let mut bytes = Vec::new();
        let load = || match packed {
            Some(content) => content::load(content, limits::METADATA_BYTES, &mut bytes),
            None => content::load_file(&item.source, limits::METADATA_BYTES, &mut bytes),
        };
        item.format = match role {
            Role::Companion => return,
            Role::Table => return self.pass_over(item, TABLE),
            Role::Other | Role::Zip | Role::Tar => return self.pass_over(item, "not a spectrum"),
            Role::SpotInfo | Role::RunInfo => {
                let added = load().and_then(|()| self.biotyper.add(&item.source, role, &bytes));
                return added.unwrap_or_else(|reason| self.pass_over(item, &reason));
            }
            Role::Parameters => {
                item.format = match item.member {
                    None => Format::Bruker(names::file_name(&item.relative).into()),
                    Some(_) => load()
                        .and_then(|()| Acquisition::parse(&bytes))
                        .map_or_else(Format::Broken, |parsed| Format::PackedBruker(parsed.into())),
                };
                // `acqu` is preferred to `acqus`.
                let folder = item.source.with_file_name("");
                if parameters
                    .get(&folder)
                    .is_none_or(|known| item.relative < known.relative)
                {
                    parameters.insert(folder, item);
                }
                return;
            }
            Role::Fid => Format::Broken("there is no acqu beside it; copy the whole folder".into()),
            Role::Text => Format::Text,
            Role::Xml => Format::Xml,
            Role::Unknown => Format::Unknown,
        };
        self.items.push(item);
    }

    /// Gives each `fid` from `start` on its parameters, and says whether there was any.
    fn pair(&mut self, start: usize, archive: Option<usize>, mut parameters: Parameters) -> bool {
        let any = !parameters.is_empty();
        for item in &mut self.items[start..] {
            if item.member.map(|member| member.0) == archive
                && item.is_bruker()
                && let Some(found) = parameters.remove(&item.source.with_file_name(""))
            {
                item.format = found.format;
            }
        }
        let mut orphans: Vec<_> = parameters.into_values().collect();
        orphans.sort_by(|a, b| a.source.cmp(&b.source));
        let format = Format::Broken("there is no fid beside it; copy the whole folder".into());
        self.items.extend(orphans.into_iter().map(|item| Item {
            format: format.clone(),
            ..item
        }));
        any
    }

    fn pass_over(&mut self, item: Item, reason: &str) {
        self.passed_over.push((item.source, reason.into()));
    }

    fn mark_collisions(&mut self) {
        let ids: Vec<_> = self.items.iter().map(Item::plain_id).collect();
        let mut first = HashMap::with_capacity(ids.len());
        for (index, id) in ids.iter().enumerate() {
            if let Some(other) = first.insert(id, index) {
                self.items[index].collides = true;
                self.items[other].collides = true;
            }
        }
    }
}

impl Item {
    fn new(source: PathBuf, relative: String, member: Option<(usize, usize)>) -> Self {
        let format = Format::Unknown;
        Self {
            source,
            relative,
            member,
            format,
            collides: false,
        }
    }

    fn is_bruker(&self) -> bool {
        matches!(
            names::role(names::file_name(&self.relative)),
            Role::Fid | Role::Parameters
        )
    }

    fn plain_id(&self) -> String {
        match (self.is_bruker(), names::folder(&self.relative)) {
            (true, "") => self.full_id(),
            (true, folder) => folder.into(),
            (false, _) => names::without_extension(&self.relative).into(),
        }
    }

    /// The id from the path as it was typed, which no other file has.
    fn full_id(&self) -> String {
        let path = names::slashed(&self.source);
        match names::folder(&path) {
            _ if !self.is_bruker() => path,
            "" => ".".into(),
            folder => folder.into(),
        }
    }
}

/// The other names of a saved spectrum that its id still shows: its sample folder, or its file.
pub(in crate::read) fn aliases_of(id: &str) -> Vec<String> {
    let sample = sample_folder(id);
    [sample, names::file_name(sample)].map(String::from).into()
}

/// `a/b` for `a/b/0_A1/1/1SLin`, and for the older `a/b/0_A1_1SLin`.
fn sample_folder(folder: &str) -> &str {
    let is_spot = |path: &&str| {
        let (chip, spot) = names::file_name(path).split_once('_').unwrap_or_default();
        chip.parse::<u8>().is_ok() && spot.starts_with(|c: char| c.is_ascii_alphabetic())
    };
    let upwards = std::iter::successors(Some(folder), |path| Some(names::folder(path)));
    upwards.take(3).find(is_spot).map_or(folder, names::folder)
}
