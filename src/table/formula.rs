//! The guard on text that a spreadsheet would run as a formula: a leading apostrophe, put on when a cell is written
//! and taken off when it is read.

use std::borrow::Cow;

/// A sign or `@` is harmless without a call, a pipe or a sheet reference, so `-ve` and `@name` stay as they are.
fn would_run(cell: &str) -> bool {
    cell.starts_with('=') || (cell.starts_with(['+', '-', '@']) && cell.contains(['(', '|', '!']))
}

/// The cell as it is safe to write into a CSV file.
pub fn guard(cell: &str) -> Cow<'_, str> {
    if would_run(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// The cell without the apostrophe that [`guard`] gave it. Any other apostrophe stays.
pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| would_run(rest)).unwrap_or(cell)
}
