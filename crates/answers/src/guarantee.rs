//! What a set of thresholds promises, in words.

use std::fmt;

use serde::Serialize;

/// The coverage that prediction sets promise, and on what terms. Displays as one sentence.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Guarantee {
    /// The coverage aimed at, 1 - α.
    pub target: f64,
    /// The coverage that theory gives: the target for split calibration, about 1 - 2α for plain
    /// cross-conformal, and `None` where coverage is only empirical.
    pub proven: Option<f64>,
    /// The confidence with which it holds for this calibration set; `None` if only on average.
    pub confidence: Option<f64>,
    /// Whether it holds within each class.
    pub per_class: bool,
    /// Whether the calibration is cross-conformal.
    pub cross: bool,
    /// Whether it holds for all of a spectrum's tested targets at once.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub joint: bool,
    /// The number of calibration rows.
    pub count: usize,
    /// The number of groups that they form.
    pub groups: usize,
}

/// A share as a percentage, without the digits that rounding leaves behind.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", (share * 1e10).round() / 1e8)
}

/// The clause that says over what a promise is averaged.
pub(crate) fn terms(confidence: Option<f64>) -> String {
    match confidence {
        Some(confidence) => format!(
            "with {} confidence for this calibration set",
            percent(confidence)
        ),
        None => "on average over calibration sets".to_owned(),
    }
}

impl fmt::Display for Guarantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, groups, .. } = *self;
        let target = percent(self.target);
        let (data, new) = if groups < count {
            (
                format!("{count} rows in {groups} groups"),
                "from new groups like those",
            )
        } else {
            (format!("{count} rows taken as independent"), "like those")
        };
        let scope = if self.joint {
            "for all of a spectrum's tested targets at once"
        } else if self.per_class {
            "within each class"
        } else {
            "over all classes together, not within each"
        };
        match (self.cross, self.proven) {
            (false, _) => write!(
                f,
                "Calibrated on {data}, the set holds the true label for at least {target} of \
                 spectra {new}, {scope}, {}.",
                terms(self.confidence)
            ),
            (true, Some(proven)) => write!(
                f,
                "Cross-calibrated on {data}, the set usually holds the true label for about \
                 {target} of spectra {new}, {scope}; what is proven is about {}, {}.",
                percent(proven),
                terms(None)
            ),
            (true, None) => write!(
                f,
                "Cross-calibrated on {data}, the set aims to hold the true label for {target} of \
                 spectra {new}, {scope}; this coverage is empirical, not proven."
            ),
        }
    }
}
