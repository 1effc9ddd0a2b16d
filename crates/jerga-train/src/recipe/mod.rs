//! A recipe: a network's description and its training schedule, as TOML.
//!
//! Every recipe is a list of changes to one set of defaults. So a file that was saved before some key existed still
//! opens, and the key keeps its default.

pub(crate) mod schedule;
mod setting;

use std::io::Read;
use std::path::Path;

use jerga_corpus::{Place, list};
use jerga_model::{Description, Member};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use self::schedule::Schedule;
pub use self::setting::{Setting, SettingSyntax};
use crate::Error;

const TRAINING_DEFAULTS: &str = include_str!("../../recipes/defaults.toml");

const FROM_READY: &str = include_str!("../../recipes/from-ready.toml");
const FROM_READY_LONG: &str = include_str!("../../recipes/from-ready-long.toml");

const BUILT_IN: [(&str, &str); 8] = [
    ("embedding-attention", include_str!("../../recipes/embedding-attention.toml")),
    ("concat-baseline", include_str!("../../recipes/concat-baseline.toml")),
    ("blstm-cnn", include_str!("../../recipes/blstm-cnn.toml")),
    ("fast", include_str!("../../recipes/fast.toml")),
    ("student", include_str!("../../recipes/student.toml")),
    ("accurate", include_str!("../../recipes/accurate.toml")),
    ("large", include_str!("../../recipes/large.toml")),
    ("finetune", include_str!("../../recipes/finetune.toml")),
];

const MAX_FILE_BYTES: usize = 1 << 20;

/// What to train, and how. Its methods that take or give a type of another crate may change between releases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub(crate) name: String,
    pub(crate) model: Description,
    pub(crate) training: Schedule,
}

/// Every key as TOML, with its default and a comment on what it means.
fn default_text() -> String {
    let training = &TRAINING_DEFAULTS[TRAINING_DEFAULTS.find("[training]\n").unwrap_or(0)..];
    format!("name = \"defaults\"\n\n{}\n{training}", Description::defaults())
}

/// Where the dotted `key` is written, in bytes.
fn position(table: &DeTable<'_>, key: &str) -> Option<usize> {
    let (first, rest) = key.split_once('.').unwrap_or((key, ""));
    match table.iter().find(|(name, _)| name.get_ref() == first)? {
        (_, value) if let DeValue::Table(inner) = value.get_ref() => position(inner, rest),
        (name, _) => Some(name.span().start),
    }
}

impl Recipe {
    /// The names of the built-in recipes.
    pub fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(name, _)| name)
    }

    /// Every key at its default.
    pub(crate) fn defaults() -> Self {
        toml::from_str(&default_text()).expect("the defaults have every key")
    }

    /// The built-in recipe called `name`, or else the one in the file of that name.
    pub fn load(name: &str) -> Result<Self, Error> {
        let file = Place::file(name);
        if let Some((_, text)) = BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
            return Self::parse(text, &file);
        }
        let mut text = String::new();
        let read =
            std::fs::File::open(name).and_then(|opened| opened.take(MAX_FILE_BYTES as u64).read_to_string(&mut text));
        if let Err(error) = read {
            let hint = format!("a recipe is a TOML file in UTF-8, or one of {}", list(Self::built_in()));
            return Err(file.error(error).hint(hint).into());
        }
        if text.len() >= MAX_FILE_BYTES {
            return Err(file.error("a recipe file is at most 1 MiB").into());
        }
        Self::parse(&text, &file)
    }

    fn parse(text: &str, file: &Place) -> Result<Self, Error> {
        let place_at = |byte: Option<usize>| {
            byte.map_or_else(|| file.clone(), |byte| file.at(1 + text[..byte].matches('\n').count()))
        };
        let refuse = |error: toml::de::Error| place_at(error.span().map(|span| span.start)).error(error.message());
        let mut table: Table = text.parse().map_err(refuse)?;
        let positions = DeTable::parse(text).map_err(refuse)?;
        let place_of = |key: &str| place_at(position(positions.get_ref(), key));
        let mut recipe = match table.remove("extends") {
            None => Self::defaults(),
            Some(Value::String(name)) if Self::built_in().any(|built_in| built_in == name) => Self::load(&name)?,
            Some(other) => return Err(place_of("extends").error(format!("{other} is not a built-in recipe")).into()),
        };
        recipe.name = Path::new(file.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Setting::all_in(&table, "").iter().try_for_each(|setting| recipe.change(setting, &place_of(setting.key())))?;
        Ok(recipe)
    }

    /// The recipe that trained `member`, of the model in `file`.
    pub fn of(member: &Member, file: &Place) -> Result<Self, Error> {
        let name = member.provenance().recipe.clone();
        let mut recipe = Self { name, model: member.featurizer().description.clone(), ..Self::defaults() };
        let training = Table::try_from(&member.provenance().training).map_err(|error| file.error(error))?;
        Setting::all_in(&training, "training.").iter().try_for_each(|setting| recipe.change(setting, file))?;
        Ok(recipe)
    }

    /// The recipe of a run that starts from `network`, of the ready model called `name`. The posts have many examples of
    /// each of `common_types`.
    ///
    /// A short schedule keeps what the network knows. Telling apart more types than it has needs a long one. Without a
    /// transformer's states to go by, so does learning any new type.
    pub(crate) fn from_ready(name: &str, network: &Member, common_types: &[String]) -> Self {
        let known = network.tags().labels();
        let has_new_type = common_types.iter().any(|label| known.iter().all(|known| **known != **label));
        let is_long = common_types.len() > known.len() || (has_new_type && network.featurizer().encoder.is_none());
        let text = if is_long { FROM_READY_LONG } else { FROM_READY };
        let schedule = Self::parse(text, &Place::default()).expect("the recipe is valid");
        Self { name: format!("from-{name}"), model: network.featurizer().description.clone(), ..schedule }
    }

    /// The network.
    pub fn description(&self) -> &Description {
        &self.model
    }

    fn table(&self) -> Table {
        Table::try_from(self).expect("a recipe is made of what TOML can hold")
    }

    fn settings(&self) -> Vec<Setting> {
        Setting::all_in(&self.table(), "")
    }

    /// The first key of `[model]` that has another value in `other`, with this recipe's value.
    pub(crate) fn model_difference(&self, other: &Self) -> Option<Setting> {
        let theirs = other.settings();
        self.settings().into_iter().find(|setting| setting.key().starts_with("model.") && !theirs.contains(setting))
    }

    pub(crate) fn reads_encoder_states(&self) -> bool {
        self.model.sources.encoder.layers().depth() > 0 || !self.training.encoder.depths.is_empty()
    }

    /// The groups of layers that it reads. If it gives them as depths, they are `by_depth`.
    pub(crate) fn layers(&self, by_depth: impl FnOnce() -> Vec<Vec<usize>>) -> Vec<Vec<usize>> {
        let numbered = &self.model.sources.encoder.layers().layers;
        if numbered.is_empty() && self.reads_encoder_states() { by_depth() } else { numbered.clone() }
    }

    /// Its network, with these groups of an encoder's `layers`.
    pub(crate) fn network_with(&self, layers: &[Vec<usize>]) -> Description {
        let mut network = self.model.clone();
        network.sources.encoder.layers_mut().layers = layers.to_vec();
        network
    }

    /// Whether it takes states or word pieces from a transformer.
    pub(crate) fn uses_encoder(&self) -> bool {
        self.reads_encoder_states() || self.model.sources.words.pieces_size > 0
    }

    pub(crate) fn tunes_encoder(&self) -> bool {
        self.training.encoder.tuned_layers > 0 && self.reads_encoder_states()
    }

    /// Refuses settings that do not go together. Keys change one at a time, so this is for the end.
    pub(crate) fn check_conflicts(&self, has_teacher: bool) -> Result<(), Error> {
        let conflict = match self.training.per_type {
            true if has_teacher => "a student is one network",
            true if self.tunes_encoder() => "an encoder is fine-tuned for one network",
            _ => return Ok(()),
        };
        Err(Error::PerTypeConflict { recipe: self.name.clone(), conflict })
    }

    /// Changes one value.
    pub fn set(&mut self, setting: &Setting) -> Result<(), Error> {
        self.change(setting, &Place::file(&setting.to_string()))
    }

    fn change(&mut self, setting: &Setting, place: &Place) -> Result<(), Error> {
        let key = setting.key();
        let mut whole = Value::Table(self.table());
        let slot = key.split('.').try_fold(&mut whole, |table, name| table.get_mut(name));
        let Some(slot) = slot.filter(|slot| !slot.is_table()) else {
            return Err(Error::UnknownKey {
                place: place.to_string(),
                key: key.into(),
                nearest: self.nearest_key(key),
            });
        };
        *slot = setting.value.clone();
        let changed: Self = whole.try_into().map_err(|error| place.error(format!("{key}: {}", error.message())))?;
        changed.model.validate().and_then(|()| changed.training.validate()).map_err(|error| place.error(error))?;
        *self = changed;
        Ok(())
    }

    fn nearest_key(&self, key: &str) -> Option<String> {
        let last_part = |key: &str| key.rsplit('.').next().unwrap_or_default().chars().take(100).collect::<String>();
        let edits = |known: &str| strsim::osa_distance(&last_part(known), &last_part(key));
        let keys = self.settings().into_iter().map(|setting| setting.key().to_owned());
        let nearest = keys.min_by_key(|known| (edits(known), known.len().abs_diff(key.len())));
        nearest.filter(|known| edits(known) <= last_part(key).len() / 3)
    }

    /// The recipe as a file with every key, and comments on what they mean.
    pub fn to_toml(&self) -> String {
        let whole = Value::Table(self.table());
        let mut section = &whole;
        let mut text = String::new();
        for line in default_text().lines() {
            let (code, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
            let mut code = code.trim_end().to_owned();
            if let Some(path) = code.strip_prefix('[').and_then(|header| header.strip_suffix(']')) {
                section = path.split('.').fold(&whole, |table, name| &table[name]);
            } else if let Some((key, _)) = code.split_once(" = ") {
                code = format!("{key} = {}", section[key]);
            }
            let line = if code.is_empty() { comment.to_owned() } else { format!("{code:<27} {comment}") };
            text.extend([line.trim_end(), "\n"]);
        }
        text
    }
}
