//! Why training or scoring could not start or go on.

use std::path::PathBuf;

use jerga_corpus::{count, list, quote};
use jerga_model::{LinkFault, Model, TagSet};

use crate::HubError;

/// A fault in a configuration, a recipe, the data or a file. Its message says what is wrong, and where.
///
/// What `Input`, `Vectors` and `Model` hold may change between releases, but it is always an error that can be printed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The work was stopped through its [`CancelToken`](crate::CancelToken). A run can be resumed from any `checkpoint`.
    #[error("interrupted{}", checkpoint.as_ref().map(|path| format!("; {} holds the run", path.display())).unwrap_or_default())]
    #[non_exhaustive]
    Cancelled { checkpoint: Option<PathBuf> },

    /// A file of posts, a name list or a recipe that cannot be used.
    #[error(transparent)]
    Input(#[from] jerga_corpus::Error),
    /// A type was asked for that the model does not have.
    #[error("{0}")]
    UnknownType(String),
    /// A file of word vectors that cannot be read.
    #[error(transparent)]
    Vectors(#[from] jerga_vectors::Error),
    /// A model that cannot be read or written.
    #[error(transparent)]
    Model(#[from] jerga_model::Error),
    #[error("{name}: {cause}")]
    Encoder { name: String, cause: EncoderError },

    #[error("there are no posts to learn from")]
    NoPosts,
    #[error("{file}: only one post has entities, so none can be held out")]
    NothingToHoldOut { file: String },
    #[error("{file}: there are {count} labels, and the limit is {}", TagSet::MAX_LABELS)]
    TooManyLabels { file: String, count: usize },
    #[error("the partly labelled posts have only {}, and the training posts have none of those", list(.0))]
    PartialHasOtherLabels(Vec<String>),
    #[error("the sources have word vectors, and the training posts have none")]
    SourceVectorsAlone,
    #[error("cross-validation needs 2 folds or more, not {0}")]
    TooFewFolds(usize),
    #[error("{folds} folds need as many posts with entities, and there are {}", count(*posts, "post"))]
    TooFewPostsForFolds { folds: usize, posts: usize },

    #[error("{place}: a recipe has no key {}", quote(key))]
    UnknownKey { place: String, key: String, nearest: Option<String> },
    #[error("{recipe}: {conflict}, so it cannot have training.per_type")]
    PerTypeConflict { recipe: String, conflict: &'static str },
    #[error("the recipe {recipe} has no use for an encoder")]
    UnusedEncoder { recipe: String },
    #[error("{what}: {reason}, so there is nothing to link to")]
    NothingToLink { what: String, reason: &'static str },
    #[error("{name}: an encoder in int8 cannot be trained")]
    QuantizedEncoder { name: String },

    #[error("{model}: a run can continue only from a model of one network, and this has {networks}")]
    InitIsEnsemble { model: String, networks: usize },
    #[error("{model}: its network has {setting}, and a run that continues from it cannot change that")]
    InitChangesNetwork { model: String, setting: String },
    #[error("a run that continues from a model cannot have a teacher, or other vectors, name lists or encoder")]
    InitConflict,
    #[error("{teacher}: its networks do not all have the same tags, and a teacher's must")]
    TeacherHasMixedTags { teacher: String },
    #[error("a student has the tag scheme of its teacher, {teacher}")]
    StudentHasOtherScheme { teacher: String },
    #[error("the labelled posts have {}, and {teacher} has only {}", list(unknown), list(known))]
    LabelsUnknownToTeacher { teacher: String, unknown: Vec<String>, known: Vec<String> },

    #[error("this jerga was built without a GPU back end")]
    NoGpuFeature,
    /// These back ends found no GPU.
    #[error("no GPU was found through {0}")]
    NoGpu(String),
    /// The numbers overflowed in that epoch.
    #[error(
        "training diverged in epoch {0}: the loss is not a number\nhint: lower training.learning_rate, or set model.words.norm"
    )]
    Diverged(usize),
    #[error("{}: this checkpoint is of a run with other data, settings or seed, or of another release", .0.display())]
    CheckpointOfOtherRun(PathBuf),
    #[error("{}: this checkpoint is damaged or cannot be read", .0.display())]
    DamagedCheckpoint(PathBuf),

    #[error("a sweep reads its data once, so {0} has one value for all its runs")]
    KeyCannotBeSwept(String),
    #[error("the grid has more than {0} points")]
    GridTooLarge(usize),
    #[error("a sweep needs a dev set to rank its runs by")]
    SweepWithoutDevSet,
    #[error(
        "{}: this model is of a run with other data or settings, or of another release\nhint: give this sweep another folder, or delete the file",
        .0.display()
    )]
    ModelOfOtherRun(PathBuf),

    #[error("{} was trained with no dev set, so it cannot be ranked", .0.display())]
    Unranked(PathBuf),
    #[error("an ensemble takes 2 to {most} networks, not {0}", most = Model::MAX_MEMBERS)]
    EnsembleSize(usize),
    #[error("{} has the labels {}, but {} has {}", model.display(), list(labels), first.display(), list(first_labels))]
    EnsembleLabelsDiffer { model: PathBuf, labels: Vec<String>, first: PathBuf, first_labels: Vec<String> },
    #[error("{model} and {first} differ in model.units, so they do not read the same words")]
    OtherUnits { model: String, first: String },
}

impl From<jerga_infer::UnknownType> for Error {
    fn from(error: jerga_infer::UnknownType) -> Self {
        Self::UnknownType(error.to_string())
    }
}

/// Why an encoder could not be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum EncoderError {
    #[error("this model has no encoder")]
    ModelHasNone,
    #[error("it has {has} layers, and the recipe reads layer {needed}")]
    TooShallow { has: usize, needed: usize },
    #[error("it has no {0}")]
    MissingFile(String),
    #[error("the model was trained with another encoder, or has fine-tuned this one, so it cannot be linked to it")]
    NotTheModels,
    #[error(transparent)]
    Hub(#[from] HubError),
    /// Its configuration, tokenizer or weights cannot be read or run.
    #[error(transparent)]
    Checkpoint(Box<dyn std::error::Error + Send + Sync>),
}

impl From<jerga_encoder::Error> for EncoderError {
    fn from(error: jerga_encoder::Error) -> Self {
        match error {
            jerga_encoder::Error::Hub(error) => Self::Hub(error),
            jerga_encoder::Error::MissingFile(file) => Self::MissingFile(file),
            error => Self::Checkpoint(error.into()),
        }
    }
}

impl From<LinkFault> for EncoderError {
    fn from(fault: LinkFault) -> Self {
        match fault {
            LinkFault::Checkpoint(error) => error.into(),
            fault => Self::Checkpoint(fault.into()),
        }
    }
}

impl EncoderError {
    /// The error of the encoder called `name`.
    pub(crate) fn of(self, name: &str) -> Error {
        Error::Encoder { name: name.to_owned(), cause: self }
    }
}
