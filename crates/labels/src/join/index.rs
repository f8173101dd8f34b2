//! Finds the rows of a sheet that name a spectrum.

use std::cell::OnceCell;
use std::collections::HashMap;

use ferulic_spectra::Identity;
use ferulic_tables::is_missing;
use regex::Regex;

use super::names::{
    Location, loosen, names, recurs_on_every_plate, slashed, tails, without_ending,
};

type Rows = HashMap<String, Vec<usize>>;

/// Rows by their id.
#[derive(Default)]
pub(super) struct Index {
    exact: Rows,
    /// By [`loosen`]ed id, for names that are not in the sheet to the letter.
    loose: OnceCell<Rows>,
    /// As `loose`, without a file's ending, and with less and less of the folder that all of the
    /// sheet's paths start with. Beyond that folder they differ, so all of the rest has to match.
    moved: OnceCell<Rows>,
    /// The tests of one isolate are all its own, however its id is typed in each.
    is_long: bool,
    pattern: Option<Regex>,
}

/// The rows that one of a spectrum's names leads to.
pub(super) struct Hit<'a> {
    pub name: String,
    pub rows: &'a [usize],
}

impl Index {
    pub fn new(ids: &[String], pattern: Option<Regex>, is_long: bool) -> Self {
        let mut index = Self {
            pattern,
            is_long,
            ..Self::default()
        };
        for (row, id) in ids.iter().enumerate().filter(|(_, id)| !id.is_empty()) {
            match index.exact.get_mut(id) {
                Some(rows) => rows.push(row),
                None => drop(index.exact.insert(id.clone(), vec![row])),
            }
        }
        index
    }

    fn loose(&self) -> &Rows {
        let pairs = self.exact.iter().map(|(id, rows)| (loosen(id), rows));
        self.loose.get_or_init(|| merged(pairs))
    }

    fn moved(&self) -> &Rows {
        self.moved.get_or_init(|| {
            let common = common_folder(self.loose().keys().filter(|id| id.contains('/'))).len();
            merged(self.loose().iter().flat_map(|(id, rows)| {
                let bare = without_ending(id);
                let tails = tails(bare).filter(move |tail| bare.len() - tail.len() <= common);
                tails.map(move |tail| (loosen(tail), rows))
            }))
        })
    }

    pub fn has_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    /// Each set of rows that share an id.
    pub fn duplicates(&self) -> Vec<&[usize]> {
        let all = match self.is_long {
            true => self.loose(),
            false => &self.exact,
        };
        let repeated = (all.iter()).filter(|(id, rows)| rows.len() > 1 && !is_missing(id));
        let mut sets: Vec<&[usize]> = repeated.map(|(_, rows)| rows.as_slice()).collect();
        sets.sort_unstable();
        sets
    }

    /// The full id, if the sheet has it, settles the matter. Otherwise every name counts.
    pub fn find(&self, identity: &Identity) -> Vec<Hit<'_>> {
        let hit = |name: String| {
            let exact = self.exact.get(&name).filter(|_| !self.is_long);
            let rows = exact.or_else(|| self.loose().get(&loosen(&name)))?;
            Some(Hit { name, rows })
        };
        if self.pattern.is_none()
            && let Some(full) = hit(identity.id.clone())
        {
            return vec![full];
        }
        let hits: Vec<Hit> = self.names(identity).into_iter().filter_map(hit).collect();
        match hits.is_empty() && self.pattern.is_none() {
            true => self.find_moved(identity),
            false => hits,
        }
    }

    /// For a sheet whose paths were written where the files lay before.
    fn find_moved(&self, identity: &Identity) -> Vec<Hit<'_>> {
        let hit = |name: &str| {
            let rows = self.moved().get(&loosen(without_ending(&loosen(name))))?;
            let name = name.to_owned();
            Some(Hit { name, rows })
        };
        let Some(location) = Location::of(identity) else {
            return Vec::from_iter(hit(&identity.id));
        };
        let longest = |own: &str| {
            // Where the folder above is known and differs, a name alone may be another plate's.
            let first = own.split('/').next().unwrap_or_default();
            let is_enough =
                location.above.is_empty() || first != own && !recurs_on_every_plate(first);
            let shortest = own.len() + usize::from(!is_enough);
            let path = format!("{}{own}", location.above);
            tails(&path)
                .filter(|tail| tail.len() >= shortest)
                .find_map(hit)
        };
        let mut hits: Vec<Hit> = location.upwards().filter_map(longest).collect();
        if hits.is_empty() && location.above.is_empty() {
            // Saved features have lost the endings of their files' names.
            hits.extend(identity.aliases.iter().filter_map(|alias| hit(alias)));
        }
        hits
    }

    /// Every name by which the sheet may know a spectrum.
    pub fn names(&self, identity: &Identity) -> Vec<String> {
        let Some(pattern) = &self.pattern else {
            return names(identity);
        };
        let path = slashed(&identity.source);
        let found = (pattern.captures(&identity.id)).or_else(|| pattern.captures(&path));
        let part =
            found.and_then(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
        Vec::from_iter(part.map(|part| part.as_str().to_owned()))
    }
}

/// The rows of each id, in order.
fn merged<'a>(pairs: impl Iterator<Item = (String, &'a Vec<usize>)>) -> Rows {
    let mut all = Rows::new();
    for (id, rows) in pairs {
        all.entry(id).or_default().extend(rows);
    }
    all.values_mut().for_each(|rows| rows.sort_unstable());
    all
}

/// The longest folder that all of `paths` start with, and its slash.
fn common_folder<'a>(mut paths: impl Iterator<Item = &'a String>) -> &'a str {
    let parent = |path: &'a str| &path[..path.rfind('/').map_or(0, |at| at + 1)];
    let first = paths.next().map_or("", |path| parent(path));
    paths.fold(first, |mut common, path| {
        while !path.starts_with(common) {
            common = parent(&common[..common.len() - 1]);
        }
        common
    })
}
