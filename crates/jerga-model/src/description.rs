//! The parts of a network and their sizes: the `[model]` half of a recipe.

use std::ops::RangeInclusive;

use jerga_corpus::{Label, Scheme};
use jerga_text::Normalizer;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::sources::Sources;

/// The keys that belong to no word source.
const NETWORK_DEFAULTS: &str = r#"[model]
combiner = "attention"      # "attention" weighs the word sources; "concat" only puts them side by side
attention_size = 64
hidden = [128, 128, 128]    # each BiLSTM layer's size, for one direction
relu = false                # on the top layer's states
crf = "bigram"              # a token has a score for each pair of tags ("bigram") or for each tag ("unigram")
tags = "bio"                # "bio", "bioes", or "io", in which neighbours of one type are one entity
units = false               # read the parts of tokens, such as a hashtag's words, all in plain letters
optional_handles = false    # give names in handles only when asked to, as the ready models do
optional_labels = []        # give these labels only when asked to, as the built-in model does with three of its six
"#;

const TEXT_DEFAULTS: &str = r#"
[model.text]
strip_edge_punctuation = false   # the embedding-attention paper turns this on for Arabic
strip_diacritics = false
strip_tatweel = false

[model.text.placeholders]
url = true
user = true
hash_tag = true
punct = true
num = true
time = true
date = true
emoji = true
"#;

/// How the word sources become one vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Combiner {
    /// Side by side.
    Concat,
    /// Side by side, each scaled by a weight that depends on the word.
    Attention,
}

/// What a token's state gives the CRF.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CrfScores {
    /// A score for each tag.
    Unigram,
    /// A score for each pair of the previous tag and this one.
    Bigram,
}

/// A network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// See [`Combiner`].
    pub combiner: Combiner,
    /// The width of the attention's hidden layer.
    pub attention_size: usize,
    /// The size of each direction's state in each BiLSTM layer.
    pub hidden: Vec<usize>,
    /// Whether the top layer's states pass through a ReLU.
    pub relu: bool,
    /// See [`CrfScores`].
    pub crf: CrfScores,
    /// BIO or BIOES.
    pub tags: Scheme,
    /// Whether it reads the units of tokens, and not whole tokens.
    pub units: bool,
    /// Whether its names in handles are left out unless they are asked for.
    pub optional_handles: bool,
    /// The labels that are left out unless they are asked for.
    pub optional_labels: Vec<Label>,
    /// The settings of each word source.
    #[serde(flatten)]
    pub sources: Sources,
    /// How a token becomes the form that the sources see.
    pub text: Normalizer,
}

/// A recipe key whose value is out of range.
#[derive(Debug, thiserror::Error)]
#[error("{key} must be {expected}")]
pub struct InvalidSetting {
    /// Dotted, as in `model.hidden`.
    pub key: &'static str,
    /// What it may be.
    pub expected: String,
}

impl InvalidSetting {
    /// Refuses a `value` of `key` that is not in `range`.
    pub fn check_range<T: PartialOrd + std::fmt::Display>(
        key: &'static str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), Self> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self { key, expected: format!("from {} to {}, not {value}", range.start(), range.end()) })
    }
}

impl Description {
    /// Every key of `[model]` as TOML, with its default and a comment on what it means.
    ///
    /// A recipe or a model file that lacks a key gets this value, so a default must never change.
    pub fn defaults() -> String {
        // A key that is directly under `[model]` must come before the first inner table.
        let (tables, keys): (Vec<_>, Vec<_>) =
            Sources::defaults().into_iter().partition(|defaults| defaults.trim_start().starts_with('['));
        [NETWORK_DEFAULTS, &keys.concat(), &tables.concat(), TEXT_DEFAULTS].concat()
    }

    /// Reads a description from a model file, which may be older than some of the keys.
    pub(crate) fn deserialize_with_defaults<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut defaults: Value = toml::from_str(&Self::defaults()).expect("the defaults are valid TOML");
        let mut description = defaults["model"].take();
        overlay::<D>(&mut description, Value::deserialize(deserializer)?)?;
        serde_json::from_value(description).map_err(D::Error::custom)
    }

    /// Names the first setting that is out of range.
    pub fn validate(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::check_range("model.attention_size", self.attention_size, 1..=1024)?;
        if !(1..=8).contains(&self.hidden.len()) {
            let expected = format!("a list of 1 to 8 layers, not {}", self.hidden.len());
            return Err(InvalidSetting { key: "model.hidden", expected });
        }
        for &hidden in &self.hidden {
            InvalidSetting::check_range("model.hidden", hidden, 1..=1024)?;
        }
        if ![Scheme::Bio, Scheme::Bioes, Scheme::Io].contains(&self.tags) {
            return Err(InvalidSetting { key: "model.tags", expected: "bio, bioes or io".into() });
        }
        self.sources.all().iter().try_for_each(|source| source.validate())
    }
}

/// Sets each key of `base` that `given` has, and refuses any other.
fn overlay<'de, D: Deserializer<'de>>(base: &mut Value, given: Value) -> Result<(), D::Error> {
    match (base, given) {
        (Value::Object(base), Value::Object(given)) => given.into_iter().try_for_each(|(key, value)| {
            let slot = base.get_mut(&key).ok_or_else(|| D::Error::custom(format!("unknown field `{key}`")))?;
            overlay::<D>(slot, value)
        }),
        (base, given) => {
            *base = given;
            Ok(())
        }
    }
}
