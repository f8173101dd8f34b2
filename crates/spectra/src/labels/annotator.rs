//! What a sheet can say about spectra that are to be scored: their sample and their species.

use std::path::PathBuf;

use ferulic_tables::name_some;
use ndarray::Axis;

use super::{
    LabelOptions, LabelRules, Register, Sources, Verdict, Wanted, counted, is_missing,
    require_text_column, text_column,
};
use crate::{Batch, Error, FeatureSpace, ReadOptions, Reader, Result, Row, Status};

/// Gives each row of a stream its sample, and marks other species than a model's as not applicable.
///
/// [`open`](Self::open) the spectra, [`annotate`](Self::annotate) every batch in order, and
/// [`finish`](Self::finish). A spectrum whose species is unknown is scored, and counted.
pub struct Annotator {
    options: LabelOptions,
    rules: LabelRules,
    register: Option<Register>,
    /// Among a table's text cells.
    id_column: Option<usize>,
    sample_column: Option<usize>,
    species_column: Option<usize>,
    position: usize,
    unknown_species: usize,
}

impl Annotator {
    /// For a model trained under `rules`. Of `options`, those about the labels themselves are not used.
    pub fn new(options: &LabelOptions, rules: &LabelRules) -> Result<Self> {
        if !options.filters.is_empty() {
            return Err(Error::Invalid("--where selects labelled rows, but a prediction is made for every spectrum; leave it out".into()));
        }
        let rules = rules.overridden_by(options)?;
        let options = LabelOptions {
            group: None,
            extra_columns: Vec::new(),
            ..options.clone()
        };
        Ok(Self {
            options,
            rules,
            register: None,
            id_column: None,
            sample_column: None,
            species_column: None,
            position: 0,
            unknown_species: 0,
        })
    }

    /// Reads the sheet, and opens `paths` for a model with this `space`. They may be DRIAMS sites.
    pub fn open(
        &mut self,
        paths: &[PathBuf],
        space: &FeatureSpace,
        read: &ReadOptions,
    ) -> Result<Reader> {
        let wanted = Wanted::new(None, &self.options, &self.rules);
        let mut sources = Sources::new(paths, read, &wanted, &self.options, Some(space))?;
        // The table may still carry the label, which can be a number.
        sources.read.text_columns.extend(
            self.rules
                .label
                .clone()
                .filter(|name| name.parse::<f64>().is_err()),
        );
        let reader = Reader::open_for(&sources.paths, space, &sources.read)?;
        let find = |name: Option<&str>| name.map_or(Ok(None), |name| text_column(&reader, name));
        let species = self.rules.selected_species_column();
        if let Some(register) = &mut sources.register {
            let verdict = |row| match register.columns.cell(species, row) {
                Some(cell) if !self.rules.admits(cell) => Verdict::NotSelected,
                _ => Verdict::Class(String::new()),
            };
            register.verdicts = (0..register.columns.len()).map(verdict).collect();
            self.id_column = find(self.options.id.as_deref())?;
            register.prepare(reader.has_ids() || self.id_column.is_some())?;
            if let Some(rows) = reader.expected_rows() {
                register.check_count(rows as usize)?;
            }
        } else {
            for name in &wanted.required {
                require_text_column(&reader, name, &sources.paths[0])?;
            }
            self.sample_column = find(self.options.sample.as_deref())?;
            self.species_column = find(species)?;
        }
        self.register = sources.register;
        Ok(reader)
    }

    /// Sets each row's sample where one is known. Rows of other species lose their features.
    pub fn annotate(&mut self, batch: &mut Batch) -> Result<()> {
        let mut kept = Vec::new();
        let mut usable = 0;
        for row in &mut batch.rows {
            let applies = self.describe(row)?;
            if row.status.is_ok() {
                kept.extend(applies.then_some(usable));
                usable += 1;
            }
            if !applies {
                row.status = Status::NotApplicable;
            }
        }
        if kept.len() < usable {
            batch.features = batch.features.select(Axis(0), &kept);
        }
        Ok(())
    }

    /// Sets the row's sample, and says whether the model applies to it.
    fn describe(&mut self, row: &mut Row) -> Result<bool> {
        let cell = |column: Option<usize>| {
            Some(row.text.get(column?)?.as_str()).filter(|cell| !is_missing(cell))
        };
        if let Some(id) = cell(self.id_column) {
            id.clone_into(&mut row.identity.id);
        }
        let (mut sample, mut species) = (cell(self.sample_column), cell(self.species_column));
        if let Some(register) = &mut self.register
            && let Some(at) = register.find(&row.identity, self.position)?
        {
            sample = register
                .columns
                .cell(self.options.sample.as_deref(), at)
                .or(register.sample(&row.identity, at));
            species = register
                .columns
                .cell(self.rules.selected_species_column(), at);
        }
        self.position += 1;
        let is_selective = !self.rules.species.is_empty();
        self.unknown_species += usize::from(is_selective && species.is_none());
        let applies = !is_selective || species.is_none_or(|species| self.rules.admits(species));
        if let Some(sample) = sample.map(str::to_owned) {
            row.identity.sample = Some(sample);
        }
        Ok(applies)
    }

    /// Checks the join as a whole, and returns what the user should know of it.
    pub fn finish(self) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        if let Some(register) = &self.register {
            register.check_count(self.position)?;
            register.check_overlap()?;
            notes = register.notes();
        }
        if let (Some(column), 1..) = (self.rules.selected_species_column(), self.unknown_species) {
            notes.push(format!(
                "the model is for {}, and {} scored with no species known; a sheet (--labels) with a column {column:?} can give it",
                name_some(&self.rules.species),
                counted(self.unknown_species, "spectrum was", "spectra were")
            ));
        }
        Ok(notes)
    }
}

impl std::fmt::Debug for Annotator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Annotator")
            .field("rules", &self.rules)
            .finish_non_exhaustive()
    }
}
