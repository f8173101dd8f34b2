//! The entry point of training.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ferulic_classifier::{Architecture, Device, DeviceChoice, Transform};
use ferulic_labels::Grouping;
use ferulic_labels::LabelRules;
use ferulic_pipeline::Pipeline;
use ferulic_spectra::Dataset;
use ferulic_tables::name_some;

use crate::assembly::Assembly;
use crate::checkpoint::Checkpoints;
use crate::fit::{FEWEST_AVERAGED, Task, spectra_seen};
use crate::memory::workers_that_fit;
use crate::parallel::run_jobs;
use crate::plan::Plan;
use crate::progress::{Callback, Reporter};
use crate::split::Strata;
use crate::{ClassWeights, Error, Progress, Result, Settings};

const MOST_CLASSES: usize = 10_000;
const FEWEST_NARROWED_UNITS: usize = 8;

/// Trains models by one set of settings. The same seed gives the same model.
pub struct Trainer {
    pub(crate) settings: Settings,
    pub(crate) seed: u64,
    device: DeviceChoice,
    rules: LabelRules,
    base: Option<Pipeline>,
    checkpoints: Option<Checkpoints>,
    pub(crate) callback: Option<Box<Callback>>,
}

/// A data set's labels, groups and weights, as numbers.
pub(crate) struct Encoded {
    pub classes: Vec<String>,
    pub strata: Strata,
    pub grouping: Grouping,
    sample_weights: Option<Vec<f64>>,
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
        self.settings.network = model.classifier().members()[0].architecture().clone();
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

    /// Splits the data, trains every member and fits every calibration.
    pub fn fit(&self, dataset: &Dataset) -> Result<Pipeline> {
        let encoded = self.encode(dataset)?;
        let rows: Vec<usize> = (0..dataset.len()).collect();
        let done = AtomicU64::new(0);
        let reporter = Reporter::new(self.callback.as_deref(), &done);
        Ok(self
            .fit_rows(
                dataset,
                &encoded,
                &rows,
                &self.open_device(dataset, 1)?,
                reporter,
            )?
            .0)
    }

    /// The device for `fits` fits of about this data set's size.
    pub(crate) fn open_device(&self, dataset: &Dataset, fits: usize) -> Result<Device> {
        let spectra = spectra_seen(&self.settings.training, dataset.len())
            * (fits * self.settings.ensemble.members) as f64;
        let features = dataset.features().ncols();
        let settings = self.settings_for(features);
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
    ) -> Result<(Pipeline, Option<Dataset>)> {
        self.with_assembly(dataset, encoded, rows, device, |assembly, workers| {
            let members = assembly.plan.members.len();
            let reporter = reporter.divided(members);
            assembly.finish(run_jobs(members, workers, |index| {
                assembly.fit_member(index, reporter)
            })?)
        })
    }

    /// Divides `rows`, learns any alignment, and gives `work` the checked result, with the number of
    /// members that there is room to train at once.
    pub(crate) fn with_assembly(
        &self,
        dataset: &Dataset,
        encoded: &Encoded,
        rows: &[usize],
        device: &Device,
        work: impl FnOnce(&Assembly, usize) -> Result<Pipeline>,
    ) -> Result<(Pipeline, Option<Dataset>)> {
        let Encoded {
            classes, strata, ..
        } = encoded;
        if rows
            .iter()
            .all(|&row| strata.labels[row] == strata.labels[rows[0]])
        {
            return Err(one_class(&classes[strata.labels[rows[0]]]));
        }
        // Too few groups are a puzzle unless the user is told that some were joined.
        let explained = |error: Error| match (encoded.grouping.warning(), &error) {
            (Some(note), Error::Data(_) | Error::Pipeline(ferulic_pipeline::Error::Answers(_))) => {
                Error::Data(format!("{error}. Note that {note}"))
            }
            _ => error,
        };
        let plan = Plan::new(strata, rows, &self.settings, self.seed).map_err(explained)?;
        let aligned = dataset.aligned_on(&plan.fitting)?;
        let dataset = aligned.as_ref().unwrap_or(dataset);
        let features = dataset.features();
        let settings = self.settings_for(features.ncols());
        let members = plan.members.len();
        let shares_centre =
            members > 1 && strata.grouped(&plan.fitting).len() < FEWEST_AVERAGED * members;
        let centre = || {
            Transform::fit(
                settings.input.transform,
                features,
                &plan.fitting,
                &strata.labels,
            )
            .centre
        };
        let task = Task {
            features,
            centre: shares_centre.then(centre),
            strata,
            classes,
            sample_weights: encoded.sample_weights.as_deref(),
            settings: &settings,
            device,
        };
        let assembly = Assembly {
            task: &task,
            plan: &plan,
            dataset,
            rules: &self.rules,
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
        let workers = workers_that_fit(&task, &plan, most_workers)?;
        Ok((work(&assembly, workers)?, aligned))
    }

    /// The settings, with the first layer narrowed if so many features would make it too large.
    fn settings_for(&self, features: usize) -> Settings {
        let mut settings = self.settings.clone();
        let most = settings.training.most_first_weights;
        if let (Architecture::Mlp(mlp), 1.., None) = (&mut settings.network, most, &self.base)
            && let Some(first) = mlp.hidden.first_mut()
        {
            *first = (most / features).max(FEWEST_NARROWED_UNITS).min(*first);
        }
        settings
    }

    pub(crate) fn encode(&self, dataset: &Dataset) -> Result<Encoded> {
        if dataset.is_empty() {
            return Err(Error::Data(
                "there are no labelled spectra to train on".into(),
            ));
        }
        let (classes, labels) = match self.base().map(Pipeline::classifier) {
            Some(base) => {
                base.check(dataset.features())?;
                (base.classes().to_vec(), base.encode(dataset.labels())?)
            }
            None if self.settings.fine_tuning.head_only => {
                return Err(Error::Settings(
                    "`fine_tuning.head_only` needs a model to start from".into(),
                ));
            }
            None => sorted_classes(dataset.labels())?,
        };
        if let ClassWeights::ByClass(weights) = &self.settings.loss.class_weights
            && let Some(unknown) = weights.keys().find(|class| !classes.contains(class))
        {
            return Err(Error::Settings(format!(
                "`loss.class_weights` names {unknown:?}, but the classes are {}",
                name_some(&classes)
            )));
        }
        let sample_weights = self
            .settings
            .loss
            .weight_column
            .as_ref()
            .map(|column| read_weights(dataset, column))
            .transpose()?;
        let grouping = Grouping::of(dataset);
        Ok(Encoded {
            strata: Strata {
                labels,
                groups: grouping.codes().to_vec(),
                classes: classes.len(),
            },
            grouping,
            classes,
            sample_weights,
        })
    }
}

/// The distinct labels, in numerical order if all are numbers, and each row's index among them.
fn sorted_classes(labels: &[String]) -> Result<(Vec<String>, Vec<usize>)> {
    let mut classes: Vec<String> = labels
        .iter()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .cloned()
        .collect();
    if classes.len() < 2 {
        return Err(one_class(&classes[0]));
    }
    if classes.len() > MOST_CLASSES || (classes.len() == labels.len() && labels.len() > 20) {
        return Err(Error::Data(format!(
            "{} spectra have {} different labels; is the label column an id or a measurement?",
            labels.len(),
            classes.len()
        )));
    }
    let number = |label: &String| label.parse::<f64>().unwrap_or(f64::NAN);
    if classes.iter().all(|class| number(class).is_finite()) {
        classes.sort_by(|first, second| number(first).total_cmp(&number(second)));
    }
    let index: std::collections::HashMap<&String, usize> = classes.iter().zip(0..).collect();
    let codes = labels.iter().map(|label| index[label]).collect();
    Ok((classes, codes))
}

fn one_class(class: &str) -> Error {
    Error::Data(format!(
        "every training spectrum has the label {class:?}; a classifier needs two classes or more, so check the label column and any selection. A label such as - or NA counts as missing, unless it is mapped"
    ))
}

fn read_weights(dataset: &Dataset, column: &str) -> Result<Vec<f64>> {
    let weights = dataset.numbers(column)?;
    let mut named = weights.iter().zip(dataset.ids());
    if let Some((weight, id)) = named.find(|(weight, _)| !(0.0..1e30).contains(*weight)) {
        return Err(Error::Data(format!(
            "column {column:?} gives spectrum {id:?} the weight {weight}; weights are numbers from 0"
        )));
    }
    match weights.iter().any(|&weight| weight > 0.0) {
        true => Ok(weights),
        false => Err(Error::Data(format!(
            "every weight in column {column:?} is 0"
        ))),
    }
}
