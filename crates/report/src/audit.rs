//! What is wrong with a data set, before training.

use std::cmp::Reverse;

use ferulic_audit::{Audit, Batch, Batches, ClassSize, Finding, LabelsByBatch, Row, Score};

use crate::blocks::{Bar, Block, Dispute};
use crate::page::Report;
use crate::plot::{Axis, BLUE, Figure, GREY, Key, Mark, PALETTE, Plot, VERMILION, css};
use crate::table::{Cell, Chip, Column, MOST_ROWS, Table};
use crate::words::{clipped, counted, decimal, percent, short};

const MOST_WARNINGS: usize = 20;
/// Of each finding, so that a common one hides no other.
const MOST_OF_A_FINDING: usize = 150;
/// Labels are set against batches for so many targets, batches and classes in a batch.
const MOST_TARGETS: usize = 4;
const MOST_BATCHES: usize = 40;
const MOST_CHIPS: usize = 12;

impl Report {
    /// Adds an audit's conclusions, its spectra by rank, each column of batches, and the classes.
    pub fn add_audit(&mut self, audit: &Audit) {
        let ranked = audit.ranked();
        let groups = format!("in {}", counted(audit.groups, "group"));
        self.add_headline("Spectra examined", audit.examined.to_string(), groups);
        let share = percent(ranked.len() as f64 / audit.rows.len() as f64);
        self.add_headline("With a finding", ranked.len().to_string(), share);
        if let [only] = &audit.targets[..]
            && let Some(score) = &only.random_folds
        {
            let detail = "of a linear model, on random folds".into();
            self.add_headline("AUROC", decimal(score.auroc), detail);
        }
        if !audit.batches.is_empty() {
            let count = audit.batches.iter().filter(|it| it.confounded).count();
            let of = format!("of {} of batches", counted(audit.batches.len(), "column"));
            self.add_headline("Confounded", count.to_string(), of);
        }
        audit
            .conclusions
            .iter()
            .for_each(|sentence| self.state(sentence));
        audit
            .warnings
            .iter()
            .take(MOST_WARNINGS)
            .for_each(|warning| self.warn(warning));
        if let rest @ 1.. = audit.warnings.len().saturating_sub(MOST_WARNINGS) {
            self.warn(&format!(
                "the tables below have the grounds for {}",
                counted(rest, "more warning")
            ));
        }
        if !ranked.is_empty() {
            self.add_section("Findings", findings(&ranked));
        }
        for column in &audit.batches {
            self.add_section("Batches", batches(column));
        }
        self.add_section("Classes", classes(audit));
    }
}

fn chips(chips: impl IntoIterator<Item = Chip>) -> Cell {
    Cell {
        chips: chips.into_iter().collect(),
        ..Cell::default()
    }
}

fn name(finding: Finding) -> Cell {
    let badge = match finding {
        Finding::Unreadable | Finding::ConflictingDuplicate | Finding::WrongLabel => "bad",
        _ => "doubt",
    };
    chips([Chip::new(finding.name().into(), badge)])
}

fn findings(ranked: &[&Row]) -> Vec<Block> {
    let kinds = || ranked.chunk_by(|a, b| a.finding == b.finding);
    let kind = |rows: &[&Row]| {
        let finding = rows[0].finding?;
        Some([
            name(finding),
            Cell::count(rows.len()),
            Cell::text(finding.remedy()),
        ])
    };
    let columns = [
        Column::text("Finding"),
        Column::number("Spectra"),
        Column::text("What to do"),
    ];
    let overview = Table::new(columns, kinds().filter_map(kind));

    let row = |row: &&Row| {
        Some([
            Cell::count(row.rank?),
            Cell::text(&row.id),
            name(row.finding?),
            Cell::text(&row.detail),
        ])
    };
    let columns = [
        Column::number("Rank"),
        Column::text("Spectrum"),
        Column::text("Finding"),
        Column::text("Grounds"),
    ];
    let listed = kinds().flat_map(|rows| rows.iter().take(MOST_OF_A_FINDING));
    let list = Table::new(columns, listed.filter_map(row)).sortable();
    let mut text = "A finding is a reason to look, and no proof. A spectrum that is merely unusual may be listed too, \
                    and leaving out those that a model gets wrong flatters its score."
        .to_owned();
    if list.rows.len() < ranked.len() {
        text += &format!(" Listed here are the first {MOST_OF_A_FINDING} of each finding.");
    }
    vec![
        Block::Table(overview),
        Block::Heading("By rank".into()),
        Block::Text(text),
        Block::Table(list),
    ]
}

fn auroc(score: &Option<Score>) -> Cell {
    let (value, interval) = score
        .as_ref()
        .map(|it| (it.auroc, it.auroc_interval))
        .unzip();
    Cell::estimate(value, interval.flatten(), decimal)
}

fn batches(column: &Batches) -> Vec<Block> {
    let columns = [
        Column::text("Target"),
        Column::text("Verdict"),
        Column::number("Association"),
        Column::number("AUROC, random folds"),
        Column::number("AUROC, batch left out"),
    ];
    let row = |own: &LabelsByBatch| {
        let confounding = match own.confounded {
            true => Chip::new("✗ confounded".into(), "bad"),
            false => Chip::new("✓ not confounded".into(), "good"),
        };
        let lacking = own
            .absent
            .first()
            .map(|_| Chip::new("a batch lacks a class".into(), "doubt"));
        let fall = own
            .falls
            .then(|| Chip::new("↓ worse on a new batch".into(), "doubt"));
        [
            Cell::text(own.target.as_deref().unwrap_or_default()),
            chips([confounding].into_iter().chain(lacking).chain(fall)),
            Cell::number(own.association, |value| format!("{value:.2}")),
            auroc(&own.random_folds),
            auroc(&own.left_out),
        ]
    };
    let mut blocks = vec![
        Block::Heading(format!("By {}", clipped(&column.column))),
        Block::Table(Table::new(
            columns,
            column.targets.iter().take(MOST_ROWS).map(row),
        )),
    ];
    blocks.extend(Block::if_cut(column.targets.len(), "targets"));
    blocks.extend(scores(column).map(|figure| Block::Figures(vec![figure])));

    let mut shown = Vec::from_iter(&column.targets);
    shown.sort_by_key(|own| (!own.confounded, own.absent.is_empty()));
    shown.truncate(MOST_TARGETS);
    let mut text = "The association of labels and batches is 0 where they are spread as by chance, and 1 where either \
                    fixes the other."
        .to_owned();
    if shown.len() < column.targets.len() {
        text += &format!(" Below are {MOST_TARGETS} of the targets, with the confounded first.");
    }
    if column.count > MOST_BATCHES {
        text += &format!(
            " Below are the first {MOST_BATCHES} of {} batches.",
            column.count
        );
    }
    blocks.push(Block::Text(text));
    let drawn = Vec::from_iter(shown.iter().filter_map(|own| shares(own)));
    blocks.extend((!drawn.is_empty()).then_some(Block::Disputes(drawn)));
    blocks.extend(counts(&shown).map(Block::Table));
    blocks
}

/// A panel's targets are too many to draw, so it has only the score of the batches.
fn scores(column: &Batches) -> Option<Figure> {
    let only = column.targets.first().filter(|_| column.targets.len() == 1);
    let all = [
        ("Batch itself", column.batch_from_spectra.as_ref(), GREY),
        (
            "Batch left out",
            only.and_then(|it| it.left_out.as_ref()),
            VERMILION,
        ),
        (
            "Random folds",
            only.and_then(|it| it.random_folds.as_ref()),
            BLUE,
        ),
    ];
    let all = Vec::from_iter(
        all.into_iter()
            .filter_map(|(name, score, colour)| Some((name, score?, colour))),
    );
    all.first()?;
    let bands = Axis::bands(all.iter().map(|(name, ..)| *name).collect());
    let mut plot = Plot::new(Axis::covering("AUROC", 0.0, [1.0]), bands).wide();
    plot.marks.push(Mark::Reference(vec![
        (0.5, -0.5),
        (0.5, all.len() as f64 - 0.5),
    ]));
    for (&(_, score, colour), band) in all.iter().zip(0_u8..) {
        let at = |value: f64| (value, f64::from(band));
        plot.marks.extend(
            score
                .auroc_interval
                .map(|ends| Mark::Line(ends.map(at).into(), colour)),
        );
        plot.marks
            .push(Mark::Dot(at(score.auroc), 4.0, colour, 1.0));
    }
    let caption = "A linear model, with 95% intervals; the dashed line is guessing. The labels are told on random \
                   folds, and with whole batches left out. “Batch itself” is how well the spectra give their batch away.";
    Some(plot.figure("What the spectra tell", caption))
}

/// A bar for each batch, if the classes are few enough to have a colour each.
fn shares(own: &LabelsByBatch) -> Option<Dispute> {
    let mut classes = Vec::from_iter(own.counts.iter().flat_map(|batch| batch.spectra.keys()));
    classes.sort_unstable();
    classes.dedup();
    let coloured = || classes.iter().zip(PALETTE);
    let bar = |batch: &Batch| {
        let total = batch.spectra.values().sum::<usize>() as f64;
        let part = |(class, colour): (&&String, _)| {
            let share = *batch.spectra.get(*class)? as f64 / total;
            Some((css(colour), ((100.0 * share).round() as u32).max(1)))
        };
        Bar {
            member: short(&batch.batch),
            parts: coloured().filter_map(part).collect(),
        }
    };
    (1..=PALETTE.len())
        .contains(&classes.len())
        .then(|| Dispute {
            id: own.target.as_deref().map_or("Labels".into(), clipped),
            detail: "per cent of each batch's spectra".into(),
            legend: coloured()
                .map(|(class, colour)| Key::new(class, colour))
                .collect(),
            bars: own.counts.iter().take(MOST_BATCHES).map(bar).collect(),
        })
}

fn counts(targets: &[&LabelsByBatch]) -> Option<Table> {
    let row = |own: &LabelsByBatch, batch: &Batch| {
        let mut present = Vec::from_iter(&batch.spectra);
        if present.len() > MOST_CHIPS {
            present.sort_by_key(|(_, count)| Reverse(**count));
        }
        let absent = own.absent.iter().filter(|it| it.batch == batch.batch);
        let absent = absent.map(|it| Chip::new(format!("✗ no {}", short(&it.class)), "doubt"));
        let mut present = present
            .into_iter()
            .map(|(class, count)| Chip::new(format!("{}: {count}", short(class)), "plain"));

        let mut labels = Vec::from_iter(present.by_ref().take(MOST_CHIPS));
        if let rest @ 1.. = present.count() {
            labels.push(Chip::new(format!("and {rest} more"), "plain"));
        }
        [
            Cell::text(own.target.as_deref().unwrap_or_default()),
            Cell::text(&batch.batch),
            Cell::count(batch.spectra.values().sum()),
            chips(labels.into_iter().chain(absent.take(MOST_CHIPS))),
        ]
    };
    let columns = [
        Column::text("Target"),
        Column::text("Batch"),
        Column::number("Spectra"),
        Column::text("Labels"),
    ];
    let rows = targets.iter().flat_map(|own| {
        own.counts
            .iter()
            .take(MOST_BATCHES)
            .map(|batch| row(own, batch))
    });
    Some(Table::new(columns, rows)).filter(|table| !table.rows.is_empty())
}

fn classes(audit: &Audit) -> Vec<Block> {
    let columns = [
        Column::text("Target"),
        Column::text("Species"),
        Column::text("Class"),
        Column::number("Spectra"),
        Column::number("Groups"),
        Column::number("Groups needed"),
        Column::text("For the promise"),
    ];
    let row = |class: &&ClassSize| {
        let verdict = class.needed.map(|_| match class.too_small {
            true => Chip::new("✗ too small".into(), "bad"),
            false => Chip::new("✓ enough".into(), "good"),
        });
        [
            Cell::text(class.target.as_deref().unwrap_or_default()),
            Cell::text(class.species.as_deref().unwrap_or_default()),
            Cell::text(&class.class),
            Cell::count(class.spectra),
            Cell::count(class.groups),
            class.needed.map_or_else(Cell::default, Cell::count),
            chips(verdict),
        ]
    };
    let mut classes = Vec::from_iter(&audit.classes);
    if classes.len() > MOST_ROWS {
        classes.sort_by_key(|class| (!class.too_small, class.groups));
    }
    let mut blocks = Vec::from_iter(Block::if_cut(classes.len(), "classes, from the smallest"));
    blocks.push(Block::Table(
        Table::new(columns, classes.iter().take(MOST_ROWS).map(row)).sortable(),
    ));
    if audit.targets.len() > 1 {
        let columns = [
            Column::text("Target"),
            Column::number("AUROC, random folds"),
        ];
        let rows = audit.targets.iter().take(MOST_ROWS);
        let rows = rows.map(|it| {
            [
                Cell::text(it.target.as_deref().unwrap_or_default()),
                auroc(&it.random_folds),
            ]
        });
        blocks.push(Block::Heading(
            "How well a linear model tells each target".into(),
        ));
        blocks.push(Block::Table(Table::new(columns, rows).sortable()));
    }
    blocks
}
