//! Column files, CSV and TSV: tables with a row a token or a row a post.

pub(super) mod cells;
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
use super::{Context, Format, Labels, Options, Source};
use crate::echo::{Echo, Role};
use crate::{Concern, Error};

/// Adds a line to `echo`, if lines are being kept.
fn remember(echo: &mut Option<Echo>, role: Role, line: &str) {
    if let Some(echo) = echo {
        echo.lines.push((role, line.to_owned()));
    }
}

/// The lines kept since the last call.
fn recall(echo: &mut Option<Echo>) -> Option<Echo> {
    echo.as_mut().map(|echo| Echo { lines: std::mem::take(&mut echo.lines), ..*echo })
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
pub(super) fn has_header(head: &str, options: &Options) -> bool {
    let (dialect, header) = header::recognise(head, Format::Tsv, options);
    dialect == Dialect::Quoted('\t') && header.is_some_and(|header| header.tokens().is_some())
}

pub(super) fn open(mut text: Text, format: Format, context: &mut Context) -> Result<Box<dyn Source>, Error> {
    let options = &context.options;
    // A stream of columns is tagged as it comes, so its head cannot be waited for.
    let head = if format == Format::Conll && options.labels == Labels::Ignored && text.is_stream() {
        String::new()
    } else {
        text.head()?
    };
    let (dialect, header) = header::recognise(&head, format, options);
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
    let mut echo = options.echo.then_some(Echo { lines: Vec::new(), separator, quoted, posts });
    while let Some(row) = if text.line <= last { dialect.row(&mut text)? } else { None } {
        if row.line < last && !row.is_blank() {
            context.warnings.add(Concern::Title, "passed over", context.file.at(row.line));
        }
        remember(&mut echo, if row.line == last { Role::Header } else { Role::Other }, &row.text);
    }
    Ok(if posts {
        Box::new(posts::Posts::new(text, separator, header, &sample, echo, context)?)
    } else {
        Box::new(tokens::Tokens::new(text, dialect, header, echo, context)?)
    })
}
