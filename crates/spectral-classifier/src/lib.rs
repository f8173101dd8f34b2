//! Networks for spectra, the devices they run on, and the fitted [`Classifier`].
//!
//! A network is a deterministic prefix, a stochastic body and a linear head. MC dropout computes
//! the prefix once, and the Laplace approximation reads the head's input.

mod architecture;
mod classifier;
mod device;
mod error;
mod layers;
mod member;
mod networks;
mod ops;
mod optimiser;
mod pass;
mod seed;
mod transform;
mod weights;

pub use architecture::{Architecture, PerLayer};
pub use classifier::Classifier;
pub use device::{Device, DeviceChoice};
pub use error::{Error, Result};
pub use member::Member;
pub use networks::{CnnConfig, MlpConfig, ResnetConfig, TokenPooling, TransformerConfig};
pub use transform::TransformKind;

/// Shared with Ferulic's other crates. It exposes Burn's types, so it is no part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::networks::Network;
    pub use crate::ops::FEWEST_THINNED_ROWS;
    pub use crate::optimiser::{AdamW, Step, gradient_length};
    pub use crate::pass::{Pass, Tap, TapKind};
    pub use crate::seed::{Stream, derive_seed, generator};
    pub use crate::transform::{Pointwise, Transform, append_row, rows_of};
    pub use crate::weights::{Weights, read_matrix, read_values, upload};
}
