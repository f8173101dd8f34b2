//! Whether a model could learn the plate, the day or the site in place of the label.

mod association;
mod transfer;
mod words;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ferulic_spectra::{Dataset, Target};
use ferulic_tables::is_missing;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use self::association::Contingency;
use self::transfer::{Transfer, transfer};
use crate::audit::name_in_panel;
use crate::probe::{Fitted, Fold, Probe, Score};

/// Of more batches, only the largest are told apart.
const MOST_BATCHES: usize = 50;

/// What one column of batches has to do with the labels and the spectra.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Batches {
    /// The column's name.
    pub column: String,
    /// Whether the batch largely fixes the label of any target.
    pub confounded: bool,
    /// The number of batches.
    pub count: usize,
    /// The spectra that have no batch, and so no part in these figures.
    pub missing: usize,
    /// How well the spectra tell their batch, unless there are too few groups to say.
    pub batch_from_spectra: Option<Score>,
    /// One for each target.
    pub targets: Vec<LabelsByBatch>,
}

/// One target against the batches.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LabelsByBatch {
    /// Its name, in a panel.
    pub target: Option<String>,
    /// Whether the batch largely fixes the label, or whether one class is there at all.
    pub confounded: bool,
    /// From 0, where labels are spread as by chance, to 1, where either fixes the other.
    pub association: f64,
    /// The classes that largely have batches to themselves.
    pub confined: Vec<String>,
    /// The classes that a batch lacks, although it is large enough to have them.
    pub absent: Vec<Absence>,
    /// The score on random folds that keep groups whole. It is of the same spectra as `left_out`.
    pub random_folds: Option<Score>,
    /// The score with whole batches left out, unless the other batches have too few classes to learn from.
    pub left_out: Option<Score>,
    /// Whether that is lower, beyond chance.
    pub falls: bool,
    /// The labels in each batch.
    pub counts: Vec<Batch>,
}

/// The spectra of one batch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Batch {
    /// Its cell in the column.
    pub batch: String,
    /// How many it has of each class that occurs in it.
    pub spectra: BTreeMap<String, usize>,
}

/// A class that a batch lacks.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Absence {
    /// The batch.
    pub batch: String,
    /// The class.
    pub class: String,
    /// The groups of it that an even spread would put there.
    pub expected: f64,
}

/// A column of batches that is being examined.
pub(crate) struct Survey<'a> {
    dataset: &'a Dataset,
    groups: &'a [usize],
    /// The batches are its classes.
    column: Target,
    codes: Vec<Option<usize>>,
    targets: Vec<LabelsByBatch>,
}

impl<'a> Survey<'a> {
    pub fn new(
        dataset: &'a Dataset,
        groups: &'a [usize],
        name: &str,
    ) -> ferulic_spectra::Result<Self> {
        let cell = |cell: &String| {
            if is_missing(cell) {
                String::new()
            } else {
                cell.clone()
            }
        };
        let column = Target::new(
            Some(name.into()),
            dataset.column(name)?.iter().map(cell).collect(),
        );
        Ok(Self {
            dataset,
            groups,
            codes: codes_of(&column),
            column,
            targets: Vec::new(),
        })
    }

    /// Adds the next target, with what was learned of it on random folds, if anything could be.
    pub fn add(
        &mut self,
        target: &Target,
        learned: Option<&(Probe, Vec<Fold>, Fitted)>,
        random: &mut ChaCha8Rng,
    ) {
        let (batches, classes) = (self.column.classes(), target.classes());
        let mut spectra = vec![BTreeMap::<String, usize>::new(); batches.len()];
        // Replicates are no evidence, so a group counts once for each of its batches and classes.
        let (mut units, mut samples) = (vec![BTreeSet::new(); batches.len()], HashSet::new());
        for (row, (batch, label)) in self.codes.iter().zip(codes_of(target)).enumerate() {
            if let Some((batch, label)) = batch.zip(label) {
                *spectra[batch].entry(classes[label].clone()).or_default() += 1;
                units[batch].insert((label, self.groups[row]));
                samples.insert(&self.dataset.samples()[row]);
            }
        }
        let labels = |units: &BTreeSet<(usize, usize)>| units.iter().map(|unit| unit.0).collect();
        let table = Contingency::new(&Vec::from_iter(units.iter().map(labels)), classes.len());
        let association = table.association(random);
        let counts = batches
            .iter()
            .cloned()
            .zip(spectra)
            .map(|(batch, spectra)| Batch { batch, spectra });
        let counts = Vec::from_iter(counts.filter(|batch| !batch.spectra.is_empty()));
        // With a handful of groups no test can show it, but the batch is the label all the same.
        let is_fixed = counts.iter().all(|batch| batch.spectra.len() == 1)
            && counts
                .iter()
                .any(|batch| batch.spectra.keys().ne(counts[0].spectra.keys()))
            && 2 * counts.len() <= samples.len();
        let absence = |(batch, class, expected): (usize, usize, f64)| Absence {
            batch: batches[batch].clone(),
            class: classes[class].clone(),
            expected,
        };
        let Transfer {
            random_folds,
            left_out,
            falls,
        } = learned.map_or_else(Transfer::default, |(probe, folds, fitted)| {
            transfer(probe, (folds, fitted), &self.codes, random)
        });
        self.targets.push(LabelsByBatch {
            target: name_in_panel(self.dataset, target).map(String::from),
            confounded: is_fixed || association.is_strong || !association.classes.is_empty(),
            association: if is_fixed { 1.0 } else { association.share },
            confined: association
                .classes
                .iter()
                .map(|&class| classes[class].clone())
                .collect(),
            absent: table.absences().into_iter().map(absence).collect(),
            random_folds,
            left_out,
            falls,
            counts,
        });
    }

    pub fn finish(self, random: &mut ChaCha8Rng) -> Batches {
        let probe = Probe::new(
            self.dataset.features(),
            &self.column,
            self.groups,
            [MOST_BATCHES, 1],
            random,
        );
        let batch_from_spectra = probe.and_then(|probe| {
            let fitted = probe.fit(&probe.random_folds(random), &[1]);
            probe.outcomes([&fitted.scores], &fitted.noise)[0].score()
        });
        Batches {
            column: self.column.name().unwrap_or_default().into(),
            confounded: self.targets.iter().any(|target| target.confounded),
            count: self.column.classes().len(),
            missing: self.codes.iter().filter(|code| code.is_none()).count(),
            batch_from_spectra,
            targets: self.targets,
        }
    }
}

/// Each row's place among the classes.
fn codes_of(target: &Target) -> Vec<Option<usize>> {
    let places: HashMap<&String, usize> = target.classes().iter().zip(0..).collect();
    target
        .labels()
        .iter()
        .map(|label| places.get(label).copied())
        .collect()
}
