//! Which spectrum a row is, and the names by which a sheet may know it.

use std::path::PathBuf;

use crate::formats::spot;

/// Between a file's id and the name of one of its spectra, and between a run and a laboratory number.
pub(super) const WITHIN: char = '#';
/// Between the names in a cell of saved aliases. Windows allows it in no file's name.
const BETWEEN_ALIASES: &str = "|";

/// Which spectrum a row is, and where it came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// A table's `id` cell or row number; a file's path below the folder given, without its
    /// extension; for Bruker, the path of the folder that holds `fid`.
    pub id: String,
    /// The isolate, where it is known: from a Biotyper export, the laboratory's number. No other
    /// isolate of the input has the same.
    pub sample: Option<String>,
    /// Its spot on the plate, such as `D5`, where the instrument's files give it.
    pub position: Option<String>,
    /// Its plate or run: a Biotyper run's name, else Bruker's id of the target, else the file that
    /// holds several spots.
    pub run: Option<String>,
    /// When the instrument took it, by its own clock, as `2024-03-25T14:05:09`.
    pub acquired: Option<String>,
    /// The names by which a sheet may know it: its file name with and without the extension, its
    /// Bruker sample folder, every spelling of its laboratory number. Replicates share some.
    /// Only the rows of a table that Ferulic did not write have none.
    pub aliases: Vec<String>,
    /// The file. Inside an archive, the archive's path followed by the member's.
    pub source: PathBuf,
}

impl Identity {
    /// The aliases as one cell, for the column `aliases` beside saved features.
    pub fn aliases_cell(&self) -> String {
        self.aliases.join(BETWEEN_ALIASES)
    }

    /// Gives a row of saved features the aliases that its file had: those in `cell`, if they were
    /// saved, and otherwise those that its id, sample and position imply.
    pub fn restore_aliases(&mut self, cell: Option<&str>) {
        if let Some(cell) = cell {
            return self.add_aliases(cell.split(BETWEEN_ALIASES));
        }
        let Self {
            id,
            sample,
            position,
            ..
        } = self.clone();
        match id.split_once(WITHIN) {
            Some((file, own)) => {
                self.add_aliases([file, file_name(file)]);
                // It may be a scan's number.
                let is_name = !own.contains('=') && own.parse::<u64>().is_err();
                self.add_aliases(is_name.then_some(own));
                if let Some(spot) = position {
                    self.add_aliases([&format!("{file}{WITHIN}{spot}"), &spot]);
                }
            }
            None => {
                let named = sample_folder(&id);
                self.add_aliases([named, file_name(named)]);
            }
        }
        let number = sample.as_ref().and_then(|sample| sample.split_once(WITHIN));
        self.add_aliases(number.map(|(_run, number)| number));
    }

    /// Adds the names that it does not have yet.
    pub(super) fn add_aliases(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        for name in names {
            let name = name.as_ref();
            if !name.is_empty() && self.aliases.iter().all(|known| known != name) {
                self.aliases.push(name.into());
            }
        }
    }
}

/// What the ids of repeated acquisitions of one Bruker spot share: `a/0_A1` for `a/0_A1/2/1SLin`.
/// Any other id is its own.
pub fn spot_of(id: &str) -> &str {
    let is_acquisition = |spot: &&str| spot::in_path(spot).is_some();
    spot_folder(id).filter(is_acquisition).unwrap_or(id)
}

fn spot_folder(id: &str) -> Option<&str> {
    let upwards = std::iter::successors(Some(id), |path| Some(folder(path)));
    upwards
        .take(3)
        .find(|path| spot::is_folder(file_name(path)))
}

/// `a/b` for Bruker's `a/b/0_A1/1/1SLin`, and for the older `a/b/0_A1_1SLin`. Any other id is its own.
pub(super) fn sample_folder(id: &str) -> &str {
    spot_folder(id).map_or(id, folder)
}

/// The last part of a `/`-separated path.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// All but the last part of a `/`-separated path.
pub(super) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |parts| parts.0)
}
