//! Visits the members of zip and tar archives, and of archives inside them, without unpacking.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use super::budget::Budget;
use super::content::{expanded, load};
use super::names::{Role, role, without_extension};
use crate::limits;

/// A file or a link in an archive.
pub(super) struct Member<'a, 'b> {
    /// Its place among all the members visited.
    pub position: usize,
    /// Its path from the outermost archive, through any inner ones.
    pub path: &'a str,
    /// The same, with inner archives standing as folders, without their extensions.
    pub relative: &'a str,
    pub content: Content<'b>,
}

pub(super) enum Content<'a> {
    Bytes(&'a mut dyn Read),
    /// Another name for the member with this path, as it is at this point of the archive.
    HardLink(String),
    /// A symbolic link to this path, from the link's folder.
    SoftLink(String),
}

type Visitor<'a> = &'a mut dyn FnMut(Member) -> ControlFlow<()>;

/// Visits every member: a tar's in stored order, a zip's by name.
pub(super) fn visit(path: &Path, kind: Role, visitor: Visitor) -> io::Result<()> {
    let file = File::open(path)?;
    let budget = Budget::for_size(file.metadata()?.len());
    let mut walk = Walk {
        visitor,
        budget: &budget,
        position: 0,
        stopped: false,
    };
    match kind {
        Role::Zip => walk.zip(BufReader::new(file), &Prefix::default()),
        _ => walk.tar(&mut &file, &Prefix::default()),
    }
}

#[derive(Default)]
struct Prefix {
    path: String,
    relative: String,
    depth: usize,
}

struct Walk<'a, 'b> {
    visitor: Visitor<'a>,
    budget: &'b Budget,
    position: usize,
    stopped: bool,
}

impl Walk<'_, '_> {
    fn zip(&mut self, reader: impl Read + Seek, prefix: &Prefix) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(reader)?;
        let mut names = Vec::new();
        for (index, name) in archive.file_names().enumerate() {
            names.push((name?.replace('\\', "/"), index));
        }
        names.sort_by(|a, b| a.0.split('/').cmp(b.0.split('/')));
        for (name, index) in names.iter().filter(|(name, _)| !name.ends_with('/')) {
            let member = archive.by_index(*index)?;
            if member.is_symlink() {
                let target = io::read_to_string(member.take(limits::PATH_BYTES as u64))?;
                self.member(name, Content::SoftLink(target), prefix)?;
            } else if member.is_file() {
                self.member(name, Content::Bytes(&mut self.budget.meter(member)), prefix)?;
            }
            if self.stopped {
                break;
            }
        }
        Ok(())
    }

    fn tar(&mut self, reader: &mut dyn Read, prefix: &Prefix) -> io::Result<()> {
        let mut archive = tar::Archive::new(self.budget.meter(expanded(reader)?));
        for entry in archive.entries()? {
            let mut entry = entry?;
            let (name, kind) = (entry.path_bytes(), entry.header().entry_type());
            let name = String::from_utf8_lossy(&name).into_owned();
            if kind.is_file() {
                self.member(&name, Content::Bytes(&mut entry), prefix)?;
            } else if kind.is_gnu_sparse() {
                // Its holes expand without taking anything from the stream.
                self.member(
                    &name,
                    Content::Bytes(&mut self.budget.meter(&mut entry)),
                    prefix,
                )?;
            } else if kind.is_hard_link() || kind.is_symlink() {
                let target = entry.link_name_bytes().unwrap_or_default();
                let target =
                    String::from_utf8_lossy(&target[..target.len().min(limits::PATH_BYTES)]);
                let link = match kind.is_symlink() {
                    true => Content::SoftLink(target.into()),
                    false => Content::HardLink(prefix.path.clone() + unrooted(&target)),
                };
                self.member(&name, link, prefix)?;
            }
            if self.stopped {
                return Ok(());
            }
        }
        // Gzip's checksum comes after tar's last block.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop)
    }

    fn member(&mut self, name: &str, content: Content, prefix: &Prefix) -> io::Result<()> {
        let refuse = |problem: String| Err(io::Error::other(problem + "; unpack it"));
        let name = unrooted(name);
        if name.len() > limits::PATH_BYTES {
            return refuse(format!(
                "a name passes the limit of {} bytes",
                limits::PATH_BYTES
            ));
        }
        let (path, relative) = (prefix.path.clone() + name, prefix.relative.clone() + name);
        let kind = role(name);
        let content = match content {
            Content::Bytes(inner) if matches!(kind, Role::Zip | Role::Tar) => inner,
            content => {
                let position = self.position;
                if position == limits::ARCHIVE_MEMBERS {
                    return refuse(format!("it has more than the limit of {position} members"));
                }
                self.position += 1;
                let member = Member {
                    position,
                    path: &path,
                    relative: &relative,
                    content,
                };
                self.stopped = (self.visitor)(member).is_break();
                return self.budget.check();
            }
        };
        let depth = prefix.depth + 1;
        if depth == limits::ARCHIVE_DEPTH {
            return refuse(format!("archives nest deeper than the limit of {depth}"));
        }
        let relative = format!("{}/", without_extension(&relative));
        let inner = Prefix {
            path: path + "/",
            relative,
            depth,
        };
        let outcome = if kind == Role::Tar {
            self.tar(content, &inner)
        } else {
            // A zip is read from its end, so an inner one must be held whole.
            let mut bytes = Vec::new();
            let loaded = load(content, limits::FILE_BYTES, &mut bytes).or_else(refuse);
            loaded.and_then(|()| self.zip(Cursor::new(bytes), &inner))
        };
        outcome.map_err(|error| io::Error::other(format!("{name}: {error}")))
    }
}

fn unrooted(name: &str) -> &str {
    name.trim_start_matches("./").trim_start_matches('/')
}
