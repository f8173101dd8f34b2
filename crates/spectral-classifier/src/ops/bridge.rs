//! Between Burn's tensors on Flex and the kernels' slices, with a place on the autodiff tape.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, DispatchDevice, Flex, TensorMetadata};
use burn::tensor::{Shape, Tensor, TensorData};

type Taped = Autodiff<Flex, NoCheckpointing>;

const NOT_FLEX: &str = "an operation's tensors are all f32, on one device";

pub(crate) fn is_on_flex<const D: usize>(tensor: &Tensor<D>) -> bool {
    let device = tensor.device().without_autodiff();
    matches!(device.as_dispatch(), DispatchDevice::Flex(_))
}

/// A tensor's values in row-major order. It shares the tensor's memory.
pub(super) struct Values(FloatTensor<Flex>);

impl Values {
    pub fn new(values: Vec<f32>, shape: impl Into<Shape>) -> Self {
        let data = TensorData::new(values, shape.into());
        Self(FloatTensor::<Flex>::from_data(data))
    }

    /// Drops any link to the tape.
    pub fn of<const D: usize>(tensor: Tensor<D>) -> Self {
        let tensor = tensor.without_autodiff().try_into_primitive::<Flex>();
        Self::contiguous(tensor.expect(NOT_FLEX))
    }

    fn contiguous(tensor: FloatTensor<Flex>) -> Self {
        Self(match tensor.is_contiguous() {
            true => tensor,
            false => tensor.to_contiguous(),
        })
    }

    /// Copies the values first if another tensor shares them.
    pub fn make_mut(&mut self) -> &mut [f32] {
        let span = self.0.layout().start_offset()..self.0.layout().start_offset() + self.len();
        &mut self.0.storage_mut()[span]
    }

    pub fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Flex>(self.0)
    }

    /// The result of an operation on `sources`. Given the result's gradient and which sources want
    /// one, `backward` returns theirs; what it gives for the others is ignored.
    pub fn record<const D: usize, const N: usize>(
        self,
        sources: [Source; N],
        backward: impl Fn(&[f32], [bool; N]) -> [Option<Vec<f32>>; N] + Send + Sync + 'static,
    ) -> Tensor<D> {
        if sources.iter().all(Option::is_none) {
            return self.into_tensor();
        }
        let step = Step {
            shapes: sources
                .each_ref()
                .map(|source| source.as_ref().map(|(_, shape)| shape.clone())),
            backward: Arc::new(backward),
        };
        Tensor::from_primitive::<Taped>(step.record(sources, self.0))
    }
}

impl Deref for Values {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.as_slice().expect(NOT_FLEX)
    }
}

/// An operand's node on the tape and its shape, if it has autodiff on.
pub(super) type Source = Option<(NodeGuard, Shape)>;

pub(super) fn open<const D: usize>(tensor: Tensor<D>) -> (Values, Source) {
    if !tensor.is_autodiff() {
        return (Values::of(tensor), None);
    }
    let (tensor, node) = tensor
        .try_into_primitive::<Taped>()
        .expect(NOT_FLEX)
        .into_parts();
    let source = Some((node, tensor.shape()));
    (Values::contiguous(tensor), source)
}

pub(super) fn open_optional<const D: usize>(tensor: Option<Tensor<D>>) -> (Option<Values>, Source) {
    let (values, source) = tensor.map(open).unzip();
    (values, source.flatten())
}

type Rule<const N: usize> = dyn Fn(&[f32], [bool; N]) -> [Option<Vec<f32>>; N] + Send + Sync;

/// One operation on the tape.
#[derive(Clone)]
struct Step<const N: usize> {
    shapes: [Option<Shape>; N],
    backward: Arc<Rule<N>>,
}

impl<const N: usize> Step<N> {
    fn record(self, sources: [Source; N], output: FloatTensor<Flex>) -> FloatTensor<Taped> {
        let constant = || FloatTensor::<Taped>::new(output.clone()).node();
        let nodes = sources.map(|source| source.map_or_else(constant, |(node, _)| node));
        match self
            .prepare::<NoCheckpointing>(nodes)
            .compute_bound()
            .stateful()
        {
            OpsKind::Tracked(operation) => operation.finish((), output),
            OpsKind::UnTracked(operation) => operation.finish(output),
        }
    }
}

impl<const N: usize> fmt::Debug for Step<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Step").field(&self.shapes).finish()
    }
}

impl<const N: usize> Backward<Flex, N> for Step<N> {
    type State = ();

    fn backward(self, operation: Ops<(), N>, tape: &mut Gradients, _: &mut Checkpointer) {
        let gradient = Values::contiguous(tape.consume::<Flex>(&operation.node));
        let wanted = operation.parents.each_ref().map(Option::is_some);
        let gradients = (self.backward)(&gradient, wanted);
        for found in operation
            .parents
            .into_iter()
            .zip(gradients)
            .zip(self.shapes)
        {
            if let ((Some(parent), Some(gradient)), Some(shape)) = found {
                tape.register::<Flex>(parent.id, Values::new(gradient, shape).0);
            }
        }
    }
}
