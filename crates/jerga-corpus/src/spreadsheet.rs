//! Keeps a spreadsheet from running a cell as a formula, by an apostrophe in front of it.

use std::borrow::Cow;

/// Apostrophes are skipped so that a cell that starts with its own gets another, and reads back.
fn looks_like_formula(cell: &str) -> bool {
    cell.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}

pub(crate) fn guard(cell: &str) -> Cow<'_, str> {
    if looks_like_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// What a guarded cell stands for.
pub(crate) fn unguard(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|cell| looks_like_formula(cell))
}
