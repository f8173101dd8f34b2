//! What is reported of an isolate's resistance.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What to report for an isolate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// Only the resistant class fits.
    Resistant,
    /// Only the susceptible class fits.
    Susceptible,
    /// Both classes fit, or neither does: test the isolate another way.
    Refer,
    /// Only the intermediate class fits, where I is kept as a class.
    Intermediate,
}

impl Decision {
    /// The decision in lower case, as tables print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Resistant => "resistant",
            Self::Susceptible => "susceptible",
            Self::Refer => "refer",
            Self::Intermediate => "intermediate",
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
