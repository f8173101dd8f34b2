//! Members in memory whose rows and columns have names, such as data frames.

use ndarray::ArrayView2;

use crate::member::{Member, Values};
use crate::{Ensemble, Error, Kind, MemberOptions, Options, Result};

/// One member's table, to be aligned with the others by its ids and labels.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NamedMember<'a> {
    /// What results call it.
    pub name: String,
    /// The id of each row. Members without ids are matched by row.
    pub ids: Option<Vec<String>>,
    /// The class of each column.
    pub classes: Vec<String>,
    /// `[ids, labels]`, with NaN for what is missing. For [`Kind::Labels`] it has one column, of
    /// positions in `classes`.
    pub values: ArrayView2<'a, f64>,
    /// What its numbers are. Unless this is stated, they must look like probabilities.
    pub kind: Option<Kind>,
    /// Labels and their new names.
    pub label_map: Vec<(String, String)>,
}

impl<'a> NamedMember<'a> {
    /// A table of probabilities.
    pub fn new(
        name: String,
        ids: Option<Vec<String>>,
        classes: Vec<String>,
        values: ArrayView2<'a, f64>,
    ) -> Self {
        Self {
            name,
            ids,
            classes,
            values,
            kind: None,
            label_map: Vec::new(),
        }
    }

    fn checked(self) -> Result<Member<'a>> {
        let (rows, labels) = (
            self.ids.as_ref().map_or(self.values.nrows(), Vec::len),
            self.classes.len(),
        );
        let votes = self.kind == Some(Kind::Labels);
        let is_vote = |&code: &f64| {
            code.is_nan() || code.fract() == 0.0 && (0.0..labels as f64).contains(&code)
        };
        let problem = if rows == 0 || labels < if votes { 1 } else { 2 } {
            "it needs a row for each sample, and a column for each label even if there are only two"
        } else if self.values.dim() != (rows, if votes { 1 } else { labels }) {
            "its ids and labels do not match its rows and columns"
        } else if votes && !self.values.iter().all(is_vote) {
            "a vote is for none of its labels"
        } else if (1..labels).any(|last| self.classes[..last].contains(&self.classes[last])) {
            "two of its columns have the same label; rename or drop one"
        } else {
            let options = MemberOptions {
                kind: self.kind,
                label_map: self.label_map,
                ..MemberOptions::default()
            };
            let values = Values::Held(self.values.into());
            return Ok(Member {
                ids: self.ids,
                ..Member::new(self.name, &options, self.classes, values)
            });
        };
        Err(Error::input(self.name, problem))
    }
}

impl<'a> Ensemble<'a> {
    /// Borrows tables in memory, and aligns their ids and labels by name.
    pub fn from_named(members: Vec<NamedMember<'a>>, options: &Options) -> Result<Self> {
        let members = members.into_iter().map(NamedMember::checked);
        Self::new(members.collect::<Result<_>>()?, options)
    }
}
