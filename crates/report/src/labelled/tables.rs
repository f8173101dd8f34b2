//! The tables of a report with labels.

use ferulic_answers::{Tested, Verdict};
use ferulic_statistics::{ClassMetrics, Evaluation, Interval};

use super::input::Labelled;
use crate::blocks::Block;
use crate::table::{Cell, Column, Table};
use crate::words::{self, decimal, list, percent, range};

pub(super) const MOST_ROWS: usize = 300;
const MOST_MISTAKES: usize = 15;

type Spelling = fn(f64) -> String;

/// Each metric's key in an evaluation, its name on the page, and its spelling.
const METRICS: [(&str, &str, Spelling); 24] = [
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

fn estimate(value: Option<f64>, interval: Option<Interval>, spell: Spelling) -> Cell {
    Cell::number(value, spell).with_detail(interval.map(|ends| range(ends, spell)))
}

pub(super) fn metrics(evaluation: &Evaluation) -> Vec<Block> {
    let fact = |(key, value, interval): (&str, f64, Option<Interval>)| {
        let known = METRICS.into_iter().find(|metric| metric.0 == key);
        let (_, name, spell) = known.unwrap_or((key, key, decimal));
        let interval = interval.map(|ends| format!(" ({})", range(ends, spell)));
        (
            name.to_owned(),
            spell(value) + &interval.unwrap_or_default(),
        )
    };
    vec![
        Block::text("Each with its 95% interval."),
        Block::Facts(evaluation.metrics().into_iter().map(fact).collect()),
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
            estimate(value, metrics.intervals.get(key).copied(), spell)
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
            estimate(class.sensitivity, class.sensitivity_interval, percent),
            Cell::number(class.ppv, percent),
            Cell::number(class.auroc, decimal),
            estimate(class.coverage, class.coverage_interval, percent),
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

pub(super) fn mistakes(labelled: &Labelled) -> Vec<Block> {
    let (classes, tested) = (&labelled.assessment.classes, &labelled.assessment.tested);
    let probability = |one: &Tested| one.estimate().probabilities[one.estimate().prediction];
    let mut wrong: Vec<&Tested> = tested
        .iter()
        .filter(|one| one.estimate().prediction != one.label)
        .collect();
    if wrong.is_empty() {
        return vec![Block::text("No prediction was wrong.")];
    }
    wrong.sort_by(|&a, &b| probability(b).total_cmp(&probability(a)));
    let columns = [
        Column::text("Spectrum"),
        Column::text("Label"),
        Column::text("Prediction"),
        Column::number("Probability"),
        Column::text("Set"),
        Column::text("Caught"),
    ];
    let rows = wrong.iter().take(MOST_MISTAKES).map(|&one| {
        let set = one
            .estimate()
            .set
            .iter()
            .flatten()
            .map(|&class| &classes[class]);
        [
            Cell::text(&one.answer.subject.id),
            Cell::text(&classes[one.label]),
            Cell::text(&classes[one.estimate().prediction]),
            Cell::number(probability(one), words::probability),
            Cell {
                text: list(set),
                ..Cell::default()
            },
            match one.answer.is_referred() {
                true => Cell::text("Referred").with_badge("good"),
                false => Cell::text("Not referred").with_badge("bad"),
            },
        ]
    });
    let text = format!(
        "The surest {} of {} wrong predictions. Check their labels first: a confident mistake can be a mislabelled or mixed sample.",
        wrong.len().min(MOST_MISTAKES),
        wrong.len()
    );
    vec![Block::Text(text), Block::Table(Table::new(columns, rows))]
}
