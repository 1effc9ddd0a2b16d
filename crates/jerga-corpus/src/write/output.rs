//! What a format's writer works with: the stream, the options, and the steps that several formats take.

use std::borrow::Cow;
use std::io;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Entity, Options, Sink};
use crate::read::table::is_document_marker;
use crate::{Document, Error, Scheme, Tag, WarningKind, Warnings};

pub(crate) struct Output<'a> {
    pub(crate) out: Sink<'a>,
    pub(crate) options: Options,
    pub(crate) warnings: Warnings,
    /// How many posts have been written.
    pub(crate) posts: usize,
}

impl Output<'_> {
    pub(crate) fn entities<'a>(&self, document: &'a Document) -> Vec<Entity<'a>> {
        Entity::all(&document.text, &document.spans, self.options.offsets)
    }

    pub(crate) fn entities_json(&self, document: &Document) -> io::Result<String> {
        Ok(serde_json::to_string(&self.entities(document))?)
    }

    /// Writes one JSON object on one line: the input's fields, and then those of `own`.
    pub(crate) fn json_record(&mut self, document: &Document, own: &impl Serialize) -> io::Result<()> {
        let own = serde_json::to_vec(own)?;
        self.out.write_all(b"{")?;
        let has_own = own != b"{}";
        for (number, (name, value)) in (1..).zip(&document.fields) {
            serde_json::to_writer(&mut *self.out, name)?;
            self.out.write_all(b":")?;
            // A line break in JSON lies between values, never in a string.
            value.get().split(['\n', '\r']).try_for_each(|line| self.out.write_all(line.trim_ascii().as_bytes()))?;
            if has_own || number < document.fields.len() {
                self.out.write_all(b",")?;
            }
        }
        self.out.write_all(&own[1..])
    }

    /// Frees the field `text`, and the field `name` for the labels.
    pub(crate) fn make_room(&mut self, document: &mut Document, name: &str) {
        document.fields.shift_remove("text");
        if document.fields.get(name).is_some_and(|value| value.get().starts_with('[')) {
            if document.fields.shift_remove(name).is_some_and(|value| value.get() != "[]") {
                self.warnings.add(WarningKind::Overwritten, "its earlier spans were replaced", document.place.clone());
            }
        } else {
            document.set_aside(name, &mut self.warnings);
        }
    }

    /// Gives `document` tokens that its spans fit, and returns their tags.
    pub(crate) fn tags(&mut self, document: &mut Document) -> Result<Vec<Tag>, Error> {
        self.options.repairs.align(document, &mut self.warnings)?;
        let tokens = document.tokens().unwrap_or_default();
        for pair in document.spans.windows(2).filter(|_| self.options.scheme == Scheme::Io) {
            if pair[0].label() == pair[1].label() && pair[0].tokens(tokens).end == pair[1].tokens(tokens).start {
                let place = document.place_of(pair[1].range().start);
                self.warnings.add(WarningKind::RunTogether, "the two became one", place);
            }
        }
        Ok(document.encode(tokens, self.options.scheme))
    }

    /// [`tags`](Self::tags), for a format with a row a token.
    pub(crate) fn row_tags(&mut self, document: &mut Document) -> Result<Vec<Tag>, Error> {
        let tags = self.tags(document)?;
        if tags.is_empty() {
            self.warnings.add(WarningKind::NoTokens, "it has no rows in the output", document.place.clone());
        }
        Ok(tags)
    }

    /// The tokens, changed where they would not read back from a row.
    pub(crate) fn row_words<'a>(&mut self, document: &'a Document) -> Vec<Cow<'a, str>> {
        let respell = |(number, word): (usize, &'a str)| {
            let (spelling, action) = if word.contains(['\t', '\r', '\n']) {
                (word.replace(['\t', '\r', '\n'], " "), "tabs and line breaks became spaces")
            } else if is_document_marker(word.trim_ascii(), number == 0) {
                (format!("{word}_"), "_ was added to DOCSTART")
            } else {
                return word.into();
            };
            self.warnings.add(WarningKind::Respelled, action, document.place.clone());
            spelling.into()
        };
        document.words().into_iter().enumerate().map(respell).collect()
    }
}

/// A JSON string's text, or any other value's JSON.
pub(crate) fn field_text(value: &RawValue) -> String {
    serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned())
}
