//! Hashes of the spectra and groups that shaped a model, to recognise them when they come back.

use ferulic_spectra::Dataset;
use ferulic_tables::{counted, name_some, sameness_key};
use ferulic_uncertainty::fingerprint;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// Hashes, sorted so that none stands beside its label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Seen {
    /// Of each training spectrum's features. Equal spectra repeat.
    pub spectra: Vec<u64>,
    /// Of those that calibrated the sets.
    pub calibration: Vec<u64>,
    /// Of the names of groups. Anyone can try every patient number, so the model file never has them.
    pub groups: Vec<u64>,
    /// Whether there were groups whose names are not at hand.
    pub lacks_groups: bool,
}

impl Seen {
    /// Also remembers `rows` of `dataset`.
    pub fn with(mut self, dataset: &Dataset, rows: &[usize]) -> Self {
        let mut new = hashes(dataset, rows);
        new.retain(|hash| self.spectra.binary_search(hash).is_err());
        self.spectra.extend(new);
        let names = rows.iter().filter_map(|&row| group_name(dataset, row));
        self.groups
            .extend(names.map(|name| name_hash(&sameness_key(name))));
        self.spectra.sort_unstable();
        self.groups.sort_unstable();
        self.groups.dedup();
        self
    }

    /// Remembers these as the rows that calibrated the sets.
    pub fn calibrate(&mut self, dataset: &Dataset, rows: &[usize]) {
        self.calibration = hashes(dataset, rows);
        self.calibration.sort_unstable();
    }

    /// Refuses `rows` as held-out spectra if they shaped the model.
    pub fn refuse(&self, dataset: &Dataset, rows: &[usize]) -> Result<()> {
        match recognised(&self.spectra, rows, &hashes(dataset, rows)).as_slice() {
            [] => Ok(()),
            seen => Err(Error::SeenInTraining {
                seen: seen.len(),
                spectra: rows.len(),
                example: dataset.ids()[seen[0]].clone(),
            }),
        }
    }

    /// Says so if some of these spectra trained the model, or else calibrated it.
    pub fn spectra_warning(&self, dataset: &Dataset) -> Option<String> {
        let (all, rows) = (dataset.len(), Vec::from_iter(0..dataset.len()));
        let hashes = hashes(dataset, &rows);
        let [trained, calibrated] =
            [&self.spectra, &self.calibration].map(|known| recognised(known, &rows, &hashes));
        if !trained.is_empty() {
            let ids = name_some(trained.iter().map(|&row| &dataset.ids()[row]));
            return Some(format!(
                "{} of these {all} spectra were used in training ({ids}), so the results are optimistic",
                trained.len()
            ));
        }
        (!calibrated.is_empty()).then(|| {
            format!(
                "{} of these {all} spectra calibrated the sets, so they are no test of coverage",
                calibrated.len()
            )
        })
    }

    /// Says so if some of these groups also occurred in training, or if that cannot be known.
    pub fn group_warning(&self, dataset: &Dataset) -> Option<String> {
        let named = || (0..dataset.len()).filter_map(|row| group_name(dataset, row));
        let is_known = |name: &str| self.groups.binary_search(&name_hash(name)).is_ok();
        // Format 1 hashed names as they were spelt.
        let mut names: Vec<&str> = named()
            .filter(|name| is_known(&sameness_key(name)) || is_known(name))
            .collect();
        names.sort_unstable();
        names.dedup();
        if !names.is_empty() {
            let (count, names) = (
                counted(names.len(), "group is", "groups are"),
                name_some(&names),
            );
            return Some(format!(
                "{count} shared with the training data ({names}), so the results may be optimistic"
            ));
        }
        (self.lacks_groups && named().next().is_some()).then(|| {
            "the check for groups shared with the training data was not made, since it needs the .groups file that was saved beside the model".into()
        })
    }
}

fn hashes(dataset: &Dataset, rows: &[usize]) -> Vec<u64> {
    let features = dataset.features();
    // Given probabilities have no spectrum, and are often equal by chance.
    rows.iter()
        .filter(|_| features.ncols() > 0)
        .map(|&row| fingerprint(features.row(row)))
        .collect()
}

/// Those of `rows` whose hash is `known`; none if there are no more than chance explains.
///
/// Coarse features, such as binary peaks, can be equal for different isolates. How often shows
/// among the known spectra, and three times that rate is let through.
fn recognised(known: &[u64], rows: &[usize], hashes: &[u64]) -> Vec<usize> {
    let runs = known.chunk_by(|first, second| first == second);
    let repeated: usize = runs.filter(|run| run.len() > 1).map(<[u64]>::len).sum();
    let chance_rate = (3.0 * repeated as f64 / known.len().max(1) as f64).min(0.05);
    let found = rows
        .iter()
        .zip(hashes)
        .filter(|(_, hash)| known.binary_search(hash).is_ok());
    let found: Vec<usize> = found.map(|(&row, _)| row).collect();
    match found.len() > (chance_rate * rows.len() as f64).round() as usize {
        true => found,
        false => Vec::new(),
    }
}

/// A group that is only the spectrum's own id, often a row number, means nothing in another file.
fn group_name(dataset: &Dataset, row: usize) -> Option<&str> {
    let group = &dataset.groups()[row];
    (*group != dataset.ids()[row]).then_some(group)
}

fn name_hash(name: &str) -> u64 {
    let digest = Sha256::digest(name);
    u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}
