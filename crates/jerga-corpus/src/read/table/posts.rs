//! A table with a row a post. A row is read as the JSON record with the same fields.

use serde_json::value::RawValue;

use super::cells::long_row;
use super::header::Header;
use super::sample::Sample;
use super::{recall, remember};
use crate::input_lines::{InputLines, Role};
use crate::read::json::{self, LABEL_FIELDS};
use crate::read::text::Text;
use crate::read::{Column, Context, PostReader};
use crate::{Document, Error, count};

pub(crate) struct Posts {
    text: Text,
    separator: char,
    header: Header,
    column: usize,
    /// The column of spans, each cell a JSON list.
    spans: Option<usize>,
    input_lines: Option<InputLines>,
}

impl Posts {
    pub(crate) fn new(
        text: Text,
        separator: char,
        header: Option<Header>,
        sample: &Sample,
        input_lines: Option<InputLines>,
        context: &Context,
    ) -> Result<Self, Error> {
        let (header, options) = (header.unwrap_or_default(), &context.options);
        let Some(column) = options.field.as_ref().map_or_else(|| header.texts(), |field| header.chosen(field)) else {
            let wanted = options.field.as_ref().map(Column::to_string).unwrap_or_default();
            let has =
                if header.names.is_empty() { String::new() } else { format!("; it has {}", header.names.join(", ")) };
            return Err(context
                .file
                .at(header.line.max(1))
                .error(format!("the header has no column {wanted:?}{has}"))
                .fatal());
        };
        let usual = &LABEL_FIELDS[usize::from(!options.predictions)..];
        let has_lists = |&column: &usize| {
            sample.count(column, |cell| cell.starts_with('[')) > 0 || sample.all(column, str::is_empty)
        };
        let found = || {
            usual.iter().filter_map(|name| header.find(&[name])).find(has_lists).or_else(|| header.find(&["entities"]))
        };
        let spans = options.tag_column.as_ref().map_or_else(found, |column| header.chosen(column));
        Ok(Self { text, separator, header, column, spans, input_lines })
    }
}

impl PostReader for Posts {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        while let Some(row) = long_row(&mut self.text, self.separator, self.header.names.len())? {
            if row.is_blank() && row.text.trim() != "\"\"" {
                remember(&mut self.input_lines, Role::Blank, &row.text);
                continue;
            }
            let (place, width) = (context.file.at(row.line), self.header.names.len());
            if row.cells.len() <= self.column
                || width > 0 && (width..row.cells.len()).any(|extra| !row.cell(extra).is_empty())
            {
                let error = place.error(format!(
                    "expected {}, found {}",
                    count(width.max(self.column + 1), "column"),
                    row.cells.len()
                ));
                return Err(error.hint("a cell that holds the separator must be in quotes"));
            }
            let mut record = Document::default();
            for column in 0..if width > 0 { width } else { row.cells.len() } {
                let (name, cell) = (self.header.name(column), row.cells.get(column).map_or("", String::as_str));
                if Some(column) == self.spans && context.wants_labels() {
                    let list =
                        RawValue::from_string(if cell.trim().is_empty() { "[]" } else { cell.trim() }.to_owned());
                    record.fields.insert(
                        name,
                        list.map_err(|error| place.error(format!("the spans are not valid JSON: {error}")))?,
                    );
                } else {
                    let name = if column == self.column && name.eq_ignore_ascii_case("text") { "text" } else { &name };
                    record.set_field(name, context.unguard(cell, &place));
                }
            }
            let field = record.fields.get_index(self.column).map(|field| Column::Name(field.0.clone()));
            if let Some(document) = json::document(record.fields, field, place, context)? {
                // Short rows are filled out, so that an added cell lands under its name.
                let filling = self.separator.to_string().repeat(width.saturating_sub(row.cells.len()));
                remember(&mut self.input_lines, Role::Post, &(row.text + &filling));
                return Ok(Some(Document { input_lines: recall(&mut self.input_lines), ..document }));
            }
        }
        Ok(None)
    }

    fn leftover(&mut self) -> Option<InputLines> {
        self.input_lines.take()
    }
}
