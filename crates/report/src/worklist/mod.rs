//! Answers without labels, the doubtful ones first.

use std::collections::BTreeMap;

use ferulic_answers::{Answer, Basis, Decision, Referral};

use crate::blocks::Block;
use crate::page::Report;
use crate::table::{Cell, Column, Table};
use crate::words::{decimal, list, percent, probability, rule};

/// Each reason lists this many rows and bytes of text at most, which bounds the page.
const MOST_ROWS: usize = 500;
const MOST_BYTES: usize = 60_000;

const COLUMNS: [Column; 8] = [
    Column::text("Spectrum"),
    Column::text("Reason"),
    Column::text("Prediction"),
    Column::text("Set"),
    Column::text("Decision"),
    Column::number("Probability"),
    Column::number("Uncertainty"),
    Column::number("Novelty p"),
];

/// A reason's name, its badge, and what it means.
fn wording(referral: Option<Referral>) -> [&'static str; 3] {
    match referral {
        Some(Referral::Unreadable) => [
            "Unreadable",
            "bad",
            "The file is damaged or has no signal. Measure or export it again.",
        ],
        Some(Referral::NotApplicable) => [
            "Not applicable",
            "plain",
            "Of a species that the model was not trained for.",
        ],
        Some(Referral::Unfamiliar) => [
            "Unfamiliar",
            "bad",
            "Far from the training spectra, so the prediction means little, however sure it looks. A few familiar spectra are flagged by chance.",
        ],
        Some(Referral::NoClassFits) => [
            "No class fits",
            "doubt",
            "No class is likely enough to be named.",
        ],
        Some(Referral::MembersDisagree) => [
            "Members disagree",
            "doubt",
            "The ensemble's networks give different probabilities. That may mean too few training spectra like it, or only a fragile fit.",
        ],
        Some(Referral::Ambiguous) => [
            "Ambiguous",
            "doubt",
            "More than one class remains plausible. That is the model's ambiguity, not proof of biological ambiguity.",
        ],
        None => [
            "No flag",
            "good",
            "Nothing was flagged, which does not show that the answer is right.",
        ],
    }
}

/// Sorts as the list does: what needs a second look, then what may be reported, then the rest.
type Reason = (u8, Option<Referral>);

fn reason_of(referral: Option<Referral>) -> Reason {
    match referral {
        Some(Referral::NotApplicable) => (2, referral),
        None => (1, referral),
        Some(_) => (0, referral),
    }
}

fn reason_cell((place, referral): Reason) -> Cell {
    let [name, badge, _] = wording(referral);
    Cell {
        key: Some(f32::from(10 * place + referral.map_or(0, |it| it as u8))),
        ..Cell::text(name).with_badge(badge)
    }
}

/// The rows of one reason, each after its doubt.
#[derive(Debug, Default)]
struct Pile {
    count: usize,
    rows: Vec<(f64, [Cell; COLUMNS.len()])>,
}

impl Pile {
    fn keep_most_doubtful(&mut self) {
        self.rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.rows.truncate(MOST_ROWS);
    }

    fn listed(mut self) -> impl Iterator<Item = [Cell; COLUMNS.len()]> {
        self.keep_most_doubtful();
        let mut bytes = 0;
        self.rows
            .into_iter()
            .map(|(_, cells)| cells)
            .take_while(move |cells| {
                let fits = bytes < MOST_BYTES;
                bytes += cells
                    .iter()
                    .map(|cell| cell.text.len() + cell.detail.len())
                    .sum::<usize>();
                fits
            })
    }
}

/// Counts every answer and keeps the most doubtful, so that its memory does not grow with a batch.
#[derive(Debug)]
pub struct Worklist {
    classes: Vec<String>,
    basis: Basis,
    piles: BTreeMap<Reason, Pile>,
}

impl Worklist {
    /// For the answers of a model of these classes, which refers on this basis.
    pub fn new(classes: Vec<String>, basis: Basis) -> Self {
        Self {
            classes,
            basis,
            piles: BTreeMap::new(),
        }
    }

    /// Adds an answer.
    pub fn add(&mut self, answer: &Answer) {
        let (reason, subject) = (reason_of(answer.referral), &answer.subject);
        let mut cells: [Cell; COLUMNS.len()] = Default::default();
        let is_unreadable = answer.referral == Some(Referral::Unreadable);
        cells[0] = Cell::text(&subject.id);
        cells[1] =
            reason_cell(reason).with_detail(is_unreadable.then(|| subject.status.to_string()));
        let mut doubt = 0.0;
        if let Some(estimate) = &answer.estimate {
            let set = match estimate.set.as_deref() {
                None => String::new(),
                Some([]) => "(empty)".into(),
                Some(set) => list(set.iter().map(|&class| &self.classes[class])),
            };
            cells[2] = Cell::text(&self.classes[estimate.prediction]);
            cells[3] = Cell {
                text: set,
                ..Cell::default()
            };
            cells[4] = Cell::text(
                estimate
                    .call
                    .and(answer.decision())
                    .map_or("", Decision::name),
            );
            cells[5] = Cell::number(estimate.probabilities[estimate.prediction], probability);
            cells[6] = Cell::number(estimate.uncertainty, decimal);
            cells[7] = Cell::number(estimate.novelty_p, |p| format!("{p:.4}"));
            doubt = match (answer.referral, estimate.novelty_p) {
                (Some(Referral::Unfamiliar), Some(p)) => -p,
                _ => estimate.uncertainty,
            };
        }
        let pile = self.piles.entry(reason).or_default();
        pile.count += 1;
        pile.rows.push((doubt, cells));
        if pile.rows.len() == 2 * MOST_ROWS {
            pile.keep_most_doubtful();
        }
    }

    fn count(&self, is_counted: impl Fn(Reason) -> bool) -> usize {
        let counted = self.piles.iter().filter(|(reason, _)| is_counted(**reason));
        counted.map(|(_, pile)| pile.count).sum()
    }
}

impl Report {
    /// Adds the count of each reason for doubt, and the sortable list.
    pub fn add_worklist(&mut self, worklist: Worklist) {
        let all = worklist.count(|_| true);
        let doubtful = worklist.count(|(place, _)| place == 0);
        let clear = worklist.count(|(_, referral)| referral.is_none());
        let share =
            |count: usize| format!("{} of the batch", percent(count as f64 / all.max(1) as f64));
        self.add_headline("In the batch", all.to_string(), String::new());
        self.add_headline("To review", doubtful.to_string(), share(doubtful));
        self.add_headline("No flag", clear.to_string(), share(clear));
        self.state(&format!(
            "{doubtful} of {all} need a second look; they come first in the worklist"
        ));
        self.state(&format!(
            "an answer is referred when it is unfamiliar, or when {}",
            rule(worklist.basis)
        ));

        let reasons = worklist.piles.iter().map(|(reason, pile)| {
            [
                reason_cell(*reason),
                Cell::count(pile.count),
                Cell::text(wording(reason.1)[2]),
            ]
        });
        let reasons = Table::new(
            [
                Column::text("Reason"),
                Column::number("Count"),
                Column::text("Meaning"),
            ],
            reasons,
        );
        let table =
            Table::new(COLUMNS, worklist.piles.into_values().flat_map(Pile::listed)).sortable();
        let mut blocks = vec![Block::Table(reasons)];
        if table.rows.len() < all {
            blocks.push(Block::Text(format!(
                "Listed here are {} of {all}: the most doubtful for each reason. The table that the command printed has them all.",
                table.rows.len()
            )));
        }
        blocks.push(Block::Table(table));
        self.add_section("Worklist", blocks);
    }
}
