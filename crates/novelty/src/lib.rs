//! How far a spectrum lies from the training data, whatever the classifier.
//!
//! Each class is summarised by its mean shape, from which no spectrum can be read back. A spectrum's
//! distance is how far the nearest class falls short of explaining it as well as that class
//! explains new spectra of its own. Held-out training spectra turn the distance into a p-value.
//!
//! ```
//! use ferulic_novelty::Novelty;
//! use ndarray::Array2;
//!
//! // Simulated: each kind of spectrum has a peak in every seventh bin, from a bin of its own.
//! let intensity = |kind: usize, row: usize, bin: usize| match bin % 7 == kind {
//!     true => 1.0 + (row * bin % 11) as f32,
//!     false => 0.0,
//! };
//! let features = Array2::from_shape_fn((40, 70), |(row, bin)| intensity(row % 2, row, bin));
//! let rows: Vec<usize> = (0..40).collect();
//! let labels: Vec<usize> = rows.iter().map(|row| row % 2).collect();
//! let novelty = Novelty::fit(features.view(), &rows, &labels, &rows, 0)?.expect("40 groups");
//!
//! let unseen = Array2::from_shape_fn((1, 70), |(row, bin)| intensity(5, row, bin));
//! let distance = novelty.distances(unseen.view())[0];
//! assert!(novelty.scale().p_value(distance) < 0.05);
//! # Ok::<(), ferulic_novelty::Error>(())
//! ```

mod arrays;
mod budget;
mod error;
mod fitting;
mod novelty;
mod prototype;
mod reference;
mod sampling;
mod shape;
mod sums;

pub use arrays::NamedArrays;
pub use error::{Error, Result};
pub use novelty::Novelty;
