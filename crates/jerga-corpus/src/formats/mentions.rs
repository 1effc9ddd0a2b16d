//! A table with a row for each entity, and the text around it.

use serde_json::value::to_raw_value;

use super::{Format, OutputFormat};
use crate::Document;
use crate::write::{Kind, Output, PostWriter, TableWriter, WriteError};

pub(super) const FORMAT: Format = Format {
    inputs: &[],
    outputs: &[OutputFormat {
        fits_any_table_file: true,
        ..OutputFormat::new(
            "mentions",
            "A row a mention, with its post's fields and the text around it. It is CSV, or what the output's name says.",
            || Box::new(Mentions(TableWriter::new(COLUMNS))),
        )
    }],
};

const COLUMNS: &[(&str, Kind)] = &[
    ("post_number", Kind::Integer),
    ("text", Kind::Text),
    ("label", Kind::Text),
    ("start", Kind::Integer),
    ("end", Kind::Integer),
    ("score", Kind::Float),
    ("before", Kind::Text),
    ("after", Kind::Text),
];

const REFERENT_COLUMNS: &[(&str, Kind)] = &[("name", Kind::Text), ("entity_id", Kind::Text)];

struct Mentions(TableWriter);

impl PostWriter for Mentions {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        document.fields.shift_remove("text");
        document.drop_token_fields();
        let columns = [COLUMNS, if output.options.has_referents { REFERENT_COLUMNS } else { &[] }].concat();
        if output.posts == 0 {
            self.0 = TableWriter::new(&columns);
        }
        columns.iter().for_each(|(name, _)| document.set_aside(name, &mut output.warnings));
        self.0.add_columns(&document, output)?;
        let context = output.options.context;
        for (span, entity) in document.spans.iter().zip(output.entities(&document)) {
            let before = &document.text[..span.range().start];
            let start = before.char_indices().rev().take(context).last().map_or(before.len(), |(at, _)| at);
            let after = &document.text[span.range().end..];
            let end = after.char_indices().nth(context).map_or(after.len(), |(at, _)| at);
            let own = [
                to_raw_value(&(output.posts + 1)),
                to_raw_value(entity.text),
                to_raw_value(entity.label),
                to_raw_value(&entity.start),
                to_raw_value(&entity.end),
                to_raw_value(&entity.score),
                to_raw_value(&before[start..]),
                to_raw_value(&after[..end]),
                to_raw_value(&entity.name),
                to_raw_value(&entity.id),
            ];
            self.0.add_row(&document, own.into_iter().take(columns.len()), output)?;
        }
        Ok(())
    }

    fn finish(&mut self, output: &mut Output<'_>) -> Result<(), WriteError> {
        self.0.finish(output)
    }
}
