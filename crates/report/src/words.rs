//! Numbers and lists as the page spells them.

use ferulic_answers::Basis;
use ferulic_statistics::Interval;

/// Longer text is cut, so that no label or id can swell a page.
const LONGEST_TEXT: usize = 400;
const LONGEST_IN_A_CHIP: usize = 60;
const NAMES_LISTED: usize = 5;

pub(crate) type Spelling = fn(f64) -> String;

/// What the model reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    Spectra,
    /// Someone else's probabilities.
    Rows,
}

impl Input {
    pub fn choose(self, of_spectra: &'static str, of_rows: &'static str) -> &'static str {
        match self {
            Self::Spectra => of_spectra,
            Self::Rows => of_rows,
        }
    }

    /// What an answer is for, in the plural.
    pub fn unit(self, is_pooled: bool) -> &'static str {
        match is_pooled {
            true => "pooled samples",
            false => self.choose("spectra", "rows"),
        }
    }

    /// Over a column of ids.
    pub fn heading(self) -> &'static str {
        self.choose("Spectrum", "Row")
    }
}

/// Not a number if there are no values.
pub(crate) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// For nouns whose plural takes an s.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Never rounded up to certainty.
pub(crate) fn probability(value: f64) -> String {
    if value > 0.999 {
        ">99.9%".to_owned()
    } else {
        percent(value)
    }
}

/// A share that someone chose, such as 90% or 97.5%.
pub(crate) fn round_percent(share: f64) -> String {
    format!("{}%", (share * 1e6).round() / 1e4)
}

pub(crate) fn decimal(value: f64) -> String {
    format!("{value:.3}")
}

pub(crate) fn range([low, high]: Interval, spell: fn(f64) -> String) -> String {
    format!("{} to {}", spell(low), spell(high))
}

pub(crate) fn percent_with(share: f64, interval: Option<Interval>) -> String {
    match interval {
        Some(ends) => format!("{} (95% interval {})", percent(share), range(ends, percent)),
        None => percent(share),
    }
}

pub(crate) fn clipped(text: &str) -> String {
    cut(text, LONGEST_TEXT)
}

/// For a name that is repeated in every row.
pub(crate) fn short(text: &str) -> String {
    cut(text, LONGEST_IN_A_CHIP)
}

/// How much of a page a text takes.
pub(crate) fn escaped_bytes(text: &str) -> usize {
    let is_escaped = |byte: &u8| b"\"'&<>".contains(byte);
    text.len() + 4 * text.bytes().filter(is_escaped).count()
}

fn cut(text: &str, letters: usize) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first few names, and a count of the rest.
pub(crate) fn list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(NAMES_LISTED);
    let listed: Vec<String> = first.map(|name| clipped(name.as_ref())).collect();
    match names.count() {
        0 => listed.join(", "),
        rest => format!("{} and {rest} more", listed.join(", ")),
    }
}

/// A message from elsewhere, with a capital and a full stop.
pub(crate) fn sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    capital.chain(letters).chain(['.']).collect()
}

/// The [`rule`] of a panel, whose targets may differ in theirs.
pub(crate) fn rules(bases: impl Iterator<Item = Basis> + Clone) -> String {
    let all = [Basis::Bounds, Basis::Sets, Basis::RuleOfThumb].into_iter();
    let used = all.filter(|&basis| bases.clone().any(|own| own == basis));
    Vec::from_iter(used.map(rule)).join(" or, for a target without those, when ")
}

/// Completes "referred when it is unlike the training data, or when".
pub(crate) fn rule(basis: Basis) -> &'static str {
    match basis {
        Basis::Bounds => "the error bounds allow no call",
        Basis::Sets => "its set is not exactly one class",
        Basis::RuleOfThumb => "its probability is below 90% (a rule of thumb, with no guarantee)",
    }
}
