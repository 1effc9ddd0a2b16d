//! Column files, CSV and TSV: tables with a row a token or a row a post.

pub(crate) mod cells;
mod header;
mod layout;
mod posts;
mod sample;
mod tokens;

use self::cells::Dialect;
use self::header::{Header, TAG_NAMES, TOKEN_NAMES};
use self::sample::{Sample, is_number};
pub(crate) use self::tokens::is_document_marker;
use super::text::Text;
use super::{Context, Labels, Options, PostReader};
use crate::input_lines::{InputLines, Role};
use crate::{Error, WarningKind};

/// What a table is expected to be. Its separator is found from its first lines.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// Tabs or spaces, with no quoting.
    Columns,
    Csv,
    Tsv,
}

/// Adds a line to `input_lines`, if lines are being kept.
fn remember(input_lines: &mut Option<InputLines>, role: Role, line: &str) {
    if let Some(input_lines) = input_lines {
        input_lines.lines.push((role, line.to_owned()));
    }
}

/// The lines kept since the last call.
fn recall(input_lines: &mut Option<InputLines>) -> Option<InputLines> {
    input_lines.as_mut().map(|input_lines| InputLines { lines: std::mem::take(&mut input_lines.lines), ..*input_lines })
}

/// Whether a row is a whole post. A column called `text` holds tokens if tags stand beside it, and
/// one called `words` may only count them.
fn holds_posts(sample: &Sample, header: &Header, options: &Options) -> bool {
    let has_tags =
        |column| sample.has_tags(column) || !options.numbered_tags.is_empty() && sample.mostly(column, is_number);
    let is_tagged = TAG_NAMES.iter().filter_map(|name| header.find(&[name])).any(has_tags);
    let has_tokens = header.find(&TOKEN_NAMES).is_some_and(|column| !sample.mostly(column, is_number));
    header.texts().is_some() && !has_tokens && !is_tagged
}

/// Whether the text that starts with `head` is a table with tabs and a header.
pub(crate) fn has_header(head: &str, options: &Options) -> bool {
    let (dialect, header) = header::recognise(head, Style::Tsv, options);
    dialect == Dialect::Quoted('\t') && header.is_some_and(|header| header.tokens().is_some())
}

pub(crate) fn open(mut text: Text, style: Style, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    let options = &context.options;
    // A stream of columns is tagged as it comes, so its head cannot be waited for.
    let head = if style == Style::Columns && options.labels == Labels::Ignored && text.is_stream() {
        String::new()
    } else {
        text.head()?
    };
    let (dialect, header) = header::recognise(&head, style, options);
    let last = header.as_ref().map_or(0, |header| header.line);
    let rows =
        (1..).zip(head.lines()).skip(last).take(Sample::ROWS).map(|(line, text)| dialect.row_of(line, text.to_owned()));
    let sample = Sample(rows.filter(|row| !row.is_blank()).collect());
    let posts = options.field.is_some()
        || options.token_column.is_none()
            && header.as_ref().is_some_and(|header| holds_posts(&sample, header, options));
    let (separator, quoted) = match dialect {
        Dialect::Quoted(separator) => (separator, true),
        Dialect::Columns => ('\t', false),
    };
    let mut input_lines = options.keep_lines.then_some(InputLines { lines: Vec::new(), separator, quoted, posts });
    while let Some(row) = if text.line <= last { dialect.row(&mut text)? } else { None } {
        if row.line < last && !row.is_blank() {
            context.warnings.add(WarningKind::Title, "passed over", context.file.at(row.line));
        }
        remember(&mut input_lines, if row.line == last { Role::Header } else { Role::Other }, &row.text);
    }
    Ok(if posts {
        Box::new(posts::Posts::new(text, separator, header, &sample, input_lines, context)?)
    } else {
        Box::new(tokens::Tokens::new(text, dialect, header, input_lines, context)?)
    })
}
