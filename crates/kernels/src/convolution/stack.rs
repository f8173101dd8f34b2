//! Blocks of convolution and frozen normalisation, taken one sequence at a time.
//!
//! Layer by layer, a batch's activations go out to memory and back. A single sequence's stay in cache.

use super::{Convolution, Normalising};
use crate::batch_norm::{BatchNorm, Sequences};
use crate::dropout::Dropout;
use crate::memory::{Pieces, Scratch, count_rows};

/// The arguments of one [`Convolution::forward_normalised`].
#[derive(Clone, Copy, Debug)]
pub struct FrozenBlock<'a> {
    /// Its shape, for the whole batch.
    pub layer: Convolution,
    /// `[kernel, inputs, outputs]`
    pub weight: &'a [f32],
    /// `[outputs]`
    pub bias: Option<&'a [f32]>,
    /// What follows it.
    pub norm: BatchNorm<'a>,
}

impl FrozenBlock<'_> {
    /// The shape of its output, after pooling.
    pub fn output(&self) -> Sequences {
        let output = self.layer.output();
        Sequences {
            length: output.length / self.norm.pool,
            ..output
        }
    }
}

/// Applies `dropout` and then each of `blocks`, with the very results of doing so a layer at a time.
/// `input` is repeated as often as it takes to fill the batch.
pub fn forward_blocks(input: &[f32], dropout: Dropout, blocks: &[FrozenBlock]) -> Vec<f32> {
    let size = |shape: Sequences| shape.length * shape.channels;
    let (shape, last) = (blocks[0].layer.input, blocks.len() - 1);
    let stored = count_rows("input", input, size(shape));
    assert!(shape.batch.is_multiple_of(stored), "part of a copy");
    assert!(
        blocks
            .windows(2)
            .all(|pair| pair[0].output() == pair[1].layer.input)
    );
    let prepared: Vec<Normalising> = blocks.iter().map(Normalising::new).collect();
    let length = size(blocks[last].output());
    let pieces = Pieces {
        segments: shape.batch,
        length,
        piece: length,
        parallel: blocks.iter().any(|block| block.layer.is_large()),
    };
    pieces.fill(|place, output| {
        let sequence = place.segment;
        let mut values = Scratch::new(size(shape));
        values.copy_from_slice(&input[sequence % stored * size(shape)..][..size(shape)]);
        dropout.apply_in_place(&mut values, sequence * size(shape));
        for block in &prepared[..last] {
            let mut next = Scratch::new(size(block.block.output()));
            block.write(&values, sequence, 0, &mut next);
            values = next;
        }
        prepared[last].write(&values, sequence, 0, output);
    })
}
