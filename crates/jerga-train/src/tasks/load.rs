//! Opens the model that a user names, with any name lists that overrule it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jerga_corpus::read::{Encoding, Lists};
use jerga_infer::{Overrides, Predictor};
use jerga_model::Model;

use crate::{Error, Monitor, Warning};

/// The model in the file at `path`, or else the built-in one. This serves the command line, and may change between releases.
pub fn load_model(path: Option<&Path>, monitor: &Monitor<'_>) -> Result<Model, Error> {
    match path {
        Some(path) => Ok(Model::load_watched(path, monitor)?),
        None => Ok(Model::from_bytes(Arc::new(jerga::BUILT_IN_MODEL), monitor).expect("the built-in model is whole")),
    }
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
    let predictor = Predictor::new(model);
    if let Some(warning) = overrides.check_labels(predictor.labels())? {
        monitor.warn(Warning::UnknownListLabel(warning.to_string()));
    }
    Ok(predictor.with_overrides(overrides))
}
