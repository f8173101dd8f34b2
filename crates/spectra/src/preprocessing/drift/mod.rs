//! Measuring m/z drift against peaks that recur among spectra.
//!
//! Drift grows with mass, so positions here are logarithms of m/z, and offsets relative errors.

mod landmarks;
mod nearness;
pub(super) mod reference;
mod settings;
mod warp;

pub(super) use landmarks::landmarks;
pub(super) use settings::AlignmentSettings;
pub(super) use warp::Warp;
