//! Tags, and the schemes by which a row of tags stands for entities.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Choice, InvalidLabel, Label};

choice! {
    /// A way to write entities as tags.
    pub enum Scheme {
        /// `B-` starts every entity.
        #[default]
        Bio = "bio",
        /// Only `I-`: neighbouring entities of one type run together.
        Io = "io",
        /// `B-` only parts neighbouring entities of one type.
        Iob1 = "iob1",
        /// `E-` ends an entity, and `S-` is an entity of one token.
        Bioes = "bioes",
        /// BIOES with `L-` and `U-`.
        Bilou = "bilou",
    }
}

impl Serialize for Scheme {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::ALL.iter().find(|choice| choice.0 == *self).map_or("", |choice| choice.1).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Scheme {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let found = Self::ALL.iter().find(|choice| choice.1 == name).map(|choice| choice.0);
        found.ok_or_else(|| de::Error::invalid_value(de::Unexpected::Str(&name), &"a tag scheme, such as bio or bioes"))
    }
}

/// One token's tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Tag {
    /// `O`
    Outside,
    /// `-`, for a token that may or may not be in an entity.
    Unknown,
    /// A prefix, one of `BIESLU`, and a label.
    Inside(char, Label),
}

impl Tag {
    /// The prefix and the label of `B-PER`, `b-PER` or `B_PER`.
    fn split(tag: &str) -> Option<(char, &str)> {
        match tag.as_bytes() {
            [prefix, b'-' | b'_', ..] if b"BIESLUM".contains(&prefix.to_ascii_uppercase()) => {
                // The BMES scheme's middle.
                let prefix = char::from(prefix.to_ascii_uppercase());
                Some((if prefix == 'M' { 'I' } else { prefix }, &tag[2..]))
            }
            _ => None,
        }
    }

    /// Whether `cell` could hardly be anything but a tag.
    pub(crate) fn is_evident(cell: &str) -> bool {
        cell == "O"
            || Self::split(cell).is_some_and(|(_, label)| !label.is_empty() && cell.starts_with(char::is_uppercase))
    }

    /// Whether `cell` has a prefix, unlike `O` and a bare label.
    pub(crate) fn has_prefix(cell: &str) -> bool {
        Self::split(cell).is_some()
    }

    pub(crate) fn label(&self) -> Option<&Label> {
        match self {
            Self::Outside | Self::Unknown => None,
            Self::Inside(_, label) => Some(label),
        }
    }

    /// Its prefix and its label, unless it is `O`.
    pub(crate) fn parts(&self) -> Option<(char, &Label)> {
        match self {
            Self::Outside | Self::Unknown => None,
            Self::Inside(prefix, label) => Some((*prefix, label)),
        }
    }
}

/// The entities that `tags` of any scheme stand for, as ranges of tokens. Each tag is a prefix and a label, or `None` for
/// `O`. As in conlleval, a tag that cannot continue an entity starts one.
pub fn decode_tags<L: PartialEq>(tags: impl IntoIterator<Item = Option<(char, L)>>) -> Vec<(Range<usize>, L)> {
    let mut entities: Vec<(Range<usize>, L)> = Vec::new();
    let mut is_open = false;
    for (token, tag) in tags.into_iter().enumerate() {
        let Some((prefix, label)) = tag else {
            is_open = false;
            continue;
        };
        match entities.last_mut() {
            Some((range, last)) if is_open && *last == label && continues(prefix) => range.end += 1,
            _ => entities.push((token..token + 1, label)),
        }
        is_open = leaves_open(prefix);
    }
    entities
}

/// Whether a tag with this prefix can be a later token of an entity.
fn continues(prefix: char) -> bool {
    matches!(prefix, 'I' | 'E' | 'L')
}

/// Whether an entity can go on after a tag with this prefix.
fn leaves_open(prefix: char) -> bool {
    matches!(prefix, 'B' | 'I')
}

impl FromStr for Tag {
    type Err = InvalidLabel;

    /// A label with no prefix is a tag of the IO scheme.
    fn from_str(tag: &str) -> Result<Self, InvalidLabel> {
        let (prefix, label) = Self::split(tag).unwrap_or(('I', tag));
        match tag {
            "O" => Ok(Self::Outside),
            "0" | "o" | "О" => Err(InvalidLabel::NotTheLetterO(tag.into())),
            _ if !label.contains(char::is_alphanumeric) || tag.parse::<f64>().is_ok_and(f64::is_finite) => {
                Err(InvalidLabel::NotATag(tag.into()))
            }
            _ => Ok(Self::Inside(prefix, label.parse()?)),
        }
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outside => f.write_str("O"),
            Self::Unknown => f.write_str("-"),
            Self::Inside(prefix, label) => write!(f, "{prefix}-{label}"),
        }
    }
}

impl Scheme {
    /// Whether the scheme marks where an entity ends.
    pub fn marks_ends(self) -> bool {
        matches!(self, Self::Bioes | Self::Bilou)
    }

    /// The prefixes that its tags have.
    pub fn prefixes(self) -> &'static [char] {
        match self {
            Self::Io => &['I'],
            Self::Bio | Self::Iob1 => &['B', 'I'],
            Self::Bioes => &['B', 'I', 'E', 'S'],
            Self::Bilou => &['B', 'I', 'L', 'U'],
        }
    }

    /// The prefixes of an entity of `length` tokens. Only IOB1 depends on whether it `follows_its_type` directly.
    pub fn entity_prefixes(self, length: usize, follows_its_type: bool) -> impl Iterator<Item = char> {
        let [only, first, last] = match self {
            Self::Bio => ['B', 'B', 'I'],
            Self::Iob1 if follows_its_type => ['B', 'B', 'I'],
            Self::Io | Self::Iob1 => ['I'; 3],
            Self::Bioes => ['S', 'B', 'E'],
            Self::Bilou => ['U', 'B', 'L'],
        };
        (0..length).map(move |token| match (token == 0, token + 1 == length) {
            (true, true) => only,
            (true, false) => first,
            (false, true) => last,
            (false, false) => 'I',
        })
    }

    /// Whether the tag `next` may follow `previous`. Each is a prefix and a label, or `None` for `O`.
    pub fn allows_transition<L: PartialEq>(self, previous: Option<(char, L)>, next: Option<(char, L)>) -> bool {
        let open = previous.filter(|(prefix, _)| leaves_open(*prefix)).map(|(_, label)| label);
        match (self, next) {
            (Self::Iob1, Some(('B', label))) => open == Some(label),
            (Self::Io | Self::Iob1, _) => true,
            (_, Some((prefix, label))) if continues(prefix) => open == Some(label),
            _ => open.is_none() || !self.marks_ends(),
        }
    }

    /// The prefixes of the entity at `tokens`, given the tags before it.
    fn prefixes_at(self, tokens: Range<usize>, label: &Label, tags: &[Tag]) -> impl Iterator<Item = char> + use<> {
        let follows_its_type = tags[..tokens.start].last().and_then(Tag::label) == Some(label);
        self.entity_prefixes(tokens.len(), follows_its_type)
    }

    /// The tags of `length` tokens with these entities, which are in order.
    pub(crate) fn encode<'a>(
        self,
        entities: impl Iterator<Item = (Range<usize>, &'a Label)>,
        length: usize,
    ) -> Vec<Tag> {
        let mut tags = vec![Tag::Outside; length];
        for (tokens, label) in entities {
            for (token, prefix) in tokens.clone().zip(self.prefixes_at(tokens, label, &tags)) {
                tags[token] = Tag::Inside(prefix, label.clone());
            }
        }
        tags
    }

    /// Whether the entity at `tokens` of `tags` is written as this scheme would write it.
    pub(crate) fn allows(self, tags: &[Tag], tokens: Range<usize>) -> bool {
        let Some(label) = tags.get(tokens.start).and_then(Tag::label) else { return true };
        let written = tags[tokens.clone()].iter();
        written
            .zip(self.prefixes_at(tokens, label, tags))
            .all(|(tag, prefix)| matches!(tag, Tag::Inside(found, _) if *found == prefix))
    }
}
