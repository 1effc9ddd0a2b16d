//! Arrays as files hold them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use half::{bf16, f16};
use safetensors::tensor::Metadata;
use safetensors::{Dtype, View};

/// Bytes that several tensors may lie in.
pub type Storage = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// An array of little-endian values. Cloning shares it.
#[derive(Clone)]
pub struct Tensor {
    dtype: Dtype,
    shape: Vec<usize>,
    storage: Storage,
    range: Range<usize>,
}

const _: () = assert!(cfg!(target_endian = "little"), "tensors are saved as they lie in memory");

impl Tensor {
    /// The array of `bytes`.
    pub fn new(dtype: Dtype, shape: Vec<usize>, bytes: Vec<u8>) -> Self {
        Self::in_storage(dtype, shape, Arc::new(bytes))
    }

    /// The array that fills `storage`.
    pub fn in_storage(dtype: Dtype, shape: Vec<usize>, storage: Storage) -> Self {
        Self { dtype, shape, range: 0..(*storage).as_ref().len(), storage }
    }

    /// A copy of `values`.
    pub fn from_floats(values: &[f32], shape: &[usize]) -> Self {
        Self::new(Dtype::F32, shape.to_vec(), bytemuck::cast_slice(values).to_vec())
    }

    /// The tensors of the safetensors file in `storage`, given the `length` of its header and its `metadata`.
    pub fn all(storage: &Storage, length: usize, metadata: &Metadata) -> BTreeMap<String, Self> {
        let tensors = metadata.tensors().into_iter().map(|(name, info)| {
            let range = 8 + length + info.data_offsets.0..8 + length + info.data_offsets.1;
            (name, Self { dtype: info.dtype, shape: info.shape.clone(), storage: storage.clone(), range })
        });
        tensors.collect()
    }

    /// A copy of the values of a tensor of bytes or of floats.
    pub fn to_floats(&self) -> Vec<f32> {
        let halves = self.bytes().as_chunks().0.iter();
        match self.dtype {
            Dtype::I8 => self.bytes().iter().map(|&byte| f32::from(byte as i8)).collect(),
            Dtype::F16 => halves.map(|&value| f16::from_le_bytes(value).to_f32()).collect(),
            Dtype::BF16 => halves.map(|&value| bf16::from_le_bytes(value).to_f32()).collect(),
            _ => self.bytes().as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect(),
        }
    }

    /// A stretch of its first dimension, with no copy made.
    pub fn rows(&self, rows: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.shape[0], "the rows are in the tensor");
        let size = self.range.len() / self.shape[0].max(1);
        let start = self.range.start;
        Self {
            dtype: self.dtype,
            shape: [&[rows.len()], &self.shape[1..]].concat(),
            storage: self.storage.clone(),
            range: start + rows.start * size..start + rows.end * size,
        }
    }

    /// A copy that does not keep the rest of its storage alive.
    pub fn detached(&self) -> Self {
        Self::new(self.dtype, self.shape.clone(), self.bytes().to_vec())
    }

    /// Its values.
    pub fn bytes(&self) -> &[u8] {
        &(*self.storage).as_ref()[self.range.clone()]
    }

    /// Its shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The type of its values.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }
}

impl View for &Tensor {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        self.bytes().into()
    }

    fn data_len(&self) -> usize {
        self.range.len()
    }
}
