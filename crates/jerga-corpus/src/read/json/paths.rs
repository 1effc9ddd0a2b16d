//! Dotted paths into a record, such as `user.name`.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::document::Fields;
use crate::{list, quote};

/// How many paths an error lists.
const LISTED: usize = 6;

fn member<'a>(object: &'a RawValue, key: &str) -> Option<&'a RawValue> {
    let json = Some(object.get()).filter(|json| json.starts_with('{'))?;
    serde_json::from_str::<HashMap<String, &RawValue>>(json).ok()?.remove(key)
}

/// The values at each step of `path`, as far as it leads through objects.
fn steps<'a>(fields: &'a Fields, path: &str) -> impl Iterator<Item = &'a RawValue> {
    let mut keys = path.split('.');
    let first = keys.next().and_then(|key| fields.get(key)).map(|value| &**value);
    std::iter::successors(first, move |value| member(value, keys.next()?))
}

/// The value at `path`, unless that is null.
pub(crate) fn get<'a>(fields: &'a Fields, path: &str) -> Option<&'a RawValue> {
    steps(fields, path).nth(path.matches('.').count()).filter(|value| value.get() != "null")
}

/// Whether `path` leads to an array, or through one.
pub(super) fn meets_array(fields: &Fields, path: &str) -> bool {
    steps(fields, path).any(|value| value.get().starts_with('['))
}

pub(super) fn join(outer: &str, inner: &str) -> String {
    if outer.is_empty() { inner.to_owned() } else { format!("{outer}.{inner}") }
}

/// What is left of `path` inside `outer`.
pub(super) fn inside<'a>(path: &'a str, outer: &str) -> Option<&'a str> {
    if outer.is_empty() { Some(path) } else { path.strip_prefix(outer)?.strip_prefix('.') }
}

/// Adds the number of words at each path.
fn count_words(value: &Value, path: &str, words: &mut IndexMap<String, usize>) {
    match value {
        Value::String(text) if text.contains(char::is_alphabetic) => {
            *words.entry(path.to_owned()).or_default() += text.split_whitespace().count();
        }
        Value::Array(items) => items.iter().for_each(|item| count_words(item, path, words)),
        Value::Object(members) => members.iter().for_each(|(key, value)| count_words(value, &join(path, key), words)),
        _ => {}
    }
}

/// The end of an error's message, with the paths that hold most words in the JSON `record`, which is at `outer`.
pub(super) fn with_text(record: &str, outer: &str) -> String {
    let mut words = IndexMap::new();
    count_words(&serde_json::from_str(record).unwrap_or_default(), outer, &mut words);
    words.sort_by_cached_key(|_, &words| Reverse(words));
    if words.is_empty() {
        return String::new();
    }
    format!("; these paths hold text: {}", list(words.keys().take(LISTED).map(|path| quote(path))))
}
