//! Why a row is where it is in the list.

use ferulic_answers::Referral;

use crate::table::Cell;
use crate::words::Input;

/// A reason's name and its badge.
fn wording(referral: Option<Referral>) -> [&'static str; 2] {
    match referral {
        Some(Referral::Unreadable) => ["Unreadable", "bad"],
        Some(Referral::NotApplicable) => ["Not applicable", "plain"],
        Some(Referral::PoorQuality) => ["Poor quality", "bad"],
        Some(Referral::Unfamiliar) => ["Unfamiliar", "bad"],
        Some(Referral::NoClassFits) => ["No class fits", "doubt"],
        Some(Referral::MembersDisagree) => ["Members disagree", "doubt"],
        Some(Referral::Ambiguous) => ["Ambiguous", "doubt"],
        None => ["No flag", "good"],
    }
}

pub(super) fn meaning(referral: Option<Referral>, input: Input) -> &'static str {
    match (referral, input) {
        (Some(Referral::Unreadable), Input::Spectra) => {
            "The file is damaged or has no signal. Measure or export it again."
        }
        (Some(Referral::Unreadable), Input::Rows) => "The row has no usable probabilities.",
        (Some(Referral::NotApplicable), Input::Spectra) => {
            "Of a species that the model was not trained for."
        }
        (Some(Referral::NotApplicable), Input::Rows) => {
            "No probabilities were given, or it is of a species that the model is not for."
        }
        (Some(Referral::Unfamiliar), Input::Spectra) => {
            "Far from the training spectra, so the prediction means little, however sure it looks. A few familiar spectra are flagged by chance."
        }
        (Some(Referral::Unfamiliar), Input::Rows) => {
            "Unlike the rows that were used in calibration."
        }
        (Some(Referral::PoorQuality), _) => "It fails a check of its quality.",
        (Some(Referral::NoClassFits), _) => "No class is likely enough to be named.",
        (Some(Referral::MembersDisagree), Input::Spectra) => {
            "The ensemble's networks give different probabilities. That may mean too few training spectra like it, or only a fragile fit."
        }
        (Some(Referral::MembersDisagree), Input::Rows) => {
            "The ensemble's members give different probabilities."
        }
        (Some(Referral::Ambiguous), _) => {
            "More than one class remains plausible. That is the model's ambiguity, not proof of biological ambiguity."
        }
        (None, _) => "Nothing was flagged, which does not show that the answer is right.",
    }
}

/// Sorts as the list does: what needs a second look, then what may be reported, then the rest.
pub(super) type Reason = (u8, Option<Referral>);

pub(super) fn reason_of(referral: Option<Referral>) -> Reason {
    match referral {
        Some(Referral::NotApplicable) => (2, referral),
        None => (1, referral),
        Some(_) => (0, referral),
    }
}

pub(super) fn reason_cell((place, referral): Reason) -> Cell {
    let [name, badge] = wording(referral);
    Cell {
        key: Some(f32::from(10 * place + referral.map_or(0, |it| it as u8))),
        ..Cell::text(name).with_badge(badge)
    }
}
