//! Reads a checkpoint of Hugging Face's `transformers`.

use std::collections::BTreeMap;

use jerga_kernels::{Storage, Tensor};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::families::{self, Family};
use crate::weights::{FLOATS, find};
use crate::{Error, Shape, Weight, Weights};

#[derive(Deserialize)]
struct ModelType {
    model_type: String,
}

/// A checkpoint's `config.json`.
pub struct Checkpoint {
    /// Its sizes.
    pub shape: Shape,
    family: &'static Family,
    config: Vec<u8>,
}

impl Checkpoint {
    /// Refuses a network that is not of a family that jerga can run.
    pub fn new(config: &[u8]) -> Result<Self, Error> {
        let ModelType { model_type } = serde_json::from_slice(config).map_err(Error::Config)?;
        let family = families::find(&model_type)?;
        let shape = (family.shape)(config)?;
        shape.validate()?;
        Ok(Self { shape, family, config: config.to_vec() })
    }

    /// The weights of the first `layers` in a `model.safetensors`, beside a `tokenizer.json`.
    pub fn weights(&self, file: &Storage, tokenizer: Vec<u8>, layers: usize) -> Result<Weights, Error> {
        let tokenizer = Tensor::new(Dtype::U8, vec![tokenizer.len()], tokenizer);
        let mut weights = Weights {
            family: self.family,
            shape: Shape { layers: layers.min(self.shape.layers), ..self.shape.clone() },
            tensors: [("tokenizer".to_owned(), tokenizer)].into(),
        };
        (self.family.import)(&self.config, &CheckpointTensors::new(file)?, &mut weights)?;
        Ok(weights)
    }
}

/// The tensors of a `model.safetensors`, named as in a bare encoder.
pub(crate) struct CheckpointTensors(BTreeMap<String, Tensor>);

impl CheckpointTensors {
    fn new(file: &Storage) -> Result<Self, Error> {
        let (header_length, metadata) = SafeTensors::read_metadata((**file).as_ref()).map_err(Error::Safetensors)?;
        // A checkpoint with a task's head has the encoder under the name of a family, not always its own.
        let prefixes = families::model_types();
        let rename = |(name, tensor): (String, Tensor)| {
            let bare =
                name.split_once('.').filter(|(first, _)| prefixes.contains(first)).map_or(&*name, |(_, rest)| rest);
            // Old checkpoints have TensorFlow's names for the weights of a normalisation.
            (bare.replace(".gamma", ".weight").replace(".beta", ".bias"), tensor)
        };
        Ok(Self(Tensor::all(file, header_length, &metadata).into_iter().map(rename).collect()))
    }

    /// The tensor `name`, if it holds floats in that `shape`.
    pub(crate) fn get(&self, name: &str, shape: &[usize]) -> Result<Tensor, Error> {
        find(&self.0, name, FLOATS, shape)
    }

    /// The gains of the layer normalisation `module`, and then its biases.
    pub(crate) fn layer_norm(&self, module: &str, width: usize) -> Result<Vec<f32>, Error> {
        let gains = self.get(&format!("{module}.weight"), &[width])?;
        let biases = self.get(&format!("{module}.bias"), &[width])?;
        Ok([gains.to_floats(), biases.to_floats()].concat())
    }

    /// Adds the weights of every layer, which the checkpoint has under `prefix` and the layer's number. `modules` names
    /// the modules whose outputs, side by side, are a weight's.
    pub(crate) fn import_layers(
        &self,
        weights: &mut Weights,
        prefix: &str,
        modules: fn(Weight) -> &'static [&'static str],
    ) -> Result<(), Error> {
        for layer in 0..weights.shape.layers {
            for weight in Weight::all_of(weights.family.layer) {
                let [rows, columns] = weight.shape(&weights.shape);
                let parts = modules(weight).len();
                let mut values = Vec::with_capacity(rows * columns);
                for module in modules(weight).iter().map(|module| format!("{prefix}.{layer}.{module}")) {
                    values.extend(match weight {
                        Weight::Matrix(_) => {
                            self.get(&format!("{module}.weight"), &[rows / parts, columns])?.to_floats()
                        }
                        Weight::Bias(_) => self.get(&format!("{module}.bias"), &[columns / parts])?.to_floats(),
                        Weight::Norm(_) => self.layer_norm(&module, columns)?,
                    });
                }
                weights.set(weight.name(layer), &values, columns);
            }
        }
        Ok(())
    }
}
