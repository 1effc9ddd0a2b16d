//! Why a model file could not be used.

use std::io;
use std::path::{Path, PathBuf};

use safetensors::SafeTensorError;

use crate::{FORMAT_VERSION, InvalidSetting, LinkFault, MemberCount};

/// A model file that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a model file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a jerga model file")]
    NotAModel,
    #[error("the model file is cut short; copy or download it again")]
    Truncated,
    #[error("the model file is damaged: {0}")]
    Damaged(Damage),
    #[error(
        "the model file has format version {0}, and this jerga reads up to version {FORMAT_VERSION}; upgrade jerga"
    )]
    NewerVersion(u64),
    #[error("the model is linked to the encoder {encoder}: {fault}")]
    Link { encoder: String, fault: Box<LinkFault> },
}

impl Cause {
    /// The error of the file at `path`.
    pub fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), cause: self }
    }
}

impl From<Damage> for Cause {
    fn from(damage: Damage) -> Self {
        Self::Damaged(damage)
    }
}

/// How the parts of a model disagree.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Damage {
    #[error(transparent)]
    Container(Box<SafeTensorError>),
    #[error(transparent)]
    Header(#[from] serde_json::Error),
    #[error("its checksum does not match")]
    Checksum,
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Members(#[from] MemberCount),
    #[error("it has {0} labels")]
    Labels(usize),
    #[error("it has {0} name lists")]
    NameLists(usize),
    #[error("it lacks the tensor {0}")]
    MissingTensor(String),
    #[error("{0} has the wrong shape")]
    WrongShape(String),
    #[error("it lacks {0}")]
    MissingResource(&'static str),
    #[error("its encoder: {0}")]
    Encoder(Box<jerga_encoder::Error>),
}
