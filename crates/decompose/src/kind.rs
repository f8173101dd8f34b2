//! What a member's numbers are.

use ferulic_statistics::softmax;
use serde::Serialize;

/// How far from 1 the sum of rounded probabilities may be. The excess lets 0.33 × 3 pass.
const SUM_TOLERANCE: f64 = 0.01 + 1e-6;
/// How far single precision can carry a score outside 0 to 1.
const ROUNDING: f64 = 1e-6;

/// What a member holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Probabilities whose sum is within 0.01 of 1.
    Probabilities,
    /// An independent score from 0 to 1 for each label, as from CellTypist. They are divided by
    /// their sum, which is reported.
    OneVsRest,
    /// Logits or log-probabilities, which go through a softmax.
    Logits,
    /// One label for each sample, as from SingleR. It counts in the vote only.
    Labels,
}

/// What is wrong with a member's row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Fault {
    /// A value is missing, infinite or text.
    Missing,
    /// Every score is 0.
    AllZero,
    /// A score is below 0 or above 1.
    OutOfRange,
    /// The probabilities do not sum to 1.
    WrongSum,
}

impl Kind {
    /// Checks one row, and leaves scores in it that only need dividing by the sum returned.
    pub(crate) fn prepare(self, row: &mut [f64]) -> Result<f64, Fault> {
        if self == Self::Logits {
            softmax(row);
        }
        let sum: f64 = row.iter().sum();
        if !sum.is_finite() {
            return Err(Fault::Missing);
        }
        let highest = if self == Self::OneVsRest {
            1.0 + ROUNDING
        } else {
            1.0 + SUM_TOLERANCE
        };
        if !row
            .iter()
            .all(|score| (-ROUNDING..=highest).contains(score))
        {
            return Err(Fault::OutOfRange);
        }
        row.iter_mut().for_each(|score| *score = score.max(0.0));
        match row.iter().sum() {
            0.0 => Err(Fault::AllZero),
            sum if self == Self::Probabilities && !is_one(sum) => Err(Fault::WrongSum),
            sum => Ok(sum),
        }
    }
}

pub(crate) fn is_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= SUM_TOLERANCE
}
