//! The user's choices about labels.

use std::path::PathBuf;

use ferulic_spectra::{Error, Result};
use ferulic_tables::DateOrder;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::filter::Filter;

/// What the label `I` (intermediate, or susceptible at increased exposure) means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Intermediate {
    /// It counts as `R`.
    Resistant,
    /// It counts as `S`.
    Susceptible,
    /// Its rows are left out.
    Drop,
    /// It is a class of its own.
    Keep,
}

/// One of the forms in which DRIAMS holds each spectrum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriamsStage {
    /// `raw`: as measured, for any recipe.
    Raw,
    /// `preprocessed`: treated by the `driams` recipe, but not yet binned.
    Preprocessed,
    /// `binned_6000`: the features of the `driams` recipe.
    Binned,
}

/// Where labels come from, what they mean, and which rows to use.
///
/// Columns are named as in the header, in any letter case, or by number from 1 where there is none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LabelOptions {
    /// The columns of labels; by default those that a model was trained on. Several make a panel.
    /// With `target_column`, the one column of results.
    pub labels: Vec<String>,
    /// Whether to take every column of S, I and R, and every one that the breakpoints are for.
    pub panel: bool,
    /// In a long sheet, which has one row a test, the column that names the test.
    pub target_column: Option<String>,
    /// A table of [breakpoints](crate::Breakpoints), by which MICs and zone diameters become S, I and R.
    pub breakpoints: Option<PathBuf>,
    /// The column of species, where the species is to be a panel's first target.
    pub by_species: Option<String>,
    /// The columns of the ranks above the first target's classes, finest first.
    pub ranks: Vec<String>,
    /// A sheet: delimited text or a workbook. Without one, the columns are those of the table of spectra.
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
    /// The column of species; by default `by_species`, else `species`.
    pub species_column: Option<String>,
    /// Antibiotics: further columns of labels or, with `target_column`, the only tests to read.
    pub antibiotics: Vec<String>,
    /// The years of a DRIAMS site to read; all if empty.
    pub years: Vec<u16>,
    /// Which of a DRIAMS site's folders to read; by default the quickest that suits the recipe.
    pub driams_stage: Option<DriamsStage>,
    /// Further columns to keep, such as folds or dates, for [`Dataset::column`](ferulic_spectra::Dataset::column).
    pub extra_columns: Vec<String>,
}

impl LabelOptions {
    pub(crate) fn pattern(&self) -> Result<Option<Regex>> {
        let pattern = self.id_pattern.as_deref().map(Regex::new).transpose();
        pattern.map_err(|cause| {
            Error::Options(format!(
                "the option `id_pattern` is not a regular expression: {cause}"
            ))
        })
    }

    /// The columns whose cells stay with each spectrum.
    pub(crate) fn kept_columns(&self) -> impl Iterator<Item = &str> {
        let named = self
            .sample
            .iter()
            .chain(&self.group)
            .chain(&self.extra_columns)
            .chain(&self.ranks);
        named.map(String::as_str)
    }
}

/// A warning that names those of `options` that were given, although they have no effect.
pub(crate) fn unused(options: &[(&str, bool)], reason: &str) -> Option<String> {
    let given = options.iter().filter(|(_, given)| *given);
    let names = Vec::from_iter(given.map(|(name, _)| format!("the option `{name}`")));
    (!names.is_empty()).then(|| format!("warning: unused, since {reason}: {}", names.join(", ")))
}
