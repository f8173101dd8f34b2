//! Prediction sets that hold the true label with a chosen probability.

use std::collections::BTreeMap;

use ferulic_statistics::check::check_length;
use ferulic_statistics::{Groups, argmax};
use ndarray::{Array2, ArrayView2};

use crate::calibration::Calibration;
use crate::commitment::{Adjustment, Commitment, Scope};
use crate::error::{Error, Result};
use crate::guarantee::Guarantee;
use crate::score::{ConformalSettings, Score};
use crate::stratum::{Level, Stratum, kept_classes};
use crate::summary::Warning;

/// Calibrated thresholds, which turn probabilities into prediction sets.
#[derive(Debug, Clone)]
pub struct SetRule {
    settings: ConformalSettings,
    /// One, or one for each class.
    strata: Vec<Stratum>,
    guarantee: Guarantee,
    shortage: Option<Warning>,
    coverage: f64,
}

impl SetRule {
    /// Calibrates by group where groups repeat, and cross-conformally where there are folds.
    ///
    /// Too few rows for α are no error: the sets then keep the classes that they cannot rule out,
    /// and [`shortage`](Self::shortage) says how many it takes.
    pub fn new(calibration: &Calibration, settings: &ConformalSettings) -> Result<Self> {
        settings.validate()?;
        let scores = settings.scores_of_labels(calibration);
        Ok(Self::from_scores(calibration, &scores, settings))
    }

    /// One rule for all of a panel's targets, under which every tested target of a spectrum is
    /// covered at once. It is calibrated on each spectrum's worst score.
    pub fn joint(calibrations: &[&Calibration], settings: &ConformalSettings) -> Result<Self> {
        settings.validate()?;
        if settings.per_class {
            return Err(Error::JointPerClass);
        }
        let first =
            (calibrations.first()).ok_or(ferulic_statistics::Error::Empty("calibrations"))?;
        for calibration in calibrations {
            check_length("calibrated models", first.models(), calibration.models())?;
        }
        // For each spectrum: its worst score, its group and its fold.
        let mut worst = BTreeMap::<usize, (f64, usize, usize)>::new();
        for calibration in calibrations {
            for (row, score) in settings
                .scores_of_labels(calibration)
                .into_iter()
                .enumerate()
            {
                let fold = calibration.folds().map_or(0, |folds| folds[row]);
                let spectrum = calibration.spectra()[row];
                let known =
                    worst
                        .entry(spectrum)
                        .or_insert((score, calibration.groups()[row], fold));
                known.0 = known.0.max(score);
            }
        }
        let (scores, groups, folds): (Vec<_>, Vec<_>, Vec<_>) = worst.into_values().collect();
        let count = scores.len();
        let mut rows = Calibration::new(
            vec![String::new()],
            Array2::ones((count, 1)),
            vec![0; count],
            0,
        )?
        .with_groups((0..count).collect(), groups)?;
        if first.folds().is_some() {
            rows = rows.with_folds(folds, first.models())?;
        }
        let mut rule = Self::from_scores(&rows, &scores, settings);
        rule.guarantee.joint = true;
        Ok(rule)
    }

    fn from_scores(
        calibration: &Calibration,
        scores: &[f64],
        settings: &ConformalSettings,
    ) -> Self {
        let ConformalSettings {
            alpha,
            confidence,
            per_class,
            ..
        } = *settings;
        let level = Level { alpha, confidence };
        let (classes, labels) = (calibration.classes(), calibration.labels());
        let stratum = |class| Stratum::new(calibration, scores, class, level);
        let strata: Vec<Stratum> = match per_class {
            true => (0..classes.len()).map(Some).map(stratum).collect(),
            false => vec![stratum(None)],
        };
        let is_covered = |&(&score, &label): &(&f64, &usize)| {
            score <= strata[if per_class { label } else { 0 }].threshold
        };
        let covered = scores.iter().zip(labels).filter(is_covered).count();
        let groups = Groups::new(calibration.groups().iter().copied()).count();
        let cross = calibration.folds().is_some();
        let proven = match (
            cross,
            groups < labels.len() || per_class || confidence.is_some(),
        ) {
            (false, _) => Some(1.0 - alpha),
            (true, false) => Some((1.0 - 2.0 * alpha).max(0.0)),
            (true, true) => None,
        };
        let needed = level.groups_needed();
        let short = strata
            .iter()
            .zip(classes)
            .filter(|(stratum, _)| stratum.groups < needed);
        let short: Vec<_> = short
            .map(|(stratum, class)| (class.clone(), stratum.groups))
            .collect();
        let shortage = match short.first() {
            None => None,
            Some(_) if per_class => Some(Warning::TooFewOfClasses {
                alpha,
                confidence,
                needed,
                classes: short,
            }),
            Some(&(_, found)) => Some(Warning::TooFewGroups {
                alpha,
                confidence,
                needed,
                found,
            }),
        };
        Self {
            settings: settings.clone(),
            coverage: covered as f64 / labels.len().max(1) as f64,
            shortage,
            guarantee: Guarantee {
                target: 1.0 - alpha,
                proven,
                confidence,
                per_class,
                cross,
                joint: false,
                count: labels.len(),
                groups,
            },
            strata,
        }
    }

    /// Which classes each row's set holds, `[rows, classes]`, by the published rule. Under LAC, and
    /// under randomised scores, a set may be empty.
    ///
    /// `probabilities` has one matrix, or for cross-conformal one from each fold's model. `draws`
    /// has a uniform number for each row, and is read only by the randomised scores.
    ///
    /// # Panics
    /// If there are not [`Calibration::models`] matrices of one shape, or draws are missing.
    pub fn sets(&self, probabilities: &[ArrayView2<f64>], draws: &[f64]) -> Array2<bool> {
        let scores = probabilities
            .iter()
            .map(|p| self.settings.scores(p.view(), draws));
        let mut sets = kept_classes(&self.strata, &scores.collect::<Vec<_>>());
        // The likeliest class then scores its own probability, so the surest rows would lose it.
        if self.settings.score != Score::Lac && !self.settings.randomised {
            let sum = probabilities[1..]
                .iter()
                .fold(probabilities[0].to_owned(), |sum, p| sum + p);
            for (mut set, p) in sets.rows_mut().into_iter().zip(sum.rows()) {
                set[argmax(p)] = true;
            }
        }
        sets
    }

    /// Its promises, for the answers in `scope`.
    pub(crate) fn commitments(&self, scope: Scope) -> impl Iterator<Item = Commitment> {
        self.strata.iter().enumerate().map(move |(class, stratum)| {
            let class = self.settings.per_class.then_some(class);
            stratum.commitment(Scope { class, ..scope }, self.settings.alpha)
        })
    }

    /// Moves the threshold of `class`, or the only one.
    pub(crate) fn adapt(&mut self, class: Option<usize>, adjustment: &Adjustment) {
        self.strata[class.unwrap_or(0)].adapt(adjustment);
    }

    /// What the sets promise.
    pub fn guarantee(&self) -> Guarantee {
        self.guarantee
    }

    /// Says so if there were too few calibration rows to rule out some class, or any.
    pub fn shortage(&self) -> Option<&Warning> {
        self.shortage.as_ref()
    }

    /// The highest score that a class may have: one threshold, or one for each class. It is
    /// infinite where there were too few rows.
    ///
    /// Cross-conformal sets compare scores fold by fold, so for them this is only a summary.
    pub fn thresholds(&self) -> Vec<f64> {
        self.strata
            .iter()
            .map(|stratum| stratum.threshold)
            .collect()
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
