//! A transformer as named tensors, the same for every family.
//!
//! | name | holds |
//! |---|---|
//! | `tokenizer` | its `tokenizer.json` |
//! | `pieces`, `positions`, `norm` | the input tables, and their normalisation. There may be no `positions` |
//! | `projection`, `projection.bias` | from narrow input tables to the layers' width |
//! | `layers.L.relative.keys`, `.queries` | the layer's [`RelativeTables`](crate::RelativeTables) |
//! | `layers.L.…` | each [`Weight`] |
//! | `layers.L.standard` | the gains and shifts that standardise the layer's states |
//! | `….scales` | for a matrix in int8, each row's scale |
//! | `….input` | for a linear map in int8, the gains and shifts that its input gets first |

use std::collections::BTreeMap;

use jerga_kernels::{Tensor, dot};
use safetensors::Dtype;

use crate::families::Family;
use crate::{Error, Shape, Weight};

/// All that a [`Transformer`](crate::Transformer) is made from. Cloning shares the values.
#[derive(Clone)]
pub struct Weights {
    /// What kind of transformer it is.
    pub family: &'static Family,
    /// Its sizes.
    pub shape: Shape,
    /// Its tensors.
    pub tensors: BTreeMap<String, Tensor>,
}

pub(crate) const FLOATS: &[Dtype] = &[Dtype::F32, Dtype::F16, Dtype::BF16];

/// `tensor`, which is called `name`, if it has one of the `dtypes` and that `shape`.
pub(crate) fn checked(name: &str, tensor: &Tensor, dtypes: &[Dtype], shape: &[usize]) -> Result<Tensor, Error> {
    if !dtypes.contains(&tensor.dtype()) || tensor.shape() != shape {
        return Err(Error::WrongTensor {
            name: name.to_owned(),
            dtype: tensor.dtype(),
            shape: tensor.shape().to_vec(),
            expected_dtype: dtypes[0],
            expected_shape: shape.to_vec(),
        });
    }
    Ok(tensor.clone())
}

/// A matrix of floats, or in int8 with a scale for each row.
pub(crate) struct StoredMatrix {
    pub(crate) values: Tensor,
    pub(crate) scales: Option<Vec<f32>>,
}

impl StoredMatrix {
    pub(crate) fn row(&self, row: usize) -> Vec<f32> {
        let mut values = self.values.rows(row..row + 1).to_floats();
        if let Some(scales) = &self.scales {
            values.iter_mut().for_each(|value| *value *= scales[row]);
        }
        values
    }
}

impl Weights {
    pub(crate) fn tensor(&self, name: &str) -> Result<&Tensor, Error> {
        self.tensors.get(name).ok_or_else(|| Error::MissingTensor(name.to_owned()))
    }

    /// The matrix `name`, if there is one.
    pub(crate) fn optional(&self, name: &str, shape: [usize; 2]) -> Result<Option<Vec<f32>>, Error> {
        self.tensors.contains_key(name).then(|| self.floats(name, shape)).transpose()
    }

    pub(crate) fn floats(&self, name: &str, shape: [usize; 2]) -> Result<Vec<f32>, Error> {
        Ok(checked(name, self.tensor(name)?, FLOATS, &shape)?.to_floats())
    }

    pub(crate) fn matrix(&self, name: &str, shape: [usize; 2]) -> Result<StoredMatrix, Error> {
        let scales = self.optional(&format!("{name}.scales"), [1, shape[0]])?;
        Ok(StoredMatrix {
            values: checked(name, self.tensor(name)?, if scales.is_some() { &[Dtype::I8] } else { FLOATS }, &shape)?,
            scales,
        })
    }

    /// One of a layer's tensors as floats. A quantised one takes in the gains and shifts of its input.
    pub fn dequantized(&self, layer: usize, weight: Weight) -> Vec<f32> {
        let floats = |name: &str| self.tensors[name].to_floats();
        let mut values = floats(&weight.name(layer));
        let (Weight::Matrix(linear) | Weight::Bias(linear)) = weight else { return values };
        if !self.is_quantized() {
            return values;
        }
        let name = Weight::Matrix(linear).name(layer);
        let scales = floats(&format!("{name}.scales"));
        let input_affine = floats(&format!("{name}.input"));
        let (gains, shifts) = input_affine.split_at(input_affine.len() / 2);
        if let Weight::Matrix(_) = weight {
            for (row, scale) in values.chunks_mut(gains.len()).zip(scales) {
                row.iter_mut().zip(gains).for_each(|(value, gain)| *value *= scale * gain);
            }
        } else {
            for ((bias, row), scale) in values.iter_mut().zip(floats(&name).chunks(gains.len())).zip(scales) {
                *bias += scale * dot(row, shifts);
            }
        }
        values
    }

    /// Sets the tensor `name` to `values`, in rows of `width`.
    pub fn set(&mut self, name: impl Into<String>, values: &[f32], width: usize) {
        self.tensors.insert(name.into(), Tensor::from_floats(values, &[values.len() / width, width]));
    }

    /// Whether its layers are in int8.
    pub fn is_quantized(&self) -> bool {
        self.tensors.keys().any(|name| name.ends_with(".input"))
    }

    /// Only its first `layers`.
    #[must_use]
    pub fn truncated(mut self, layers: usize) -> Self {
        let number = |name: &str| name.strip_prefix("layers.")?.split('.').next()?.parse::<usize>().ok();
        self.tensors.retain(|name, _| number(name).is_none_or(|number| number < layers));
        self.shape.layers = self.shape.layers.min(layers);
        self
    }
}
