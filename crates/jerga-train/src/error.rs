//! Why training could not start or go on.

/// A fault in a recipe, the data, or a file.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A recipe or a corpus that cannot be used, with its place.
    #[error(transparent)]
    Input(#[from] jerga_corpus::Error),
    /// A file of word vectors that cannot be read.
    #[error(transparent)]
    Vectors(#[from] jerga_vectors::Error),
    /// A model or a checkpoint that cannot be read or written.
    #[error(transparent)]
    Checkpoint(#[from] jerga::Error),
    /// A GPU was asked of a build that can use none.
    #[error("this jerga was built without a GPU back end\nhint: install it with --features cuda or --features wgpu")]
    NoGpuFeature,
    /// These back ends found no GPU.
    #[error("no GPU was found through {0}\nhint: check its driver, or pass --device cpu")]
    NoGpu(String),
    /// The numbers overflowed.
    #[error(
        "training diverged in epoch {0}: the loss is not a number\nhint: lower training.learning_rate, or set model.words.norm"
    )]
    Diverged(usize),
}
