//! Splits lines into cells.
//!
//! Quotes are read here and not by the `csv` crate, which passes over a stray quote in silence
//! and so can swallow the rest of a file. In a table of tokens, `"` is often just a token.

use crate::read::text::{Line, Text, is_blank, lone_carriage_return};
use crate::{Error, count, quote};

/// The most cells in a row.
pub(crate) const MAX_CELLS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    /// Tabs, or else runs of spaces. Quotes mean nothing.
    Columns,
    /// One separator, and cells that may be quoted.
    Quoted(char),
}

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) line: usize,
    /// As written.
    pub(crate) text: String,
    pub(crate) cells: Vec<String>,
}

impl Row {
    pub(crate) fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| is_blank(cell))
    }

    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim_ascii())
    }
}

enum Fault {
    /// A quoted cell is still open at the end of the text.
    Open,
    /// Something follows a quoted cell's closing quote.
    Stray,
}

/// The cell that starts `rest`, and what follows it.
fn quoted_cell(rest: &str, separator: char) -> Result<(String, &str), Fault> {
    let mut inside = &rest[1..];
    let mut cell = String::new();
    loop {
        let (part, after) = inside.split_once('"').ok_or(Fault::Open)?;
        cell.push_str(part);
        match after.strip_prefix('"') {
            Some(more) => {
                cell.push('"');
                inside = more;
            }
            None => {
                let after = after.trim_start_matches(' ');
                return if after.is_empty() || after.starts_with(separator) {
                    Ok((cell, after))
                } else {
                    Err(Fault::Stray)
                };
            }
        }
    }
}

/// With `lenient`, a cell that is not properly quoted is taken as it stands.
fn split_quoted(mut rest: &str, separator: char, lenient: bool) -> Result<Vec<String>, Fault> {
    let mut cells = Vec::new();
    while cells.len() <= MAX_CELLS {
        let (cell, after) = match rest.starts_with('"').then(|| quoted_cell(rest, separator)) {
            Some(Ok(found)) => found,
            Some(Err(fault)) if !lenient => return Err(fault),
            _ => {
                let (cell, after) = rest.split_at(rest.find(separator).unwrap_or(rest.len()));
                // Spaces at the end of a line are not the last cell's.
                (if after.is_empty() { cell.trim_end_matches(' ') } else { cell }.to_owned(), after)
            }
        };
        cells.push(cell);
        let Some(next) = after.strip_prefix(separator) else { break };
        rest = next;
    }
    Ok(cells)
}

impl Dialect {
    pub(crate) fn separator(self) -> char {
        match self {
            Self::Quoted(separator) => separator,
            Self::Columns => '\t',
        }
    }

    /// The cells of one line, each taken as it stands if it is not properly quoted.
    pub(crate) fn split(self, line: &str) -> Vec<String> {
        match self {
            Self::Quoted(separator) => split_quoted(line, separator, true).unwrap_or_default(),
            Self::Columns if line.trim_ascii_end().contains('\t') => {
                line.trim_ascii_end().split('\t').take(MAX_CELLS + 1).map(|cell| cell.trim_ascii().to_owned()).collect()
            }
            Self::Columns => line.split_ascii_whitespace().take(MAX_CELLS + 1).map(str::to_owned).collect(),
        }
    }

    pub(crate) fn row_of(self, line: usize, text: String) -> Row {
        Row { line, cells: self.split(&text), text }
    }

    /// The next row, from one line.
    pub(crate) fn row(self, text: &mut Text) -> Result<Option<Row>, Error> {
        let Some(Line { number, text: line, .. }) = text.next_line()? else { return Ok(None) };
        if line.trim_ascii_end().contains('\r') {
            return Err(lone_carriage_return(&text.file.at(number)));
        }
        checked(self.row_of(number, line), text).map(Some)
    }
}

fn checked(row: Row, text: &Text) -> Result<Row, Error> {
    if row.cells.len() > MAX_CELLS {
        return Err(text.file.at(row.line).error(format!("this row has more than the limit of {MAX_CELLS} columns")));
    }
    Ok(row)
}

/// The next row of a table of tokens `width` cells wide. A quote that is left open is a token, unless its line is
/// too short to be a row: then the cell holds a line break.
pub(crate) fn token_row(text: &mut Text, dialect: Dialect, width: usize) -> Result<Option<Row>, Error> {
    let Some(line) = text.next_line()? else { return Ok(None) };
    let goes_on = dialect != Dialect::Columns
        && line.text.contains('"')
        && !line.text.starts_with("# ")
        && matches!(split_quoted(&line.text, dialect.separator(), false), Err(Fault::Open))
        && dialect.split(&line.text).len() < width;
    text.held = Some(line);
    if !goes_on {
        return dialect.row(text);
    }
    match long_row(text, dialect.separator(), width)? {
        Some(row) if row.cells.len() != width => {
            let message =
                format!("expected {}, found a quote that is left open: {}", count(width, "column"), quote(&row.text));
            Err(text.file.at(row.line).error(message).hint("put the cell in quotes, and double each quote inside it"))
        }
        row => Ok(row),
    }
}

/// The next row of a table of posts `width` cells wide, in which a quoted cell may run over several lines.
pub(crate) fn long_row(text: &mut Text, separator: char, width: usize) -> Result<Option<Row>, Error> {
    let Some(Line { number, text: mut written, mut ending }) = text.next_line()? else { return Ok(None) };
    let place = text.file.at(number);
    // Tab-separated files are mostly written with no quoting at all. A quote that is left open is
    // then only text, if this line and the next are whole rows.
    if separator == '\t'
        && let Err(fault) = split_quoted(&written, separator, false)
    {
        let is_whole = |line: &str| width > 1 && line.split('\t').count() == width;
        text.held = if matches!(fault, Fault::Open) { text.next_line()? } else { None };
        if matches!(fault, Fault::Stray)
            || is_whole(&written) && text.held.as_ref().is_none_or(|next| is_whole(&next.text))
        {
            return checked(Dialect::Quoted(separator).row_of(number, written), text).map(Some);
        }
    }
    loop {
        let hint = "put the cell in quotes, and double each quote inside it";
        match split_quoted(&written, separator, false) {
            Ok(cells) => return checked(Row { line: number, text: written, cells }, text).map(Some),

            Err(Fault::Stray) => {
                return Err(place
                    .error(format!("a quoted cell goes on after its closing quote: {}", quote(&written)))
                    .hint(hint));
            }
            Err(Fault::Open) => {}
        }
        // Only a line with a quote that is not doubled can close the cell.
        loop {
            let unclosed = || {
                place
                    .error("a quote that opens here is not closed by the end of the file, or within 64 MiB")
                    .hint(hint)
                    .fatal()
            };
            let line =
                text.next_line()?.filter(|_| written.len() < crate::read::text::MAX_RECORD).ok_or_else(unclosed)?;
            written.extend([std::mem::replace(&mut ending, line.ending), &line.text]);
            if line.text.replace("\"\"", "").contains('"') {
                break;
            }
        }
    }
}
