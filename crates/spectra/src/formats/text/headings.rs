//! What the headings of a text spectrum's columns mean.

/// Headings that mark rows as samples, not points.
#[rustfmt::skip]
const SHEET_NAMES: [&str; 16] = [
    "spot", "well", "scan", "replicate", "id", "sample", "sampleid", "code", "file", "filename",
    "spectrum", "spectrumid", "isolate", "label", "class", "species",
];
const MZ_NAMES: [&str; 4] = ["mz", "mass", "centroidmass", "peakmass"];
const INTENSITY_NAMES: [&str; 6] = [
    "intens",
    "abund",
    "height",
    "counts",
    "absintens",
    "peakheight",
];
/// More headings than this are those of a wide table, or a sentence.
const MOST_HEADINGS: usize = 32;

/// A heading's letters and digits, in lower case. The other functions here take these.
pub(super) fn key(heading: &str) -> String {
    let kept = heading.chars().filter(char::is_ascii_alphanumeric);
    kept.map(|c| c.to_ascii_lowercase()).collect()
}

pub(super) fn is_mz(key: &str) -> bool {
    MZ_NAMES.iter().any(|start| is_named(key, start))
}

pub(super) fn is_intensity(key: &str) -> bool {
    key == "int" || INTENSITY_NAMES.iter().any(|start| is_named(key, start))
}

pub(super) fn names_rows(key: &str) -> bool {
    SHEET_NAMES.contains(&key)
}

/// Whether cells, as they are written, head the columns of a spectrum.
pub(super) fn heads_points<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let keys: Vec<String> = cells.take(MOST_HEADINGS).map(key).collect();
    keys.iter().any(|key| is_mz(key)) && keys.iter().any(|key| is_intensity(key))
}

/// With a digit, a name is that of one feature of a wide table: `mz2001`, `intensity_1`.
fn is_named(key: &str, start: &str) -> bool {
    key.starts_with(start) && !key.contains(|c: char| c.is_ascii_digit())
}
