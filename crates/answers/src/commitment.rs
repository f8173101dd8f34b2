//! Promises one by one, so that each can be watched, and moved when it is missed too often.

use ferulic_statistics::{Decision, share_interval};

use crate::referral::Referral;

/// Which answers a promise is about, and what it takes to miss it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope {
    /// The place of the target; `None` for all of a spectrum's tested targets at once.
    pub target: Option<usize>,
    /// The named species, for a drug that is calibrated for each.
    pub species: Option<usize>,
    /// Whether a miss is a wrong call, and not a set that lacks the truth.
    pub is_bound: bool,
    /// The true class, if the promise is for one.
    pub class: Option<usize>,
}

/// One promise, with what its calibration can vouch for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Commitment {
    /// What it is about.
    pub scope: Scope,
    /// The share of misses that it allows.
    pub rate: f64,
    /// The calibration groups behind its threshold.
    pub groups: usize,
    /// That threshold's place among their scores, from the highest. 0 if nothing is ever ruled out.
    pub place: usize,
}

impl Commitment {
    /// The share of misses that this very calibration stays below, but for a chance of `risk`, while
    /// nothing drifts. That share follows Beta(place, groups + 1 − place) (Vovk 2012).
    pub fn highest_rate(&self, risk: f64) -> f64 {
        // The same quantile is the upper end of the exact interval for one miss fewer.
        let misses = Vec::from_iter((1..=self.groups).map(|place| place < self.place));
        let interval = share_interval(&misses, &Vec::from_iter(0..self.groups), 1.0 - 2.0 * risk);
        let quantile = interval.filter(|_| self.place > 0).map(|[_, high]| high);
        quantile.map_or(self.rate, |quantile| quantile.max(self.rate))
    }
}

/// How confirmed results move one promise's threshold.
#[derive(Debug, Clone, PartialEq)]
pub struct Adjustment {
    /// The share of misses to work at, as a multiple of the promised one. At 0 nothing is ruled out.
    pub factor: f64,
    /// The score of the true class in each of the latest confirmed answers, with its share of its group.
    pub recent: Vec<(f64, f64)>,
    /// The calibration fills those up to so many groups.
    pub window: usize,
    /// Whether a class that the calibration alone keeps must stay.
    pub only_widens: bool,
}

/// What lay behind a ruling: enough to adapt by it once its truth is known.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trace {
    /// The species whose calibration ruled, if there is one for each.
    pub species: Option<usize>,
    /// The set, whether or not the method shows one.
    pub set: Vec<usize>,
    /// Each class's score for the set. Cross-calibrated, the mean over the fold models.
    pub set_scores: Vec<f64>,
    /// The same for the error bounds; empty without them.
    pub bound_scores: Vec<f64>,
    /// If the rule was adapted, what the calibration alone would have ruled.
    pub unadapted: Option<Unadapted>,
}

/// What a calibration alone would have ruled.
#[derive(Debug, Clone, PartialEq)]
pub struct Unadapted {
    /// The classes that it could not rule out.
    pub set: Vec<usize>,
    /// What its bounds would have called.
    pub call: Option<Decision>,
    /// Why it would have referred.
    pub referral: Option<Referral>,
}
