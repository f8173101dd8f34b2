//! The metrics of any classifier, whatever its classes mean.

use super::calibration::{Forecast, calibration_error, slope};
use super::interval::{Estimate, Spread};
use super::ranking::{Areas, MeanAreas, risk_area};
use super::row::{Row, mean, share};
use super::scored::Scored;

type Named = Vec<(&'static str, Option<Estimate>)>;

/// The areas over the classes that count, and each class's own.
pub(super) fn mean_areas(scored: &Scored, rows: &[Row]) -> (MeanAreas, Vec<Option<Areas>>) {
    let classes = scored.classes.len();
    let alone = scored.positive.filter(|_| classes == 2);
    let mut overall = MeanAreas::new(rows.len());
    let areas_of = |class: usize| {
        let column = scored.probabilities.column(class);
        let against_rest = |row: &Row| (column[row.place], row.label == class);
        let ranking: Vec<_> = rows.iter().map(against_rest).collect();
        match alone.is_none_or(|alone| alone == class) {
            true => overall.add(&ranking),
            false => MeanAreas::new(rows.len()).add(&ranking),
        }
    };
    let areas = (0..classes).map(areas_of).collect();
    (overall, areas)
}

/// The mean areas by name, and each class's own.
pub(super) fn discrimination(scored: &Scored, rows: &[Row]) -> (Named, Vec<Option<Areas>>) {
    let (overall, areas) = mean_areas(scored, rows);
    let groups: Vec<usize> = rows.iter().map(|row| row.group).collect();
    let named = vec![
        ("auroc", overall.roc(&groups)),
        ("auprc", overall.precision_recall(&groups)),
    ];
    (named, areas)
}

/// The metrics of predictions, probabilities, doubt and sets.
pub(super) fn estimates(scored: &Scored, rows: &[Row]) -> Named {
    let classes = scored.classes.len();
    let groups: Vec<usize> = rows.iter().map(|row| row.group).collect();
    let errors: Vec<_> = rows.iter().map(|r| (r.doubt, !r.is_right())).collect();
    let mut detection = MeanAreas::new(rows.len());
    detection.add(&errors);

    let of_top: Vec<_> = rows.iter().map(Row::forecast).collect();
    let of_second_class = |row: &Row| Forecast {
        group: row.group,
        probability: scored.probabilities[[row.place, 1]],
        happened: row.label == 1,
    };
    let slope = match classes {
        2 => slope(&Vec::from_iter(rows.iter().map(of_second_class))),
        _ => slope(&of_top),
    };
    // The loss has no useful bound, so allow for the worst seen, or for a typical wrong answer.
    let if_wrong = rows.iter().map(|row| row.loss_if_wrong).sum::<f64>() / rows.len() as f64;
    let worst_loss = rows.iter().map(|row| row.loss).fold(if_wrong, f64::max);
    let worst_brier = if classes == 2 { 1.0 } else { 2.0 };

    let mut estimates = vec![
        ("accuracy", share(rows, Row::is_right)),
        ("balanced_accuracy", balanced_accuracy(rows, classes)),
        ("nll", mean(rows, worst_loss, |row| row.loss)),
        ("brier", mean(rows, worst_brier, |row| row.brier)),
        ("ece", calibration_error(&of_top)),
        ("calibration_slope", slope),
        ("aurc", Some(risk_area(&errors, &groups))),
        ("error_detection_auroc", detection.roc(&groups)),
    ];
    if scored.sets.is_some() {
        // Among many classes, a set of them all is too remote to allow for.
        let largest = rows.iter().map(|row| row.set_size).max().unwrap_or(0);
        let ceiling = classes.min(2 * largest + 1) as f64;
        estimates.extend([
            ("coverage", share(rows, |row| row.covered)),
            ("mean_set_size", mean(rows, ceiling, |r| r.set_size as f64)),
            ("empty_set_rate", share(rows, |row| row.set_size == 0)),
        ]);
    }
    estimates
}

fn balanced_accuracy(rows: &[Row], classes: usize) -> Option<Estimate> {
    let mut sizes = vec![0.0; classes];
    rows.iter().for_each(|row| sizes[row.label] += 1.0);
    let weighted = |row: &Row| (row.group, 1.0 / sizes[row.label], f64::from(row.is_right()));
    Spread::of_mean(rows.iter().map(weighted), 1.0).map(Spread::estimate)
}
