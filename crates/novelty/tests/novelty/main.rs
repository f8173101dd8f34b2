//! The novelty score on simulated spectra and on public data.

mod contract;
mod guarantees;
mod public_data;
mod sharing;
mod site;
mod spectra;
