//! Limits on a raw spectrum's quality, taken from training spectra.
