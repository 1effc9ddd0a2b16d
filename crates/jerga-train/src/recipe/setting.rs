//! One key of a recipe, and its value.

use std::fmt;
use std::str::FromStr;

use toml::{Table, Value};

/// A change to a recipe. Parse one from `key=value`, where the value is TOML or a bare word.
///
/// ```
/// let setting: jerga_train::Setting = "training.dropout=0.3".parse()?;
/// assert_eq!(setting.key(), "training.dropout");
/// # Ok::<(), jerga_train::SettingSyntax>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    key: String,
    pub(crate) value: Value,
}

/// A setting has no `=`.
#[derive(Debug, thiserror::Error)]
#[error("expected KEY=VALUE, as in training.dropout=0.3")]
#[non_exhaustive]
pub struct SettingSyntax;

impl Setting {
    pub(crate) fn new(key: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { key: key.into(), value: value.into() }
    }

    /// Every value in `table`, with `prefix` before its key.
    pub(super) fn all_in(table: &Table, prefix: &str) -> Vec<Self> {
        let settings = |(key, value): (&String, &Value)| match value {
            Value::Table(table) => Self::all_in(table, &format!("{prefix}{key}.")),
            value => vec![Self::new(format!("{prefix}{key}"), value.clone())],
        };
        table.iter().flat_map(settings).collect()
    }

    /// Dotted, as in `model.crf`.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The value, which prints as TOML.
    pub fn value(&self) -> &(impl fmt::Display + serde::Serialize) {
        &self.value
    }
}

impl FromStr for Setting {
    type Err = SettingSyntax;

    fn from_str(text: &str) -> Result<Self, SettingSyntax> {
        let (key, value) = text.split_once('=').ok_or(SettingSyntax)?;
        Ok(Self::new(key.trim(), value.trim().parse::<Value>().unwrap_or_else(|_| value.trim().into())))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value.to_string().replace([' ', '"'], ""))
    }
}
