//! Several tables of answers against each other.

use ferulic_answers::{Contrast, ContrastedTable, Difference, Outcome};
use ferulic_statistics::Paired;

use crate::blocks::Block;
use crate::labelled::wording;
use crate::page::Report;
use crate::plot::{Axis, Figure, Mark, PALETTE, Plot};
use crate::table::{Cell, Chip, Column, MOST_ROWS, Table};
use crate::words::{clipped, counted};

const MOST_SENTENCES: usize = 20;

impl Report {
    /// Adds the conclusions, each table's metrics, and the differences with their intervals.
    pub fn add_contrast(&mut self, contrast: &Contrast) {
        let Some(first) = contrast.tables.first() else {
            return;
        };
        for conclusion in contrast.conclusions.iter().take(MOST_SENTENCES) {
            self.state(&conclusion.to_string());
        }
        if contrast.conclusions.len() > MOST_SENTENCES {
            let rest = contrast.conclusions.len() - MOST_SENTENCES;
            self.state(&format!(
                "{rest} more comparisons are only in the tables below"
            ));
        }
        let (rows, groups) = first.rows_and_groups();
        self.state(&format!(
            "the {} tables were compared on the same {}{}. That shows how these fitted models do on rows like \
             these, and says nothing of another training run, site or year",
            contrast.tables.len(),
            counted(rows, "row"),
            match groups < rows {
                true => format!(", in {}", counted(groups, "group")),
                false => ", taken as independent".to_owned(),
            },
        ));
        contrast
            .warnings()
            .iter()
            .for_each(|warning| self.warn(warning));

        let text = match first.is_panel() {
            true => "Means over the targets, on the rows that every table has.",
            false => {
                "On the rows that every table has, with 95% intervals. These can overlap where the paired difference is clear."
            }
        };
        let mut blocks = vec![Block::text(text)];
        blocks.extend(Block::if_cut(contrast.tables.len(), "tables"));
        blocks.push(Block::Table(side_by_side(&contrast.tables)));
        self.add_section("Tables", blocks);

        let (overall, own): (Vec<_>, Vec<_>) = contrast
            .differences
            .iter()
            .partition(|it| it.target.is_none());
        let text = format!(
            "Each table less {}, with 95% intervals that are paired and by group. Each interval stands by itself, \
             with no allowance for the others.",
            clipped(&first.name)
        );
        let mut blocks = vec![Block::Text(text), Block::Figures(vec![forest(&overall)])];
        blocks.extend(differences(&overall));
        let primary = contrast.conclusions.first().map(|it| it.metric);
        let own = Vec::from_iter(own.into_iter().filter(|it| Some(it.metric) == primary));
        if !own.is_empty() {
            blocks.push(Block::Heading("Each target".into()));
            blocks.extend(differences(&own));
        }
        self.add_section("Differences", blocks);
    }
}

fn side_by_side(tables: &[ContrastedTable]) -> Table {
    let metric = |place: usize| place.checked_sub(1).map(|place| Paired::METRICS[place]);
    let columns: [_; Paired::METRICS.len() + 1] =
        std::array::from_fn(|place| match metric(place) {
            None => Column::text("Table"),
            Some(metric) => Column::number(wording(metric).0),
        });
    let row = |table: &ContrastedTable| {
        std::array::from_fn(|place| match metric(place) {
            None => Cell::text(&table.name),
            Some(metric) => {
                let (value, interval) = table.figure(metric).unzip();
                Cell::estimate(value, interval.flatten(), wording(metric).1)
            }
        })
    };
    Table::new(columns, tables.iter().take(MOST_ROWS).map(row)).sortable()
}

fn differences(differences: &[&Difference]) -> Vec<Block> {
    let columns = [
        Column::text("Table"),
        Column::text("Target"),
        Column::text("Metric"),
        Column::number("Difference"),
        Column::text("Against the first"),
    ];
    let row = |it: &&Difference| {
        let verdict = match it.outcome() {
            Outcome::Better => Chip::new("✓ better".into(), "good"),
            Outcome::Worse => Chip::new("✗ worse".into(), "bad"),
            Outcome::WithinChance => Chip::new("≈ within chance".into(), "plain"),
        };
        [
            Cell::text(&it.second),
            Cell::text(it.target.as_deref().unwrap_or_default()),
            Cell::text(wording(it.metric).0),
            Cell::estimate(Some(it.value), Some([it.low, it.high]), |value| {
                format!("{value:+.4}")
            }),
            Cell {
                chips: vec![verdict],
                ..Cell::default()
            },
        ]
    };
    let table = Table::new(columns, differences.iter().take(MOST_ROWS).map(row));
    let mut blocks = Vec::from_iter(Block::if_cut(differences.len(), "differences"));
    blocks.push(Block::Table(table.sortable()));
    blocks
}

/// A band for each metric, and in it an interval for each table.
fn forest(differences: &[&Difference]) -> Figure {
    let all = Vec::from_iter(differences.chunk_by(|a, b| a.second == b.second));
    let tables = &all[..all.len().min(PALETTE.len())];
    let shown = || tables.iter().copied().flatten();
    // The axis runs upwards.
    let mut metrics = Vec::from_iter(Paired::METRICS.into_iter().rev());
    metrics.retain(|metric| shown().any(|it| it.metric == *metric));
    let reach = shown().map(|it| it.high.max(-it.low)).fold(0.0, f64::max);
    let mut plot = Plot::new(
        Axis::covering("Difference", -1.06 * reach, [reach]),
        Axis::bands(metrics.iter().map(|metric| wording(metric).0).collect()),
    )
    .wide();
    plot.marks.push(Mark::Reference(vec![
        (0.0, -0.5),
        (0.0, metrics.len() as f64 - 0.5),
    ]));
    for (place, (own, colour)) in tables.iter().zip(PALETTE).enumerate() {
        let shift = 0.18 * ((tables.len() - 1) as f64 / 2.0 - place as f64);
        for it in *own {
            let band = metrics.iter().position(|metric| *metric == it.metric);
            let y = band.unwrap_or(0) as f64 + shift;
            plot.marks
                .push(Mark::Line(vec![(it.low, y), (it.high, y)], colour));
            plot.marks.push(Mark::Dot((it.value, y), 3.5, colour, 1.0));
        }
        plot.name(&own[0].second, colour);
    }
    let mut caption = "An interval that crosses the dashed line is within chance. To the right is better, except for \
                       log loss and the Brier score."
        .to_owned();
    if tables.len() < all.len() {
        caption += &format!(
            " Drawn are the first {} of {} comparisons.",
            tables.len(),
            all.len()
        );
    }
    plot.figure("Paired differences", caption)
}
