//! One optimisation step, by the quickest way that the settings allow, and weight averaging.

use burn::module::Module;
use burn::tensor::Tensor;
use ferulic_classifier::FusedMlp;
use ferulic_classifier::{AdamW, Network, Step};

use super::batches::Batch;
use super::taped::{Objective, Taped};
use crate::{Averaging, Result};

/// A network in training.
pub(super) struct Stepper<'a> {
    pub objective: &'a Objective<'a>,
    engine: Engine,
    /// The averaged values, and how many have gone into them.
    pub average: Option<(Vec<Tensor<1>>, usize)>,
}

enum Engine {
    Fused(Box<FusedMlp>),
    Taped(Box<Taped>),
}

impl<'a> Stepper<'a> {
    pub fn new(objective: &'a Objective<'a>, network: Network, optimiser: AdamW) -> Result<Self> {
        let rows = objective.most_rows;
        let fuse = || FusedMlp::new(objective.architecture, &network, &optimiser, rows);
        let engine = match objective
            .settings
            .may_fuse()
            .then(fuse)
            .transpose()?
            .flatten()
        {
            Some(fused) => Engine::Fused(Box::new(fused)),
            None => {
                let elements = objective.architecture.largest_tensor(objective.features);
                objective.device.check_room(rows.saturating_mul(elements))?;
                Engine::Taped(Box::new(Taped::new(network, optimiser)))
            }
        };
        Ok(Self {
            objective,
            engine,
            average: None,
        })
    }

    /// Steps down the batch's mean loss; `seed` keys the dropout masks.
    pub fn step(mut self, batch: &Batch, learning_rate: f64, seed: u64) -> Result<Self> {
        let (objective, schedule) = (self.objective, &self.objective.settings.training);
        let step = Step {
            learning_rate: learning_rate as f32,
            weight_decay: schedule.weight_decay as f32,
            gradient_scale: (batch.rows.len() as f32).recip(),
            group_lasso: objective.group_lasso as f32,
        };
        self.engine = match self.engine {
            Engine::Fused(mut fused) => {
                fused.step(batch.inputs(), &batch.shares, objective.loss(), step, seed);
                Engine::Fused(fused)
            }
            Engine::Taped(taped) => {
                Engine::Taped(Box::new(taped.step(objective, batch, step, seed)))
            }
        };
        if schedule.averaging == Averaging::Ema {
            // Until the decay takes over, a plain mean keeps the first weights from lingering.
            self.add_to_average(|count| (1.0 / count as f64).max(1.0 - schedule.ema_decay))?;
        }
        Ok(self)
    }

    /// The sum of the steps' mean losses since the last call.
    pub fn take_loss(&mut self) -> Result<f64> {
        match &mut self.engine {
            Engine::Fused(fused) => Ok(fused.take_loss()?),
            Engine::Taped(taped) => taped.take_loss(),
        }
    }

    /// The network as it is now. Later steps do not change it.
    pub fn network(&mut self) -> Result<Network> {
        match &mut self.engine {
            Engine::Fused(fused) => Ok(fused.network()?),
            Engine::Taped(taped) => Ok(taped.network.valid()),
        }
    }

    /// The optimiser as it is now.
    pub fn optimiser(&mut self) -> Result<AdamW> {
        match &mut self.engine {
            Engine::Fused(fused) => Ok(fused.optimiser()?),
            Engine::Taped(taped) => Ok(taped.optimiser.clone()),
        }
    }

    /// Moves the average towards the current weights by `share(how many it then holds)`.
    pub fn add_to_average(&mut self, share: impl FnOnce(usize) -> f64) -> Result<()> {
        let values = self.network()?.values();
        self.average = Some(match self.average.take() {
            None => (values, 1),
            Some((average, count)) => {
                let share = share(count + 1);
                let pairs = average.into_iter().zip(values);
                let average = pairs.map(|(old, new)| old * (1.0 - share) + new * share);
                (average.collect(), count + 1)
            }
        });
        Ok(())
    }

    /// The network as it would be kept now.
    pub fn snapshot(&mut self) -> Result<Network> {
        let network = self.network()?;
        Ok(match &self.average {
            Some((average, _)) => network.with_values(|index, _| average[index].clone()),
            None => network,
        })
    }
}

#[cfg(test)]
mod tests {
    use ferulic_classifier::Device;
    use ferulic_classifier::read_values;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::Settings;

    const FEATURES: usize = 131;
    const CLASSES: usize = 7;

    fn flat(tensors: impl IntoIterator<Item = Tensor<1>>) -> Vec<Vec<f32>> {
        tensors
            .into_iter()
            .map(|it| read_values(it).unwrap())
            .collect()
    }

    /// The values, then the running mean of their gradients, then its running mean square.
    fn state(stepper: &mut Stepper) -> [Vec<Vec<f32>>; 3] {
        let moments = stepper.optimiser().unwrap().moments;
        let moment = |which: usize| flat(moments.iter().flatten().map(|it| it[which].clone()));
        [
            flat(stepper.network().unwrap().values()),
            moment(0),
            moment(1),
        ]
    }

    /// Five steps both ways, on two targets with some labels missing.
    fn assert_fused_steps_are_taped_ones(toml: &str, device: &Device) {
        let settings = Settings::from_toml(toml).unwrap();
        let objective = |device| Objective {
            settings: &settings,
            architecture: &settings.network,
            targets: vec![0..2, 2..CLASSES],
            group_lasso: 0.01,
            features: FEATURES,
            most_rows: 13,
            device,
        };
        let cpu = Device::cpu();
        let (there, here) = (objective(device), objective(&cpu));
        let network = |device| Network::random(&settings.network, [FEATURES, CLASSES], 0, device);
        let mut fused = Stepper::new(&there, network(device).unwrap(), AdamW::default()).unwrap();
        assert!(matches!(fused.engine, Engine::Fused(_)), "{toml}");
        let mut taped = Stepper {
            objective: &here,
            engine: Engine::Taped(Box::new(Taped::new(
                network(&cpu).unwrap(),
                AdamW::default(),
            ))),
            average: None,
        };
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let mut draw = |count| -> Vec<f32> { (0..count).map(|_| random.random()).collect() };
        for (seed, rows) in (0..).zip([13, 12, 13, 5, 13]) {
            let (values, mut shares) = (draw(rows * FEATURES), draw(rows * CLASSES));
            shares[..2].fill(0.0);
            shares[CLASSES + 2..3 * CLASSES].fill(0.0);
            let batch = Batch {
                rows: values.chunks(FEATURES).collect(),
                own_shares: (seed % 2 == 0).then(|| draw(rows)),
                shares,
            };
            (fused, taped) = (
                fused.step(&batch, 1e-3, seed).unwrap(),
                taped.step(&batch, 1e-3, seed).unwrap(),
            );
            let losses = [fused.take_loss().unwrap(), taped.take_loss().unwrap()];
            assert!(
                (losses[0] / losses[1] - 1.0).abs() < 1e-4,
                "{toml}: {losses:?}"
            );
            let [found, expected] = [state(&mut fused), state(&mut taped)];
            for (which, (found, expected)) in found.iter().zip(&expected).enumerate() {
                assert_eq!(found.len(), expected.len());
                for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
                    let largest = expected.iter().fold(0.0f32, |most, it| most.max(it.abs()));
                    // A bias before BatchNorm has a gradient of zero, whose rounding noise Adam
                    // turns into whole steps. They pass into the running mean.
                    let is_noise =
                        which == 0 && toml.contains("batch_norm") && [1, 4, 7, 10].contains(&index);
                    let bound = if is_noise {
                        1e-2
                    } else {
                        1e-3 * largest + [1e-6, 1e-7, 1e-14][which]
                    };
                    let close = |(one, other): (&f32, &f32)| (one - other).abs() <= bound;
                    assert!(
                        found.len() == expected.len() && found.iter().zip(expected).all(close),
                        "{toml}: step {seed}, state {which}, tensor {index}"
                    );
                }
            }
        }
    }

    const PLAIN_MLPS: [&str; 4] = [
        "",
        "network.hidden = []",
        "network = { hidden = [70, 9], dropout = [0.2, 0.0] }",
        "network.input_dropout = 0.0\nloss.focal_gamma = 1.5",
    ];

    #[test]
    fn fused_steps_give_the_losses_gradients_and_values_of_the_tape() {
        let others = [
            "network = { hidden = [20, 9], gate = true }",
            "network = { hidden = [70, 9], gate = true, batch_norm = true }",
        ];
        for toml in PLAIN_MLPS.into_iter().chain(others) {
            assert_fused_steps_are_taped_ones(toml, &Device::cpu());
        }
    }

    #[test]
    fn so_do_fused_steps_on_a_gpu() {
        match Device::gpu() {
            Ok(gpu) => PLAIN_MLPS
                .iter()
                .for_each(|toml| assert_fused_steps_are_taped_ones(toml, &gpu)),
            Err(error) => ferulic_shared_data::skip(&error.to_string()),
        }
    }
}
