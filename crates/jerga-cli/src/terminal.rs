//! Text for people: messages, tables and highlighted posts.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::ops::Range;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use jerga_corpus::{Document, Warnings};
pub(crate) use jerga_corpus::{list, percent};
use jerga_train::Warning;
use unicode_width::UnicodeWidthStr;

use crate::hints;

const COLOURS: [AnsiColor; 6] =
    [AnsiColor::Cyan, AnsiColor::Yellow, AnsiColor::Green, AnsiColor::Magenta, AnsiColor::Blue, AnsiColor::Red];

/// The colour of the `number`th label or source.
pub(crate) fn colour(number: usize) -> Style {
    COLOURS[number % COLOURS.len()].on_default()
}

/// Whether `c` can steer a terminal: a control character, or one that overrides the direction of text.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes each control character but a tab or a line feed as JSON would, so that JSON stays the same value.
///
/// A character must not be split between two writes.
pub(crate) struct Escaping<W>(pub(crate) W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for c in String::from_utf8_lossy(bytes).chars() {
            match c {
                '\t' | '\n' => write!(self.0, "{c}")?,
                _ if is_control(c) => write!(self.0, "\\u{:04x}", u32::from(c))?,
                _ => write!(self.0, "{c}")?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// `text` with its control characters written out, so that a post cannot steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|c| if is_control(c) { safe.extend(c.escape_debug()) } else { safe.push(c) });
    safe
}

/// `text` with every control character but its line breaks written out.
pub fn printable_lines(text: impl Display) -> String {
    text.to_string().lines().map(printable).collect::<Vec<_>>().join("\n")
}

fn message(kind: &str, style: Style, text: impl Display) {
    // A closed standard error must not stop the work.
    let _ = writeln!(anstream::stderr(), "{style}{kind}{style:#}{}", printable_lines(text));
}

pub(crate) fn note(text: impl Display) {
    message("", Style::new(), text);
}

pub(crate) fn warn(text: impl Display) {
    message("warning: ", AnsiColor::Yellow.on_default().bold(), text);
}

pub(crate) fn error(text: impl Display) {
    message("error: ", AnsiColor::Red.on_default().bold(), text);
}

pub(crate) fn warnings(warnings: &Warnings) {
    warnings.iter().for_each(|warning| warn(hints::describe_warning(&Warning::Input(warning.clone()))));
}

/// `42s`, `7m 05s`, `3h 20m`
pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs() {
        0..10 => format!("{:.1}s", time.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Lines up `rows`: the first `left` columns to the left, and the others to the right.
pub(crate) fn table(rows: &[Vec<String>], left: usize) -> String {
    aligned(rows, left..usize::MAX)
}

/// Lines up `rows`: these columns to the `right`, and the others to the left.
pub(crate) fn aligned(rows: &[Vec<String>], right: Range<usize>) -> String {
    let width = |cell: &String| anstream::adapter::strip_str(cell).map(UnicodeWidthStr::width).sum::<usize>();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(width).max().unwrap_or(0).min(60);
    let widths: Vec<usize> = (0..columns).map(widest).collect();
    let line = |row: &Vec<String>| {
        let cell = |(column, cell): (usize, &String)| {
            let padding = " ".repeat(widths[column].saturating_sub(width(cell)));
            if !right.contains(&column) { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
        };
        format!("{}\n", row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

/// The post on one line, each entity as `[Miami LOC]` in the colour of its place among `labels`.
pub(crate) fn highlight(document: &Document, labels: &[&str]) -> String {
    let text = document.text();
    let mut line = String::new();
    let mut end = 0;
    for span in document.spans() {
        let style = colour(labels.iter().position(|&label| label == &**span.label()).unwrap_or(labels.len()));
        let bold = style.bold();
        let before = printable(&text[end..span.range().start]);
        let name = printable(&text[span.range()]);
        let _ = write!(line, "{before}{bold}[{name}{bold:#} {style}{}{bold}]{bold:#}", printable(span.label()));
        end = span.range().end;
    }
    line + &printable(&text[end..]) + "\n"
}
