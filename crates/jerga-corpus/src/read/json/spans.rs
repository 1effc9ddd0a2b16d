//! A JSON list of spans, as triples or as objects under any tool's names.

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::parse;
use crate::read::raw_spans::RawSpan;
use crate::{Error, Label, Place};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a label as a string, or a list of them")]
enum Names {
    One(String),
    Many(Vec<String>),
}

/// serde also reads a struct from a list, which makes `[0, 4, "LOC"]` a span.
#[derive(Deserialize)]
#[serde(expecting = "a span, such as [0, 4, \"LOC\"]")]
struct Written {
    #[serde(alias = "start_offset", alias = "start_char", deserialize_with = "offset")]
    start: usize,
    #[serde(alias = "end_offset", alias = "end_char", deserialize_with = "offset")]
    end: usize,
    #[serde(default, alias = "labels", alias = "entity_group")]
    label: Option<Names>,
    #[serde(default)]
    text: Option<String>,
    #[serde(default)]
    score: Option<f32>,
    /// The label, when nothing else is.
    #[serde(default, rename = "type")]
    kind: Option<String>,
    /// Label Studio's paths in a tree of labels.
    #[serde(default)]
    taxonomy: Option<Vec<Vec<String>>>,
}

/// `15`, or `15.0` or `"15"` as data frames and spreadsheets leave it.
fn offset<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let written = Value::deserialize(deserializer)?.to_string();
    let digits = written.trim_matches('"');
    let refuse = |_| serde::de::Error::custom(format!("expected an offset such as 0 or 15, found {written}"));
    digits.strip_suffix(".0").unwrap_or(digits).parse().map_err(refuse)
}

/// The spans that one item of a list stands for: one for each of its labels.
pub(crate) fn span(name: &str, span: &RawValue, place: &Place) -> Result<Vec<RawSpan>, Error> {
    let Written { start, end, label, text, score, kind, taxonomy } = parse(name, span, place)?;
    let paths = taxonomy.map(|paths| Names::Many(paths.iter().map(|path| path.join("/")).collect()));
    let labels = match label.or(paths).or(kind.map(Names::One)) {
        Some(Names::One(label)) => vec![label],
        Some(Names::Many(labels)) if !labels.is_empty() => labels,
        _ => return Err(place.error(format!("the span {start}..{end} has no label"))),
    };
    let raw_span = |label| RawSpan {
        pieces: std::iter::once(start..end).collect(),
        label,
        text: text.clone(),
        score,
        place: place.clone(),
    };
    Ok(labels.into_iter().map(raw_span).collect())
}

pub(crate) fn raw_spans(name: &str, list: &RawValue, place: &Place) -> Result<Vec<RawSpan>, Error> {
    let mut raw_spans = Vec::new();
    for item in parse::<Vec<&RawValue>>(name, list, place)? {
        raw_spans.extend(span(name, item, place)?);
    }
    Ok(raw_spans)
}

/// A name with no offsets: `{"text": "Lima", "label": "LOC"}`, or `["Lima", "LOC"]`.
#[derive(Deserialize)]
struct Named {
    #[serde(alias = "name")]
    text: String,
    #[serde(alias = "type", alias = "entity_group")]
    label: String,
    #[serde(default, alias = "start_offset", alias = "start_char")]
    start: Option<Value>,
    #[serde(default, alias = "end_offset", alias = "end_char")]
    end: Option<Value>,
}

/// The texts and labels in `list`, if it has one or more names and none has offsets.
pub(crate) fn names(list: &RawValue, place: &Place) -> Option<Result<Vec<(String, Label)>, Error>> {
    let names: Vec<Named> = serde_json::from_str(list.get()).ok()?;
    let has_offsets = names.iter().any(|name| name.start.is_some() || name.end.is_some());
    let labelled = |name: Named| Ok((name.text, name.label.parse().map_err(|message| place.error(message))?));
    (!names.is_empty() && !has_offsets).then(|| names.into_iter().map(labelled).collect())
}

/// Whether `value` is a list of one or more labelled spans.
pub(crate) fn are_spans(value: &RawValue) -> bool {
    value.get().starts_with('[') && raw_spans("", value, &Place::default()).is_ok_and(|raw_spans| !raw_spans.is_empty())
}
