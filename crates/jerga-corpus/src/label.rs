//! The kind of a name, and the renaming of kinds.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::quote;

const MAX_BYTES: usize = 200;

/// A kind of name, such as `PER`. It is never blank, and holds no control character.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(Arc<str>);

/// Why a text is not a [`Label`], a [`Tag`](crate::Tag) or a [`LabelMap`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum InvalidLabel {
    #[error("a label is empty")]
    Empty,
    #[error("the label {} is longer than {MAX_BYTES} bytes", quote(.0))]
    TooLong(String),
    #[error("the label {0:?} holds a control character")]
    ControlCharacter(String),
    #[error("expected the capital letter O, found {0:?}")]
    NotTheLetterO(String),
    #[error("expected a tag such as O or B-PER, found {}", quote(.0))]
    NotATag(String),
    #[error("expected OLD=NEW, found {0:?}")]
    NotAPair(String),
    #[error("{0} is given two new names")]
    RenamedTwice(Label),
}

impl FromStr for Label {
    type Err = InvalidLabel;

    fn from_str(name: &str) -> Result<Self, InvalidLabel> {
        match name.trim() {
            "" => Err(InvalidLabel::Empty),
            name if name.len() > MAX_BYTES => Err(InvalidLabel::TooLong(name.into())),
            name if name.contains(char::is_control) => Err(InvalidLabel::ControlCharacter(name.into())),
            name => Ok(Self(name.into())),
        }
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// Renames labels, as in `PERSON=PER,MISC=O`. Renaming to `O` removes the entity.
#[derive(Clone, Debug, Default)]
pub struct LabelMap(BTreeMap<Label, Option<Label>>);

impl LabelMap {
    /// The map that removes `labels`.
    pub fn removing(labels: impl IntoIterator<Item = Label>) -> Self {
        Self(labels.into_iter().map(|label| (label, None)).collect())
    }

    /// The map that renames the first label of each of `pairs` to the second.
    pub fn renaming(pairs: impl IntoIterator<Item = (Label, Label)>) -> Self {
        Self(pairs.into_iter().map(|(old, new)| (old, Some(new))).collect())
    }

    /// What `label` becomes, or `None` if its entities are removed.
    pub fn apply(&self, label: &Label) -> Option<Label> {
        self.0.get(label).cloned().unwrap_or_else(|| Some(label.clone()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromStr for LabelMap {
    type Err = InvalidLabel;

    fn from_str(list: &str) -> Result<Self, InvalidLabel> {
        let mut map = BTreeMap::new();
        for pair in list.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (old, new) = pair.split_once('=').ok_or_else(|| InvalidLabel::NotAPair(pair.into()))?;
            let new = Some(new.parse::<Label>()?).filter(|new| &**new != "O");
            if map.insert(old.parse()?, new.clone()).is_some_and(|earlier| earlier != new) {
                return Err(InvalidLabel::RenamedTwice(old.parse()?));
            }
        }
        Ok(Self(map))
    }
}
