//! Keeps text from running as a formula when a spreadsheet opens it.

/// Put before a cell, this makes a spreadsheet show the rest as text.
pub(crate) const GUARD: char = '\'';

/// Whether `text` is written with a guard. Text that already looks guarded gets another, so that
/// reading gives back what was written.
pub(crate) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches(|c: char| c == GUARD || c.is_whitespace());
    bare.starts_with(['=', '+', '-', '@']) && !bare.parse().is_ok_and(f64::is_finite)
}

/// The text that a cell stands for: without our guard, or the `="007"` that keeps zeros in Excel.
pub(crate) fn unguard(cell: &str) -> &str {
    match cell.strip_prefix(GUARD) {
        Some(guarded) if needs_guard(guarded) => guarded.trim_start(),
        _ => cell
            .strip_prefix("=\"")
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(cell),
    }
}
