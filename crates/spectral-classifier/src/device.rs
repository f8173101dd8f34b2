//! Choosing where networks run.

use crate::{Error, Result};

/// Below this many floating-point operations, compiling shaders costs more than a GPU saves.
const GPU_WORTHWHILE_FLOPS: f64 = 1e12;
/// Elements of the largest tensor in a batch on the CPU: 16 MB, to stay near the caches.
const CPU_TENSOR_ELEMENTS: usize = 1 << 22;

/// The device that a user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// A hardware GPU if there is one and the job is big enough to gain, else the CPU.
    #[default]
    Auto,
    /// The CPU, through Burn's Flex backend.
    Cpu,
    /// Burn's NdArray backend: a slow, plain reference.
    Ndarray,
    /// The GPU through wgpu, a software adapter included.
    Gpu,
}

impl DeviceChoice {
    /// Opens the device for a job of about `flops` floating-point operations.
    pub fn open(self, flops: f64) -> Result<Device> {
        match self {
            Self::Cpu => Ok(Device::cpu()),
            Self::Ndarray => Ok(Device::ndarray()),
            Self::Gpu => Device::gpu(),
            Self::Auto if flops < GPU_WORTHWHILE_FLOPS => Ok(Device::cpu()),
            Self::Auto => Ok(Device::gpu()
                .ok()
                .filter(|gpu| gpu.kind == Kind::HardwareGpu)
                .unwrap_or_else(Device::cpu)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
enum Kind {
    Cpu,
    SoftwareGpu,
    HardwareGpu,
}

/// An open device. A model made on one runs on any other.
#[derive(Clone, Debug)]
pub struct Device {
    burn: burn::tensor::Device,
    name: String,
    kind: Kind,
    tensor_elements: usize,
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
        // wgpu's runtime can be registered only once in a process.
        static GPU: std::sync::OnceLock<std::result::Result<Device, String>> =
            std::sync::OnceLock::new();
        GPU.get_or_init(open_gpu).clone().map_err(Error::NoGpu)
    }

    /// Whether this is a wgpu adapter.
    pub fn is_gpu(&self) -> bool {
        self.kind != Kind::Cpu
    }

    /// Burn's own handle of it.
    pub fn burn(&self) -> &burn::tensor::Device {
        &self.burn
    }

    /// How many rows fit in one batch, when the largest tensor has `elements` for each row.
    pub fn rows_that_fit(&self, elements: usize) -> usize {
        (self.tensor_elements / elements.max(1)).max(1)
    }

    fn on_cpu(burn: burn::tensor::Device, name: &str) -> Self {
        Self {
            burn,
            name: name.into(),
            kind: Kind::Cpu,
            tensor_elements: CPU_TENSOR_ELEMENTS,
        }
    }
}

impl std::fmt::Display for Device {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

#[cfg(feature = "gpu")]
fn open_gpu() -> std::result::Result<Device, String> {
    use burn::tensor::wgpu::wgpu::DeviceType;
    /// Several tensors of a batch are alive at once, so each stays under 256 MB on any card.
    const LARGEST_TENSOR_BYTES: u64 = 1 << 28;

    let (burn, setup) = burn::tensor::Device::wgpu_options()
        .init_with_setup()
        .map_err(|error| error.to_string())?;
    let adapter = setup.adapter.get_info();
    let limits = setup.device.limits();
    let bytes = LARGEST_TENSOR_BYTES
        .min(limits.max_buffer_size)
        .min(limits.max_storage_buffer_binding_size);
    Ok(Device {
        burn,
        name: format!("GPU ({})", adapter.name),
        kind: match adapter.device_type {
            DeviceType::Cpu => Kind::SoftwareGpu,
            _ => Kind::HardwareGpu,
        },
        tensor_elements: bytes as usize / size_of::<f32>(),
    })
}

#[cfg(not(feature = "gpu"))]
fn open_gpu() -> std::result::Result<Device, String> {
    Err("this build lacks the cargo feature `gpu`".into())
}
