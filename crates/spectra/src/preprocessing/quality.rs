//! What can be wrong with a spectrum that was read without error.

use std::fmt;

use super::bins::Bins;
use crate::{Spectrum, SpectrumKind};

/// Why a spectrum has no features.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NoSignal {
    /// No intensity is positive, as on a failed spot.
    #[error("it has no intensity above zero")]
    Blank,
    /// Nothing in the recipe's range rises above the baseline.
    #[error("nothing in the recipe's m/z range rises above its baseline")]
    Flat,
    /// No point lies in the recipe's range.
    #[error(
        "it spans m/z {from:.0} to {to:.0}, with no point in the recipe's range; use a recipe that covers it"
    )]
    OutsideRange {
        /// The spectrum's lowest m/z.
        from: f64,
        /// Its highest.
        to: f64,
    },
}

/// A reason to doubt the features of a spectrum.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PreprocessingWarning {
    /// A profile spans less than three quarters of the recipe's range.
    LowCoverage {
        /// The share that it spans.
        share: f64,
    },
    /// Most peaks of a list lie outside the recipe's range.
    MostPeaksTrimmed,
    /// A profile's axis has gaps, which smoothing and baseline windows step over.
    Gaps,
    /// A profile's m/z values were out of order.
    Unsorted,
    /// Too few peaks match the alignment's reference.
    NotAligned,
}

impl fmt::Display for PreprocessingWarning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LowCoverage { share } => write!(
                formatter,
                "it covers only {:.0}% of the recipe's m/z range, and the other bins are zero",
                100.0 * share
            ),
            Self::MostPeaksTrimmed => formatter.write_str("most of its peaks lie outside the recipe's m/z range"),
            Self::Gaps => formatter.write_str(
                "its m/z axis has gaps, as when an export drops zeros, so its features differ from the full spectrum's",
            ),
            Self::Unsorted => formatter.write_str("its m/z values were out of order, and have been sorted"),
            Self::NotAligned => formatter.write_str("too few of its peaks match the reference, so it was not aligned"),
        }
    }
}

/// What the m/z axis alone gives reason to say. `kept` is its part within `bins`, and not empty.
pub(super) fn axis_warnings(
    spectrum: &Spectrum,
    kept: &[f64],
    kind: SpectrumKind,
    bins: &Bins,
) -> Vec<PreprocessingWarning> {
    let warnings = match kind {
        SpectrumKind::Peaks => vec![(
            2 * kept.len() < spectrum.len(),
            PreprocessingWarning::MostPeaksTrimmed,
        )],
        SpectrumKind::Profile => {
            let share = (kept[kept.len() - 1] - kept[0]) / (bins.to - bins.from);
            vec![
                (share < 0.75, PreprocessingWarning::LowCoverage { share }),
                (has_gaps(kept), PreprocessingWarning::Gaps),
                (spectrum.was_shuffled(), PreprocessingWarning::Unsorted),
            ]
        }
    };
    warnings
        .into_iter()
        .filter_map(|(applies, warning)| applies.then_some(warning))
        .collect()
}

/// Whether a step is over four times the mean of the eight before it.
fn has_gaps(mz: &[f64]) -> bool {
    mz.array_windows().fold(false, |found, run: &[f64; 10]| {
        found | (run[9] - run[8] > 0.5 * (run[8] - run[0]))
    })
}
