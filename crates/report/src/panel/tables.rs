//! The tables of a panel's report.

use ferulic_answers::{PanelBreakdown, PromiseCheck, Verdict};

use super::Target;
use crate::blocks::Block;
use crate::table::{Cell, Chip, Column, MOST_ROWS, Table};
use crate::words::{Spelling, decimal, list, percent, round_percent};

/// The promised rate and the verdict on it, under a figure.
fn with_verdict(mut cell: Cell, check: Option<&PromiseCheck>) -> Cell {
    let Some(check) = check else {
        return cell;
    };
    let kind = if check.name.ends_with("coverage") {
        "target"
    } else {
        "bound"
    };
    let (symbol, badge) = match check.verdict {
        Verdict::Held => ("✓", "good"),
        Verdict::WithinChance => ("≈", "plain"),
        Verdict::Broken => ("✗", "bad"),
    };
    cell.chips.push(Chip::new(
        format!("{symbol} {}", check.verdict.name()),
        badge,
    ));
    cell.with_detail(Some(format!("{kind} {}", round_percent(check.promised))))
}

pub(super) fn targets(targets: &[Target]) -> Vec<Block> {
    let columns = [
        Column::text("Target"),
        Column::number("Tested"),
        Column::number("Resistant"),
        Column::number("AUROC"),
        Column::number("Very major errors"),
        Column::number("Major errors"),
        Column::number("Coverage"),
        Column::number("Referred"),
    ];
    let row = |target: &Target| {
        let (evaluation, figures) = (&target.metrics.evaluation, target.metrics.figures());
        let figure = |name: &str, spell: Spelling| match figures.iter().find(|it| it.0 == name) {
            Some(&(_, value, interval)) => Cell::estimate(Some(value), interval, spell),
            None => Cell::default(),
        };
        let promised = |name: &str| {
            let check = target
                .metrics
                .promises
                .iter()
                .find(|check| check.name == name);
            with_verdict(figure(name, percent), check)
        };
        let errors = |name| match target.is_always_referred() {
            true => Cell::default(),
            false => promised(name),
        };
        let resistant = target
            .assessment
            .resistant
            .and_then(|class| evaluation.per_class.get(class));
        let mut referred = figure("referred", percent);
        if target.is_always_referred() {
            referred = Cell::number(1.0, percent);
            referred
                .chips
                .push(Chip::new("always referred".into(), "doubt"));
        }
        [
            Cell::text(target.name),
            Cell::count(evaluation.n),
            resistant
                .map(|class| Cell::count(class.n))
                .unwrap_or_default(),
            figure("auroc", decimal),
            errors("very_major_error_rate"),
            errors("major_error_rate"),
            promised("coverage"),
            referred,
        ]
    };
    let mut text =
        "Each target on the isolates that were tested for it, with 95% intervals.".to_owned();
    if targets.iter().any(|it| it.assessment.resistant.is_some()) {
        text += " A very major error calls a resistant isolate susceptible, and a major error is the reverse; referred \
                 isolates count in both totals.";
    }
    let table = Table::new(columns, targets.iter().take(MOST_ROWS).map(row));
    let mut blocks = vec![Block::Text(text)];
    blocks.extend(Block::if_cut(targets.len(), "targets"));
    blocks.push(Block::Table(table.sortable()));
    blocks
}

pub(super) fn breakdown(parts: &[PanelBreakdown]) -> Vec<Block> {
    let columns = [
        Column::text("Value"),
        Column::number("Tested"),
        Column::number("Targets"),
        Column::number("Mean AUROC"),
        Column::number("Row coverage"),
        Column::number("Referred"),
        Column::text("A promise was broken for"),
    ];
    let row = |PanelBreakdown { value, metrics, .. }: &PanelBreakdown| {
        let broken = metrics
            .promises
            .iter()
            .filter(|check| check.verdict == Verdict::Broken);
        let mut broken = Vec::from_iter(broken.filter_map(|check| check.target.as_deref()));
        broken.dedup();
        let interval = metrics.intervals.get("row_coverage").copied();
        let joint = metrics
            .promises
            .iter()
            .find(|check| check.name == "row_coverage");
        [
            Cell::text(value),
            Cell::count(metrics.n),
            Cell::count(metrics.targets.len()),
            Cell::number(metrics.mean("auroc"), decimal),
            with_verdict(
                Cell::estimate(metrics.row_coverage, interval, percent),
                joint,
            ),
            Cell::number(metrics.mean("referred"), percent),
            Cell::text(list(broken)),
        ]
    };
    let mut blocks = vec![Block::text(
        "Means are over the targets that were tested for each value.",
    )];
    blocks.extend(Block::if_cut(parts.len(), "values"));
    blocks.push(Block::Table(
        Table::new(columns, parts.iter().take(MOST_ROWS).map(row)).sortable(),
    ));
    blocks
}
