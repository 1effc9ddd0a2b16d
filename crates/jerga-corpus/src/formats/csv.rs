//! CSV and TSV, with a row a token or a row a post.

use super::{Format, InputFormat, Open, OutputFormat};
use crate::Document;
use crate::read::table::{self, Style};
use crate::spreadsheet::csv_cell;
use crate::write::{CSV, Output, PostRows, PostWriter, WriteError};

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
        OutputFormat {
            is_listed: false,
            extensions: &["csv"],
            table_file: Some(&CSV),
            ..OutputFormat::new("csv", "", || Box::new(ByFirstPost(Box::<PostRows>::default())))
        },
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

/// A row a post, unless the first is tokens that a person labelled: then a row a token.
struct ByFirstPost(Box<dyn PostWriter>);

impl PostWriter for ByFirstPost {
    fn write(&mut self, document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        if output.posts == 0 && !output.options.predicted && !document.tags.is_empty() {
            self.0 = Box::new(TokenRows);
        }
        self.0.write(document, output)
    }

    fn finish(&mut self, output: &mut Output<'_>) -> Result<(), WriteError> {
        self.0.finish(output)
    }
}
