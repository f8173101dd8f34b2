//! Tells a bad spot from a good one: few peaks, noise, a cut range, or shifted masses.
//!
//! Everything is measured on a recipe's bins. So a raw file, its saved features and a DRIAMS binned
//! file get the same figures, and reading pays nothing for them.
//!
//! A model keeps a [`Standard`]: each class's reference peaks, and [`Limits`] from its training
//! spectra. A [`Checker`] holds new spectra to it. Where there is no model, [`Peers`] holds spectra
//! to one another. docs/quality.md has the methods.
//!
//! ```
//! use ferulic_quality::{Checker, Examples, Standard};
//! use ferulic_spectra::{Dataset, Recipe, Simulator};
//!
//! let mut simulator = Simulator::default();
//! (simulator.classes, simulator.samples_per_class, simulator.replicates) = (1, 8, 1);
//! let made = simulator.simulate(0);
//! let data = Dataset::from_spectra(&made.spectra, made.ids, made.labels, &Recipe::resolve("driams")?)?;
//! let rows = Vec::from_iter(0..8);
//! let examples = Examples {
//!     dataset: &data,
//!     rows: &rows,
//!     labels: &[vec![Some(0); 8]],
//!     classes: &[1],
//!     groups: &rows,
//! };
//! let standard = Standard::fit(data.space(), &examples, None).expect("the features have m/z");
//! let checker = Checker::new(data.space(), &standard).expect("they come from a recipe");
//!
//! let mut features = data.features().to_owned();
//! features.slice_mut(ndarray::s![0, 2000..]).fill(0.0);
//! let checked = checker.check(features.view());
//! assert!(checked[0].cause().is_some_and(|cause| cause.contains("33% of the mass range")));
//! assert_eq!(checked[1].cause(), None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod fault;
mod fence;
mod limits;
mod matching;
mod peaks;
mod peers;
mod plates;
mod reference;
mod replicates;
mod standard;

pub use checker::{Checked, Checker};
pub use fault::Fault;
pub use limits::Limits;
pub use peers::{Inspected, Peers, faults_among, inspect};
pub use plates::{PlateShift, Plates};
pub use replicates::{pool, replicates};
pub use standard::{Examples, InvalidStandard, Standard};
