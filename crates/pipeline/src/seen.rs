//! Hashes of the spectra and groups that shaped a model, to recognise them when they come back.

use ferulic_spectra::Dataset;
use ferulic_uncertainty::internal::fingerprint;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Sorted hashes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    /// Of each spectrum's features. Equal spectra repeat.
    pub(crate) spectra: Vec<u64>,
    /// Of the names of groups and samples.
    pub(crate) groups: Vec<u64>,
}

impl Seen {
    pub(crate) fn of_hashes(mut spectra: Vec<u64>) -> Self {
        spectra.sort_unstable();
        Self {
            spectra,
            groups: Vec::new(),
        }
    }

    /// Also remembers `rows` of `dataset`.
    pub fn with(mut self, dataset: &Dataset, rows: &[usize]) -> Self {
        let features = dataset.features();
        let new = rows.iter().map(|&row| fingerprint(features.row(row)));
        let new: Vec<u64> = new
            .filter(|hash| self.spectra.binary_search(hash).is_err())
            .collect();
        self.spectra.extend(new);
        self.groups
            .extend(rows.iter().filter_map(|&row| group_hash(dataset, row)));
        self.spectra.sort_unstable();
        self.groups.sort_unstable();
        self.groups.dedup();
        self
    }

    /// Those of `rows` that shaped the model; none if there are no more than chance explains.
    ///
    /// Coarse features, such as binary peaks, can be equal for different isolates. How often shows
    /// in the training data, and three times that rate is let through.
    pub(crate) fn recognised(
        &self,
        dataset: &Dataset,
        rows: impl ExactSizeIterator<Item = usize>,
    ) -> Vec<usize> {
        let runs = self.spectra.chunk_by(|first, second| first == second);
        let repeated: usize = runs.filter(|run| run.len() > 1).map(<[u64]>::len).sum();
        let chance_rate = (3.0 * repeated as f64 / self.spectra.len().max(1) as f64).min(0.05);
        let by_chance = (chance_rate * rows.len() as f64).round() as usize;
        let features = dataset.features();
        let found: Vec<usize> = rows
            .filter(|&row| {
                self.spectra
                    .binary_search(&fingerprint(features.row(row)))
                    .is_ok()
            })
            .collect();
        if found.len() > by_chance {
            found
        } else {
            Vec::new()
        }
    }

    /// Refuses `rows` as held-out spectra if they shaped the model.
    pub fn refuse(&self, dataset: &Dataset, rows: &[usize]) -> Result<()> {
        match self.recognised(dataset, rows.iter().copied()).as_slice() {
            [] => Ok(()),
            seen => Err(Error::SeenInTraining {
                seen: seen.len(),
                spectra: rows.len(),
                example: dataset.ids()[seen[0]].clone(),
            }),
        }
    }

    /// The names of the dataset's groups that also occurred in training, each once.
    pub(crate) fn shared_groups<'a>(&self, dataset: &'a Dataset) -> Vec<&'a str> {
        let is_shared = |&row: &usize| {
            group_hash(dataset, row).is_some_and(|hash| self.groups.binary_search(&hash).is_ok())
        };
        let mut names: Vec<&str> = (0..dataset.len())
            .filter(is_shared)
            .map(|row| dataset.groups()[row].as_str())
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// A group that is only the spectrum's own id, often a row number, means nothing in another file.
fn group_hash(dataset: &Dataset, row: usize) -> Option<u64> {
    let group = &dataset.groups()[row];
    let digest = (*group != dataset.ids()[row]).then(|| Sha256::digest(group))?;
    Some(u64::from_le_bytes(std::array::from_fn(|index| {
        digest[index]
    })))
}
