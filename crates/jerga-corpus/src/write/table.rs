//! Writes rows of a post's fields and some columns of jerga's own.
//!
//! A [`TableFile`] has a column for every field of any post, so its rows wait in a temporary file until all are known.
//! Without one, the rows are streamed as CSV, and the first post decides the columns.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{Output, Sink, WriteError, field_text};
use crate::read::table::cells::MAX_CELLS;
use crate::spreadsheet::csv_cell;
use crate::{Document, Hint, WarningKind, quote, thousands};

/// What all the values of a column are.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Kind {
    Empty,
    Integer,
    Float,
    Boolean,
    /// Lists of strings.
    Strings,
    /// Lists of [`Entity`](super::Entity).
    Entities,
    /// Strings, and any other value as its JSON.
    Text,
}

impl Kind {
    /// A number is one only if it reads back as it is written. A long id may not.
    fn of(value: &RawValue) -> Self {
        match value.get() {
            "null" => Self::Empty,
            "true" | "false" => Self::Boolean,
            json if json.parse::<i64>().is_ok() => Self::Integer,
            json if json.contains(['.', 'e', 'E']) && json.parse().is_ok_and(f64::is_finite) => Self::Float,
            json if json.starts_with('[') && serde_json::from_str::<Vec<String>>(json).is_ok() => Self::Strings,
            _ => Self::Text,
        }
    }
}

/// A column, and what is known of its values.
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    /// Whether it is jerga's, and not one of the input's fields.
    pub(crate) is_own: bool,
    /// The most bytes in a value's JSON.
    pub(crate) longest: usize,
}

impl Column {
    fn new(name: &str, kind: Kind, is_own: bool) -> Self {
        Self { name: name.to_owned(), kind, is_own, longest: 0 }
    }

    fn observe(&mut self, value: &RawValue) {
        self.longest = self.longest.max(value.get().len());
        if self.is_own || self.kind == Kind::Text {
            return;
        }
        self.kind = match (self.kind, Kind::of(value)) {
            (Kind::Empty, kind) | (kind, Kind::Empty) => kind,
            (old, new) if old == new => old,
            // A float has 15 exact digits.
            (Kind::Integer | Kind::Float, Kind::Integer | Kind::Float) if self.longest < 16 => Kind::Float,
            _ => Kind::Text,
        };
    }
}

/// A value as JSON for each column, unless it is null.
pub(crate) type Cells = Vec<Option<Box<RawValue>>>;

/// A whole table.
pub(crate) struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) count: usize,
    pub(crate) rows: Box<dyn Iterator<Item = io::Result<Cells>>>,
}

/// A kind of file that holds a table.
#[derive(Debug)]
pub struct TableFile {
    /// The longest text in a cell, in UTF-16.
    pub(crate) max_cell: usize,
    pub(crate) save: fn(Table, Sink<'_>) -> io::Result<()>,
}

pub(crate) const CSV: TableFile = TableFile {
    max_cell: usize::MAX,
    save: |mut table, out| {
        write_csv_row(table.columns.iter().map(|column| column.name.clone()), out)?;
        table.rows.try_for_each(|cells| {
            write_csv_row(cells?.iter().map(|cell| cell.as_deref().map(field_text).unwrap_or_default()), out)
        })
    },
};

fn write_csv_row(cells: impl Iterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
    for (number, cell) in cells.enumerate() {
        write!(out, "{}{}", if number == 0 { "" } else { "," }, csv_cell(&cell))?;
    }
    writeln!(out)
}

pub(crate) struct TableWriter {
    fields: IndexMap<String, Column>,
    own: Vec<Column>,
    has_header: bool,
    /// A line for each row, with its own cells and then those of the fields that were known.
    waiting: Option<BufWriter<File>>,
    count: usize,
}

impl TableWriter {
    pub(crate) fn new(own: &[(&str, Kind)]) -> Self {
        let own = own.iter().map(|&(name, kind)| Column::new(name, kind, true)).collect();
        Self { fields: IndexMap::new(), own, has_header: false, waiting: None, count: 0 }
    }

    fn write_header(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if std::mem::replace(&mut self.has_header, true) {
            return Ok(());
        }
        write_csv_row(self.fields.values().chain(&self.own).map(|column| column.name.clone()), out)
    }

    /// Gives each field of `post` a column, or warns that it is too late for that.
    pub(crate) fn add_columns(&mut self, post: &Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        for name in post.fields.keys() {
            if self.fields.contains_key(name) {
                continue;
            }
            if self.has_header {
                output.warnings.add(WarningKind::NoColumn, "the field was left out", post.place.clone());
                break;
            }
            if self.fields.len() + self.own.len() >= MAX_CELLS {
                let error =
                    post.place.error(format!("the posts have more fields than the limit of {MAX_CELLS} columns"));
                return Err(error.hint(Hint::WriteJsonLines).into());
            }
            self.fields.insert(name.clone(), Column::new(name, Kind::Empty, false));
        }
        if output.options.table_file.is_none() {
            self.write_header(output.out)?;
        }
        Ok(())
    }

    /// Adds a row of the fields of `post`, which have [their columns](Self::add_columns), and of `own` cells.
    pub(crate) fn add_row(
        &mut self,
        post: &Document,
        own: impl IntoIterator<Item = serde_json::Result<Box<RawValue>>>,
        output: &mut Output<'_>,
    ) -> Result<(), WriteError> {
        let own: Vec<_> = own.into_iter().collect::<Result<_, _>>().map_err(io::Error::from)?;
        let fields: Vec<_> = self.fields.keys().map(|name| post.fields.get(name).map(|value| &**value)).collect();
        let Some(file) = output.options.table_file else {
            let own = own.iter().map(|value| Some(&**value).filter(|value| value.get() != "null"));
            let cells = fields.into_iter().chain(own).map(|cell| cell.map(field_text).unwrap_or_default());
            return Ok(write_csv_row(cells, output.out)?);
        };
        let cells: Vec<Option<&RawValue>> = own.iter().map(|value| Some(&**value)).chain(fields).collect();
        for (column, value) in self.own.iter_mut().chain(self.fields.values_mut()).zip(&cells) {
            let Some(value) = value else { continue };
            if value.get().len() > file.max_cell && field_text(value).encode_utf16().count() > file.max_cell {
                let limit = thousands(file.max_cell);
                let message =
                    format!("{} is longer than the {limit} characters that a cell holds", quote(&column.name));
                return Err(post.place.error(message).hint("CSV, Parquet and JSON lines have no such limit").into());
            }
            column.observe(value);
        }
        let waiting = match &mut self.waiting {
            Some(waiting) => waiting,
            none => none.insert(BufWriter::new(tempfile::tempfile()?)),
        };
        // A line break in JSON lies between values, never in a string.
        let line = serde_json::to_string(&cells).map_err(io::Error::from)?;
        line.lines().try_for_each(|part| waiting.write_all(part.trim_ascii().as_bytes()))?;
        self.count += 1;
        Ok(writeln!(waiting)?)
    }

    pub(crate) fn finish(&mut self, output: &mut Output<'_>) -> Result<(), WriteError> {
        let Some(file) = output.options.table_file else { return Ok(self.write_header(output.out)?) };
        let mut waiting = self.waiting.take().map(BufWriter::into_inner).transpose().map_err(io::Error::from)?;
        waiting.iter_mut().try_for_each(Seek::rewind)?;
        let own = self.own.len();
        let columns: Vec<Column> = std::mem::take(&mut self.fields).into_values().chain(self.own.drain(..)).collect();
        let width = columns.len();
        let rows = waiting.into_iter().flat_map(|file| BufReader::new(file).lines()).map(move |line| {
            let mut cells: Cells = serde_json::from_str(&line?)?;
            cells.resize(width, None);
            cells.rotate_left(own);
            Ok(cells)
        });
        Ok((file.save)(Table { columns, count: self.count, rows: Box::new(rows) }, output.out)?)
    }
}
