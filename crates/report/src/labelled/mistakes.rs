//! The wrong answers that had the highest probability.

use ferulic_answers::{Assessment, Tested};

use crate::blocks::Block;
use crate::table::{Cell, Column, Table};
use crate::words::{self, Input, list};

const MOST_MISTAKES: usize = 15;

/// Over one target, or all of a panel's.
pub(crate) fn mistakes(assessments: &[Assessment], input: Input) -> Vec<Block> {
    let probability = |one: &Tested| one.estimate().probabilities[one.estimate().prediction];
    let mut wrong: Vec<(&Assessment, &Tested)> = assessments
        .iter()
        .flat_map(|own| own.tested.iter().map(move |one| (own, one)))
        .filter(|(_, one)| one.estimate().prediction != one.label)
        .collect();
    if wrong.is_empty() {
        return vec![Block::text("No prediction was wrong.")];
    }
    wrong.sort_by(|a, b| probability(b.1).total_cmp(&probability(a.1)));
    let columns = [
        Column::text(input.heading()),
        Column::text("Target"),
        Column::text("Label"),
        Column::text("Prediction"),
        Column::number("Probability"),
        Column::text("Set"),
        Column::text("Caught"),
    ];
    let rows = wrong.iter().take(MOST_MISTAKES).map(
        |&(
            Assessment {
                target, classes, ..
            },
            one,
        )| {
            let set = one
                .estimate()
                .set
                .iter()
                .flatten()
                .map(|&class| &classes[class]);
            [
                Cell::text(&one.answer.subject.id),
                Cell::text(target.as_deref().unwrap_or_default()),
                Cell::text(&classes[one.label]),
                Cell::text(&classes[one.estimate().prediction]),
                Cell::number(probability(one), words::probability),
                Cell {
                    text: list(set),
                    ..Cell::default()
                },
                match one.answer.is_referred() {
                    true => Cell::text("Referred").with_badge("good"),
                    false => Cell::text("Not referred").with_badge("bad"),
                },
            ]
        },
    );
    let text = format!(
        "The surest {} of {} wrong predictions. Check their labels first: a confident mistake can be a mislabelled or mixed sample.",
        wrong.len().min(MOST_MISTAKES),
        wrong.len()
    );
    vec![Block::Text(text), Block::Table(Table::new(columns, rows))]
}
