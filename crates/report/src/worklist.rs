//! Answers without labels, the doubtful ones first.

use std::collections::BTreeMap;

use ferulic_statistics::Decision;

use crate::Report;
use crate::page::Block;
use crate::referral::Evidence;
use crate::table::{Cell, Column, Table};
use crate::words::{decimal, list, percent, probability};

/// Each reason lists this many rows and bytes of text at most, which bounds the page.
const MOST_ROWS: usize = 500;
const MOST_BYTES: usize = 60_000;
/// Members disagree from this between-model entropy, if it is also this share of the total.
const DISAGREEING_BITS: f64 = 0.1;
const DISAGREEING_SHARE: f64 = 0.1;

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

/// The answer for one spectrum, or for one pooled sample.
#[derive(Debug, Clone, Default)]
pub struct Answer<'a> {
    /// Which it is.
    pub id: &'a str,
    /// The predicted class.
    pub prediction: &'a str,
    /// That class's probability.
    pub probability: f64,
    /// From 0 to 1.
    pub uncertainty: f64,
    /// An ensemble's within-model and between-model entropy, in bits.
    pub entropies: Option<[f64; 2]>,
    /// The classes in its prediction set.
    pub set: Option<Vec<&'a str>>,
    /// Its decision, where the model has error bounds.
    pub decision: Option<Decision>,
    /// Small for a spectrum that is far from the training data.
    pub novelty_p: Option<f64>,
    /// Whether that p-value is below the chosen level.
    pub is_unfamiliar: bool,
}

/// In the order of the list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Unreadable,
    Unfamiliar,
    NoClassFits,
    Disagreement,
    Ambiguous,
    Unclear,
    Clear,
    NotApplicable,
}

impl Reason {
    fn of(answer: &Answer, evidence: Evidence) -> Self {
        match answer.entropies {
            _ if answer.is_unfamiliar => Self::Unfamiliar,
            _ if !evidence.is_doubtful() => Self::Clear,
            Some([within, between])
                if between >= DISAGREEING_BITS.max(DISAGREEING_SHARE * (within + between)) =>
            {
                Self::Disagreement
            }
            _ if matches!(evidence, Evidence::SetSize(0)) => Self::NoClassFits,
            Some(_) => Self::Ambiguous,
            None => Self::Unclear,
        }
    }

    /// Its name, its badge, and what it means.
    fn wording(self) -> [&'static str; 3] {
        match self {
            Self::Unreadable => [
                "Unreadable",
                "bad",
                "The file is damaged or has no signal. Measure or export it again.",
            ],
            Self::Unfamiliar => [
                "Unfamiliar",
                "bad",
                "Far from the training spectra, so the prediction means little, however sure it looks. A few familiar spectra are flagged by chance.",
            ],
            Self::NoClassFits => [
                "No class fits",
                "doubt",
                "No class is likely enough to enter the set.",
            ],
            Self::Disagreement => [
                "Members disagree",
                "doubt",
                "The ensemble's networks give different probabilities. That may mean too few training spectra like it, or only a fragile fit.",
            ],
            Self::Ambiguous => [
                "Members agree: ambiguous",
                "doubt",
                "The networks hesitate alike. That is the model's ambiguity, not proof of biological ambiguity.",
            ],
            Self::Unclear => [
                "No clear answer",
                "doubt",
                "More than one class remains plausible.",
            ],
            Self::Clear => [
                "No flag",
                "good",
                "Nothing was flagged, which does not show that the answer is right.",
            ],
            Self::NotApplicable => [
                "Not applicable",
                "plain",
                "Of a species that the model was not trained for.",
            ],
        }
    }

    fn cell(self) -> Cell {
        let [name, badge, _] = self.wording();
        Cell {
            key: Some(f32::from(self as u8)),
            ..Cell::text(name).with_badge(badge)
        }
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
#[derive(Debug, Default)]
pub struct Worklist {
    piles: BTreeMap<Reason, Pile>,
    rule: Option<&'static str>,
}

impl Worklist {
    /// Adds an answer.
    pub fn add(&mut self, answer: &Answer) {
        let evidence = Evidence::new(
            answer.decision,
            answer.set.as_ref().map(Vec::len),
            answer.probability,
        );
        self.rule = Some(evidence.rule());
        let reason = Reason::of(answer, evidence);
        let set = match answer.set.as_deref() {
            None => Cell::default(),
            Some([]) => Cell::text("(empty)"),
            Some(classes) => Cell {
                text: list(classes),
                ..Cell::default()
            },
        };
        let cells = [
            Cell::text(answer.id),
            reason.cell(),
            Cell::text(answer.prediction),
            set,
            Cell::text(answer.decision.map_or("", Decision::name)),
            Cell::number(answer.probability, probability),
            Cell::number(answer.uncertainty, decimal),
            Cell::number(answer.novelty_p, |p| format!("{p:.4}")),
        ];
        let doubt = match (reason, answer.novelty_p) {
            (Reason::Unfamiliar, Some(p)) => -p,
            _ => answer.uncertainty,
        };
        self.push(reason, doubt, cells);
    }

    /// Adds a spectrum that gave no features, and why not.
    pub fn add_unreadable(&mut self, id: &str, cause: &str) {
        self.add_unanswered(id, Reason::Unreadable, Some(cause));
    }

    /// Adds a spectrum of a species that the model is not for.
    pub fn add_not_applicable(&mut self, id: &str) {
        self.add_unanswered(id, Reason::NotApplicable, None);
    }

    fn add_unanswered(&mut self, id: &str, reason: Reason, cause: Option<&str>) {
        let mut cells: [Cell; COLUMNS.len()] = Default::default();
        cells[0] = Cell::text(id);
        cells[1] = reason.cell().with_detail(cause);
        self.push(reason, 0.0, cells);
    }

    fn push(&mut self, reason: Reason, doubt: f64, cells: [Cell; COLUMNS.len()]) {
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
        let doubtful = worklist.count(|reason| reason < Reason::Clear);
        let clear = worklist.count(|reason| reason == Reason::Clear);
        let share =
            |count: usize| format!("{} of the batch", percent(count as f64 / all.max(1) as f64));
        self.add_headline("In the batch", all.to_string(), String::new());
        self.add_headline("To review", doubtful.to_string(), share(doubtful));
        self.add_headline("No flag", clear.to_string(), share(clear));
        self.state(&format!(
            "{doubtful} of {all} need a second look; they come first in the worklist"
        ));
        if let Some(rule) = worklist.rule {
            self.state(&format!(
                "an answer is listed for review when it is unfamiliar, or when {rule}"
            ));
        }

        let reasons = worklist.piles.iter().map(|(reason, pile)| {
            [
                reason.cell(),
                Cell::count(pile.count),
                Cell::text(reason.wording()[2]),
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
