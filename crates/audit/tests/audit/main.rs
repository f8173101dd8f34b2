//! What an audit finds, and what it leaves alone.

mod batches;
mod labels;
mod public_data;
mod simulated;
mod sizes;
mod spectra;
