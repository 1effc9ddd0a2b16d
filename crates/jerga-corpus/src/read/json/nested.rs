//! Takes the records out of arrays that lie inside a JSON object, such as a chat's `messages`, as a stream.

use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};

use super::scanner::{End, MAX_DEPTH, Scanner, peek};
use super::{Record, cause, paths};
use crate::Error;
use crate::document::Fields;
use crate::read::text::{MAX_RECORD, Text};

/// Which arrays hold records.
pub(super) struct Plan {
    /// Their paths. Those may lead through other arrays.
    pub(super) arrays: Vec<&'static str>,
    /// The path of the text. The first array on its way holds records.
    pub(super) text: Option<String>,
}

impl Plan {
    fn leads_inside(&self, path: &str) -> bool {
        self.arrays.iter().copied().chain(self.text.as_deref()).any(|goal| paths::inside(goal, path).is_some())
    }

    fn has_array(&self, path: &str) -> bool {
        self.leads_inside(path) || self.arrays.contains(&path) || self.text.as_deref() == Some(path)
    }

    fn has_records_in(&self, path: &str) -> bool {
        self.arrays.iter().all(|goal| paths::inside(goal, path).is_none())
    }
}

/// An object or an array that has been entered.
enum Frame {
    Object { path: String, key: String, fields: Fields, bytes: usize },
    Array { path: String, parent: Arc<Fields> },
}

pub(super) struct Walker {
    plan: Plan,
    frames: Vec<Frame>,
    first_line: usize,
    has_found_array: bool,
}

/// The next value of `text`.
fn take_value(text: &mut Text, ends: &'static [u8]) -> Result<String, Error> {
    let line = text.line;
    let (json, scanner) = Scanner::take(text, End::Before(ends))?;
    if scanner.is_too_deep() {
        return Err(text
            .file
            .at(line)
            .error(format!("the JSON is nested deeper than the limit of {MAX_DEPTH}"))
            .fatal());
    }
    text.decode(json, line)
}

impl Walker {
    /// Enters the object that `text` is at, whose path is `path`.
    pub(super) fn new(text: &mut Text, plan: Plan, path: &str) -> Result<Self, Error> {
        let mut walker = Self { plan, frames: Vec::new(), first_line: text.line, has_found_array: false };
        walker.enter_object(text, path.to_owned(), String::new())?;
        Ok(walker)
    }

    pub(super) fn has_found_array(&self) -> bool {
        self.has_found_array
    }

    fn enter_object(&mut self, text: &mut Text, path: String, key: String) -> Result<(), Error> {
        peek(text, b"{")?;
        self.frames.push(Frame::Object { path, key, fields: Fields::new(), bytes: 0 });
        Ok(())
    }

    /// The next record. An object with none of the arrays is a record itself.
    pub(super) fn next(&mut self, text: &mut Text) -> Result<Option<Record>, Error> {
        while let Some(frame) = self.frames.last() {
            peek(text, b",")?;
            let closer = if let Frame::Array { .. } = frame { b']' } else { b'}' };
            let Some(next) = peek(text, &[closer])? else {
                return Err(text.file.at(text.line).error("the file ends before its JSON is closed").fatal());
            };
            match frame {
                _ if next == closer => {
                    if let Some(whole) = self.leave() {
                        return Ok(Some(whole));
                    }
                }
                Frame::Object { .. } => self.take_member(text).map_err(Error::fatal)?,
                Frame::Array { path, .. } if next == b'{' && !self.plan.has_records_in(path) => {
                    self.enter_object(text, path.clone(), String::new())?;
                }
                Frame::Array { path, parent } => {
                    let line = text.line;
                    let record = Record::new(take_value(text, b",]")?, line);
                    return Ok(Some(Record {
                        path: path.clone(),
                        parent: Some(parent.clone()),
                        is_in_array: true,
                        ..record
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Leaves the innermost object or array. Gives the whole object at its end, if it had none of the arrays.
    fn leave(&mut self) -> Option<Record> {
        let Frame::Object { key, fields, .. } = self.frames.pop().filter(|_| !self.has_found_array)? else {
            return None;
        };
        let whole = to_raw_value(&fields).ok()?;
        let Some(Frame::Object { fields, .. }) = self.frames.last_mut() else {
            return Some(Record::new(whole.get().to_owned(), self.first_line));
        };
        fields.insert(key, whole);
        None
    }

    /// Keeps the next member of the innermost object, or enters it.
    fn take_member(&mut self, text: &mut Text) -> Result<(), Error> {
        let Some(Frame::Object { path, fields, bytes, .. }) = self.frames.last_mut() else { return Ok(()) };
        let place = text.file.at(text.line);
        let invalid = |error| place.error(format!("this is not valid JSON: {}", cause(&error)));
        let key: String = serde_json::from_str(&take_value(text, b":")?).map_err(invalid)?;
        peek(text, b":")?;
        let path = paths::join(path, &key);
        match peek(text, b"")? {
            Some(b'{') if self.plan.leads_inside(&path) => self.enter_object(text, path, key)?,
            Some(b'[') if self.plan.has_array(&path) => {
                peek(text, b"[")?;
                let parent = Arc::new(fields.clone());
                self.frames.push(Frame::Array { path, parent });
                self.has_found_array = true;
            }
            _ => {
                let value = take_value(text, b",}")?;
                *bytes += key.len() + value.len();
                if *bytes > MAX_RECORD {
                    return Err(place.error("a record is longer than the limit of 64 MiB"));
                }
                fields.insert(key, RawValue::from_string(value).map_err(invalid)?);
            }
        }
        Ok(())
    }
}
