//! The worklist's place on a page, with its counts and its key.

use super::action::{Action, meaning, reason};
use super::{Sheet, Worklist};
use crate::blocks::Block;
use crate::page::Report;
use crate::table::{Cell, Column, MOST_ROWS, Table};
use crate::words::{Input, counted, list, percent, rule, rules};

const PANEL_KEY: &str = "R is resistant and S is susceptible. A target marked ? is referred: test it another way. One \
                         marked – does not apply to the isolate.";

impl Worklist {
    fn reasons(&self, input: Input) -> Vec<Block> {
        let rule = match self.is_panel {
            true => rules(self.targets.iter().map(|target| target.basis)),
            false => rule(self.targets[0].basis).to_owned(),
        };
        let first = input.choose("when its spectrum is poor or unfamiliar, or ", "");
        let columns = [
            Column::text("What to do"),
            Column::text("Reason"),
            Column::number("Count"),
            Column::text("Meaning"),
        ];
        let rows = self.piles.iter().map(|(&(action, referral), pile)| {
            [
                action.cell(),
                Cell::text(referral.map_or("", reason)),
                Cell::count(pile.count),
                Cell::text(meaning(referral, input)),
            ]
        });
        vec![
            Block::Text(format!("An answer is referred {first}when {rule}.")),
            Block::Table(Table::new(columns, rows)),
        ]
    }

    fn by_target(&self) -> Vec<Block> {
        let columns = [
            Column::text("Target"),
            Column::number("Answers"),
            Column::number("Referred"),
            Column::number("Share referred"),
        ];
        let rows = self.targets.iter().take(MOST_ROWS).map(|target| {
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

    fn finding(&self) -> String {
        let (all, clear) = (self.added, self.count(Action::Report));
        let finding = format!("{} of {all} need a second look", all - clear);
        if !self.is_panel {
            return finding;
        }
        let referred: usize = self.targets.iter().map(|target| target.referred).sum();
        let scored: usize = self.targets.iter().map(|target| target.scored).sum();
        format!(
            "{finding}. Over {}, {referred} of {scored} answers are referred; each is judged by itself",
            counted(self.targets.len(), "target")
        )
    }
}

impl Report {
    /// Adds what is to be done: the counts, each plate with its rows, and what each reason means.
    pub fn add_worklist(&mut self, worklist: Worklist) {
        let (all, is_panel) = (worklist.added, worklist.is_panel);
        if let Some(measured) = worklist.measured.in_words() {
            self.add_to_head("Measured", &measured);
        }
        for action in Action::ALL {
            let count = worklist.count(action);
            if count > 0 || action != Action::ReportInPart {
                self.add_headline(action.name(), count.to_string(), String::new());
            }
        }
        self.state(&worklist.finding());
        let reasons = worklist.reasons(self.input);
        let by_target = is_panel.then(|| worklist.by_target());

        let sheet = Sheet::new(worklist, self.input);
        if !sheet.conflicts.is_empty() {
            self.warn(&format!(
                "replicates give different answers for {}; check that they are of one pure isolate before you report any",
                list(&sheet.conflicts)
            ));
        }
        let listed = sheet.lines().count();
        if listed < all {
            self.warn(&format!(
                "this page lists {listed} of {all}: the most doubtful for each reason. The table that the command \
                 wrote has them all"
            ));
        }
        if sheet.has_more_plates {
            let plates = counted(sheet.plates(), "plate");
            self.warn(&format!("this page has room to draw only {plates}"));
        }
        let mut blocks = Vec::from_iter(is_panel.then(|| Block::text(PANEL_KEY)));
        blocks.push(Block::Worklist(Box::new(sheet)));
        self.add_section("Worklist", blocks);
        self.add_section("Reasons", reasons);
        if let Some(blocks) = by_target {
            self.add_section("Referrals by target", blocks);
        }
    }
}
