//! Merging the attributions of neighbouring bins.

use std::ops::Range;

use ndarray::{ArrayView1, Axis, s};

use super::{Explanation, mean};

/// How far a peak reaches to either side, as a share of its m/z. At a linear instrument's resolving
/// power of about 500, this takes in the peak's feet and its drift between spectra.
const REACH: f64 = 0.003;

/// Neighbouring features that move the logit the same way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peak {
    /// Its features; only one where their m/z is not known.
    pub columns: Range<usize>,
    /// The feature with the largest attribution.
    pub strongest: usize,
    /// The m/z of that feature, if it is known.
    pub mz: Option<f64>,
    /// The sum of its features' attributions, on average over the members.
    pub attribution: f64,
    /// The standard deviation of that sum across members; `None` for a single network.
    pub spread: Option<f64>,
    /// The share of members whose sum has the same sign; `None` for a single network.
    pub agreement: Option<f64>,
    /// Whether the spectrum is above the baseline here. If not, the evidence is a peak's absence.
    pub is_raised: bool,
}

impl Explanation {
    /// The attributions merged into peaks, the largest effect first. Each feature that has any
    /// effect is in exactly one, so the peaks too sum to the change in the logit.
    pub fn peaks(&self) -> Vec<Peak> {
        let means: Vec<f64> = self
            .attributions
            .columns()
            .into_iter()
            .map(|own| mean(own.iter().copied()))
            .collect();
        let runs = merged(&means, self.mz.as_deref());
        let mut peaks: Vec<Peak> = runs
            .into_iter()
            .map(|(strongest, columns)| self.peak(strongest, columns))
            .collect();
        peaks.sort_by(|a, b| b.attribution.abs().total_cmp(&a.attribution.abs()));
        peaks
    }

    fn peak(&self, strongest: usize, columns: Range<usize>) -> Peak {
        let members = self
            .attributions
            .slice(s![.., columns.clone()])
            .sum_axis(Axis(1));
        let attribution = mean(members.iter().copied());
        let is_ensemble = members.len() > 1;
        Peak {
            columns,
            strongest,
            mz: self.mz.as_ref().map(|mz| mz[strongest]),
            attribution,
            spread: is_ensemble.then(|| members.std(1.0)),
            agreement: is_ensemble
                .then(|| mean(members.iter().map(|own| f64::from(own * attribution > 0.0)))),
            is_raised: self.departures[strongest] > 0.0,
        }
    }
}

/// The first `count` of what [`Explanation::peaks`] gives, from the members' means alone.
pub(super) fn strongest(
    attributions: ArrayView1<f32>,
    departures: ArrayView1<f32>,
    mz: Option<&[f64]>,
    count: usize,
) -> Vec<Peak> {
    let means = Vec::from_iter(attributions.iter().copied().map(f64::from));
    let peak = |(strongest, columns): (usize, Range<usize>)| Peak {
        attribution: means[columns.clone()].iter().sum(),
        columns,
        strongest,
        mz: mz.map(|mz| mz[strongest]),
        spread: None,
        agreement: None,
        is_raised: departures[strongest] > 0.0,
    };
    let mut peaks = Vec::from_iter(merged(&means, mz).into_iter().map(peak));
    peaks.sort_by(|a, b| b.attribution.abs().total_cmp(&a.attribution.abs()));
    peaks.truncate(count);
    peaks.shrink_to_fit();
    peaks
}

/// From the strongest down, each free feature claims its free neighbours of the same sign within
/// reach. Opposite signs stay apart: side by side, they are the mark of a shifted peak.
fn merged(attributions: &[f64], mz: Option<&[f64]>) -> Vec<(usize, Range<usize>)> {
    let mut order: Vec<usize> = (0..attributions.len())
        .filter(|&column| attributions[column] != 0.0)
        .collect();
    order.sort_by(|&a, &b| attributions[b].abs().total_cmp(&attributions[a].abs()));
    let mut is_free = vec![true; attributions.len()];
    let mut runs = Vec::new();
    for strongest in order {
        if !is_free[strongest] {
            continue;
        }
        let joins = |&column: &usize| {
            is_free[column]
                && attributions[column] * attributions[strongest] > 0.0
                && mz.is_some_and(|mz| (mz[column] - mz[strongest]).abs() <= REACH * mz[strongest])
        };
        let below = (0..strongest).rev().take_while(joins).count();
        let above = (strongest + 1..attributions.len())
            .take_while(joins)
            .count();
        let columns = strongest - below..strongest + above + 1;
        is_free[columns.clone()].fill(false);
        runs.push((strongest, columns));
    }
    runs
}
