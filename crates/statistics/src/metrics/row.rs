//! What the metrics need of each answer.

use super::calibration::Forecast;
use super::interval::{Estimate, Spread};
use super::scored::Scored;
use crate::entropy::argmax;

#[derive(Clone, Copy)]
pub(super) struct Row {
    /// Its place in the input.
    pub place: usize,
    pub group: usize,
    pub label: usize,
    pub prediction: usize,
    /// The likeliest class, and its probability.
    pub top: usize,
    pub confidence: f64,
    pub doubt: f64,
    pub loss: f64,
    /// The loss had the likeliest of the other classes been true.
    pub loss_if_wrong: f64,
    pub brier: f64,
    pub set_size: usize,
    pub covered: bool,
}

impl Row {
    /// Every row, with those of a group adjacent.
    pub fn all(scored: &Scored) -> Vec<Self> {
        let groups = scored.groups.or(scored.samples);
        // Like scikit-learn: a clipped loss, and for two classes the Brier score of one.
        let loss = |p: f64| -p.clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln();
        let row = |(place, (prediction, doubt))| {
            let (label, p) = (scored.labels[place], scored.probabilities.row(place));
            let (mut squares, mut rival) = (0.0, 0.0_f64);
            for (class, &p) in p.indexed_iter() {
                squares += (p - f64::from(class == label)).powi(2);
                rival = if class == label { rival } else { rival.max(p) };
            }
            let set = scored.sets.as_ref().map(|sets| sets.row(place));
            let top = argmax(p);
            Self {
                place,
                group: groups.map_or(place, |groups| groups[place]),
                label,
                prediction,
                top,
                confidence: p[top],
                doubt,
                loss: loss(p[label]),
                loss_if_wrong: loss(rival),
                brier: if p.len() == 2 { squares / 2.0 } else { squares },
                set_size: set.map_or(0, |set| set.iter().filter(|&&kept| kept).count()),
                covered: set.is_some_and(|set| set[label]),
            }
        };
        let answers = scored.predicted().into_iter().zip(scored.doubt());
        let mut rows: Vec<Self> = answers.enumerate().map(row).collect();
        rows.sort_by_key(|row| row.group);
        rows
    }

    pub fn is_right(&self) -> bool {
        self.prediction == self.label
    }

    /// That the likeliest class is the true one.
    pub fn forecast(&self) -> Forecast {
        Forecast {
            group: self.group,
            probability: self.confidence,
            happened: self.top == self.label,
        }
    }
}

/// The share of `rows` that count.
pub(super) fn share<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    counts: impl Fn(&Row) -> bool,
) -> Option<Estimate> {
    Spread::of_share(rows.into_iter().map(|row| (row.group, counts(row)))).map(Spread::estimate)
}

/// The mean of a value from 0 to `ceiling`.
pub(super) fn mean(rows: &[Row], ceiling: f64, value: impl Fn(&Row) -> f64) -> Option<Estimate> {
    let values = rows.iter().map(|row| (row.group, 1.0, value(row)));
    Spread::of_mean(values, ceiling).map(Spread::estimate)
}
