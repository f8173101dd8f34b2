//! One MC dropout pass through dense layers that skips the dropped units. It exists only on Flex.

use burn::tensor::Tensor;
use ferulic_kernels::{self as kernels, DenseLayer, DenseRole, Dropout};

use super::Mask;
use super::bridge::{Values, is_on_flex};

/// Fewer rows do not repay the gathering of the kept weights.
pub const FEWEST_THINNED_ROWS: usize = 96;

/// A linear layer and what follows it.
pub(crate) struct DenseStep {
    pub weight: Tensor<2>,
    pub bias: Tensor<1>,
    /// The scale and shift before a ReLU; none for a gate.
    pub affine: Option<[Tensor<1>; 2]>,
    pub mask: Option<Mask>,
}

/// Whether [`thinned_pass`] can take these rows, and would gain.
pub(crate) fn can_thin(input: &Tensor<3>) -> bool {
    input.dims()[0] >= FEWEST_THINNED_ROWS && is_on_flex(input) && !input.is_autodiff()
}

/// Dropout by `mask`, then `steps`. All masks are of one copy.
pub(crate) fn thinned_pass(
    input: Tensor<3>,
    mask: Option<Mask>,
    steps: Vec<DenseStep>,
) -> Tensor<3> {
    fn dropout(mask: &Option<Mask>, width: usize) -> Dropout<'_> {
        mask.as_ref()
            .map_or(Dropout::NONE, |mask| mask.kernel([1, 1, width]))
    }
    let [rows, _, width] = input.dims();
    let open = |step: DenseStep| {
        let affine = step.affine.map(|affine| affine.map(Values::of));
        (
            Values::of(step.weight),
            Values::of(step.bias),
            affine,
            step.mask,
        )
    };
    let steps: Vec<_> = steps.into_iter().map(open).collect();
    let layers = steps.iter().map(|(weight, bias, affine, mask)| DenseLayer {
        weight,
        bias,
        role: affine
            .as_ref()
            .map_or(DenseRole::Gate, |[scale, shift]| DenseRole::Hidden {
                affine: [scale, shift],
                dropout: dropout(mask, bias.len()),
            }),
    });
    let layers: Vec<DenseLayer> = layers.collect();
    let output = kernels::thinned_pass(&Values::of(input), width, dropout(&mask, width), &layers);
    let shape = [rows, 1, output.len() / rows];
    Values::new(output, shape).into_tensor()
}
