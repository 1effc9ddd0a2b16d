//! Column files, CSV and TSV: tables with a row a token or a row a post.

mod cells;
mod header;
mod layout;
mod posts;
mod tokens;

use self::cells::Dialect;
use self::header::{Header, TAG_NAMES, TOKEN_NAMES};
pub(crate) use self::tokens::is_document_marker;
use super::json::TEXT_FIELDS;
use super::text::Text;
use super::{Context, Format, Labels, Source};
use crate::echo::{Echo, Role};
use crate::{Concern, Error, Tag};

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

/// Whether a row is a whole post. A column called `text` may hold tokens, if tags stand beside it.
fn holds_posts(head: &str, dialect: Dialect, header: &Header) -> bool {
    let rows: Vec<_> =
        head.lines().skip(header.line).take(200).map(|line| dialect.split(line)).filter(|row| row.len() > 1).collect();
    let is_tag = |cell: &String| Tag::is_evident(cell.trim());
    let has_tags = |column| 2 * rows.iter().filter(|row| row.get(column).is_some_and(is_tag)).count() > rows.len();
    let tagged = TAG_NAMES.iter().filter_map(|name| header.find(&[name])).any(has_tags);
    header.find(&TOKEN_NAMES).is_none() && header.find(&TEXT_FIELDS).is_some() && !tagged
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
    let posts = options.field.is_some()
        || options.token_column.is_none() && header.as_ref().is_some_and(|header| holds_posts(&head, dialect, header));
    if header.is_none()
        && !posts
        && format == Format::Csv
        && options.labels != Labels::Required
        && options.token_column.is_none()
    {
        let has_tags = head.lines().any(|line| header::has_tag(&dialect.split(line)));
        if let Some(first) = head.lines().find(|line| !has_tags && !line.trim().is_empty()) {
            let error = context
                .file
                .at(1)
                .error(format!("no column is called text or token; the first row is {}", crate::quote(first)));
            return Err(error
                .hint("name the column of posts with --field, or that of tokens with --token-column")
                .fatal());
        }
    }
    let (separator, quoted) = match dialect {
        Dialect::Quoted(separator) => (separator, true),
        Dialect::Columns => ('\t', false),
    };
    let mut echo = options.echo.then_some(Echo { lines: Vec::new(), separator, quoted, posts });
    let last = header.as_ref().map_or(0, |header| header.line);
    while let Some(row) = if text.line <= last { dialect.row(&mut text)? } else { None } {
        if row.line < last && !row.is_blank() {
            context.warnings.add(Concern::Title, "passed over", context.file.at(row.line));
        }
        remember(&mut echo, if row.line == last { Role::Header } else { Role::Other }, &row.text);
    }
    Ok(if posts {
        Box::new(posts::Posts::new(text, separator, header, echo, context)?)
    } else {
        Box::new(tokens::Tokens::new(text, dialect, header, echo, context)?)
    })
}
