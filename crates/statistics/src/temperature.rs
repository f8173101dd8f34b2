//! Temperature scaling (Guo et al. 2017).

use std::collections::HashMap;

use ndarray::{ArrayView1, ArrayView2};

use crate::check::{check_codes, check_values};
use crate::error::{Error, Result};
use crate::minimise::{bisect, minimise};

const COLDEST: f64 = 0.05;
const HOTTEST: f64 = 50.0;

/// The temperature, from 0.05 to 50, that minimises the NLL of held-out `logits / temperature`.
///
/// On rows that are all classified correctly the NLL falls for ever as the temperature does. So
/// n rows never sharpen the mean top probability beyond (n + 1) / (n + 2), which is all that n
/// successes justify by the rule of succession.
pub fn fit_temperature(logits: ArrayView2<f64>, labels: &[usize]) -> Result<f64> {
    fit_temperature_by_group(logits, labels, &(0..labels.len()).collect::<Vec<_>>())
}

/// As [`fit_temperature`], with every group weighing the same however many rows it has.
pub fn fit_temperature_by_group(
    logits: ArrayView2<f64>,
    labels: &[usize],
    groups: &[usize],
) -> Result<f64> {
    if groups.len() != labels.len() {
        return Err(Error::Length {
            what: "groups",
            expected: labels.len(),
            found: groups.len(),
        });
    }
    let mut sizes = HashMap::<usize, f64>::new();
    groups
        .iter()
        .for_each(|&group| *sizes.entry(group).or_default() += 1.0);
    let weights: Vec<f64> = groups.iter().map(|group| sizes[group].recip()).collect();
    check_codes("labels", labels, logits)?;
    check_values("a logit", "finite", logits.iter().copied(), f64::is_finite)?;
    let mut shifted = logits.to_owned();
    for mut row in shifted.rows_mut() {
        row -= row.fold(f64::NEG_INFINITY, |largest, &z| largest.max(z));
    }
    let partition = |row: ArrayView1<f64>, t: f64| row.fold(0.0, |sum, z| sum + (z / t).exp());
    let nll = |log_temperature: f64| {
        let t = log_temperature.exp();
        let rows = shifted.rows().into_iter().zip(labels).zip(&weights);
        rows.map(|((row, &label), weight)| weight * (partition(row, t).ln() - row[label] / t))
            .sum::<f64>()
    };
    let best = minimise(nll, COLDEST.ln(), HOTTEST.ln());
    if nll(best) > nll(0.0) {
        return Ok(1.0);
    }
    let n = labels.len() as f64;
    let justified = |t: f64| {
        let top = shifted
            .rows()
            .into_iter()
            .map(|row| partition(row, t).recip());
        top.sum::<f64>() / n <= (n + 1.0) / (n + 2.0)
    };
    let best = best.exp();
    Ok(if best >= 1.0 || justified(best) {
        best
    } else {
        bisect(justified, best, 1.0)
    })
}
