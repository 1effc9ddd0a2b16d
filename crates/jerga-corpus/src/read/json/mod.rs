//! JSON records, in the shapes that platforms, annotation tools and data sets give them.

mod gliner;
mod label_studio;
mod labels;
mod nested;
mod paths;
mod platforms;
mod record;
mod scanner;
mod spacy;
mod spans;
mod stream;

use std::collections::VecDeque;
use std::sync::Arc;

use jerga_text::OffsetUnit;
use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) use self::labels::LABEL_FIELDS;
use self::nested::{Plan, Walker};
pub(crate) use self::paths::get as value_at;
use self::platforms::Exports;
pub(crate) use self::record::{TEXT_FIELDS, document, tagged};
pub(crate) use self::scanner::MAX_DEPTH;
use self::stream::Stream;
pub(crate) use self::stream::assignment_length;
use super::text::{Text, lone_carriage_return};
use super::{Column, Context, PostReader};
use crate::document::Fields;
use crate::{Document, Error, Hint, Place, quote};

/// The array of NER Annotator's export.
const ANNOTATOR_RECORDS: &str = "annotations";

/// One record, not yet parsed.
pub(crate) struct Record {
    json: String,
    line: usize,
    is_in_array: bool,
    /// The path of its array, if that is inside an object.
    path: String,
    /// What that object has before the array.
    parent: Option<Arc<Fields>>,
}

impl Record {
    pub(crate) fn new(json: String, line: usize) -> Self {
        Self { json, line, is_in_array: false, path: String::new(), parent: None }
    }

    fn fields(&self, file: &Place) -> Result<Fields, Error> {
        let Self { json, line, .. } = self;
        let text = |text| ("text".to_owned(), text);
        let fields = match json.as_bytes() {
            [b'"', ..] if self.is_in_array => serde_json::from_str(json).map(|value| Fields::from([text(value)])),
            // spaCy's training examples: `["text", {"entities": [[0, 4, "LOC"]]}]`
            [b'[', ..] => serde_json::from_str::<(_, Fields)>(json)
                .map(|(value, rest)| [text(value)].into_iter().chain(rest).collect()),
            [b'{', ..] => serde_json::from_str(json),
            _ => return Err(file.at(*line).error(format!("expected a JSON object, found {}", quote(json.trim())))),
        };
        fields.map_err(|error| {
            let first = json.split('\r').next().unwrap_or_default();
            if first.len() < json.trim_end().len() && serde_json::from_str::<&RawValue>(first).is_ok() {
                return lone_carriage_return(&file.at(*line)).fatal();
            }
            let lines = error.line().clamp(1, json.trim_end().lines().count().max(1));
            let error = file.at(line + lines - 1).error(format!("this is not valid JSON: {}", cause(&error)));
            let is_python = [": NaN", ":NaN", "Infinity", "{'"].iter().any(|sign| json.contains(sign));
            if is_python {
                error.hint("JSON has no NaN, Infinity or single quotes; write null for a missing value")
            } else {
                error
            }
        })
    }

    /// The records in the arrays that `plan` names.
    fn inner_records(self, plan: Plan, file: &Place) -> Result<VecDeque<Self>, Error> {
        let mut text = Text::of(self.json, file.clone(), self.line);
        let mut walker = Walker::new(&mut text, plan, &self.path)?;
        std::iter::from_fn(|| walker.next(&mut text).transpose()).collect()
    }
}

/// serde's message without its position, which counts from the start of a record or a field.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    match cause {
        _ if cause.contains("surrogate") || cause.contains("end of hex escape") => {
            "a \\u escape is only half of an emoji, as when a text was cut short".to_owned()
        }
        _ => cause.chars().take(200).collect(),
    }
}

/// The value of the field `name`, as the type that it should have.
fn parse<'a, T: Deserialize<'a>>(name: &str, value: &'a RawValue, place: &Place) -> Result<T, Error> {
    serde_json::from_str(value.get())
        .map_err(|error| place.error(format!("in the field {}: {}", quote(name), cause(&error))))
}

/// The path of the text, if the user gave one. `messages[].text` is `messages.text`.
fn chosen_path(context: &Context) -> Option<String> {
    context.options.field.as_ref().map(|field| field.to_string().replace("[]", ""))
}

/// Makes posts of records.
pub(crate) struct Records {
    source: Box<dyn Iterator<Item = Result<Record, Error>> + Send>,
    /// The rest of a record that holds others.
    inner_records: VecDeque<Record>,
    /// The rest of a record that holds several posts.
    posts: VecDeque<Document>,
    exports: Exports,
}

impl Records {
    pub(crate) fn new(source: impl Iterator<Item = Result<Record, Error>> + Send + 'static) -> Self {
        Self {
            source: Box::new(source),
            inner_records: VecDeque::new(),
            posts: VecDeque::new(),
            exports: Exports::default(),
        }
    }

    /// The records of a JSON file.
    pub(crate) fn open(text: Text, context: &Context) -> Result<Self, Error> {
        let chosen = chosen_path(context);
        let arrays = platforms::streamed_arrays(chosen.as_deref());
        Ok(Self::new(Stream::new(text, Plan { arrays, text: chosen })?))
    }

    /// The arrays of `record` that hold the posts, if it is not a post itself. `field` is the path of the text in it.
    fn plan(record: &Record, fields: &Fields, field: Option<&str>, context: &mut Context) -> Option<Plan> {
        if let Some(field) = field {
            let is_nested = paths::meets_array(fields, field) && !fields.contains_key(field)
                || record::is_list_of_texts(fields, field);
            let text = paths::join(&record.path, field);
            return is_nested.then(|| Plan { arrays: platforms::streamed_arrays(Some(&text)), text: Some(text) });
        }
        if record.parent.is_some() || record::has_usual_text(fields) {
            return None;
        }
        if fields.contains_key("classes") && paths::meets_array(fields, ANNOTATOR_RECORDS) {
            // It runs in a browser.
            context.usual_unit = OffsetUnit::Utf16;
            return Some(Plan { arrays: vec![ANNOTATOR_RECORDS], text: None });
        }
        let arrays = platforms::arrays_in(fields);
        (!arrays.is_empty()).then_some(Plan { arrays, text: None })
    }

    fn read(&mut self, record: Record, context: &mut Context) -> Result<(), Error> {
        let place = context.file.at(record.line);
        let is_nested = record.parent.is_some();
        if is_nested && record.json.trim() == "null" {
            context.pass_over(&place);
            return Ok(());
        }
        let fields = record.fields(&context.file)?;
        let chosen = chosen_path(context);
        let field = chosen.as_deref().and_then(|chosen| paths::inside(chosen, &record.path));
        if let Some(export) = self.exports.recognise(&record, &fields, context) {
            self.posts.extend(self.exports.post(export, &record, fields, field, context)?);
            return Ok(());
        }
        if let Some(plan) = Self::plan(&record, &fields, field, context) {
            let mut inner = record.inner_records(plan, &context.file)?;
            inner.append(&mut self.inner_records);
            self.inner_records = inner;
            return Ok(());
        }
        if let Some(paragraphs) = fields.get("paragraphs").filter(|_| field.is_none() && !fields.contains_key("text")) {
            self.posts.extend(spacy::documents(paragraphs, &place, context)?);
            return Ok(());
        }
        if gliner::is_record(&fields) {
            self.posts.push_back(gliner::document(fields, &place, context)?);
            return Ok(());
        }
        let field = field.map(|field| Column::Name(field.to_owned()));
        let may_lack_text =
            self.exports.has_been_seen() || platforms::is_notice(&fields) || is_nested && chosen.is_some();
        if may_lack_text && !record::has_text(&fields, field.as_ref()) {
            context.pass_over(&place);
            return Ok(());
        }
        if is_nested && chosen.is_none() && record.path != ANNOTATOR_RECORDS {
            let message = format!("this is no export that jerga knows{}", paths::with_text(&record.json, &record.path));
            return Err(place.error(message).hint(Hint::NameTextField).fatal());
        }
        self.posts.extend(document(fields, field, place, context)?);
        Ok(())
    }
}

impl PostReader for Records {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        while self.posts.is_empty() {
            let Some(record) = self.inner_records.pop_front().map(Ok).or_else(|| self.source.next()) else { break };
            self.read(record?, context)?;
        }
        Ok(self.posts.pop_front())
    }
}
