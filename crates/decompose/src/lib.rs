//! Splits the uncertainty of anyone's ensemble into disagreement and ambiguity.
//!
//! For each sample, `total` is the entropy of the members' mean probabilities, `within` is the
//! mean of their entropies, and `between` is the difference. `within` is within-model predictive
//! ambiguity, not proof of biological ambiguity. A low `between` does not show that an answer is
//! right, since members can share a flaw, and a high one may only mean a fragile fit.
//!
//! [`Ensemble::open`] reads and aligns files; [`Ensemble::from_array`] takes an array in memory.
//! [`ScoreTable`] reads one model's scores by the same rules, for other uses.
//!
//! ```
//! use ferulic_decompose::{Ensemble, MemberOptions, Options};
//!
//! // Two members, one sample: each is certain, of a different label.
//! let members = ndarray::array![[[1.0, 0.0]], [[0.0, 1.0]]];
//! let ensemble = Ensemble::from_array(members.view(), &MemberOptions::default(), &Options::default())?;
//! let (rows, _summary) = ensemble.decompose()?;
//! let scores = rows[0].as_ref().expect("the sample is usable");
//! assert_eq!((scores.total, scores.within, scores.between), (1.0, 0.0, 1.0));
//! # Ok::<(), ferulic_decompose::Error>(())
//! ```

mod classes;
mod ensemble;
mod error;
mod ids;
mod kind;
mod member;
mod named;
mod options;
mod plausibility;
mod read;
mod samples;
mod scan;
mod scores;
mod summary;
mod tally;
mod write;

pub use classes::read_label_map;
pub use ensemble::Ensemble;
pub use error::{Error, Result};
pub use kind::{Fault, Kind};
pub use named::NamedMember;
pub use options::{MemberFile, MemberOptions, Options, Provenance, Resampled, Units};
pub use read::ScoreTable;
pub use scores::{Row, Scores, Unusable};
pub use summary::{Disputed, GroupSummary, MemberSummary, NearDuplicates, Summary};
