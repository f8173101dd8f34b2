//! All that is known of one spectrum or sample.

use ferulic_spectra::{Row, Status};
use ferulic_statistics::Decision;

use crate::referral::Referral;
use crate::taxonomy::Taxon;

/// What is known of a spectrum before it is scored.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Subject {
    /// The spectrum's id; the sample's name once replicates are pooled.
    pub id: String,
    /// The isolate, where a sheet or the instrument names it.
    pub sample: Option<String>,
    /// The plate spot, such as `D5`; when pooled, that of each replicate.
    pub positions: Vec<String>,
    /// The species, where a sheet names it.
    pub species: Option<String>,
    /// Whether it can be scored and, if not, why.
    pub status: Status,
    /// What a reader should know of it.
    pub notes: Vec<String>,
    /// How many spectra it stands for.
    pub spectra: usize,
}

impl Subject {
    /// A usable spectrum, of which only the id is known.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            sample: None,
            positions: Vec::new(),
            species: None,
            status: Status::Ok,
            notes: Vec::new(),
            spectra: 1,
        }
    }

    /// A row as it was read.
    pub fn of_row(row: &Row, species: Option<String>) -> Self {
        let damage = match &row.status {
            Status::Damaged(reason) => Some(reason.clone()),
            _ => None,
        };
        Self {
            id: row.identity.id.clone(),
            sample: row.identity.sample.clone(),
            positions: row.identity.position.iter().cloned().collect(),
            species,
            status: row.status.clone(),
            notes: damage
                .into_iter()
                .chain(row.warnings.iter().map(ToString::to_string))
                .collect(),
            spectra: 1,
        }
    }

    /// Its sample; by default its id.
    pub fn sample_or_id(&self) -> &str {
        self.sample.as_deref().unwrap_or(&self.id)
    }

    /// Makes this stand for its whole sample, which also has these `others`.
    pub fn pool<'a>(&mut self, others: impl IntoIterator<Item = &'a Self>) {
        self.id = self.sample_or_id().to_owned();
        for other in others {
            self.spectra += other.spectra;
            for (own, theirs) in [
                (&mut self.positions, &other.positions),
                (&mut self.notes, &other.notes),
            ] {
                let new: Vec<_> = theirs
                    .iter()
                    .filter(|text| !own.contains(text))
                    .cloned()
                    .collect();
                own.extend(new);
            }
        }
    }
}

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
