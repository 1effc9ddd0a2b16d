//! JSON lines for Hugging Face's `datasets`.

use serde_json::json;

use super::{Format, OutputFormat};
use crate::Document;
use crate::write::{Output, PostWriter, WriteError};

pub(super) const FORMAT: Format = Format {
    inputs: &[],
    outputs: &[OutputFormat {
        aliases: &["hf"],
        ..OutputFormat::new(
            "huggingface",
            "JSON lines with `tokens` and `ner_tags`, for Hugging Face datasets.",
            || Box::new(HuggingFace),
        )
    }],
};

struct HuggingFace;

impl PostWriter for HuggingFace {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        let tags: Vec<String> = output.tags(&mut document)?.iter().map(ToString::to_string).collect();
        output.make_room(&mut document, "ner_tags");
        document.fields.shift_remove("tokens");
        output.json_record(&document, &json!({"text": document.text, "tokens": document.words(), "ner_tags": tags}))?;
        Ok(writeln!(output.out)?)
    }
}
