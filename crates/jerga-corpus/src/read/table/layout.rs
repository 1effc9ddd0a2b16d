//! Tells which column holds what, in a table with a token a row.

use super::cells::Dialect;
use super::header::{Header, POST_NAMES, PREDICTION_NAMES, TAG_NAMES};
use super::sample::{Sample, is_number};
use crate::read::{Column, Labels, Options};
use crate::{Error, Hint, Place, Tag, count, quote};

/// Where CoNLL-U's last column keeps an entity tag.
const MISC_KEYS: [&str; 4] = ["NER=", "NE=", "name=", "ner="];

#[derive(Debug, Default)]
pub(crate) struct Layout {
    /// The usual number of cells.
    pub(crate) width: usize,
    pub(crate) token: usize,
    pub(crate) tag: Option<usize>,
    /// The columns of ids: a change in any starts a post.
    pub(crate) posts: Vec<usize>,
    /// Whether the first column counts tokens, as in CoNLL-U.
    pub(crate) numbered: bool,
    /// Whether the tag is one of several `key=value` pairs.
    pub(crate) misc: bool,
    /// Whether the two columns before the token are its first and last character's offsets.
    pub(crate) calcs: bool,
    /// Whether several tabs in a row are one separator.
    pub(crate) padded: bool,
}

/// The tag among CoNLL-U's `SpaceAfter=No|NER=B-PER`.
pub(crate) fn misc_tag(cell: &str) -> Option<&str> {
    cell.split('|').find_map(|pair| MISC_KEYS.iter().find_map(|key| pair.strip_prefix(key)))
}

/// `3-4` or `3.1`: a CoNLL-U row that repeats other tokens or is not in the text.
pub(crate) fn is_extra_node(id: &str) -> bool {
    id.split_once(['-', '.']).is_some_and(|(first, second)| is_number(first) && is_number(second))
}

pub(crate) fn unpad(cells: &mut Vec<String>) {
    let mut first = true;
    cells.retain(|cell| std::mem::take(&mut first) || !cell.is_empty());
}

impl Layout {
    /// The layout of the table in `file` that starts with `sample`.
    pub(crate) fn infer(
        mut sample: Sample,
        dialect: Dialect,
        header: Option<&Header>,
        options: &Options,
        file: &Place,
    ) -> Result<Self, Error> {
        let mut layout = Self::default();
        if dialect == Dialect::Columns && !sample.is_even() {
            let mut squeezed = sample.clone();
            squeezed.0.iter_mut().for_each(|row| unpad(&mut row.cells));
            layout.padded = squeezed.is_even();
            sample = if layout.padded { squeezed } else { sample };
        }
        layout.width = header.map_or_else(|| sample.width(), |header| header.names.len());
        let first = file.at(header.map_or_else(|| sample.0.first().map_or(1, |row| row.line), |header| header.line));
        let has = header.map_or_else(|| count(layout.width, "column"), |header| header.names.join(", "));
        let choose = |column: &Option<Column>, content: &str| {
            let Some(column) = column else { return Ok(None) };
            let found = header.unwrap_or(&Header::default()).chosen(column).filter(|&found| found < layout.width);
            found.map(Some).ok_or_else(|| {
                first.error(format!("there is no column {column} for {content}; the file has {has}")).fatal()
            })
        };
        let token = choose(&options.token_column, "the tokens")?;
        let tag = choose(&options.tag_column, "the tags")?;
        let post = choose(&options.post_column, "the posts' ids")?;
        match header {
            Some(header) => layout.read_header(header, &sample, token),
            None => layout.read_rows(&sample, dialect, token),
        }
        layout.posts = post.map_or(layout.posts, |post| vec![post]);
        let tag = tag.or_else(|| layout.find_tags(&sample, header, options));
        if sample
            .mostly(layout.token, |cell| cell.starts_with('[') && cell.ends_with(']') && cell.contains(['\'', '"']))
        {
            let error = first.error("each cell here is a whole list of tokens, and no header names their column");
            return Err(error.hint("add a first line such as tokens,ner_tags").fatal());
        }
        // Untagged cells with spaces are posts, and a header that names no token may be any table's.
        let is_unnamed = header.map_or(dialect != Dialect::Columns, |header| header.tokens().is_none());
        let is_doubtful =
            tag.is_none() && (is_unnamed || layout.width > 1 && sample.mostly(layout.token, |cell| cell.contains(' ')));
        let is_missing =
            header.is_some_and(|header| layout.token >= layout.width || header.find(&TAG_NAMES) == Some(layout.token));
        if token.is_none() && (is_missing || is_doubtful && !sample.0.is_empty() && options.labels != Labels::Required)
        {
            let error = first.error(format!("no column is called token or text; the file has {has}"));
            return Err(error.hint(Hint::NameTextOrTokenColumn).fatal());
        }
        layout.tag = tag.filter(|_| options.labels.are_wanted());
        layout.misc = layout.tag.is_some_and(|tag| sample.count(tag, |cell| misc_tag(cell).is_some()) > 0);
        if let Some(row) = sample.0.first().filter(|_| tag.is_none() && options.labels == Labels::Required) {
            let found = format!(
                "{} and no column of tags such as B-PER: {}",
                count(row.cells.len(), "column"),
                quote(&row.text)
            );
            let error = file.at(row.line).error(format!("expected a token and a tag, found {found}"));
            return Err(error.hint(Hint::NameTagColumnOrListTags).fatal());
        }
        Ok(layout)
    }

    fn read_header(&mut self, header: &Header, sample: &Sample, token: Option<usize>) {
        self.token = token.or_else(|| header.tokens()).unwrap_or(usize::from(header.find(&POST_NAMES) == Some(0)));
        // A column such as `id` or `text_id` may count rows or tokens, and not posts.
        let is_post = |&column: &usize| {
            let is_named = header.has_name(column, &POST_NAMES) && !header.has_name(column, &["id"]);
            column != self.token && (is_named || header.is_id(column) && sample.repeats(column) > 0.0)
        };
        self.posts = (0..self.width).filter(is_post).collect();
        if self.posts.is_empty() && sample.0.len() > 2 {
            self.posts
                .extend((0..self.token).find(|&column| sample.repeats(column) >= 0.5 && !sample.has_tags(column)));
        }
    }

    fn read_rows(&mut self, sample: &Sample, dialect: Dialect, token: Option<usize>) {
        let is_open = |column: usize| column < self.width && !sample.mostly(column, Tag::is_evident);
        let has_second = is_open(1) && token != Some(0);
        self.calcs = self.width > 4
            && sample.mostly(2, is_number)
            && sample.mostly(3, is_number)
            && token.is_none_or(|token| token == 4);
        let has_ids =
            has_second && (dialect != Dialect::Columns || sample.all(0, |cell| cell.is_empty() || is_number(cell)));
        if self.calcs || has_ids && sample.repeats(0) >= 0.5 {
            self.posts = vec![0];
        } else {
            let is_next = |above: &str, cell: &str| {
                above.parse::<u64>().ok().is_none_or(|above| cell.parse().ok() == above.checked_add(1))
            };
            let starts = sample.0.first().is_some_and(|row| matches!(row.cell(0), "0" | "1"));
            self.numbered = has_second
                && sample.all(0, |id| is_number(id) || is_extra_node(id))
                && (starts || sample.follows(0, is_next) >= 0.5);
        }
        // After a post's id, the tokens may be numbered too.
        let after_id = 1 + usize::from(!self.posts.is_empty() && sample.all(1, is_number) && is_open(2));
        self.token = token.unwrap_or(if self.calcs {
            4
        } else if self.numbered || !self.posts.is_empty() {
            after_id
        } else {
            0
        });
    }

    /// The last column of tags, as in CoNLL-2003; after numbered tokens the first, as in GermEval.
    /// Predictions are added to a file, so they are always last, or all that it has.
    fn find_tags(&self, sample: &Sample, header: Option<&Header>, options: &Options) -> Option<usize> {
        let is_free = |column: &usize| {
            *column != self.token && !self.posts.contains(column) || options.predictions && self.width == 1
        };
        let mut columns: Vec<usize> = (0..self.width).filter(is_free).collect();
        if !self.numbered || options.predictions {
            columns.reverse();
        }
        let is_tag = |cell: &str| Tag::is_evident(misc_tag(cell).unwrap_or(cell));
        let names = PREDICTION_NAMES.iter().filter(|_| options.predictions).chain(&TAG_NAMES);
        let mut named = names.filter_map(|name| header?.find(&[name]));
        let named = named.find(|&column| sample.count(column, is_tag) > 0 || sample.mostly(column, is_number));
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
