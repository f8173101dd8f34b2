//! Training an ensemble's members one at a time, as separate jobs, and merging them.
//!
//! A part is an ordinary model of one uncalibrated member, with a network of every kind that takes
//! training. Its origin says which member it is, and of which training run.

use std::sync::atomic::AtomicU64;

use ferulic_classifier::derive_seed;
use ferulic_pipeline::{Pipeline, Provenance};
use ferulic_spectra::Dataset;
use ferulic_tables::name_some;
use ferulic_uncertainty::fingerprint;

use crate::assembly::Assembly;
use crate::fit::{Task, fit_network};
use crate::mixture::{Trained, networks_of};
use crate::progress::Reporter;
use crate::{Error, Result, Trainer};

impl Trainer {
    /// Trains only member `number`, from 1, of the ensemble that [`Self::fit`] would train.
    pub fn fit_part(&self, dataset: &Dataset, number: usize) -> Result<Pipeline> {
        let done = AtomicU64::new(0);
        self.on_all_rows(dataset, |assembly, _| {
            let count = assembly.plan.members.len();
            if !(1..=count).contains(&number) {
                return Err(Error::Settings(format!(
                    "there is no member {number}: these data and settings give members 1 to {count}"
                )));
            }
            let kinds = Vec::from_iter((0..assembly.kinds.len()).filter(|&kind| !assembly.kinds[kind].is_solved));
            if kinds.is_empty() {
                return Err(Error::Settings("this mixture has only linear heads, which need no separate jobs; train it whole".into()));
            }
            let reporter = Reporter::new(self.callback.as_deref(), &done).divided(kinds.len());
            let networks = kinds.iter().map(|&kind| assembly.train(number - 1, kind, reporter));
            let fitted = assembly.unweighed([&networks.collect::<Result<Vec<_>>>()?[..]].into_iter(), None)?;
            let mut provenance = Provenance::new(assembly.origins().swap_remove(number - 1));
            provenance.seed = Some(self.seed);
            provenance.members = vec![assembly.history(number - 1, fitted.histories.concat())];
            provenance.warnings =
                vec!["this is one uncalibrated part of a model; merge it with the others".into()];
            assembly.bare_model(fitted.members, provenance)
        })
    }

    /// Gives the model that [`Self::fit`] would, from one [`Self::fit_part`] for each member, in
    /// any order. Each comes with the name by which a refusal calls it.
    pub fn merge(&self, dataset: &Dataset, parts: &[(String, Pipeline)]) -> Result<Pipeline> {
        self.on_all_rows(dataset, |assembly, workers| {
            let origins = assembly.origins();
            let mut fitted = vec![None; origins.len()];
            for (name, part) in parts {
                let Provenance { origin, members, .. } = part.provenance();
                let index = origins.iter().position(|expected| expected == origin);
                let (index, history) = index.zip(members.first()).ok_or_else(|| {
                    Error::Data(format!(
                        "{name} is not a part of this model; train every member with the same data, settings, seed and release as the merge"
                    ))
                })?;
                if fitted[index].replace((networks_of(part, 0), history)).is_some() {
                    return Err(Error::Data(format!(
                        "member {} is given twice, the second time as {name}",
                        index + 1
                    )));
                }
            }
            let missing = (1..=fitted.len()).filter(|number| fitted[number - 1].is_none());
            let missing: Vec<String> = missing.map(|number| number.to_string()).collect();
            if !missing.is_empty() {
                return Err(Error::Data(format!(
                    "of {} members, these have no part: {}; train them, and merge again",
                    fitted.len(),
                    name_some(&missing)
                )));
            }
            let fitted: Vec<_> = fitted.into_iter().flatten().collect();
            let from_part = |member: usize, kind: usize, _: Reporter| {
                let ((networks, history), name) = (&fitted[member], &assembly.kinds[kind].name);
                let network = networks.iter().find(|network| network.kind() == name);
                let (network, history) = (network.zip(history.networks().find(|own| own.kind == *name)))
                    .ok_or_else(|| Error::Data(format!("the part of member {} is incomplete; train it again", member + 1)))?;
                Ok((network.whole_on(assembly.task.device)?, history.clone()))
            };
            let done = AtomicU64::new(0);
            assembly.finish(assembly.fit_members(&from_part, workers, Reporter::new(None, &done))?)
        })
    }

    fn on_all_rows(
        &self,
        dataset: &Dataset,
        work: impl FnOnce(&mut Assembly, usize) -> Result<Pipeline>,
    ) -> Result<Pipeline> {
        if dataset.probabilities().is_some() {
            return Err(ferulic_pipeline::Error::NeedsNetwork("training in parts".into()).into());
        }
        let encoded = self.encode(dataset)?;
        let rows: Vec<usize> = (0..dataset.len()).collect();
        let device = self.open_device(dataset, 1)?;
        Ok(self
            .with_assembly(dataset, &encoded, &rows, &device, work)?
            .0)
    }
}

impl Assembly<'_> {
    /// The task, under the settings of one kind.
    pub fn task_of(&self, kind: usize) -> Task<'_> {
        Task {
            settings: &self.kinds[kind].settings,
            ..*self.task
        }
    }

    /// Trains one kind of network for the plan's member `index`. In fine-tuning, members start from the
    /// base's in turn.
    pub fn train(&self, index: usize, kind: usize, reporter: Reporter) -> Result<Trained> {
        let name = &self.kinds[kind].name;
        let start = self.base.and_then(|base| {
            let networks = networks_of(base, index % base.classifier().members().len());
            Some(
                networks
                    .iter()
                    .find(|network| network.kind() == name)?
                    .whole_on(self.task.device),
            )
        });
        let start = start.transpose()?;
        let rows = &self.plan.members[index];
        // The folds of a cross-validation differ only in their rows.
        let identity = || {
            let rows = rows
                .training
                .iter()
                .chain(&rows.validation)
                .map(|&row| row as u64);
            derive_seed(self.run_hash(), rows.chain([index as u64, kind as u64]))
        };
        let slot = self
            .checkpoints
            .map(|checkpoints| checkpoints.slot(&identity));
        let (network, mut history) =
            fit_network(&self.task_of(kind), rows, start.as_ref(), slot, reporter)?;
        history.kind.clone_from(name);
        Ok((network.of_kind(name), history))
    }

    /// A hash of all that decides how members are trained.
    fn run_hash(&self) -> u64 {
        *self.hash.get_or_init(|| {
            let task = self.task;
            let described = (env!("CARGO_PKG_VERSION"), task.settings, task.classes);
            let mut bytes = serde_json::to_vec(&described).expect("settings have only text keys");
            bytes.extend(self.base.into_iter().flat_map(Pipeline::to_bytes).flatten());
            let labels = task
                .strata
                .labels
                .iter()
                .flatten()
                .map(|label| label.unwrap_or(usize::MAX));
            let codes = labels.chain(task.strata.groups.iter().copied());
            let weights = task.sample_weights.into_iter().flatten();
            let words = (bytes.into_iter().map(u64::from))
                .chain(codes.map(|code| code as u64))
                .chain(weights.map(|weight| weight.to_bits()))
                .chain(task.features.rows().into_iter().map(fingerprint));
            derive_seed(self.seed, words)
        })
    }

    /// The origin of each member's part.
    fn origins(&self) -> Vec<String> {
        let run = self.run_hash();
        let count = self.plan.members.len();
        (1..=count)
            .map(|number| format!("trained as member {number} of {count} in run {run:016x}"))
            .collect()
    }
}
