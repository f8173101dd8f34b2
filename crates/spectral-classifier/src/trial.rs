//! A short run of some work on a device and on the CPU, to see whether they agree and which is faster.

use std::time::Instant;

use burn::module::Module;
use burn::tensor::activation::log_softmax;
use ferulic_kernels::{BlendedRows, CrossEntropy};
use ndarray::Array2;
use rand::RngExt;

use crate::fused::FusedMlp;
use crate::networks::Network;
use crate::optimiser::{AdamW, Step};
use crate::pass::Pass;
use crate::seed::{Stream, generator};
use crate::transform::{Pointwise, Transform};
use crate::weights::{read_values, upload};
use crate::{Architecture, Component, Device, Error, Result};

/// The CPU's share of a trial is cut to this many operations a step, by taking fewer rows.
const MOST_CPU_FLOPS: f64 = 2e10;
/// A larger batch would only make the trial long.
const MOST_ROWS: usize = 512;
/// Each side is timed for at least this long.
const TIMED_SECONDS: f64 = 0.25;

/// What a device would be used for.
#[derive(Clone, Copy, Debug)]
pub struct Work<'a> {
    /// The network.
    pub architecture: &'a Architecture,
    /// `[features, classes]`
    pub shape: [usize; 2],
    /// What is done with it.
    pub activity: Activity,
}

/// What is done with a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Forward passes.
    Prediction,
    /// Steps of the optimiser.
    Training {
        /// Rows in a step.
        batch_size: usize,
        /// Whether the settings allow a [`FusedMlp`].
        may_fuse: bool,
    },
}

impl<'a> Work<'a> {
    /// Forward passes through a network for `[features, classes]`.
    pub fn prediction(architecture: &'a Architecture, shape: [usize; 2]) -> Self {
        Self {
            architecture,
            shape,
            activity: Activity::Prediction,
        }
    }

    /// For one spectrum. A backward pass costs two forward ones.
    pub(crate) fn flops(self) -> f64 {
        let passes = if self.activity == Activity::Prediction {
            1.0
        } else {
            3.0
        };
        passes * self.architecture.flops(self.shape[0])
    }
}

/// How a device did beside the CPU, on simulated spectra and seeded weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// Between the two sides' logits, or their gradients in the tensor where they differ most, as
    /// a share of the CPU's.
    pub difference: f64,
    /// Spectra a second on the device.
    pub speed: f64,
    /// Spectra a second on one thread of the CPU, times the threads. That flatters the CPU.
    pub cpu_speed: f64,
}

impl Trial {
    /// Rounding stays well below this, even where it flips a ReLU or a max-pool.
    pub const TOLERANCE: f64 = 1e-2;
    /// A narrower lead could be the timer's noise, and a job would then move between devices.
    const LEAD: f64 = 1.5;

    /// Takes about a second, besides the compiling of shaders.
    pub fn run(work: Work, device: &Device) -> Result<Self> {
        let elements = work.architecture.largest_tensor(work.shape[0]);
        let batch_size = match work.activity {
            Activity::Prediction => device.rows_that_fit(elements),
            Activity::Training { batch_size, .. } => batch_size,
        };
        device.check_room(batch_size.saturating_mul(elements))?;
        let batch_size = batch_size.min(MOST_ROWS);
        let rows = ((MOST_CPU_FLOPS / work.flops()) as usize)
            .max(2)
            .min(batch_size);
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        let one_thread = one_thread.map_err(|error| Error::Device(error.to_string()))?;
        let (expected, thread_speed) =
            one_thread.install(|| measure(work, &Device::cpu(), [rows; 2]))?;
        let (found, speed) = measure(work, device, [rows, batch_size])?;
        Ok(Self {
            difference: difference(&found, &expected),
            speed,
            cpu_speed: thread_speed * rayon::current_num_threads() as f64,
        })
    }

    /// Whether the device gave the CPU's numbers.
    pub fn agrees(self) -> bool {
        self.difference <= Self::TOLERANCE
    }

    /// Whether it also was clearly faster.
    pub fn favours_device(self) -> bool {
        self.agrees() && self.speed > Self::LEAD * self.cpu_speed
    }
}

/// The numbers to compare, from a first batch of `checked` rows, and the speed on `timed` rows.
fn measure(
    work: Work,
    device: &Device,
    [checked, timed]: [usize; 2],
) -> Result<(Vec<Vec<f32>>, f64)> {
    let mut random = generator(0, Stream::Augmentation);
    let spectra =
        Array2::from_shape_simple_fn((timed, work.shape[0]), || random.random_range(-1.0..1.0));
    let mut runner = Runner::new(work, device, timed)?;
    runner = runner.run(&spectra, checked, 1)?;
    let numbers = runner.numbers()?;
    if timed != checked {
        // Another shape may need other shaders.
        runner = runner.run(&spectra, timed, 1)?;
    }
    let (mut batches, mut seconds, mut next) = (0, 0.0, 1);
    while seconds < TIMED_SECONDS {
        let start = Instant::now();
        runner = runner.run(&spectra, timed, next)?;
        (batches, seconds) = (batches + next, seconds + start.elapsed().as_secs_f64());
        next = batches;
    }
    Ok((numbers, (batches * timed) as f64 / seconds))
}

/// The largest distance between two tensors, over the length of the expected one.
fn difference(found: &[Vec<f32>], expected: &[Vec<f32>]) -> f64 {
    let length = |values: &mut dyn Iterator<Item = f32>| {
        values.map(|it| f64::from(it).powi(2)).sum::<f64>().sqrt()
    };
    // The gradient of a bias before BatchNorm is nothing but rounding.
    let floor = 1e-3 * length(&mut expected.iter().flatten().copied());
    let shares = found.iter().zip(expected).map(|(found, expected)| {
        let distance = length(&mut found.iter().zip(expected).map(|(one, other)| one - other));
        distance / length(&mut expected.iter().copied()).max(floor)
    });
    // Unlike `f64::max`, this keeps a NaN.
    shares.map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}

enum Runner {
    Predicting(Box<Component>, Vec<f32>),
    Fused(Box<FusedMlp>, usize),
    Taped(Box<Network>, AdamW, Device),
}

impl Runner {
    fn new(work: Work, device: &Device, most_rows: usize) -> Result<Self> {
        let (architecture, [width, classes]) = (work.architecture, work.shape);
        let network = Network::random(architecture, work.shape, 0, device)?;
        let Activity::Training { may_fuse, .. } = work.activity else {
            let transform = Transform::unscaled(Pointwise::Identity, width);
            let component = Component::new(architecture.clone(), network, transform, device)?;
            return Ok(Self::Predicting(Box::new(component), Vec::new()));
        };
        let fuse = || FusedMlp::new(architecture, &network, &AdamW::default(), most_rows);
        Ok(match may_fuse.then(fuse).transpose()?.flatten() {
            Some(fused) => Self::Fused(Box::new(fused), classes),
            None => Self::Taped(Box::new(network.train()), AdamW::default(), device.clone()),
        })
    }

    /// Does the work `count` times on the first `rows`, and waits for it.
    fn run(mut self, spectra: &Array2<f32>, rows: usize, count: usize) -> Result<Self> {
        let batch = spectra.slice(ndarray::s![..rows, ..]);
        let values = batch.as_slice().expect("the rows are contiguous");
        let shares = |classes: usize| -> Vec<f32> {
            (0..rows * classes)
                .map(|at| f32::from(at % classes == at / classes % classes))
                .collect()
        };
        let step = Step {
            learning_rate: 1e-4,
            weight_decay: 0.0,
            gradient_scale: 1.0,
            group_lasso: 0.0,
        };
        match &mut self {
            Self::Predicting(component, logits) => {
                for _ in 0..count {
                    *logits = component
                        .logits(batch)?
                        .iter()
                        .map(|&logit| logit as f32)
                        .collect();
                }
            }
            Self::Fused(fused, classes) => {
                let batch = BlendedRows {
                    rows: &values.chunks(batch.ncols()).collect::<Vec<_>>(),
                    own_shares: None,
                };
                let targets = 0..*classes;
                let loss = CrossEntropy {
                    targets: std::slice::from_ref(&targets),
                    focal_gamma: 0.0,
                };
                (0..count).for_each(|_| fused.step(batch, &shares(*classes), loss, step, 0));
                fused.take_loss()?;
            }
            Self::Taped(..) => {}
        }
        let Self::Taped(mut network, mut optimiser, device) = self else {
            return Ok(self);
        };
        for _ in 0..count {
            let (inputs, mut pass) = (
                upload(values.to_vec(), [rows, batch.ncols()], device.burn()),
                Pass::train(0),
            );
            let logits = network.forward(inputs.autodiff(), &mut pass);
            let shares = upload(shares(logits.dims()[1]), logits.dims(), device.burn());
            let gradients =
                network.gradients((log_softmax(logits, 1) * shares.autodiff()).sum().neg());
            *network = optimiser
                .step(*network, gradients, step)
                .with_statistics_of(pass);
        }
        read_values(network.head_parameters().1)?;
        Ok(Self::Taped(network, optimiser, device))
    }

    /// The logits, or Adam's first moments, which after one step are a tenth of the gradients.
    fn numbers(&mut self) -> Result<Vec<Vec<f32>>> {
        let optimiser = match self {
            Self::Predicting(_, logits) => return Ok(vec![logits.clone()]),
            Self::Fused(fused, _) => fused.optimiser()?,
            Self::Taped(_, optimiser, _) => optimiser.clone(),
        };
        (optimiser.moments.into_iter().flatten())
            .map(|[first, _]| read_values(first))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_favoured_only_if_it_agrees_and_is_clearly_faster() {
        let expected = [vec![300.0, 400.0], vec![3.0, 4.0]];
        let favoured = |small: [f32; 2], speed| {
            let difference = difference(&[expected[0].clone(), small.to_vec()], &expected);
            Trial {
                difference,
                speed,
                cpu_speed: 100.0,
            }
            .favours_device()
        };
        assert!(favoured([3.0, 4.001], 200.0));
        assert!(!favoured([3.0, 4.001], 110.0));
        assert!(!favoured([3.0, 4.5], 1e6));
        assert!(!favoured([3.0, f32::NAN], 1e6));
        assert!(!favoured([3.0, -f32::NAN], 1e6));
    }
}
