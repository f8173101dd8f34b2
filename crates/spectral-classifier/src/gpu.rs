//! Opening wgpu's adapters, and turning their failures into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, Once, OnceLock};

use burn::tensor::wgpu::{WgpuSetup, wgpu};
use burn::tensor::{Device, DeviceKind};
use cubecl::future::block_on;

use crate::{Error, Result};

/// Every adapter that has been opened. wgpu's runtime can be registered only once for each.
static OPEN: Mutex<Vec<Arc<Gpu>>> = Mutex::new(Vec::new());

/// An open adapter.
#[derive(Debug)]
pub(crate) struct Gpu {
    pub burn: Device,
    pub setup: WgpuSetup,
    kind: DeviceKind,
    /// The first error that wgpu reported. Its work then goes on with buffers that do not exist, so
    /// nothing that is read afterwards can be trusted.
    failure: Arc<OnceLock<wgpu::Error>>,
}

impl Gpu {
    pub fn open(kind: DeviceKind) -> Result<Arc<Self>> {
        let mut open = OPEN.lock().unwrap_or_else(|poison| poison.into_inner());
        if let Some(gpu) = open.iter().find(|gpu| gpu.kind == kind) {
            return Ok(gpu.clone());
        }
        let (burn, setup) = (Device::wgpu_options().device_kind(kind.clone()))
            .init_with_setup()
            .map_err(|error| Error::NoGpu(error.to_string()))?;
        let failure = Arc::new(OnceLock::new());
        let first = failure.clone();
        (setup.device).on_uncaptured_error(Arc::new(move |error| {
            silence_later_panics();
            let _ = first.set(error);
        }));
        let gpu = Arc::new(Self {
            burn,
            setup,
            kind,
            failure,
        });
        open.push(gpu.clone());
        Ok(gpu)
    }

    /// Whether there is a hardware adapter. An open one keeps a thread polling, so ask this first.
    pub fn is_card_present() -> bool {
        let adapters =
            block_on(wgpu::Instance::default().enumerate_adapters(wgpu::Backends::PRIMARY));
        (adapters.iter()).any(|adapter| adapter.get_info().device_type != wgpu::DeviceType::Cpu)
    }

    /// The best adapter, then the others that open under its graphics API.
    pub fn all() -> Vec<Arc<Self>> {
        let Ok(best) = Self::open(DeviceKind::DefaultDevice) else {
            return Vec::new();
        };
        let adapters =
            block_on((best.setup.instance).enumerate_adapters(best.setup.backend.into()));
        let infos: Vec<_> = adapters.iter().map(wgpu::Adapter::get_info).collect();
        let place_of_best = infos
            .iter()
            .position(|info| *info == best.setup.adapter.get_info());
        let others = (0..infos.len()).filter(|&place| Some(place) != place_of_best);
        let open = |place: usize| {
            let kind = infos[place].device_type;
            let index = infos[..place]
                .iter()
                .filter(|info| info.device_type == kind)
                .count();
            Self::open(match kind {
                wgpu::DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu(index),
                wgpu::DeviceType::IntegratedGpu => DeviceKind::IntegratedGpu(index),
                wgpu::DeviceType::VirtualGpu => DeviceKind::VirtualGpu(index),
                wgpu::DeviceType::Cpu => DeviceKind::Cpu,
                wgpu::DeviceType::Other => return None,
            })
            .ok()
        };
        std::iter::once(best)
            .chain(others.filter_map(open))
            .collect()
    }

    /// The adapter behind one of Burn's devices.
    pub fn behind(device: Device) -> Option<Arc<Self>> {
        let open = OPEN.lock().unwrap_or_else(|poison| poison.into_inner());
        let device = device.without_autodiff();
        open.iter().find(|gpu| gpu.burn == device).cloned()
    }

    pub fn is_software(&self) -> bool {
        self.setup.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// The bytes of the largest tensor that it can hold.
    pub fn largest_buffer(&self) -> usize {
        let limits = self.setup.device.limits();
        let bytes = (limits.max_buffer_size).min(limits.max_storage_buffer_binding_size);
        bytes.try_into().unwrap_or(usize::MAX)
    }

    /// Waits for `read`, and refuses its result if the adapter has failed meanwhile.
    pub fn read<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        // CubeCL unwraps what wgpu refuses after a failure, and hands the panic to the next reader.
        let result = catch_unwind(AssertUnwindSafe(read));
        match (self.failure.get(), result) {
            (Some(wgpu::Error::OutOfMemory { .. }), _) => Err(Error::GpuMemory),
            (Some(error), _) => Err(Error::Device(error.to_string())),
            (None, Err(panic)) => std::panic::resume_unwind(panic),
            // CubeCL's own refusal of a large buffer reaches us as text.
            (None, Ok(Err(Error::Device(text)))) if text.contains("allocate") => {
                Err(Error::GpuMemory)
            }
            (None, Ok(result)) => result,
        }
    }
}

/// Once an adapter has failed, CubeCL's threads panic on what follows from it. Those panics are
/// caught, and the failure is reported as an error, so their messages would only mislead.
fn silence_later_panics() {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            let file = panic.location().map_or("", |location| location.file());
            if !file.contains("cubecl") && !file.contains("wgpu") {
                usual(panic);
            }
        }));
    });
}
