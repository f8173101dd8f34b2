//! From anyone's probabilities to answers that may be reported, or must be referred.
//!
//! A [`Calibration`] holds held-out probabilities. With the [`Promises`] that a user asks for, it
//! gives a [`Referee`], which gives each row its set, its call and its [`Referral`]. A [`Jury`] has
//! one for each of a panel's targets. An [`Answer`] is all that is known of one spectrum or sample for
//! one target, and an [`Assessment`] joins answers with their labels. A [`Contrast`] compares several
//! classifiers' assessments. Tables, pages and Python only show these.
//!
//! ```
//! use ferulic_answers::{Calibration, Evidence, Promises, Referee, Referral};
//! use ndarray::{Array2, array};
//!
//! // Nineteen held-out spectra of class R, which got probabilities from 0.30 to 0.84.
//! let p = |row: usize| 0.3 + 0.03 * row as f64;
//! let held_out = Array2::from_shape_fn((19, 2), |(row, class)| [p(row), 1.0 - p(row)][class]);
//! let calibration = Calibration::new(vec!["R".into(), "S".into()], held_out, vec![0; 19], 0)?;
//! let referee = Referee::new(Some(&calibration), &Promises::default(), 0.05)?;
//!
//! let new = array![[0.9, 0.1], [0.6, 0.4]];
//! let rulings = referee.rule(&Evidence::new(new.view(), &[0, 0]));
//! assert_eq!((rulings[0].referral, rulings[1].referral), (None, Some(Referral::Ambiguous)));
//! # Ok::<(), ferulic_answers::Error>(())
//! ```

mod answer;
mod assessment;
mod bounds;
mod calibration;
mod commitment;
mod contrast;
mod error;
mod figures;
mod guarantee;
mod jury;
mod panel;
mod referee;
mod referral;
mod samples;
mod score;
mod sets;
mod skill;
mod stratum;
mod subject;
mod summary;
mod taxonomy;
mod verdict;

pub use answer::{Answer, Estimate};
pub use assessment::{Assessment, Breakdown, Metrics, Tested};
pub use bounds::{DecisionRule, DecisionSettings, Shortage};
pub use calibration::Calibration;
pub use commitment::{Adjustment, Commitment, Scope, Trace, Unadapted};
pub use contrast::{Conclusion, Contrast, ContrastedTable, Difference, Outcome};
pub use error::{Error, Result};
pub use ferulic_spectra::Status;
pub use ferulic_statistics::Decision;
pub use figures::Figures;
pub use guarantee::Guarantee;
pub use jury::{GivenSpecies, Jury, Layout};
pub use panel::{PanelBreakdown, PanelMetrics};
pub use referee::{Evidence, Promises, Referee, Ruling};
pub use referral::{Basis, Referral};
pub use samples::{Samples, codes};
pub use score::{ConformalSettings, Score};
pub use sets::SetRule;
pub use skill::Skill;
pub use subject::Subject;
pub use summary::{BatchSummary, DriftVerdict, Warning};
pub use taxonomy::{Taxon, Taxonomy};
pub use verdict::{PromiseCheck, Verdict};
