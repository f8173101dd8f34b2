//! The kernels against plain Burn, in values and gradients, on seeded cases of odd sizes.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::weights::{read_values, upload};
use crate::{Architecture, CnnConfig, MlpConfig, PerLayer};
use crate::{Network, Pass};

fn random(seed: u64, shape: [usize; 3], device: &Device) -> Tensor<3> {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    let values = (0..shape.iter().product::<usize>()).map(|_| generator.random_range(-1.0..1.0));
    upload(values.collect(), shape, device)
}

fn vector(tensor: Tensor<3>) -> Tensor<1> {
    tensor.flatten(0, 2)
}

#[track_caller]
fn assert_close<const D: usize>(found: Tensor<D>, expected: Tensor<D>, what: &str) {
    assert_eq!(found.dims(), expected.dims(), "{what}");
    let [found, expected] = [found, expected].map(|tensor| read_values(tensor).unwrap());
    let scale = expected
        .iter()
        .fold(1.0f32, |scale, value| scale.max(value.abs()));
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            (found - expected).abs() < 1e-4 * scale,
            "{what}: {found}, not {expected}"
        );
    }
}

/// Compares two forms of an operation on tensors of the given shapes, with and without autodiff.
#[track_caller]
fn compare_forms(shapes: &[[usize; 3]], forms: [&dyn Fn(Vec<Tensor<3>>) -> Tensor<3>; 2]) {
    let inputs = |device: &Device| -> Vec<Tensor<3>> {
        (0..)
            .zip(shapes)
            .map(|(seed, &shape)| random(seed, shape, device))
            .collect()
    };
    let [found, expected] = forms.map(|form| {
        let device = Device::flex().autodiff();
        let leaves: Vec<_> = inputs(&device)
            .into_iter()
            .map(Tensor::require_grad)
            .collect();
        let output = form(leaves.clone());
        let tape = (output.clone() * random(99, output.dims(), &device))
            .sum()
            .backward();
        let mut results = vec![form(inputs(&Device::flex())), output.without_autodiff()];
        results.extend(leaves.iter().map(|leaf| leaf.grad(&tape).unwrap()));
        results
    });
    for (index, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        assert_close(found, expected, &format!("result {index} for {shapes:?}"));
    }
}

/// Evaluates `body` with `ops` standing for each path in turn.
macro_rules! compare {
    (|$ops:ident $(, $input:ident = $shape:tt)*| $body:expr) => {
        compare_forms(&[$($shape),*], [
            &compare!(@fast, $ops, [$($input),*], $body),
            &compare!(@plain, $ops, [$($input),*], $body),
        ])
    };
    (@$path:ident, $ops:ident, [$($input:ident),*], $body:expr) => {
        |inputs: Vec<Tensor<3>>| {
            use super::$path as $ops;
            let mut inputs = inputs.into_iter();
            $(let $input = inputs.next().unwrap();)*
            $body
        }
    };
}

/// For a batch of six rows.
fn masks() -> [Option<Mask>; 3] {
    let keys = vec![5, u32::MAX, 0x8000_0001];
    [
        None,
        Some(Mask::EachRow { rate: 0.3, key: 77 }),
        Some(Mask::EachCopy { rate: 0.5, keys }),
    ]
}

fn steps(residual: Tensor<3>, case: usize) -> Epilogue {
    Epilogue {
        residual: Some(residual),
        relu: case > 0,
        pool: [None, Some(2), Some(3)][case],
        dropout: masks()[case].clone(),
    }
}

#[test]
fn only_flex_takes_the_kernels() {
    let on = |device: Device| bridge::is_on_flex(&random(0, [1, 1, 1], &device));
    assert!(on(Device::flex()) && on(Device::flex().autodiff()));
    assert!(!on(crate::Device::ndarray().burn().clone().autodiff()));
}

#[test]
fn linear_layers_agree_even_on_views_and_constants() {
    for [rows, positions, inputs, outputs] in [[1, 1, 1, 1], [5, 1, 301, 67], [3, 7, 19, 2]] {
        compare!(|ops, x = [rows + 1, positions, inputs], w = [1, outputs, inputs], b = [1, 1, outputs]| {
            ops::linear(x.narrow(0, 1, rows), w.squeeze_dim::<2>(0).transpose(), vector(b))
        });
        compare!(|ops, w = [1, inputs, outputs], b = [1, 1, outputs]| {
            let constant = random(7, [rows, positions, inputs], &w.device());
            ops::linear(constant, w.squeeze_dim(0), vector(b))
        });
    }
}

#[test]
fn convolutions_agree() {
    for [inputs, outputs, kernel, stride] in [
        [1, 5, 7, 1],
        [17, 19, 7, 1],
        [17, 19, 7, 2],
        [3, 5, 4, 3],
        [3, 5, 1, 2],
    ] {
        let (input, weight, each) = ([6, 29, inputs], [kernel, inputs, outputs], [1, 1, outputs]);
        compare!(|ops, x = input, w = weight| ops::conv1d(x, w, None, stride));
        let output = [6, convolved_length(29, kernel, stride), outputs];
        compare!(|ops, x = input, w = weight, b = each, g = each, s = each, r = output| {
            ops::conv1d_scale_shift(x, w, Some(vector(b)), stride, [g, s].map(vector), steps(r, stride - 1))
        });
    }
}

#[test]
fn the_plain_path_sums_long_gradients_in_stages_and_still_agrees() {
    let (input, each) = ([5, 7001, 2], [1, 1, 3]);
    compare!(|ops, x = input, w = [3, 2, 3], b = each| ops::conv1d(x, w, Some(vector(b)), 1));
    compare!(|ops, x = input, g = [1, 1, 2], b = [1, 1, 2]| ops::batch_norm(x, vector(g), vector(b), Epilogue::default()).output);
    compare!(|ops, x = input, w = [1, 2, 3], b = each| ops::linear(x, w.squeeze_dim(0), vector(b)));
}

#[test]
fn a_stack_of_convolutions_equals_its_layers() {
    let config = CnnConfig {
        channels: vec![17, 19, 5],
        kernel: PerLayer::All(7),
        pool: PerLayer::All(2),
        dense: 9,
        dropout: 0.3,
    };
    let device = crate::Device::cpu();
    let network = Network::random(&Architecture::Cnn(config), [141, 3], 1, &device).unwrap();
    let input: Tensor<2> = random(0, [4, 1, 141], device.burn()).squeeze_dim(1);
    let prefix = network.prefix(input.clone(), &mut Pass::predict());
    assert!(can_stack(&prefix) && !can_stack(&prefix.clone().autodiff()));
    let on_tape = network.clone().train();
    assert_close(
        network.forward(input.clone(), &mut Pass::predict()),
        on_tape
            .forward(input.autodiff(), &mut Pass::predict())
            .without_autodiff(),
        "no dropout",
    );
    assert_close(
        network.sample(prefix.clone(), &[9, 10]),
        on_tape
            .sample(prefix.autodiff(), &[9, 10])
            .without_autodiff(),
        "two passes",
    );
}

#[test]
fn normalisations_agree() {
    let (shape, each) = ([6, 11, 21], [1, 1, 21]);
    for case in 0..3 {
        compare!(|ops, x = shape, g = each, b = each, r = shape| {
            let batch = ops::batch_norm(x, vector(g), vector(b), steps(r, case));
            let moments = read_values(batch.mean + batch.variance * 3.0).unwrap();
            batch.output.clone() + upload(moments, each, &batch.output.device())
        });
        compare!(|ops, x = shape, g = each, b = each, r = shape| {
            ops::scale_shift(x, vector(g), vector(b), steps(r, case))
        });
        compare!(|ops, x = shape, r = shape| ops::epilogue(x, steps(r, case)));
    }
    compare!(|ops, x = shape, g = each, b = each| ops::layer_norm(x, vector(g), vector(b)));
}

#[test]
fn activations_dropout_and_attention_agree() {
    let shape = [6, 71, 15];
    compare!(|ops, x = shape| ops::gelu(x * 4.0));
    compare!(|ops, x = shape| ops::gate(x.clone(), x * 9.0));
    for mask in masks() {
        compare!(|ops, x = shape| ops::dropout(x * 1.0, mask.clone()));
        for skip in [None, masks()[1].clone()] {
            let finish = |scale| Branch {
                dropout: mask.clone(),
                scale,
                skip: skip.clone(),
            };
            compare!(|ops, x = shape, b = shape, s = [1, 1, 15]| ops::add_branch(x, b, finish(Some(vector(s)))));
            compare!(|ops, x = shape, b = shape| ops::add_branch(x, b, finish(None)));
        }
        compare!(|ops, q = shape, k = shape, v = shape| ops::attention([q * 5.0, k, v], 3, mask.clone()));
    }
}

#[test]
fn the_optimiser_agrees_and_leaves_a_shared_value_alone() {
    let draw = |seed| vector(random(seed, [1, 13, 7], &Device::flex()));
    assert_close(
        fast::sum_of_squares(draw(0)),
        plain::sum_of_squares(draw(0)),
        "squares",
    );
    for group_lasso in [
        None,
        Some(GroupLasso {
            columns: 7,
            strength: 0.5,
        }),
    ] {
        let start = draw(0);
        let [found, expected] = [fast::adamw, plain::adamw].map(|adamw| {
            let state = AdamState {
                value: start.clone(),
                first_moment: start.zeros_like(),
                second_moment: start.zeros_like(),
            };
            (1..4).fold(state, |state, step| {
                let update = AdamUpdate {
                    step,
                    learning_rate: 0.05,
                    weight_decay: 0.2,
                    gradient_scale: 0.7,
                    group_lasso,
                };
                adamw(draw(step.into()), state, update)
            })
        });
        assert_close(found.value, expected.value, "value");
        assert_close(found.first_moment, expected.first_moment, "first moment");
        assert_close(
            found.second_moment * 1e3,
            expected.second_moment * 1e3,
            "second moment",
        );
        assert_close(start, draw(0), "shared value");
    }
}

#[test]
fn a_thinned_pass_equals_its_share_of_a_batch_of_passes() {
    for (input_dropout, batch_norm, gate) in
        [(0.0, true, true), (0.4, false, true), (0.4, true, false)]
    {
        let config = MlpConfig {
            input_dropout,
            first_layer_scale: 1.0,
            hidden: vec![37, 19],
            dropout: PerLayer::All(0.3),
            batch_norm,
            gate,
        };
        let device = crate::Device::cpu();
        let network = Network::random(&Architecture::Mlp(config), [141, 3], 1, &device).unwrap();
        let input = random(0, [FEWEST_THINNED_ROWS, 1, 141], device.burn()).squeeze_dim(1);
        let prefix = network.prefix(input, &mut Pass::predict());
        assert!(can_thin(&prefix));
        let thinned = network.body(prefix.clone(), &mut Pass::sample(vec![9]));
        let both = network.body(prefix.repeat_dim(0, 2), &mut Pass::sample(vec![9, 10]));
        let whole = both.narrow(0, 0, FEWEST_THINNED_ROWS);
        assert_eq!(read_values(thinned).unwrap(), read_values(whole).unwrap());
    }
}
