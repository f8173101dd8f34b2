//! Workbooks with one spectrum a worksheet, such as flexAnalysis's mass lists.

use std::fs::File;
use std::path::Path;

use ferulic_tables::{Record, printable};

use super::text;

/// The name of each worksheet, and its cells as a text spectrum would hold them.
pub(crate) fn read(path: &Path) -> Result<Vec<(String, String)>, String> {
    let file = File::open(path).map_err(|error| error.to_string())?;
    let worksheets = ferulic_tables::worksheets(file, path)
        .map_err(|error| error.to_string())?
        .into_iter();
    Ok(worksheets
        .filter(|(_, rows)| !rows.is_empty())
        .map(|(name, rows)| (name, as_text(&rows)))
        .collect())
}

/// Whether the first worksheet is a spectrum, or most of them are: a summary may come first.
pub(crate) fn holds_spectra(path: &Path) -> bool {
    let worksheets = read(path).unwrap_or_default();
    let are_spectra = worksheets
        .iter()
        .map(|(_, text)| text::recognise(text).is_ok());
    let are_spectra: Vec<bool> = are_spectra.collect();
    let count = are_spectra.iter().filter(|&&is| is).count();
    are_spectra
        .first()
        .is_some_and(|&first| first || 2 * count > are_spectra.len())
}

fn as_text(rows: &[Record]) -> String {
    let line = |row: &Record| row.texts().map(printable).collect::<Vec<_>>().join("\t") + "\n";
    rows.iter().map(line).collect()
}
