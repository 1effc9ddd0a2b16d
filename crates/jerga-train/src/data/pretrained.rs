//! Opens the transformer that a recipe names.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use jerga_encoder::{Checkpoint, Transformer};
use jerga_kernels::Storage;
use jerga_model::Model;

use super::hub::Repository;
use crate::error::EncoderError;
use crate::{Error, Monitor};

pub(super) struct Pretrained {
    /// What a model calls it.
    pub(super) name: String,
    pub(super) transformer: Transformer,
}

/// The first `layers` of the transformer in a model file, in a folder or on the hub.
pub(super) fn open(name: &str, layers: usize, monitor: &Monitor<'_>) -> Result<Pretrained, Error> {
    let opened = if Path::new(name).is_file() {
        from_model(&Model::load(Path::new(name))?, layers)
    } else {
        from_checkpoint(name, layers, monitor)
    };
    // A download that was cancelled has failed for no other reason.
    monitor.check_cancelled()?;
    opened.map_err(|error| error.of(name))
}

fn check_depth(has: usize, needed: usize) -> Result<(), EncoderError> {
    if needed <= has { Ok(()) } else { Err(EncoderError::TooShallow { has, needed }) }
}

fn from_model(model: &Model, layers: usize) -> Result<Pretrained, EncoderError> {
    let encoder = model.members().iter().find_map(|member| member.featurizer().encoder.as_ref());
    let encoder = encoder.ok_or(EncoderError::ModelHasNone)?;
    let whole = encoder.transformer();
    check_depth(whole.shape().layers, layers)?;
    let transformer = whole.with_weights(whole.weights().clone().truncated(layers))?;
    Ok(Pretrained { name: encoder.name().to_owned(), transformer })
}

/// A checkpoint is gigabytes, of which a recipe may read a small part.
#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<Storage> {
    // SAFETY: the bytes are only read. A download replaces the file by renaming, and nothing of jerga's writes into it.
    Ok(Arc::new(unsafe { memmap2::Mmap::map(&File::open(path)?)? }))
}

fn from_checkpoint(name: &str, layers: usize, monitor: &Monitor<'_>) -> Result<Pretrained, EncoderError> {
    let folder = Some(Path::new(name)).filter(|folder| folder.is_dir());
    let path_of = |file: &'static str| match folder {
        Some(folder) => Ok::<_, EncoderError>(folder.join(file)),
        None => Ok(Repository::new(name).ok_or(EncoderError::NotFound)?.file(file, monitor)?),
    };
    let read = |file| std::fs::read(path_of(file)?).map_err(|cause| EncoderError::Read { file, cause });
    let checkpoint = Checkpoint::new(&read("config.json")?)?;
    check_depth(checkpoint.shape.layers, layers)?;
    let tokenizer = read("tokenizer.json")?;
    let file = "model.safetensors";
    let tensors = map(&path_of(file)?).map_err(|cause| EncoderError::Read { file, cause })?;
    let transformer = Transformer::new(checkpoint.weights(&tensors, tokenizer, layers)?)?;
    let name = folder.and_then(Path::file_name).map_or(name.into(), |name| name.to_string_lossy());
    Ok(Pretrained { name: name.into_owned(), transformer })
}
