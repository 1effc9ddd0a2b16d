//! A table with a row a token: gathers its rows into posts.

use std::collections::VecDeque;

use super::cells::{Dialect, Row};
use super::header::Header;
use super::layout::{self, Layout};
use super::rows::RowSource;
use super::sample::Sample;
use super::{recall, remember};
use crate::input_lines::{InputLines, Role};
use crate::read::text::MAX_RECORD;
use crate::read::{Context, Labels, PostReader};
use crate::{Document, Error, Hint, Place, Tag, WarningKind, count, quote};

/// A file that is one post of more tokens than this has probably lost its boundaries.
const UNBROKEN: usize = 500;
/// The most lines in one post.
const MAX_LINES: usize = 5_000_000;
/// The widest gap between two tokens' offsets that is taken as spaces.
const MAX_GAP: usize = 1000;

/// `-DOCSTART-` in any spelling. Without a dash it could be a word, so it must stand first.
pub(crate) fn is_document_marker(cell: &str, first: bool) -> bool {
    let word = cell.trim_matches('-');
    word.eq_ignore_ascii_case("docstart") && (word.len() < cell.len() || first && cell == "DOCSTART")
}

/// The key and value of `# key = value`, or of MultiCoNER's `# id value TAB domain=train`.
fn keyed_comment(row: &Row) -> Option<(&str, &str)> {
    if let Some((id, _)) = row.text.strip_prefix("# id ").and_then(|rest| rest.split_once("\tdomain=")) {
        return Some(("id", id.trim_ascii()));
    }
    let (key, value) = row.text.strip_prefix('#')?.split_once('=')?;
    let is_key = !key.trim().is_empty() && key.chars().all(|c| c.is_alphanumeric() || " ._-".contains(c));
    let is_tagged = row.cells.iter().skip(1).any(|cell| Tag::is_evident(cell))
        && (row.text.contains('\t') || !key.starts_with(' '));
    (is_key && !is_tagged).then(|| (key.trim(), value.trim_ascii()))
}

/// `# some words`, which could also be the token `#` and its other columns.
fn may_be_comment(row: &Row) -> bool {
    row.text.starts_with("# ")
        && row.cells.len() > 1
        && !row.text.contains('\t')
        && !row.cells.iter().any(|cell| Tag::is_evident(cell))
}

/// The rows of one post so far.
#[derive(Default)]
struct Post {
    /// From a comment, or one for each column of ids.
    ids: Vec<String>,
    /// From a comment, or rebuilt from offsets.
    text: Option<String>,
    chars: usize,
    words: Vec<String>,
    tags: Vec<Tag>,
    lines: Vec<usize>,
    /// The cells of each other column.
    others: Vec<Vec<String>>,
    bytes: usize,
    error: Option<Error>,
}

impl Post {
    fn has_begun(&self) -> bool {
        !self.words.is_empty() || self.error.is_some()
    }
}

pub(crate) struct Tokens {
    source: RowSource,
    dialect: Dialect,
    header: Header,
    layout: Layout,
    ahead: VecDeque<Result<Row, Error>>,
    has_boundaries: bool,
    input_lines: Option<InputLines>,
}

impl Tokens {
    /// `width` is what the header or the first lines suggest.
    pub(crate) fn new(
        mut source: RowSource,
        width: usize,
        header: Option<Header>,
        mut input_lines: Option<InputLines>,
        context: &Context,
    ) -> Result<Self, Error> {
        let dialect = source.dialect();
        let is_token = |row: &Row| {
            !row.is_blank()
                && keyed_comment(row).is_none()
                && !may_be_comment(row)
                && !is_document_marker(row.cell(0), true)
        };
        let in_a_hurry = context.options.labels == Labels::Ignored && source.is_stream();
        let mut ahead = VecDeque::new();
        let mut sampled = 0;
        let mut bytes = 0;
        while sampled < Sample::ROWS && bytes < 1 << 20 {
            let Some(row) = source.token_row(width).transpose() else { break };
            let stop = row.as_ref().map_or_else(|error| error.fatal, |row| in_a_hurry && sampled > 0 && row.is_blank());
            sampled += usize::from(row.as_ref().is_ok_and(is_token));
            bytes += row.as_ref().map_or(100, |row| row.text.len() + 1);
            ahead.push_back(row);
            if stop {
                break;
            }
        }
        let rows: Vec<&Row> = ahead.iter().flatten().filter(|row| is_token(row)).collect();
        // A line that could not be read at all explains more than the layout of the rest.
        let first_cause = |error| ahead.iter().find_map(|row| row.as_ref().err().cloned()).unwrap_or(error);
        let layout = Layout::infer(
            Sample(rows.iter().copied().cloned().collect()),
            dialect,
            header.as_ref(),
            &context.options,
            &context.file,
        )
        .map_err(first_cause)?;
        if dialect == Dialect::Columns && layout.width > 1 && !rows.iter().any(|row| row.text.contains('\t')) {
            input_lines.iter_mut().for_each(|input_lines| input_lines.separator = ' ');
        }
        Ok(Self {
            source,
            dialect,
            header: header.unwrap_or_default(),
            layout,
            ahead,
            has_boundaries: false,
            input_lines,
        })
    }

    /// The columns that are neither the token, its tag nor the post's id.
    fn others(&self) -> impl Iterator<Item = usize> {
        let Layout { width, token, tag, ref posts, .. } = self.layout;
        (0..width).filter(move |column| *column != token && Some(*column) != tag && !posts.contains(column))
    }

    fn is_comment(&self, row: &Row) -> bool {
        let could_be_token = self.layout.tag.is_none() && row.cells.len() == self.layout.width;
        keyed_comment(row).is_some() && (self.dialect == Dialect::Columns || row.cells.len() == 1)
            || may_be_comment(row) && !could_be_token
    }

    /// Brings `row` to the layout's width, or says why it cannot be.
    fn fit(&self, row: &mut Row, place: &Place) -> Result<(), Error> {
        let Layout { width, token, tag, padded, .. } = self.layout;
        if padded {
            layout::unpad(&mut row.cells);
        }
        let by_spaces = self.dialect == Dialect::Columns && !row.text.trim_ascii_end().contains('\t');
        if width == 1 && by_spaces && !row.cells.iter().skip(1).any(|cell| Tag::is_evident(cell)) {
            row.cells = vec![row.text.trim_ascii().to_owned()];
        }
        // An unquoted comma as the token.
        if let Dialect::Quoted(separator) = self.dialect
            && row.cells.len() == width + 1
            && row.cells[token..token + 2].iter().all(String::is_empty)
        {
            row.cells.splice(token..token + 2, [separator.to_string()]);
        }
        let mut extra = row.cells.iter().skip(width).filter(|cell| !cell.trim().is_empty());
        let fits = match tag {
            Some(tag) if row.cell(tag).is_empty() => false,
            _ if row.cells.len() == width => true,
            Some(tag) => {
                (Tag::is_evident(row.cell(tag)) || extra.clone().count() == 0)
                    && !extra.any(|cell| Tag::is_evident(cell))
            }
            None => row.cells.len() > token && !by_spaces && (self.dialect == Dialect::Columns || extra.count() == 0),
        };
        if fits {
            return Ok(());
        }
        let expected =
            if tag.is_some() && width == 2 { "a token and a tag".to_owned() } else { count(width, "column") };
        let lacks_tag = tag.is_some() && row.cells.len() >= width && tag.is_some_and(|tag| row.cell(tag).is_empty());
        let found = if lacks_tag { "an empty tag".to_owned() } else { count(row.cells.len(), "column") };
        let error = place.error(format!("expected {expected}, found {found}: {}", quote(&row.text)));
        Err(error.hint(match self.dialect {
            Dialect::Quoted(_) if row.text.matches('"').count() % 2 == 1 => {
                "put the cell in quotes, and double each quote inside it".into()
            }
            _ if row.cells.len() <= width => Hint::NameTagColumn,
            Dialect::Columns => "a token may hold a space only where tabs separate the columns".into(),
            Dialect::Quoted(_) => "a cell that holds the separator must be in quotes".into(),
        }))
    }

    /// Adds the token of `row` to `post`. False if the row has none.
    fn add(&self, row: &Row, place: &Place, post: &mut Post, context: &mut Context) -> Result<bool, Error> {
        let layout = &self.layout;
        if layout.numbered && layout::is_extra_node(row.cell(0)) {
            return Ok(false);
        }
        let cell = row.cell(layout.token);
        let cell = if self.dialect == Dialect::Columns { cell } else { context.unguard(cell, place) };
        let tag = layout
            .tag
            .map(|tag| if layout.misc { layout::misc_tag(row.cell(tag)).unwrap_or("O") } else { row.cell(tag) });
        let tag = tag.map(|tag| context.tag(tag, place)).transpose()?;
        let Some(word) = context.token(cell.to_owned(), place)? else { return Ok(false) };
        if layout.calcs {
            let Ok(start) = row.cell(2).parse::<usize>() else {
                return Err(
                    place.error(format!("expected the token's offset in column 3, found {}", quote(row.cell(2))))
                );
            };
            // Offsets that run backwards were counted in another unit: the tokens are still apart.
            let gap = start.checked_sub(post.chars).filter(|&gap| gap <= MAX_GAP).unwrap_or(1);
            let end = row.cell(3).parse::<usize>().unwrap_or(start.saturating_add(word.chars().count() - 1));
            post.text.get_or_insert_default().extend([&" ".repeat(gap), word.as_str()]);
            (post.chars, post.bytes) = (end.saturating_add(1), post.bytes + gap);
        }
        post.others.resize(self.others().count(), Vec::new());
        post.others.iter_mut().zip(self.others()).for_each(|(cells, column)| cells.push(row.cell(column).to_owned()));
        post.words.push(word);
        post.tags.extend(tag);
        post.lines.push(row.line);
        Ok(true)
    }

    /// Takes `row` into `post`, or puts it back if it starts the next. True if the post has ended.
    fn take(&mut self, mut row: Row, post: &mut Post, context: &mut Context) -> bool {
        let place = context.file.at(row.line);
        let role = if row.is_blank() {
            Role::Blank
        } else if self.is_comment(&row) {
            match keyed_comment(&row).filter(|_| !post.has_begun()) {
                Some(("text", text)) if !self.layout.calcs => post.text = Some(text.to_owned()),
                Some(("id" | "sent_id" | "sent_enum", id)) if self.layout.posts.is_empty() => {
                    post.ids = vec![id.to_owned()]
                }
                _ => {}
            }
            Role::Other
        } else if [0, self.layout.token].iter().any(|&column| is_document_marker(row.cell(column), !post.has_begun())) {
            remember(&mut self.input_lines, Role::Other, &row.text);
            return post.has_begun();
        } else {
            let ids = || self.layout.posts.iter().map(|&column| row.cell(column));
            if post.has_begun() && ids().zip(&post.ids).any(|(id, current)| !id.is_empty() && id != current) {
                self.ahead.push_front(Ok(row));
                return true;
            }
            if post.ids.is_empty() {
                post.ids = ids().map(str::to_owned).collect();
            }
            let added = self.fit(&mut row, &place).and_then(|()| self.add(&row, &place, post, context));
            let added = added.unwrap_or_else(|error| {
                post.error.get_or_insert(error);
                false
            });
            if let Some(input_lines) = self.input_lines.as_ref().filter(|input_lines| input_lines.quoted) {
                row.text.extend(std::iter::repeat_n(
                    input_lines.separator,
                    self.layout.width.saturating_sub(row.cells.len()),
                ));
            }
            if added { Role::Token } else { Role::Other }
        };
        remember(&mut self.input_lines, role, &row.text);
        // An empty row in a spreadsheet means nothing when the posts have ids.
        role == Role::Blank && post.has_begun() && self.layout.posts.is_empty()
    }

    fn finish(&mut self, post: Post, context: &mut Context) -> Result<Option<Document>, Error> {
        if let Some(error) = post.error {
            recall(&mut self.input_lines);
            return Err(error);
        }
        let Some(&first) = post.lines.first() else { return Ok(None) };
        let mut document = context.spell(post.text.as_deref(), &post.words, context.file.at(first));
        document.set_tags(post.tags);
        if !post.ids.is_empty() {
            document.set_field("id", &post.ids.join("/"));
        }
        if !post.others.is_empty() {
            let names = self.others().map(|column| self.header.name(column));
            document.set_field("columns", &names.zip(post.others).collect::<indexmap::IndexMap<_, _>>());
        }
        Ok(Some(Document { lines: post.lines, input_lines: recall(&mut self.input_lines), ..document }))
    }
}

impl PostReader for Tokens {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        let mut post = Post::default();
        while let Some(row) = self.ahead.pop_front().or_else(|| self.source.token_row(self.layout.width).transpose()) {
            match row {
                Err(error) if error.fatal => return Err(error),
                Err(error) => drop(post.error.get_or_insert(error)),
                Ok(row) => {
                    post.bytes +=
                        if post.has_begun() { row.text.len() + 8 * row.cells.len().saturating_sub(2) } else { 0 };
                    let lines =
                        self.input_lines.as_ref().map_or(post.lines.len(), |input_lines| input_lines.lines.len());
                    if lines > MAX_LINES || post.bytes > MAX_RECORD {
                        let error =
                            context.file.at(row.line).error("a post runs past the limit of 5,000,000 lines or 64 MiB");
                        return Err(post.error.unwrap_or(error.hint("a blank line ends each post")).fatal());
                    }
                    if self.take(row, &mut post, context) {
                        self.has_boundaries = true;
                        break;
                    }
                }
            }
        }
        if !self.has_boundaries && post.lines.len() > UNBROKEN {
            context.warnings.add(WarningKind::Unbroken, "read as one post", context.file.clone());
        }
        self.finish(post, context)
    }

    fn leftover(&mut self) -> Option<InputLines> {
        self.input_lines.take()
    }
}
