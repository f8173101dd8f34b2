//! The fused step on the CPU: each layer's step is taken as its gradient is made.

use ferulic_kernels::{
    self as kernels, BlendedRows, CrossEntropy, Dropout, LearningMatrix, Sequences, column_sums,
};

use super::Moving;
use crate::MlpConfig;
use crate::layers::MOMENTUM;
use crate::ops::{Mask, NORM_EPSILON};
use crate::optimiser::Step;
use crate::pass::Pass;

pub(super) struct CpuMlp {
    input_dropout: f64,
    blocks: Vec<Block>,
    gate: Option<Dense>,
    head: Dense,
    /// The sum of the steps' mean losses.
    pub loss: f64,
}

struct Dense {
    weight: LearningMatrix,
    bias: Moving,
}

struct Norm {
    scale: Moving,
    shift: Moving,
    /// The running mean and variance.
    statistics: [Vec<f32>; 2],
}

struct Block {
    dense: Dense,
    norm: Option<Norm>,
    dropout: f64,
}

/// What a block's backward pass needs from its forward one.
struct Trace {
    shape: Sequences,
    product: Vec<f32>,
    /// The batch's mean and variance, if it was normalised.
    moments: [Vec<f32>; 2],
    mask: Option<Mask>,
}

impl CpuMlp {
    /// `tensors` are in the order of `Network::values`.
    pub fn new(config: &MlpConfig, tensors: Vec<Moving>, most_rows: usize) -> Option<Self> {
        let tensors = &mut tensors.into_iter();
        let blocks = (0..config.hidden.len()).map(|index| {
            Some(Block {
                dense: Dense::new(tensors, most_rows)?,
                norm: config.batch_norm.then(|| Norm::new(tensors)).flatten(),
                dropout: config.dropout.at(index),
            })
        });
        Some(Self {
            input_dropout: config.input_dropout,
            blocks: blocks.collect::<Option<_>>()?,
            gate: (config.gate.then(|| Dense::new(tensors, most_rows))).flatten(),
            head: Dense::new(tensors, most_rows)?,
            loss: 0.0,
        })
    }

    /// Takes step `number`, from 1.
    pub fn step(
        &mut self,
        batch: BlendedRows,
        shares: &[f32],
        loss: CrossEntropy,
        (step, number): (Step, u32),
        mut pass: Pass,
    ) {
        let rows = batch.rows.len();
        let mask = pass.mask(self.input_dropout);
        let dropout = dropout(&mask, rows * batch.rows[0].len());
        let first = self.blocks.first_mut().map(|block| &mut block.dense);
        let first = first.unwrap_or(&mut self.head);
        let mut product = first.weight.forward(batch, dropout, &first.bias[0]);

        let (mut traces, mut gated) = (Vec::new(), None);
        for index in 0..self.blocks.len() {
            let (mut values, trace) = self.blocks[index].activate(product, rows, &mut pass);
            traces.push(trace);
            if let (0, Some(gate)) = (index, &mut self.gate) {
                let logits = gate.forward(&values, rows);
                let open = kernels::gate(&values, &logits);
                gated = Some([std::mem::replace(&mut values, open), logits]);
            }
            let next = self.blocks.get_mut(index + 1).map(|block| &mut block.dense);
            product = next.unwrap_or(&mut self.head).forward(&values, rows);
        }

        let (loss, mut gradient) = loss.evaluate(&product, shares);
        self.loss += loss / rows as f64;
        let update = step.update(number, None).kernel();
        let mut later = &mut self.head;
        for (index, (block, trace)) in self.blocks.iter_mut().zip(traces).enumerate().rev() {
            gradient = later.backward(&gradient, &update);
            if let (0, Some(gate), Some([values, logits])) = (index, &mut self.gate, &gated) {
                let [direct, of_logits] = kernels::gate_gradients(values, logits, &gradient);
                gradient = gate.backward(&of_logits, &update);
                (gradient.iter_mut().zip(direct)).for_each(|(sum, term)| *sum += term);
            }
            gradient = block.activation_backward(&gradient, &trace, &update);
            later = &mut block.dense;
        }
        let columns = Some(later.bias[0].len());
        later.descend(&gradient, &step.update(number, columns).kernel());
    }

    /// The values (0) or a moment (1 or 2) of each tensor. A running statistic has no moments.
    pub fn read(&mut self, which: usize) -> Vec<Option<Vec<f32>>> {
        let dense =
            |dense: &mut Dense| [dense.weight.read(which), dense.bias[which].clone()].map(Some);
        let mut tensors = Vec::new();
        for block in &mut self.blocks {
            tensors.extend(dense(&mut block.dense));
            if let Some(norm) = &block.norm {
                tensors.extend([&norm.scale, &norm.shift].map(|it| Some(it[which].clone())));
                tensors.extend((norm.statistics.clone()).map(|it| (which == 0).then_some(it)));
            }
        }
        tensors.extend(self.gate.iter_mut().chain([&mut self.head]).flat_map(dense));
        tensors
    }
}

fn dropout(mask: &Option<Mask>, count: usize) -> Dropout<'_> {
    (mask.as_ref()).map_or(Dropout::NONE, |mask| mask.kernel([1, 1, count]))
}

fn descend([value, first, second]: &mut Moving, gradient: &[f32], update: &kernels::AdamW) {
    let update = kernels::AdamW {
        penalty: None,
        ..*update
    };
    update.apply(value, gradient, first, second);
}

impl Dense {
    fn new(tensors: &mut impl Iterator<Item = Moving>, most_rows: usize) -> Option<Self> {
        let (weight, bias) = (tensors.next()?, tensors.next()?);
        let state = weight.each_ref().map(Vec::as_slice);
        let weight = LearningMatrix::new(state, bias[0].len(), most_rows);
        Some(Self { weight, bias })
    }

    fn forward(&mut self, values: &[f32], rows: usize) -> Vec<f32> {
        let batch = BlendedRows {
            rows: &values.chunks(values.len() / rows).collect::<Vec<_>>(),
            own_shares: None,
        };
        self.weight.forward(batch, Dropout::NONE, &self.bias[0])
    }

    /// Takes the step, and gives the gradient of the input.
    fn backward(&mut self, gradient: &[f32], update: &kernels::AdamW) -> Vec<f32> {
        let of_input = self.weight.input_gradient(gradient);
        self.descend(gradient, update);
        of_input
    }

    fn descend(&mut self, gradient: &[f32], update: &kernels::AdamW) {
        self.weight.descend(gradient, update);
        let of_bias = column_sums(gradient, self.bias[0].len());
        descend(&mut self.bias, &of_bias, update);
    }
}

impl Norm {
    fn new(tensors: &mut impl Iterator<Item = Moving>) -> Option<Self> {
        let (scale, shift) = (tensors.next()?, tensors.next()?);
        let ([mean, ..], [variance, ..]) = (tensors.next()?, tensors.next()?);
        Some(Self {
            scale,
            shift,
            statistics: [mean, variance],
        })
    }

    /// Moves the running statistics towards those of `product`, which it returns.
    fn observe(&mut self, product: &[f32], shape: Sequences) -> [Vec<f32>; 2] {
        let moments = kernels::channel_moments(product, shape.channels);
        let count = shape.batch as f32;
        let corrections = [1.0, count / (count - 1.0).max(1.0)];
        for ((running, observed), factor) in
            self.statistics.iter_mut().zip(&moments).zip(corrections)
        {
            for (running, observed) in running.iter_mut().zip(observed) {
                *running = *running * (1.0 - MOMENTUM) + observed * factor * MOMENTUM;
            }
        }
        moments
    }
}

impl Block {
    /// Any normalisation, then ReLU and dropout.
    fn activate(&mut self, product: Vec<f32>, rows: usize, pass: &mut Pass) -> (Vec<f32>, Trace) {
        let shape = Sequences {
            batch: rows,
            length: 1,
            channels: product.len() / rows,
        };
        let moments = match &mut self.norm {
            Some(norm) => norm.observe(&product, shape),
            None => [0.0, 1.0].map(|value| vec![value; shape.channels]),
        };
        let trace = Trace {
            shape,
            product,
            moments,
            mask: pass.mask(self.dropout),
        };
        (self.kernel(&trace).forward(&trace.product, shape), trace)
    }

    /// Steps the normalisation, and gives the gradient of the product.
    fn activation_backward(
        &mut self,
        gradient: &[f32],
        trace: &Trace,
        update: &kernels::AdamW,
    ) -> Vec<f32> {
        let kernel = self.kernel(trace);
        let of = kernel.backward(&trace.product, trace.shape, gradient, self.norm.is_some());
        if let Some(norm) = &mut self.norm {
            descend(&mut norm.scale, &of.gamma, update);
            descend(&mut norm.shift, &of.beta, update);
        }
        of.input
    }

    fn kernel<'a>(&'a self, trace: &'a Trace) -> kernels::BatchNorm<'a> {
        let [mean, variance] = &trace.moments;
        let (gamma, beta, epsilon) = match &self.norm {
            Some(norm) => (&norm.scale[0], &norm.shift[0], NORM_EPSILON as f32),
            // The moments are then zeros and ones.
            None => (variance, mean, 0.0),
        };
        kernels::BatchNorm {
            gamma,
            beta,
            mean,
            variance,
            epsilon,
            residual: None,
            relu: true,
            pool: 1,
            dropout: dropout(&trace.mask, trace.product.len()),
        }
    }
}
