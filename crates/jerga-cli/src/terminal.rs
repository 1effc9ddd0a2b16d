//! Text for people: messages, tables and highlighted posts.

use std::fmt::{Display, Write as _};
use std::io::Write as _;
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

/// `text` with its control characters written out, so that a post cannot steer the terminal.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|c| if c.is_control() { safe.extend(c.escape_debug()) } else { safe.push(c) });
    safe
}

fn message(kind: &str, style: Style, text: impl Display) {
    let lines: Vec<String> = text.to_string().lines().map(printable).collect();
    // A closed standard error must not stop the work.
    let _ = writeln!(anstream::stderr(), "{style}{kind}{style:#}{}", lines.join("\n"));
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
    let width = |cell: &String| anstream::adapter::strip_str(cell).map(UnicodeWidthStr::width).sum::<usize>();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(width).max().unwrap_or(0).min(60);
    let widths: Vec<usize> = (0..columns).map(widest).collect();
    let line = |row: &Vec<String>| {
        let cell = |(column, cell): (usize, &String)| {
            let padding = " ".repeat(widths[column].saturating_sub(width(cell)));
            if column < left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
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
        let _ = write!(line, "{before}{bold}[{name}{bold:#} {style}{}{bold}]{bold:#}", span.label());
        end = span.range().end;
    }
    line + &printable(&text[end..]) + "\n"
}
