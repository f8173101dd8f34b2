//! The many ways in which a sheet says the same thing, or nothing.

use std::collections::BTreeMap;

const MISSING: [&str; 13] = [
    "", "-", "–", "?", "NA", "N/A", "NaN", "null", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!",
];
/// What a Biotyper reports in place of a species.
const UNIDENTIFIED: [&str; 3] = [
    "not reliable identification",
    "no peaks found",
    "no organism identification possible",
];

/// A result of susceptibility testing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phenotype {
    Susceptible,
    Intermediate,
    Resistant,
}

impl Phenotype {
    pub(super) fn of(label: &str) -> Option<Self> {
        let spellings: [(&[&str], Self); 3] = [
            (&["S", "susceptible", "sensitive"], Self::Susceptible),
            (&["I", "intermediate"], Self::Intermediate),
            (&["R", "resistant"], Self::Resistant),
        ];
        let found = spellings
            .into_iter()
            .find(|(words, _)| is_one_of(label, words));
        found.map(|(_, phenotype)| phenotype)
    }
}

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether a cell says that it has no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    is_one_of(cell, &MISSING)
}

/// Also true of failed identifications, and of DRIAMS's mixtures and unresolved results.
pub(super) fn is_missing_label(cell: &str) -> bool {
    let is_tally = |part: &str| {
        matches!(
            part.trim().as_bytes(),
            [b'R' | b'I' | b'S' | b'L', b'(', b'0'..=b'9', b')']
        )
    };
    is_missing(cell)
        || is_one_of(cell, &UNIDENTIFIED)
        || cell.starts_with("MIX!")
        || cell.split(',').all(is_tally)
}

/// `1` for `1.0`, as pandas writes whole numbers in a column with gaps.
pub(super) fn plain_number(cell: &str) -> &str {
    let whole = cell.strip_suffix(".0").or(cell.strip_suffix(",0"));
    whole
        .filter(|whole| whole.parse::<i64>().is_ok())
        .unwrap_or(cell)
}

/// Gives cells that differ only in letter case or spacing their commonest spelling.
///
/// Returns each spelling that was replaced, with its replacement.
pub(crate) fn unify<'a>(cells: impl IntoIterator<Item = &'a mut String>) -> Vec<(String, String)> {
    let mut places: BTreeMap<String, Vec<&mut String>> = BTreeMap::new();
    for cell in cells {
        let words: Vec<&str> = cell.split_whitespace().collect();
        places
            .entry(words.join(" ").to_lowercase())
            .or_default()
            .push(cell);
    }
    let mut replaced = Vec::new();
    for mut cells in places.into_values() {
        let mut counts = BTreeMap::new();
        for cell in &cells {
            *counts.entry(cell.to_string()).or_insert(0) += 1;
        }
        if counts.len() > 1 {
            // On a tie the first in byte order wins, which prefers capitals.
            let commonest = counts.iter().rev().max_by_key(|&(_, count)| count);
            let usual = commonest
                .map(|(spelling, _)| spelling.clone())
                .unwrap_or_default();
            cells.iter_mut().for_each(|cell| cell.clone_from(&usual));
            counts.remove(&usual);
            replaced.extend(counts.into_keys().map(|other| (other, usual.clone())));
        }
    }
    replaced
}
