use super::{Cases, check, double, slopes};
use crate::*;

#[test]
fn linear_layers_and_their_gradients_match_plain_loops() {
    let mut cases = Cases::new(1);
    let mut shapes = vec![
        [31, 301, 531],
        [401, 131, 83],
        [4301, 17, 9],
        [0, 3, 2],
        [2, 0, 3],
    ];
    shapes.extend((0..60).map(|_| [cases.size(30), cases.size(150), cases.size(150)]));
    for [rows, inputs, outputs] in shapes {
        let layer = Linear {
            rows,
            inputs,
            outputs,
        };
        let sizes = [rows * inputs, inputs * outputs, outputs, rows * outputs];
        let [x, w, b, g] = sizes.map(|size| cases.values(size));
        let [mut dx, mut dw, mut db, mut y] = sizes.map(|size| vec![0.0; size]);
        for (at, y) in y.iter_mut().enumerate() {
            let (row, output, g) = (at / outputs, at % outputs, f64::from(g[at]));
            *y = f64::from(b[output]);
            db[output] += g;
            for input in 0..inputs {
                let (i, j) = (row * inputs + input, input * outputs + output);
                *y += f64::from(x[i]) * f64::from(w[j]);
                dx[i] += g * f64::from(w[j]);
                dw[j] += g * f64::from(x[i]);
            }
        }
        check(layer, 2e-6, [y, dx, dw, db], || {
            [
                layer.forward(&x, &w, Some(&b)),
                layer.input_gradient(&g, &w),
                layer.weight_gradient(&x, &g),
                column_sums(&g, outputs),
            ]
        });
    }
}

#[test]
fn a_row_gives_the_same_bits_alone_and_in_a_batch() {
    let mut cases = Cases::new(2);
    let (inputs, outputs) = (701, 83);
    let (x, w) = (cases.values(300 * inputs), cases.values(inputs * outputs));
    let run = |x: &[f32]| {
        let rows = x.len() / inputs;
        gelu(
            &Linear {
                rows,
                inputs,
                outputs,
            }
            .forward(x, &w, None),
        )
    };
    assert_eq!(run(&x[299 * inputs..]), run(&x)[299 * outputs..]);
}

#[test]
#[should_panic(expected = "weight has 5 values, which is not the shape [3, 2]")]
fn a_slice_of_the_wrong_size_is_refused() {
    Linear {
        rows: 1,
        inputs: 3,
        outputs: 2,
    }
    .forward(&[0.0; 3], &[0.0; 5], None);
}

#[test]
fn adamw_matches_its_definition_over_several_steps() {
    let mut cases = Cases::new(3);
    for (rows, width, amount) in [(1, 1, 0.0), (37, 3, 0.3), (23, 19, 0.8), (1100, 131, 2.15)] {
        let start = cases.values(rows * width);
        let gradients = [(); 3].map(|()| cases.values(rows * width));
        let (mut w, mut m, mut v) = (
            double(&start),
            vec![0.0; start.len()],
            vec![0.0; start.len()],
        );
        for (step, gradient) in (1..).zip(&gradients) {
            let length = |row: &[f64]| (row.iter().map(|w| w * w).sum::<f64>() + 1e-12).sqrt();
            let lengths: Vec<f64> = w.chunks(width).map(length).collect();
            for (at, w) in w.iter_mut().enumerate() {
                let pull = f64::from(amount) * *w / lengths[at / width];
                let g = 0.5 * f64::from(gradient[at]) + pull;
                m[at] = 0.9 * m[at] + 0.1 * g;
                v[at] = 0.999 * v[at] + 0.001 * g * g;
                let deviation = (v[at] / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-3;
                *w = *w * (1.0 - 0.02 * 0.3) - 0.02 * m[at] / (1.0 - 0.9f64.powi(step)) / deviation;
            }
        }
        let squares = vec![double(&start).iter().map(|w| w * w).sum()];
        check((rows, width), 1e-5, [w, m, v, squares], || {
            let (mut w, mut m, mut v) = (
                start.clone(),
                vec![0.0; start.len()],
                vec![0.0; start.len()],
            );
            for (step, gradient) in (1..).zip(&gradients) {
                let update = AdamW {
                    step,
                    learning_rate: 0.02,
                    betas: [0.9, 0.999],
                    epsilon: 1e-3,
                    weight_decay: 0.3,
                    gradient_scale: 0.5,
                    penalty: (amount > 0.0).then_some(RowPenalty {
                        width,
                        strength: amount,
                    }),
                };
                update.apply(&mut w, gradient, &mut m, &mut v);
            }
            [w, m, v, vec![sum_of_squares(&start) as f32]]
        });
    }
}

#[test]
fn dropout_follows_its_hash_and_keeps_the_right_share() {
    let keeps = |element: usize, key: u32| {
        let mut x = (element as u32).wrapping_mul(0x9E37_79B1) ^ key;
        for (shift, factor) in [(16, 0x7FEB_352D), (15, 0x846C_A68B), (16, 1)] {
            x = (x ^ (x >> shift)).wrapping_mul(factor);
        }
        x >> 8 >= 5_033_165
    };
    for (keys, span, repeats) in [(&[7][..], 150_001, 1), (&[1, u32::MAX, 3], 9001, 7)] {
        let dropout = Dropout {
            rate: 0.3,
            keys,
            span,
            repeats,
        };
        let values = Cases::new(4).values(keys.len() * span * repeats);
        let mask: Vec<bool> = (0..values.len())
            .map(|at| keeps(at % span, keys[at / (span * repeats)]))
            .collect();
        assert!(
            mask.iter()
                .enumerate()
                .all(|(at, &kept)| dropout.keeps(at) == kept)
        );
        let share = mask.iter().filter(|&&kept| kept).count() as f64 / mask.len() as f64;
        assert!((share - 0.7).abs() < 0.01, "{share}");
        let expected = mask
            .iter()
            .zip(double(&values))
            .map(|(&kept, x)| x * f64::from(kept) / 0.7);
        check(dropout, 2e-7, [expected.collect()], || {
            [dropout.apply(&values)]
        });
    }
}

#[test]
fn gelu_and_the_gate_match_their_definitions() {
    // Φ(x) = 1/2 + φ(x) (x + x³/3 + x⁵/15 + ...), whose terms all have one sign.
    let exact_gelu = |x: f64| {
        let terms = (1..300).scan(x, |term, n| {
            Some(std::mem::replace(
                term,
                *term * x * x / f64::from(2 * n + 1),
            ))
        });
        x * (0.5 + terms.sum::<f64>() * (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt())
    };
    let gated = |x: &[f64], logits: &[f64]| -> Vec<f64> {
        x.iter()
            .zip(logits)
            .map(|(x, logit)| x / (1.0 + (-logit).exp()))
            .collect()
    };
    let mut cases = Cases::new(5);
    for (count, reach) in [(1, 1.0), (37, 3.0), (67, 10.0)] {
        let [x, values, g] = [(); 3].map(|()| cases.values(count));
        let x: Vec<f32> = x.iter().map(|x| x * reach).collect();
        let logits: Vec<f32> = x.iter().map(|x| x * x * x).collect();
        let all_gelu = |x: &[f64]| x.iter().map(|&x| exact_gelu(x)).collect::<Vec<_>>();
        let expected = [
            all_gelu(&double(&x)),
            slopes(&x, &g, all_gelu),
            gated(&double(&values), &double(&logits)),
            slopes(&values, &g, |values| gated(values, &double(&logits))),
            slopes(&logits, &g, |logits| gated(&double(&values), logits)),
        ];
        check(count, 1e-6, expected, || {
            let [of_values, of_logits] = gate_gradients(&values, &logits, &g);
            [
                gelu(&x),
                gelu_gradient(&x, &g),
                gate(&values, &logits),
                of_values,
                of_logits,
            ]
        });
    }
}

#[test]
fn a_thinned_pass_gives_the_same_bits_as_whole_layers() {
    let mut cases = Cases::new(13);
    for (widths, rate) in [
        ([301, 147, 21], 0.3),
        ([5, 67, 130], 0.0),
        ([3, 2, 4], 0.95),
    ] {
        let rows = cases.size(20);
        let input = cases.values(rows * widths[0]);
        let masks = [0, 1, 2].map(|layer| Dropout {
            rate,
            keys: &[7, 8, 9][layer..],
            span: widths[layer],
            repeats: rows,
        });
        let shapes = [[0, 1], [1, 1], [1, 2]].map(|layers| layers.map(|layer| widths[layer]));
        let parameters = shapes
            .map(|[inputs, outputs]| [inputs, 1, 1, 1].map(|count| cases.values(count * outputs)));
        let layers = [Some(1), None, Some(2)].into_iter().zip(&parameters);
        let layers: Vec<DenseLayer> = layers
            .map(|(mask, [weight, bias, scale, shift])| {
                let hidden = |mask: usize| DenseRole::Hidden {
                    affine: [scale, shift],
                    dropout: masks[mask],
                };
                DenseLayer {
                    weight,
                    bias,
                    role: mask.map_or(DenseRole::Gate, hidden),
                }
            })
            .collect();
        let whole = |values: Vec<f32>, layer: &DenseLayer| {
            let (inputs, outputs) = (values.len() / rows, layer.bias.len());
            let product = Linear {
                rows,
                inputs,
                outputs,
            }
            .forward(&values, layer.weight, Some(layer.bias));
            let DenseRole::Hidden {
                affine: [gamma, beta],
                dropout,
            } = layer.role
            else {
                return gate(&values, &product);
            };
            let (mean, variance) = (&vec![0.0; outputs], &vec![1.0; outputs]);
            let norm = BatchNorm {
                gamma,
                beta,
                mean,
                variance,
                epsilon: 0.0,
                residual: None,
                relu: true,
                pool: 1,
                dropout,
            };
            norm.forward(
                &product,
                Sequences {
                    batch: rows,
                    length: 1,
                    channels: outputs,
                },
            )
        };
        check(widths, 0.0, [], || {
            let expected = layers.iter().fold(masks[0].apply(&input), whole);
            assert_eq!(thinned_pass(&input, widths[0], masks[0], &layers), expected);
            []
        });
    }
}

#[test]
fn unit_roots_keep_signs_and_leave_an_empty_spectrum_empty() {
    for (values, times) in [
        (Cases::new(14).values(1003), 1),
        (vec![-16.0, 1.0, 0.0], 2),
        (vec![0.0; 5], 2),
    ] {
        let root = |value: f64| value.abs().powf(0.5f64.powi(times as i32)).copysign(value);
        let roots: Vec<f64> = double(&values).into_iter().map(root).collect();
        let length = roots
            .iter()
            .map(|root| root * root)
            .sum::<f64>()
            .sqrt()
            .max(1e-30);
        check(
            times,
            2e-7,
            [roots.iter().map(|root| root / length).collect()],
            || {
                let mut values = values.clone();
                unit_roots(&mut values, times);
                [values]
            },
        );
    }
}
