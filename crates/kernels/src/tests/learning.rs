use std::ops::Range;

use super::{Cases, check, double, slopes};
use crate::{AdamW, BlendedRows, CrossEntropy, Dropout, LearningMatrix, RowPenalty};

const STEP: AdamW = AdamW {
    step: 1,
    learning_rate: 0.02,
    betas: [0.9, 0.999],
    epsilon: 1e-2,
    weight_decay: 0.3,
    gradient_scale: 0.5,
    penalty: None,
};

/// One step's batch, and the gradient of its output.
struct Batch {
    values: Vec<f32>,
    own_shares: Option<Vec<f32>>,
    key: [u32; 1],
    gradient: Vec<f32>,
}

impl Batch {
    fn dropout(&self) -> Dropout<'_> {
        Dropout {
            rate: if self.own_shares.is_some() { 0.45 } else { 0.0 },
            keys: &self.key,
            span: self.values.len(),
            repeats: 1,
        }
    }

    fn blended_and_masked(&self, inputs: usize) -> Vec<f64> {
        let value = |index: usize| {
            let own_share = (self.own_shares.as_ref()).map_or(1.0, |shares| shares[index / inputs]);
            let other = self.values[(index + inputs) % self.values.len()];
            let factor = f32::from(self.dropout().keeps(index)) * self.dropout().scale();
            f64::from((own_share * self.values[index] + (1.0 - own_share) * other) * factor)
        };
        (0..self.values.len()).map(value).collect()
    }
}

/// The last output and input gradient, then the weights and their moments.
fn plain_steps(start: &[f32], bias: &[f32], lasso: f32, batches: &[Batch]) -> [Vec<f64>; 5] {
    let (inputs, outputs) = (start.len() / bias.len(), bias.len());
    let [mut output, mut back, mut m, mut v] = [(); 4].map(|()| vec![0.0; start.len()]);
    let mut w = double(start);
    for (step, batch) in (1..).zip(batches) {
        let (x, g) = (batch.blended_and_masked(inputs), double(&batch.gradient));
        let rows = x.len() / inputs;
        output = double(&bias.repeat(rows));
        back = vec![0.0; x.len()];
        let mut slope = vec![0.0; w.len()];
        for row in 0..rows {
            for at in 0..w.len() {
                let (from, to) = (row * inputs + at / outputs, row * outputs + at % outputs);
                output[to] += x[from] * w[at];
                back[from] += g[to] * w[at];
                slope[at] += 0.5 * x[from] * g[to];
            }
        }
        let length = |row: &[f64]| (row.iter().map(|w| w * w).sum::<f64>() + 1e-12).sqrt();
        let lengths: Vec<f64> = w.chunks(outputs).map(length).collect();
        for (at, w) in w.iter_mut().enumerate() {
            let g = slope[at] + f64::from(lasso) * *w / lengths[at / outputs];
            m[at] = 0.9 * m[at] + 0.1 * g;
            v[at] = 0.999 * v[at] + 0.001 * g * g;
            let deviation = (v[at] / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-2;
            *w = *w * (1.0 - 0.02 * 0.3) - 0.02 * m[at] / (1.0 - 0.9f64.powi(step)) / deviation;
        }
    }
    [output, back, w, m, v]
}

/// As [`plain_steps`]. With `restarts`, the matrix is read out and made anew after every step.
fn fused_steps(
    start: &[f32],
    bias: &[f32],
    lasso: f32,
    batches: &[Batch],
    restarts: bool,
) -> [Vec<f32>; 5] {
    let (inputs, outputs) = (start.len() / bias.len(), bias.len());
    let (zeros, most_rows) = (vec![0.0; start.len()], batches[0].values.len() / inputs);
    let mut matrix = LearningMatrix::new([start, &zeros, &zeros], outputs, most_rows);
    let (mut output, mut back) = (Vec::new(), Vec::new());
    for (step, batch) in (1..).zip(batches) {
        let rows = BlendedRows {
            rows: &batch.values.chunks(inputs).collect::<Vec<_>>(),
            own_shares: batch.own_shares.as_deref(),
        };
        let gathered = batch.dropout().apply(&rows.to_vec());
        assert_eq!(double(&gathered), batch.blended_and_masked(inputs));
        output = matrix.forward(rows, batch.dropout(), bias);
        back = matrix.input_gradient(&batch.gradient);
        let penalty = (lasso > 0.0).then_some(RowPenalty {
            width: outputs,
            strength: lasso,
        });
        matrix.descend(
            &batch.gradient,
            &AdamW {
                step,
                penalty,
                ..STEP
            },
        );
        if restarts {
            let [w, m, v] = [0, 1, 2].map(|which| matrix.read(which));
            matrix = LearningMatrix::new([&w, &m, &v], outputs, most_rows);
        }
    }
    let [w, m, v] = [0, 1, 2].map(|which| matrix.read(which));
    [output, back, w, m, v]
}

#[test]
fn a_learning_matrix_takes_the_steps_of_plain_loops_and_resumes_exactly() {
    let mut cases = Cases::new(11);
    let mut shapes = vec![[1, 1, 1], [32, 96, 128], [18, 500, 8], [12, 2900, 140]];
    shapes.extend((0..12).map(|_| [cases.size(40), cases.size(200), cases.size(200)]));
    for [rows, inputs, outputs] in shapes {
        let (start, bias) = (cases.values(inputs * outputs), cases.values(outputs));
        let lasso = if cases.flag() { 0.4 } else { 0.0 };
        let batches = [rows, rows.div_ceil(2), rows].map(|rows| Batch {
            values: cases.values(rows * inputs),
            own_shares: (cases.flag())
                .then(|| cases.values(rows).iter().map(|x| x.abs()).collect()),
            key: [cases.size(1 << 30) as u32],
            gradient: cases.values(rows * outputs),
        });
        let expected = plain_steps(&start, &bias, lasso, &batches);
        check((rows, inputs, outputs, lasso), 2e-5, expected, || {
            let results = fused_steps(&start, &bias, lasso, &batches, false);
            assert!(results == fused_steps(&start, &bias, lasso, &batches, true));
            results
        });
    }
}

#[test]
fn each_target_has_its_own_softmax_and_a_missing_label_adds_nothing() {
    let targets: [Range<usize>; 3] = [0..2, 2..7, 7..10];
    let mut cases = Cases::new(12);
    for focal_gamma in [0.0, 0.5, 2.0] {
        let logits: Vec<f32> = cases.values(60).iter().map(|x| 4.0 * x).collect();
        let mut shares: Vec<f32> = cases.values(60).iter().map(|x| x.max(0.0)).collect();
        let missing = [2..7, 20..30, 57..60];
        (missing.iter()).for_each(|columns| shares[columns.clone()].fill(0.0));
        let plain = |logits: &[f64]| {
            let term = |at: usize| {
                let columns = targets.iter().find(|it| it.contains(&(at % 10))).unwrap();
                let row = &logits[at / 10 * 10..][columns.clone()];
                let p = logits[at].exp() / row.iter().map(|logit| logit.exp()).sum::<f64>();
                -f64::from(shares[at]) * (1.0 - p).powf(f64::from(focal_gamma)) * p.ln()
            };
            vec![(0..60).map(term).sum::<f64>()]
        };
        let expected = [plain(&double(&logits)), slopes(&logits, &[1.0], plain)];
        check(focal_gamma, 1e-5, expected, || {
            let loss = CrossEntropy {
                targets: &targets,
                focal_gamma,
            };
            let (loss, gradient) = loss.evaluate(&logits, &shares);
            assert!((missing.iter().cloned().flatten()).all(|at| gradient[at] == 0.0));
            [vec![loss as f32], gradient]
        });
    }
}
