//! MICs and zone diameters as S, I and R, by the user's own table.

mod interpreter;
mod measurement;
mod table;

pub(crate) use interpreter::{Interpreter, METHOD_COLUMN};
pub use table::Breakpoints;
