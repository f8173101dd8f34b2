//! The one form of message for a setting that is out of range.

use std::fmt;

/// Names the setting and its range when `value` is outside it, or is NaN.
pub(super) fn check_range<T: PartialOrd + fmt::Display>(
    setting: &str,
    value: T,
    low: T,
    high: T,
) -> Result<(), String> {
    if low <= value && value <= high {
        return Ok(());
    }
    Err(format!(
        "{setting} is {value}; set it between {low} and {high}"
    ))
}
