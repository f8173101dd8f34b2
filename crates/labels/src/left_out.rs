//! Counts and names of the spectra that a data set does without.

use ferulic_spectra::{Identity, Status};
use ferulic_tables::{counted, name_some};

use crate::verdicts::Verdict;

/// Warnings of single spectra beyond this many are only counted.
const WARNINGS_SHOWN: usize = 10;

/// A selected spectrum that was read, and is not in the data set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omitted {
    /// How many of the data set's rows came before it in the input.
    pub place: usize,
    /// Its id.
    pub id: String,
    /// `Ok` if it only lacks a label.
    pub status: Status,
}

#[derive(Default)]
pub(crate) struct LeftOut {
    pub(crate) missing_label: Vec<String>,
    pub(crate) not_selected: usize,
    pub(crate) no_signal: Vec<String>,
    /// One message each, naming the file and the fault.
    pub(crate) damaged: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl LeftOut {
    /// Whether a spectrum whose row got `verdict` has a label. If not, it is counted.
    pub(crate) fn admit(&mut self, identity: &Identity, verdict: &Verdict) -> bool {
        match verdict {
            Verdict::Labels(_) => return true,
            Verdict::MissingLabel => self.missing_label.push(identity.id.clone()),
            Verdict::NotSelected => self.not_selected += 1,
        }
        false
    }

    pub(crate) fn unusable(&self) -> usize {
        self.no_signal.len() + self.damaged.len()
    }

    pub(crate) fn notes(self) -> Vec<String> {
        let spectra = |count| counted(count, "spectrum", "spectra");
        let mut notes = Vec::new();
        if self.not_selected > 0 {
            notes.push(format!(
                "left out {} of other species or not meeting the option `where`",
                spectra(self.not_selected)
            ));
        }
        let lists = [
            (&self.missing_label, "with a missing label"),
            (&self.no_signal, "with no signal"),
        ];
        for (ids, why) in lists.into_iter().filter(|(ids, _)| !ids.is_empty()) {
            notes.push(format!(
                "left out {} {why}: {}",
                spectra(ids.len()),
                name_some(ids)
            ));
        }
        if !self.damaged.is_empty() {
            notes.push(format!(
                "left out {} as damaged",
                spectra(self.damaged.len())
            ));
            notes.extend(self.damaged);
        }
        let unshown = self.warnings.len().saturating_sub(WARNINGS_SHOWN);
        notes.extend(self.warnings.into_iter().take(WARNINGS_SHOWN));
        if unshown > 0 {
            notes.push(format!(
                "and {} about single spectra",
                counted(unshown, "more warning", "more warnings")
            ));
        }
        notes
    }
}
