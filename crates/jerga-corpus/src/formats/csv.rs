//! CSV and TSV, with a row a token or a row a post.

use super::{Format, InputFormat, Open, OutputFormat};
use crate::Document;
use crate::read::table::{self, Style};
use crate::spreadsheet::csv_cell;
use crate::write::{Output, PostColumns, PostWriter, WriteError};

pub(super) const FORMAT: Format = Format {
    inputs: &[
        InputFormat {
            extensions: &["tsv", "tab"],
            resembles: |head| table::has_header(head.text, head.options),
            ..InputFormat::new(
                "tsv",
                "A table with tabs, and a row a token or a row a post.",
                Open::Text(|text, context| table::open(text, Style::Tsv, context)),
            )
        },
        InputFormat {
            extensions: &["csv"],
            resembles: |head| head.options.field.is_some() || head.has_tags_after(&[',', ';']),
            ..InputFormat::new(
                "csv",
                "The same with commas or semicolons.",
                Open::Text(|text, context| table::open(text, Style::Csv, context)),
            )
        },
    ],
    outputs: &[
        OutputFormat::new("csv", "A row a token: `sentence_id,token,tag`.", || Box::new(TokenRows)),
        OutputFormat::new("csv-posts", "A row a post: its fields, `text`, and `entities` as JSON.", || {
            Box::<PostRows>::default()
        }),
    ],
};

struct TokenRows;

impl PostWriter for TokenRows {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        let tags = output.row_tags(&mut document)?;
        if output.posts == 0 {
            writeln!(output.out, "sentence_id,token,tag")?;
        }
        for (word, tag) in output.row_words(&document).iter().zip(tags) {
            writeln!(output.out, "{},{},{}", output.posts + 1, csv_cell(word), csv_cell(&tag.to_string()))?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct PostRows(PostColumns);

impl PostWriter for PostRows {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        output.make_room(&mut document, "entities");
        let cells = self.0.cells(&mut document, output);
        if output.posts == 0 {
            self.0.names().iter().try_for_each(|name| write!(output.out, "{},", csv_cell(name)))?;
            writeln!(output.out, "text,entities")?;
        }
        cells.iter().try_for_each(|cell| write!(output.out, "{},", csv_cell(cell)))?;
        let entities = output.entities_json(&document)?;
        Ok(writeln!(output.out, "{},{}", csv_cell(&document.text), csv_cell(&entities))?)
    }
}
