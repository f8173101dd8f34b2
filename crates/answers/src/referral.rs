//! Whether an answer may be reported and, if not, why. Nothing else decides that.

use ferulic_spectra::Status;
use serde::{Serialize, Serializer};

/// An answer with this probability is sure, by a rule of thumb.
pub(crate) const SURE: f64 = 0.9;
/// Members disagree from this between-model entropy, if it is also this share of the total.
const DISAGREEING_BITS: f64 = 0.1;
const DISAGREEING_SHARE: f64 = 0.1;

/// Why an answer may not be reported. The first reason that applies is the one given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Referral {
    /// The spectrum is damaged, or has no signal.
    Unreadable,
    /// It is of a species that the model is not for.
    NotApplicable,
    /// It fails a check of its quality.
    PoorQuality,
    /// It is far from the spectra that the model knows.
    Unfamiliar,
    /// No class is left.
    NoClassFits,
    /// More than one class is left, and an ensemble's members give different probabilities.
    MembersDisagree,
    /// More than one class is left.
    Ambiguous,
}

impl Referral {
    /// As tables print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::NotApplicable => "not applicable",
            Self::PoorQuality => "poor quality",
            Self::Unfamiliar => "unfamiliar",
            Self::NoClassFits => "no class fits",
            Self::MembersDisagree => "members disagree",
            Self::Ambiguous => "ambiguous",
        }
    }

    /// Whether the spectrum was scored, so that its decision is `refer` and not empty.
    pub fn is_doubt(self) -> bool {
        self > Self::NotApplicable
    }

    /// The reason of a spectrum that has this status, if it cannot be scored.
    pub fn of_status(status: &Status) -> Option<Self> {
        match status {
            Status::Ok => None,
            Status::NotApplicable => Some(Self::NotApplicable),
            _ => Some(Self::Unreadable),
        }
    }
}

impl Serialize for Referral {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What says how many classes are left: the first of these that a model has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// Its error bounds.
    Bounds,
    /// Its sets.
    Sets,
    /// A probability of at least 0.9, which guarantees nothing.
    RuleOfThumb,
}

/// All that the referral of a scored spectrum depends on.
pub(crate) struct Grounds {
    pub is_poor: bool,
    pub is_unfamiliar: bool,
    pub fitting_by_bounds: Option<usize>,
    pub set_size: Option<usize>,
    /// Of the predicted class.
    pub probability: f64,
    /// An ensemble's within-model and between-model entropy, in bits.
    pub entropies: Option<[f64; 2]>,
}

pub(crate) fn refer(grounds: &Grounds) -> Option<Referral> {
    let classes_left = grounds.fitting_by_bounds.or(grounds.set_size);
    let is_settled = classes_left.map_or(grounds.probability >= SURE, |left| left == 1);
    let members_disagree = grounds.entropies.is_some_and(|[within, between]| {
        between >= DISAGREEING_BITS.max(DISAGREEING_SHARE * (within + between))
    });
    if grounds.is_poor {
        Some(Referral::PoorQuality)
    } else if grounds.is_unfamiliar {
        Some(Referral::Unfamiliar)
    } else if is_settled {
        None
    } else if classes_left == Some(0) || grounds.set_size == Some(0) {
        Some(Referral::NoClassFits)
    } else if members_disagree {
        Some(Referral::MembersDisagree)
    } else {
        Some(Referral::Ambiguous)
    }
}
