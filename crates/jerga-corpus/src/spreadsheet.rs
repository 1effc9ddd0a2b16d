//! Keeps a spreadsheet from running a cell as a formula, by an apostrophe in front of it.

use std::borrow::Cow;

/// Apostrophes are skipped so that a cell that starts with its own gets another, and reads back.
fn looks_like_formula(cell: &str) -> bool {
    cell.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}

/// `text` as a CSV cell that no spreadsheet will run. Spreadsheets split at `,`, `;` or a tab
/// as their locale says, so any of those calls for quotes.
pub(crate) fn csv_cell(text: &str) -> Cow<'_, str> {
    let text = guard(text);
    let needs_quotes = text.contains(['"', ',', ';', '\t', '\r', '\n']) || text.ends_with(' ');
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")).into() } else { text }
}

fn guard(cell: &str) -> Cow<'_, str> {
    if looks_like_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

/// What a guarded cell stands for.
pub(crate) fn unguard(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|cell| looks_like_formula(cell))
}
