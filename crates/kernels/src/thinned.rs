//! One MC dropout pass through dense layers, as a smaller network without the dropped units.
//!
//! All rows of a pass share its masks, so a dropped unit is neither computed nor read. Sums run in
//! the same order as in [`Linear`](crate::Linear), so the result is that of the whole layers.

use crate::dropout::Dropout;
use crate::linear::DEPTH;
use crate::memory::{LINE, Scratch, check_shape, count_rows};
use crate::pointwise::sigmoid;
use crate::product::{Matrix, Mode, PANEL, multiply};
use crate::simd::{across, dispatch, splat};

/// A linear layer, `[inputs, outputs]`, and what is done with its output.
#[derive(Clone, Copy, Debug)]
pub struct DenseLayer<'a> {
    /// `[inputs, outputs]`
    pub weight: &'a [f32],
    /// `[outputs]`
    pub bias: &'a [f32],
    /// What follows.
    pub role: DenseRole<'a>,
}

/// What follows the product of a [`DenseLayer`].
#[derive(Clone, Copy, Debug)]
pub enum DenseRole<'a> {
    /// Its sigmoid multiplies the layer's input.
    Gate,
    /// A scale and a shift, ReLU, then dropout.
    Hidden {
        /// The scale and the shift of each output.
        affine: [&'a [f32]; 2],
        /// A mask that spans one row.
        dropout: Dropout<'a>,
    },
}

/// Applies `dropout`, which spans one row of `width`, and then `layers`, on one thread.
pub fn thinned_pass(
    input: &[f32],
    width: usize,
    dropout: Dropout,
    layers: &[DenseLayer],
) -> Vec<f32> {
    let rows = count_rows("input", input, width);
    if rows == 0 {
        return Vec::new();
    }
    let mut units = Units::kept_by(dropout, width);
    let mut values = Scratch::new(rows * units.stride());
    for (row, target) in input.chunks(width).zip(values.chunks_mut(units.stride())) {
        units.gather(row, dropout.scale(), target);
    }
    for layer in layers {
        check_shape("weight", layer.weight, &[units.width, layer.bias.len()]);
        match layer.role {
            DenseRole::Gate => {
                check_shape("a gate's bias", layer.bias, &[units.width]);
                let (logits, values) = (layer.product(&values, &units, &units), &mut values[..]);
                let logits = &logits[..];
                dispatch!(|simd| across!(simd, values.len(), |lanes| {
                    lanes.store(values, lanes.load(values) * sigmoid(lanes.load(logits)))
                }));
            }
            DenseRole::Hidden { affine, dropout } => {
                let outputs = Units::kept_by(dropout, layer.bias.len());
                values = layer.product(&values, &units, &outputs);
                units = outputs;
                activate(
                    &mut values,
                    affine.map(|values| units.pick(values)),
                    dropout.scale(),
                );
            }
        }
    }
    let mut output = vec![0.0; rows * units.width];
    for (row, values) in output
        .chunks_mut(units.width)
        .zip(values.chunks(units.stride()))
    {
        for (&unit, &value) in units.kept.iter().zip(values) {
            row[unit] = value;
        }
    }
    output
}

/// The units of a layer that a mask keeps, in order.
struct Units {
    kept: Vec<usize>,
    width: usize,
}

impl Units {
    fn kept_by(dropout: Dropout, width: usize) -> Self {
        let mut factors = vec![1.0; width];
        dropout.apply_in_place(&mut factors, 0);
        let kept = (0..width).filter(|&unit| factors[unit] != 0.0).collect();
        Self { kept, width }
    }

    /// A thinned row, padded with zeros to whole registers.
    fn stride(&self) -> usize {
        self.kept.len().max(1).next_multiple_of(LINE)
    }

    fn gather(&self, row: &[f32], factor: f32, target: &mut [f32]) {
        gather(row, &self.kept, factor, target);
    }

    fn pick(&self, row: &[f32]) -> Vec<f32> {
        check_shape("a layer's parameter", row, &[self.width]);
        let mut picked = vec![0.0; self.stride()];
        self.gather(row, 1.0, &mut picked);
        picked
    }
}

/// Fills `target` with `factor` times the chosen values of `row`, then with zeros.
fn gather(row: &[f32], chosen: &[usize], factor: f32, target: &mut [f32]) {
    let (target, padding) = target.split_at_mut(chosen.len());
    for (target, &unit) in target.iter_mut().zip(chosen) {
        *target = row[unit] * factor;
    }
    padding.fill(0.0);
}

impl DenseLayer<'_> {
    /// From thinned rows of inputs to thinned rows of outputs, with the bias.
    fn product(&self, values: &[f32], inputs: &Units, outputs: &Units) -> Scratch {
        let (rows, stride) = (values.len() / inputs.stride(), outputs.stride());
        let values = Matrix::new(values, rows, inputs.stride());
        let mut result = Scratch::new(rows * stride);
        Matrix::strided(&outputs.pick(self.bias), rows, stride, 0).copy_to(&mut result, stride);
        let mut panel = Scratch::new(DEPTH * PANEL);
        let mut first = 0;
        for block in inputs
            .kept
            .chunk_by(|one, next| one / DEPTH == next / DEPTH)
        {
            for (chosen, column) in outputs.kept.chunks(PANEL).zip((0..).step_by(PANEL)) {
                for (&input, target) in block.iter().zip(panel.chunks_mut(PANEL)) {
                    gather(&self.weight[input * outputs.width..], chosen, 1.0, target);
                }
                let weights =
                    Matrix::strided(&panel, block.len(), PANEL.min(stride - column), PANEL);
                let values = values.columns(first, block.len());
                multiply(values, weights, &mut result[column..], stride, Mode::Add);
            }
            first += block.len();
        }
        result
    }
}

fn activate(rows: &mut [f32], [scale, shift]: [Vec<f32>; 2], factor: f32) {
    let (scale, shift) = (&scale[..], &shift[..]);
    dispatch!(|simd| for row in rows.chunks_exact_mut(scale.len()) {
        across!(simd, row.len(), |lanes| {
            let value = lanes
                .load(row)
                .mul_add(lanes.load(scale), lanes.load(shift));
            lanes.store(row, value.at_least(splat(simd, 0.0)) * factor)
        });
    });
}
