//! Each promise's verdict, and its alarm.

use std::collections::HashSet;
use std::fmt;

use ferulic_answers::{Commitment, PromiseCheck};
use ferulic_statistics::share_interval;
use serde::Serialize;

use crate::adapt::window;
use crate::bet::Bets;
use crate::history::History;
use crate::outcomes::{Outcome, outcomes};
use crate::selection::Sample;
use crate::terms::Terms;

/// The chance that a model's bets ever raise a false alarm, and as much again that its calibration
/// is worse than the levels watched. Both are divided among its promises.
const RISK: f64 = 0.05;

/// Whose answers are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// Those that were issued.
    Issued,
    /// Those that the calibration alone would have given. Adapting hides a decaying model behind
    /// more referrals, and these show it.
    Unadapted,
}

/// One promise, as the confirmed answers have tested it. Displays as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Watch {
    /// The promise, what was observed, and the verdict.
    #[serde(flatten)]
    pub check: PromiseCheck,
    /// The species, for a drug that is calibrated for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub species: Option<String>,
    /// Whose answers.
    pub rule: Rule,
    /// The confirmed answers that could have missed it.
    pub n: usize,
    /// Those that did.
    pub misses: usize,
    /// The coverage or error rate that the alarm tests: the promised one, less what chance in the
    /// calibration may cost.
    pub watched: f64,
    /// Whether the misses have, at any time, been too many for that.
    pub alarm: bool,
    /// How many groups had been confirmed by then.
    pub alarm_after: Option<usize>,
}

pub(super) fn all(
    history: &History,
    terms: &Terms,
    samples: &[Sample],
    is_adapted: bool,
) -> Vec<Watch> {
    let rules = &[Rule::Issued, Rule::Unadapted][..=usize::from(is_adapted)];
    let promises = terms
        .commitments
        .iter()
        .filter(|it| it.place > 0)
        .count()
        .max(1);
    let risk = RISK / promises as f64;
    let mut watches = Vec::new();
    for (commitment, outcomes) in terms
        .commitments
        .iter()
        .zip(outcomes(history, terms, samples))
    {
        let mut seen = HashSet::with_capacity(outcomes.len());
        // A group counts once, by its first answer, which later ones then cannot change.
        let firsts = Vec::from_iter(outcomes.iter().filter(|it| seen.insert(it.answer.group)));
        for &rule in rules.iter().filter(|_| !outcomes.is_empty()) {
            let missed = |it: &Outcome| {
                if rule == Rule::Issued {
                    it.missed
                } else {
                    it.missed_unadapted
                }
            };
            let mut level = commitment.highest_rate(risk);
            if is_adapted && rule == Rule::Issued {
                level = level.max(of_a_window(commitment).highest_rate(risk));
            }
            let (mut bets, needed) = (Bets::against(level), rules.len() as f64 / risk);
            let alarm = firsts
                .iter()
                .position(|it| bets.observe(missed(it)) >= needed);
            let misses = Vec::from_iter(outcomes.iter().map(missed));
            let groups = Vec::from_iter(outcomes.iter().map(|it| it.answer.group));
            let scope = commitment.scope;
            watches.extend(check(commitment, terms, &misses, &groups).map(|check| {
                Watch {
                    species: scope
                        .species
                        .map(|it| terms.model.targets[0].classes[it].clone()),
                    n: misses.len(),
                    misses: misses.iter().filter(|&&missed| missed).count(),
                    watched: if scope.is_bound { level } else { 1.0 - level },
                    alarm: alarm.is_some(),
                    alarm_after: alarm.map(|place| place + 1),
                    check,
                    rule,
                }
            }));
        }
    }
    watches.sort_by_key(|it| it.rule != Rule::Issued);
    watches
}

/// An adapted threshold scatters as that of so many scores does.
fn of_a_window(commitment: &Commitment) -> Commitment {
    let groups = window(commitment.rate);
    let place = (commitment.rate * (groups + 1) as f64) as usize;
    Commitment {
        groups,
        place,
        ..*commitment
    }
}

fn check(
    commitment: &Commitment,
    terms: &Terms,
    misses: &[bool],
    groups: &[usize],
) -> Option<PromiseCheck> {
    let Commitment { scope, rate, .. } = *commitment;
    let name = match (scope.is_bound, scope.target, scope.class) {
        (true, Some(target), class) if class == terms.resistant(target) => "very_major_error_rate",
        (true, ..) => "major_error_rate",
        (false, None, _) => "row_coverage",
        (false, _, Some(_)) => "class_coverage",
        (false, _, None) => "coverage",
    };
    let hits = Vec::from_iter(misses.iter().map(|&missed| missed == scope.is_bound));
    let observed = hits.iter().filter(|&&hit| hit).count() as f64 / hits.len() as f64;
    let promised = if scope.is_bound { rate } else { 1.0 - rate };
    let mut check = PromiseCheck::new(
        name,
        promised,
        Some(observed),
        share_interval(&hits, groups, 0.95),
    )?;
    let target = scope.target.map(|place| &terms.model.targets[place]);
    check.target = target.and_then(|it| it.name.clone());
    let class = target.zip(scope.class).filter(|_| !scope.is_bound);
    check.class = class.map(|(target, class)| target.classes[class].clone());
    Some(check)
}

impl Rule {
    /// As tables print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Issued => "issued",
            Self::Unadapted => "unadapted",
        }
    }
}

impl fmt::Display for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.alarm {
            f.write_str("ALARM: ")?;
        }
        if self.rule == Rule::Unadapted {
            f.write_str("without adapting, ")?;
        }
        match (&self.check.target, &self.species) {
            (Some(target), Some(species)) => write!(f, "for {target} in {species}, ")?,
            (Some(target), None) => write!(f, "for {target}, ")?,
            (None, _) => {}
        }
        let Some(after) = self.alarm_after else {
            return self.check.fmt(f);
        };
        write!(
            f,
            "{} was missed too often for chance by confirmed result {after}; over all {} it stands at {:.1}%",
            self.check.promise(),
            self.n,
            100.0 * self.check.observed
        )
    }
}
