//! Finds the rows of a sheet that name a spectrum.

use std::collections::HashMap;
use std::path::Path;

use ferulic_tables::printable;
use regex::Regex;

use super::spelling::plain_number;
use crate::Identity;

/// Rows by their id.
pub(super) struct Index {
    exact: HashMap<String, Vec<usize>>,
    /// By [`loosen`]ed id, for names that are not in the sheet to the letter.
    loose: HashMap<String, Vec<usize>>,
    pattern: Option<Regex>,
}

/// The rows that one of a spectrum's names leads to.
pub(super) struct Hit<'a> {
    pub(super) name: String,
    pub(super) rows: &'a [usize],
}

impl Index {
    pub(super) fn new(ids: &[String], pattern: Option<Regex>) -> Self {
        let mut index = Self {
            exact: HashMap::new(),
            loose: HashMap::new(),
            pattern,
        };
        for (row, id) in ids.iter().enumerate().filter(|(_, id)| !id.is_empty()) {
            index.exact.entry(id.clone()).or_default().push(row);
            index.loose.entry(loosen(id)).or_default().push(row);
        }
        index
    }

    pub(super) fn has_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    /// Each set of rows that share an id.
    pub(super) fn duplicates(&self) -> Vec<&[usize]> {
        let mut sets: Vec<&[usize]> = self
            .exact
            .values()
            .filter(|rows| rows.len() > 1)
            .map(Vec::as_slice)
            .collect();
        sets.sort_unstable();
        sets
    }

    /// The full id, if the sheet has it, settles the matter. Otherwise every name counts.
    pub(super) fn find(&self, identity: &Identity) -> Vec<Hit<'_>> {
        let hit = |name: String| {
            let rows = self
                .exact
                .get(&name)
                .or_else(|| self.loose.get(&loosen(&name)))?;
            Some(Hit { name, rows })
        };
        if self.pattern.is_none()
            && let Some(full) = hit(identity.id.clone())
        {
            return vec![full];
        }
        self.names(identity).into_iter().filter_map(hit).collect()
    }

    /// Every name by which a sheet may know a spectrum, the most particular first.
    pub(super) fn names(&self, identity: &Identity) -> Vec<String> {
        let Identity {
            id,
            sample,
            aliases,
            source,
            ..
        } = identity;
        let path = source.to_string_lossy().replace('\\', "/");
        if let Some(pattern) = &self.pattern {
            let found = pattern.captures(id).or_else(|| pattern.captures(&path));
            let part =
                found.and_then(|groups| groups.iter().skip(1).flatten().next().or(groups.get(0)));
            return part
                .map(|part| part.as_str().to_owned())
                .into_iter()
                .collect();
        }
        let mut names: Vec<&str> = [id]
            .into_iter()
            .chain(aliases)
            .chain(sample)
            .map(String::as_str)
            .collect();
        if !is_file_of(source, id) {
            return names.into_iter().map(str::to_owned).collect();
        }
        // The sheet may start its paths higher up, or lower down, than the folder that was given.
        let bare = path
            .rsplit_once(id.as_str())
            .map_or(&*path, |(head, _)| &path[..head.len() + id.len()]);
        for whole in [&*path, bare] {
            let tails = whole.match_indices('/').map(|(at, _)| &whole[at + 1..]);
            names.extend(tails.filter(|tail| tail.contains('/')).chain([whole]));
        }
        let folders: Vec<&str> = id.rmatch_indices('/').map(|(at, _)| &id[..at]).collect();
        names.extend(&folders);
        // In a Bruker tree the nearest folder numbers the repeat, and an alias has the sample folder.
        if source
            .file_name()
            .is_some_and(|name| !name.eq_ignore_ascii_case("fid"))
        {
            names.extend(folders.first().and_then(|folder| folder.rsplit('/').next()));
        }
        names.into_iter().map(str::to_owned).collect()
    }
}

/// Whether `id` was made from the path `source`, and is not a cell of a table.
fn is_file_of(source: &Path, id: &str) -> bool {
    source.to_string_lossy().replace('\\', "/").contains(id) && id.parse::<u64>().is_err()
}

/// An id without what typing and spreadsheets change: letter case, the kind of slash, leading zeros.
pub(super) fn loosen(id: &str) -> String {
    let id = printable(id).to_lowercase().replace('\\', "/");
    let id = plain_number(id.trim().trim_start_matches("./").trim_end_matches('/'));
    match id.parse::<u128>() {
        Ok(number) => number.to_string(),
        Err(_) => id.to_owned(),
    }
}
