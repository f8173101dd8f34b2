//! One fitted network with its input transform.

use std::ops::Range;
use std::sync::Arc;

use burn::module::Module;
use burn::tensor::Tensor;
use ndarray::{Array2, ArrayView2};

use crate::networks::Network;
use crate::outputs::outputs_of;
use crate::pass::Pass;
use crate::transform::{Transform, pointwise_rows};
use crate::weights::upload;
use crate::{Architecture, Device, Error, Result};

/// Larger batches gain nothing on a CPU, and hold more memory.
const MOST_CPU_ROWS: usize = 512;

/// One fitted network of a [`Member`](crate::Member), as one target sees it. A panel's targets share
/// all of it but their columns of its head. Features must have passed the classifier's `check`.
#[derive(Clone, Debug)]
pub struct Component {
    shared: Arc<Shared>,
    columns: Range<usize>,
    /// With only those columns in its head.
    network: Network,
}

#[derive(Clone, Debug)]
struct Shared {
    kind: String,
    architecture: Architecture,
    network: Network,
    transform: Transform,
    device: Device,
}

impl Component {
    /// With all its outputs. The network must be of that architecture, and on that device.
    pub fn new(
        architecture: Architecture,
        network: Network,
        transform: Transform,
        device: &Device,
    ) -> Result<Self> {
        transform.validate()?;
        Ok(Self::of(Shared {
            kind: String::new(),
            architecture,
            network,
            transform,
            device: device.clone(),
        }))
    }

    fn of(shared: Shared) -> Self {
        Self {
            columns: 0..shared.network.output_count(),
            network: shared.network.clone(),
            shared: Arc::new(shared),
        }
    }

    /// The whole network, as one of this kind in a mixture.
    pub fn of_kind(self, kind: &str) -> Self {
        Self::of(Shared {
            kind: kind.to_owned(),
            ..Arc::unwrap_or_clone(self.shared)
        })
    }

    /// The whole network, with each output times its factor.
    pub fn with_outputs_scaled(self, factors: &[f32]) -> Self {
        let mut shared = Arc::unwrap_or_clone(self.shared);
        shared.network = shared.network.with_outputs_scaled(factors);
        Self::of(shared)
    }

    /// The same network, for the target that has these of all its outputs.
    pub fn for_columns(&self, columns: Range<usize>) -> Result<Self> {
        let outputs = self.shared.network.output_count();
        if columns.is_empty() || columns.end > outputs {
            return Err(Error::Inconsistent(format!(
                "a network has {outputs} outputs, which do not include {columns:?}"
            )));
        }
        Ok(Self {
            shared: self.shared.clone(),
            network: self.shared.network.narrowed(columns.clone()),
            columns,
        })
    }

    /// The same network, with the outputs of all targets.
    pub fn whole(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            columns: 0..self.shared.network.output_count(),
            network: self.shared.network.clone(),
        }
    }

    /// Its place among the outputs of the whole network.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// Whether both are of one network, for whichever targets.
    pub fn shares_network_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// The name of its kind in a mixture; empty in a model of one kind.
    pub fn kind(&self) -> &str {
        &self.shared.kind
    }

    /// Whether it is a mixture's head on the features themselves.
    pub fn is_linear_kind(&self) -> bool {
        let is_linear =
            matches!(self.architecture(), Architecture::Mlp(mlp) if mlp.hidden.is_empty());
        is_linear && !self.kind().is_empty()
    }

    /// The sort and sizes of its network.
    pub fn architecture(&self) -> &Architecture {
        &self.shared.architecture
    }

    /// The numbers in the whole network, running statistics included.
    pub fn parameter_count(&self) -> usize {
        self.shared.network.num_params()
    }

    pub(crate) fn width(&self) -> usize {
        self.transform().centre.len()
    }

    /// The whole network, on another device.
    pub fn whole_on(&self, device: &Device) -> Result<Self> {
        let mut shared = Shared::clone(&self.shared);
        let shape = [self.width(), shared.network.output_count()];
        shared.network = Network::from_weights(
            &shared.architecture,
            shape,
            shared.network.weights()?,
            device,
        )?;
        shared.device = device.clone();
        Ok(Self::of(shared))
    }

    /// Its network, whose outputs are its target's classes.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// What is done to features before the network.
    pub fn transform(&self) -> &Transform {
        &self.shared.transform
    }

    /// Where it runs.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// Rows in a batch whose largest tensor fits the device.
    pub fn batch_size(&self) -> usize {
        let rows = self
            .device()
            .rows_that_fit(self.architecture().largest_tensor(self.width()));
        if self.device().is_gpu() {
            rows
        } else {
            rows.min(MOST_CPU_ROWS)
        }
    }

    /// Rows that [`Network::sample`] or a prediction can take together. On the CPU a CNN then holds
    /// only its dense layer's input, and more rows share each reading of that layer's weights.
    pub fn frozen_batch_size(&self) -> usize {
        match self.architecture() {
            Architecture::Cnn(config) if !self.device().is_gpu() => {
                let elements = config.flattened(self.width()).max(self.width());
                self.device().rows_that_fit(elements).min(MOST_CPU_ROWS)
            }
            _ => self.batch_size(),
        }
    }

    /// The transformed features, on the device.
    pub fn input(&self, features: ArrayView2<f32>) -> Tensor<2> {
        self.scaled_input(pointwise_rows(self.transform().pointwise, features))
    }

    /// The same, from rows that have had the transform's pointwise part.
    pub(crate) fn scaled_input(&self, mut values: Vec<f32>) -> Tensor<2> {
        let shape = [values.len() / self.width(), self.width()];
        (values.chunks_mut(self.width())).for_each(|row| self.transform().rescale(row));
        upload(values, shape, self.device().burn())
    }

    /// The head's input for one batch, `[rows, 1, head inputs]`.
    pub fn head_input(&self, features: ArrayView2<f32>) -> Tensor<3> {
        self.network
            .head_input(self.input(features), &mut Pass::predict())
    }

    /// Its logits, `[rows, classes]`.
    pub fn logits(&self, features: ArrayView2<f32>) -> Result<Array2<f64>> {
        Ok(outputs_of(&[self], features, None)?.swap_remove(0))
    }

    /// Its logits for chosen rows.
    pub fn logits_of(&self, features: ArrayView2<f32>, rows: &[usize]) -> Result<Array2<f64>> {
        Ok(outputs_of(&[self], features, Some(rows))?.swap_remove(0))
    }
}
