//! Why a model, a name list or a post could not be used.

use jerga_model::Cause;

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The model file could not be read. It may be missing.
    Io,
    /// The file is not a jerga model.
    NotAModel,
    /// The model file is cut short.
    Truncated,
    /// The model file has been altered.
    Damaged,
    /// The model file needs a later release of jerga.
    NewerVersion,
    /// A name list cannot be read, or contradicts itself or another.
    InvalidNameList,
    /// The tokens of a post are empty, out of order or not in its text.
    InvalidTokens,
    /// The encoder that the model is linked to is missing, cannot be downloaded, or has changed.
    LinkedEncoder,
    /// A type was asked for that the model does not have.
    UnknownType,
}

/// Something that jerga cannot use. Its message names the cause, and the file if there is one.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Inner>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Inner {
    #[error(transparent)]
    ModelFile(jerga_model::Error),
    #[error(transparent)]
    ModelBytes(Cause),
    #[error(transparent)]
    NameList(jerga_corpus::Error),
    #[error(transparent)]
    UnknownType(jerga_infer::UnknownType),
    #[error("token {0} is empty")]
    EmptyToken(usize),
    #[error("token {0} is not a range of the text's characters that follows the token before it")]
    MisplacedToken(usize),
}

impl Error {
    pub(crate) fn new(inner: Inner) -> Self {
        Self(Box::new(inner))
    }

    /// What kind of error it is.
    ///
    /// ```
    /// let error = jerga::Tagger::from_bytes("not a model").unwrap_err();
    /// assert_eq!(error.kind(), jerga::ErrorKind::NotAModel);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        match &*self.0 {
            Inner::ModelFile(jerga_model::Error { cause, .. }) | Inner::ModelBytes(cause) => match cause {
                Cause::Io(_) => ErrorKind::Io,
                Cause::NotAModel => ErrorKind::NotAModel,
                Cause::Truncated => ErrorKind::Truncated,
                Cause::Damaged(_) => ErrorKind::Damaged,
                Cause::Link { .. } => ErrorKind::LinkedEncoder,
                Cause::NewerVersion(_) => ErrorKind::NewerVersion,
            },
            Inner::NameList(_) => ErrorKind::InvalidNameList,
            Inner::UnknownType(_) => ErrorKind::UnknownType,
            Inner::EmptyToken(_) | Inner::MisplacedToken(_) => ErrorKind::InvalidTokens,
        }
    }
}
