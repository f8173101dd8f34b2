//! What a model remembers about its labels.

use std::collections::{BTreeSet, HashMap};

use ferulic_spectra::{Error, Result};
use ferulic_tables::{same_name, without_zero_fraction};
use serde::{Deserialize, Serialize};

use crate::breakpoints::Breakpoints;
use crate::options::{Intermediate, LabelOptions};
use crate::spelling::{Phenotype, is_missing_label, same_label};

const SPECIES_COLUMN: &str = "species";

/// How a sheet's cells became a model's classes. Later sheets are read by the same rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct LabelRules {
    /// The column of labels, if they came from one: a single target's, or a long sheet's results.
    pub label: Option<String>,
    /// Pairs of a label and its replacement. An empty replacement leaves those rows out.
    pub map: Vec<(String, String)>,
    /// What `I` means among `S` and `R`.
    pub intermediate: Option<Intermediate>,
    /// The species that the model is for; any if empty.
    pub species: Vec<String>,
    /// The column of species; by default `by_species`, else `species`.
    pub species_column: Option<String>,
    /// The names of a panel's targets, in order; none for a single target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// The column that named each test, if the sheet was long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_column: Option<String>,
    /// What turns MICs and zone diameters into S, I and R.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breakpoints: Option<Breakpoints>,
    /// The column of species, where that is the first target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_species: Option<String>,
    /// The columns of the ranks above the first target's classes, finest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<String>,
    /// How a table of someone else's probabilities was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scores: Option<ScoreRules>,
}

/// What a table of probabilities did not say for itself, so that later ones need no options.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ScoreRules {
    /// The heading of its only column of scores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The classes that the user named, in that order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// What the headings of its classes' columns started with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// `logits` or `one-vs-rest`, unless its scores were probabilities.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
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
        for (names, what) in [(&self.targets, "target"), (&self.ranks, "rank")] {
            let mut seen = BTreeSet::from([""]);
            if let Some(name) = names.iter().find(|name| !seen.insert(name.trim())) {
                let problem = format!("the {what} {name:?} is empty or is named twice");
                return Err(Error::Invalid(problem));
            }
        }
        (self.breakpoints.iter()).try_for_each(Breakpoints::validate)
    }

    /// Whether the answers name their target, as they do even in a panel of one.
    pub fn is_panel(&self) -> bool {
        !self.targets.is_empty() || self.target_column.is_some() || self.by_species.is_some()
    }

    /// A panel's targets other than the species.
    pub fn tests(&self) -> &[String] {
        let first = usize::from(self.by_species.is_some());
        self.targets.get(first..).unwrap_or_default()
    }

    /// These rules, with whatever `options` say of the meaning of labels and of species.
    pub fn overridden_by(&self, options: &LabelOptions) -> Result<Self> {
        let is_kept = |(from, _): &&(String, String)| {
            options.map.iter().all(|(new, _)| !same_label(new, from))
        };
        let species = if options.species.is_empty() {
            &self.species
        } else {
            &options.species
        };
        let rules = Self {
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
            ..self.clone()
        };
        options.pattern()?;
        let checked = rules.validate().map(|()| rules);
        checked.map_err(|cause| Error::Options(cause.to_string()))
    }

    /// Where a sheet has the species.
    pub(crate) fn species_heading(&self) -> &str {
        let named = self.species_column.as_ref().or(self.by_species.as_ref());
        named.map_or(SPECIES_COLUMN, String::as_str)
    }

    /// The column of species, if an answer depends on the species.
    pub(crate) fn species_in_use(&self) -> Option<&str> {
        (!self.species.is_empty() || self.by_species.is_some()).then(|| self.species_heading())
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

    /// The species that a cell gives a spectrum that is to be scored. Where the species is a target,
    /// that is its class, unless the selection needs the cell as it is.
    pub(crate) fn species_of<'a>(&'a self, cell: &'a str) -> Option<&'a str> {
        match self.mapped(cell) {
            _ if self.by_species.is_none() || !self.species.is_empty() => Some(cell),
            Some("") => Some(cell),
            Some(class) => Some(class),
            None => Some(cell).filter(|cell| !is_missing_label(cell)),
        }
    }

    /// The class that a column of probabilities for `label` is of, in a target known to have
    /// `classes`. A label whose rows are left out still has its probability, and so stays a class.
    pub fn class_named<'a>(&'a self, label: &'a str, classes: &[String]) -> &'a str {
        match self.mapped(label).is_none() && classes.iter().any(|it| same_label(it, label)) {
            true => label,
            false => self.class_of(label, &BTreeSet::new()).unwrap_or(label),
        }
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
