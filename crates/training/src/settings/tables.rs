//! The tables of a model's TOML file, with the values that they have unless it says otherwise.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ferulic_classifier::TransformKind;
use ferulic_pipeline::Resampling;
use serde::{Deserialize, Serialize};

/// `[input]`: what is done to the features before the network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct InputSettings {
    /// Fitted on each member's training rows, and stored with it.
    pub transform: TransformKind,
}

impl Default for InputSettings {
    fn default() -> Self {
        Self {
            transform: TransformKind::None,
        }
    }
}

/// `[training]`: AdamW with a cosine decay of its learning rate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TrainingSettings {
    /// Passes through the training rows.
    pub epochs: usize,
    /// More epochs are run if needed to reach this many steps.
    pub least_steps: usize,
    /// Fewer epochs are run, but not under ten, to stay within this many steps; 0 for no bound.
    pub most_steps: usize,
    /// Epochs without a better validation loss before training stops and the best epoch is
    /// restored. With 0 it runs to the end and keeps the last.
    pub patience: usize,
    /// Spectra in one step.
    pub batch_size: usize,
    /// The highest learning rate.
    pub learning_rate: f64,
    /// If not 0, the rate is multiplied by the root of this over the number of features.
    pub learning_rate_bins: usize,
    /// If not 0, an MLP's first hidden layer is narrowed to about this many weights, though not
    /// below eight units.
    pub most_first_weights: usize,
    /// The share of steps over which the rate rises from 0.
    pub warmup: f64,
    /// Decoupled weight decay.
    pub weight_decay: f64,
    /// A penalty on the length of each feature's weights, which drops useless features; MLP only.
    /// It is multiplied by `√(ln features / (groups × (classes − 1)))`.
    pub group_lasso: f64,
    /// The largest norm of a step's gradient; 0 for no bound.
    pub gradient_clip: f64,
    /// The radius of sharpness-aware minimisation (Foret et al. 2021); 0 for none.
    pub sam_radius: f64,
    /// Whether an average of the weights is kept in place of the weights themselves.
    pub averaging: Averaging,
    /// What is kept of the average at each step of [`Averaging::Ema`].
    pub ema_decay: f64,
    /// The share of epochs before [`Averaging::Swa`] starts.
    pub swa_start: f64,
}

impl Default for TrainingSettings {
    fn default() -> Self {
        Self {
            epochs: 100,
            least_steps: 0,
            most_steps: 0,
            patience: 10,
            batch_size: 32,
            learning_rate: 1e-3,
            learning_rate_bins: 0,
            most_first_weights: 0,
            warmup: 0.0,
            weight_decay: 0.0,
            group_lasso: 0.0,
            gradient_clip: 0.0,
            sam_radius: 0.0,
            averaging: Averaging::None,
            ema_decay: 0.99,
            swa_start: 0.5,
        }
    }
}

impl TrainingSettings {
    /// Runs this many epochs, whatever the bounds on steps were.
    pub fn set_epochs(&mut self, epochs: usize) {
        (self.epochs, self.least_steps, self.most_steps) = (epochs, 0, 0);
    }
}

/// Weight averaging. BatchNorm's running statistics are averaged with the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Averaging {
    /// No averaging.
    None,
    /// An exponential moving average over steps.
    Ema,
    /// The plain mean over the later epochs (Izmailov et al. 2018).
    Swa,
}

/// `[loss]`: weighted cross-entropy and its variants.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LossSettings {
    /// A weight for each class.
    pub class_weights: ClassWeights,
    /// The column that holds a weight for each spectrum.
    pub weight_column: Option<String>,
    /// Whether every group weighs the same, however many spectra it has.
    pub equal_groups: bool,
    /// The exponent of the focal loss (Lin et al. 2017); 0 for cross-entropy.
    pub focal_gamma: f64,
    /// The share of each target that is spread over all classes.
    pub label_smoothing: f64,
}

/// How much each class counts in the loss.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(
    rename_all = "kebab-case",
    expecting = "\"none\", \"balanced\", or a table such as { R = 2.0 }"
)]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every spectrum counts the same.
    #[default]
    None,
    /// Every class counts the same.
    Balanced,
    /// By label; a class that is not named has weight 1.
    #[serde(untagged)]
    ByClass(BTreeMap<String, f64>),
}

/// `[augmentation]`: random changes to each training batch. 0 turns one off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Augmentation {
    /// The largest shift along m/z, in bins and either way; it may be a fraction.
    pub shift: f64,
    /// The standard deviation of the logarithm of a factor on the whole spectrum.
    pub intensity: f64,
    /// Gaussian noise after the input transform, as a standard deviation.
    pub noise: f64,
    /// The chance that a peak, from one valley to the next, is removed.
    pub peak_dropout: f64,
    /// The parameter of the Beta distribution that blends pairs of spectra (Zhang et al. 2018).
    pub mixup: f64,
}

/// `[ensemble]`: how many members are trained, and how they differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EnsembleSettings {
    /// Each is one network, or one mixture. Fold models number at most the groups.
    pub members: usize,
    /// What makes them differ.
    pub resampling: Resampling,
}

impl Default for EnsembleSettings {
    fn default() -> Self {
        Self {
            members: 1,
            resampling: Resampling::Seeds,
        }
    }
}

/// `[calibration]`: which rows are held out, and what is fitted on them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CalibrationSettings {
    /// The share of spectra held out for early stopping, the temperature and the threshold.
    pub validation_share: f64,
    /// The share of groups held out for split conformal, apart from validation.
    pub conformal_share: f64,
    /// How sets are calibrated.
    pub scheme: CalibrationScheme,
    /// Whether a temperature is fitted.
    pub temperature: bool,
    /// With two classes, whether the threshold with the best balanced accuracy replaces one half.
    pub tune_threshold: bool,
    /// Whether replicates are pooled into one answer unless a caller says otherwise.
    pub pool: bool,
    /// Whether a panel's sets cover all of a spectrum's tested targets at once.
    pub joint: bool,
    /// Whether a panel's drugs get the usual error bounds where `[decisions]` names none.
    pub panel_bounds: bool,
    /// Whether the Laplace posterior is fitted.
    pub laplace: bool,
    /// Whether the novelty score is fitted.
    pub novelty: bool,
}

impl Default for CalibrationSettings {
    fn default() -> Self {
        Self {
            validation_share: 0.1,
            conformal_share: ferulic_answers::Calibration::SPLIT_SHARE,
            scheme: CalibrationScheme::Auto,
            temperature: true,
            tune_threshold: false,
            pool: false,
            joint: false,
            panel_bounds: true,
            laplace: true,
            novelty: true,
        }
    }
}

/// How conformal sets are calibrated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CalibrationScheme {
    /// Cross-conformal for fold models on fewer than 5000 groups, and otherwise split.
    Auto,
    /// On rows that are held out for it alone.
    Split,
    /// On out-of-fold scores, losing no rows. The members are then fold models, five unless more
    /// than one was asked for.
    Cross,
    /// Not at all.
    None,
}

/// `[fine_tuning]`: continuing from a saved model, for example at a new site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FineTuning {
    /// The model file. Its networks, classes, preprocessing and input transforms are kept. The
    /// path is not stored in the new model.
    #[serde(skip_serializing)]
    pub from: Option<PathBuf>,
    /// Whether only the linear head is trained.
    pub head_only: bool,
}
