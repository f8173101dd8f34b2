//! The names by which a sheet may know a spectrum, and how far each can be trusted.

use std::path::Path;

use ferulic_spectra::Identity;
use ferulic_tables::{printable, same_name, sameness_key};

/// What a sheet may have kept of a file's name, and an id has not.
const ENDINGS: [&str; 11] = [
    ".txt", ".csv", ".tsv", ".tab", ".asc", ".ascii", ".xy", ".mzml", ".mzxml", "/fid", "/acqu",
];

/// An id without what typing, spreadsheets and operating systems change.
pub(crate) fn loosen(id: &str) -> String {
    let id = printable(id).replace('\\', "/");
    sameness_key(id.trim().trim_start_matches("./").trim_end_matches('/'))
}

/// A [`loosen`]ed name without the ending of a spectrum's file.
pub(super) fn without_ending(name: &str) -> &str {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let bare = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
    bare.unwrap_or(name)
}

/// `path`, and each shorter path that it ends with.
pub(super) fn tails(path: &str) -> impl Iterator<Item = &str> {
    let shorter = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    [path].into_iter().chain(shorter)
}

/// A spectrum's id as a path, where it was made from one.
pub(super) struct Location<'a> {
    /// What stands before the id, with its slash. Saved features no longer know it.
    pub above: String,
    id: &'a str,
    /// What follows the id: an extension, or Bruker's `/fid`.
    ending: String,
}

impl<'a> Location<'a> {
    /// `None` for a row of someone else's table. Of several spectra in a file, it is the file's.
    pub fn of(identity: &'a Identity) -> Option<Self> {
        let id = file_of(identity);
        if identity.aliases.is_empty() {
            return None;
        }
        let source = std::path::absolute(&identity.source).unwrap_or(identity.source.clone());
        let source = slashed(&source);
        let around = source
            .rmatch_indices(id)
            .map(|(at, _)| (&source[..at], &source[at + id.len()..]));
        let mut around = around.filter(|(above, ending)| {
            (above.is_empty() || above.ends_with('/'))
                && (ending.is_empty()
                    || ending.starts_with(['.', '/']) && !ending[1..].contains('/'))
        });
        let (above, ending) = around.next().unwrap_or_default();
        Some(Self {
            above: above.to_owned(),
            id,
            ending: ending.to_owned(),
        })
    }

    /// The id, and then each folder in it, from the nearest.
    pub fn upwards(&self) -> impl Iterator<Item = &'a str> {
        let id = self.id;
        let folders = id.rmatch_indices('/').map(move |(at, _)| &id[..at]);
        [id].into_iter().chain(folders)
    }

    fn whole(&self) -> String {
        format!("{}{}{}", self.above, self.id, self.ending)
    }
}

pub(super) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// The id without the `#` and the part that name one of several spectra in a file.
fn file_of(identity: &Identity) -> &str {
    match identity.id.split_once('#') {
        Some((file, _)) if !slashed(&identity.source).contains(&identity.id) => file,
        _ => &identity.id,
    }
}

/// Every name of a spectrum, the most particular first.
pub(super) fn names(identity: &Identity) -> Vec<String> {
    let own = [&identity.id].into_iter().chain(&identity.aliases);
    let mut names: Vec<String> = own.chain(&identity.sample).cloned().collect();
    let Some(location) = Location::of(identity) else {
        return names;
    };
    // The sheet may start its paths higher up, or lower down, than the folder that was given.
    for path in [
        location.whole(),
        format!("{}{}", location.above, location.id),
    ] {
        names.extend(
            tails(&path)
                .filter(|tail| tail.contains('/'))
                .map(str::to_owned),
        );
    }
    names.extend(location.upwards().skip(1).map(str::to_owned));
    // In a Bruker tree the nearest folder numbers the repeat, and an alias has the sample folder.
    let mut parts = location.id.rsplit('/');
    if parts
        .next()
        .is_some_and(|file| identity.aliases.iter().any(|alias| alias == file))
    {
        names.extend(parts.next().map(str::to_owned));
    }
    names
}

/// Whether two spectra answer to one row by accident, and not as replicates. Each comes with the
/// name that matched.
pub(super) fn are_namesakes(
    (a_name, a): (&str, &Identity),
    (b_name, b): (&str, &Identity),
) -> bool {
    if a.id == b.id {
        return a.source != b.source;
    }
    // A laboratory may measure an isolate again on another day, under its number.
    let have_samples = a.sample.is_some() && b.sample.is_some();
    if have_samples && (a.sample == b.sample || a_name == b_name && !recurs_on_every_plate(a_name))
    {
        return false;
    }
    match a_name == b_name {
        true => scope(a, a_name) != scope(b, b_name),
        false => loosen(a_name) == loosen(b_name),
    }
}

/// Where `name` stands for one isolate: a file's name only in its folder, a spot only on its plate.
/// Empty if it does so anywhere, as a sample's folder does.
fn scope(identity: &Identity, name: &str) -> String {
    let sample = identity.sample.as_deref();
    let file = file_of(identity);
    let (path, name) = (format!("/{}", file.to_lowercase()), name.to_lowercase());
    let name = without_ending(&name);
    let rest = |at: usize| &path[at + name.len()..];
    let is_whole = |&at: &usize| {
        path[..at].ends_with('/') && (rest(at).is_empty() || rest(at).starts_with(['/', '.']))
    };
    match path.rmatch_indices(name).map(|(at, _)| at).find(is_whole) {
        _ if sample.is_some_and(|sample| same_name(sample, name)) => String::new(),
        Some(at) if rest(at).contains('/') && !recurs_on_every_plate(name) => String::new(),
        Some(at) => path[..at].to_owned(),
        None if file != identity.id => file.to_owned(),
        None => sample.unwrap_or_default().to_owned(),
    }
}

/// Whether `name` is a spot, such as `A1` or `0_A1`, or a count within a run.
pub(super) fn recurs_on_every_plate(name: &str) -> bool {
    let spot = name
        .split_once('_')
        .filter(|(chip, _)| chip.parse::<u8>().is_ok());
    let spot = spot.map_or(name, |(_, spot)| spot);
    match spot.strip_prefix(|c: char| matches!(c, 'A'..='P' | 'a'..='p')) {
        Some(column) => column.len() <= 2 && column.parse::<u8>().is_ok_and(|column| column <= 24),
        None => name.parse::<u16>().is_ok_and(|count| count < 1000),
    }
}
