//! What the rows of one isolate say of each other.

use std::collections::BTreeMap;

use super::action::Action;
use super::rows::Row;

/// Tells a row that has no answer where its isolate has one, and marks rows that may each be reported
/// but disagree. Returns the names of the isolates that have those.
pub(super) fn compare(rows: &mut [Row]) -> Vec<String> {
    let mut isolates = BTreeMap::<_, Vec<&mut Row>>::new();
    for row in rows {
        // Without a laboratory number, only the same spot of the same plate is surely the same isolate.
        let key = match (&row.sample, &row.run, &row.spots[..]) {
            (Some(sample), ..) => (sample.clone(), None),
            (None, Some(run), &[spot]) => (run.clone(), Some(spot)),
            _ => continue,
        };
        isolates.entry(key).or_default().push(row);
    }
    let mut conflicts = Vec::new();
    for ((name, spot), mut rows) in isolates {
        if disagree(&rows) {
            conflicts.push(spot.map_or(name, |spot| format!("spot {spot}")));
            rows.retain(|row| row.is_settled.contains(&true));
            for row in rows {
                row.advice.details.push("⚠ Replicates disagree".into());
            }
        } else if let Some(good) = rows.iter().find(|row| row.action == Action::Report) {
            let (run, spot) = (good.run.clone(), good.spots.first().copied());
            for row in rows.iter_mut().filter(|row| row.action != Action::Report) {
                let spot = spot.filter(|spot| row.run == run && !row.spots.contains(spot));
                let place = spot.map_or("A replicate".into(), |spot| format!("Replicate {spot}"));
                row.advice.details.push(format!("{place} has an answer"));
            }
        }
    }
    conflicts
}

fn disagree(rows: &[&mut Row]) -> bool {
    (0..rows[0].answers.len()).any(|target| {
        let settled = rows.iter().filter(|row| row.is_settled[target]);
        let mut answers = settled.map(|row| &row.answers[target].text);
        let first = answers.next();
        answers.any(|other| Some(other) != first)
    })
}
