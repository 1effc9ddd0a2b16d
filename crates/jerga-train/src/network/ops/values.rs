//! Floats on the CPU, and their way to and from a device.

use std::sync::Arc;

use burn_backend::TensorMetadata;
use burn_flex::{Flex, FlexTensor};
use burn_tensor::{Tensor, TensorData};
use jerga_kernels::Matrix;
use jerga_model::Rows;
use safetensors::Dtype;

use super::Node;
use crate::Device;

/// Rows of floats outside the graph. Cloning shares them.
#[derive(Clone)]
pub(crate) struct Values(pub(super) FlexTensor);

impl From<Rows> for Values {
    fn from(rows: Rows) -> Self {
        Self::new(rows.values, rows.width)
    }
}

impl AsRef<[u8]> for Values {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(self.data())
    }
}

impl Values {
    pub(crate) fn new(values: Vec<f32>, columns: usize) -> Self {
        let rows = values.len() / columns;
        Self(FlexTensor::from_data(TensorData::new(values, [rows, columns])))
    }

    /// The values of `tensor`, with no copy made if it is on the CPU.
    pub(crate) fn of(tensor: &Tensor<2>) -> Self {
        let tensor = Device::default().take(tensor.clone().without_autodiff());
        Self(tensor.try_into_primitive::<Flex>().expect("it is on the CPU").to_contiguous())
    }

    /// Lets `change` write to the values of `tensors`, in place if they are on the CPU and are not shared.
    pub(crate) fn edit<const N: usize>(mut tensors: [&mut Tensor<2>; N], change: impl FnOnce([&mut [f32]; N])) {
        let take = |tensor: &mut &mut Tensor<2>| {
            let old = std::mem::replace(*tensor, Self::new(vec![0.0], 1).tensor(&Device::default()));
            (Self::of(&old), Device::of(&old))
        };
        let mut taken = tensors.each_mut().map(take);
        change(taken.each_mut().map(|(values, _)| values.data_mut()));
        tensors.into_iter().zip(taken).for_each(|(tensor, (values, device))| *tensor = values.tensor(&device));
    }

    /// The values as files hold them, with no copy made.
    pub(crate) fn to_stored(&self) -> jerga_kernels::Tensor {
        jerga_kernels::Tensor::in_storage(Dtype::F32, vec![self.rows(), self.columns()], Arc::new(self.clone()))
    }

    pub(crate) fn rows(&self) -> usize {
        self.0.shape()[0]
    }

    pub(crate) fn columns(&self) -> usize {
        self.0.shape()[1]
    }

    pub(crate) fn data(&self) -> &[f32] {
        self.0.as_slice().expect("the values are contiguous floats")
    }

    /// Copies the values first if they are shared.
    pub(crate) fn data_mut(&mut self) -> &mut [f32] {
        self.0.storage_mut()
    }

    pub(super) fn matrix(&self) -> Matrix<'_> {
        Matrix::new(self.data(), self.columns())
    }

    /// The values on `device`, with no copy made if that is the CPU.
    pub(crate) fn tensor(&self, device: &Device) -> Tensor<2> {
        device.take(Tensor::from_primitive::<Flex>(self.0.clone()))
    }

    /// A constant in a graph on `device`.
    pub(crate) fn node(&self, device: &Device) -> Node {
        self.tensor(device).autodiff()
    }
}
