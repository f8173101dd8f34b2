//! True against predicted class.

use std::cmp::Reverse;

use ferulic_statistics::Evaluation;

use crate::blocks::{Block, Confusion, Row};
use crate::table::{Cell, Column, Table};
use crate::words::clipped;

/// A larger matrix cannot be read, so its commonest confusions are listed instead.
const MOST_CLASSES: usize = 30;
const MOST_PAIRS: usize = 30;
/// Columns are headed by name while all names together are this short, and otherwise by number.
const NAMED_LETTERS: usize = 28;

pub(super) fn blocks(evaluation: &Evaluation) -> Vec<Block> {
    let classes = &evaluation.per_class;
    if classes.len() > MOST_CLASSES {
        return commonest(evaluation);
    }
    let rows = classes
        .iter()
        .zip(&evaluation.confusion)
        .map(|(class, counts)| Row {
            class: clipped(&class.class),
            cells: counts
                .iter()
                .map(|&count| (count, 100 * count / class.n.max(1)))
                .collect(),
        });
    let letters: usize = classes
        .iter()
        .map(|class| class.class.chars().count().max(4))
        .sum();
    vec![
        Block::Heading("Confusion matrix".into()),
        Block::text(
            "Each row is a true class, and each column a prediction. Right answers lie on the blue diagonal and \
             mistakes are orange; the darker a cell, the larger its share of the row.",
        ),
        Block::Confusion(Confusion {
            is_numbered: letters > NAMED_LETTERS,
            rows: rows.collect(),
        }),
    ]
}

fn commonest(evaluation: &Evaluation) -> Vec<Block> {
    let mut pairs = Vec::new();
    for (truth, counts) in evaluation.confusion.iter().enumerate() {
        let mistakes = counts
            .iter()
            .enumerate()
            .filter(|&(predicted, &count)| predicted != truth && count > 0);
        pairs.extend(mistakes.map(|(predicted, &count)| (Reverse(count), truth, predicted)));
    }
    pairs.sort_unstable();
    let name = |class: usize| Cell::text(&evaluation.per_class[class].class);
    let rows = pairs
        .into_iter()
        .take(MOST_PAIRS)
        .map(|(count, truth, predicted)| [name(truth), name(predicted), Cell::count(count.0)]);
    let table = Table::new(
        [
            Column::text("True class"),
            Column::text("Predicted"),
            Column::number("Count"),
        ],
        rows,
    );
    match table.rows.is_empty() {
        true => Vec::new(),
        false => vec![
            Block::Heading("The commonest confusions".into()),
            Block::Table(table),
        ],
    }
}
