//! Keeps apart the Biotyper runs of features that were saved one run at a time.

use std::collections::HashMap;

use ferulic_tables::sameness_key;

use crate::read::identity::{Identity, WITHIN, file_name, folder, sample_folder};

const UUID_LENGTH: usize = 36;

/// The first run that had each laboratory number.
#[derive(Default)]
pub(super) struct Runs(HashMap<String, String>);

impl Runs {
    /// Puts the run before a number that an earlier run has had.
    pub fn separate(&mut self, identity: &mut Identity) {
        let Some((number, run)) = identity.sample.as_ref().zip(run_of(identity)) else {
            return;
        };
        if self
            .0
            .entry(sameness_key(number))
            .or_insert_with(|| run.into())
            != run
        {
            identity.sample = Some(format!("{run}{WITHIN}{number}"));
        }
    }
}

/// From the alias `run#number`, or else from an id such as `<project>/<analyte>/0_A1/1/1SLin`.
fn run_of(identity: &Identity) -> Option<&str> {
    let number = identity
        .sample
        .as_ref()
        .filter(|sample| !sample.contains(WITHIN))?;
    let mut aliases = identity.aliases.iter();
    let saved = aliases.find_map(|alias| alias.strip_suffix(number)?.strip_suffix(WITHIN));
    let analyte = sample_folder(&identity.id);
    let is_biotyper = analyte != identity.id && file_name(analyte).len() == UUID_LENGTH;
    saved.or(is_biotyper.then(|| file_name(folder(analyte))))
}
