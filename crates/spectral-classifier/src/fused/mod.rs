//! Training an MLP without Burn's tape, which costs a small network far more than its arithmetic.
//! Each step is that of [`Network::gradients`] and [`AdamW::step`], up to rounding.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use ferulic_kernels::{BlendedRows, CrossEntropy};

use crate::networks::Network;
use crate::optimiser::{AdamW, Step};
use crate::pass::Pass;
use crate::weights::{read_values, upload};
use crate::{Architecture, Result, ops};

/// A tensor's values, and their first and second moments.
type Moving = [Vec<f32>; 3];

/// An MLP in training, with its optimiser's state.
pub struct FusedMlp {
    /// Gives the values their shapes and names.
    template: Network,
    device: Device,
    steps: u32,
    engine: Engine,
}

enum Engine {
    Cpu(Box<cpu::CpuMlp>),
    #[cfg(feature = "gpu")]
    Gpu(Box<gpu::GpuMlp>),
}

impl FusedMlp {
    /// Goes on from `network` and `optimiser`, with batches of up to `most_rows`. Gives none unless
    /// the network is an MLP on the CPU, or one without BatchNorm or a gate on a GPU.
    pub fn new(
        architecture: &Architecture,
        network: &Network,
        optimiser: &AdamW,
        most_rows: usize,
    ) -> Result<Option<Self>> {
        let (Architecture::Mlp(config), values) = (architecture, network.values()) else {
            return Ok(None);
        };
        let device = values[0].device();
        let moving = |(index, value): (usize, &Tensor<1>)| -> Result<Moving> {
            let moment = |which: usize| match optimiser.moments.get(index) {
                Some(Some(moments)) => read_values(moments[which].clone()),
                _ => Ok(vec![0.0; value.dims()[0]]),
            };
            Ok([read_values(value.clone())?, moment(0)?, moment(1)?])
        };
        let tensors = || {
            values
                .iter()
                .enumerate()
                .map(moving)
                .collect::<Result<Vec<_>>>()
        };
        let mut engine = None;
        if ops::is_on_flex(&values[0]) {
            engine =
                cpu::CpuMlp::new(config, tensors()?, most_rows).map(|it| Engine::Cpu(it.into()));
        }
        #[cfg(feature = "gpu")]
        if let Some(gpu) = crate::gpu::Gpu::behind(device.clone()) {
            engine = gpu::GpuMlp::new(gpu, config, &tensors()?, most_rows)
                .map(|it| Engine::Gpu(it.into()));
        }
        Ok(engine.map(|engine| Self {
            template: network.valid(),
            device,
            steps: optimiser.steps,
            engine,
        }))
    }

    /// Steps down the batch's summed `loss` with the labels' `shares`. The masks are those of
    /// `Pass::train(seed)`.
    pub fn step(
        &mut self,
        batch: BlendedRows,
        shares: &[f32],
        loss: CrossEntropy,
        step: Step,
        seed: u64,
    ) {
        self.steps += 1;
        let (step, pass) = ((step, self.steps), Pass::train(seed));
        match &mut self.engine {
            Engine::Cpu(mlp) => mlp.step(batch, shares, loss, step, pass),
            #[cfg(feature = "gpu")]
            Engine::Gpu(mlp) => mlp.step(batch, shares, loss, step, pass),
        }
    }

    /// The sum of the steps' mean losses since the last call.
    pub fn take_loss(&mut self) -> Result<f64> {
        match &mut self.engine {
            Engine::Cpu(mlp) => Ok(std::mem::take(&mut mlp.loss)),
            #[cfg(feature = "gpu")]
            Engine::Gpu(mlp) => mlp.take_loss(),
        }
    }

    /// The network as it is now, without autodiff. Later steps do not change it.
    pub fn network(&mut self) -> Result<Network> {
        let mut values = self.read(0)?;
        Ok((self.template.clone()).with_values(|index, old| values[index].take().unwrap_or(old)))
    }

    /// The optimiser as it is now.
    pub fn optimiser(&mut self) -> Result<AdamW> {
        let pairs = self.read(1)?.into_iter().zip(self.read(2)?);
        Ok(AdamW {
            steps: self.steps,
            moments: pairs
                .map(|(first, second)| Some([first?, second?]))
                .collect(),
        })
    }

    /// The values (0) or a moment (1 or 2) of each tensor, in the order of [`Network::values`].
    fn read(&mut self, which: usize) -> Result<Vec<Option<Tensor<1>>>> {
        let tensors = match &mut self.engine {
            Engine::Cpu(mlp) => mlp.read(which),
            #[cfg(feature = "gpu")]
            Engine::Gpu(mlp) => mlp.read(which)?,
        };
        let tensor = |values: Vec<f32>| {
            let count = values.len();
            upload(values, [count], &self.device)
        };
        Ok(tensors
            .into_iter()
            .map(|values| values.map(tensor))
            .collect())
    }
}
