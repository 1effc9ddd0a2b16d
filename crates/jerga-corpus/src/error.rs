//! Where something is in a file, and what is wrong there.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use jerga_text::OffsetUnit;
use serde::Serialize;

use crate::{Label, WarningKind};

/// A file, and a line of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Place {
    #[serde(serialize_with = "str::serialize")]
    file: Arc<str>,
    line: Option<usize>,
}

impl Place {
    /// A whole file.
    pub fn file(name: &str) -> Self {
        Self { file: name.into(), line: None }
    }

    /// The whole file at `path`.
    pub fn path(path: &Path) -> Self {
        Self::file(&path.display().to_string())
    }

    /// A line, from 1, of the same file.
    pub fn at(&self, line: usize) -> Self {
        Self { file: self.file.clone(), line: Some(line) }
    }

    /// The file's name.
    pub fn name(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// An error here.
    pub fn error(&self, message: impl ToString) -> Error {
        Error { place: self.clone(), message: message.to_string(), hint: None, fatal: false }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// What would fix an error. A front end has its own name for each setting, so it words all but [`Advice`](Self::Advice).
#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    /// Something to change in the file.
    Advice(String),
    /// Choose another rule for this kind of problem.
    ChangeRule(WarningKind),
    /// Name the field that holds the text.
    NameTextField,
    /// Name the field that holds the tokens.
    NameTokenField,
    /// Name the field that holds the spans or the tags.
    NameLabelField,
    /// Name the column that holds the posts, or the one that holds the tokens.
    NameTextOrTokenColumn,
    /// Name the column that holds the tags.
    NameTagColumn,
    /// Name the column that holds the tags, or list the tags that its numbers stand for.
    NameTagColumnOrListTags,
    /// List the tags that numbers stand for.
    ListTags,
    /// Name the file's encoding.
    NameEncoding,
    /// Name UTF-16 as the file's encoding.
    NameUtf16,
    /// Count offsets in this unit.
    CountOffsets(OffsetUnit),
    /// Name the file's format.
    NameFormat,
    /// Read the file as columns.
    ReadAsColumns,
    /// Write JSON lines.
    WriteJsonLines,
    /// Label more examples of this label, or remove it.
    RemoveLabel(Label),
    /// Rename the first label to the second.
    RenameLabel(Label, Label),
}

impl From<String> for Hint {
    fn from(advice: String) -> Self {
        Self::Advice(advice)
    }
}

impl From<&str> for Hint {
    fn from(advice: &str) -> Self {
        Self::Advice(advice.to_owned())
    }
}

/// Input that cannot be used as it is.
#[derive(Clone, Debug)]
pub struct Error {
    /// Where.
    pub place: Place,
    /// What was expected and what was found.
    pub message: String,
    /// What would fix it.
    pub hint: Option<Hint>,
    /// Whether the rest of the file cannot be read either.
    pub fatal: bool,
}

impl Error {
    /// Adds what would fix it.
    pub fn hint(self, hint: impl Into<Hint>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Marks the rest of the file as unreadable too.
    pub fn fatal(self) -> Self {
        Self { fatal: true, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)?;
        match &self.hint {
            Some(Hint::Advice(advice)) => write!(f, "\nhint: {advice}"),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
