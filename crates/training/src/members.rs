//! Training an ensemble's members one at a time, as separate jobs, and merging them.
//!
//! A part is an ordinary model of one uncalibrated network. Its origin says which member it is, and
//! of which training run.

use std::sync::atomic::AtomicU64;

use ferulic_classifier::Member;
use ferulic_classifier::derive_seed;
use ferulic_pipeline::{MemberHistory, Pipeline, Provenance};
use ferulic_spectra::Dataset;
use ferulic_tables::name_some;
use ferulic_uncertainty::fingerprint;

use crate::assembly::Assembly;
use crate::fit::fit_member;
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
            let reporter = Reporter::new(self.callback.as_deref(), &done);
            let (member, history) = assembly.fit_member(number - 1, reporter)?;
            let mut provenance = Provenance::new(assembly.origins().swap_remove(number - 1));
            provenance.seed = Some(self.seed);
            provenance.members = vec![history];
            provenance.warnings =
                vec!["this is one uncalibrated part of a model; merge it with the others".into()];
            assembly.bare_model(vec![member], provenance)
        })
    }

    /// Gives the model that [`Self::fit`] would, from one [`Self::fit_part`] for each member, in
    /// any order. Each comes with the name by which a refusal calls it.
    pub fn merge(&self, dataset: &Dataset, parts: &[(String, Pipeline)]) -> Result<Pipeline> {
        self.on_all_rows(dataset, |assembly, _| {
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
                let member = part.classifier().members()[0].to_device(assembly.task.device)?;
                if fitted[index].replace((member, history.clone())).is_some() {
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
            assembly.finish(fitted.into_iter().flatten().collect())
        })
    }

    fn on_all_rows(
        &self,
        dataset: &Dataset,
        work: impl FnOnce(&Assembly, usize) -> Result<Pipeline>,
    ) -> Result<Pipeline> {
        let encoded = self.encode(dataset)?;
        let rows: Vec<usize> = (0..dataset.len()).collect();
        let device = self.open_device(dataset, 1)?;
        Ok(self
            .with_assembly(dataset, &encoded, &rows, &device, work)?
            .0)
    }
}

impl Assembly<'_> {
    /// Trains the plan's member `index`. In fine-tuning, members start from the base's in turn.
    pub fn fit_member(&self, index: usize, reporter: Reporter) -> Result<(Member, MemberHistory)> {
        let start = self.base.map(|base| {
            let members = base.classifier().members();
            members[index % members.len()].to_device(self.task.device)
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
            derive_seed(self.run_hash(), rows.chain([index as u64]))
        };
        let slot = self
            .checkpoints
            .map(|checkpoints| checkpoints.slot(&identity));
        fit_member(self.task, rows, start.as_ref(), slot, reporter)
    }

    /// A hash of all that decides how members are trained.
    fn run_hash(&self) -> u64 {
        *self.hash.get_or_init(|| {
            let task = self.task;
            let described = (env!("CARGO_PKG_VERSION"), task.settings, task.classes);
            let mut bytes = serde_json::to_vec(&described).expect("settings have only text keys");
            bytes.extend(self.base.into_iter().flat_map(Pipeline::to_bytes).flatten());
            let codes = task.strata.labels.iter().chain(&task.strata.groups);
            let weights = task.sample_weights.into_iter().flatten();
            let words = (bytes.into_iter().map(u64::from))
                .chain(codes.map(|&code| code as u64))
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
