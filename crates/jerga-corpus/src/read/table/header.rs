//! Finds a table's separator and its header, if it has one.

use super::cells::Dialect;
use crate::Tag;
use crate::read::json::TEXT_FIELDS;
use crate::read::text::is_blank;
use crate::read::{Column, Format, Options};

pub(super) const TOKEN_NAMES: [&str; 8] = ["token", "word", "form", "tokens", "words", "palabra", "mot", "parola"];
pub(super) const TAG_NAMES: [&str; 12] =
    ["ner", "nertag", "nertags", "netag", "tag", "tags", "label", "labels", "entity", "bio", "iob", "etiqueta"];
pub(super) const POST_NAMES: [&str; 13] = [
    "sentenceid",
    "sentid",
    "sentence",
    "sentencenumber",
    "sentenceno",
    "sentenceidx",
    "sent",
    "postid",
    "post",
    "tweetid",
    "docid",
    "doc",
    "id",
];

/// The header is among this many first lines.
const SEARCHED: usize = 10;

/// `Sentence #` and `sentence` are one name, and so are `ner_tag` and `NER tag`.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// A table's first line of names.
#[derive(Clone, Default)]
pub(super) struct Header {
    pub(super) line: usize,
    pub(super) names: Vec<String>,
}

impl Header {
    /// The column with the first of `names` that any has.
    pub(super) fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|found| plain(found) == plain(name)))
    }

    /// The column that the user chose, if there is one like that.
    pub(super) fn chosen(&self, column: &Column) -> Option<usize> {
        match column {
            Column::Number(number) => Some(number.get() - 1),
            Column::Name(name) => self.names.iter().position(|found| found == name).or_else(|| self.find(&[name])),
        }
    }

    /// What a column is called in JSON.
    pub(super) fn name(&self, column: usize) -> String {
        let is_usable = |name: &&String| !name.is_empty() && !self.names[..column].contains(name);
        self.names.get(column).filter(is_usable).cloned().unwrap_or_else(|| format!("column_{}", column + 1))
    }

    /// The header among the first lines of `head`. Where a data row could pass for one, as in a
    /// column file, it must stand first and have two known names.
    fn search(head: &str, dialect: Dialect, options: &Options) -> Option<Self> {
        let chosen = [&options.field, &options.token_column, &options.tag_column].into_iter().flatten();
        let chosen: Vec<String> =
            chosen.filter(|column| matches!(column, Column::Name(_))).map(Column::to_string).collect();
        let known = TOKEN_NAMES.iter().chain(&TEXT_FIELDS).chain(&TAG_NAMES).chain(&POST_NAMES).copied();
        let known: Vec<String> = known.chain(chosen.iter().map(String::as_str)).map(plain).collect();
        let is_columns = dialect == Dialect::Columns;
        let rows = (1..).zip(head.lines()).filter(|(_, line)| !is_blank(line) && !line.starts_with("# "));
        let rows = rows.take(if is_columns { 1 } else { SEARCHED });
        let rows = rows.map(|(line, text)| Self {
            line,
            names: dialect.split(text).iter().map(|name| name.trim().to_owned()).collect(),
        });
        let mut rows = rows.take_while(|row| !row.names.iter().skip(1).any(|cell| Tag::is_evident(cell)));
        let needed = if is_columns { 2 } else { 1 };
        let matches = |row: &Self| row.names.iter().filter(|name| known.contains(&plain(name))).count();
        let first = rows.find(|row| matches(row) >= needed)?;
        // A title such as `Tweet` may stand above the real header.
        let is_title = first.names.iter().filter(|name| !name.is_empty()).count() == 1;
        Some(rows.find(|row| is_title && matches(row) >= 2).unwrap_or(first))
    }
}

/// How the table that starts with `head` is written.
pub(super) fn recognise(head: &str, format: Format, options: &Options) -> (Dialect, Option<Header>) {
    let separators: &[char] = if format == Format::Csv { &['\t', ';', ','] } else { &['\t'] };
    let dialects = separators.iter().map(|&separator| Dialect::Quoted(separator));
    if format != Format::Conll {
        let headers = dialects.clone().filter_map(|dialect| Some((dialect, Header::search(head, dialect, options)?)));
        match headers.max_by_key(|(_, header)| header.names.len()) {
            // With one column nothing separates cells, and a comma in a post is text.
            Some((_, header)) if header.names.len() == 1 && format == Format::Csv => {
                return (Dialect::Quoted('\0'), Some(header));
            }
            Some((dialect, header)) if header.names.len() > 1 || header.line == 1 => return (dialect, Some(header)),
            _ => {}
        }
    }
    if format == Format::Csv || options.field.is_some() {
        let divided = |dialect: &Dialect| head.lines().take(200).filter(|line| dialect.split(line).len() > 1).count();
        return (dialects.max_by_key(divided).unwrap_or(Dialect::Columns), None);
    }
    (Dialect::Columns, Header::search(head, Dialect::Columns, options))
}
