//! The tables of a report with labels.

use ferulic_answers::{Metrics, Verdict};
use ferulic_statistics::{ClassMetrics, Evaluation, Interval};

use super::input::Labelled;
use crate::blocks::Block;
use crate::table::{Cell, Column, MOST_ROWS, Table};
use crate::words::{Spelling, decimal, percent, range};

/// Each metric's key in an evaluation, its name on the page, and its spelling.
const METRICS: [(&str, &str, Spelling); 25] = [
    ("accuracy", "Accuracy", percent),
    ("balanced_accuracy", "Balanced accuracy", percent),
    ("auroc", "AUROC", decimal),
    ("auprc", "Average precision", decimal),
    ("nll", "Log loss (nats)", decimal),
    ("brier", "Brier score", decimal),
    ("ece", "Calibration error", decimal),
    ("calibration_slope", "Calibration slope", decimal),
    ("aurc", "Area under the risk curve", decimal),
    ("error_detection_auroc", "Error detection (AUROC)", decimal),
    ("coverage", "Coverage", percent),
    ("taxon_coverage", "No wrong taxon", percent),
    ("mean_set_size", "Mean set size", decimal),
    ("empty_set_rate", "Empty sets", percent),
    ("sensitivity", "Sensitivity", percent),
    ("specificity", "Specificity", percent),
    ("ppv", "Positive predictive value", percent),
    ("npv", "Negative predictive value", percent),
    ("categorical_agreement", "Categorical agreement", percent),
    ("very_major_error_rate", "Very major errors", percent),
    ("major_error_rate", "Major errors", percent),
    ("minor_error_rate", "Minor errors", percent),
    ("referral_rate", "Referred", percent),
    (
        "very_major_among_called",
        "Very major errors among called",
        percent,
    ),
    ("major_among_called", "Major errors among called", percent),
];

/// A metric's name on the page, and its spelling.
pub(crate) fn wording(key: &'static str) -> (&'static str, Spelling) {
    let known = METRICS.into_iter().find(|metric| metric.0 == key);
    known.map_or((key, decimal), |(_, name, spell)| (name, spell))
}

pub(super) fn metrics(metrics: &Metrics) -> Vec<Block> {
    let fact = |(key, value, interval): (&'static str, f64, Option<Interval>)| {
        let (name, spell) = wording(key);
        let interval = interval.map(|ends| format!(" ({})", range(ends, spell)));
        (
            name.to_owned(),
            spell(value) + &interval.unwrap_or_default(),
        )
    };
    // The share referred is among the headlines.
    let figures = metrics
        .figures()
        .into_iter()
        .filter(|it| it.0 != "referred");
    vec![
        Block::text("Each with its 95% interval."),
        Block::Facts(figures.map(fact).collect()),
    ]
}

pub(super) fn side_by_side(first: &'static str, evaluations: &[(&str, &Evaluation)]) -> Block {
    let columns = [
        Column::text(first),
        Column::number("Tested"),
        Column::number("Accuracy"),
        Column::number("Log loss"),
        Column::number("Calibration error"),
        Column::number("Error detection"),
        Column::number("Coverage"),
    ];
    let rows = evaluations.iter().map(|(name, metrics)| {
        let cell = |key: &str, value: Option<f64>, spell| {
            Cell::estimate(value, metrics.intervals.get(key).copied(), spell)
        };
        [
            Cell::text(name),
            Cell::count(metrics.n),
            cell("accuracy", Some(metrics.accuracy), percent),
            cell("nll", Some(metrics.nll), decimal),
            cell("ece", Some(metrics.ece), decimal),
            cell(
                "error_detection_auroc",
                metrics.error_detection_auroc,
                decimal,
            ),
            cell("coverage", metrics.coverage, percent),
        ]
    });
    Block::Table(Table::new(columns, rows).sortable())
}

pub(super) fn classes(labelled: &Labelled) -> [Block; 2] {
    let evaluation = labelled.evaluation();
    let columns = [
        Column::text("Class"),
        Column::number("Tested"),
        Column::number("Sensitivity"),
        Column::number("Precision"),
        Column::number("AUROC"),
        Column::number("Coverage"),
        Column::text("Target"),
    ];
    let row = |class: &ClassMetrics| {
        let verdict = match labelled
            .target()
            .and_then(|target| Verdict::of_class(class, target))
        {
            None => Cell::default(),
            Some(Verdict::Held) => Cell::text("Held").with_badge("good"),
            Some(Verdict::WithinChance) => Cell::text("Within chance").with_badge("plain"),
            Some(Verdict::Broken) => Cell::text("Short").with_badge("bad"),
        };
        [
            Cell::text(&class.class),
            Cell::count(class.n),
            Cell::estimate(class.sensitivity, class.sensitivity_interval, percent),
            Cell::number(class.ppv, percent),
            Cell::number(class.auroc, decimal),
            Cell::estimate(class.coverage, class.coverage_interval, percent),
            verdict,
        ]
    };
    let mut classes: Vec<_> = evaluation.per_class.iter().collect();
    let mut heading = "Each class, with 95% intervals".to_owned();
    if classes.len() > MOST_ROWS {
        heading = format!(
            "The {MOST_ROWS} least well recognised of {} classes",
            classes.len()
        );
        classes.sort_by(|a, b| {
            a.sensitivity
                .unwrap_or(1.0)
                .total_cmp(&b.sensitivity.unwrap_or(1.0))
        });
        classes.truncate(MOST_ROWS);
    }
    [
        Block::Heading(heading),
        Block::Table(Table::new(columns, classes.into_iter().map(row)).sortable()),
    ]
}

/// The share of answers at each rank.
pub(super) fn ranks(metrics: &Metrics) -> Vec<Block> {
    let columns = [Column::text("Rank"), Column::number("Share of answers")];
    let rows = metrics.by_rank.iter().take(MOST_ROWS);
    let rows = rows.map(|(rank, share)| [Cell::text(rank), Cell::number(*share, percent)]);
    vec![
        Block::text(
            "Where the class is in doubt, the answer is the lowest taxon that holds every class in its set.",
        ),
        Block::Table(Table::new(columns, rows)),
    ]
}
