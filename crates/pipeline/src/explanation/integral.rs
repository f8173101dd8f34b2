//! The integral of one network's gradient, from the baseline to a spectrum.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use ferulic_classifier::Component;
use ferulic_classifier::{Network, Pass, read_matrix, upload};
use ndarray::{Array1, ArrayView1, Axis};

use crate::{Error, Result};

pub(super) const FIRST_STEPS: usize = 18;

/// The weight of the logit of class `own` in that of `class` less the mean of the others'.
pub(super) fn direction(own: usize, class: usize, classes: usize, temperature: f64) -> f32 {
    let weight = match own == class {
        true => 1.0,
        false => -1.0 / (classes - 1) as f64,
    };
    (weight / temperature) as f32
}

/// The straight line from the origin of a network's input to one spectrum.
pub(super) struct Path<'a> {
    component: &'a Component,
    /// Its network with autodiff on, and no gradients for its weights.
    network: Network,
    /// A weight for each class's logit.
    direction: Vec<f32>,
    /// The transformed spectrum.
    pub end: Vec<f32>,
    /// The weighted logits at the end less those at the origin.
    pub change: f64,
    pub steps: usize,
    /// Over the midpoints of all steps.
    gradient_sum: Array1<f64>,
}

impl<'a> Path<'a> {
    pub fn new(
        component: &'a Component,
        spectrum: ArrayView1<f32>,
        direction: Vec<f32>,
    ) -> Result<Self> {
        let mut end = spectrum.to_vec();
        component.transform().apply(&mut end);
        let mut path = Self {
            component,
            network: component.network().clone().train().no_grad(),
            direction,
            gradient_sum: Array1::zeros(end.len()),
            end,
            change: 0.0,
            steps: 0,
        };
        let logits = read_matrix(
            component
                .network()
                .forward(path.points(&[0.0, 1.0]), &mut Pass::predict()),
        )?;
        let changes = &logits.row(1) - &logits.row(0);
        path.change = changes
            .iter()
            .zip(&path.direction)
            .map(|(change, &weight)| change * f64::from(weight))
            .sum();
        Ok(path)
    }

    /// The inputs at these shares of the way, `[shares, features]`.
    fn points(&self, shares: &[f32]) -> Tensor<2> {
        let mut values = Vec::with_capacity(shares.len() * self.end.len());
        for share in shares {
            values.extend(self.end.iter().map(|value| share * value));
        }
        upload(
            values,
            [shares.len(), self.end.len()],
            self.component.device().burn(),
        )
    }

    fn direction_on(&self, device: &Device) -> Tensor<2> {
        upload(self.direction.clone(), [1, self.direction.len()], device)
    }

    /// Splits each step in three, whose middle one keeps the midpoint that is already summed.
    pub fn refine(&mut self) -> Result<()> {
        let steps = (3 * self.steps).max(FIRST_STEPS);
        let new = (0..steps).filter(|step| self.steps == 0 || step % 3 != 1);
        let shares: Vec<f32> = new.map(|step| (step as f32 + 0.5) / steps as f32).collect();
        // With normalisation frozen the rows are independent, so each gets its own gradient.
        for shares in shares.chunks(self.component.batch_size()) {
            let input = self.points(shares).autodiff().require_grad();
            let logits = self.network.forward(input.clone(), &mut Pass::predict());
            let mut tape = (logits * self.direction_on(&input.device()))
                .sum()
                .backward();
            let gradient = input.grad_remove(&mut tape);
            let gradient = gradient
                .ok_or_else(|| Error::Invalid("the network's input has no gradient".into()))?;
            self.gradient_sum += &read_matrix(gradient)?.sum_axis(Axis(0));
        }
        self.steps = steps;
        Ok(())
    }

    pub fn attributions(&self) -> Array1<f64> {
        let products = self.gradient_sum.iter().zip(&self.end);
        products
            .map(|(sum, &value)| sum / self.steps as f64 * f64::from(value))
            .collect()
    }

    /// By how much the attributions' sum exceeds the change.
    pub fn gap(&self) -> f64 {
        self.attributions().sum() - self.change
    }
}
