//! Whether one table is better than another, in a sentence.

use std::fmt;

use ferulic_statistics::{Interval, Paired};
use serde::Serialize;

use super::{CONFIDENCE, ContrastedTable};

/// What one comparison shows, by its primary metric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Outcome {
    /// The second table is better beyond chance.
    #[serde(rename = "better")]
    Better,
    /// It is worse beyond chance.
    #[serde(rename = "worse")]
    Worse,
    /// Chance could explain the difference, given how many tables were compared.
    #[serde(rename = "within chance")]
    WithinChance,
}

/// A later table against the first. Displays as sentences, without the last full stop.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Conclusion {
    /// The first table's name.
    pub first: String,
    /// The later table's.
    pub second: String,
    /// `auroc` or `accuracy`, chosen by the classes and never by the results.
    pub metric: &'static str,
    /// It allows for the number of tables that were compared with the first.
    pub outcome: Outcome,
    sentence: String,
}

/// What an interval for the second's `metric` less the first's shows by itself.
pub(super) fn outcome(metric: &str, [low, high]: Interval) -> Outcome {
    let is_a_loss = matches!(metric, "nll" | "brier");
    match (low > 0.0, high < 0.0) {
        (false, false) => Outcome::WithinChance,
        (is_higher, _) if is_higher != is_a_loss => Outcome::Better,
        _ => Outcome::Worse,
    }
}

fn in_words(metric: &str) -> &str {
    match metric {
        "balanced_accuracy" => "balanced accuracy",
        "auroc" => "AUROC",
        "auprc" => "average precision",
        "nll" => "log loss",
        "brier" => "Brier score",
        other => other,
    }
}

impl Conclusion {
    /// `comparisons` counts the tables that are compared with the first. `None` if `metric` is undefined.
    pub(super) fn new(
        [first, second]: [&ContrastedTable; 2],
        paired: &Paired,
        metric: &'static str,
        comparisons: usize,
    ) -> Option<Self> {
        let (value, [low, high]) = paired.difference(metric, CONFIDENCE)?;
        // Bonferroni's correction, which holds however the comparisons depend on each other.
        let strict = paired
            .difference(metric, 1.0 - (1.0 - CONFIDENCE) / comparisons as f64)?
            .1;
        let (alone, overall) = (outcome(metric, [low, high]), outcome(metric, strict));
        let (a, b) = (&first.name, &second.name);
        let verdict = match overall {
            Outcome::Better => format!("{b} is better than {a} beyond chance"),
            Outcome::Worse => format!("{b} is worse than {a} beyond chance"),
            Outcome::WithinChance => {
                format!("the difference between {b} and {a} is not beyond chance")
            }
        };
        let allowance = match (comparisons, alone) {
            (1, _) | (_, Outcome::WithinChance) => String::new(),
            _ if alone == overall => format!(", even allowing for {comparisons} comparisons"),
            _ => format!(" once {comparisons} comparisons are allowed for"),
        };
        // Enough digits to show on which side of 0 each end lies.
        let digits = (3..6).find(|&digits| low.abs().min(high.abs()) >= 0.1_f64.powi(digits));
        let digits = digits.unwrap_or(6) as usize;
        let mut text = format!(
            "By {}{}, {verdict}{allowance}: {:.digits$} against {:.digits$}, a difference of {value:+.digits$} \
             (95% interval {low:+.digits$} to {high:+.digits$})",
            if first.is_panel() { "mean " } else { "" },
            in_words(metric),
            second.figure(metric)?.0,
            first.figure(metric)?.0,
        );
        let others = [(Outcome::Better, b), (Outcome::Worse, a)].into_iter();
        let others = Vec::from_iter(others.filter_map(|(side, name)| {
            let favours = |other: &&str| {
                let found = paired.difference(other, CONFIDENCE);
                *other != metric && found.is_some_and(|(_, ends)| outcome(other, ends) == side)
            };
            let metrics = Vec::from_iter(Paired::METRICS.into_iter().filter(favours).map(in_words));
            (!metrics.is_empty()).then(|| format!("{name} leads in {}", metrics.join(", ")))
        }));
        if !others.is_empty() {
            text += &format!(". Taking each other metric alone, {}", others.join("; "));
        }
        Some(Self {
            first: a.clone(),
            second: b.clone(),
            metric,
            outcome: overall,
            sentence: text,
        })
    }
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sentence)
    }
}
