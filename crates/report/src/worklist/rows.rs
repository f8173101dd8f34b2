//! The cells of one row: a single answer, or all of an isolate's.

use ferulic_answers::{Answer, Basis, Decision, Estimate, Referral};

use super::reason::reason_of;
use crate::table::{Cell, Chip, Column};
use crate::words::{decimal, list, probability, short};

/// The columns after the id and the reason. A list shows those that it fills.
pub(super) const COLUMNS: [Column; 10] = [
    Column::text("Prediction"),
    Column::text("Set"),
    Column::text("Taxon"),
    Column::text("Decision"),
    Column::number("Probability"),
    Column::number("Uncertainty"),
    Column::number("Referred"),
    Column::text("To refer"),
    Column::text("May be reported"),
    Column::number("Novelty p"),
];

pub(super) const KEY: &str = "Key: ? is referred, ▲ is called resistant, ○ is called susceptible, and ✓ is any other answer \
                              that may be reported. A target that does not apply to an isolate is left out.";

/// One target, and how many of its answers applied and were referred.
#[derive(Debug)]
pub(super) struct Target {
    pub name: String,
    pub classes: Vec<String>,
    pub basis: Basis,
    pub scored: usize,
    pub referred: usize,
}

impl Target {
    pub fn new((name, classes, basis): (String, Vec<String>, Basis)) -> Self {
        Self {
            name,
            classes,
            basis,
            scored: 0,
            referred: 0,
        }
    }

    fn class(&self, class: usize) -> &str {
        self.classes.get(class).map_or("", String::as_str)
    }

    /// What may be reported in place of a class that is in doubt.
    fn higher_taxon(&self, estimate: &Estimate) -> Option<String> {
        let taxon = estimate.taxon.as_ref()?;
        (!taxon.name.is_empty() && taxon.name != self.class(estimate.prediction))
            .then(|| format!("report as {} {}", short(&taxon.rank), short(&taxon.name)))
    }
}

fn novelty(estimate: &Estimate) -> Cell {
    Cell::number(estimate.novelty_p, |p| format!("{p:.4}"))
}

/// How doubtful one answer is among those of its reason, and its cells.
pub(super) fn of_answer(target: &Target, answer: &Answer) -> (f64, [Cell; COLUMNS.len()]) {
    let Some(estimate) = &answer.estimate else {
        return Default::default();
    };
    let set = match estimate.set.as_deref() {
        None => String::new(),
        Some([]) => "(empty)".into(),
        Some(set) => list(set.iter().map(|&class| target.class(class))),
    };
    let doubt = match (answer.referral, estimate.novelty_p) {
        (Some(Referral::Unfamiliar), Some(p)) => -p,
        _ => estimate.uncertainty,
    };
    let cells = [
        Cell::text(target.class(estimate.prediction)),
        Cell {
            text: set,
            ..Cell::default()
        },
        Cell::text(target.higher_taxon(estimate).unwrap_or_default()),
        Cell::text(
            estimate
                .call
                .and(answer.decision())
                .map_or("", Decision::name),
        ),
        Cell::number(
            estimate.probabilities.get(estimate.prediction).copied(),
            probability,
        ),
        Cell::number(estimate.uncertainty, decimal),
        Cell::default(),
        Cell::default(),
        Cell::default(),
        novelty(estimate),
    ];
    (doubt, cells)
}

/// The same for an isolate, whose doubt is its number of referred answers.
pub(super) fn of_isolate(targets: &[Target], answers: &[Answer]) -> (f64, [Cell; COLUMNS.len()]) {
    let reason = answers.iter().map(|it| reason_of(it.referral)).min();
    let (mut referred, mut reported, mut cells) =
        (Vec::new(), Vec::new(), <[Cell; COLUMNS.len()]>::default());
    let [_, _, taxon, .., count, to_refer, to_report, novelty_p] = &mut cells;
    for answer in answers
        .iter()
        .filter(|it| it.referral.is_none() || it.is_referred())
    {
        let Some((target, estimate)) = targets.get(answer.target).zip(answer.estimate.as_ref())
        else {
            continue;
        };
        *novelty_p = novelty(estimate);
        if let Some(text) = target.higher_taxon(estimate) {
            *taxon = Cell::text(text);
        }
        let name = short(&target.name);
        if answer.is_referred() {
            // The row's own reason need not be said again.
            let own = answer
                .referral
                .filter(|_| Some(reason_of(answer.referral)) != reason);
            let own = own.map_or(String::new(), |it| format!(": {}", it.name()));
            referred.push(Chip::new(format!("? {name}{own}"), "doubt"));
            continue;
        }
        reported.push(match answer.decision() {
            Some(Decision::Resistant) => Chip::new(format!("▲ {name}: R"), "bad"),
            Some(Decision::Susceptible) => Chip::new(format!("○ {name}: S"), "good"),
            _ => Chip::new(
                format!("✓ {name}: {}", short(target.class(estimate.prediction))),
                "plain",
            ),
        });
    }
    let doubt = referred.len() as f64;
    if referred.len() + reported.len() > 0 {
        *count = Cell::count(referred.len());
    }
    (to_refer.chips, to_report.chips) = (referred, reported);
    (doubt, cells)
}
