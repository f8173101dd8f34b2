//! How good a classifier's answers are, with intervals.

mod calibration;
mod interval;
mod measure;
mod ranking;
mod scored;

use std::collections::BTreeMap;

use serde::Serialize;

pub use interval::Interval;
pub use scored::Scored;

use crate::error::Result;
use crate::groups::Groups;
use interval::{Estimate, bootstrap};
use measure::{ClassCounts, Prepared};

/// Declares each metric once: as a public field, as an estimate to resample, and by name.
macro_rules! metrics {
    ($($(#[$doc:meta])* $name:ident: $kind:ty,)*) => {
        /// Every metric of one set of answers. One that does not apply or is undefined is `None`.
        #[derive(Debug, Clone, PartialEq, Serialize)]
        #[non_exhaustive]
        pub struct Evaluation {
            /// The number of rows: spectra, or pooled samples.
            pub n: usize,
            /// The number of samples.
            pub samples: usize,
            /// The number of groups.
            pub groups: usize,
            $($(#[$doc])* pub $name: $kind,)*
            /// 95% intervals, by the name of the metric.
            pub intervals: BTreeMap<&'static str, Interval>,
            /// Each class against the rest, in the order of the classes.
            pub per_class: Vec<ClassMetrics>,
            /// Counts by true class, then by predicted class.
            pub confusion: Vec<Vec<usize>>,
        }

        struct Estimates {
            $($name: Estimate,)*
        }

        impl Estimates {
            const ABSENT: Self = Self { $($name: Estimate::ABSENT,)* };
        }

        impl Evaluation {
            /// Computes every metric that `scored` allows. `seed` fixes the bootstrap.
            ///
            /// Intervals resample whole groups. Those of rates are exact binomial where no group
            /// repeats, and never narrower than that elsewhere.
            pub fn new(scored: &Scored, seed: u64) -> Result<Self> {
                scored.validate()?;
                let n = scored.labels.len();
                let numbered = |codes: Option<&[usize]>| Groups::new((0..n).map(|row| codes.map_or(row, |c| c[row])));
                let groups = numbered(scored.groups.or(scored.samples));
                let prepared = Prepared::new(*scored);
                let (whole, classes) = prepared.measure(&vec![1; n]);
                let (resampled, resampled_classes): (Vec<_>, Vec<_>) =
                    bootstrap(&groups, seed, |copies| prepared.measure(copies)).into_iter().unzip();
                let intervals = [$((stringify!($name), whole.$name.interval(resampled.iter().map(|r| r.$name), &groups)),)*];
                Ok(Self {
                    n,
                    samples: numbered(scored.samples).count(),
                    groups: groups.count(),
                    $($name: whole.$name.into(),)*
                    intervals: intervals.into_iter().filter_map(|(name, interval)| Some((name, interval?))).collect(),
                    per_class: per_class(scored, &prepared, &classes, &resampled_classes, &groups),
                    confusion: prepared.confusion(),
                })
            }

            /// The name, value and interval of each metric that has a value, in a fixed order.
            pub fn metrics(&self) -> Vec<(&'static str, f64, Option<Interval>)> {
                [$((stringify!($name), Option::<f64>::from(self.$name)),)*]
                    .into_iter()
                    .filter_map(|(name, value)| Some((name, value?, self.intervals.get(name).copied())))
                    .collect()
            }
        }
    };
}

metrics! {
    /// The share of rows predicted correctly.
    accuracy: f64,
    /// The mean sensitivity of the classes that occur.
    balanced_accuracy: f64,
    /// The area under the ROC curve: the mean over classes, each against the rest.
    auroc: Option<f64>,
    /// Average precision: of the resistant class if it is one of two, else the mean over classes.
    auprc: Option<f64>,
    /// The mean negative log-likelihood, in nats.
    nll: f64,
    /// The Brier score, as scikit-learn scales it: up to 1 for two classes, else up to 2.
    brier: f64,
    /// The expected calibration error, over 15 equal-width bins of the top probability.
    ece: f64,
    /// 1 when calibrated, below 1 when overconfident. Beyond two classes, of the top probability.
    calibration_slope: Option<f64>,
    /// The mean over k of the error rate among the k most certain rows.
    aurc: f64,
    /// The chance that a wrong answer is more uncertain than a right one.
    error_detection_auroc: Option<f64>,
    /// The share of sets that hold the true label.
    coverage: Option<f64>,
    /// The mean number of labels in a set.
    mean_set_size: Option<f64>,
    /// The share of sets that are empty.
    empty_set_rate: Option<f64>,
    /// The share of resistant rows predicted resistant.
    sensitivity: Option<f64>,
    /// The share of the other rows not predicted resistant.
    specificity: Option<f64>,
    /// The share of rows predicted resistant that are.
    ppv: Option<f64>,
    /// The share of rows not predicted resistant that are not.
    npv: Option<f64>,
    /// The share of calls that are right. Without decisions, every prediction is a call.
    categorical_agreement: Option<f64>,
    /// Resistant rows called susceptible, as a share of all resistant rows.
    very_major_error_rate: Option<f64>,
    /// Susceptible rows called resistant, as a share of all susceptible rows.
    major_error_rate: Option<f64>,
    /// The share of rows referred.
    referral_rate: Option<f64>,
    /// Very major errors, as a share of the resistant rows that were not referred.
    very_major_among_called: Option<f64>,
    /// Major errors, as a share of the susceptible rows that were not referred.
    major_among_called: Option<f64>,
}

impl From<Estimate> for Option<f64> {
    fn from(estimate: Estimate) -> Self {
        estimate.value()
    }
}

/// For the metrics that any row at all defines.
impl From<Estimate> for f64 {
    fn from(estimate: Estimate) -> Self {
        estimate.value().unwrap_or(f64::NAN)
    }
}

/// One class against the rest.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassMetrics {
    /// The class's name.
    pub class: String,
    /// The number of rows of this class.
    pub n: usize,
    /// The number of rows predicted to be of it.
    pub predicted: usize,
    /// The share of its rows predicted correctly: its recall.
    pub sensitivity: Option<f64>,
    /// The share of other rows not predicted to be of it.
    pub specificity: Option<f64>,
    /// The share of its predictions that are right: its precision.
    pub ppv: Option<f64>,
    /// The share of other predictions that are indeed not of it.
    pub npv: Option<f64>,
    /// The area under its ROC curve.
    pub auroc: Option<f64>,
    /// Its average precision.
    pub auprc: Option<f64>,
    /// The expected calibration error among the rows for which it is the likeliest class.
    pub ece: Option<f64>,
    /// The share of its rows whose set holds it.
    pub coverage: Option<f64>,
    /// The 95% interval of its sensitivity.
    pub sensitivity_interval: Option<Interval>,
    /// The 95% interval of its coverage.
    pub coverage_interval: Option<Interval>,
}

fn per_class(
    scored: &Scored,
    prepared: &Prepared,
    whole: &[ClassCounts],
    resampled: &[Vec<ClassCounts>],
    groups: &Groups,
) -> Vec<ClassMetrics> {
    let calibration_errors = prepared.calibration_errors();
    let describe = |(class, counts): (usize, &ClassCounts)| {
        let interval = |of: fn(&ClassCounts) -> Estimate| {
            of(counts).interval(resampled.iter().map(|counts| of(&counts[class])), groups)
        };
        ClassMetrics {
            class: scored.classes[class].clone(),
            n: counts.actual as usize,
            predicted: counts.predicted as usize,
            sensitivity: counts.sensitivity().value(),
            specificity: counts.specificity().value(),
            ppv: counts.ppv().value(),
            npv: counts.npv().value(),
            auroc: counts.areas.map(|areas| areas.roc),
            auprc: counts.areas.map(|areas| areas.precision_recall),
            ece: calibration_errors[class],
            coverage: scored.sets.and_then(|_| counts.coverage().value()),
            sensitivity_interval: interval(ClassCounts::sensitivity),
            coverage_interval: scored.sets.and_then(|_| interval(ClassCounts::coverage)),
        }
    };
    whole.iter().enumerate().map(describe).collect()
}
