//! Cuts JSON lines, or one large JSON array, into records without parsing them. So an array
//! streams, and a broken line costs only its own record.

use super::nested::{Plan, Walker};
use super::scanner::{self, End, MAX_DEPTH, Scanner, peek};
use super::{Record, paths};
use crate::document::Fields;
use crate::read::text::Text;
use crate::{Error, Hint};

/// A first object of more bytes than this is not read whole: the arrays in it are streamed.
const LARGE_OBJECT: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Lines,
    InArray,
    AfterArray,
}

pub(crate) struct Stream {
    text: Text,
    state: State,
    /// What ends a record that is not in an array.
    end: End,
    walker: Option<Walker>,
    /// What an error says of a large object that has none of the arrays that the walker looks for.
    text_paths: String,
}

/// The length of `window.YTD.tweets.part0 =`, with which the files of Twitter's archives start.
pub(crate) fn assignment_length(head: &str) -> Option<usize> {
    let (name, value) = head.split_once('=')?;
    let is_archive = ["window.YTD.", "Grailbird.data."].iter().any(|start| name.trim_start().starts_with(start));
    (is_archive && value.trim_start().starts_with('[')).then_some(name.len() + 1)
}

impl Stream {
    /// `plan` says which arrays of a large object are streamed.
    pub(super) fn new(mut text: Text, plan: Plan) -> Result<Self, Error> {
        let head = if text.is_stream() { String::new() } else { text.head()? };
        if let Some(length) = assignment_length(&head) {
            text.read_while(&mut Vec::new(), |bytes| length.min(bytes.len()))?;
        }
        // A first line that is one of spaCy's pairs does not open an array of records.
        let is_pair = |line: &str| {
            serde_json::from_str::<(String, Fields)>(line).is_ok_and(|(_, rest)| !rest.contains_key("text"))
        };
        let state = if head.trim_start().lines().next().is_some_and(is_pair) { State::Lines } else { State::Start };
        let mut stream =
            Self { text, state, end: scanner::end_of_values(&head), walker: None, text_paths: String::new() };
        if scanner::is_unfinished_object(&head) {
            let long_head = stream.text.head_of(LARGE_OBJECT)?;
            if long_head.len() >= LARGE_OBJECT && scanner::is_unfinished_object(&long_head) {
                stream.text_paths = paths::with_text(&scanner::closed(&head).unwrap_or_default(), "");
                stream.walker = Some(Walker::new(&mut stream.text, plan, "")?);
                stream.state = State::Lines;
            }
        }
        Ok(stream)
    }

    fn next_in_large_object(&mut self) -> Result<Option<Record>, Error> {
        let Some(walker) = &mut self.walker else { return Ok(None) };
        match walker.next(&mut self.text) {
            Ok(None) => Ok(self.walker.take().and(None)),
            Err(mut error) if !walker.has_found_array() && !self.text_paths.is_empty() => {
                error.message.push_str(&self.text_paths);
                Err(error.hint(Hint::NameTextField))
            }
            result => result,
        }
    }

    fn next_record(&mut self) -> Result<Option<Record>, Error> {
        if let Some(record) = self.next_in_large_object()? {
            return Ok(Some(record));
        }
        let text = &mut self.text;
        if self.state == State::Start {
            self.state = if peek(text, b"[")? == Some(b'[') { State::InArray } else { State::Lines };
        } else if self.state == State::InArray {
            peek(text, b",")?;
        }
        if self.state == State::InArray && peek(text, b"]")? == Some(b']') {
            self.state = State::AfterArray;
            peek(text, b";")?;
        }
        let has_more = peek(text, b"")?.is_some();
        let line = text.line;
        let place = text.file.at(line);
        match (self.state, has_more) {
            (State::InArray, false) => {
                return Err(place.error("the file ends before its JSON array is closed").fatal());
            }
            (State::AfterArray, true) => {
                return Err(place.error("there is more after the end of the JSON array").fatal());
            }
            (_, false) => return Ok(None),
            _ => {}
        }
        let is_in_array = self.state == State::InArray;
        let (json, scanner) = Scanner::take(text, if is_in_array { End::Before(b",]") } else { self.end })?;
        if scanner.is_too_deep() {
            let error = place.error(format!("the JSON is nested deeper than the limit of {MAX_DEPTH}"));
            return Err(if !is_in_array && text.next_line().is_ok() { error } else { error.fatal() });
        }
        Ok(Some(Record { is_in_array, ..Record::new(text.decode(json, line)?, line) }))
    }
}

impl Iterator for Stream {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}
