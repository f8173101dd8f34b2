//! When an answer should go to a person, or to another test.

use ferulic_statistics::Decision;

/// Without sets or decisions, a lower probability than this is doubtful.
const SURE: f64 = 0.9;

/// The best evidence that an answer has, apart from novelty.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Evidence {
    Decision(Decision),
    SetSize(usize),
    Probability(f64),
}

impl Evidence {
    pub fn new(decision: Option<Decision>, set_size: Option<usize>, probability: f64) -> Self {
        let best = decision.map(Self::Decision).or(set_size.map(Self::SetSize));
        best.unwrap_or(Self::Probability(probability))
    }

    pub fn is_doubtful(self) -> bool {
        match self {
            Self::Decision(decision) => decision == Decision::Refer,
            Self::SetSize(size) => size != 1,
            Self::Probability(probability) => probability < SURE,
        }
    }

    /// Completes "referred when".
    pub fn rule(self) -> &'static str {
        match self {
            Self::Decision(_) => "the error bounds allow no call",
            Self::SetSize(_) => "its set is not exactly one class",
            Self::Probability(_) => {
                "its probability is below 90% (a rule of thumb, with no guarantee)"
            }
        }
    }
}
