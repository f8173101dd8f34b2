//! Lists the files that may be spectra, and names them, before any is parsed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use ferulic_tables::Encoding;
use walkdir::WalkDir;

use super::archive::{Archive, File};
use super::biotyper::Biotyper;
use super::content;
use super::item::{Format, Item};
use super::names::{self, Role};
use super::stray::Stray;
use crate::error::{Error, Result};
use crate::formats::bruker::Acquisition;
use crate::formats::{Refusal, unread};
use crate::limits;
use crate::read::identity::{Identity, file_name};
use crate::read::options::ReadOptions;

#[derive(Default)]
pub(super) struct Catalogue {
    pub items: Vec<Item>,
    pub archives: Vec<Archive>,
    pub passed_over: Vec<Stray>,
    pub encoding: Encoding,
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
        catalogue.encoding = options.encoding;
        catalogue.fold_d_folders();
        catalogue.mark_collisions();
        for item in catalogue.items.iter().filter(|item| item.is_bruker()) {
            catalogue.biotyper.count(&item.source);
        }
        Ok(catalogue)
    }

    pub fn identity(&self, item: &Item) -> Identity {
        let mut identity = item.identity();
        if item.is_bruker() {
            self.biotyper.identify(&mut identity);
        }
        identity
    }

    /// Takes out items that have proved to give no row, so that they change no other's id.
    pub fn remove(&mut self, strays: Vec<Stray>) {
        let paths: HashSet<_> = strays.iter().map(|stray| &stray.path).collect();
        self.items.retain(|item| !paths.contains(&item.source));
        self.passed_over.extend(strays);
        self.mark_collisions();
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
            } else if role == Role::Workbook {
                // One that is named, and holds a table, never comes here.
                item.format = Format::Workbook;
                self.items.push(item);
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
    fn add_archive(&mut self, packed: &Item, role: Role, in_folder: bool) -> Result<(), String> {
        let (index, start, strays) = (
            self.archives.len(),
            self.items.len(),
            self.passed_over.len(),
        );
        let stem = names::without_extension(&packed.relative);
        let mut archive = Archive::new(packed.source.clone(), role);
        let mut is_explored = false;
        loop {
            let mut parameters = Parameters::new();
            let mut add = |file: File| {
                let relative = match in_folder {
                    true => format!("{stem}/{}", file.relative),
                    false => file.relative.to_owned(),
                };
                let item = Item::new(
                    packed.source.join(file.path),
                    relative,
                    Some((index, file.position)),
                );
                self.add_file(
                    item,
                    names::role(file.relative),
                    Some(file.content),
                    &mut parameters,
                );
                ControlFlow::Continue(())
            };
            let is_listed = match is_explored {
                false => archive.explore(&mut add),
                true => archive.visit(&mut add).map(|()| true),
            };
            if let Ok(true) = is_listed {
                self.pair(start, Some(index), parameters);
                self.archives.push(archive);
                return Ok(());
            }
            self.items.truncate(start);
            self.passed_over.truncate(strays);
            is_listed.map_err(|error| format!("the archive cannot be read: {error}"))?;
            is_explored = true;
        }
    }

    fn add_file(
        &mut self,
        mut item: Item,
        role: Role,
        packed: Option<Result<&mut dyn Read, String>>,
        parameters: &mut Parameters,
    ) {
        let missing = packed
            .as_ref()
            .and_then(|content| content.as_ref().err().cloned());
        let mut bytes = Vec::new();
        let load = || match packed {
            Some(content) => content::load(content?, limits::METADATA_BYTES, &mut bytes),
            None => content::load_file(&item.source, limits::METADATA_BYTES, &mut bytes),
        };
        item.format = match role {
            Role::Companion => return,
            Role::Array | Role::Workbook => return self.refuse(item, Refusal::Table),
            Role::Unread(format) => return self.refuse(item, Refusal::Unread(format)),
            Role::Other => return self.pass_over(item, "not a spectrum"),
            // It may be a link to a folder.
            Role::Unknown if let Some(reason) = &missing => return self.pass_over(item, reason),
            Role::Text | Role::Xml | Role::Mgf if let Some(reason) = missing => {
                Format::Broken(reason)
            }
            Role::Zip | Role::Tar => {
                Format::Broken("it is a link to an archive; unpack the outer one".into())
            }
            Role::SpotInfo | Role::RunInfo => {
                let added = load().and_then(|()| self.biotyper.add(&item.source, role, &bytes));
                return added.unwrap_or_else(|reason| self.pass_over(item, &reason));
            }
            Role::Parameters => {
                item.format = match item.member {
                    None => Format::Bruker(file_name(&item.relative).into()),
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
            Role::Mgf => Format::Mgf,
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
        self.refuse(item, Refusal::Foreign(reason.into()));
    }

    fn refuse(&mut self, item: Item, refusal: Refusal) {
        self.passed_over.push(Stray::new(item.source, refusal));
    }

    /// Names each Bruker `.d` folder once, in place of the many files in it.
    fn fold_d_folders(&mut self) {
        let is_d = |folder: &&Path| {
            folder
                .extension()
                .is_some_and(|last| last.eq_ignore_ascii_case("d"))
        };
        let marked = self
            .passed_over
            .iter()
            .filter(|stray| stray.reason == unread::BRUKER_D);
        let folders = marked.filter_map(|stray| Some(stray.path.parent().filter(is_d)?.to_owned()));
        let folders: BTreeSet<PathBuf> = folders.collect();
        if folders.is_empty() {
            return;
        }
        let is_outside = |path: &Path| !path.ancestors().any(|folder| folders.contains(folder));
        // A converter may have left its mzML in the folder.
        self.items
            .retain(|item| matches!(item.format, Format::Xml) || is_outside(&item.source));
        self.passed_over.retain(|stray| is_outside(&stray.path));
        let strays = folders
            .into_iter()
            .map(|folder| Stray::new(folder, Refusal::Unread(unread::BRUKER_D)));
        self.passed_over.extend(strays);
    }

    fn mark_collisions(&mut self) {
        let ids: Vec<_> = self.items.iter().map(Item::plain_id).collect();
        let mut counts = HashMap::with_capacity(ids.len());
        for id in &ids {
            *counts.entry(id).or_insert(0) += 1;
        }
        for (item, id) in self.items.iter_mut().zip(&ids) {
            item.collides = counts[id] > 1;
        }
    }
}
