//! Choosing a device for a job.

use crate::{Classifier, Device, Result, Trial, Work};

/// About what one thread of a recent CPU sustains on these networks.
const CPU_FLOPS_A_SECOND: f64 = 5e10;
/// A shorter job on the CPU would not repay a trial, and the compiling of shaders.
const WORTHWHILE_SECONDS: f64 = 30.0;

/// The device that a user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The CPU, unless the job is long and a [`Trial`] favours a hardware GPU.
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
    /// Opens the device for doing `work` on about so many spectra, counting every member and pass.
    pub fn open(self, work: Work, spectra: f64) -> Result<Device> {
        let cpu_rate = CPU_FLOPS_A_SECOND * rayon::current_num_threads() as f64;
        let is_favoured = |gpu: &Device| Trial::run(work, gpu).is_ok_and(Trial::favours_device);
        Ok(match self {
            Self::Cpu => Device::cpu(),
            Self::Ndarray => Device::ndarray(),
            Self::Gpu => Device::gpu()?,
            Self::Auto if spectra * work.flops() / cpu_rate < WORTHWHILE_SECONDS => Device::cpu(),
            Self::Auto => (Device::card().filter(is_favoured)).unwrap_or_else(Device::cpu),
        })
    }

    /// Opens the device for about so many passes of a spectrum through all of `classifier`.
    pub fn open_for(self, classifier: &Classifier, passes: f64) -> Result<Device> {
        let shape = [classifier.width(), classifier.classes().len()];
        let costs = classifier.components().map(|it| it.architecture());
        let Some(costliest) = costs.max_by_key(|it| it.flops(shape[0]) as u64) else {
            return Ok(Device::cpu());
        };
        let work = Work::prediction(costliest, shape);
        self.open(work, passes * classifier.flops() / work.flops())
    }
}
