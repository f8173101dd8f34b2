//! One mass spectrum, and whether it is a profile or a peak list.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Intensities along an m/z axis. All values are finite, and m/z ascends.
#[derive(Clone, Debug, PartialEq)]
pub struct Spectrum {
    mz: Vec<f64>,
    intensity: Vec<f64>,
    shuffled: bool,
}

/// What the points of a spectrum stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SpectrumKind {
    /// The detector's trace, sampled densely.
    Profile,
    /// One point for each peak.
    Peaks,
}

/// Why two arrays are not a spectrum.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SpectrumError {
    /// The arrays differ in length.
    #[error("it has {mz} m/z values but {intensity} intensities; export it again")]
    UnequalLengths {
        /// The number of m/z values.
        mz: usize,
        /// The number of intensities.
        intensity: usize,
    },
    /// There are more than [`Spectrum::MAX_POINTS`] points.
    #[error("it has {0} points, and the limit is {limit}; export a narrower m/z range", limit = Spectrum::MAX_POINTS)]
    TooLong(usize),
    /// A value is not finite, or an m/z is negative.
    #[error(
        "point {point} has m/z {mz} and intensity {intensity}, but both must be finite \
         and m/z cannot be negative; remove that point or export the spectrum again"
    )]
    BadPoint {
        /// The point's place, counted from 1.
        point: usize,
        /// Its m/z.
        mz: f64,
        /// Its intensity.
        intensity: f64,
    },
}

impl Spectrum {
    /// The most points in one spectrum. Instruments record well under a million.
    pub const MAX_POINTS: usize = 10_000_000;

    /// Checks the points and sorts them by m/z. An empty spectrum is valid, and has no signal.
    pub fn new(mz: Vec<f64>, intensity: Vec<f64>) -> Result<Self, SpectrumError> {
        if mz.len() != intensity.len() {
            return Err(SpectrumError::UnequalLengths {
                mz: mz.len(),
                intensity: intensity.len(),
            });
        }
        if mz.len() > Self::MAX_POINTS {
            return Err(SpectrumError::TooLong(mz.len()));
        }
        let is_bad =
            |(&mz, intensity): (&f64, &f64)| (mz < 0.0) | !mz.is_finite() | !intensity.is_finite();
        let points = || mz.iter().zip(&intensity);
        // With no early exit, the first loop is vectorised.
        let any_bad = pulp::Arch::new().dispatch(
            #[inline(always)]
            || points().fold(false, |any, point| any | is_bad(point)),
        );
        if any_bad && let Some(at) = points().position(is_bad) {
            return Err(SpectrumError::BadPoint {
                point: at + 1,
                mz: mz[at],
                intensity: intensity[at],
            });
        }
        if mz.is_sorted() {
            return Ok(Self {
                mz,
                intensity,
                shuffled: false,
            });
        }
        let shuffled = !mz.iter().rev().is_sorted();
        let mut points: Vec<_> = mz.into_iter().zip(intensity).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mz, intensity) = points.into_iter().unzip();
        Ok(Self {
            mz,
            intensity,
            shuffled,
        })
    }

    /// The m/z of each point, in Da, ascending.
    pub fn mz(&self) -> &[f64] {
        &self.mz
    }

    /// The intensity of each point.
    pub fn intensity(&self) -> &[f64] {
        &self.intensity
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.mz.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.mz.is_empty()
    }

    /// Whether any intensity is positive. A failed spot has none.
    pub fn has_signal(&self) -> bool {
        self.intensity.iter().any(|&intensity| intensity > 0.0)
    }

    /// Whether the points came in neither ascending nor descending order.
    pub(crate) fn was_shuffled(&self) -> bool {
        self.shuffled
    }

    /// Judges the kind by the spacing of the points, since files often declare it wrongly.
    ///
    /// A profile is sampled finely and evenly, or more densely than peaks can lie (as when an
    /// export has dropped its zeros).
    pub fn kind(&self) -> SpectrumKind {
        /// Steps are compared in runs, so that rounded m/z values still look even.
        const RUN: usize = 8;
        const PROBES: usize = 256;

        let mz = &self.mz;
        if mz.len() < 4 * RUN {
            return SpectrumKind::Peaks;
        }
        let probes = (RUN..mz.len() - RUN).step_by(mz.len().div_ceil(PROBES));
        let holds_mostly = |test: &dyn Fn(usize) -> bool| {
            5 * probes.clone().filter(|&at| test(at)).count() >= 3 * probes.len()
        };
        let step = |at: usize| mz[at + 1] - mz[at];
        let even = holds_mostly(&|at| {
            let (before, after) = (mz[at] - mz[at - RUN], mz[at + RUN] - mz[at]);
            (before - after).abs() <= 0.15 * before
        });
        let fine = holds_mostly(&|at| step(at) <= (0.002 * mz[at]).max(1.0));
        // Isotope peaks lie 1 Da apart, but no list holds thousands of them.
        let densest_peaks = if mz.len() < 3000 { 0.25 } else { 1.5 };
        if (even && fine) || holds_mostly(&|at| step(at) < densest_peaks) {
            SpectrumKind::Profile
        } else {
            SpectrumKind::Peaks
        }
    }
}

impl fmt::Display for SpectrumKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Profile => "profile",
            Self::Peaks => "peak list",
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn kind_of(mz: impl IntoIterator<Item = f64>) -> SpectrumKind {
        let mz: Vec<f64> = mz.into_iter().collect();
        Spectrum::new(mz.clone(), vec![1.0; mz.len()])
            .unwrap()
            .kind()
    }

    fn flight_axis() -> impl Iterator<Item = f64> {
        (0..20_000).map(|tick| (44.7 + 0.0048 * f64::from(tick)).powi(2))
    }

    #[test]
    fn profiles_are_recognised_when_rounded_coarse_or_without_their_zeros() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        assert_eq!(kind_of(flight_axis()), SpectrumKind::Profile);
        assert_eq!(kind_of(flight_axis().take(100)), SpectrumKind::Profile);
        assert_eq!(
            kind_of(flight_axis().map(f64::round)),
            SpectrumKind::Profile
        );
        assert_eq!(kind_of(flight_axis().step_by(10)), SpectrumKind::Profile);
        assert_eq!(
            kind_of(flight_axis().filter(|_| random.random_bool(0.8))),
            SpectrumKind::Profile
        );
    }

    #[test]
    fn peak_lists_are_recognised_when_long_even_or_isotopic() {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for peaks in [0, 1, 40, 100, 2500] {
            let mz = (0..peaks).map(|_| random.random_range(2000.0..12_000.0));
            assert_eq!(kind_of(mz), SpectrumKind::Peaks, "{peaks} peaks");
        }
        assert_eq!(
            kind_of((0..100).map(|peak| 2000.0 + 150.0 * f64::from(peak))),
            SpectrumKind::Peaks
        );
        let isotopes = (0..150).flat_map(|_| {
            let lightest = random.random_range(800.0..4000.0);
            (0..5).map(move |neutrons| lightest + 1.003 * f64::from(neutrons))
        });
        assert_eq!(kind_of(isotopes), SpectrumKind::Peaks);
    }

    #[test]
    fn points_are_sorted_with_their_intensities() {
        let shuffled = Spectrum::new(vec![2.0, 3.0, 1.0], vec![20.0, 30.0, 10.0]).unwrap();
        assert_eq!(shuffled.mz(), [1.0, 2.0, 3.0]);
        assert_eq!(shuffled.intensity(), [10.0, 20.0, 30.0]);
        assert!(shuffled.was_shuffled());
        assert!(
            !Spectrum::new(vec![2.0, 1.0], vec![0.0; 2])
                .unwrap()
                .was_shuffled()
        );
    }

    #[test]
    fn bad_points_are_named() {
        for (mz, intensity) in [
            (f64::NAN, 1.0),
            (-1.0, 1.0),
            (f64::INFINITY, 1.0),
            (2.0, f64::NAN),
        ] {
            let error = Spectrum::new(vec![1.0, mz], vec![1.0, intensity]).unwrap_err();
            assert!(error.to_string().starts_with("point 2 "), "{error}");
        }
        assert_eq!(
            Spectrum::new(vec![1.0], vec![]),
            Err(SpectrumError::UnequalLengths {
                mz: 1,
                intensity: 0
            })
        );
    }
}
