//! The tensors of a checkpoint's files, and copying them under jerga's names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jerga_kernels::Tensor;
use pytorch_reader::{DType, PytorchReader};
use safetensors::{Dtype, SafeTensors};

use crate::files::map;
use crate::weights::{FLOATS, checked};
use crate::{Error, Weight, Weights, families};

enum Stored {
    Mapped(Tensor),
    /// In the `pytorch_model.bin` at that path. Its pickle is parsed as data, and nothing in it is run.
    Pickled(pytorch_reader::Tensor, PathBuf),
}

fn tensors_in(path: &Path) -> Result<Vec<(String, Stored)>, Error> {
    if path.extension().is_some_and(|extension| extension == "safetensors") {
        let file = map(path)?;
        let (length, metadata) =
            SafeTensors::read_metadata((*file).as_ref()).map_err(|cause| Error::in_file(path, cause))?;
        return Ok(Tensor::all(&file, length, &metadata)
            .into_iter()
            .map(|(name, tensor)| (name, Stored::Mapped(tensor)))
            .collect());
    }
    let tensors = PytorchReader::new(path).map_err(|cause| Error::in_file(path, cause))?.into_tensors();
    Ok(tensors.into_iter().map(|(name, tensor)| (name, Stored::Pickled(tensor, path.to_owned()))).collect())
}

/// `name` as it is in a bare encoder of today.
fn bare_name(name: &str) -> String {
    // A checkpoint with a task's head has the encoder under a prefix, and not always its own family's.
    let bare = name.split_once('.').filter(|(first, _)| families::is_prefix(first)).map_or(name, |(_, rest)| rest);
    // Old checkpoints have TensorFlow's names for the weights of a normalisation.
    bare.replace(".gamma", ".weight").replace(".beta", ".bias")
}

/// The tensors of a checkpoint, named as in a bare encoder.
pub(crate) struct CheckpointTensors {
    all: BTreeMap<String, Stored>,
    needs_biases: bool,
}

impl CheckpointTensors {
    pub(crate) fn open(files: &[PathBuf], family: &families::Family) -> Result<Self, Error> {
        let mut all = BTreeMap::new();
        for path in files {
            all.extend(tensors_in(path)?.into_iter().map(|(name, tensor)| (bare_name(&name), tensor)));
        }
        Ok(Self { all, needs_biases: family.needs_biases })
    }

    /// The tensor `name`, if it holds floats in that `shape`.
    pub(crate) fn get(&self, name: &str, shape: &[usize]) -> Result<Tensor, Error> {
        let tensor = match self.all.get(name).ok_or_else(|| Error::MissingTensor(name.to_owned()))? {
            Stored::Mapped(tensor) => tensor.clone(),
            Stored::Pickled(tensor, path) => {
                let dtype = match tensor.dtype() {
                    DType::F32 => Dtype::F32,
                    DType::F16 => Dtype::F16,
                    DType::BF16 => Dtype::BF16,
                    other => return Err(Error::in_file(path, format!("{name} is {other:?}, and should be F32"))),
                };
                Tensor::new(dtype, tensor.shape().to_vec(), tensor.read().map_err(|cause| Error::in_file(path, cause))?)
            }
        };
        checked(name, &tensor, FLOATS, shape)
    }

    /// The matrix of the linear map or the table `module`.
    pub(crate) fn matrix(&self, module: &str, shape: [usize; 2]) -> Result<Tensor, Error> {
        self.get(&format!("{module}.weight"), &shape)
    }

    /// The bias of `module`. Some families have none, which is a bias of zeros.
    pub(crate) fn bias(&self, module: &str, width: usize) -> Result<Vec<f32>, Error> {
        let name = format!("{module}.bias");
        if self.needs_biases || self.all.contains_key(&name) {
            Ok(self.get(&name, &[width])?.to_floats())
        } else {
            Ok(vec![0.0; width])
        }
    }

    /// The gains of the layer normalisation `module`, and then its biases.
    pub(crate) fn layer_norm(&self, module: &str, width: usize) -> Result<Vec<f32>, Error> {
        Ok([self.get(&format!("{module}.weight"), &[width])?.to_floats(), self.bias(module, width)?].concat())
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
            for weight in Weight::all_of((weights.family.layer)(layer)) {
                let [rows, columns] = weight.shape(&weights.shape);
                let parts = modules(weight).len();
                let mut values = Vec::new();
                for module in modules(weight).iter().map(|module| format!("{prefix}.{layer}.{module}")) {
                    values.extend(match weight {
                        Weight::Matrix(_) => self.matrix(&module, [rows / parts, columns])?.to_floats(),
                        Weight::Bias(_) => self.bias(&module, columns / parts)?,
                        Weight::Norm(_) => self.layer_norm(&module, columns)?,
                    });
                }
                weights.set(weight.name(layer), &values, columns);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_modernbert_may_lack_a_bias() {
        let bias_in = |model_type| CheckpointTensors::open(&[], families::find(model_type)?)?.bias("dense", 2);
        assert_eq!(bias_in("modernbert").unwrap(), [0.0, 0.0]);
        for model_type in families::model_types().into_iter().filter(|&name| name != "modernbert") {
            assert!(matches!(bias_in(model_type), Err(Error::MissingTensor(name)) if name == "dense.bias"));
        }
    }
}
