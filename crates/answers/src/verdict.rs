//! Whether a promise was kept on labelled spectra.

use std::fmt;

use ferulic_statistics::{ClassMetrics, Evaluation, Interval};
use serde::{Serialize, Serializer};

use crate::guarantee::percent;
use crate::referee::Promises;

/// 1 − α may be rounded up, past a coverage that equals it.
const ROUNDING: f64 = 1e-12;

/// An observed rate against the promised one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It is as good as promised.
    Held,
    /// It is worse, but its 95% interval holds the promised rate.
    WithinChance,
    /// Its whole interval is worse.
    Broken,
}

impl Verdict {
    /// As tables print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::WithinChance => "within chance",
            Self::Broken => "broken",
        }
    }

    /// For a rate that should be at least `promised`, with the upper end of its interval.
    fn at_least(promised: f64, observed: f64, best: f64) -> Self {
        if observed >= promised - ROUNDING {
            Self::Held
        } else if best >= promised {
            Self::WithinChance
        } else {
            Self::Broken
        }
    }

    /// One class's coverage against `target`, if it has rows and sets.
    pub fn of_class(class: &ClassMetrics, target: f64) -> Option<Self> {
        Some(Self::at_least(
            target,
            class.coverage?,
            class.coverage_interval?[1],
        ))
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One promise beside what was observed. Displays as a clause.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PromiseCheck {
    /// The metric: `coverage`, `class_coverage`, `row_coverage`, `taxon_coverage`,
    /// `very_major_error_rate` or `major_error_rate`.
    pub name: &'static str,
    /// The target, in a list for a whole panel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The class, for `class_coverage`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The least coverage, or the most errors.
    pub promised: f64,
    /// The metric's value.
    pub observed: f64,
    /// The lower end of its 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// How they compare.
    pub verdict: Verdict,
}

impl PromiseCheck {
    /// Each of `promises` that `evaluation` has a metric for.
    pub(crate) fn all(
        promises: &Promises,
        evaluation: &Evaluation,
        taxon_coverage: Option<f64>,
    ) -> Vec<Self> {
        let target = 1.0 - promises.sets.alpha;
        let overall = |name: &'static str, promised, observed| {
            Self::new(
                name,
                promised,
                observed,
                evaluation.intervals.get(name).copied(),
            )
        };
        let mut checks = Vec::from_iter(overall("coverage", target, evaluation.coverage));
        checks.extend(overall("taxon_coverage", target, taxon_coverage));
        for class in evaluation
            .per_class
            .iter()
            .filter(|_| promises.sets.per_class)
        {
            let check = Self::new(
                "class_coverage",
                target,
                class.coverage,
                class.coverage_interval,
            );
            checks.extend(check.map(|check| Self {
                class: Some(class.class.clone()),
                ..check
            }));
        }
        if let Some(bounds) = &promises.bounds {
            checks.extend(overall(
                "very_major_error_rate",
                bounds.very_major,
                evaluation.very_major_error_rate,
            ));
            checks.extend(overall(
                "major_error_rate",
                bounds.major,
                evaluation.major_error_rate,
            ));
        }
        checks
    }

    /// For the metric `name`; `None` unless it has a value and an interval.
    pub fn new(
        name: &'static str,
        promised: f64,
        observed: Option<f64>,
        interval: Option<Interval>,
    ) -> Option<Self> {
        let (observed, [low, high]) = observed.zip(interval)?;
        let verdict = match name.ends_with("coverage") {
            true => Verdict::at_least(promised, observed, high),
            false => Verdict::at_least(-promised, -observed, -low),
        };
        Some(Self {
            name,
            target: None,
            class: None,
            promised,
            observed,
            low,
            high,
            verdict,
        })
    }

    /// The promise in words, such as "the coverage promise of 90%".
    pub fn promise(&self) -> String {
        let promised = percent(self.promised);
        match (self.name, &self.class) {
            ("very_major_error_rate", _) => format!("the bound of {promised} on very major errors"),
            ("major_error_rate", _) => format!("the bound of {promised} on major errors"),
            ("row_coverage", _) => format!("the coverage promise of {promised} for whole rows"),
            ("taxon_coverage", _) => format!("the promise of no wrong taxon for {promised}"),
            (_, Some(class)) => format!("the coverage promise of {promised} for {class}"),
            (_, None) => format!("the coverage promise of {promised}"),
        }
    }
}

impl fmt::Display for PromiseCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self.verdict {
            Verdict::Held => "held",
            Verdict::WithinChance => "was missed by no more than chance explains",
            Verdict::Broken => "did not hold",
        };
        let [observed, low, high] = [self.observed, self.low, self.high].map(|share| 100.0 * share);
        write!(
            f,
            "{} {outcome}: {observed:.1}% (95% interval {low:.1}% to {high:.1}%)",
            self.promise()
        )
    }
}
