//! Column files, CSV, TSV and sheets: tables with a row a token or a row a post.

pub(crate) mod cells;
mod header;
mod layout;
mod posts;
mod rows;
mod sample;
pub(crate) mod sheet;
mod tokens;

use self::cells::{Dialect, Row, long_row};
use self::header::{Header, TAG_NAMES, TOKEN_NAMES};
use self::rows::RowSource;
use self::sample::{Sample, is_number};
pub(crate) use self::tokens::is_document_marker;
use super::text::Text;
use super::{Apostrophes, Context, Labels, Options, PostReader};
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

/// What is known of a table from its first rows.
struct Start {
    header: Option<Header>,
    /// The rows down to the header.
    above: Vec<Row>,
    /// The rows below it, as a table of tokens is read.
    token_rows: Sample,
    /// The same, as a table of posts is read.
    post_rows: Sample,
}

impl Start {
    fn reader(self, source: RowSource, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
        let options = &context.options;
        let has_posts = |header: &Header| {
            posts::token_lists(header, &self.post_rows, options).is_some()
                || options.token_column.is_none() && holds_posts(&self.token_rows, header, options)
        };
        let posts = options.field.is_some() || self.header.as_ref().is_some_and(has_posts);
        let separator = source.dialect().separator();
        let quoted = source.dialect() != Dialect::Columns;
        let mut input_lines = options.keep_lines.then_some(InputLines { lines: Vec::new(), separator, quoted, posts });
        for (number, row) in (1..).zip(&self.above) {
            let is_header = number == self.above.len();
            if !is_header && !row.is_blank() {
                context.warnings.add(WarningKind::Title, "passed over", context.file.at(row.line));
            }
            remember(&mut input_lines, if is_header { Role::Header } else { Role::Other }, &row.text);
        }
        if posts {
            let header = self.header.unwrap_or_default();
            return Ok(Box::new(posts::Posts::new(source, header, &self.post_rows, input_lines, context)?));
        }
        let width = self.header.as_ref().map_or_else(|| self.token_rows.width(), |header| header.names.len());
        Ok(Box::new(tokens::Tokens::new(source, width, self.header, input_lines, context)?))
    }
}

/// Opens a table that is text.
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
    let mut above = Vec::new();
    while let Some(row) = if text.line <= last { dialect.row(&mut text)? } else { None } {
        above.push(row);
    }
    let lines = (1..).zip(head.lines()).skip(last);
    let token_rows = Sample::of(lines.map(|(line, text)| dialect.row_of(line, text.to_owned())));
    let mut below = Text::of(head.split_inclusive('\n').skip(last).collect(), text.file.clone(), last + 1);
    let width = header.as_ref().map_or(0, |header| header.names.len());
    let post_rows =
        Sample::of(std::iter::from_fn(|| long_row(&mut below, dialect.separator(), width).transpose()).flatten());
    Start { header, above, token_rows, post_rows }.reader(RowSource::Text(Box::new(text), dialect), context)
}

/// The header among the first `rows` of a sheet, and how many of them are above it.
fn find_header(rows: &[Row], options: &Options) -> Option<(usize, Header)> {
    let head: String = rows.iter().map(|row| row.text.replace(['\r', '\n'], " ") + "\n").collect();
    let above = header::recognise(&head, Style::Csv, options).1?.line - 1;
    let names = rows[above].cells.iter().map(|name| name.trim().to_owned()).collect();
    Some((above, Header { line: rows[above].line, names }))
}

/// Whether a sheet with these `rows` has a header that names a column of posts or of tokens.
pub(crate) fn has_known_header(rows: impl Iterator<Item = Row>, options: &Options) -> bool {
    let Some((_, header)) = find_header(&rows.take(Sample::ROWS).collect::<Vec<_>>(), options) else { return false };
    let chosen = options.field.as_ref().or(options.token_column.as_ref());
    chosen.map_or_else(|| header.tokens(), |column| header.chosen(column)).is_some()
}

/// Whether a table with these column `names` may have a row a token.
pub(crate) fn names_token_column(names: &[String], options: &Options) -> bool {
    let header = Header { line: 0, names: names.to_vec() };
    let has_usual =
        header.find(&TOKEN_NAMES).is_some() && (header.texts().is_none() || header.find(&TAG_NAMES).is_some());
    options.field.is_none() && (options.token_column.is_some() || has_usual)
}

/// Opens a table whose `rows` are in cells already, as a sheet's are.
pub(crate) fn open_cells(
    mut rows: impl Iterator<Item = Result<Row, Error>> + Send + 'static,
    context: &mut Context,
) -> Result<Box<dyn PostReader>, Error> {
    // Only CSV guards its cells.
    context.options.apostrophes = Apostrophes::Keep;
    let mut first: Vec<Row> = rows.by_ref().take(Sample::ROWS).collect::<Result<_, _>>()?;
    let (above, header) = find_header(&first, &context.options).unzip();
    let above = first.drain(..above.map_or(0, |above| above + 1)).collect();
    let sample = Sample::of(first.iter().cloned());
    let source = RowSource::Cells(Box::new(first.into_iter().map(Ok).chain(rows)));
    Start { header, above, token_rows: sample.clone(), post_rows: sample }.reader(source, context)
}
