//! The user's choices about labels.

use std::path::PathBuf;

use regex::Regex;

use super::{DateOrder, DriamsStage, Filter, Intermediate, LabelRules};
use crate::{Error, Result};

/// Where labels come from, what they mean, and which rows to use.
///
/// Columns are named as in the header, in any letter case, or by number from 1 where there is none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LabelOptions {
    /// The column of labels; by default `antibiotic`, or the one that a model was trained on.
    pub label: Option<String>,
    /// A CSV, TSV or `.xlsx` sheet. Without one, the columns are those of the table of spectra.
    pub sheet: Option<PathBuf>,
    /// The column of ids; by default `id`, else `code`, else a sheet's first.
    pub id: Option<String>,
    /// A regular expression that picks the sheet's id out of a spectrum's: its first group, or all of it.
    pub id_pattern: Option<String>,
    /// The column that says which spectra are replicates of one isolate.
    pub sample: Option<String>,
    /// The column, such as a patient or a strain, whose rows a split never divides.
    pub group: Option<String>,
    /// Pairs of a label and its replacement. An empty replacement leaves those rows out.
    pub map: Vec<(String, String)>,
    /// What `I` means among `S` and `R`.
    pub intermediate: Option<Intermediate>,
    /// Conditions that a row must all meet.
    pub filters: Vec<Filter>,
    /// How to read dates such as `01/02/2024`, where the column does not show it.
    pub date_order: Option<DateOrder>,
    /// The species to keep; all if empty.
    pub species: Vec<String>,
    /// The column of species; by default `species`.
    pub species_column: Option<String>,
    /// The antibiotic, whose column holds the labels.
    pub antibiotic: Option<String>,
    /// The years of a DRIAMS site to read; all if empty.
    pub years: Vec<u16>,
    /// Which of a DRIAMS site's folders to read; by default the quickest that suits the recipe.
    pub driams_stage: Option<DriamsStage>,
    /// Further columns to keep, such as folds or dates, for [`Dataset::column`](crate::Dataset::column).
    pub extra_columns: Vec<String>,
}

impl LabelOptions {
    /// Refuses options that are wrong whatever the files hold.
    pub fn validate(&self) -> Result<()> {
        self.pattern()?;
        LabelRules::default().overridden_by(self).map(drop)
    }

    pub(super) fn pattern(&self) -> Result<Option<Regex>> {
        let pattern = self.id_pattern.as_deref().map(Regex::new).transpose();
        pattern.map_err(|cause| {
            Error::Invalid(format!("--id-pattern is not a regular expression: {cause}"))
        })
    }

    /// Every column that these options name, but for the label and the species.
    pub(crate) fn other_columns(&self) -> impl Iterator<Item = &str> {
        let named = self
            .sample
            .iter()
            .chain(&self.group)
            .chain(&self.extra_columns);
        named
            .map(String::as_str)
            .chain(self.filters.iter().map(Filter::column))
    }
}
