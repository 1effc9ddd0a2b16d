//! What a user can say about a file.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use jerga_text::OffsetUnit;

use crate::formats::InputFormat;
use crate::{LabelMap, Tag};

choice! {
    /// What to do about tag sequences that the file's scheme does not allow.
    pub enum InvalidTags {
        /// Read them as conlleval does.
        #[default]
        Keep = "keep",
        /// Stop.
        Error = "error",
    }
}

choice! {
    /// What to do with a row that has a tag and no token.
    pub enum BlankTokens {
        /// Make a space its token.
        #[default]
        Keep = "keep",
        /// Leave the row out.
        Skip = "skip",
        /// Stop.
        Error = "error",
    }
}

choice! {
    /// What to do with a record that was rejected, ignored or never annotated.
    pub enum Unaccepted {
        /// Leave it out.
        #[default]
        Skip = "skip",
        /// Read it, with whatever spans it has.
        Keep = "keep",
        /// Stop.
        Error = "error",
    }
}

choice! {
    /// Which of a Label Studio task's annotations to read.
    pub enum Annotations {
        /// The first.
        #[default]
        First = "first",
        /// The last.
        Last = "last",
        /// Stop if there are several.
        Error = "error",
    }
}

choice! {
    /// What to do with a span in several pieces.
    pub enum Discontinuous {
        /// Make each piece a span.
        #[default]
        Split = "split",
        /// Make one span from the first piece to the last.
        Join = "join",
        /// Leave it out.
        Skip = "skip",
        /// Stop.
        Error = "error",
    }
}

choice! {
    /// What to do with the apostrophe in a CSV cell such as `'=1+1` or `'@name`.
    pub enum Apostrophes {
        /// Remove it: it guards the cell from spreadsheets.
        #[default]
        Remove = "remove",
        /// Keep it as text.
        Keep = "keep",
    }
}

/// Whether a file's labels are wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Labels {
    /// A file without labels is an error.
    #[default]
    Required,
    /// They are read if they are there.
    Optional,
    /// Only the texts are wanted, and every record is kept.
    Ignored,
    /// As `Ignored`, for a file that may have some: its name does not make it a post a line.
    Skipped,
}

impl Labels {
    pub(crate) fn are_wanted(self) -> bool {
        matches!(self, Self::Required | Self::Optional)
    }
}

/// A column of a table, or a field of a JSON record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    /// Its place, from 1.
    Number(NonZeroUsize),
    /// Its name.
    Name(String),
}

/// A column's number is below 1.
#[derive(Debug, thiserror::Error)]
#[error("columns are counted from 1")]
pub struct InvalidColumn;

impl FromStr for Column {
    type Err = InvalidColumn;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse::<i64>() {
            Ok(_) => text.parse().map(Self::Number).map_err(|_| InvalidColumn),
            Err(_) => Ok(Self::Name(text.to_owned())),
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// A character encoding, by any of its names on the web.
#[derive(Clone, Copy, Debug)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

/// No encoding has that name.
#[derive(Debug, thiserror::Error)]
#[error("expected a name such as utf-8, utf-16le, latin1 or windows-1256")]
pub struct UnknownEncoding;

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let find = |name: &str| encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        // Python writes `latin-1` and `utf-16-le`.
        let python = || find(&name.rsplit_once('-').map(|(front, back)| [front, back].concat())?);
        find(name).or_else(python).map(Self).ok_or(UnknownEncoding)
    }
}

/// How to read a file. The default reads labels and finds out the rest.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Options {
    /// With none, the file's name and layout decide.
    pub format: Option<&'static InputFormat>,
    pub labels: Labels,
    /// Unless the file starts with a byte-order mark.
    pub encoding: Encoding,
    /// Where a whole post's text is.
    pub field: Option<Column>,
    pub token_column: Option<Column>,
    /// Where the tags or the spans are.
    pub tag_column: Option<Column>,
    /// The column whose value changes with each post.
    pub post_column: Option<Column>,
    /// Whether the labels wanted are predictions, which may have been added beside gold ones.
    pub predictions: bool,
    /// The tags that 0, 1, 2 and so on stand for.
    pub numbered_tags: Vec<Tag>,
    pub map: LabelMap,
    /// What the spans' offsets count. With none, it is characters or UTF-16, whichever fits the words.
    pub offsets: Option<OffsetUnit>,
    /// The sheet of a workbook. With none, it is the first that has a known header.
    pub sheet: Option<Column>,
    pub invalid_tags: InvalidTags,
    pub blank_tokens: BlankTokens,
    pub unaccepted: Unaccepted,
    pub annotations: Annotations,
    pub discontinuous: Discontinuous,
    pub apostrophes: Apostrophes,
    /// Whether to keep how each post was written, for writing it again.
    pub keep_lines: bool,
}
