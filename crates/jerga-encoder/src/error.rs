//! Why a transformer cannot be run.

use std::path::Path;

use jerga_hub::HubError;
use safetensors::Dtype;

use crate::{Shape, families};

/// A fault in a transformer's configuration, tokenizer or weights.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("no such file or folder")]
    NotFound,
    #[error("it has no {0}")]
    MissingFile(String),
    #[error("{file}: {cause}")]
    File { file: String, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error("config.json: {0}")]
    Config(serde_json::Error),
    #[error("it is a {0:?} model, and jerga reads these: {known}", known = families::model_types().join(", "))]
    UnknownFamily(String),
    #[error("its {key} is {found:?}, and jerga has only {supported:?}")]
    Unsupported { key: &'static str, found: String, supported: &'static str },
    #[error("its sizes are out of range: {0:?}")]
    Sizes(Box<Shape>),
    #[error("it lacks the tensor {0}")]
    MissingTensor(String),
    #[error("{name} is {dtype} {shape:?}, and should be {expected_dtype} {expected_shape:?}")]
    WrongTensor { name: String, dtype: Dtype, shape: Vec<usize>, expected_dtype: Dtype, expected_shape: Vec<usize> },
    #[error("tokenizer.json: {0}")]
    Tokenizer(tokenizers::Error),
    #[error("tokenizer.json lacks an opening, a closing or an unknown piece that the weights have")]
    MissingSpecialPieces,
    #[error("tokenizer.json has more pieces than the {0} of the weights")]
    TooManyPieces(usize),
}

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::File { file: path.file_name().unwrap_or_default().display().to_string(), cause: cause.into() }
    }
}
