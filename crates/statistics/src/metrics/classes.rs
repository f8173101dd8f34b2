//! The metrics of each class against the rest.

use serde::Serialize;

use super::calibration::calibration_error;
use super::interval::Interval;
use super::ranking::Areas;
use super::row::{Row, share};
use super::scored::Scored;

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

/// `areas` has an entry for each class.
pub(super) fn per_class(
    scored: &Scored,
    rows: &[Row],
    areas: &[Option<Areas>],
) -> Vec<ClassMetrics> {
    let mut members = vec![Vec::new(); areas.len()];
    let mut forecasts = vec![Vec::new(); areas.len()];
    let mut predictions = vec![0; areas.len()];
    for row in rows {
        members[row.label].push(row);
        forecasts[row.top].push(row.forecast());
        predictions[row.prediction] += 1;
    }
    let ratio = |count: usize, total: usize| (total > 0).then(|| count as f64 / total as f64);
    let describe = |class: usize| {
        let members = || members[class].iter().copied();
        let (actual, predicted) = (members().len(), predictions[class]);
        let right = members().filter(|row| row.is_right()).count();
        let true_negatives = rows.len() + right - actual - predicted;
        let coverage = (scored.sets).and_then(|_| share(members(), |row| row.covered));
        ClassMetrics {
            class: scored.classes[class].clone(),
            n: actual,
            predicted,
            sensitivity: ratio(right, actual),
            specificity: ratio(true_negatives, rows.len() - actual),
            ppv: ratio(right, predicted),
            npv: ratio(true_negatives, rows.len() - predicted),
            auroc: areas[class].map(|areas| areas.roc),
            auprc: areas[class].map(|areas| areas.precision_recall),
            ece: calibration_error(&forecasts[class]).map(|error| error.value),
            coverage: coverage.map(|coverage| coverage.value),
            sensitivity_interval: share(members(), Row::is_right).and_then(|s| s.interval),
            coverage_interval: coverage.and_then(|coverage| coverage.interval),
        }
    };
    (0..areas.len()).map(describe).collect()
}
