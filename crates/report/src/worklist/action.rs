//! A referral in a technician's words: what to do, and why.

use ferulic_answers::Referral;

use crate::table::Cell;
use crate::words::Input;

/// What to do with an isolate, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    SpotAgain,
    TestAnotherWay,
    /// Some of its drugs, or a taxon above its species.
    ReportInPart,
    Report,
}

impl Action {
    /// As the page lists them.
    pub const ALL: [Self; 4] = [
        Self::Report,
        Self::ReportInPart,
        Self::SpotAgain,
        Self::TestAnotherWay,
    ];

    /// For the first reason among an isolate's answers, given whether anything may be reported of it.
    pub(super) fn of(referral: Option<Referral>, has_a_part: bool) -> Self {
        match referral {
            None => Self::Report,
            Some(Referral::Unreadable | Referral::PoorQuality) => Self::SpotAgain,
            Some(_) if has_a_part => Self::ReportInPart,
            Some(_) => Self::TestAnotherWay,
        }
    }

    fn wording(self) -> [&'static str; 3] {
        match self {
            Self::SpotAgain => ["Spot again", "↻", "again"],
            Self::TestAnotherWay => ["Test another way", "?", "other"],
            Self::ReportInPart => ["Report in part", "◐", "part"],
            Self::Report => ["Report", "✓", "report"],
        }
    }

    pub fn name(self) -> &'static str {
        self.wording()[0]
    }

    /// Says all that its colour does.
    pub fn symbol(self) -> &'static str {
        self.wording()[1]
    }

    /// Its class in the style sheet.
    pub fn style(self) -> &'static str {
        self.wording()[2]
    }

    pub(super) fn cell(self) -> Cell {
        Cell {
            key: Some(f32::from(self as u8)),
            ..Cell::text(format!("{} {}", self.symbol(), self.name())).with_badge(self.style())
        }
    }
}

pub(super) fn reason(referral: Referral) -> &'static str {
    match referral {
        Referral::Unreadable => "Unreadable",
        Referral::NotApplicable => "Not applicable",
        Referral::PoorQuality => "Poor quality",
        Referral::Unfamiliar => "Unfamiliar",
        Referral::NoClassFits => "No class fits",
        Referral::MembersDisagree => "Members disagree",
        Referral::Ambiguous => "Ambiguous",
    }
}

pub(super) fn meaning(referral: Option<Referral>, input: Input) -> &'static str {
    let Some(referral) = referral else {
        return "Nothing was flagged, which does not show that the answer is right.";
    };
    match referral {
        Referral::Unreadable => input.choose(
            "The file is damaged or has no signal. A damaged one may only need exporting again.",
            "The row has no usable probabilities.",
        ),
        Referral::NotApplicable => input.choose(
            "Of a species that the model was not trained for.",
            "No probabilities were given, or it is of a species that the model is not for.",
        ),
        Referral::PoorQuality => {
            "The measurement fails a check of its quality, so it says nothing of the organism."
        }
        Referral::Unfamiliar => input.choose(
            "Far from the training spectra, so the prediction means little, however sure it looks. It may be an organism \
             that the model lacks, or a mixed culture. A few familiar spectra are flagged by chance.",
            "Unlike the rows that were used in calibration.",
        ),
        Referral::NoClassFits => "No class is likely enough to be named.",
        Referral::MembersDisagree => input.choose(
            "The ensemble's networks give different probabilities. That may mean too few training spectra like it, or \
             only a fragile fit.",
            "The ensemble's members give different probabilities.",
        ),
        Referral::Ambiguous => {
            "More than one class remains plausible. That is the model's ambiguity, not proof of biological ambiguity."
        }
    }
}
