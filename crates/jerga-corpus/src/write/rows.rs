//! Writes results that are not entities: rows with a caller's own columns.

use std::io;
use std::path::Path;

use serde_json::value::to_raw_value;
use serde_json::{Map, Value};

use super::{Kind, Options, Output, Sink, TableWriter, WriteError};
use crate::read::table::cells::MAX_CELLS;
use crate::{Document, Warnings, formats};

/// Writes a row at a time, as JSON lines or as a table. A row has the fields of a post, and then its own cells.
pub struct RowWriter<'a> {
    columns: Vec<String>,
    /// With none, the rows are JSON lines.
    table: Option<TableWriter>,
    output: Output<'a>,
}

impl<'a> RowWriter<'a> {
    /// The most columns in a table.
    pub const MAX_COLUMNS: usize = MAX_CELLS;

    /// Whether the ending of `path` stands for a table: CSV, a workbook or Parquet.
    pub fn is_table(path: &Path) -> bool {
        formats::output_for(path).is_some_and(|format| format.table_file.is_some())
    }

    /// A writer of the table that the ending of `path` stands for, or else of JSON lines.
    pub fn new(out: Sink<'a>, path: Option<&Path>, columns: &[(&str, Kind)]) -> Self {
        let table_file = path.and_then(formats::output_for).and_then(|format| format.table_file);
        let options = Options { table_file, ..Options::default() };
        Self {
            columns: columns.iter().map(|(name, _)| (*name).to_owned()).collect(),
            table: table_file.map(|_| TableWriter::new(columns)),
            output: Output { out, options, warnings: Warnings::default(), posts: 0 },
        }
    }

    /// Writes a row of `cells` alone, one for each column.
    pub fn write(&mut self, cells: Vec<Value>) -> Result<(), WriteError> {
        self.write_after(Document::default(), cells)
    }

    /// Writes the fields of `post` but for its text, and then `cells`. A field that has a column's name gets another.
    pub fn write_after(&mut self, mut post: Document, cells: Vec<Value>) -> Result<(), WriteError> {
        post.fields.shift_remove("text");
        self.columns.iter().for_each(|name| post.set_aside(name, &mut self.output.warnings));
        self.write_fields(&post, cells)
    }

    /// Writes all the fields of `post`, and then `cells`.
    pub(crate) fn write_fields(&mut self, post: &Document, cells: Vec<Value>) -> Result<(), WriteError> {
        if let Some(table) = &mut self.table {
            table.add_columns(post, &mut self.output)?;
            return table.add_row(post, cells.iter().map(to_raw_value), &mut self.output);
        }
        self.output.json_record(post, &Map::from_iter(self.columns.iter().cloned().zip(cells)))?;
        Ok(writeln!(self.output.out)?)
    }

    /// Passes on the rows so far, unless they wait for a table's end.
    pub fn flush(&mut self) -> io::Result<()> {
        self.output.out.flush()
    }

    /// Ends the file, and gives what had to be changed to fit it.
    pub fn finish(mut self) -> Result<Warnings, WriteError> {
        self.table.iter_mut().try_for_each(|table| table.finish(&mut self.output))?;
        self.flush()?;
        Ok(self.output.warnings)
    }
}
