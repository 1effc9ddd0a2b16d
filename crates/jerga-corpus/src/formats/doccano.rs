//! JSON lines that doccano imports.

use serde_json::json;

use super::{Format, OutputFormat};
use crate::Document;
use crate::write::{Output, PostWriter, WriteError};

pub(super) const FORMAT: Format = Format {
    inputs: &[],
    outputs: &[OutputFormat::new("doccano", "JSON lines that doccano imports.", || Box::new(Doccano))],
};

struct Doccano;

impl PostWriter for Doccano {
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        output.make_room(&mut document, "label");
        let entities = output.entities(&document);
        let spans: Vec<_> = entities.iter().map(|entity| (entity.start, entity.end, entity.label)).collect();
        output.json_record(&document, &json!({"text": document.text, "label": spans}))?;
        Ok(writeln!(output.out)?)
    }
}
