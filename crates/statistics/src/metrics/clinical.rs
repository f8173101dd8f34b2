//! The metrics of susceptibility testing.

use super::interval::Estimate;
use super::row::{Row, share};
use super::scored::Scored;
use crate::decision::Decision::{self, Intermediate, Refer, Resistant, Susceptible};

/// Each clinical metric that applies, by name.
pub(super) fn estimates(scored: &Scored, rows: &[Row]) -> Vec<(&'static str, Option<Estimate>)> {
    let Some(resistant) = scored.positive else {
        return Vec::new();
    };
    let category = |class: usize| match class {
        _ if class == resistant => Resistant,
        _ if Some(class) == scored.intermediate => Intermediate,
        _ => Susceptible,
    };
    let truth = |row: &Row| category(row.label);
    let predicted = |row: &Row| category(row.prediction);
    let call = |row: &Row| scored.decisions.map_or(predicted(row), |d| d[row.place]);

    let truly = |kind: Decision| rows.iter().filter(move |row| truth(row) == kind);
    let predicted_as = |kind: Decision| rows.iter().filter(move |row| predicted(row) == kind);
    let is_right = |row: &Row| predicted(row) == truth(row);
    let is_called = |row: &&Row| call(row) != Refer;
    let called = |kind: Decision| move |row: &Row| call(row) == kind;
    let mut estimates = vec![
        ("sensitivity", share(truly(Resistant), is_right)),
        ("specificity", share(truly(Susceptible), is_right)),
        ("ppv", share(predicted_as(Resistant), is_right)),
        ("npv", share(predicted_as(Susceptible), is_right)),
        (
            "categorical_agreement",
            share(rows.iter().filter(is_called), |row| call(row) == truth(row)),
        ),
        (
            "very_major_error_rate",
            share(truly(Resistant), called(Susceptible)),
        ),
        (
            "major_error_rate",
            share(truly(Susceptible), called(Resistant)),
        ),
    ];
    if scored.decisions.is_some() {
        estimates.extend([
            ("referral_rate", share(rows, called(Refer))),
            (
                "very_major_among_called",
                share(truly(Resistant).filter(is_called), called(Susceptible)),
            ),
            (
                "major_among_called",
                share(truly(Susceptible).filter(is_called), called(Resistant)),
            ),
        ]);
    }
    if scored.intermediate.is_some() || rows.iter().any(called(Intermediate)) {
        let is_minor = |row: &Row| {
            is_called(&row) && (call(row) == Intermediate) != (truth(row) == Intermediate)
        };
        estimates.push(("minor_error_rate", share(rows, is_minor)));
    }
    estimates
}
