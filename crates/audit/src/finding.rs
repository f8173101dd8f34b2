//! What is found of single spectra, and its order.

use ferulic_labels::Omitted;
use ferulic_spectra::Dataset;
use serde::{Serialize, Serializer};

/// What is wrong with a spectrum. They stand in the order in which they are ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Finding {
    /// It is damaged, or has no signal.
    Unreadable,
    /// The same spectrum stands elsewhere with another label.
    ConflictingDuplicate,
    /// Spectra of other groups with its label are unlike it.
    WrongLabel,
    /// It fails a check of its quality.
    PoorQuality,
    /// It is no more like its replicates than other isolates are.
    ReplicatesDisagree,
    /// The same spectrum stands elsewhere.
    Duplicate,
    /// It looks like a replicate of a spectrum in another group.
    UndeclaredReplicate,
}

impl Finding {
    /// As tables and pages spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::ConflictingDuplicate => "conflicting duplicate",
            Self::WrongLabel => "likely wrong label",
            Self::PoorQuality => "poor quality",
            Self::ReplicatesDisagree => "replicates disagree",
            Self::Duplicate => "duplicate",
            Self::UndeclaredReplicate => "likely replicate",
        }
    }

    /// What to do about it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Unreadable => "export or measure it again",
            Self::ConflictingDuplicate => "find out which label is right",
            Self::WrongLabel => "check the label at its source, or test the isolate again",
            Self::PoorQuality => "spot it again, or leave it out",
            Self::ReplicatesDisagree => "check for a swapped or mixed spot",
            Self::Duplicate => "keep one copy",
            Self::UndeclaredReplicate => "if they are one isolate, give them one sample or group",
        }
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// All that was found of one spectrum.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The spectrum's id.
    pub id: String,
    /// The first that applies.
    pub finding: Option<Finding>,
    /// Its place among the spectra with a finding, from 1: by finding, and then by the evidence.
    pub rank: Option<usize>,
    /// The grounds for that finding, and for any other.
    pub detail: String,
    /// An earlier spectrum, of another group, that it looks like a replicate of. Where no groups are
    /// named, this is the wider guess that training keeps together.
    pub replicate_of: Option<String>,
}

/// One finding about one row of the data set.
pub(crate) struct Remark {
    pub row: usize,
    pub finding: Finding,
    /// Larger for stronger evidence. It is compared only within a finding.
    pub strength: f64,
    pub detail: String,
}

/// The data set's spectra and the `omitted` ones, in the order of the input.
pub(crate) fn rows(
    dataset: &Dataset,
    omitted: &[Omitted],
    mut remarks: Vec<Remark>,
    replicate_of: &[Option<usize>],
) -> Vec<Row> {
    let ids = dataset.ids();
    let plain = |(id, partner): (&String, &Option<usize>)| Row {
        id: id.clone(),
        replicate_of: partner.map(|row| ids[row].clone()),
        ..Row::default()
    };
    let mut rows: Vec<Row> = ids.iter().zip(replicate_of).map(plain).collect();
    let mut ranks = 1..;
    for one in omitted {
        let is_unreadable = !one.status.is_ok();
        rows.push(Row {
            id: one.id.clone(),
            finding: is_unreadable.then_some(Finding::Unreadable),
            rank: is_unreadable.then(|| ranks.next()).flatten(),
            detail: match is_unreadable {
                true => one.status.to_string(),
                false => "it has no label, so it was not examined".into(),
            },
            replicate_of: None,
        });
    }
    remarks.sort_by(|a, b| (a.finding.cmp(&b.finding)).then(b.strength.total_cmp(&a.strength)));
    for remark in remarks {
        let row = &mut rows[remark.row];
        match row.finding {
            None => (row.finding, row.rank) = (Some(remark.finding), ranks.next()),
            Some(_) => row.detail.push_str("; "),
        }
        row.detail.push_str(&remark.detail);
    }
    let places = (0..ids.len()).map(|row| (row, true));
    let places = places.chain(omitted.iter().map(|one| (one.place, false)));
    let mut placed: Vec<_> = places.zip(rows).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, row)| row).collect()
}
