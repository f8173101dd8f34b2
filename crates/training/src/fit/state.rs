//! All that one epoch hands to the next, and so all that a checkpoint holds. Random numbers need no
//! state, since every epoch and step seeds its own.

use burn::tensor::Tensor;
use ferulic_classifier::Device;
use ferulic_classifier::{AdamW, Network, read_values, upload};
use ferulic_pipeline::Epoch;
use serde::{Deserialize, Serialize};

use super::stepper::Stepper;
use crate::Result;
use crate::checkpoint::{Arrays, Slot};

pub(super) struct State<'a> {
    pub stepper: Stepper<'a>,
    pub epochs: Vec<Epoch>,
    pub kept: Option<Kept>,
}

/// The best epoch so far.
pub(super) struct Kept {
    pub network: Network,
    pub epoch: usize,
    pub validation_loss: f64,
}

/// What is not a tensor.
#[derive(Serialize, Deserialize)]
struct Counters {
    epochs: Vec<Epoch>,
    optimiser_steps: u32,
    averaged: Option<usize>,
    kept: Option<(usize, f64)>,
}

impl State<'_> {
    pub fn save(&mut self, slot: &mut Slot) -> Result<()> {
        let (network, optimiser) = (self.stepper.network()?, self.stepper.optimiser()?);
        let average = &self.stepper.average;
        let mut arrays = Arrays::new();
        let mut add = |name: &str, tensors: Vec<Option<Tensor<1>>>| -> Result<()> {
            for (index, tensor) in tensors.into_iter().enumerate() {
                if let Some(tensor) = tensor {
                    arrays.insert(format!("{name}.{index}"), read_values(tensor)?);
                }
            }
            Ok(())
        };
        let all = |tensors: Vec<Tensor<1>>| -> Vec<_> { tensors.into_iter().map(Some).collect() };
        let moment = |which: usize| -> Vec<_> {
            optimiser
                .moments
                .iter()
                .map(|pair| Some(pair.as_ref()?[which].clone()))
                .collect()
        };
        add("network", all(network.values()))?;
        add("first_moment", moment(0))?;
        add("second_moment", moment(1))?;
        if let Some((values, _)) = average {
            add("average", all(values.clone()))?;
        }
        if let Some(kept) = &self.kept {
            add("kept", all(kept.network.values()))?;
        }
        let counters = Counters {
            epochs: self.epochs.clone(),
            optimiser_steps: optimiser.steps,
            averaged: average.as_ref().map(|(_, count)| *count),
            kept: self
                .kept
                .as_ref()
                .map(|kept| (kept.epoch, kept.validation_loss)),
        };
        slot.save(&counters, &arrays);
        Ok(())
    }

    /// The saved state, if `slot` has a sound one; else this one, which has not yet been trained.
    pub fn resumed(mut self, slot: &Slot, device: &Device) -> Result<Self> {
        let Some((counters, arrays)) = slot.load::<Counters>() else {
            return Ok(self);
        };
        let untrained = self.stepper.network()?;
        let values = untrained.values();
        let sizes: Vec<usize> = values.iter().map(|value| value.dims()[0]).collect();
        let tensor = |name: &str, index: usize| {
            let values = arrays
                .get(&format!("{name}.{index}"))
                .filter(|values| values.len() == sizes[index])?;
            Some(upload(values.clone(), [values.len()], device.burn()))
        };
        let all = |name: &str| {
            (0..sizes.len())
                .map(|index| tensor(name, index))
                .collect::<Option<Vec<_>>>()
        };
        let Some(values) = all("network") else {
            return Ok(self);
        };
        let replaced = |network: Network, values: Vec<Tensor<1>>| {
            network.with_values(|index, _| values[index].clone())
        };

        self.kept =
            (counters.kept.zip(all("kept"))).map(|((epoch, validation_loss), values)| Kept {
                network: replaced(untrained.clone(), values),
                epoch,
                validation_loss,
            });
        let moments = |index| {
            Some([
                tensor("first_moment", index)?,
                tensor("second_moment", index)?,
            ])
        };
        let optimiser = AdamW {
            steps: counters.optimiser_steps,
            moments: (0..sizes.len()).map(moments).collect(),
        };
        self.stepper = Stepper::new(
            self.stepper.objective,
            replaced(untrained, values),
            optimiser,
        )?;
        self.stepper.average = all("average").zip(counters.averaged);
        self.epochs = counters.epochs;
        Ok(self)
    }
}
