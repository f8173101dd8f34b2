//! The entry point of training.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ferulic_classifier::{Device, DeviceChoice};
use ferulic_labels::LabelRules;
use ferulic_pipeline::Pipeline;
use ferulic_spectra::Dataset;

use crate::assembly::Assembly;
use crate::checkpoint::Checkpoints;
use crate::encoding::{Encoded, one_class};
use crate::fit::{FEWEST_AVERAGED, Task, spectra_seen};
use crate::memory::workers_that_fit;
use crate::mixture::{Kind, narrowed};
use crate::plan::Plan;
use crate::progress::{Callback, Reporter};
use crate::{Error, Progress, Result, Settings};

/// Trains models by one set of settings. The same seed gives the same model.
pub struct Trainer {
    pub(crate) settings: Settings,
    pub(crate) seed: u64,
    device: DeviceChoice,
    pub(crate) rules: LabelRules,
    base: Option<Pipeline>,
    checkpoints: Option<Checkpoints>,
    pub(crate) callback: Option<Box<Callback>>,
}

impl Trainer {
    /// Checks the settings, and opens the model that they fine-tune, if any.
    pub fn new(settings: Settings) -> Result<Self> {
        settings.validate()?;
        let base = settings
            .fine_tuning
            .from
            .as_ref()
            .map(Pipeline::load)
            .transpose()?;
        let trainer = Self {
            settings,
            seed: 0,
            device: DeviceChoice::Auto,
            rules: LabelRules::default(),
            base: None,
            checkpoints: None,
            callback: None,
        };
        Ok(match base {
            Some(base) => trainer.starting_from(base),
            None => trainer,
        })
    }

    /// One of this seed and device, with nothing to start from or to report to.
    pub(crate) fn with_settings(&self, settings: Settings) -> Result<Self> {
        Ok(Self::new(settings)?
            .with_seed(self.seed)
            .with_device(self.device))
    }

    /// Uses another seed than 0.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Has the model remember how its labels were read, so that later sheets are read alike.
    pub fn with_label_rules(self, rules: LabelRules) -> Self {
        Self { rules, ..self }
    }

    /// Trains on this device, and leaves the model there.
    pub fn with_device(self, device: DeviceChoice) -> Self {
        Self { device, ..self }
    }

    /// Fine-tunes `model`, keeping its networks, classes, preprocessing and input transforms.
    /// Data must be read in its space. New members start from its members in turn.
    pub fn starting_from(mut self, model: Pipeline) -> Self {
        if let Some(first) = model
            .classifier()
            .components()
            .find(|it| it.kind().is_empty())
        {
            self.settings.network = first.architecture().clone();
            self.settings.mixture = Default::default();
        }
        if self.settings.validate().is_err() {
            // The one setting that depends on the kind of network.
            self.settings.training.group_lasso = 0.0;
        }
        Self {
            base: Some(model),
            ..self
        }
    }

    /// Calls `callback` after every step, from any thread. Breaking cancels training.
    pub fn on_progress(
        self,
        callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            callback: Some(Box::new(callback)),
            ..self
        }
    }

    /// Saves each member's state in `folder`, at the end of an epoch and at most once an `interval`.
    /// A later run with the same data, settings, seed and release resumes from there, and gives the
    /// model that an uninterrupted run would. Give each job a folder of its own. If a checkpoint
    /// fails, training goes on, and `warn` is told once.
    pub fn with_checkpoints(
        self,
        folder: impl Into<PathBuf>,
        interval: Duration,
        warn: impl Fn(String) + Send + Sync + 'static,
    ) -> Self {
        Self {
            checkpoints: Some(Checkpoints::new(folder.into(), interval, Box::new(warn))),
            ..self
        }
    }

    /// Deletes every checkpoint in that folder. Call it once the result is safely stored.
    pub fn remove_checkpoints(&self) {
        self.checkpoints.iter().for_each(Checkpoints::remove);
    }

    /// The model that it fine-tunes.
    pub fn base(&self) -> Option<&Pipeline> {
        self.base.as_ref()
    }

    /// Splits the data, trains every member and fits every calibration. For a data set of someone
    /// else's probabilities, it trains nothing and calibrates those.
    pub fn fit(&self, dataset: &Dataset) -> Result<Pipeline> {
        let encoded = self.encode(dataset)?;
        let rows: Vec<usize> = (0..dataset.len()).collect();
        let done = AtomicU64::new(0);
        let reporter = Reporter::new(self.callback.as_deref(), &done);
        let device = self.open_device(dataset, 1)?;
        Ok(self
            .fit_rows(dataset, &encoded, &rows, &device, reporter, true)?
            .0)
    }

    /// The device for `fits` fits of about this data set's size.
    pub(crate) fn open_device(&self, dataset: &Dataset, fits: usize) -> Result<Device> {
        if dataset.probabilities().is_some() {
            return Ok(Device::cpu());
        }
        let spectra = spectra_seen(&self.settings.training, dataset.len())
            * (fits * self.settings.ensemble.members) as f64;
        let features = dataset.features().ncols();
        let settings = match self.base {
            Some(_) => self.settings.clone(),
            None => narrowed(self.settings.clone(), features),
        };
        // The head is a small part of the work, so two classes stand for any number.
        let work = settings.training_work([features, 2]);
        Ok(self.device.open(work, spectra)?)
    }

    /// Fits on `rows` alone. If that learns an alignment, the realigned data set comes back too.
    pub(crate) fn fit_rows(
        &self,
        dataset: &Dataset,
        encoded: &Encoded,
        rows: &[usize],
        device: &Device,
        reporter: Reporter,
        needs_laplace: bool,
    ) -> Result<(Pipeline, Option<Dataset>)> {
        if dataset.probabilities().is_some() {
            return Ok((self.calibrate_given(dataset, encoded, rows)?, None));
        }
        self.with_assembly(dataset, encoded, rows, device, |assembly, workers| {
            assembly.needs_laplace = needs_laplace;
            let train = |member, kind, reporter: Reporter| assembly.train(member, kind, reporter);
            assembly.finish(assembly.fit_members(&train, workers, reporter)?)
        })
    }

    /// Divides `rows`, learns any alignment, and gives `work` the checked result, with the number of
    /// networks that there is room to train at once.
    pub(crate) fn with_assembly(
        &self,
        dataset: &Dataset,
        encoded: &Encoded,
        rows: &[usize],
        device: &Device,
        work: impl FnOnce(&mut Assembly, usize) -> Result<Pipeline>,
    ) -> Result<(Pipeline, Option<Dataset>)> {
        let Encoded {
            classes, strata, ..
        } = encoded;
        if !strata.can_teach(rows) {
            let only = rows
                .iter()
                .find_map(|&row| strata.labels[0][row])
                .unwrap_or(0);
            return Err(one_class(&classes[0][only]));
        }
        // Too few groups are a puzzle unless the user is told that some were joined.
        let explained = |error: Error| match (encoded.grouping.warning(), &error) {
            (Some(note), Error::Data(_) | Error::Pipeline(ferulic_pipeline::Error::Answers(_))) => {
                Error::Data(format!("{error}. Note that {note}"))
            }
            _ => error,
        };
        let plan = Plan::new(strata, rows, &self.settings, self.seed).map_err(explained)?;
        let plan = plan.also_teaching(&encoded.teaching_only);
        let aligned = dataset.aligned_on(&plan.fitting)?;
        let dataset = aligned.as_ref().unwrap_or(dataset);
        let features = dataset.features();
        let members = plan.members.len();
        let shares_centre =
            members > 1 && strata.grouped(&plan.fitting).len() < FEWEST_AVERAGED * members;
        let task = Task {
            features,
            centring_rows: shares_centre.then_some(&plan.fitting[..]),
            strata,
            classes,
            sample_weights: encoded.sample_weights.as_deref(),
            settings: &self.settings,
            device,
        };
        let mut assembly = Assembly {
            kinds: &Kind::all(&task, &plan, self.base())?,
            promises: &encoded.promises,
            taxonomy: encoded.taxonomy.as_ref(),
            needs_laplace: true,
            task: &task,
            plan: &plan,
            dataset,
            rules: &encoded.rules,
            grouping: &encoded.grouping,
            base: self.base(),
            seed: self.seed,
            checkpoints: self.checkpoints.as_ref(),
            hash: OnceLock::new(),
        };
        assembly.check().map_err(explained)?;
        let most_workers = if device.is_gpu() {
            1
        } else {
            rayon::current_num_threads()
        };
        let workers = workers_that_fit(&task, assembly.kinds, &plan, most_workers)?;
        Ok((work(&mut assembly, workers)?, aligned))
    }
}
