//! AdamW over a network's flat list of tensors.

use burn::tensor::Tensor;

use crate::networks::Network;
use crate::ops::{self, AdamState, AdamUpdate, GroupLasso};

/// The settings of one update.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The scheduled learning rate.
    pub learning_rate: f32,
    /// Decoupled weight decay.
    pub weight_decay: f32,
    /// A factor on every gradient, for clipping.
    pub gradient_scale: f32,
    /// The strength of the group lasso on each input feature's weights; 0 for none.
    pub group_lasso: f32,
}

impl Step {
    /// Update `number`, from 1, of one tensor. Only the input's weight has `lasso_columns`.
    pub(crate) fn update(self, number: u32, lasso_columns: Option<usize>) -> AdamUpdate {
        let strength = self.group_lasso;
        AdamUpdate {
            step: number,
            learning_rate: self.learning_rate,
            weight_decay: self.weight_decay,
            gradient_scale: self.gradient_scale,
            group_lasso: (lasso_columns.filter(|_| strength > 0.0))
                .map(|columns| GroupLasso { columns, strength }),
        }
    }
}

/// AdamW with PyTorch's constants. Burn's own spends most of a step on passes over memory.
#[derive(Clone, Debug, Default)]
pub struct AdamW {
    /// The updates so far.
    pub steps: u32,
    /// The first and second moment of each tensor that has had a gradient.
    pub moments: Vec<Option<[Tensor<1>; 2]>>,
}

/// The Euclidean length of all `gradients` together, as a tensor of one value.
pub fn gradient_length(gradients: &[Option<Tensor<1>>]) -> Tensor<1> {
    let squares = gradients.iter().flatten().cloned().map(ops::sum_of_squares);
    Tensor::cat(squares.collect(), 0).sum().sqrt()
}

impl AdamW {
    /// Applies `gradients`, which are in the order of [`Network::gradients`].
    pub fn step(
        &mut self,
        network: Network,
        mut gradients: Vec<Option<Tensor<1>>>,
        step: Step,
    ) -> Network {
        self.steps += 1;
        self.moments.resize_with(gradients.len(), || None);
        let input_weight = network.input_weight();
        network.map_values(|index, id, value| {
            let Some(gradient) = gradients[index].take() else {
                return value;
            };
            let [first_moment, second_moment] = self.moments[index]
                .take()
                .unwrap_or_else(|| [value.zeros_like(), value.zeros_like()]);
            let columns = input_weight.filter(|&(input, _)| input == id);
            let update = step.update(self.steps, columns.map(|(_, columns)| columns));
            let state = ops::adamw(
                gradient,
                AdamState {
                    value,
                    first_moment,
                    second_moment,
                },
                update,
            );
            self.moments[index] = Some([state.first_moment, state.second_moment]);
            state.value
        })
    }
}
