//! The tables that commands write, as CSV and as JSON.

pub(crate) mod answers;
pub(crate) mod audit;
pub(crate) mod contrast;
pub(crate) mod draws;
pub(crate) mod epochs;
mod layout;
pub(crate) mod metrics;
pub(crate) mod peaks;
