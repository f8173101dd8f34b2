//! One file for each command.

pub(crate) mod adopt;
pub(crate) mod audit;
pub(crate) mod calibrate;
pub(crate) mod compare;
pub(crate) mod completions;
pub(crate) mod confirm;
pub(crate) mod cv;
pub(crate) mod decompose;
pub(crate) mod demo;
mod demo_panel;
mod demo_week;
pub(crate) mod devices;
pub(crate) mod evaluate;
pub(crate) mod explain;
pub(crate) mod features;
pub(crate) mod import;
pub(crate) mod inspect;
mod inspect_spectra;
pub(crate) mod monitor;
pub(crate) mod predict;
pub(crate) mod train;
