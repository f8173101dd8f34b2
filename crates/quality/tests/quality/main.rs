//! The checks on simulated faults, in simulated and in real spectra.

mod batches;
mod faults;
mod public_data;
mod references;
mod simulated;
