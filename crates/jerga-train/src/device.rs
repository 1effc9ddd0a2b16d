//! Where a run's weights and graph are.

use burn_tensor as tensor;

use crate::{DeviceKind, Error, Event, Monitor};

/// The CPU, which is the default, or a GPU.
#[derive(Clone, Debug)]
pub(crate) struct Device(tensor::Device);

impl Default for Device {
    fn default() -> Self {
        Self(tensor::Device::flex())
    }
}

impl Device {
    pub(crate) fn open(kind: DeviceKind, monitor: &Monitor<'_>) -> Result<Self, Error> {
        if kind == DeviceKind::Cpu {
            return Ok(Self::default());
        }
        let (gpu, name) = Self::gpu()?;
        monitor.send(Event::Gpu { name });
        Ok(gpu)
    }

    /// The first GPU that CUDA has, or else the best that wgpu has, and its name.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    pub(crate) fn gpu() -> Result<(Self, String), Error> {
        let kinds = [
            #[cfg(feature = "cuda")]
            ("CUDA", tensor::DeviceType::Cuda, tensor::Device::cuda(0)),
            #[cfg(feature = "wgpu")]
            ("wgpu", tensor::DeviceType::Wgpu, tensor::Device::wgpu(tensor::DeviceKind::DefaultDevice)),
        ];
        let found = kinds.iter().find(|(_, kind, _)| !tensor::Device::enumerate(kind.clone()).is_empty());
        let (api, _, device) = found.ok_or_else(|| Error::NoGpu(kinds.each_ref().map(|kind| kind.0).join(" or ")))?;
        let name = device.identity().map_or_else(|| "a GPU".into(), |identity| identity.name);
        Ok((Self(device.clone()), format!("{name}, through {api}")))
    }

    /// An error, since this build has no back end for a GPU.
    #[cfg(not(any(feature = "cuda", feature = "wgpu")))]
    pub(crate) fn gpu() -> Result<(Self, String), Error> {
        Err(Error::NoGpuFeature)
    }

    pub(crate) fn of(tensor: &tensor::Tensor<2>) -> Self {
        Self(tensor.device().without_autodiff())
    }

    pub(crate) fn is_cpu(&self) -> bool {
        self.0 == Self::default().0
    }

    /// `tensor`, here. In a graph, its gradient goes back to where it was.
    pub(crate) fn take(&self, tensor: tensor::Tensor<2>) -> tensor::Tensor<2> {
        if Self::of(&tensor).0 == self.0 { tensor } else { tensor.to_device(&self.0) }
    }
}
