//! An entity as JSON has it.

use jerga_text::{OffsetMap, OffsetUnit};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Span;

/// A span as JSON has it.
#[derive(Clone, Copy, Serialize)]
#[allow(missing_docs)]
pub struct Entity<'a> {
    pub start: usize,
    pub end: usize,
    pub label: &'a str,
    pub text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// With `id`, that of its [referent](Span::referent).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<&'a str>,
}

impl<'a> Entity<'a> {
    /// The `spans` of `text`, with offsets that count `unit`.
    pub fn all(text: &'a str, spans: &'a [Span], unit: OffsetUnit) -> Vec<Self> {
        if spans.is_empty() {
            return Vec::new();
        }
        let map = OffsetMap::new(text, unit);
        let entity = |span: &'a Span| {
            let (start, end) = (map.offset(span.range().start), map.offset(span.range().end));
            let name = span.referent().map(|referent| referent.name.as_str());
            let id = span.referent().and_then(|referent| referent.id.as_deref());
            Entity { start, end, label: span.label(), text: &text[span.range()], score: span.score(), name, id }
        };
        spans.iter().map(entity).collect()
    }

    /// As a region of Label Studio's `control`, which labels the text `object`.
    pub fn region(self, control: &str, object: &str) -> Value {
        let value = json!({"start": self.start, "end": self.end, "text": self.text, "labels": [self.label]});
        let mut region = json!({"from_name": control, "to_name": object, "type": "labels", "value": value});
        if let Some(score) = self.score {
            region["score"] = score.into();
        }
        region
    }
}
