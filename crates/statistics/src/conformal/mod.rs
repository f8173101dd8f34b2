//! Prediction sets that hold the true label with a chosen probability.

pub(crate) mod guarantee;
mod score;
pub(crate) mod stratum;

use ndarray::{Array2, ArrayView2};

pub use guarantee::Guarantee;
pub use score::{ConformalSettings, Score};

use crate::error::{Result, check_length};
use crate::groups::Groups;
use crate::held_out::HeldOut;
use stratum::{Stratum, Target, kept_labels};

/// Calibrated thresholds, which turn probabilities into prediction sets.
#[derive(Debug, Clone)]
pub struct Conformal {
    settings: ConformalSettings,
    strata: Vec<Stratum>,
    thresholds: Vec<f64>,
    guarantee: Guarantee,
    warnings: Vec<String>,
    coverage: f64,
}

impl Conformal {
    /// Calibrates on `held_out`: by group where groups repeat, cross-conformal where it has folds.
    ///
    /// Too few rows for α are no error: the sets then keep the labels that they cannot rule out,
    /// and [`warnings`](Self::warnings) says how many it takes.
    pub fn new(
        held_out: &HeldOut,
        settings: &ConformalSettings,
        classes: &[String],
    ) -> Result<Self> {
        settings.validate()?;
        check_length(
            "class names",
            held_out.probabilities().ncols(),
            classes.len(),
        )?;
        let ConformalSettings {
            alpha,
            confidence,
            per_class,
            ..
        } = *settings;
        let target = Target { alpha, confidence };
        let scores = settings.scores(held_out.probabilities(), held_out.draws());
        let stratum = |class| Stratum::new(held_out, scores.view(), class, target);
        let strata: Vec<Stratum> = if per_class {
            (0..classes.len()).map(Some).map(stratum).collect()
        } else {
            vec![stratum(None)]
        };
        let thresholds: Vec<f64> = strata.iter().map(|stratum| stratum.threshold).collect();

        let labels = held_out.labels();
        let covered = labels.iter().enumerate().filter(|&(row, &label)| {
            scores[[row, label]] <= thresholds[if per_class { label } else { 0 }]
        });
        let groups = Groups::new(held_out.groups().iter().copied());
        let cross = held_out.folds().is_some();
        let proven = match (cross, groups.repeat() || per_class || confidence.is_some()) {
            (false, _) => Some(1.0 - alpha),
            (true, false) => Some((1.0 - 2.0 * alpha).max(0.0)),
            (true, true) => None,
        };
        Ok(Self {
            settings: settings.clone(),
            coverage: covered.count() as f64 / labels.len() as f64,
            warnings: shortage(&strata, target, per_class.then_some(classes))
                .into_iter()
                .collect(),
            guarantee: Guarantee {
                target: 1.0 - alpha,
                proven,
                confidence,
                per_class,
                cross,
                count: labels.len(),
                groups: groups.count(),
            },
            strata,
            thresholds,
        })
    }

    /// Which labels each row's set holds, `[rows, classes]`. A set may be empty.
    ///
    /// `probabilities` has one matrix, or for cross-conformal one from each fold's model. `draws`
    /// has a uniform number for each row, and is read only by the randomised scores.
    ///
    /// # Panics
    /// If there are not [`HeldOut::models`] matrices of one shape, or draws are missing.
    pub fn sets(&self, probabilities: &[ArrayView2<f64>], draws: &[f64]) -> Array2<bool> {
        let scores: Vec<_> = probabilities
            .iter()
            .map(|p| self.settings.scores(p.view(), draws))
            .collect();
        kept_labels(&self.strata, &scores)
    }

    /// What the sets promise.
    pub fn guarantee(&self) -> Guarantee {
        self.guarantee
    }

    /// What the user should be told, such as that there were too few calibration rows.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The highest score that a label may have: one threshold, or one for each class. It is
    /// infinite where there were too few rows.
    ///
    /// Cross-conformal sets compare scores fold by fold, so for them this is only a summary.
    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// The number of calibration rows.
    pub fn count(&self) -> usize {
        self.guarantee.count
    }

    /// The share of calibration rows whose true label is within its threshold.
    pub fn coverage(&self) -> f64 {
        self.coverage
    }

    /// The settings used.
    pub fn settings(&self) -> &ConformalSettings {
        &self.settings
    }
}

/// The warning for strata that are too small to rule a label out, if there are any.
fn shortage(strata: &[Stratum], target: Target, classes: Option<&[String]>) -> Option<String> {
    let needed = target.groups_needed();
    let confidence = target.confidence.map_or(String::new(), |c| {
        format!(" with {} confidence", guarantee::percent(c))
    });
    let takes = format!(
        "alpha = {}{confidence} takes at least {needed} independent calibration samples",
        target.alpha
    );
    let Some(classes) = classes else {
        let found = strata[0].groups;
        return (found < needed)
            .then(|| format!("{takes}, but there are {found}, so every set holds every class"));
    };
    let short: Vec<String> = strata
        .iter()
        .zip(classes)
        .filter(|(stratum, _)| stratum.groups < needed)
        .map(|(stratum, class)| format!("{class:?} (has {})", stratum.groups))
        .collect();
    (!short.is_empty()).then(|| {
        format!(
            "{takes} of each class, so every set holds {}",
            short.join(", ")
        )
    })
}
