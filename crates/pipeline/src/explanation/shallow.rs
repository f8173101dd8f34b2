//! The integral in closed form, for a network with at most one plain hidden layer, as the default's are.

use ferulic_classifier::{Architecture, Component};
use ndarray::{Array, Array1, Array2, Dimension, Zip};

use crate::{Error, Result};

pub(super) struct Shallow {
    /// The weight `[features, units]` and the bias before the ReLU.
    hidden: Option<(Array2<f32>, Array1<f32>)>,
    /// `[units or features, classes]`
    head: Array2<f32>,
}

impl Shallow {
    pub fn suits(component: &Component) -> bool {
        matches!(component.architecture(), Architecture::Mlp(mlp)
            if mlp.hidden.is_empty() || mlp.hidden.len() == 1 && !mlp.batch_norm && !mlp.gate)
    }

    /// For a network that it [`suits`](Self::suits).
    pub fn new(component: &Component) -> Result<Self> {
        fn take<D: Dimension>(
            weights: &mut ferulic_classifier::Weights,
            path: &str,
        ) -> Option<Array<f32, D>> {
            weights.remove(path)?.into_dimensionality().ok()
        }
        let weights = &mut component.network().weights()?;
        let hidden = take(weights, "backbone.blocks.0.linear.weight")
            .zip(take(weights, "backbone.blocks.0.linear.bias"));
        match (
            take(weights, "head.weight"),
            weights.keys().all(|path| path == "head.bias"),
        ) {
            (Some(head), true) => Ok(Self { hidden, head }),
            _ => Err(Error::Invalid(
                "the network has layers that were not expected".into(),
            )),
        }
    }

    /// The mean gradient, `[rows, features]`, on the way from the origin to each row of `ends`, of the
    /// logits weighted by that row of `directions`.
    pub fn mean_gradients(&self, ends: &Array2<f32>, directions: &Array2<f32>) -> Array2<f32> {
        let mut gradients = directions.dot(&self.head.t());
        let Some((weight, bias)) = &self.hidden else {
            return gradients;
        };
        Zip::from(&mut gradients)
            .and(&ends.dot(weight))
            .and_broadcast(bias)
            .for_each(|gradient, &rise, &start| *gradient *= share_above_zero(start, start + rise));
        gradients.dot(&weight.t())
    }
}

/// A unit's input is straight along the way, and it passes a gradient only while that is positive.
fn share_above_zero(start: f32, end: f32) -> f32 {
    match (start > 0.0, end > 0.0) {
        (true, true) => 1.0,
        (false, false) => 0.0,
        _ => start.max(end) / (end - start).abs(),
    }
}
