//! Answers without labels, the doubtful ones first.

mod reason;
mod rows;

use std::collections::BTreeMap;

use ferulic_answers::{Answer, Basis, Referral};

use crate::blocks::Block;
use crate::page::Report;
use crate::table::{self, Cell, Column, Table};
use crate::words::{percent, rule, rules};
use reason::{Reason, meaning, reason_cell, reason_of};
use rows::{COLUMNS, Target};

/// Each reason lists this many rows and bytes of the page at most, which bounds it.
const MOST_ROWS: usize = 500;
const MOST_BYTES: usize = 450_000;

/// The id, the reason and then [`COLUMNS`].
type Row = [Cell; COLUMNS.len() + 2];

/// The rows of one reason, each after its doubt.
#[derive(Debug, Default)]
struct Pile {
    count: usize,
    rows: Vec<(f64, Row)>,
}

impl Pile {
    fn keep_most_doubtful(&mut self) {
        self.rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.rows.truncate(MOST_ROWS);
    }

    fn listed(mut self) -> impl Iterator<Item = Row> {
        self.keep_most_doubtful();
        let mut bytes = 0;
        self.rows
            .into_iter()
            .map(|(_, cells)| cells)
            .take_while(move |cells| {
                let fits = bytes < MOST_BYTES;
                bytes += cells.iter().map(Cell::bytes).sum::<usize>();
                fits
            })
    }
}

/// Counts every answer and keeps the most doubtful, so that its memory does not grow with a batch.
#[derive(Debug)]
pub struct Worklist {
    targets: Vec<Target>,
    is_panel: bool,
    piles: BTreeMap<Reason, Pile>,
}

impl Worklist {
    /// For the answers of a model of these classes, which refers on this basis.
    pub fn new(classes: Vec<String>, basis: Basis) -> Self {
        Self {
            is_panel: false,
            ..Self::for_panel(vec![(String::new(), classes, basis)])
        }
    }

    /// For a panel, from each target's name, classes and basis, in the model's order.
    pub fn for_panel(targets: Vec<(String, Vec<String>, Basis)>) -> Self {
        Self {
            targets: targets.into_iter().map(Target::new).collect(),
            is_panel: true,
            piles: BTreeMap::new(),
        }
    }

    /// Adds an answer as a row of its own.
    pub fn add(&mut self, answer: &Answer) {
        self.add_row(std::slice::from_ref(answer));
    }

    /// Adds one isolate's answers, one for each target. The first reason among them is the row's.
    pub fn add_row(&mut self, answers: &[Answer]) {
        let Some(first) = answers.iter().min_by_key(|it| reason_of(it.referral)) else {
            return;
        };
        for answer in answers.iter().filter(|it| it.estimate.is_some()) {
            if let Some(target) = self.targets.get_mut(answer.target) {
                target.scored += 1;
                target.referred += usize::from(answer.is_referred());
            }
        }
        let (doubt, cells) = match self.is_panel {
            true => rows::of_isolate(&self.targets, answers),
            false => rows::of_answer(&self.targets[0], first),
        };
        let reason = reason_of(first.referral);
        let status = (first.referral == Some(Referral::Unreadable))
            .then(|| first.subject.status.to_string());
        let start = [
            Cell::text(&first.subject.id),
            reason_cell(reason).with_detail(status),
        ];
        let pile = self.piles.entry(reason).or_default();
        pile.count += 1;
        pile.rows.push((doubt, joined(start, cells)));
        if pile.rows.len() == 2 * MOST_ROWS {
            pile.keep_most_doubtful();
        }
    }

    fn count(&self, is_counted: impl Fn(Reason) -> bool) -> usize {
        let counted = self.piles.iter().filter(|(reason, _)| is_counted(**reason));
        counted.map(|(_, pile)| pile.count).sum()
    }

    fn by_target(&self) -> Vec<Block> {
        let columns = [
            Column::text("Target"),
            Column::number("Answers"),
            Column::number("Referred"),
            Column::number("Share referred"),
        ];
        let rows = self.targets.iter().take(table::MOST_ROWS).map(|target| {
            [
                Cell::text(&target.name),
                Cell::count(target.scored),
                Cell::count(target.referred),
                Cell::number(target.referred as f64 / target.scored as f64, percent),
            ]
        });
        let mut blocks = Vec::from_iter(Block::if_cut(self.targets.len(), "targets"));
        blocks.push(Block::Table(Table::new(columns, rows).sortable()));
        blocks
    }
}

fn joined<T>(start: [T; 2], rest: [T; COLUMNS.len()]) -> [T; COLUMNS.len() + 2] {
    let mut all = start.into_iter().chain(rest);
    std::array::from_fn(|_| all.next().expect("the lengths add up"))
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
        let (input, targets) = (self.input, &worklist.targets);
        let rule = match worklist.is_panel {
            true => rules(targets.iter().map(|target| target.basis)),
            false => rule(targets[0].basis).to_owned(),
        };
        if worklist.is_panel {
            let referred: usize = targets.iter().map(|target| target.referred).sum();
            let scored: usize = targets.iter().map(|target| target.scored).sum();
            self.state(&format!(
                "over {} targets, {referred} of {scored} answers are referred. Each answer is judged by itself, so \
                 an isolate's other answers may still be reported",
                targets.len()
            ));
        }
        let unfamiliar = input.choose("when it is unfamiliar, or ", "");
        self.state(&format!("an answer is referred {unfamiliar}when {rule}"));

        let reasons = worklist.piles.iter().map(|(reason, pile)| {
            [
                reason_cell(*reason),
                Cell::count(pile.count),
                Cell::text(meaning(reason.1, input)),
            ]
        });
        let columns = [
            Column::text("Reason"),
            Column::number("Count"),
            Column::text("Meaning"),
        ];
        let mut blocks = vec![Block::Table(Table::new(columns, reasons))];
        let by_target = worklist.is_panel.then(|| worklist.by_target());
        let id = Column::text(if worklist.is_panel {
            "Isolate"
        } else {
            input.heading()
        });
        let rows = worklist.piles.into_values().flat_map(Pile::listed);
        let table = Table::new(joined([id, Column::text("Reason")], COLUMNS), rows).sortable();
        if table.rows.len() < all {
            blocks.push(Block::Text(format!(
                "Listed here are {} of {all}: the most doubtful for each reason. The table that the command printed has them all.",
                table.rows.len()
            )));
        }
        blocks.extend(worklist.is_panel.then(|| Block::text(rows::KEY)));
        blocks.push(Block::Table(table));
        self.add_section("Worklist", blocks);
        if let Some(blocks) = by_target {
            self.add_section("Referrals by target", blocks);
        }
    }
}
