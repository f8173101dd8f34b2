//! Limits on a raw spectrum's quality, taken from training spectra.

/// Throwaway.
pub fn faults_among(dataset: &ferulic_spectra::Dataset) -> Vec<Option<String>> {
    vec![None; dataset.len()]
}
