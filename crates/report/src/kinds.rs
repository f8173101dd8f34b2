//! The kinds of network in a mixture, and how each fared.

use ferulic_answers::Samples;

use crate::blocks::Block;
use crate::page::Report;
use crate::table::{Cell, Chip, Column, MOST_ROWS, Table};
use crate::words::{decimal, mean, percent, range, short};

/// How one kind of network fared for one target.
#[derive(Debug, Clone, Default)]
pub struct KindRow {
    /// The target, if it is one of a panel.
    pub target: Option<String>,
    /// The kind's name.
    pub kind: String,
    /// Its share of the mixture.
    pub weight: f64,
    /// Its log loss out of fold.
    pub nll: f64,
    /// The folds behind that figure: fewer than the others' if it was dropped early.
    pub folds: usize,
}

/// A row, with the most folds that any kind had for its target.
type Trial<'a> = (&'a KindRow, usize);

fn was_dropped((row, folds): &Trial) -> bool {
    row.folds < *folds
}

impl Report {
    /// Adds each kind's weight and out-of-fold log loss, if there are any.
    pub fn add_kinds(&mut self, kinds: &[KindRow]) {
        let trials = |rows: &[usize]| {
            let folds = rows.iter().map(|&row| kinds[row].folds).max().unwrap_or(0);
            let mut trials = Vec::from_iter(rows.iter().map(|&row| (&kinds[row], folds)));
            trials.sort_by(|a, b| b.0.weight.total_cmp(&a.0.weight));
            trials
        };
        let targets = Vec::from_iter(
            Samples::by_name(kinds.iter().map(|row| &row.target))
                .iter()
                .map(trials),
        );
        let mut text = "The model is a mixture of kinds of network, weighted by how well they predicted training \
                        spectra that they had not seen. A lower log loss is better."
            .to_owned();
        if targets.iter().flatten().any(was_dropped) {
            text += " A kind that was plainly losing was dropped early, so its figure is from fewer folds.";
        }
        let mut blocks = vec![Block::Text(text)];
        match &targets[..] {
            [] => return,
            [only] => blocks.push(Block::Table(of_one_target(only))),
            _ => {
                blocks.push(Block::Table(over_targets(&targets.concat())));
                blocks.push(Block::Heading("Each target's mixture".into()));
                blocks.extend(Block::if_cut(targets.len(), "targets"));
                blocks.push(Block::Table(mixtures(&targets)));
            }
        }
        self.add_section("Kinds of network", blocks);
    }
}

fn of_one_target(trials: &[Trial]) -> Table {
    let columns = [
        Column::text("Kind"),
        Column::number("Weight"),
        Column::number("Log loss out of fold"),
        Column::number("Folds"),
    ];
    let row = |trial: &Trial| {
        let KindRow {
            kind,
            weight,
            nll,
            folds,
            ..
        } = trial.0;
        [
            Cell::text(kind),
            Cell::number(*weight, percent),
            Cell::number(*nll, decimal),
            Cell::count(*folds).with_detail(was_dropped(trial).then_some("dropped early")),
        ]
    };
    Table::new(columns, trials.iter().take(MOST_ROWS).map(row))
}

fn over_targets(trials: &[Trial]) -> Table {
    let columns = [
        Column::text("Kind"),
        Column::number("Mean weight"),
        Column::number("Mean log loss out of fold"),
        Column::number("Targets that dropped it early"),
    ];
    let row = |rows: &[usize]| {
        let own = || rows.iter().map(|&row| &trials[row]);
        let weights = || own().map(|trial| trial.0.weight);
        let ends = [weights().fold(1.0, f64::min), weights().fold(0.0, f64::max)];
        [
            Cell::text(&trials[rows[0]].0.kind),
            Cell::number(mean(weights()), percent).with_detail(Some(range(ends, percent))),
            Cell::number(mean(own().map(|trial| trial.0.nll)), decimal),
            Cell::text(format!(
                "{} of {}",
                own().filter(|it| was_dropped(it)).count(),
                rows.len()
            )),
        ]
    };
    let kinds = Samples::by_name(trials.iter().map(|trial| &trial.0.kind));
    Table::new(columns, kinds.iter().take(MOST_ROWS).map(row))
}

fn mixtures(targets: &[Vec<Trial>]) -> Table {
    let columns = [
        Column::text("Target"),
        Column::text("Kinds in use: weight (log loss)"),
    ];
    let chip = |(row, _): &Trial| {
        let loss = Cell::number(row.nll, decimal).text;
        Chip::new(
            format!("{}: {} ({loss})", short(&row.kind), percent(row.weight)),
            "plain",
        )
    };
    let row = |trials: &Vec<Trial>| {
        let used = trials.iter().filter(|trial| trial.0.weight > 0.0);
        [
            Cell::text(trials[0].0.target.as_deref().unwrap_or_default()),
            Cell {
                chips: used.map(chip).collect(),
                ..Cell::default()
            },
        ]
    };
    Table::new(columns, targets.iter().take(MOST_ROWS).map(row))
}
