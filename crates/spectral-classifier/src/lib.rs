//! Networks for spectra, the devices they run on, and the fitted [`Classifier`].
//!
//! A network is a deterministic prefix, a stochastic body and a linear head. MC dropout computes
//! the prefix once, and the Laplace approximation reads the head's input.
//!
//! To predict, a [`Classifier`] is enough. To write an estimator or a trainer, take each [`Component`]'s
//! [`Network`], run it under a [`Pass`], and move numbers with [`upload`] and [`read_matrix`]. Those
//! expose Burn's tensors, and so change with Burn.

mod choice;
mod classifier;
mod component;
mod device;
mod error;
mod fused;
#[cfg(feature = "gpu")]
mod gpu;
mod layers;
mod member;
mod moments;
mod networks;
mod ops;
mod optimiser;
mod outputs;
mod pass;
mod seed;
mod transform;
mod trial;
mod weights;

pub use choice::DeviceChoice;
pub use classifier::Classifier;
pub use component::Component;
pub use device::{Adapter, Device};
pub use error::{Error, Result};
pub use fused::FusedMlp;
pub use member::Member;
pub use networks::{
    Architecture, CnnConfig, MlpConfig, Network, PerLayer, ResnetConfig, TokenPooling,
    TransformerConfig,
};
pub use ops::FEWEST_THINNED_ROWS;
pub use optimiser::{AdamW, Step, gradient_length};
pub use outputs::{distinct_networks, logits_of_members};
pub use pass::{Pass, Tap, TapKind};
pub use seed::{Stream, derive_seed, generator};
pub use transform::{Pointwise, Transform, TransformKind, append_row, rows_of};
pub use trial::{Activity, Trial, Work};
pub use weights::{Weights, read_matrix, read_values, upload};
