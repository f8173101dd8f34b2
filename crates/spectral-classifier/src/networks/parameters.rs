//! A network's tensors as one flat list, for optimisers, averaging and storage.

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::Tensor;
use ndarray::ArrayD;

use super::Network;
use crate::pass::Pass;
use crate::weights::{Weights, read_values};
use crate::{Error, Result};

impl Network {
    /// Every tensor, flattened and without autodiff, running statistics included.
    pub fn values(&self) -> Vec<Tensor<1>> {
        let mut collector = Collector::default();
        self.visit(&mut collector);
        collector
            .tensors
            .into_iter()
            .map(|(_, _, tensor)| tensor)
            .collect()
    }

    /// Replaces each tensor by `change(its index in values(), its flat value)`.
    pub fn with_values(self, mut change: impl FnMut(usize, Tensor<1>) -> Tensor<1>) -> Self {
        self.map_values(|index, _, value| change(index, value))
    }

    /// The gradient of `loss` for each of [`Self::values`]; none for a running statistic.
    pub fn gradients(&self, loss: Tensor<1>) -> Vec<Option<Tensor<1>>> {
        struct Reader {
            tape: burn::tensor::Gradients,
            gradients: Vec<Option<Tensor<1>>>,
        }
        impl ModuleVisitor for Reader {
            fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
                self.gradients
                    .push(parameter.val().grad_remove(&mut self.tape).map(flatten));
            }
        }
        let mut reader = Reader {
            tape: loss.backward(),
            gradients: Vec::new(),
        };
        self.visit(&mut reader);
        reader.gradients
    }

    /// The sum of the squares of all trained parameters.
    pub fn squared_norm(&self) -> Result<f64> {
        struct Sums(Vec<Tensor<1>>);
        impl ModuleVisitor for Sums {
            fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
                if parameter.val().is_require_grad() {
                    self.0.push(flatten(parameter.val()).square().sum());
                }
            }
        }
        let mut sums = Sums(Vec::new());
        self.clone().train().visit(&mut sums);
        Ok(read_values(Tensor::cat(sums.0, 0))?
            .into_iter()
            .map(f64::from)
            .sum())
    }

    /// Takes over the running statistics that a training pass computed.
    pub fn with_statistics_of(self, pass: Pass) -> Self {
        if pass.statistics.is_empty() {
            return self;
        }
        self.map_values(|_, id, value| {
            pass.statistics
                .iter()
                .find(|(updated, _)| *updated == id)
                .map_or(value, |(_, new)| new.clone())
        })
    }

    /// Reads every tensor back from the device.
    pub fn weights(&self) -> Result<Weights> {
        let mut collector = Collector::default();
        self.visit(&mut collector);
        let read = |(path, shape, tensor): (String, Vec<usize>, Tensor<1>)| {
            let array = ArrayD::from_shape_vec(shape, read_values(tensor)?);
            Ok((
                path,
                array.map_err(|error| Error::Device(error.to_string()))?,
            ))
        };
        collector.tensors.into_iter().map(read).collect()
    }

    pub(crate) fn map_values(
        self,
        change: impl FnMut(usize, ParamId, Tensor<1>) -> Tensor<1>,
    ) -> Self {
        self.map(&mut Changer { index: 0, change })
    }
}

fn flatten<const D: usize>(tensor: Tensor<D>) -> Tensor<1> {
    let count = tensor.shape().num_elements();
    tensor.without_autodiff().reshape([count])
}

#[derive(Default)]
struct Collector {
    path: Vec<String>,
    tensors: Vec<(String, Vec<usize>, Tensor<1>)>,
}

/// The backbone's variant is given by the architecture, so it stays out of tensor names.
fn is_enum(container: &str) -> bool {
    container.starts_with("Enum:")
}

impl ModuleVisitor for Collector {
    fn enter_module(&mut self, name: &str, container: &str) {
        if !is_enum(container) {
            self.path.push(name.into());
        }
    }

    fn exit_module(&mut self, _: &str, container: &str) {
        if !is_enum(container) {
            self.path.pop();
        }
    }

    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        self.tensors.push((
            self.path.join("."),
            parameter.dims().to_vec(),
            flatten(parameter.val()),
        ));
    }
}

struct Changer<F> {
    index: usize,
    change: F,
}

impl<F: FnMut(usize, ParamId, Tensor<1>) -> Tensor<1>> ModuleMapper for Changer<F> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        // Consuming the parameter leaves its buffer unshared, so that it can be changed in place.
        let (id, tensor, mapper) = parameter.consume();
        let (shape, autodiff, trained) = (
            tensor.dims(),
            tensor.is_autodiff(),
            tensor.is_require_grad(),
        );
        let mut tensor = (self.change)(self.index, id, flatten(tensor)).reshape(shape);
        self.index += 1;
        if autodiff {
            tensor = tensor.autodiff().set_require_grad(trained);
        }
        Param::from_mapped_value(id, tensor, mapper)
    }
}
