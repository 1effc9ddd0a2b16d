//! doccano's JSON lines. It runs in a browser, so its offsets count UTF-16.

use jerga_text::OffsetUnit;
use serde_json::json;

use super::{Format, InputFormat, Open, OutputFormat};
use crate::read::json::Records;
use crate::read::text::Text;
use crate::read::{Context, PostReader};
use crate::write::{Output, PostWriter, WriteError};
use crate::{Document, Error};

pub(super) const FORMAT: Format = Format {
    inputs: &[InputFormat::new(
        "doccano",
        "JSON lines whose offsets count UTF-16 where there is doubt.",
        Open::Text(open),
    )],
    outputs: &[OutputFormat {
        offsets: OffsetUnit::Utf16,
        ..OutputFormat::new("doccano", "JSON lines that doccano imports.", || Box::new(Doccano))
    }],
};

fn open(text: Text, context: &mut Context) -> Result<Box<dyn PostReader>, Error> {
    context.usual_unit = OffsetUnit::Utf16;
    Ok(Box::new(Records::open(text, context)?))
}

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
