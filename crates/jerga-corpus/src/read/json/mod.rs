//! JSON records, in the shapes that annotation tools and data sets give them.

mod label_studio;
mod labels;
mod record;
mod spacy;
mod spans;
mod stream;

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) use self::labels::LABEL_FIELDS;
pub(crate) use self::record::{TEXT_FIELDS, document};
use self::stream::Stream;
use super::text::Text;
use super::{Context, PostReader};
use crate::document::Fields;
use crate::{Document, Error, Place, quote};

pub(crate) struct Records {
    stream: Stream,
    /// The rest of a record that holds several posts.
    waiting: VecDeque<Document>,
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

impl Records {
    pub(crate) fn new(mut text: Text) -> Result<Self, Error> {
        // A first line that is one of spaCy's pairs does not open an array of records.
        let head = if text.is_stream() { String::new() } else { text.head()? };
        let is_pair = |line: &str| {
            serde_json::from_str::<(String, Fields)>(line).is_ok_and(|(_, rest)| !rest.contains_key("text"))
        };
        Ok(Self {
            stream: Stream::new(text, head.trim_start().lines().next().is_some_and(is_pair)),
            waiting: VecDeque::new(),
        })
    }

    fn fields(&self, line: usize, record: &str, file: &Place) -> Result<Fields, Error> {
        let text = |text| ("text".to_owned(), text);
        let fields = match record.as_bytes() {
            [b'"', ..] if self.stream.is_array() => {
                serde_json::from_str(record).map(|value| Fields::from([text(value)]))
            }
            // spaCy's training examples: `["text", {"entities": [[0, 4, "LOC"]]}]`
            [b'[', ..] => serde_json::from_str::<(_, Fields)>(record)
                .map(|(value, rest)| [text(value)].into_iter().chain(rest).collect()),
            [b'{', ..] => serde_json::from_str(record),
            _ => return Err(file.at(line).error(format!("expected a JSON object, found {}", quote(record.trim())))),
        };
        fields.map_err(|error| {
            let lines = error.line().clamp(1, record.trim_end().lines().count().max(1));
            let error = file.at(line + lines - 1).error(format!("this is not valid JSON: {}", cause(&error)));
            let is_python = [": NaN", ":NaN", "Infinity", "{'"].iter().any(|sign| record.contains(sign));
            if is_python {
                error.hint("JSON has no NaN, Infinity or single quotes; write null for a missing value")
            } else {
                error
            }
        })
    }
}

impl PostReader for Records {
    fn next(&mut self, context: &mut Context) -> Result<Option<Document>, Error> {
        while self.waiting.is_empty() {
            let Some((line, record)) = self.stream.next()? else { break };
            let (fields, place) = (self.fields(line, &record, &context.file)?, context.file.at(line));
            match fields.get("paragraphs").filter(|_| context.options.field.is_none() && !fields.contains_key("text")) {
                Some(paragraphs) => self.waiting.extend(spacy::documents(paragraphs, &place, context)?),
                None => self.waiting.extend(document(fields, context.options.field.clone(), place, context)?),
            }
        }
        Ok(self.waiting.pop_front())
    }
}
