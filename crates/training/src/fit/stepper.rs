//! One optimisation step, with clipping, sharpness-aware minimisation and weight averaging.

use burn::module::Module;
use burn::tensor::Tensor;
use ferulic_classifier::{AdamW, Network, Pass, Step, gradient_length};

use super::loss::summed_loss;
use crate::{Averaging, Settings};

type Gradients = Vec<Option<Tensor<1>>>;

/// A network in training.
pub(super) struct Stepper<'a> {
    settings: &'a Settings,
    pub network: Network,
    pub optimiser: AdamW,
    group_lasso: f64,
    /// The averaged values, and how many have gone into them.
    pub average: Option<(Vec<Tensor<1>>, usize)>,
}

impl<'a> Stepper<'a> {
    /// `group_lasso` is the setting as scaled for these data.
    pub fn new(network: Network, settings: &'a Settings, group_lasso: f64) -> Self {
        Self {
            settings,
            network: network.train(),
            optimiser: AdamW::default(),
            group_lasso,
            average: None,
        }
    }

    /// Steps down the batch's mean loss, which it returns; `seed` keys the dropout masks.
    pub fn step(
        mut self,
        inputs: Tensor<2>,
        targets: Tensor<2>,
        learning_rate: f64,
        seed: u64,
    ) -> (Self, Tensor<1>) {
        let schedule = &self.settings.training;
        let rows = inputs.dims()[0] as f64;
        let (loss, mut gradients, pass) =
            self.differentiate(&self.network, &inputs, &targets, seed);
        if schedule.sam_radius > 0.0 {
            let length = schedule.sam_radius / norm(&gradients).max(1e-12);
            let uphill =
                self.network
                    .clone()
                    .with_values(|index, value| match gradients[index].take() {
                        Some(gradient) => value + gradient * length,
                        None => value,
                    });
            gradients = self.differentiate(&uphill, &inputs, &targets, seed).1;
        }
        let mut gradient_scale = 1.0 / rows;
        if schedule.gradient_clip > 0.0 {
            gradient_scale = gradient_scale.min(schedule.gradient_clip / norm(&gradients));
        }
        let step = Step {
            learning_rate: learning_rate as f32,
            weight_decay: schedule.weight_decay as f32,
            gradient_scale: gradient_scale as f32,
            group_lasso: self.group_lasso as f32,
        };
        self.network = self
            .optimiser
            .step(self.network, gradients, step)
            .with_statistics_of(pass);
        if schedule.averaging == Averaging::Ema {
            // Until the decay takes over, a plain mean keeps the first weights from lingering.
            self.add_to_average(|count| (1.0 / count as f64).max(1.0 - schedule.ema_decay));
        }
        (self, loss / rows)
    }

    /// The summed loss and its gradients.
    fn differentiate(
        &self,
        network: &Network,
        inputs: &Tensor<2>,
        targets: &Tensor<2>,
        seed: u64,
    ) -> (Tensor<1>, Gradients, Pass) {
        let mut pass = Pass::train(seed);
        let logits = if self.settings.fine_tuning.head_only {
            let (backbone, frozen) = (network.valid(), &mut Pass::predict());
            network.head(
                backbone
                    .body(backbone.prefix(inputs.clone(), frozen), frozen)
                    .autodiff(),
                &mut pass,
            )
        } else {
            network.forward(inputs.clone().autodiff(), &mut pass)
        };
        let loss = summed_loss(
            logits,
            targets.clone().autodiff(),
            self.settings.loss.focal_gamma,
        );
        (
            loss.clone().without_autodiff(),
            network.gradients(loss),
            pass,
        )
    }

    /// Moves the average towards the current weights by `share(how many it then holds)`.
    pub fn add_to_average(&mut self, share: impl FnOnce(usize) -> f64) {
        let values = self.network.values();
        self.average = Some(match self.average.take() {
            None => (values, 1),
            Some((average, count)) => {
                let share = share(count + 1);
                (
                    average
                        .into_iter()
                        .zip(values)
                        .map(|(old, new)| old * (1.0 - share) + new * share)
                        .collect(),
                    count + 1,
                )
            }
        });
    }

    /// The network as it would be kept now. Later steps do not change it.
    pub fn snapshot(&self) -> Network {
        match &self.average {
            Some((average, _)) => self
                .network
                .valid()
                .with_values(|index, _| average[index].clone()),
            None => self.network.valid(),
        }
    }
}

fn norm(gradients: &Gradients) -> f64 {
    gradient_length(gradients).into_scalar()
}
