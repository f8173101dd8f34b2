//! Calibrated neural classifiers for MALDI-TOF mass spectra.
