//! A table with a row a post: its fields, its text and its entities.

use serde_json::value::to_raw_value;

use super::{Kind, Output, PostWriter, TableWriter, WriteError};
use crate::Document;

pub(crate) struct PostRows(TableWriter);

impl Default for PostRows {
    fn default() -> Self {
        Self(TableWriter::new(&[("text", Kind::Text), ("entities", Kind::Entities)]))
    }
}

impl PostWriter for PostRows {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        // A column of entities has no place for their referents, so then it holds JSON.
        if output.posts == 0 && output.options.has_referents {
            self.0 = TableWriter::new(&[("text", Kind::Text), ("entities", Kind::Text)]);
        }
        output.make_room(&mut document, "entities");
        document.drop_token_fields();
        // Labels that a person made go with their tokens, so that the file trains as its input would.
        if document.tokens.is_some() && output.options.format.is_binary && !output.options.predicted {
            document.set_aside("tokens", &mut output.warnings);
            let words: Vec<String> = document.words().into_iter().map(String::from).collect();
            document.set_field("tokens", &words);
        }
        self.0.add_columns(&document, output)?;
        self.0.add_row(&document, [to_raw_value(&document.text), to_raw_value(&output.entities(&document))], output)
    }

    fn finish(&mut self, output: &mut Output<'_>) -> Result<(), WriteError> {
        // A stream of no posts stays empty.
        if output.posts == 0 && output.options.table_file.is_none() { Ok(()) } else { self.0.finish(output) }
    }
}
