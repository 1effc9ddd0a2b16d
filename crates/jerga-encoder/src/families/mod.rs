//! The kinds of transformer. Each has a file here, and a line in `FAMILIES`.

mod bert;
mod deberta;
mod distilbert;
mod modernbert;
mod roberta;

use serde::de::DeserializeOwned;

use crate::tensors::CheckpointTensors;
use crate::{Error, Op, Shape, Weights};

const FAMILIES: &[&Family] =
    &[&bert::FAMILY, &roberta::FAMILY, &distilbert::FAMILY, &deberta::FAMILY, &modernbert::FAMILY];

/// The family of an encoder whose model file names none.
pub const DEFAULT: &Family = &bert::FAMILY;

/// How one kind of checkpoint is read, and what its layers compute.
pub struct Family {
    /// The values of `model_type` in `config.json`. The first is the family's name in a model file.
    model_types: &'static [&'static str],
    /// What the names of the encoder's tensors start with, in a checkpoint that has a task's head.
    prefixes: &'static [&'static str],
    /// Whether a checkpoint that lacks a bias is refused. If not, a missing bias is zeros.
    pub(crate) needs_biases: bool,
    /// Reads the sizes from `config.json`, and refuses what the family cannot run.
    pub(crate) shape: fn(&[u8]) -> Result<Shape, Error>,
    /// Given `config.json`, adds a checkpoint's tensors to [`Weights`], under jerga's names.
    pub(crate) import: fn(&[u8], &CheckpointTensors, &mut Weights) -> Result<(), Error>,
    /// The layer with a number, counted from 0. Tagging, calibration and fine-tuning all follow this list.
    pub layer: fn(usize) -> &'static [Op],
}

impl Family {
    /// Its name in a model file.
    pub fn name(&self) -> &'static str {
        self.model_types[0]
    }
}

/// The family that has `model_type`.
pub fn find(model_type: &str) -> Result<&'static Family, Error> {
    let found = FAMILIES.iter().copied().find(|family| family.model_types.contains(&model_type));
    found.ok_or_else(|| Error::UnknownFamily(model_type.to_owned()))
}

/// Every `model_type` that can be read.
pub fn model_types() -> Vec<&'static str> {
    FAMILIES.iter().flat_map(|family| family.model_types).copied().collect()
}

pub(crate) fn is_prefix(name: &str) -> bool {
    FAMILIES.iter().any(|family| family.prefixes.contains(&name))
}

/// A `config.json`.
pub(crate) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(json).map_err(Error::Config)
}

/// Refuses a `key` that has another value than the one that is `supported`.
fn require(key: &'static str, found: Option<impl ToString>, supported: &'static str) -> Result<(), Error> {
    match found.map(|found| found.to_string()) {
        Some(found) if found != supported => Err(Error::Unsupported { key, found, supported }),
        _ => Ok(()),
    }
}
