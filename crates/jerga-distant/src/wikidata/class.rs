//! What a user may put into a query. Each is parsed into a form that cannot be read as SPARQL.

use std::fmt;
use std::str::FromStr;

use jerga_corpus::{list, quote};

/// The types of Falkner and others (2017) that Wikidata has classes for.
const BUILT_IN: [(&str, &str); 11] = [
    ("person", "Q5"),
    ("geoloc", "Q486972,Q56061,Q6256,Q515"),
    ("org", "Q43229,Q4830453,Q7278"),
    ("media", "Q11032,Q41298,Q1616075,Q2001305,Q14350,Q192283"),
    ("event", "Q1656682,Q15275719,Q16510064,Q132241"),
    ("movie", "Q11424"),
    ("tvshow", "Q15416,Q5398426"),
    ("product", "Q7889,Q7397,Q3231690"),
    ("musicartist", "Q215380,Q2088357,P106:Q639669,P106:Q177220"),
    ("sportsteam", "Q12973014,Q847017,Q476028"),
    ("facility", "Q13226383,Q41176,Q483110,Q1248784,Q55488,Q33506"),
];

const INSTANCE_OF: u64 = 31;
pub(super) const SUBCLASS_OF: u64 = 279;

/// The number in an identifier such as `Q5`, whose `letter` is `Q`.
pub(super) fn number(identifier: &str, letter: char) -> Option<u64> {
    let digits = identifier.strip_prefix([letter, letter.to_ascii_lowercase()])?;
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// The items whose `property` is `class` or one of its subclasses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Root {
    pub(super) property: u64,
    pub(super) class: u64,
}

/// One list to gather: a built-in type's name, or `NAME=Q1,Q2,P106:Q3`.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    /// Safe as a file's name.
    pub name: String,
    pub(super) roots: Vec<Root>,
}

impl Class {
    /// The eleven built-in types.
    pub fn built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().filter_map(|(name, _)| name.parse().ok())
    }

    /// The type of its items: the ready models' for a built-in class, and else its name. Musicians are people or bands.
    pub(super) fn label(&self) -> Option<&str> {
        Some(match self.name.as_str() {
            "person" => "PER",
            "geoloc" | "facility" => "LOC",
            "org" | "media" | "sportsteam" => "ORG",
            "movie" | "tvshow" => "WORK",
            "event" => "EVENT",
            "product" => "PRODUCT",
            "musicartist" => return None,
            own => own,
        })
    }
}

/// A setting that cannot go into a query.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum InvalidSetting {
    #[error("expected NAME=CLASSES, as in river=Q4022, or one of {}", list(BUILT_IN.map(|class| class.0)))]
    UnknownClass,
    #[error("a list's name is up to 100 bytes of letters, digits, - and _, not {}", quote(.0))]
    ListName(String),
    #[error("expected a class such as Q4022, or a property and a class such as P106:Q177220, found {}", quote(.0))]
    Class(String),
    #[error("expected a language's code, such as fr or pt-br")]
    Language,
    #[error("expected an email address or a web page, in ASCII with no parentheses, found {}", quote(.0))]
    Contact(String),
    #[error("expected an http or https address, found {}", quote(.0))]
    Endpoint(String),
}

impl FromStr for Class {
    type Err = InvalidSetting;

    fn from_str(text: &str) -> Result<Self, InvalidSetting> {
        let built_in = BUILT_IN.into_iter().find(|class| class.0 == text);
        let (name, roots) = text.split_once('=').or(built_in).ok_or(InvalidSetting::UnknownClass)?;
        let name = name.trim();
        if !(1..=100).contains(&name.len()) || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            return Err(InvalidSetting::ListName(name.into()));
        }
        let root = |text: &str| {
            let (property, class) =
                text.split_once(':').map_or((Some(INSTANCE_OF), text), |(left, right)| (number(left, 'P'), right));
            let root = property.zip(number(class, 'Q')).map(|(property, class)| Root { property, class });
            root.ok_or_else(|| InvalidSetting::Class(text.into()))
        };
        Ok(Self { name: name.to_owned(), roots: roots.split(',').map(str::trim).map(root).collect::<Result<_, _>>()? })
    }
}

/// A language's code, such as `fr` or `pt-br`.
#[derive(Clone, Debug)]
pub struct Language(String);

impl FromStr for Language {
    type Err = InvalidSetting;

    fn from_str(code: &str) -> Result<Self, Self::Err> {
        let is_part = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !(2..=3).contains(&code.split('-').next().map_or(0, str::len)) || !code.split('-').all(is_part) {
            return Err(InvalidSetting::Language);
        }
        Ok(Self(code.to_ascii_lowercase()))
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
