//! How good a classifier's answers are, with intervals.

mod calibration;
mod classes;
mod clinical;
mod interval;
mod overall;
mod paired;
mod ranking;
mod row;
mod scored;

use std::collections::BTreeMap;

use serde::Serialize;

pub use classes::ClassMetrics;
pub use interval::{Interval, share_interval};
pub use paired::Paired;
pub use scored::Scored;

use crate::error::Result;
use crate::groups::Groups;
use row::Row;

/// Declares each metric once: as a public field, and by name.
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

        impl Evaluation {
            /// Computes every metric that `scored` allows, each with an interval over its groups.
            pub fn new(scored: &Scored) -> Result<Self> {
                scored.validate()?;
                let rows = Row::all(scored);
                let (mut estimates, areas) = overall::discrimination(scored, &rows);
                estimates.extend(overall::estimates(scored, &rows));
                estimates.extend(clinical::estimates(scored, &rows));
                let estimates: BTreeMap<_, _> = estimates.into_iter().filter_map(|(name, estimate)| Some((name, estimate?))).collect();
                let distinct = |codes: Option<&[usize]>| codes.map_or(rows.len(), |codes| Groups::new(codes.iter().copied()).count());
                let mut confusion = vec![vec![0; areas.len()]; areas.len()];
                rows.iter().for_each(|row| confusion[row.label][row.prediction] += 1);
                Ok(Self {
                    n: rows.len(),
                    samples: distinct(scored.samples),
                    groups: distinct(scored.groups.or(scored.samples)),
                    $($name: Field::new(estimates.get(stringify!($name)).map(|estimate| estimate.value)),)*
                    intervals: estimates.iter().filter_map(|(&name, estimate)| Some((name, estimate.interval?))).collect(),
                    per_class: classes::per_class(scored, &rows, &areas),
                    confusion,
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
    /// The share of susceptible rows predicted susceptible.
    specificity: Option<f64>,
    /// The share of rows predicted resistant that are.
    ppv: Option<f64>,
    /// The share of rows predicted susceptible that are.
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
    /// Wrong calls to or from the intermediate class, as a share of all rows.
    minor_error_rate: Option<f64>,
}

/// The type of a metric's field.
trait Field {
    fn new(value: Option<f64>) -> Self;
}

impl Field for Option<f64> {
    fn new(value: Option<f64>) -> Self {
        value
    }
}

/// For the metrics that any row at all defines.
impl Field for f64 {
    fn new(value: Option<f64>) -> Self {
        value.unwrap_or(f64::NAN)
    }
}
