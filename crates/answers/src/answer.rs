//! All that is known of one spectrum or sample.

use ferulic_statistics::Decision;

use crate::commitment::Trace;
use crate::referral::Referral;
use crate::subject::Subject;
use crate::taxonomy::Taxon;

/// What a model makes of a spectrum that it could score.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Estimate {
    /// The predicted class.
    pub prediction: usize,
    /// The probability of each class.
    pub probabilities: Vec<f64>,
    /// From 0 to 1, by the method that was asked for.
    pub uncertainty: f64,
    /// The part due to doubt about the model, if the method has one.
    pub epistemic: Option<f64>,
    /// The part that remains within each plausible model.
    pub aleatoric: Option<f64>,
    /// The classes that cannot be ruled out, in rising order, if the method shows a set.
    pub set: Option<Vec<usize>>,
    /// What the error bounds alone would call.
    pub call: Option<Decision>,
    /// Small for a spectrum that is far from the training data.
    pub novelty_p: Option<f64>,
    /// The lowest taxon that may be named, if the model has ranks.
    pub taxon: Option<Taxon>,
    /// What lay behind the ruling, if the answer is for a journal.
    pub trace: Option<Box<Trace>>,
}

/// The answer for one spectrum or pooled sample, and for one target.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// What it is about.
    pub subject: Subject,
    /// The place of its target among the model's.
    pub target: usize,
    /// `None` unless the subject's status is `Ok`.
    pub estimate: Option<Estimate>,
    /// Why it may not be reported; `None` if it may.
    pub referral: Option<Referral>,
}

impl Answer {
    /// The answer for a subject whose status is not `Ok`.
    pub fn unscored(subject: Subject, target: usize) -> Self {
        Self {
            referral: Referral::of_status(&subject.status),
            subject,
            target,
            estimate: None,
        }
    }

    /// Whether it was scored, and is too doubtful to report.
    pub fn is_referred(&self) -> bool {
        self.referral.is_some_and(Referral::is_doubt)
    }

    /// `Refer` for every doubtful answer, and otherwise the call of the error bounds, if any.
    pub fn decision(&self) -> Option<Decision> {
        match self.is_referred() {
            true => Some(Decision::Refer),
            false => self.estimate.as_ref()?.call,
        }
    }
}
