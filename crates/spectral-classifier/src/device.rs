//! Where networks run.

#[cfg(feature = "gpu")]
use std::sync::Arc;

#[cfg(feature = "gpu")]
use crate::gpu::Gpu;
use crate::{Error, Result};

/// The largest tensor of a batch on the CPU, to stay near the caches.
const CPU_TENSOR_BYTES: usize = 1 << 24;
/// Several tensors of a batch are alive at once, so each stays under this on any card.
const GPU_TENSOR_BYTES: usize = 1 << 28;

/// An open device. A model made on one runs on any other.
#[derive(Clone, Debug)]
pub struct Device {
    burn: burn::tensor::Device,
    name: String,
    adapter: Option<Adapter>,
}

/// What wgpu says of a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Adapter {
    /// Its own name.
    pub name: String,
    /// Such as `vulkan` or `metal`.
    pub api: String,
    /// The driver's name and version.
    pub driver: String,
    /// Whether the CPU does its work.
    pub is_software: bool,
    /// The bytes of the largest tensor that it can hold.
    pub largest_buffer: usize,
}

impl Device {
    /// The CPU.
    pub fn cpu() -> Self {
        Self::on_cpu(burn::tensor::Device::flex(), "CPU")
    }

    /// The CPU through NdArray, the plain reference. Its convolutions are very slow.
    pub fn ndarray() -> Self {
        #[allow(deprecated)]
        Self::on_cpu(burn::tensor::Device::ndarray(), "CPU (NdArray)")
    }

    /// The best adapter that wgpu finds, or an error where there is none.
    pub fn gpu() -> Result<Self> {
        #[cfg(feature = "gpu")]
        return Gpu::open(burn::tensor::DeviceKind::DefaultDevice).map(Self::on_gpu);
        #[cfg(not(feature = "gpu"))]
        Err(Error::NoGpu(
            "this build lacks the cargo feature `gpu`".into(),
        ))
    }

    /// The best adapter, if it is hardware.
    pub(crate) fn card() -> Option<Self> {
        #[cfg(feature = "gpu")]
        if !Gpu::is_card_present() {
            return None;
        }
        Self::gpu()
            .ok()
            .filter(|gpu| gpu.adapter().is_some_and(|adapter| !adapter.is_software))
    }

    /// Every adapter that opens, starting with that of [`Self::gpu`].
    pub fn gpus() -> Vec<Self> {
        #[cfg(feature = "gpu")]
        return Gpu::all().into_iter().map(Self::on_gpu).collect();
        #[cfg(not(feature = "gpu"))]
        Vec::new()
    }

    /// Whether this is a wgpu adapter.
    pub fn is_gpu(&self) -> bool {
        self.adapter.is_some()
    }

    /// The adapter, if this is one.
    pub fn adapter(&self) -> Option<&Adapter> {
        self.adapter.as_ref()
    }

    /// Burn's handle.
    pub fn burn(&self) -> &burn::tensor::Device {
        &self.burn
    }

    /// How many rows fit in one batch, when the largest tensor has `elements` for each row.
    pub fn rows_that_fit(&self, elements: usize) -> usize {
        let on_gpu = |adapter: &Adapter| adapter.largest_buffer.min(GPU_TENSOR_BYTES);
        let bytes = self.adapter().map_or(CPU_TENSOR_BYTES, on_gpu);
        (bytes / size_of::<f32>() / elements.max(1)).max(1)
    }

    /// Refuses a tensor of so many elements, if the device could not hold it.
    pub fn check_room(&self, elements: usize) -> Result<()> {
        match self.adapter() {
            Some(adapter) if elements > adapter.largest_buffer / size_of::<f32>() => {
                Err(Error::GpuMemory)
            }
            _ => Ok(()),
        }
    }

    fn on_cpu(burn: burn::tensor::Device, name: &str) -> Self {
        Self {
            burn,
            name: name.into(),
            adapter: None,
        }
    }

    #[cfg(feature = "gpu")]
    fn on_gpu(gpu: Arc<Gpu>) -> Self {
        let info = gpu.setup.adapter.get_info();
        Self {
            burn: gpu.burn.clone(),
            name: format!("GPU ({})", info.name),
            adapter: Some(Adapter {
                api: info.backend.to_string(),
                driver: format!("{} {}", info.driver, info.driver_info)
                    .trim()
                    .into(),
                name: info.name,
                is_software: gpu.is_software(),
                largest_buffer: gpu.largest_buffer(),
            }),
        }
    }
}

impl std::fmt::Display for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}
