//! What a model remembers about its labels.

use std::collections::{BTreeSet, HashMap};

use ferulic_tables::same_name;
use serde::{Deserialize, Serialize};

use super::LabelOptions;
use super::spelling::{Phenotype, is_missing_label, plain_number};
use crate::{Error, Result};

const SPECIES_COLUMN: &str = "species";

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

/// How a sheet's cells became a model's classes. Later sheets are read by the same rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LabelRules {
    /// The column of labels, if they came from one.
    pub label: Option<String>,
    /// Pairs of a label and its replacement. An empty replacement leaves those rows out.
    pub map: Vec<(String, String)>,
    /// What `I` means among `S` and `R`.
    pub intermediate: Option<Intermediate>,
    /// The species that the model is for; any if empty.
    pub species: Vec<String>,
    /// The column of species; by default `species`.
    pub species_column: Option<String>,
}

impl LabelRules {
    /// Checks rules that were read from a file.
    pub fn validate(&self) -> Result<()> {
        let mut seen = HashMap::new();
        for (from, to) in &self.map {
            if let Some(other) = seen.insert(from, to).filter(|&other| other != to) {
                let problem =
                    format!("the label {from:?} is mapped to both {other:?} and {to:?}; keep one");
                return Err(Error::Invalid(problem));
            }
        }
        if self.species.iter().any(|name| name.trim().is_empty()) {
            return Err(Error::Invalid("the name of a species is empty".into()));
        }
        Ok(())
    }

    /// These rules, with whatever `options` say in their place.
    pub(crate) fn overridden_by(&self, options: &LabelOptions) -> Result<Self> {
        if let (Some(label), Some(antibiotic)) = (&options.label, &options.antibiotic)
            && !same_name(label, antibiotic)
        {
            let problem = "--label and --antibiotic both name the column of labels; give one";
            return Err(Error::Invalid(problem.into()));
        }
        let is_kept = |(from, _): &&(String, String)| {
            options.map.iter().all(|(new, _)| !same_name(new, from))
        };
        let species = if options.species.is_empty() {
            &self.species
        } else {
            &options.species
        };
        let label = [&options.label, &options.antibiotic, &self.label];
        let rules = Self {
            label: label.into_iter().flatten().next().cloned(),
            map: options
                .map
                .iter()
                .chain(self.map.iter().filter(is_kept))
                .cloned()
                .collect(),
            intermediate: options.intermediate.or(self.intermediate),
            species: species.clone(),
            species_column: options
                .species_column
                .clone()
                .or(self.species_column.clone()),
        };
        rules.validate().map(|()| rules)
    }

    /// The column of species, if any are selected.
    pub(crate) fn selected_species_column(&self) -> Option<&str> {
        let column = self.species_column.as_deref().unwrap_or(SPECIES_COLUMN);
        (!self.species.is_empty()).then_some(column)
    }

    pub(crate) fn admits(&self, species: &str) -> bool {
        self.species.iter().any(|wanted| same_name(wanted, species))
    }

    /// The replacement for `label`. An exact spelling comes before one in another letter case.
    pub(super) fn mapped(&self, label: &str) -> Option<&str> {
        let exact = self.map.iter().find(|(from, _)| from == label);
        let alike = || {
            self.map
                .iter()
                .find(|(from, _)| same_name(plain_number(from), plain_number(label)))
        };
        exact.or_else(alike).map(|(_, to)| to.as_str())
    }

    /// The class that a cell stands for, if any. `I` takes its new spelling from the other `cells`.
    pub(super) fn class_of<'a>(
        &'a self,
        cell: &'a str,
        cells: &BTreeSet<&'a str>,
    ) -> Option<&'a str> {
        let spelled = |phenotype, usual| {
            cells
                .iter()
                .copied()
                .find(|other| Phenotype::of(other) == Some(phenotype))
                .unwrap_or(usual)
        };
        let label = match (self.mapped(cell), Phenotype::of(cell), self.intermediate) {
            (Some(_), ..) => cell,
            (None, Some(Phenotype::Intermediate), Some(meaning)) => match meaning {
                Intermediate::Resistant => spelled(Phenotype::Resistant, "R"),
                Intermediate::Susceptible => spelled(Phenotype::Susceptible, "S"),
                Intermediate::Drop => return None,
                Intermediate::Keep => cell,
            },
            _ if is_missing_label(cell) => return None,
            _ => plain_number(cell),
        };
        Some(self.mapped(label).unwrap_or(label)).filter(|class| !class.is_empty())
    }
}
