use super::{Cases, check, double};
use crate::*;

fn shapes(cases: &mut Cases) -> Vec<Convolution> {
    let mut sizes = vec![
        [2, 401, 1, 32, 7, 1],
        [3, 311, 33, 67, 7, 1],
        [1, 23, 131, 135, 7, 1],
        [2, 701, 17, 33, 7, 2],
        [2, 209, 17, 33, 1, 2],
        [1, 37, 70, 20, 7, 2],
    ];
    for kernel in 1..=11 {
        for stride in 1..=3 {
            let wide = [16 + cases.size(9), 16 + cases.size(9)];
            for [inputs, outputs] in [[cases.size(5), cases.size(20)], wide] {
                sizes.push([
                    cases.size(2),
                    cases.size(40),
                    inputs,
                    outputs,
                    kernel,
                    stride,
                ]);
            }
        }
    }
    let shape = |[batch, length, channels, outputs, kernel, stride]: [usize; 6]| Convolution {
        input: Sequences {
            batch,
            length,
            channels,
        },
        outputs,
        kernel,
        stride,
    };
    sizes.into_iter().map(shape).collect()
}

/// The sizes of the input, the weight and the output.
fn sizes(layer: Convolution) -> [usize; 3] {
    let count = |shape: Sequences| shape.batch * shape.length * shape.channels;
    let weights = layer.kernel * layer.input.channels * layer.outputs;
    [count(layer.input), weights, count(layer.output())]
}

#[test]
fn convolutions_and_their_gradients_match_plain_loops() {
    let mut cases = Cases::new(6);
    for layer in shapes(&mut cases) {
        let [x, w, g] = sizes(layer).map(|size| cases.values(size));
        let [mut dx, mut dw, mut y] = sizes(layer).map(|size| vec![0.0; size]);
        let bias = cases.values(layer.outputs);
        let Sequences {
            length, channels, ..
        } = layer.input;
        for (at, y) in y.iter_mut().enumerate() {
            let (row, output) = (at / layer.outputs, at % layer.outputs);
            let (sequence, position) = (row / layer.output().length, row % layer.output().length);
            *y = f64::from(bias[output]);
            for tap in 0..layer.kernel {
                let source = (position * layer.stride + tap).wrapping_sub(layer.kernel / 2);
                for channel in (0..channels).filter(|_| source < length) {
                    let i = (sequence * length + source) * channels + channel;
                    let j = (tap * channels + channel) * layer.outputs + output;
                    *y += f64::from(x[i]) * f64::from(w[j]);
                    dx[i] += f64::from(g[at]) * f64::from(w[j]);
                    dw[j] += f64::from(g[at]) * f64::from(x[i]);
                }
            }
        }
        check(layer, 3e-5, [y, dx, dw], || {
            [
                layer.forward(&x, &w, Some(&bias)),
                layer.input_gradient(&g, &w),
                layer.weight_gradient(&x, &g),
            ]
        });
    }
}

#[test]
fn blocks_taken_a_sequence_at_a_time_equal_their_layers_exactly() {
    let mut cases = Cases::new(8);
    let sizes = [(3, 20, 7, 2), (20, 33, 5, 3), (33, 16, 7, 1)];
    let parameters = sizes.map(|(inputs, outputs, kernel, _)| {
        [
            kernel * inputs * outputs,
            outputs,
            outputs,
            outputs,
            outputs,
        ]
        .map(|size| cases.values(size))
    });
    let (variance, keys) = ([0.5; 33], [5, 6]);
    let dropout = |shape: Sequences| Dropout {
        rate: 0.3,
        keys: &keys,
        span: shape.length * shape.channels,
        repeats: 3,
    };
    let mut shape = Sequences {
        batch: 6,
        length: 1301,
        channels: 3,
    };
    let (input, first) = (cases.values(3 * 1301 * 3), dropout(shape));
    let mut blocks = Vec::new();
    for ((_, outputs, kernel, pool), [weight, bias, gamma, beta, mean]) in
        sizes.into_iter().zip(&parameters)
    {
        let layer = Convolution {
            input: shape,
            outputs,
            kernel,
            stride: 1,
        };
        (shape.length, shape.channels) = (shape.length / pool, outputs);
        let variance = &variance[..outputs];
        let norm = BatchNorm {
            gamma,
            beta,
            mean,
            variance,
            epsilon: 0.0,
            residual: None,
            relu: true,
            pool,
            dropout: dropout(shape),
        };
        blocks.push(FrozenBlock {
            layer,
            weight,
            bias: Some(bias),
            norm,
        });
    }
    let by_layer = |apply: fn(&FrozenBlock, &[f32]) -> Vec<f32>| {
        blocks
            .iter()
            .fold(first.apply(&input.repeat(2)), |values, block| {
                apply(block, &values)
            })
    };
    let plain = by_layer(|it, values| {
        it.norm.forward(
            &it.layer.forward(values, it.weight, it.bias),
            it.layer.output(),
        )
    });
    check("three blocks", 5e-5, [double(&plain)], || {
        let output = forward_blocks(&input, first, &blocks);
        assert!(
            output
                == by_layer(|it, values| it
                    .layer
                    .forward_normalised(values, it.weight, it.bias, it.norm))
        );
        [output]
    });
}

#[test]
fn a_fused_block_equals_its_two_steps() {
    let mut cases = Cases::new(7);
    for layer in shapes(&mut cases).into_iter().take(40) {
        let [x, w, residual] = sizes(layer).map(|size| cases.values(size));
        let [bias, gamma, beta, mean] = [(); 4].map(|()| cases.values(layer.outputs));
        let (output, pool) = (layer.output(), cases.size(6));
        let norm = BatchNorm {
            gamma: &gamma,
            beta: &beta,
            mean: &mean,
            variance: &vec![0.5; layer.outputs],
            epsilon: 1e-5,
            residual: cases.flag().then_some(&residual),
            relu: cases.flag(),
            pool,
            dropout: Dropout {
                rate: 0.2,
                keys: &[1, 2, 3],
                span: output.length / pool * output.channels,
                repeats: 1,
            },
        };
        let expected = double(&norm.forward(&layer.forward(&x, &w, Some(&bias)), output));
        check((layer, pool), 5e-5, [expected], || {
            [layer.forward_normalised(&x, &w, Some(&bias), norm)]
        });
    }
}
