//! The kind of a name, and the renaming of kinds.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A kind of name, such as `PER`. It is never blank, and holds no control character.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(Arc<str>);

impl FromStr for Label {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = name.trim();
        match name {
            "" => Err("a label is empty".to_owned()),
            _ if name.len() > 200 => Err(format!("the label {} is longer than 200 bytes", crate::quote(name))),
            _ if name.contains(char::is_control) => Err(format!("the label {name:?} holds a control character")),
            _ => Ok(Self(name.into())),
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
    /// What `label` becomes, or `None` if its entities are removed.
    pub fn apply(&self, label: &Label) -> Option<Label> {
        self.0.get(label).cloned().unwrap_or_else(|| Some(label.clone()))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromStr for LabelMap {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut map = BTreeMap::new();
        for pair in list.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (old, new) = pair.split_once('=').ok_or_else(|| format!("expected OLD=NEW, found {pair:?}"))?;
            let new = Some(new.parse::<Label>()?).filter(|new| &**new != "O");
            if map.insert(old.parse()?, new.clone()).is_some_and(|earlier| earlier != new) {
                return Err(format!("{} is given two new names", old.trim()));
            }
        }
        Ok(Self(map))
    }
}
