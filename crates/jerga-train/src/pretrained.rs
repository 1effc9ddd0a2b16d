//! Opens the transformer that a recipe names.

use std::path::Path;

use jerga::internal::{Model, map_file};
use jerga_corpus::Place;
use jerga_encoder::{Checkpoint, Transformer};

use crate::hub::Repository;
use crate::{Chore, Error};

const SOURCES: &str = "--encoder takes a hub name, a folder with config.json, tokenizer.json and model.safetensors, or a \
                       jerga model. --recipe blstm-cnn needs none";

/// The first `layers` of the transformer in a folder, in a model file or on the hub, and what to call it.
pub(crate) fn open(name: &str, layers: usize, report: &mut dyn FnMut(Chore)) -> Result<(String, Transformer), Error> {
    let (place, local) = (Place::file(name), Path::new(name));
    let fault = |message: String| Error::from(place.error(message).hint(SOURCES));
    let deep_enough = |has: usize| {
        let error = place.error(format!("it has {has} layers, and the recipe reads layer {layers}"));
        if layers <= has {
            Ok(())
        } else {
            Err(error.hint(format!("pass --set model.encoder.layers=[[{has}]], or lower")))
        }
    };
    if local.is_file() {
        let encoder = Model::load(local)?.members.into_iter().find_map(|member| member.featurizer.encoder);
        let encoder = encoder.ok_or_else(|| fault("this model has no encoder".into()))?;
        let transformer = encoder.transformer();
        deep_enough(transformer.shape().layers)?;
        let weights = transformer.weights().clone().truncated(layers);
        return Ok((encoder.name().to_owned(), transformer.with_weights(weights).map_err(fault)?));
    }
    let mut read = |file: &str| {
        let path = match Repository::new(name) {
            _ if local.is_dir() => local.join(file),
            Some(repository) => repository.file(file, report).map_err(fault)?,
            None => return Err(fault("no such file or folder".into())),
        };
        map_file(&path).map_err(|error| fault(format!("{file}: {error}")))
    };
    let checkpoint = Checkpoint::new((*read("config.json")?).as_ref()).map_err(fault)?;
    deep_enough(checkpoint.shape.layers)?;
    let tokenizer = (*read("tokenizer.json")?).as_ref().to_vec();
    let weights = checkpoint.weights(&read("model.safetensors")?, tokenizer, layers);
    let called = local.file_name().filter(|_| local.is_dir()).map_or(name.into(), |name| name.to_string_lossy());
    Ok((called.into_owned(), weights.and_then(Transformer::new).map_err(fault)?))
}
