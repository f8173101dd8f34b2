//! The seed and the device.

use anyhow::Result;
use ferulic_classifier::DeviceChoice;
use ferulic_pipeline::Pipeline;

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub(crate) struct RunningArguments {
    /// The seed of everything random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Where the networks run
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    device: DeviceName,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DeviceName {
    /// The CPU, or for a long job a GPU that agrees with it in a trial and is faster
    Auto,
    /// The CPU
    Cpu,
    /// A slow, plain reference on the CPU
    Ndarray,
    /// The GPU, through wgpu
    Gpu,
}

impl RunningArguments {
    pub fn device(&self) -> DeviceChoice {
        match self.device {
            DeviceName::Auto => DeviceChoice::Auto,
            DeviceName::Cpu => DeviceChoice::Cpu,
            DeviceName::Ndarray => DeviceChoice::Ndarray,
            DeviceName::Gpu => DeviceChoice::Gpu,
        }
    }

    /// Moves a loaded model to the device for about this many passes of one spectrum.
    pub fn place(&self, model: Pipeline, spectrum_passes: f64) -> Result<Pipeline> {
        let device = self
            .device()
            .open_for(model.classifier(), spectrum_passes)?;
        match device.is_gpu() || self.device() == DeviceChoice::Ndarray {
            true => Ok(model.to_device(&device)?),
            false => Ok(model),
        }
    }
}
