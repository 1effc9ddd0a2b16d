//! Why a model file could not be used.

use std::io;
use std::path::{Path, PathBuf};

/// A model file that could not be read or written. Its message names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a jerga model file")]
    Foreign,
    #[error("the model file is cut short; copy or download it again")]
    Truncated,
    #[error("the model file is damaged: {0}")]
    Damaged(String),
    #[error("the model file has format version {found}, and this jerga reads up to version {supported}; upgrade jerga")]
    Newer { found: u64, supported: u64 },
}

impl Cause {
    pub(crate) fn damaged(detail: impl ToString) -> Self {
        Self::Damaged(detail.to_string())
    }

    pub(crate) fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), cause: self }
    }
}
