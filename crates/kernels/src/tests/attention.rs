use super::{Cases, check, double};
use crate::*;

/// The output, and the gradients of the queries, keys and values.
fn plain(layer: Attention, [q, k, v, g]: [Vec<f64>; 4]) -> [Vec<f64>; 4] {
    let Sequences {
        length, channels, ..
    } = layer.shape;
    let width = channels / layer.heads;
    let scale = (width as f64).powf(-0.5);
    let dot = |a: &[f64], b: &[f64]| a[..width].iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let [mut y, mut dq, mut dk, mut dv] = [(); 4].map(|()| vec![0.0; q.len()]);
    for query in (0..q.len()).step_by(width) {
        let first = query / (length * channels) * length * channels + query % channels;
        let keys = || (0..length).map(|token| first + token * channels);
        let odds: Vec<f64> = keys()
            .map(|key| (dot(&q[query..], &k[key..]) * scale).exp())
            .collect();
        let total: f64 = odds.iter().sum();
        for (key, odds) in keys().zip(&odds) {
            (0..width).for_each(|at| y[query + at] += odds / total * v[key + at]);
        }
        let level = dot(&g[query..], &y[query..]);
        for (key, odds) in keys().zip(&odds) {
            let slope = odds / total * (dot(&g[query..], &v[key..]) - level) * scale;
            for at in 0..width {
                dq[query + at] += slope * k[key + at];
                dk[key + at] += slope * q[query + at];
                dv[key + at] += odds / total * g[query + at];
            }
        }
    }
    [y, dq, dk, dv]
}

#[test]
fn attention_and_its_gradients_match_plain_loops() {
    let mut cases = Cases::new(12);
    // The sharp case has scores of over a hundred, whose plain exponential would overflow an f32.
    let mut shapes = vec![([2, 201, 4, 16], 3.0), ([1, 131, 1, 3], 100.0)];
    shapes.extend((0..16).map(|_| ([2, 100, 3, 24].map(|most| cases.size(most)), 3.0)));
    for ([batch, length, heads, width], sharpness) in shapes {
        let shape = Sequences {
            batch,
            length,
            channels: heads * width,
        };
        let layer = Attention { shape, heads };
        let [mut q, k, v, g] = [(); 4].map(|()| cases.values(batch * length * shape.channels));
        q.iter_mut().for_each(|query| *query *= sharpness);
        let expected = plain(layer, [&q, &k, &v, &g].map(|values| double(values)));
        check(layer, 3e-5, expected, || {
            let Attended { output, log_sums } = layer.forward([&q, &k, &v]);
            let [dq, dk, dv] = layer.backward([&q, &k, &v], &output, &log_sums, &g);
            [output, dq, dk, dv]
        });
    }
}
