//! Writes posts again as their file had them, with another text and other values in some fields.

use std::path::Path;

use serde_json::value::{RawValue, to_raw_value};

use crate::document::Fields;
use crate::spreadsheet::csv_cell;
use crate::write::{RowWriter, Sink, WriteError, field_text};
use crate::{Document, Warnings};

/// The fields that jerga gives the posts of any platform's export, and that name nobody but the author.
const EXPORT_FIELDS: [&str; 3] = ["id", "date", "author"];

/// The header of a table.
#[derive(Clone, Debug)]
pub(crate) struct TableHeader {
    /// There are none if the table has no header.
    pub(crate) names: Vec<String>,
    /// A sheet has none.
    pub(crate) separator: Option<char>,
}

/// How a post was written.
#[derive(Clone, Debug)]
pub(crate) enum Original {
    /// As a line of text.
    Line,
    /// As a record of a platform's export.
    Export,
    /// As a JSON record, or as a row of the table with that `header`.
    Record { fields: Fields, text_keys: Vec<String>, header: Option<TableHeader> },
}

/// A post's record, to be changed and written again.
pub struct Record {
    post: Document,
    text_keys: Vec<String>,
    shape: Shape,
}

/// What a record is written as, unless the output's name says otherwise.
enum Shape {
    Line,
    Json,
    Export,
    Row(TableHeader),
}

fn raw(text: &str) -> Box<RawValue> {
    to_raw_value(text).expect("a string is JSON")
}

/// Replaces the value that `keys` lead to, if there is one.
fn replace(fields: &mut Fields, keys: &[impl AsRef<str>], text: &str) {
    let Some((first, rest)) = keys.split_first() else { return };
    let first = first.as_ref();
    let place = fields
        .get_index_of(first)
        .or_else(|| fields.keys().position(|name| name.to_lowercase() == first.to_lowercase()));
    let Some((_, value)) = place.and_then(|place| fields.get_index_mut(place)) else { return };
    if rest.is_empty() {
        *value = raw(text);
    } else if let Ok(mut inner) = serde_json::from_str::<Fields>(value.get()) {
        replace(&mut inner, rest, text);
        *value = to_raw_value(&inner).expect("it came from JSON");
    }
}

impl Record {
    /// That of `post`, which was read with [`keep_lines`](crate::read::Options::keep_lines). A platform's export keeps only
    /// its id, date, author and text, since it repeats names in its other fields. A post of tokens keeps only its text.
    pub fn of(post: Document) -> Self {
        let mut fields = Fields::new();
        let mut text_keys = vec!["text".to_owned()];
        let shape = match post.original.map(|original| *original) {
            Some(Original::Record { fields: own, text_keys: keys, header }) => {
                fields = own;
                text_keys = keys;
                header.map_or(Shape::Json, Shape::Row)
            }
            Some(Original::Export) => {
                fields.extend(
                    EXPORT_FIELDS.iter().filter_map(|&name| Some((name.to_owned(), post.fields.get(name)?.clone()))),
                );
                Shape::Export
            }
            Some(Original::Line) => Shape::Line,
            None => Shape::Json,
        };
        fields.entry(text_keys[0].clone()).or_insert_with(|| raw(&post.text));
        Self { post: Document { fields, ..Document::new(post.text, post.place) }, text_keys, shape }
    }

    /// Its text, its place and its fields.
    pub fn post(&self) -> &Document {
        &self.post
    }

    /// Whether it is of a platform's export.
    pub fn is_export(&self) -> bool {
        matches!(self.shape, Shape::Export)
    }

    /// Whether it is of a workbook.
    pub fn is_sheet(&self) -> bool {
        matches!(self.shape, Shape::Row(TableHeader { separator: None, .. }))
    }

    /// The names of its fields but for the one that is its text.
    pub fn other_fields(&self) -> impl Iterator<Item = &str> {
        self.post.field_names().filter(|name| self.text_keys != [*name])
    }

    /// Replaces its text.
    pub fn set_text(&mut self, text: String) {
        replace(&mut self.post.fields, &self.text_keys, &text);
        self.post.text = text;
    }

    /// Replaces the value that [`Document::field`] gives for `name`.
    pub fn set_field(&mut self, name: &str, text: &str) {
        let is_at_top = self.post.field_names().any(|own| own.to_lowercase() == name.to_lowercase());
        let keys: Vec<&str> = if is_at_top { vec![name] } else { name.split('.').collect() };
        replace(&mut self.post.fields, &keys, text);
    }
}

fn write_row(cells: impl Iterator<Item = String>, separator: char, out: Sink<'_>) -> Result<(), WriteError> {
    // A number is no formula, whatever its sign.
    let cell = |cell: String| if cell.parse::<f64>().is_ok() { cell } else { csv_cell(&cell).into_owned() };
    let row = cells.map(cell).collect::<Vec<_>>().join(&separator.to_string());
    // A blank line would be no row.
    Ok(writeln!(out, "{}", if row.is_empty() { "\"\"" } else { &row })?)
}

/// Writes `records`, which are of one file, in its format. If `path` ends as a file of another format does, it is in that.
pub fn write(out: Sink<'_>, path: Option<&Path>, records: &[Record]) -> Result<Warnings, WriteError> {
    let ending = path.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase();
    let is_other_format = path.is_some_and(RowWriter::is_table) || ["jsonl", "ndjson", "json"].contains(&&*ending);
    match records.first().map(|record| &record.shape) {
        Some(Shape::Line) if !is_other_format => {
            records.iter().try_for_each(|record| writeln!(out, "{}", record.post.text))?;
        }
        Some(Shape::Row(TableHeader { names, separator: Some(separator) })) if !is_other_format || ending == "csv" => {
            if !names.is_empty() {
                write_row(names.iter().cloned(), *separator, out)?;
            }
            for record in records {
                write_row(record.post.fields.values().map(|value| field_text(value)), *separator, out)?;
            }
        }
        _ => {
            let mut writer = RowWriter::new(out, path, &[]);
            records.iter().try_for_each(|record| writer.write_fields(&record.post, Vec::new()))?;
            return writer.finish();
        }
    }
    Ok(Warnings::default())
}
