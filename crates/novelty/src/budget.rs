//! The sizes that keep time and memory bounded, however large the training data.

/// Values in all classes' directions together. Each costs 4 bytes, and 2 operations a spectrum.
const DIRECTION_VALUES: usize = 1_000_000;
/// Folding to d columns blurs a correlation by about 1 / √d.
const MOST_COLUMNS: usize = 2048;
const FEWEST_COLUMNS: usize = 256;
/// With many classes, columns are given up to keep this many directions for each.
const WANTED_DIRECTIONS: usize = 8;
const MOST_DIRECTIONS: usize = 128;
/// Reference spectra in all classes together.
const REFERENCE_ROWS: usize = 4096;
/// A class costs the square of its reference spectra.
const MOST_CLASS_ROWS: usize = 256;

/// Held-out spectra in the scale; its smallest p-value is then 1 / 4001.
pub(crate) const HELD_OUT_ROWS: usize = 4000;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    /// Columns that the features are folded to.
    pub columns: usize,
    /// The most directions kept for a class.
    pub directions: usize,
    /// The most spectra that a class's directions are learned from.
    pub class_rows: usize,
}

impl Budget {
    /// Both sizes are at least 1.
    pub fn new(width: usize, classes: usize) -> Self {
        let class_values = (DIRECTION_VALUES / classes).max(1);
        let columns = (class_values / WANTED_DIRECTIONS)
            .clamp(FEWEST_COLUMNS, MOST_COLUMNS)
            .min(class_values)
            .min(width);
        Self {
            columns,
            directions: (class_values / columns).min(MOST_DIRECTIONS),
            class_rows: (REFERENCE_ROWS / classes).clamp(WANTED_DIRECTIONS, MOST_CLASS_ROWS),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_class_gets_a_direction_within_the_budget() {
        for width in [1, 268, 1300, 6000, 1_000_000] {
            for classes in [1, 2, 20, 61, 500, 4000, 100_000] {
                let budget = Budget::new(width, classes);
                assert!(budget.directions >= 1 && (1..=width).contains(&budget.columns));
                assert!(classes * budget.directions * budget.columns <= DIRECTION_VALUES);
            }
        }
    }
}
