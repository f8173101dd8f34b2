//! Finds the row of a sheet that describes each spectrum.

mod index;
mod key;
mod names;
mod register;
mod report;

pub(crate) use register::Register;
