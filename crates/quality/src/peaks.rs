//! The peaks in one row of features.

use std::ops::Range;

use ferulic_spectra::{FeatureSpace, SpectrumKind};
use ndarray::ArrayView1;

use crate::fence::rounded;

/// The strongest peaks that are kept of a spectrum, or of a class.
pub(crate) const MOST_KEPT: usize = 100;
/// A peak is the highest point within this share of its m/z.
const ISOLATION: f64 = 0.0015;
/// And this many median absolute deviations above the median of its stretch.
const PROMINENCE: f32 = 8.0;
/// And this share of the tallest, so that rounding in a spectrum without noise makes no peaks.
const LEAST_HEIGHT: f32 = 0.002;
/// Within this share of its m/z, nothing exceeds it by this multiple of its height. Smoothing
/// leaves such ripples at the foot of a tall peak.
const SHADOW: f64 = 0.008;
const TOWERING: f32 = 6.0;
/// The bins over which noise is taken as even, and the step between those that are sampled.
const STRETCH: usize = 256;
const STRIDE: usize = 3;
/// One stray peak of noise would hardly change a count, but would be the highest m/z. So that takes
/// this many deviations.
const CLEAR: f32 = 11.0;
/// Signal to noise is the mean over so many of the clearest peaks.
const CLEAREST: usize = 10;
/// So many evenly spaced columns are bins, and not a table of peaks.
const FEWEST_BINS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Peak {
    pub mz: f32,
    pub height: f32,
}

/// What one spectrum shows by itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Measured {
    /// By rising m/z.
    pub strongest: Vec<Peak>,
    pub count: usize,
    pub highest_mz: Option<f64>,
    pub range_covered: f64,
    /// A peak list has none.
    pub signal_to_noise: Option<f64>,
}

/// What the columns of features stand for.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    mz: Vec<f64>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Even bins of a trace, with its noise.
    Profile,
    /// Even bins that are zero but for a list's peaks.
    PeakList,
    /// One column for each peak.
    Table,
}

/// The level and scatter of the noise in one stretch.
#[derive(Clone, Copy, Default)]
struct Noise {
    level: f32,
    scatter: f32,
}

impl Axis {
    /// `None` unless a recipe made the features. What was done to any others is unknown.
    pub fn of_recipe(space: &FeatureSpace) -> Option<Self> {
        space.preprocessing().and_then(|_| Self::of(space))
    }

    /// `None` if the features have no m/z.
    pub fn of(space: &FeatureSpace) -> Option<Self> {
        let mz = space.mz()?;
        let step = (mz.last()? - mz[0]) / (mz.len() - 1) as f64;
        let is_even = |pair: &[f64]| (pair[1] - pair[0] - step).abs() < 0.5 * step;
        let form = match space.preprocessing().map(|own| own.kind) {
            Some(SpectrumKind::Peaks) => Form::PeakList,
            Some(_) => Form::Profile,
            None if mz.len() >= FEWEST_BINS && mz.windows(2).all(is_even) => Form::Profile,
            None => Form::Table,
        };
        Some(Self { mz, form })
    }

    /// The width of a bin, in Da.
    pub fn step(&self) -> f64 {
        self.mz.get(1).map_or(1.0, |second| second - self.mz[0])
    }

    /// # Panics
    /// If the row is not as wide as the axis.
    pub fn measure(&self, features: ArrayView1<f32>) -> Measured {
        assert_eq!(features.len(), self.mz.len(), "the number of features");
        let features = features.as_standard_layout();
        let values = features.as_slice().expect("the layout is standard");
        let Some(span) = span(values) else {
            return Measured::default();
        };
        let (mz, values) = (&self.mz[span.clone()], &values[span]);
        let (mut peaks, mut clarity) = match self.form {
            Form::Table => (columns(mz, values), Vec::new()),
            _ => self.summits(mz, values),
        };
        let (count, highest_mz) = match self.form {
            Form::Profile => {
                let clear = clarity.iter().rposition(|&it| it >= CLEAR);
                let last = clear.map(|at| &peaks[at]).or(peaks.last());
                (peaks.len(), last.map(|last| f64::from(last.mz)))
            }
            _ => (
                values.iter().filter(|&&value| value > 0.0).count(),
                mz.last().copied(),
            ),
        };
        keep_strongest(&mut peaks, MOST_KEPT);
        clarity.sort_unstable_by(|a, b| b.total_cmp(a));
        clarity.truncate(CLEAREST);
        Measured {
            strongest: peaks,
            count,
            highest_mz: highest_mz.map(|mz| rounded(mz, 1)),
            range_covered: rounded(values.len() as f64 / self.mz.len() as f64, 3),
            signal_to_noise: (!clarity.is_empty())
                .then(|| f64::from(clarity.iter().sum::<f32>()) / clarity.len() as f64),
        }
    }

    /// The strongest peaks of a mean spectrum or, if none stands out, its highest columns.
    pub fn outline(&self, mean: &[f32]) -> Vec<Peak> {
        let mut peaks = self.measure(mean.into()).strongest;
        if peaks.is_empty() {
            peaks = columns(&self.mz, mean);
            keep_strongest(&mut peaks, MOST_KEPT);
        }
        peaks
    }

    /// The peaks in even bins, and for a profile each one's height over the scatter of the noise.
    fn summits(&self, mz: &[f64], values: &[f32]) -> (Vec<Peak>, Vec<f32>) {
        // A bin sums two points here and three there, which would split a peak.
        let smooth = smoothed(values);
        let (mut peaks, mut clarity) = (Vec::new(), Vec::new());
        for (stretch, noise) in Noise::along(&smooth, self.form) {
            let threshold = noise.level + PROMINENCE * noise.scatter;
            for at in stretch.filter(|&at| smooth[at] > threshold) {
                let (own, height) = (smooth[at], smooth[at] - noise.level);
                let beside = |share: f64| {
                    let reach = (share * mz[at] / self.step()) as usize + 1;
                    let after = smooth[at + 1..].iter().take(reach);
                    (smooth[..at].iter().rev().take(reach), after)
                };
                let (mut before, mut after) = beside(ISOLATION);
                if !(before.all(|&it| it < own) && after.all(|&it| it <= own)) {
                    continue;
                }
                let ((before, after), towering) = (beside(SHADOW), own + TOWERING * height);
                if self.form == Form::Profile && before.chain(after).any(|&it| it > towering) {
                    continue;
                }
                let mz = centroid(mz, &smooth, at, noise.level + height / 3.0) as f32;
                peaks.push(Peak { mz, height });
                clarity.extend((self.form == Form::Profile).then(|| height / noise.scatter));
            }
        }
        (peaks, clarity)
    }
}

impl Noise {
    /// Even stretches of `values`, each with its noise. A peak list has none.
    fn along(values: &[f32], form: Form) -> Vec<(Range<usize>, Self)> {
        if form != Form::Profile {
            return vec![(0..values.len(), Self::default())];
        }
        let count = values.len().div_ceil(STRETCH);
        let stretch = |at: usize| at * values.len() / count..(at + 1) * values.len() / count;
        let each = Vec::from_iter((0..count).map(|at| Self::of(&values[stretch(at)])));
        let least = LEAST_HEIGHT * tallest(values) / PROMINENCE;
        // A stretch that is quiet by chance would turn its noise into peaks.
        let steadied = |(at, own): (usize, &Self)| {
            let near = &each[at.saturating_sub(1)..count.min(at + 2)];
            let mean = near.iter().map(|it| it.scatter).sum::<f32>() / near.len() as f32;
            let scatter = own.scatter.max(mean).max(least);
            (stretch(at), Self { scatter, ..*own })
        };
        each.iter().enumerate().map(steadied).collect()
    }

    fn of(stretch: &[f32]) -> Self {
        let mut sample = Vec::from_iter(stretch.iter().step_by(STRIDE).copied());
        let middle = sample.len() / 2;
        // Values that are not negative order as their bits do, which is far quicker.
        let median = |values: &mut [f32]| {
            *(values.select_nth_unstable_by_key(middle, |it| it.to_bits() as i32)).1
        };
        let level = median(&mut sample);
        sample.iter_mut().for_each(|it| *it = (*it - level).abs());
        // Where a weak spot gave single ions, most bins are equal, and their median deviation is 0.
        let scatter = match median(&mut sample) {
            0.0 => sample.iter().sum::<f32>() / sample.len() as f32,
            deviation => deviation,
        };
        Self { level, scatter }
    }
}

/// From the first value that is not zero to the last.
pub(crate) fn span(values: &[f32]) -> Option<Range<usize>> {
    let has_signal = |&value: &f32| value != 0.0;
    Some(values.iter().position(has_signal)?..values.iter().rposition(has_signal)? + 1)
}

/// Keeps the `most` highest of peaks that rise in m/z.
pub(crate) fn keep_strongest(peaks: &mut Vec<Peak>, most: usize) {
    if peaks.len() > most {
        peaks.sort_by(|a, b| b.height.total_cmp(&a.height));
        peaks.truncate(most);
        peaks.sort_by(|a, b| a.mz.total_cmp(&b.mz));
    }
    peaks.shrink_to_fit();
}

fn columns(mz: &[f64], values: &[f32]) -> Vec<Peak> {
    let present = mz.iter().zip(values).filter(|(_, height)| **height > 0.0);
    Vec::from_iter(present.map(|(&mz, &height)| Peak {
        mz: mz as f32,
        height,
    }))
}

fn smoothed(values: &[f32]) -> Vec<f32> {
    let padded = [&[0.0], values, &[0.0]].concat();
    let mean = |[left, own, right]: &[f32; 3]| 0.25 * left + 0.5 * own + 0.25 * right;
    padded.array_windows().map(mean).collect()
}

fn tallest(values: &[f32]) -> f32 {
    // In eight lanes, so that no comparison waits for the last.
    let (runs, rest) = values.as_chunks::<8>();
    let higher = |a: f32, b: f32| if b > a { b } else { a };
    let lanes = runs.iter().fold([0.0; 8], |lanes, run| {
        std::array::from_fn(|lane| higher(lanes[lane], run[lane]))
    });
    lanes.iter().chain(rest).copied().fold(0.0, higher)
}

/// The centre of mass of a peak above `level`, which is far finer than a bin.
fn centroid(mz: &[f64], values: &[f32], summit: usize, level: f32) -> f64 {
    // A dip does not end it, since bins of unequal points make dips in any broad peak.
    let is_within = |at: &usize| values[*at] > level && values[*at] <= values[summit];
    let before = (0..summit).rev().take_while(is_within);
    let after = (summit + 1..mz.len()).take_while(is_within);
    let (moment, mass) = (before.chain([summit]).chain(after)).fold((0.0, 0.0), |sums, at| {
        let height = f64::from(values[at]) - f64::from(level);
        (sums.0 + height * mz[at], sums.1 + height)
    });
    if mass > 0.0 {
        moment / mass
    } else {
        mz[summit]
    }
}
