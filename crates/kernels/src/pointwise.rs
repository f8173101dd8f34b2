//! Activations that treat each value alone.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use pulp::Simd;

use crate::memory::{Pieces, check_shape};
use crate::simd::{Vector, across, dispatch, splat};

/// Evaluates a formula of vectors over slices of one length, each named as its vector.
macro_rules! elementwise {
    (|$first:ident $(, $other:ident)*| $formula:expr) => {{
        $(check_shape(stringify!($other), $other, &[$first.len()]);)*
        Pieces::of_rows($first.len(), 1).fill(|place, output| {
            dispatch!(|simd| across!(simd, output.len(), |lanes| {
                let $first = lanes.load_at($first, place.offset);
                $(let $other = lanes.load_at($other, place.offset);)*
                lanes.store(output, $formula)
            }))
        })
    }};
}

/// `x Φ(x)`, with the normal distribution function itself, not its `tanh` approximation.
pub fn gelu(input: &[f32]) -> Vec<f32> {
    elementwise!(|input| input * standard_normal(input).0)
}

/// The gradient of [`gelu`]'s input, given that of its output.
pub fn gelu_gradient(input: &[f32], gradient: &[f32]) -> Vec<f32> {
    elementwise!(|input, gradient| {
        let (below, density) = standard_normal(input);
        input.mul_add(density, below) * gradient
    })
}

/// `values * sigmoid(logits)`.
pub fn gate(values: &[f32], logits: &[f32]) -> Vec<f32> {
    elementwise!(|values, logits| values * sigmoid(logits))
}

/// The gradients of [`gate`]'s values and logits, given that of its output.
pub fn gate_gradients(values: &[f32], logits: &[f32], gradient: &[f32]) -> [Vec<f32>; 2] {
    let of_logits = elementwise!(|values, logits, gradient| {
        let open = sigmoid(logits);
        gradient * values * (open - open * open)
    });
    [gate(gradient, logits), of_logits]
}

#[inline(always)]
pub(crate) fn sigmoid<S: Simd>(logit: Vector<S>) -> Vector<S> {
    let (zero, one) = (splat(logit.simd, 0.0), splat(logit.simd, 1.0));
    let odds = (logit.abs() * -LOG2_E).exp2();
    logit.if_above(zero, one, odds) / (odds + 1.0)
}

/// The distribution function, within 3e-7 (Abramowitz and Stegun 7.1.26), and the density.
#[inline(always)]
fn standard_normal<S: Simd>(x: Vector<S>) -> (Vector<S>, Vector<S>) {
    const FIT: [f32; 5] = [
        1.061_405_4,
        -1.453_152,
        1.421_413_8,
        -0.284_496_72,
        0.254_829_6,
    ];
    const DENSITY_AT_ZERO: f32 = 0.398_942_3;
    let (zero, one) = (splat(x.simd, 0.0), splat(x.simd, 1.0));
    let bell = (x * x * (-0.5 * LOG2_E)).exp2();
    let t = one / (x.abs() * (0.327_591_1 * FRAC_1_SQRT_2) + 1.0);
    let tail = t.polynomial(FIT) * t * bell * 0.5;
    (x.if_above(zero, one - tail, tail), bell * DENSITY_AT_ZERO)
}
