//! Finds a table's separator and its header, if it has one.

use super::Style;
use super::cells::Dialect;
use super::sample::is_number;
use crate::Tag;
use crate::read::json::TEXT_FIELDS;
use crate::read::text::is_blank;
use crate::read::{Column, Options};

pub(crate) const TOKEN_NAMES: [&str; 8] = ["token", "word", "form", "tokens", "words", "palabra", "mot", "parola"];
pub(crate) const TAG_NAMES: [&str; 12] =
    ["ner", "nertag", "nertags", "netag", "tag", "tags", "label", "labels", "entity", "bio", "iob", "etiqueta"];
pub(crate) const POST_NAMES: [&str; 13] = [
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

pub(crate) const PREDICTION_NAMES: [&str; 4] = ["predictedtag", "predicted", "prediction", "pred"];

/// The header is among this many first lines.
const SEARCHED: usize = 10;

/// `Sentence #` and `sentence` are one name, and so are `ner_tag` and `NER tag`.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// A table's first line of names.
#[derive(Clone, Default)]
pub(crate) struct Header {
    pub(crate) line: usize,
    pub(crate) names: Vec<String>,
}

impl Header {
    /// The column with the first of `names` that any has.
    pub(crate) fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|found| plain(found) == plain(name)))
    }

    pub(crate) fn has_name(&self, column: usize, names: &[&str]) -> bool {
        self.names.get(column).is_some_and(|name| names.contains(&&*plain(name)))
    }

    /// `id`, `text_id`, `tweet_num`
    pub(crate) fn is_id(&self, column: usize) -> bool {
        let name = self.names[column].to_lowercase();
        ["id", "idx", "num", "number", "no"].contains(&name.rsplit(['_', ' ', '-']).next().unwrap_or_default())
    }

    /// The column that would hold whole posts.
    pub(crate) fn texts(&self) -> Option<usize> {
        self.find(&TEXT_FIELDS)
    }

    /// The column that would hold tokens.
    pub(crate) fn tokens(&self) -> Option<usize> {
        self.find(&TOKEN_NAMES).or_else(|| self.texts())
    }

    /// The column that the user chose, if there is one like that.
    pub(crate) fn chosen(&self, column: &Column) -> Option<usize> {
        match column {
            Column::Number(number) => Some(number.get() - 1),
            Column::Name(name) => self.names.iter().position(|found| found == name).or_else(|| self.find(&[name])),
        }
    }

    /// What a column is called in JSON.
    pub(crate) fn name(&self, column: usize) -> String {
        let is_usable = |name: &&String| !name.is_empty() && !self.names[..column].contains(name);
        self.names.get(column).filter(is_usable).cloned().unwrap_or_else(|| format!("column_{}", column + 1))
    }

    /// The header among the first lines of `head`, and which of `dialects` it is in. In a column
    /// file a data row could pass for one, so there it must stand first and have two known names.
    fn search(head: &str, dialects: &[Dialect], options: &Options) -> Option<(Dialect, Self)> {
        let chosen = [&options.field, &options.token_column, &options.tag_column].into_iter().flatten();
        let chosen: Vec<String> =
            chosen.filter(|column| matches!(column, Column::Name(_))).map(Column::to_string).collect();
        let known = TOKEN_NAMES.iter().chain(&TEXT_FIELDS).chain(&TAG_NAMES).chain(&POST_NAMES).copied();
        let known: Vec<String> = known.chain(chosen.iter().map(String::as_str)).map(plain).collect();
        let matches = |row: &Self| row.names.iter().filter(|name| known.contains(&plain(name))).count();
        let reading = |(line, text): (usize, &str)| {
            let names = |dialect: Dialect| dialect.split(text).iter().map(|name| name.trim().to_owned()).collect();
            let readings = dialects.iter().map(|&dialect| (dialect, Self { line, names: names(dialect) }));
            readings.max_by_key(|(_, row)| (matches(row), row.names.len()))
        };
        let (searched, needed) = if dialects == [Dialect::Columns] { (1, 2) } else { (SEARCHED, 1) };
        let lines = (1..).zip(head.lines()).filter(|(_, line)| !is_blank(line) && !line.starts_with("# "));
        let mut rows = lines.take(searched).filter_map(reading).take_while(|(_, row)| !has_tag(&row.names));
        // One known name could be a cell of data: the row must have no number, and no row as wide above it.
        let filled = |row: &Self| row.names.iter().filter(|name| !name.is_empty()).count();
        let mut widest = 0;
        let first = rows.find(|(_, row)| {
            let stands_out = filled(row) > widest || widest == 1;
            widest = widest.max(filled(row));
            matches(row) > 1 || matches(row) == needed && stands_out && !row.names.iter().any(|name| is_number(name))
        })?;
        // A title such as `Tweet` may stand above the real header.
        let is_title = filled(&first.1) == 1;
        Some(rows.find(|(_, row)| is_title && matches(row) >= 2).unwrap_or(first))
    }
}

pub(crate) fn has_tag(cells: &[String]) -> bool {
    cells.iter().skip(1).any(|cell| Tag::is_evident(cell.trim()))
}

/// How the table that starts with `head` is written. Of dialects that fit alike, the last wins.
pub(crate) fn recognise(head: &str, style: Style, options: &Options) -> (Dialect, Option<Header>) {
    let quoted = if style == Style::Csv { ['\t', ';', ','] } else { [';', ',', '\t'] }.map(Dialect::Quoted);
    match Header::search(head, &quoted, options).filter(|_| style != Style::Columns) {
        Some((dialect, header)) if header.names.len() > 1 => return (dialect, Some(header)),
        // With one column nothing separates cells, and a comma in a post is text.
        Some((_, header)) if style == Style::Csv || header.line == 1 => return (Dialect::Quoted('\0'), Some(header)),
        _ => {}
    }
    let rows = |dialect: Dialect, test: fn(&[String]) -> bool| {
        head.lines().take(200).filter(|line| test(&dialect.split(line))).count()
    };
    if style == Style::Csv || options.field.is_some() {
        let fit = |&dialect: &Dialect| (rows(dialect, has_tag), rows(dialect, |cells| cells.len() > 1));
        return (quoted.into_iter().max_by_key(fit).unwrap_or(Dialect::Columns), None);
    }
    match quoted.into_iter().chain([Dialect::Columns]).max_by_key(|&dialect| rows(dialect, has_tag)) {
        Some(dialect @ Dialect::Quoted(_)) => (dialect, Header::search(head, &[dialect], options).map(|found| found.1)),
        _ => (Dialect::Columns, Header::search(head, &[Dialect::Columns], options).map(|found| found.1)),
    }
}
