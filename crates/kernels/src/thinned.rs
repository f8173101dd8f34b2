//! One MC dropout pass through dense layers, as a smaller network without the dropped units.
//!
//! All rows of a pass share its masks, so a dropped unit is neither computed nor read. Sums run in
//! the same order as in [`Linear`](crate::Linear), so the result is that of the whole layers.

use crate::dropout::Dropout;
use crate::linear::DEPTH;
use crate::memory::{LINE, Scratch, check_shape, count_rows};
use crate::pointwise::sigmoid;
use crate::product::{Matrix, Mode, multiply_and_fetch, prefetch};
use crate::simd::{across, dispatch, splat};

/// Rows that go through a layer together, so that their sums stay in cache beside its weights.
const ROWS: usize = 48;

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
    let mut values = units.thin(input.chunks(width), dropout.scale());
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

/// The units of a layer that a mask keeps.
struct Units {
    /// In order.
    kept: Vec<usize>,
    /// The same, as a bit for each unit.
    #[cfg(target_arch = "x86_64")]
    bits: Vec<u16>,
    width: usize,
}

impl Units {
    fn kept_by(dropout: Dropout, width: usize) -> Self {
        let mut factors = vec![1.0; width];
        dropout.apply_in_place(&mut factors, 0);
        Self {
            kept: (0..width).filter(|&unit| factors[unit] != 0.0).collect(),
            #[cfg(target_arch = "x86_64")]
            bits: (factors.chunks(LINE))
                .map(|factors| {
                    factors
                        .iter()
                        .rfold(0, |bits, &factor| bits << 1 | u16::from(factor != 0.0))
                })
                .collect(),
            width,
        }
    }

    /// A thinned row, padded with zeros to whole registers.
    fn stride(&self) -> usize {
        self.kept.len().max(1).next_multiple_of(LINE)
    }

    /// Thins each row, and multiplies it by `factor`.
    fn thin<'a>(&self, rows: impl ExactSizeIterator<Item = &'a [f32]>, factor: f32) -> Scratch {
        let stride = self.stride();
        let mut thinned = Scratch::new(rows.len() * stride + LINE);
        let mut rows = rows.enumerate().peekable();
        while let Some((index, row)) = rows.next() {
            check_shape("a row", row, &[self.width]);
            let target = &mut thinned[index * stride..];
            self.thin_row(row, factor, target, rows.peek().map_or(row, |next| next.1));
            target[self.kept.len()..stride].fill(0.0);
        }
        thinned.shortened_by(LINE)
    }

    /// May overwrite up to a line of `target` beyond the kept units.
    fn thin_row(&self, row: &[f32], factor: f32, target: &mut [f32], next_row: &[f32]) {
        (next_row.chunks(LINE)).for_each(|line| prefetch::<false>(line.as_ptr()));
        #[cfg(target_arch = "x86_64")]
        if let pulp::Arch::V4(simd) = crate::simd::instruction_set() {
            return simd.vectorize(crate::simd::once(
                #[inline(always)]
                move || self.compress(simd, row, factor, target),
            ));
        }
        for (target, &unit) in target.iter_mut().zip(&self.kept) {
            *target = row[unit] * factor;
        }
    }

    /// AVX-512 closes the gaps in a register with one instruction.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn compress(&self, simd: pulp::x86::V4, row: &[f32], factor: f32, target: &mut [f32]) {
        let (mut start, count) = (0, LINE);
        across!(simd, row.len(), |lanes| {
            let (bits, mut kept) = (self.bits[lanes.start / LINE], lanes.load(row) * factor);
            let values = pulp::cast(kept.values);
            kept.values = pulp::cast(simd.avx512f._mm512_maskz_compress_ps(bits, values));
            crate::simd::Lanes { simd, start, count }.store(target, kept);
            start += bits.count_ones() as usize
        });
        debug_assert_eq!(start, self.kept.len());
    }

    fn pick(&self, row: &[f32]) -> Scratch {
        self.thin([row].into_iter(), 1.0)
    }
}

impl DenseLayer<'_> {
    /// From thinned rows of inputs to thinned rows of outputs, with the bias.
    fn product(&self, values: &[f32], inputs: &Units, outputs: &Units) -> Scratch {
        let (rows, stride) = (values.len() / inputs.stride(), outputs.stride());
        let values = Matrix::new(values, rows, inputs.stride());
        let mut result = Scratch::new(rows * stride);
        let row = |&input: &usize| &self.weight[input * outputs.width..][..outputs.width];
        let (weights, bias) = (
            outputs.thin(inputs.kept.iter().map(row), 1.0),
            outputs.pick(self.bias),
        );
        let weights = Matrix::new(&weights, inputs.kept.len(), stride);
        for (result, first_row) in result.chunks_mut(ROWS * stride).zip((0..).step_by(ROWS)) {
            let values = values.rows(first_row, ROWS);
            let mut upcoming = values
                .values
                .chunks(ROWS * inputs.stride())
                .nth(1)
                .unwrap_or_default();
            Matrix::strided(&bias, values.rows, stride, 0).copy_to(result, stride);
            let mut first = 0;
            for block in inputs
                .kept
                .chunk_by(|one, next| one / DEPTH == next / DEPTH)
            {
                let (left, right) = (
                    values.columns(first, block.len()),
                    weights.rows(first, block.len()),
                );
                let share = upcoming.split_off(..upcoming.len().min(ROWS * block.len()));
                multiply_and_fetch(
                    left,
                    right,
                    result,
                    stride,
                    Mode::Add,
                    share.unwrap_or_default(),
                );
                first += block.len();
            }
        }
        result
    }
}

fn activate(rows: &mut [f32], [scale, shift]: [Scratch; 2], factor: f32) {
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
