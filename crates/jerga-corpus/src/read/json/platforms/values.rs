//! Texts and dates, from the forms that platforms give them in.

use chrono::{DateTime, SecondsFormat};
use html5gum::{Token, Tokenizer};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::document::Fields;

/// A text, whole or as Telegram's list of pieces.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text")]
pub(super) enum Pieces {
    Plain(String),
    List(Vec<Pieces>),
    Styled { text: String },
}

pub(super) fn joined(pieces: Pieces) -> String {
    match pieces {
        Pieces::Plain(text) | Pieces::Styled { text } => text,
        Pieces::List(pieces) => pieces.into_iter().map(joined).collect(),
    }
}

/// How a text is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Markup {
    None,
    Html,
    /// Every string of the record has a character for each byte of its UTF-8.
    EscapedBytes,
}

fn without_html(html: &str) -> String {
    let mut text = Vec::new();
    for Ok(token) in Tokenizer::new(html) {
        match token {
            Token::String(part) => text.extend_from_slice(&part),
            Token::StartTag(tag) if !text.is_empty() => match &tag.name[..] {
                b"br" | b"li" => text.push(b'\n'),
                b"p" | b"blockquote" | b"pre" if !text.ends_with(b"\n\n") => text.extend(b"\n\n"),
                _ => {}
            },
            _ => {}
        }
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// A string that is not such bytes has been mended already, and is left as it is.
fn decode_bytes(value: &mut Value) {
    match value {
        Value::String(text) => {
            let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
            if let Some(decoded) = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
                *text = decoded;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(decode_bytes),
        Value::Object(members) => members.values_mut().for_each(decode_bytes),
        _ => {}
    }
}

impl Markup {
    /// Undoes what was done to every string of a record.
    pub(super) fn decode_fields(self, fields: &mut Fields) {
        let is_escaped = |json: &&mut Box<RawValue>| json.get().contains("\\u00") || !json.get().is_ascii();
        for json in fields.values_mut().filter(|_| self == Self::EscapedBytes).filter(is_escaped) {
            if let Ok(mut value) = serde_json::from_str(json.get()) {
                decode_bytes(&mut value);
                *json = to_raw_value(&value).expect("it came from JSON");
            }
        }
    }

    /// `text` as a reader sees it.
    pub(super) fn remove(self, text: String) -> String {
        if self == Self::Html { without_html(&text) } else { text }
    }
}

/// A Unix time in seconds or milliseconds, or a date in Twitter's form, in ISO 8601. Any other is left as it is.
pub(super) fn iso_date(date: Box<RawValue>) -> Box<RawValue> {
    let written = date.get().trim_matches('"');
    let time = match written.parse::<f64>() {
        // In seconds, this would be after the year 5000.
        Ok(milliseconds) if milliseconds > 1e11 => DateTime::from_timestamp_millis(milliseconds as i64),
        Ok(seconds) => DateTime::from_timestamp(seconds as i64, 0),
        Err(_) => DateTime::parse_from_str(written, "%a %b %d %T %z %Y").ok().map(|time| time.to_utc()),
    };
    time.and_then(|time| to_raw_value(&time.to_rfc3339_opts(SecondsFormat::Secs, true)).ok()).unwrap_or(date)
}
