//! Opens the transformer that a recipe names.

use std::path::Path;

use jerga::ReadyModel;
use jerga_encoder::{Checkpoint, Files, LayerSelection, Transformer};
use jerga_model::Model;

use crate::error::EncoderError;
use crate::{Error, Monitor, Recipe, load_model};

pub(super) struct Pretrained {
    /// What a model calls it.
    pub(super) name: String,
    /// It ends with the last of the `layers`.
    pub(super) transformer: Transformer,
    /// The groups of layers that the recipe reads.
    pub(super) layers: Vec<Vec<usize>>,
}

/// The transformer of `recipe`, from a model file, a folder or the hub.
pub(super) fn open(recipe: &Recipe, monitor: &Monitor<'_>) -> Result<Pretrained, Error> {
    let name = &recipe.training.encoder.name;
    let opened = if Path::new(name).is_file() || ReadyModel::named(name).is_some() {
        from_model(&load_model(Some(Path::new(name)), monitor)?, recipe)
    } else {
        from_checkpoint(name, recipe, monitor)
    };
    // A download that was cancelled has failed for no other reason.
    monitor.check_cancelled()?;
    opened.map_err(|error| error.of(name))
}

/// The last of `layers`, if a transformer that `has` so many has it.
fn depth(layers: &[Vec<usize>], has: usize) -> Result<usize, EncoderError> {
    let needed = LayerSelection { layers: layers.to_vec(), ..LayerSelection::default() }.depth();
    if needed <= has { Ok(needed) } else { Err(EncoderError::TooShallow { has, needed }) }
}

fn from_model(model: &Model, recipe: &Recipe) -> Result<Pretrained, EncoderError> {
    let featurizer =
        model.members().iter().map(|member| member.featurizer()).find(|featurizer| featurizer.encoder.is_some());
    let featurizer = featurizer.ok_or(EncoderError::ModelHasNone)?;
    let encoder = featurizer.description.sources.encoder.encoder(featurizer);
    let whole = encoder.transformer();
    // The model has lost the layers above those that it reads, so a fraction of its depth would mean nothing.
    let layers = recipe.layers(|| featurizer.description.sources.encoder.layers().layers.clone());
    let transformer = whole.with_weights(whole.weights().clone().truncated(depth(&layers, whole.shape().layers)?))?;
    Ok(Pretrained { name: encoder.name().to_owned(), transformer, layers })
}

fn from_checkpoint(name: &str, recipe: &Recipe, monitor: &Monitor<'_>) -> Result<Pretrained, EncoderError> {
    let checkpoint = Checkpoint::open(Files::new(name, monitor)?)?;
    let has = checkpoint.shape.layers;
    let layers = recipe.layers(|| recipe.training.encoder.layers_of(has));
    let transformer = checkpoint.transformer(depth(&layers, has)?)?;
    let folder = Some(Path::new(name)).filter(|folder| folder.is_dir());
    let name = folder.and_then(Path::file_name).map_or(name.into(), |name| name.to_string_lossy());
    Ok(Pretrained { name: name.into_owned(), transformer, layers })
}
