//! Which placeholder each name has.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use jerga_corpus::{Error, Label, Place, files, quote};
use serde_json::{Map, Value};

use crate::spelling;

/// The label of the placeholders of handles, user names and columns.
pub(super) const USER: &str = "USER";

struct Entry {
    placeholder: String,
    label: Label,
    spellings: Vec<String>,
}

/// The mapping from placeholders to names. Its file is a JSON object, with a list of spellings for each placeholder.
#[derive(Default)]
pub struct Key {
    entries: Vec<Entry>,
    /// The entry of each spelling, by its [`identity`].
    by_spelling: HashMap<String, usize>,
    /// The highest number of each label.
    numbers: HashMap<Label, usize>,
}

/// The user name in a handle, or in a column.
pub(super) fn user_name(written: &str) -> &str {
    let written = written.trim();
    ["@", "＠", "/u/", "u/"].iter().find_map(|sign| written.strip_prefix(sign)).unwrap_or(written)
}

/// Equal for spellings that surely are one name. `ana_p` and `anap` are two users.
fn identity(text: &str, label: &str) -> String {
    if label == USER { format!("@{}", user_name(text).to_lowercase()) } else { spelling::key(text) }
}

/// The label and the number of `[PER_1]`.
fn parts(placeholder: &str) -> Option<(Label, usize)> {
    let (label, number) = placeholder.strip_prefix('[')?.strip_suffix(']')?.rsplit_once('_')?;
    Some((label.parse().ok()?, number.parse::<u32>().ok()? as usize))
}

impl Key {
    /// The key in the file at `path`, or an empty one if there is no such file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let place = Place::path(path);
        let mut key = Self::default();
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(key),
            text => text.map_err(|error| place.error(error))?,
        };
        let refuse = |cause: String| place.error(format!("this is not a key that masking saved: {cause}"));
        let text = text.trim_start_matches('\u{feff}').trim();
        let saved: Map<String, Value> = if text.is_empty() {
            Map::new()
        } else {
            serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?
        };
        for (placeholder, spellings) in saved {
            let (label, number) =
                parts(&placeholder).ok_or_else(|| refuse(format!("{} is no placeholder", quote(&placeholder))))?;
            let spellings: Vec<String> =
                serde_json::from_value(spellings).map_err(|error| refuse(error.to_string()))?;
            let highest = key.numbers.entry(label.clone()).or_default();
            *highest = number.max(*highest);
            key.entries.push(Entry { placeholder, label, spellings: Vec::new() });
            spellings.iter().for_each(|text| key.add_spelling(key.entries.len() - 1, text));
        }
        Ok(key)
    }

    /// Writes the file, which its owner alone may read.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let entries = self.entries.iter().map(|entry| (entry.placeholder.clone(), entry.spellings.clone().into()));
        let json = Value::Object(entries.collect());
        files::write_privately(path, |file| file.write_all(format!("{json:#}\n").as_bytes()))
            .map_err(|error| Place::path(path).error(error))
    }

    /// Every spelling, with the label of its placeholder.
    pub(super) fn spellings(&self) -> impl Iterator<Item = (&str, &Label)> {
        self.entries.iter().flat_map(|entry| entry.spellings.iter().map(|text| (text.as_str(), &entry.label)))
    }

    /// The entry that `text` has as a name with that `label`.
    pub(super) fn find(&self, text: &str, label: &str) -> Option<usize> {
        self.by_spelling.get(&identity(text, label)).copied()
    }

    /// A new entry, with the next number of its `label`.
    pub(super) fn add(&mut self, label: &Label) -> usize {
        let number = self.numbers.entry(label.clone()).or_default();
        *number += 1;
        self.entries.push(Entry {
            placeholder: format!("[{label}_{number}]"),
            label: label.clone(),
            spellings: Vec::new(),
        });
        self.entries.len() - 1
    }

    /// Notes that `text` is a spelling of that `entry`. A user's full name is that of a person in the posts too.
    pub(super) fn add_spelling(&mut self, entry: usize, text: &str) {
        let Entry { label, spellings, .. } = &mut self.entries[entry];
        self.by_spelling.entry(identity(text, label)).or_insert(entry);
        if text.contains(' ') {
            self.by_spelling.entry(spelling::key(text)).or_insert(entry);
        }
        if !spellings.iter().any(|known| known == text) {
            spellings.push(text.to_owned());
        }
    }

    pub(super) fn placeholder(&self, entry: usize) -> &str {
        &self.entries[entry].placeholder
    }
}
