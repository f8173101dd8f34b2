//! A data set's targets, and the probabilities that someone else gave their classes.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2};

use super::{Dataset, Target};
use crate::{Error, Result};

impl Dataset {
    /// Someone else's `probabilities`, in place of features: `[rows, the classes of one target after
    /// another]`, with NaN where a row has none for a target. Ids are row numbers from 0.
    pub fn from_probabilities(probabilities: Array2<f64>, targets: Vec<Target>) -> Result<Self> {
        let features = Array2::zeros((probabilities.nrows(), 0));
        Self::unlabelled(features).with_probabilities(probabilities, targets)
    }

    /// As [`from_probabilities`](Self::from_probabilities), for the rows of a data set without features.
    pub fn with_probabilities(
        mut self,
        probabilities: Array2<f64>,
        targets: Vec<Target>,
    ) -> Result<Self> {
        /// As far as probabilities of two decimals can be from a sum of 1.
        const TOLERANCE: f64 = 0.011;
        if probabilities.is_empty() || self.features.dim() != (probabilities.nrows(), 0) {
            let problem = format!(
                "probabilities of shape {:?} must hold something, and take the place of the features of {} rows",
                probabilities.dim(),
                self.len()
            );
            return Err(Error::Invalid(problem));
        }
        let probabilities = match probabilities.is_standard_layout() {
            true => probabilities,
            false => probabilities.as_standard_layout().into_owned(),
        };
        self.probabilities = Some(probabilities);
        let data = self.with_targets(targets)?;
        let rows = data.probabilities.iter().flat_map(|all| all.rows());
        for (row, all) in rows.enumerate() {
            let mut rest = all.to_slice().unwrap_or_default();
            for target in &data.targets {
                let own;
                (own, rest) = rest.split_at(target.classes().len());
                let are_sound = own.iter().all(|p| (0.0..=1.0).contains(p))
                    && (own.iter().sum::<f64>() - 1.0).abs() <= TOLERANCE;
                if !are_sound && !own.iter().all(|p| p.is_nan()) {
                    return Err(Error::Invalid(format!(
                        "row {row} (from 0) has {own:?}{}, but probabilities lie from 0 to 1 and sum to 1",
                        of(target)
                    )));
                }
            }
        }
        Ok(data)
    }

    /// Replaces the labels. A replicate's missing label is filled in from its sample's.
    pub fn with_targets(mut self, targets: Vec<Target>) -> Result<Self> {
        if targets.is_empty() {
            return Err(Error::Invalid("a data set needs a target".into()));
        }
        for (place, target) in targets.iter().enumerate() {
            self.check_length(target.labels(), &format!("labels{}", of(target)))?;
            if let Some(name) = target.name()
                && targets[..place].iter().any(|one| one.name() == Some(name))
            {
                let problem = format!("two targets are called {name:?}; rename one");
                return Err(Error::Invalid(problem));
            }
        }
        let classes: usize = targets.iter().map(|target| target.classes().len()).sum();
        if let Some(given) = self.probabilities.as_ref().filter(|p| p.ncols() != classes) {
            return Err(Error::Invalid(format!(
                "there are {} columns of probabilities for {classes} classes; give one each",
                given.ncols()
            )));
        }
        self.targets = targets;
        self.settle()
    }

    /// What is to be predicted: one thing or, in a panel, several.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Each spectrum's label for the first target, which is empty where it is missing.
    pub fn labels(&self) -> &[String] {
        self.targets[0].labels()
    }

    /// What [`from_probabilities`](Self::from_probabilities) was given, row-major.
    pub fn probabilities(&self) -> Option<ArrayView2<'_, f64>> {
        self.probabilities.as_ref().map(|all| all.view())
    }

    /// Gives the replicates of each sample its one label for each target.
    pub(super) fn share_labels(&mut self, replicates: &[(usize, usize)]) -> Result<()> {
        let samples = self.samples.as_deref().unwrap_or(&self.ids);
        let is_panel = self.targets.len() > 1;
        for target in &mut self.targets {
            // For a sample whose first row has no label, the first that has.
            let mut donors = HashMap::new();
            for &(first, row) in replicates {
                let Some(label) = target.label(row) else {
                    continue;
                };
                let donor = match target.label(first) {
                    Some(_) => first,
                    None => *donors.entry(first).or_insert(row),
                };
                if target.labels()[donor] != label {
                    return Err(Error::Invalid(format!(
                        "the sample {:?} has two labels{}: {:?} for {:?} and {label:?} for {:?}. A sample is one \
                         isolate: correct a label, name a column of isolates with the option `sample`, or use the option `group` for \
                         what may hold several",
                        samples[row],
                        if is_panel { of(target) } else { String::new() },
                        target.labels()[donor],
                        self.ids[donor],
                        self.ids[row]
                    )));
                }
            }
            let to_firsts = donors.into_iter().map(|(first, donor)| (donor, first));
            for (from, to) in to_firsts.chain(replicates.iter().copied()) {
                target.fill(from, to);
            }
        }
        Ok(())
    }
}

/// Words that say which target is meant, if it has a name.
fn of(target: &Target) -> String {
    let name = target.name();
    name.map_or(String::new(), |name| format!(" of {name:?}"))
}
