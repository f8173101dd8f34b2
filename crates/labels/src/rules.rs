//! What a model remembers about its labels.

use std::collections::{BTreeSet, HashMap};

use ferulic_spectra::{Error, Result};
use ferulic_tables::{same_name, without_zero_fraction};
use serde::{Deserialize, Serialize};

use crate::options::{Intermediate, LabelOptions};
use crate::spelling::{Phenotype, is_missing_label, same_label};

const SPECIES_COLUMN: &str = "species";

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
            let problem = "the option `label` and the option `antibiotic` both name the column of labels; give one";
            return Err(Error::Options(problem.into()));
        }
        let is_kept = |(from, _): &&(String, String)| {
            options.map.iter().all(|(new, _)| !same_label(new, from))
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
        options.pattern()?;
        let checked = rules.validate().map(|()| rules);
        checked.map_err(|cause| Error::Options(cause.to_string()))
    }

    /// The column of species, if any are selected.
    pub(crate) fn selected_species_column(&self) -> Option<&str> {
        let column = self.species_column.as_deref().unwrap_or(SPECIES_COLUMN);
        (!self.species.is_empty()).then_some(column)
    }

    /// The place among `classes` of I, where it was kept as a class beside S and R.
    pub fn intermediate_class(&self, classes: &[String]) -> Option<usize> {
        let stands_for = |class: &String, phenotype| {
            let sources = self
                .map
                .iter()
                .filter(|(_, to)| to == class)
                .map(|(from, _)| from);
            sources
                .chain([class])
                .any(|label| Phenotype::of(label) == Some(phenotype))
        };
        let ends = [Phenotype::Susceptible, Phenotype::Resistant];
        let has_ends = ends
            .iter()
            .all(|&end| classes.iter().any(|class| stands_for(class, end)));
        let is_between = |class: &String| {
            stands_for(class, Phenotype::Intermediate)
                && !ends.iter().any(|&end| stands_for(class, end))
        };
        classes.iter().position(is_between).filter(|_| has_ends)
    }

    /// Whether `species` is one of [those listed](Self::species), however it is typed.
    pub fn admits(&self, species: &str) -> bool {
        self.species.iter().any(|wanted| same_name(wanted, species))
    }

    /// The replacement for `label`. An exact spelling comes before any other.
    pub(crate) fn mapped(&self, label: &str) -> Option<&str> {
        let exact = self.map.iter().find(|(from, _)| from == label);
        let alike = || self.map.iter().find(|(from, _)| same_label(from, label));
        exact.or_else(alike).map(|(_, to)| to.as_str())
    }

    /// The class that a cell stands for, if any. `I` takes its new spelling from the other `cells`.
    pub(crate) fn class_of<'a>(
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
            _ => without_zero_fraction(cell),
        };
        Some(self.mapped(label).unwrap_or(label)).filter(|class| !class.is_empty())
    }
}
