//! The ranges of settings.

use ferulic_classifier::Architecture;

use super::{ClassWeights, Settings};
use crate::{Error, Result};

impl Settings {
    /// Refuses a value that is out of range, by its key.
    pub fn validate(&self) -> Result<()> {
        self.network.validate()?;
        self.laplace.validate()?;
        self.conformal.validate()?;
        self.decisions
            .iter()
            .try_for_each(|decisions| decisions.validate())?;

        let Self {
            training,
            loss,
            augmentation,
            calibration,
            ..
        } = self;
        let ranges = [
            ("training.epochs", training.epochs as f64, 1.0, 1e6),
            (
                "training.least_steps",
                training.least_steps as f64,
                0.0,
                1e9,
            ),
            ("training.batch_size", training.batch_size as f64, 2.0, 1e6),
            (
                "training.learning_rate",
                training.learning_rate,
                1e-12,
                1e12,
            ),
            ("training.warmup", training.warmup, 0.0, 1.0),
            ("training.weight_decay", training.weight_decay, 0.0, 1e3),
            ("training.group_lasso", training.group_lasso, 0.0, 1e3),
            ("training.gradient_clip", training.gradient_clip, 0.0, 1e6),
            ("training.sam_radius", training.sam_radius, 0.0, 1e3),
            ("training.ema_decay", training.ema_decay, 0.0, 0.99999),
            ("training.swa_start", training.swa_start, 0.0, 1.0),
            ("loss.focal_gamma", loss.focal_gamma, 0.0, 10.0),
            ("loss.label_smoothing", loss.label_smoothing, 0.0, 0.9),
            ("augmentation.shift", augmentation.shift, 0.0, 1e4),
            ("augmentation.intensity", augmentation.intensity, 0.0, 3.0),
            ("augmentation.noise", augmentation.noise, 0.0, 1e6),
            (
                "augmentation.peak_dropout",
                augmentation.peak_dropout,
                0.0,
                0.9,
            ),
            ("augmentation.mixup", augmentation.mixup, 0.0, 100.0),
            (
                "ensemble.members",
                self.ensemble.members as f64,
                1.0,
                1000.0,
            ),
            (
                "calibration.validation_share",
                calibration.validation_share,
                0.0,
                0.45,
            ),
            (
                "calibration.conformal_share",
                calibration.conformal_share,
                0.0,
                0.5,
            ),
        ];
        ranges
            .into_iter()
            .try_for_each(|(key, value, least, most)| check_range(key, value, least, most))?;
        if let ClassWeights::ByClass(weights) = &loss.class_weights {
            for (class, &weight) in weights {
                check_range(&format!("loss.class_weights.{class}"), weight, 1e-6, 1e6)?;
            }
        }
        if training.group_lasso > 0.0 && !matches!(self.network, Architecture::Mlp(_)) {
            return Err(Error::Settings(
                "`training.group_lasso` needs a network of kind mlp; set it to 0".into(),
            ));
        }
        for (name, variant) in &self.mixture.networks {
            let checked = check_range("prior", variant.prior, 1e-3, 1e3)
                .and_then(|()| self.varied(variant))
                .and_then(|settings| settings.validate());
            checked
                .map_err(|cause| Error::Settings(format!("`mixture.networks.{name}`: {cause}")))?;
        }
        if calibration.joint && self.conformal.per_class {
            return Err(Error::Settings(
                ferulic_answers::Error::JointPerClass.to_string(),
            ));
        }
        Ok(())
    }
}

fn check_range(key: &str, value: f64, least: f64, most: f64) -> Result<()> {
    match (least..=most).contains(&value) {
        true => Ok(()),
        false => Err(Error::Settings(format!(
            "`{key}` must be between {least} and {most}, but is {value}"
        ))),
    }
}
