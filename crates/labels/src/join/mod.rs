//! Finds the row of a sheet that describes each spectrum.

mod index;
mod key;
mod merge;
mod names;
mod prepare;
mod references;
mod register;
mod report;

pub(crate) use names::loosen;
pub use references::{Occasion, ReferenceRow, ReferenceSheet};
pub(crate) use register::Register;
