//! What a sheet can say about spectra that are to be scored: their sample and their species.

use std::collections::HashMap;
use std::path::PathBuf;

use ferulic_spectra::{Batch, Error, FeatureSpace, ReadOptions, Reader, Result, Row, TableFacts};
use ferulic_tables::{is_missing, sameness_key};

use crate::join::Register;
use crate::options::LabelOptions;
use crate::repeats::Repeats;
use crate::rules::LabelRules;
use crate::samples::beside_a_column;
use crate::sources::Sources;
use crate::text_columns::{require_text_column, text_column};
use crate::wanted::Wanted;

/// Gives each row of a stream its sample, and finds its species.
///
/// [`open`](Self::open) the spectra, [`annotate`](Self::annotate) every batch in order, and
/// [`finish`](Self::finish).
#[derive(Default)]
pub struct Annotator {
    options: LabelOptions,
    rules: LabelRules,
    register: Option<Register>,
    is_prepared: bool,
    table: Option<TableFacts>,
    expected_rows: Option<u64>,
    /// Among a table's text cells.
    sample_column: Option<usize>,
    species_column: Option<usize>,
    /// The first spelling of each sample in a table's own column.
    spellings: HashMap<String, String>,
    repeats: Repeats,
    notes: Vec<String>,
}

impl Annotator {
    /// For a model trained under `rules`. Of `options`, those about the labels themselves have no
    /// effect, and [`finish`](Self::finish) names them.
    pub fn new(options: &LabelOptions, rules: &LabelRules) -> Result<Self> {
        if !options.filters.is_empty() {
            return Err(Error::Options("the option `where` selects labelled rows, but a prediction is made for every spectrum; leave it out".into()));
        }
        let (options, rules, notes) = without_labels(options, rules)?;
        Ok(Self {
            options,
            rules,
            notes: Vec::from_iter(notes),
            ..Self::default()
        })
    }

    /// The model's rules, with whatever the options say in their place.
    pub fn rules(&self) -> &LabelRules {
        &self.rules
    }

    /// Reads the sheet, and opens `paths` for a model with this `space`. They may be DRIAMS sites.
    pub fn open(
        &mut self,
        paths: &[PathBuf],
        space: &FeatureSpace,
        read: &ReadOptions,
    ) -> Result<Reader> {
        let mut wanted = Wanted::without_labels(&self.options, &self.rules);
        let mut sources = Sources::new(paths, read, &mut wanted, Some(space))?;
        // The table may still carry the label, which can be a number.
        let labels = self.rules.label.iter().chain(&self.rules.targets).cloned();
        (sources.read.text_columns).extend(labels.filter(|name| name.parse::<f64>().is_err()));
        let reader = Reader::open_for(&sources.paths, space, &sources.read)?;
        (self.table, self.expected_rows) = (reader.table().cloned(), reader.expected_rows());
        self.notes
            .extend(sources.unused(&wanted, self.table.is_some()));
        let species = self.rules.species_in_use();
        if let Some(register) = &mut sources.register {
            self.notes.append(&mut register.verdicts.notes);
        } else {
            for name in wanted.required() {
                require_text_column(&reader, name, &sources.paths[0])?;
            }
            let find =
                |name: Option<&str>| name.map_or(Ok(None), |name| text_column(&reader, name));
            self.sample_column = find(self.options.sample.as_deref())?;
            self.species_column = find(species)?;
        }
        self.register = sources.register;
        Ok(reader)
    }

    /// Sets each row's sample where one is known. Returns each row's species, where the rules
    /// select any or go by species, and it is known.
    pub fn annotate(&mut self, batch: &mut Batch) -> Result<Vec<Option<String>>> {
        if let Some(register) = self.register.as_mut().filter(|_| !self.is_prepared) {
            register.prepare(self.table.as_ref(), &batch.rows)?;
            if let Some(rows) = self.expected_rows {
                register.check_count(rows as usize)?;
            }
            self.is_prepared = true;
        }
        batch
            .rows
            .iter_mut()
            .map(|row| self.describe(row))
            .collect()
    }

    fn describe(&mut self, row: &mut Row) -> Result<Option<String>> {
        let found = match &mut self.register {
            Some(register) => register.join(row)?,
            None => None,
        };
        let own = row.identity.sample.clone();
        self.repeats.add(self.table.as_ref(), &mut row.identity);
        let cell = |column: Option<usize>| {
            Some(row.text.get(column?)?.as_str()).filter(|cell| !is_missing(cell))
        };
        let (mut named, mut species) = (cell(self.sample_column), cell(self.species_column));
        if let Some(sample) = named {
            let first = self.spellings.entry(sameness_key(sample));
            named = Some(first.or_insert_with(|| sample.to_owned()));
        }
        if let Some((register, at)) = self.register.as_ref().zip(found) {
            named = register.columns.cell(self.options.sample.as_deref(), at);
            species = register.columns.cell(self.rules.species_in_use(), at);
            row.identity.sample = own.or(register.id(at).map(str::to_owned));
        }
        let identity = &mut row.identity;
        if self.options.sample.is_some() {
            let own = || beside_a_column(identity.sample.as_ref().unwrap_or(&identity.id));
            identity.sample = Some(named.map_or_else(own, str::to_owned));
        }
        Ok(species
            .and_then(|cell| self.rules.species_of(cell))
            .map(str::to_owned))
    }

    /// Checks the join as a whole, and returns what the user should know of it and of the options.
    pub fn finish(mut self) -> Result<Vec<String>> {
        if let Some(register) = &self.register {
            self.notes.extend(register.finish()?);
        }
        self.notes.extend(self.repeats.notes());
        Ok(self.notes)
    }
}

/// The options and the rules that apply where no labels are read, and a warning of the other options.
pub(crate) fn without_labels(
    options: &LabelOptions,
    rules: &LabelRules,
) -> Result<(LabelOptions, LabelRules, Option<String>)> {
    // Where the species is a target, that option too says which column has it.
    let by_species = options
        .by_species
        .as_ref()
        .filter(|_| rules.by_species.is_some());
    let options = &LabelOptions {
        species_column: options.species_column.as_ref().or(by_species).cloned(),
        ..options.clone()
    };
    let rules = rules.overridden_by(options)?;
    let about_labels = [
        ("label", !options.labels.is_empty()),
        ("antibiotic", !options.antibiotics.is_empty()),
        ("panel", options.panel),
        ("target_column", options.target_column.is_some()),
        ("breakpoints", options.breakpoints.is_some()),
        ("ranks", !options.ranks.is_empty()),
        (
            "by_species",
            options.by_species.is_some() && by_species.is_none(),
        ),
        ("group", options.group.is_some()),
        ("map", !options.map.is_empty()),
        ("intermediate", options.intermediate.is_some()),
    ];
    let notes = crate::options::unused(&about_labels, "no labels are read here");
    let options = LabelOptions {
        group: None,
        extra_columns: Vec::new(),
        ranks: Vec::new(),
        ..options.clone()
    };
    Ok((options, rules, notes))
}

impl std::fmt::Debug for Annotator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Annotator")
            .field("rules", &self.rules)
            .finish_non_exhaustive()
    }
}
