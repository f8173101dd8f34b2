//! The figures by which a spectrum's quality is judged. `ferulic-quality` measures them.

use serde::Serialize;

/// What is reported of one spectrum, or of a pooled sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Quality {
    /// The peaks above the noise.
    pub peaks: usize,
    /// The m/z of the last that stands well clear of it.
    pub highest_mz: Option<f64>,
    /// The share of the recipe's m/z range from its first signal to its last.
    pub range_covered: f64,
    /// The median shift of its peaks from their reference; `None` if too few match any.
    pub mass_error_ppm: Option<f64>,
    /// From 0 to 1, how like its replicates' peaks its own are; `None` if it was compared with none.
    pub replicate_agreement: Option<f64>,
}

impl Quality {
    /// The names of the figures, as tables print them.
    pub const NAMES: [&str; 5] = [
        "peaks",
        "highest_mz",
        "range_covered",
        "mass_error_ppm",
        "replicate_agreement",
    ];

    /// The figures, in the order of their [names](Self::NAMES).
    pub fn values(&self) -> [Option<f64>; 5] {
        [
            Some(self.peaks as f64),
            self.highest_mz,
            Some(self.range_covered),
            self.mass_error_ppm,
            self.replicate_agreement,
        ]
    }

    /// The middle value of each figure, the lower of an even number; `None` of no spectra.
    pub fn middle(all: &[Self]) -> Option<Self> {
        let [
            peaks,
            highest_mz,
            range,
            mass_error_ppm,
            replicate_agreement,
        ] = std::array::from_fn(|figure| {
            let mut values = Vec::from_iter(all.iter().filter_map(|it| it.values()[figure]));
            values.sort_unstable_by(f64::total_cmp);
            values.get(values.len().checked_sub(1)? / 2).copied()
        });
        Some(Self {
            peaks: peaks? as usize,
            highest_mz,
            range_covered: range?,
            mass_error_ppm,
            replicate_agreement,
        })
    }
}
