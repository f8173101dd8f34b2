//! The checks that a spectrum can fail.

use std::fmt;

/// One check that a spectrum fails, with what was `found` and the `limit`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's words explain it")]
pub enum Fault {
    CutRange { found: f64, limit: f64 },
    FewPeaks { found: usize, limit: usize },
    Noisy { found: f64, limit: f64 },
    NoHeavyPeaks { found: f64, limit: f64 },
    Shifted { found: f64, limit: f64 },
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutRange { found, limit } => write!(
                f,
                "only {:.0}% of the mass range (limit {:.0}%)",
                (100.0 * found).floor(),
                100.0 * limit
            ),
            Self::FewPeaks { found, limit } => write!(f, "too few peaks ({found}, limit {limit})"),
            Self::Noisy { found, limit } => {
                write!(
                    f,
                    "too noisy (signal to noise {}, limit {limit})",
                    found.floor()
                )
            }
            Self::NoHeavyPeaks { found, limit } => {
                write!(f, "no peak above m/z {} (limit {limit})", found.floor())
            }
            Self::Shifted { found, limit } => {
                write!(f, "masses off by {found:+} ppm (limit {limit})")
            }
        }
    }
}
