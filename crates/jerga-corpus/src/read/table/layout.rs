//! Tells which column holds what, in a table with a token a row.

use super::cells::{Dialect, Row};
use super::header::{Header, POST_NAMES, TAG_NAMES, TOKEN_NAMES};
use crate::read::json::TEXT_FIELDS;
use crate::read::{Column, Labels, Options};
use crate::{Error, Place, Tag, count, quote};

/// Where CoNLL-U's last column keeps an entity tag.
const MISC_KEYS: [&str; 4] = ["NER=", "NE=", "name=", "ner="];

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// The usual number of cells.
    pub(super) width: usize,
    pub(super) token: usize,
    pub(super) tag: Option<usize>,
    /// The column whose value changes with each post.
    pub(super) post: Option<usize>,
    /// Whether the first column counts tokens, as in CoNLL-U.
    pub(super) numbered: bool,
    /// Whether the tag is one of several `key=value` pairs.
    pub(super) misc: bool,
    /// Whether the two columns before the token are its first and last character's offsets.
    pub(super) calcs: bool,
    /// Whether several tabs in a row are one separator.
    pub(super) padded: bool,
}

/// The tag among CoNLL-U's `SpaceAfter=No|NER=B-PER`.
pub(super) fn misc_tag(cell: &str) -> Option<&str> {
    cell.split('|').find_map(|pair| MISC_KEYS.iter().find_map(|key| pair.strip_prefix(key)))
}

/// `3-4` or `3.1`: a CoNLL-U row that repeats other tokens or is not in the text.
pub(super) fn is_extra_node(id: &str) -> bool {
    id.split_once(['-', '.']).is_some_and(|(first, second)| is_number(first) && is_number(second))
}

fn is_number(cell: &str) -> bool {
    !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn unpad(cells: &mut Vec<String>) {
    let mut first = true;
    cells.retain(|cell| std::mem::take(&mut first) || !cell.is_empty());
}

/// The first rows of a table.
struct Sample(Vec<Vec<String>>);

impl Sample {
    fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(move |row| row.get(column).map_or("", |cell| cell.trim_ascii()))
    }

    fn count(&self, column: usize, test: impl Fn(&str) -> bool) -> usize {
        self.column(column).filter(|cell| test(cell)).count()
    }

    fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        2 * self.count(column, test) > self.0.len()
    }

    /// Whether most cells of the first column pass `test` with the cell above.
    fn mostly_follows(&self, test: impl Fn(&str, &str) -> bool) -> bool {
        2 * self.column(0).zip(self.column(0).skip(1)).filter(|(above, cell)| test(above, cell)).count()
            >= self.0.len().max(2) - 1
    }

    fn width(&self) -> usize {
        let widths = || self.0.iter().map(Vec::len);
        widths().max_by_key(|&width| (widths().filter(|&other| other == width).count(), width)).unwrap_or(0)
    }
}

impl Layout {
    /// The layout of the table in `file` that starts with `rows`.
    pub(super) fn infer(
        rows: &[&Row],
        dialect: Dialect,
        header: Option<&Header>,
        options: &Options,
        file: &Place,
    ) -> Result<Self, Error> {
        let mut sample = Sample(rows.iter().map(|row| row.cells.clone()).collect());
        let mut layout = Self::default();
        if dialect == Dialect::Columns && sample.0.iter().any(|row| row.len() != sample.0[0].len()) {
            let mut squeezed = sample.0.clone();
            squeezed.iter_mut().for_each(unpad);
            layout.padded = squeezed.iter().all(|row| row.len() == squeezed[0].len());
            sample.0 = if layout.padded { squeezed } else { sample.0 };
        }
        layout.width = header.map_or_else(|| sample.width(), |header| header.names.len());
        let first = file.at(header.map_or_else(|| rows.first().map_or(1, |row| row.line), |header| header.line));
        let choose = |column: &Option<Column>, flag: &str| {
            let Some(column) = column else { return Ok(None) };
            let found = header.unwrap_or(&Header::default()).chosen(column).filter(|&found| found < layout.width);
            let has = header.map_or_else(|| count(layout.width, "column"), |header| header.names.join(", "));
            found.map(Some).ok_or_else(|| {
                first.error(format!("there is no column {column} for {flag}; the file has {has}")).fatal()
            })
        };
        let (token, tag) =
            (choose(&options.token_column, "--token-column")?, choose(&options.tag_column, "--tag-column")?);
        match header {
            Some(header) => layout.read_header(header, &sample, token),
            None => layout.read_rows(&sample, dialect, token),
        }
        if let Some(header) = header.filter(|header| {
            token.is_none() && (layout.token >= layout.width || header.find(&TAG_NAMES) == Some(layout.token))
        }) {
            let error =
                first.error(format!("no column is called token or text; the header has {}", header.names.join(", ")));
            return Err(error
                .hint("name the column of tokens with --token-column, or that of posts with --field")
                .fatal());
        }
        if options.labels != Labels::Ignored {
            layout.tag = tag.or_else(|| layout.find_tags(&sample, header, options));
            layout.misc = layout.tag.is_some_and(|tag| sample.count(tag, |cell| misc_tag(cell).is_some()) > 0);
        }
        if let Some(row) = rows.first().filter(|_| layout.tag.is_none() && options.labels == Labels::Required) {
            let found =
                format!("{} and no tag such as O or B-PER: {}", count(row.cells.len(), "column"), quote(&row.text));
            let error = file.at(row.line).error(format!("expected a token and a tag, found {found}"));
            return Err(error
                .hint("name the column with --tag-column; if tags are numbers, list them with --labels")
                .fatal());
        }
        Ok(layout)
    }

    fn read_header(&mut self, header: &Header, sample: &Sample, token: Option<usize>) {
        let unnamed = usize::from(header.find(&POST_NAMES) == Some(0));
        self.token =
            token.or_else(|| header.find(&TOKEN_NAMES)).or_else(|| header.find(&TEXT_FIELDS)).unwrap_or(unnamed);
        // A bare `id` may count rows and not posts.
        let counts_rows = |column| {
            sample
                .column(column)
                .zip(sample.column(column).skip(1))
                .all(|(above, cell)| above != cell && !cell.is_empty())
        };
        let is_post =
            |&column: &usize| column != self.token && !(Some(column) == header.find(&["id"]) && counts_rows(column));
        self.post = POST_NAMES.iter().filter_map(|name| header.find(&[name])).find(is_post);
        let repeats = sample.0.len() > 2 && sample.mostly_follows(|above, cell| cell == above || cell.is_empty());
        self.post = self.post.or((self.token > 0 && repeats && !sample.mostly(0, Tag::is_evident)).then_some(0));
    }

    fn read_rows(&mut self, sample: &Sample, dialect: Dialect, token: Option<usize>) {
        let all = |column, test: fn(&str) -> bool| sample.count(column, test) == sample.0.len();
        let has_second = self.width > 1 && !sample.mostly(1, Tag::is_evident) && token != Some(0);
        let is_next = |above: &str, cell: &str| {
            above.parse::<u64>().ok().is_none_or(|above| cell.parse().ok() == above.checked_add(1))
        };
        self.calcs = self.width > 4
            && sample.mostly(2, is_number)
            && sample.mostly(3, is_number)
            && token.is_none_or(|token| token == 4);
        let has_ids = has_second && (dialect != Dialect::Columns || all(0, |cell| cell.is_empty() || is_number(cell)));
        if self.calcs || has_ids && sample.mostly_follows(|above, cell| cell == above || cell.is_empty()) {
            self.post = Some(0);
        } else {
            let starts = matches!(sample.column(0).next(), Some("0" | "1"));
            self.numbered = has_second
                && all(0, |id| is_number(id) || is_extra_node(id))
                && (starts || sample.mostly_follows(is_next));
        }
        self.token = token.unwrap_or(if self.calcs { 4 } else { usize::from(self.numbered || self.post.is_some()) });
    }

    /// The last column of tags, as in CoNLL-2003; after numbered tokens the first, as in GermEval.
    fn find_tags(&self, sample: &Sample, header: Option<&Header>, options: &Options) -> Option<usize> {
        let mut columns: Vec<usize> =
            (0..self.width).filter(|&column| column != self.token && Some(column) != self.post).collect();
        if !self.numbered {
            columns.reverse();
        }
        let is_tag = |cell: &str| Tag::is_evident(misc_tag(cell).unwrap_or(cell));
        let named = TAG_NAMES.iter().filter_map(|name| header?.find(&[name]));
        let named = named.clone().find(|&column| sample.count(column, is_tag) > 0 || sample.mostly(column, is_number));
        let last = columns
            .iter()
            .copied()
            .max()
            .filter(|&last| !options.numbered_tags.is_empty() && sample.mostly(last, is_number));
        let some = columns.iter().copied().filter(|&column| sample.count(column, is_tag) > 0);
        let conllu = (self.numbered && self.width == 10).then_some(9).filter(|&misc| sample.count(misc, is_tag) > 0);
        let mostly = || some.clone().find(|&column| sample.mostly(column, is_tag));
        named
            .or(conllu)
            .or_else(mostly)
            .or(last)
            .or_else(|| some.clone().max_by_key(|&column| sample.count(column, is_tag)))
    }
}
