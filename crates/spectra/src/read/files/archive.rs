//! An archive as it would be once unpacked: the last copy of a file counts, and a link stands for
//! its target.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::PathBuf;

use super::budget::Budget;
use super::names::Role;
use super::walk::{self, Content, Member};
use crate::limits::{self, read_within};
use crate::read::identity::folder;

/// As in Linux.
const MOST_HOPS: usize = 40;

pub(super) struct Archive {
    path: PathBuf,
    kind: Role,
    /// By position, the members that do not stand for their own bytes.
    changes: HashMap<usize, Change>,
    /// By position, the members that are needed out of their turn.
    held: BTreeMap<usize, Result<Vec<u8>, String>>,
}

enum Change {
    /// It is a later copy, and is read in the place of the first.
    Skipped,
    /// It stands for the member at this position.
    Held(usize),
    /// It is a link to this path, which is no file of the archive.
    Dangling(String),
}

/// A file of the unpacked archive.
pub(super) struct File<'a, 'b> {
    /// The same in every visit.
    pub position: usize,
    /// As those of [`Member`].
    pub path: &'a str,
    pub relative: &'a str,
    /// Or why there is none.
    pub content: Result<&'b mut dyn Read, String>,
}

type Visitor<'a> = &'a mut dyn FnMut(File) -> ControlFlow<()>;

/// What the members with each path come to.
#[derive(Default)]
struct Listing {
    /// The position of the first of each path, and what the last holds.
    paths: HashMap<String, (usize, Holds)>,
    later_copies: Vec<usize>,
}

#[derive(Clone)]
enum Holds {
    Member(usize),
    Link(String),
}

impl Archive {
    pub fn new(path: PathBuf, kind: Role) -> Self {
        Self {
            path,
            kind,
            changes: HashMap::new(),
            held: BTreeMap::new(),
        }
    }

    /// The first visit, which takes every member for a plain file. `false` if that has proved
    /// wrong, and what the visitor saw must give way to a [`visit`](Self::visit).
    pub fn explore(&mut self, visitor: Visitor) -> io::Result<bool> {
        let mut listing = Listing::default();
        walk::visit(&self.path, self.kind, &mut |member| {
            listing.add(&member);
            self.show(member, visitor)
        })?;
        self.changes = listing.changes();
        self.hold()?;
        Ok(self.changes.is_empty())
    }

    /// Visits each file: a tar's in the order of their first copies, a zip's by name.
    pub fn visit(&self, visitor: Visitor) -> io::Result<()> {
        walk::visit(&self.path, self.kind, &mut |member| {
            self.show(member, visitor)
        })
    }

    fn show(&self, member: Member, visitor: Visitor) -> ControlFlow<()> {
        let mut held: &[u8];
        let content: Result<&mut dyn Read, _> = match (
            self.changes.get(&member.position),
            member.content,
        ) {
            (Some(Change::Held(position)), _) => match &self.held[position] {
                Ok(bytes) => {
                    held = bytes;
                    Ok(&mut held)
                }
                Err(reason) => Err(reason.clone()),
            },
            (Some(Change::Dangling(target)), _) => Err(format!(
                "it is a link to {target:?}, which is no file of the archive; pack the file itself"
            )),
            (None, Content::Bytes(bytes)) => Ok(bytes),
            (Some(Change::Skipped) | None, _) => return Continue(()),
        };
        visitor(File {
            position: member.position,
            path: member.path,
            relative: member.relative,
            content,
        })
    }

    /// Reads the members that others stand for, within the limits on memory and on expansion.
    fn hold(&mut self) -> io::Result<()> {
        let mut uses: HashMap<usize, u64> = HashMap::new();
        for change in self.changes.values() {
            if let Change::Held(position) = change {
                *uses.entry(*position).or_default() += 1;
            }
        }
        let too_many = || Err("the archive has too many links or updated files; unpack it".into());
        self.held = uses
            .keys()
            .map(|&position| (position, too_many()))
            .collect();
        if uses.is_empty() {
            return Ok(());
        }
        let (mut room, budget) = (
            limits::FILE_BYTES,
            Budget::for_size(self.path.metadata()?.len()),
        );
        walk::visit(&self.path, self.kind, &mut |member| {
            if let (Some(uses), Content::Bytes(content)) =
                (uses.remove(&member.position), member.content)
            {
                let mut bytes = Vec::new();
                let fits = read_within(content, room, &mut bytes).is_ok();
                budget.spend(uses * bytes.len() as u64);
                if !fits || budget.check().is_err() {
                    return Break(());
                }
                room -= bytes.len() as u64;
                self.held.insert(member.position, Ok(bytes));
            }
            if uses.is_empty() {
                Break(())
            } else {
                Continue(())
            }
        })
    }
}

impl Listing {
    fn add(&mut self, member: &Member) {
        let holds = match &member.content {
            Content::Bytes(_) => Holds::Member(member.position),
            Content::SoftLink(target) => Holds::Link(followed(member.path, target)),
            Content::HardLink(target) => match self.paths.get(target) {
                Some((_, holds)) => holds.clone(),
                None => Holds::Link(target.clone()),
            },
        };
        match self.paths.get_mut(member.path) {
            Some((_, last)) => {
                *last = holds;
                self.later_copies.push(member.position);
            }
            None => drop(
                self.paths
                    .insert(member.path.into(), (member.position, holds)),
            ),
        }
    }

    fn changes(&self) -> HashMap<usize, Change> {
        let change = |(first, holds): &(usize, Holds)| {
            let hops = std::iter::successors(Some(holds), |holds| match holds {
                Holds::Link(target) => Some(&self.paths.get(target)?.1),
                Holds::Member(_) => None,
            });
            match hops.take(MOST_HOPS).last()? {
                Holds::Member(position) if position == first => None,
                Holds::Member(position) => Some((*first, Change::Held(*position))),
                Holds::Link(target) => Some((*first, Change::Dangling(target.clone()))),
            }
        };
        let skipped = self
            .later_copies
            .iter()
            .map(|&position| (position, Change::Skipped));
        self.paths
            .values()
            .filter_map(change)
            .chain(skipped)
            .collect()
    }
}

/// The path in the archive that a link at `path` leads to. Nothing outside it is ever opened.
fn followed(path: &str, target: &str) -> String {
    if target.starts_with('/') {
        return target.into();
    }
    let mut parts = Vec::new();
    for part in folder(path).split('/').chain(target.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
