//! Cuts JSON lines, or one large JSON array, into records without parsing them. So an array
//! streams, and a broken line costs only its own record.

use crate::Error;
use crate::read::text::Text;

/// The most brackets that may be open at once.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Lines,
    InArray,
    AfterArray,
}

/// Follows strings and brackets through one record.
#[derive(Default)]
struct Scanner {
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The last byte that was not white space.
    last: u8,
    at_line_start: bool,
    spans_lines: bool,
    ended: bool,
}

impl Scanner {
    /// How many of `bytes` belong to the record.
    fn scan(&mut self, bytes: &[u8], in_array: bool) -> usize {
        for (at, &byte) in bytes.iter().enumerate() {
            self.ended = match byte {
                _ if self.depth > MAX_DEPTH => true,
                b',' | b']' if in_array => self.depth == 0 && !self.in_string,
                _ if in_array => false,
                // A record goes on to another line only if it is laid out for reading.
                b'\n' => self.depth == 0 || self.in_string || !(self.spans_lines || b"{[,".contains(&self.last)),
                b'{' => self.at_line_start,
                _ => false,
            };
            if self.ended {
                return at;
            }
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            self.at_line_start = byte == b'\n';
            self.spans_lines |= self.at_line_start;
            self.last = if byte.is_ascii_whitespace() { self.last } else { byte };
        }
        bytes.len()
    }
}

pub(crate) struct Stream {
    text: Text,
    state: State,
}

impl Stream {
    /// With `by_lines`, a first `[` starts a record and not an array of them.
    pub(crate) fn new(text: Text, by_lines: bool) -> Self {
        Self { text, state: if by_lines { State::Lines } else { State::Start } }
    }

    /// Whether the records are the items of an array.
    pub(crate) fn is_array(&self) -> bool {
        self.state != State::Lines
    }

    /// Skips white space and gives the next byte, which is taken only if it is among `expected`.
    fn peek(&mut self, expected: &[u8]) -> Result<Option<u8>, Error> {
        let mut found = None;
        loop {
            let skip = |bytes: &[u8]| {
                let rest = bytes.trim_ascii_start();
                found = rest.first().copied();
                bytes.len() - rest.len() + usize::from(found.is_some_and(|byte| expected.contains(&byte)))
            };
            if !self.text.read_while(&mut Vec::new(), skip)? || found.is_some() {
                return Ok(found);
            }
        }
    }

    /// The next record's first line and text.
    pub(crate) fn next(&mut self) -> Result<Option<(usize, String)>, Error> {
        if self.state == State::Start {
            self.state = if self.peek(b"[")? == Some(b'[') { State::InArray } else { State::Lines };
        } else if self.state == State::InArray {
            self.peek(b",")?;
        }
        if self.state == State::InArray && self.peek(b"]")? == Some(b']') {
            self.state = State::AfterArray;
        }
        let more = self.peek(b"")?.is_some();
        let (line, place) = (self.text.line, self.text.file.at(self.text.line));
        match (self.state, more) {
            (State::InArray, false) => {
                return Err(place.error("the file ends before its JSON array is closed").fatal());
            }
            (State::AfterArray, true) => {
                return Err(place.error("there is more after the end of the JSON array").fatal());
            }
            (_, false) => return Ok(None),
            _ => {}
        }
        let (mut record, mut scanner) = (Vec::new(), Scanner::default());
        while !scanner.ended
            && self.text.read_while(&mut record, |bytes| scanner.scan(bytes, self.state == State::InArray))?
        {}
        if scanner.depth > MAX_DEPTH {
            let error = place.error(format!("the JSON is nested deeper than the limit of {MAX_DEPTH}"));
            return Err(if self.state == State::Lines && self.text.next_line().is_ok() {
                error
            } else {
                error.fatal()
            });
        }
        Ok(Some((line, self.text.decode(record, line)?)))
    }
}
