use super::{Cases, check, double, slopes};
use crate::*;

fn moments<'a>(values: impl Iterator<Item = &'a f64> + Clone) -> (f64, f64) {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (
        mean,
        values.map(|value| (value - mean).powi(2)).sum::<f64>() / count,
    )
}

/// The plain form of `norm`, as a function of `[input, gamma, beta, residual]`.
fn batch_norm(
    norm: BatchNorm,
    shape: Sequences,
    own_moments: bool,
    arguments: [&[f64]; 4],
) -> Vec<f64> {
    let [input, gamma, beta, residual] = arguments;
    let Sequences {
        batch,
        length,
        channels,
    } = shape;
    let statistics: Vec<(f64, f64)> = (0..channels)
        .map(|channel| match own_moments {
            true => moments(input[channel..].iter().step_by(channels)),
            false => (norm.mean[channel].into(), norm.variance[channel].into()),
        })
        .collect();
    let activation = |row: usize, channel: usize| {
        let (at, (mean, variance)) = (row * channels + channel, statistics[channel]);
        let standard = (input[at] - mean) / (variance + f64::from(norm.epsilon)).sqrt();
        let value = standard * gamma[channel] + beta[channel] + residual.get(at).unwrap_or(&0.0);
        if norm.relu { value.max(0.0) } else { value }
    };
    let windows = length / norm.pool;
    let output = |at: usize| {
        let window = at / channels;
        let first = window / windows * length + window % windows * norm.pool;
        let values = (first..first + norm.pool).map(|row| activation(row, at % channels));
        values.fold(f64::MIN, f64::max) * f64::from(norm.dropout.keeps(at))
            / (1.0 - norm.dropout.rate)
    };
    (0..batch * windows * channels).map(output).collect()
}

#[test]
fn batch_norm_and_its_gradients_match_plain_loops() {
    let mut cases = Cases::new(8);
    for case in 0..48 {
        let (batch, length, channels) = (1 + cases.size(2), cases.size(9), cases.size(40));
        let (shape, size) = (
            Sequences {
                batch,
                length,
                channels,
            },
            batch * length * channels,
        );
        let (own_moments, pool) = (case % 2 == 0, 1 + case % 3);
        let [x, gamma, beta, residual, mean] = [
            size,
            channels,
            channels,
            size * usize::from(cases.flag()),
            channels,
        ]
        .map(|size| cases.values(size));
        let [mean, variance] = match own_moments {
            true => channel_moments(&x, channels),
            false => [mean, vec![0.3; channels]],
        };
        let norm = BatchNorm {
            gamma: &gamma,
            beta: &beta,
            mean: &mean,
            variance: &variance,
            epsilon: 1e-2,
            residual: (!residual.is_empty()).then_some(&residual),
            relu: cases.flag(),
            pool,
            dropout: Dropout {
                rate: 0.25 * f64::from(cases.flag()),
                ..Dropout::NONE
            },
        };
        let g = cases.values(batch * (length / pool) * channels);
        let arguments = [&x, &gamma, &beta, &residual];
        let doubles = arguments.map(|values| double(values));
        let with = |index: usize, values: &[f64]| {
            let mut arguments = doubles.each_ref().map(Vec::as_slice);
            arguments[index] = values;
            batch_norm(norm, shape, own_moments, arguments)
        };
        let [dx, dgamma, dbeta, dresidual] =
            [0, 1, 2, 3].map(|index| slopes(arguments[index], &g, |values| with(index, values)));
        check(
            (case, shape),
            1e-5,
            [with(0, &doubles[0]), dx, dgamma, dbeta, dresidual],
            || {
                let of = norm.backward(&x, shape, &g, own_moments);
                [
                    norm.forward(&x, shape),
                    of.input,
                    of.gamma,
                    of.beta,
                    of.residual.unwrap_or_default(),
                ]
            },
        );
    }
}

/// Too large for differences in every direction, so the gradient is checked along one.
#[test]
fn large_norms_are_right_across_their_pieces() {
    let mut cases = Cases::new(9);
    let (batch, length, channels) = (3, 1301, 37);
    let (shape, size) = (
        Sequences {
            batch,
            length,
            channels,
        },
        batch * length * channels,
    );
    let [x, direction, gamma, beta, g] =
        [size, size, channels, channels, size].map(|size| cases.values(size));
    let [mean, variance] = channel_moments(&x, channels);
    let along = |gradient: &[f32]| {
        vec![
            gradient
                .iter()
                .zip(&direction)
                .map(|(&g, &d)| f64::from(g * d))
                .sum::<f64>() as f32,
        ]
    };
    let slope_of = |function: &dyn Fn(&[f64]) -> Vec<f64>| {
        slopes(&[0.0], &g, |step| {
            let moved = double(&x)
                .into_iter()
                .zip(double(&direction))
                .map(|(x, d)| x + step[0] * d);
            function(&moved.collect::<Vec<_>>())
        })
    };
    for pool in [1, 3] {
        let norm = BatchNorm {
            gamma: &gamma,
            beta: &beta,
            mean: &mean,
            variance: &variance,
            epsilon: 1e-5,
            residual: None,
            relu: true,
            pool,
            dropout: Dropout {
                rate: 0.3,
                ..Dropout::NONE
            },
        };
        let plain =
            |x: &[f64]| batch_norm(norm, shape, true, [x, &double(&gamma), &double(&beta), &[]]);
        let g = &g[..batch * (length / pool) * channels];
        check(pool, 1e-4, [plain(&double(&x)), slope_of(&plain)], || {
            [
                norm.forward(&x, shape),
                along(&norm.backward(&x, shape, g, true).input),
            ]
        });
    }
    let plain = |x: &[f64]| layer_norm(x, &double(&gamma), &double(&beta));
    let norm = LayerNorm {
        gamma: &gamma,
        epsilon: 1e-2,
    };
    check(
        "layer",
        1e-4,
        [plain(&double(&x)), slope_of(&plain)],
        || [norm.forward(&x, &beta), along(&norm.backward(&x, &g).input)],
    );
}

#[test]
fn a_small_variance_survives_a_large_mean() {
    let values: Vec<f32> = Cases::new(10)
        .values(150_003)
        .iter()
        .map(|x| x + 3000.0)
        .collect();
    let doubles = double(&values);
    let (means, variances) = (0..3)
        .map(|channel| moments(doubles[channel..].iter().step_by(3)))
        .unzip();
    check("offset", 1e-5, [means, variances], || {
        channel_moments(&values, 3)
    });
}

fn layer_norm(input: &[f64], gamma: &[f64], beta: &[f64]) -> Vec<f64> {
    let mut output = Vec::new();
    for row in input.chunks(gamma.len()) {
        let (mean, variance) = moments(row.iter());
        let standard = row
            .iter()
            .map(|value| (value - mean) / (variance + 1e-2).sqrt());
        output.extend(
            standard
                .zip(gamma)
                .zip(beta)
                .map(|((value, gamma), beta)| value * gamma + beta),
        );
    }
    output
}

#[test]
fn layer_norm_and_its_gradients_match_plain_loops() {
    let mut cases = Cases::new(11);
    for _ in 0..24 {
        let (rows, width) = (cases.size(24), cases.size(50));
        let [x, gamma, beta, g] =
            [rows * width, width, width, rows * width].map(|size| cases.values(size));
        let [x64, gamma64, beta64] = [&x, &gamma, &beta].map(|values| double(values));
        let expected = [
            layer_norm(&x64, &gamma64, &beta64),
            slopes(&x, &g, |x| layer_norm(x, &gamma64, &beta64)),
            slopes(&gamma, &g, |gamma| layer_norm(&x64, gamma, &beta64)),
            slopes(&beta, &g, |beta| layer_norm(&x64, &gamma64, beta)),
        ];
        let norm = LayerNorm {
            gamma: &gamma,
            epsilon: 1e-2,
        };
        check((rows, width), 1e-5, expected, || {
            let of = norm.backward(&x, &g);
            [norm.forward(&x, &beta), of.input, of.gamma, of.beta]
        });
    }
}
