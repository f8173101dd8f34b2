//! The sizes that keep time and memory bounded, however large the training data.

/// Values in all classes' directions together. Each costs 4 bytes, and 2 operations a spectrum.
const DIRECTION_VALUES: usize = 1_000_000;
/// Folding to d columns blurs a correlation by about 1 / √d.
const MOST_COLUMNS: usize = 2048;
const FEWEST_COLUMNS: usize = 256;

/// Held-out spectra in the scale; its smallest p-value is then 1 / 4001.
pub(crate) const HELD_OUT_ROWS: usize = 4000;
/// Spectra whose shapes are held at once, and scored by one matrix product.
pub(crate) const BLOCK_ROWS: usize = 64;

/// The number of columns that the features are folded to. Both sizes are at least 1.
pub(crate) fn columns(width: usize, classes: usize) -> usize {
    (DIRECTION_VALUES / classes)
        .clamp(FEWEST_COLUMNS, MOST_COLUMNS)
        .min(width)
}
