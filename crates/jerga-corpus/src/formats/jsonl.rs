//! JSON and JSON lines. Every tool's records are read alike, and jerga's own are written.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::{Format, InputFormat, Open, OutputFormat};
use crate::read::detect::Head;
use crate::read::json::{Records, assignment_length};
use crate::write::{Entity, Output, PostWriter, WriteError};
use crate::{Document, Error};

pub(super) const FORMAT: Format = Format { inputs: &[INPUT], outputs: &[OUTPUT] };

const INPUT: InputFormat = InputFormat {
    aliases: &["json", "huggingface", "hf", "prodigy", "label-studio", "spacy"],
    extensions: &["json", "jsonl", "ndjson"],
    resembles,
    ..InputFormat::new(
        "jsonl",
        "JSON or JSON lines: the records of jerga, of platforms and of annotation tools.",
        Open::Text(|text, context| Ok(Box::new(Records::open(text, context)?))),
    )
};

/// jerga's own records.
pub const OUTPUT: OutputFormat = OutputFormat {
    error_record: Some(error_record),
    ..OutputFormat::new("jsonl", "A JSON record a line, with `text` and `entities`.", || Box::new(JsonLines))
};

fn resembles(head: &Head<'_>) -> bool {
    let opening: String = head.text.chars().filter(|c| !c.is_whitespace()).take(3).collect();
    let opens_record = ["{\"", "[{\"", "[[\""].iter().any(|start| opening.starts_with(start));
    opens_record && !head.has_tags_after(&['\t']) || assignment_length(head.text).is_some()
}

fn error_record(out: &mut dyn Write, error: &Error, hint: Option<&str>) -> io::Result<()> {
    let record = json!({"error": error.message, "file": error.place.name(), "line": error.place.line(), "hint": hint});
    writeln!(out, "{record}")
}

#[derive(Serialize)]
struct Record<'a> {
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tokens: Option<Vec<&'a str>>,
    entities: Vec<Entity<'a>>,
}

struct JsonLines;

impl PostWriter for JsonLines {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        output.make_room(&mut document, "entities");
        let tokens = (document.tokens.is_some() && !document.fields.contains_key("tokens")).then(|| document.words());
        let record = Record { text: &document.text, tokens, entities: output.entities(&document) };
        output.json_record(&document, &record)?;
        Ok(writeln!(output.out)?)
    }
}
