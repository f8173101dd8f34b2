//! The flags that `train` and `cv` share.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use ferulic_labels::Labelled;
use ferulic_pipeline::{Pipeline, Resampling};
use ferulic_spectra::Dataset;
use ferulic_training::{CalibrationScheme, Progress, Settings, Trainer};
use indicatif::ProgressBar;

use super::data::DataArguments;
use super::given::is_given;
use super::guarantees::{DecisionArguments, LaplaceArguments, SetArguments};
use super::running::RunningArguments;
use super::spectra::RecipeArguments;
use super::{refuse_unused, wrong_call};
use crate::output;

/// The resolution of the progress bar.
const TICKS: u64 = 10_000;

#[derive(clap::Args)]
pub(crate) struct TrainingArguments {
    #[command(flatten)]
    recipe: RecipeArguments,

    /// default, linear, mlp, cnn, resnet, transformer, or a TOML file that changes one. With `given`,
    /// the table holds another model's probabilities, which are only calibrated
    #[arg(long, value_name = "NAME|FILE.toml", help_heading = "Training")]
    model: Option<PathBuf>,

    /// Fine-tune this saved model, by its own settings unless --model is given
    #[arg(long, value_name = "MODEL", help_heading = "Training")]
    from: Option<PathBuf>,

    /// The members of the ensemble
    #[arg(long, value_name = "N", help_heading = "Training")]
    members: Option<usize>,

    /// What makes the members differ
    #[arg(long, value_enum, ignore_case = true, help_heading = "Training")]
    resampling: Option<ResamplingName>,

    /// Passes through the training spectra
    #[arg(long, value_name = "N", help_heading = "Training")]
    epochs: Option<usize>,

    /// Epochs without improvement before stopping; 0 never stops early
    #[arg(long, value_name = "N", help_heading = "Training")]
    patience: Option<usize>,

    /// Write each epoch's losses to this CSV file
    #[arg(long, value_name = "FILE.csv", help_heading = "Training")]
    pub log: Option<PathBuf>,

    /// How often progress is saved in OUT.checkpoint, from which the same command resumes
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 60,
        help_heading = "Training"
    )]
    checkpoint_every: u64,

    /// How sets are calibrated
    #[arg(
        long,
        value_enum,
        value_name = "SCHEME",
        ignore_case = true,
        help_heading = "Conformal sets"
    )]
    conformal: Option<SchemeName>,

    /// Pool each sample's replicates into one answer, in calibration and in later predictions
    #[arg(long, help_heading = "Conformal sets")]
    pool: bool,

    /// Make a panel's sets cover all of a spectrum's tested targets at once
    #[arg(long, conflicts_with = "per_class", help_heading = "Conformal sets")]
    joint: bool,

    /// Give a panel's drugs no error bounds, so that their sets decide what is referred
    #[arg(long, conflicts_with_all = ["resistant", "very_major", "major", "strict_bounds"], help_heading = "Decisions")]
    no_bounds: bool,

    /// Fit a temperature to given probabilities, which are otherwise left as they are
    #[arg(long, help_heading = "Given probabilities")]
    temperature: bool,

    #[command(flatten)]
    sets: SetArguments,
    #[command(flatten)]
    decisions: DecisionArguments,
    #[command(flatten)]
    laplace: LaplaceArguments,
    #[command(flatten)]
    pub running: RunningArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ResamplingName {
    /// Only their seeds
    Seeds,
    /// A bootstrap resample of the spectra each
    BootstrapSpectra,
    /// A bootstrap resample of the groups each
    BootstrapGroups,
    /// Each leaves out one fold of the groups
    Folds,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemeName {
    /// Cross for fold models on fewer than 5000 groups, else split
    Auto,
    /// On spectra held out for it alone
    Split,
    /// On out-of-fold scores, losing no spectra
    Cross,
    /// No sets
    None,
}

/// A trainer that draws on `bar`, with its data.
pub(crate) struct Prepared {
    pub trainer: Trainer,
    pub dataset: Dataset,
    pub bar: ProgressBar,
}

impl TrainingArguments {
    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.recipe
            .path()
            .into_iter()
            .chain(&self.model)
            .chain(&self.from)
            .map(AsRef::as_ref)
    }

    fn is_given(&self) -> bool {
        self.model.as_deref().is_some_and(is_given)
    }

    /// Refuses the flags that only a network could follow.
    fn settings_for_given(&self) -> Result<Settings> {
        let own = [
            ("--recipe", self.recipe.path().is_some()),
            ("--from", self.from.is_some()),
            ("--members", self.members.is_some()),
            ("--resampling", self.resampling.is_some()),
            ("--epochs", self.epochs.is_some()),
            ("--patience", self.patience.is_some()),
            ("--log", self.log.is_some()),
            (
                "--conformal",
                !matches!(
                    self.conformal,
                    None | Some(SchemeName::Auto | SchemeName::Split)
                ),
            ),
        ];
        refuse_unused(
            &[&own[..], &self.laplace.flags()].concat(),
            "needs a network, and --model given trains none",
        )?;
        Ok(Settings::for_given_probabilities())
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = match (&self.model, &self.from) {
            _ if self.is_given() => self.settings_for_given()?,
            (Some(name), _) if name.is_file() => Settings::resolve(name)?,
            (Some(name), _) => Settings::resolve(name).map_err(wrong_call)?,
            (None, Some(base)) => Settings::of_model(&Pipeline::load(base)?)?,
            (None, None) => Settings::default(),
        };
        settings.fine_tuning.from = self.from.clone().or(settings.fine_tuning.from);
        settings.ensemble.members = self.members.unwrap_or(settings.ensemble.members);
        settings.ensemble.resampling =
            self.resampling
                .map_or(settings.ensemble.resampling, |name| match name {
                    ResamplingName::Seeds => Resampling::Seeds,
                    ResamplingName::BootstrapSpectra => Resampling::BootstrapSpectra,
                    ResamplingName::BootstrapGroups => Resampling::BootstrapGroups,
                    ResamplingName::Folds => Resampling::Folds,
                });
        if let Some(epochs) = self.epochs {
            settings.training.set_epochs(epochs);
        }
        settings.training.patience = self.patience.unwrap_or(settings.training.patience);
        settings.calibration.scheme =
            self.conformal
                .map_or(settings.calibration.scheme, |name| match name {
                    SchemeName::Auto => CalibrationScheme::Auto,
                    SchemeName::Split => CalibrationScheme::Split,
                    SchemeName::Cross => CalibrationScheme::Cross,
                    SchemeName::None => CalibrationScheme::None,
                });
        if settings.calibration.scheme == CalibrationScheme::None {
            refuse_unused(
                &[
                    &self.sets.flags()[..],
                    &self.decisions.flags(),
                    &[("--joint", self.joint)],
                ]
                .concat(),
                "needs sets, and this model is to have none",
            )?;
        }
        settings.calibration.pool |= self.pool;
        settings.calibration.joint |= self.joint;
        settings.calibration.temperature |= self.temperature;
        if self.no_bounds {
            (settings.calibration.panel_bounds, settings.decisions) = (false, None);
        }
        settings.conformal = self.sets.applied_to(settings.conformal)?;
        settings.decisions = self.decisions.applied_to(settings.decisions, &self.sets)?;
        settings.laplace = self.laplace.applied_to(settings.laplace)?;
        settings.validate().map_err(wrong_call)?;
        Ok(settings)
    }

    /// Reads the data, keeping `columns` beside those that the settings need. Checkpoints go
    /// beside `out`.
    pub fn prepare(
        &self,
        settings: Settings,
        data: &DataArguments,
        columns: &[&String],
        out: Option<&Path>,
    ) -> Result<Prepared> {
        let weight_column = settings.loss.weight_column.clone();
        let (network, bounds) = (settings.network.clone(), settings.decisions.clone());
        let mut trainer = Trainer::new(settings)?;
        if trainer
            .base()
            .and_then(|base| base.classifier().components().next())
            .is_some_and(|first| {
                self.model.is_some() && first.kind().is_empty() && *first.architecture() != network
            })
        {
            output::note(
                "fine-tuning keeps the saved model's network; only the other settings apply",
            );
        }
        if let Some(out) = out.filter(|out| !output::is_device(out)) {
            let folder = out.with_added_extension("checkpoint");
            if folder.is_dir() {
                output::note(format!(
                    "resuming from {}, if it is of the same data and settings",
                    folder.display()
                ));
            }
            trainer = trainer.with_checkpoints(
                folder,
                Duration::from_secs(self.checkpoint_every),
                output::warn,
            );
        }
        let recipe = self.recipe.recipe()?;
        refuse_unused(
            &[("--recipe", recipe.is_some() && trainer.base().is_some())],
            "cannot change the preprocessing of a model that is fine-tuned",
        )?;
        let columns = weight_column.iter().chain(columns.iter().copied());
        let Labelled { dataset, rules, .. } = match self.is_given() {
            true => data.load_given(None, columns)?,
            false => data.load(trainer.base(), recipe, columns)?,
        };
        let classes = dataset
            .targets()
            .iter()
            .map(|target| target.classes().to_vec());
        let classes = trainer
            .base()
            .map_or_else(|| classes.collect(), Pipeline::classes);
        self.decisions.check_classes(bounds.as_ref(), &classes)?;
        let (bar, callback) = training_bar();
        let trainer = trainer
            .with_label_rules(rules)
            .with_seed(self.running.seed)
            .with_device(self.running.device())
            .on_progress(callback);
        Ok(Prepared {
            trainer,
            dataset,
            bar,
        })
    }
}

/// A bar with the loss and the time left, and the callback that moves it.
pub(crate) fn training_bar() -> (
    ProgressBar,
    impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static,
) {
    let bar = output::styled(
        ProgressBar::new(TICKS),
        "training {bar:30} {percent:>3}%, at most {eta} left  {msg}",
    );
    let shown = bar.clone();
    let callback = move |progress: &Progress| {
        let position = (progress.share_done * TICKS as f64) as u64;
        if position > shown.position() {
            shown.set_position(position);
            if let Some(epoch) = progress.last_epoch {
                let validation = epoch
                    .validation_loss
                    .map_or(String::new(), |loss| format!(", validation {loss:.3}"));
                shown.set_message(format!("loss {:.3}{validation}", epoch.training_loss));
            }
        }
        ControlFlow::Continue(())
    };
    (bar, callback)
}
