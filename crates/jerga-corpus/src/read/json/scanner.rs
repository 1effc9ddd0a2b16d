//! Finds where a JSON value ends, without parsing it.

use serde::de::IgnoredAny;

use crate::Error;
use crate::read::text::Text;

/// The most brackets that may be open at once.
pub(crate) const MAX_DEPTH: usize = 100;

/// What ends a value.
#[derive(Clone, Copy, Default)]
pub(super) enum End {
    /// The end of its line, unless it is laid out for reading. A line that starts with `{` is always the next value, so a
    /// broken one takes no other with it.
    #[default]
    Line,
    /// The end of the line on which its brackets close.
    ClosingLine,
    /// One of these bytes, outside its strings and brackets.
    Before(&'static [u8]),
}

/// Follows strings and brackets through one value.
#[derive(Default)]
pub(super) struct Scanner {
    end: End,
    /// What closes each bracket that is open.
    closers: Vec<u8>,
    in_string: bool,
    escaped: bool,
    /// The last byte that was not white space.
    last: u8,
    at_line_start: bool,
    spans_lines: bool,
    ended: bool,
}

impl Scanner {
    /// How many of `bytes` belong to the value.
    fn scan(&mut self, bytes: &[u8]) -> usize {
        for (at, &byte) in bytes.iter().enumerate() {
            self.ended = match (self.end, byte) {
                _ if self.is_too_deep() => true,
                (End::Before(ends), _) => self.closers.is_empty() && !self.in_string && ends.contains(&byte),
                (End::Line, b'\n') => {
                    self.closers.is_empty() || self.in_string || !(self.spans_lines || b"{[,".contains(&self.last))
                }
                (End::Line, b'{') => self.at_line_start,
                (End::ClosingLine, b'\n') => self.closers.is_empty(),
                (End::Line | End::ClosingLine, _) => false,
            };
            if self.ended {
                return at;
            }
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                b'{' if !self.in_string => self.closers.push(b'}'),
                b'[' if !self.in_string => self.closers.push(b']'),
                b'}' | b']' if !self.in_string => drop(self.closers.pop()),
                _ => {}
            }
            self.at_line_start = byte == b'\n';
            self.spans_lines |= self.at_line_start;
            self.last = if byte.is_ascii_whitespace() { self.last } else { byte };
        }
        bytes.len()
    }

    pub(super) fn is_too_deep(&self) -> bool {
        self.closers.len() > MAX_DEPTH
    }

    /// Takes the next value from `text`. It stops early if the value [is too deep](Self::is_too_deep).
    pub(super) fn take(text: &mut Text, end: End) -> Result<(Vec<u8>, Self), Error> {
        let mut value = Vec::new();
        let mut scanner = Self { end, ..Self::default() };
        while !scanner.ended && text.read_while(&mut value, |bytes| scanner.scan(bytes))? {}
        Ok((value, scanner))
    }
}

/// What ends the values of a file that starts with `head`. Its first value may be valid JSON whose inner objects start lines.
pub(super) fn end_of_values(head: &str) -> End {
    let head = head.trim_ascii_start();
    let mut values = serde_json::Deserializer::from_str(head).into_iter::<IgnoredAny>();
    let first = match values.next() {
        Some(Ok(_)) => &head[..values.byte_offset()],
        // With only one such line, this may be a record that was cut short and the record after it.
        Some(Err(error)) if error.is_eof() && head.matches("\n{").nth(1).is_some() => head,
        _ => "",
    };
    if first.contains("\n{") { End::ClosingLine } else { End::Line }
}

/// Whether `head` is the start of one JSON object that goes on past it.
pub(super) fn is_unfinished_object(head: &str) -> bool {
    let head = head.trim_ascii_start();
    let mut scanner = Scanner { end: end_of_values(head), ..Scanner::default() };
    scanner.scan(head.as_bytes());
    head.starts_with('{') && !scanner.ended && !scanner.closers.is_empty()
}

/// `head`, the start of a JSON value, cut after an object and closed, so that it can be parsed.
pub(super) fn closed(head: &str) -> Option<String> {
    head.rmatch_indices('}').take(20).find_map(|(at, _)| {
        let mut scanner = Scanner { end: End::Before(b""), ..Scanner::default() };
        scanner.scan(&head.as_bytes()[..=at]);
        let closers = scanner.closers.iter().rev().map(|&closer| char::from(closer));
        (!scanner.in_string).then(|| head[..=at].chars().chain(closers).collect())
    })
}

/// Skips white space and gives the next byte, which is taken only if it is among `expected`.
pub(super) fn peek(text: &mut Text, expected: &[u8]) -> Result<Option<u8>, Error> {
    let mut found = None;
    loop {
        let skip = |bytes: &[u8]| {
            let rest = bytes.trim_ascii_start();
            found = rest.first().copied();
            bytes.len() - rest.len() + usize::from(found.is_some_and(|byte| expected.contains(&byte)))
        };
        if !text.read_while(&mut Vec::new(), skip)? || found.is_some() {
            return Ok(found);
        }
    }
}
