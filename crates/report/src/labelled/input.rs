//! What a report with labels is made from.

use ferulic_answers::{Assessment, Metrics};
use ferulic_statistics::Evaluation;

use crate::words::Input;

/// Labelled answers with their metrics.
#[derive(Debug, Clone, Copy)]
pub struct Labelled<'a> {
    /// The answers.
    pub assessment: &'a Assessment,
    /// The metrics of those very answers.
    pub metrics: &'a Metrics,
    /// The sets at other values of α, in rising order.
    pub coverage_curve: &'a [CoveragePoint],
}

/// How the sets do at one α.
#[derive(Debug, Clone, Copy)]
pub struct CoveragePoint {
    /// The share of sets that may miss.
    pub alpha: f64,
    /// The share that held the true class.
    pub coverage: f64,
    /// Their mean number of classes.
    pub mean_set_size: f64,
}

impl<'a> Labelled<'a> {
    pub(super) fn evaluation(&self) -> &'a Evaluation {
        &self.metrics.evaluation
    }

    /// What an answer is for, in the plural.
    pub(super) fn unit(&self, input: Input) -> &'static str {
        input.unit(self.metrics.spectra > self.assessment.tested.len())
    }

    /// The coverage that the sets aim at, if the answers have any.
    pub(super) fn target(&self) -> Option<f64> {
        let promises = self
            .evaluation()
            .coverage
            .and(self.assessment.promises.as_ref());
        promises.map(|promises| 1.0 - promises.sets.alpha)
    }
}
