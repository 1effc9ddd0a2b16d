//! Opens the model that a user names, with any name lists that overrule it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jerga::ReadyModel;
use jerga_corpus::read::{Encoding, Lists};
use jerga_infer::{Overrides, Predictor};
use jerga_model::Model;

use crate::{Error, Monitor, Warning};

/// The model file or the ready model that `path` names, or else the built-in model. This serves the command line, and may
/// change between releases.
pub fn load_model(path: Option<&Path>, monitor: &Monitor<'_>) -> Result<Model, Error> {
    let ready = match path {
        Some(path) if let Some(ready) = ReadyModel::named(path) => ready,
        Some(path) => return Ok(Model::load_watched(path, monitor)?),
        None => ReadyModel::BuiltIn,
    };
    load_ready(ready, monitor)
}

pub(crate) fn load_ready(ready: ReadyModel, monitor: &Monitor<'_>) -> Result<Model, Error> {
    Ok(Model::from_bytes(Arc::new(ready.bytes()), monitor).map_err(|cause| cause.at(Path::new(ready.name())))?)
}

/// `model`, overruled by the name lists at `always` and `never`. This serves the command line, and may change between releases.
pub fn load_predictor(
    model: Model,
    always: &[PathBuf],
    never: &[PathBuf],
    encoding: Encoding,
    monitor: &Monitor<'_>,
) -> Result<Predictor, Error> {
    let overrides = Overrides::new(&Lists::read_all(always, encoding)?, &Lists::read_all(never, encoding)?)?;
    let labels = Vec::from_iter(model.labels());
    if let Some(warning) = overrides.check_labels(&labels)? {
        monitor.warn(Warning::UnknownListLabel(warning.to_string()));
    }
    Ok(Predictor::new(model).with_overrides(overrides))
}
