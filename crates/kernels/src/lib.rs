//! The arithmetic of Ferulic's networks, forward and backward, on `f32` slices.
//!
//! Each routine picks AVX-512, AVX2, NEON or scalar code at run time, and spreads large jobs over
//! rayon's current pool. Results never depend on the number of threads, and a row's forward result
//! does not depend on the rows beside it.
//!
//! Matrices are row-major. Sequences are channels-last: `[batch, length, channels]`.
//!
//! # Panics
//!
//! Every routine checks its slices against the shape that it is given, and panics if they disagree.

mod adamw;
mod attention;
mod batch_norm;
mod convolution;
mod dropout;
mod layer_norm;
mod learning;
mod linear;
mod loss;
mod memory;
mod pointwise;
mod product;
mod residual;
mod roots;
mod simd;
mod strided;
#[cfg(test)]
mod tests;
mod thinned;

pub use adamw::{AdamW, RowPenalty, Update, sum_of_squares};
pub use attention::{Attended, Attention};
pub use batch_norm::{BatchNorm, BatchNormGradients, Sequences, channel_moments};
pub use convolution::{Convolution, FrozenBlock, forward_blocks};
pub use dropout::Dropout;
pub use layer_norm::{LayerNorm, LayerNormGradients};
pub use learning::{BlendedRows, LearningMatrix};
pub use linear::{Linear, column_sums};
pub use loss::CrossEntropy;
pub use pointwise::{gate, gate_gradients, gelu, gelu_gradient};
pub use residual::Residual;
pub use roots::unit_roots;
pub use thinned::{DenseLayer, DenseRole, thinned_pass};
