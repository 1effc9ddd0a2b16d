//! A JSON array of tasks that Label Studio imports.

use serde_json::json;

use super::{Format, OutputFormat};
use crate::Document;
use crate::write::{Output, PostWriter, WriteError};

pub(super) const FORMAT: Format = Format { inputs: &[], outputs: &[OUTPUT] };

/// Tasks for Label Studio.
pub const OUTPUT: OutputFormat =
    OutputFormat::new("label-studio", "A JSON array of tasks that Label Studio imports.", || Box::new(Tasks));

struct Tasks;

impl PostWriter for Tasks {
    /// The names `label` and `text` are those of Label Studio's own template for entities.
    fn write(&mut self, mut document: Document, output: &mut Output<'_>) -> Result<(), WriteError> {
        let has_own_text = document.fields.shift_remove("text").is_some();
        let regions: Vec<_> = output.entities(&document).iter().map(|entity| entity.region("label", "text")).collect();
        let list = if output.options.predicted { "predictions" } else { "annotations" };
        writeln!(output.out, "{}", if output.posts == 0 { "[" } else { "," })?;
        // A task that came from Label Studio keeps its own data.
        if document.fields.get("data").is_some_and(|data| data.get().starts_with('{')) && !has_own_text {
            output.make_room(&mut document, list);
            return Ok(output.json_record(&document, &json!({list: [{"result": regions}]}))?);
        }
        write!(output.out, "{{\"data\":")?;
        output.json_record(&document, &json!({"text": document.text}))?;
        Ok(write!(output.out, ",\"{list}\":{}}}", json!([{"result": regions}]))?)
    }

    fn finish(&mut self, output: &mut Output<'_>) -> Result<(), WriteError> {
        Ok(writeln!(output.out, "{}]", if output.posts == 0 { "[" } else { "\n" })?)
    }
}
