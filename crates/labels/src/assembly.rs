//! Makes a data set of the rows that were kept: its targets, samples, groups and columns.

use std::collections::HashMap;

use ferulic_spectra::{Dataset, Error, Result, Row, TableFacts, Target};
use ferulic_tables::name_some;

use crate::classes::class_notes;
use crate::columns::Columns;
use crate::join::Register;
use crate::left_out::{LeftOut, Omitted};
use crate::load::Labelled;
use crate::ranks::with_ranks;
use crate::repeats::Repeats;
use crate::rules::LabelRules;
use crate::samples::{cells_or, with_groups};
use crate::verdicts::{Verdict, Verdicts};
use crate::wanted::Wanted;

/// The rows that are to be in a data set, and what is known of the others.
#[derive(Default)]
pub(crate) struct Assembly {
    rows: Vec<Row>,
    /// Each one's row among the [`Columns`].
    places: Vec<usize>,
    /// Spectra with the same kin belong in one group, unless a column says otherwise.
    kin: Vec<Option<String>>,
    omitted: Vec<Omitted>,
    pub left_out: LeftOut,
    pub repeats: Repeats,
    pub notes: Vec<String>,
}

impl Assembly {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn push(&mut self, mut row: Row, place: usize, kin: Option<&str>) {
        (row.text, row.identity.aliases) = Default::default();
        self.rows.push(row);
        self.places.push(place);
        self.kin.push(kin.map(str::to_owned));
    }

    pub fn omit(&mut self, row: &Row) {
        self.omitted.push(Omitted {
            place: self.rows.len(),
            id: row.identity.id.clone(),
            status: row.status.clone(),
        });
    }

    /// The row of `register` that labels `row`, which gets its sample from it.
    pub fn join(
        &mut self,
        register: &mut Register,
        table: Option<&TableFacts>,
        row: &mut Row,
    ) -> Result<Option<usize>> {
        let found = register.join(row)?;
        let is_labelled = |&at: &usize| {
            self.left_out
                .admit(&row.identity, &register.verdicts.rows[at])
        };
        let Some(at) = found.filter(is_labelled) else {
            if found.is_none_or(|at| register.verdicts.rows[at] == Verdict::MissingLabel) {
                self.omit(row);
            }
            return Ok(None);
        };
        let own = row.identity.sample.clone();
        self.repeats.add(table, &mut row.identity);
        if let Some(id) = register.id(at) {
            row.identity.sample = own.or(Some(id.to_owned()));
            if register.joins_by_order() {
                id.clone_into(&mut row.identity.id);
            }
        }
        Ok(Some(at))
    }

    /// The targets that can be learned from these rows, and the rules that name them.
    fn targets(&mut self, verdicts: &Verdicts, wanted: &Wanted) -> (Vec<usize>, LabelRules) {
        let mut rules = wanted.rules.clone();
        let mut kept: Vec<usize> = (0..verdicts.targets.len()).collect();
        if !wanted.is_panel {
            return (kept, rules);
        }
        let (mut empty, mut constant) = (Vec::new(), Vec::new());
        kept.retain(|&target| {
            let class = |&place: &usize| verdicts.rows[place].class(target);
            let (own, mut classes) = (
                &verdicts.targets[target],
                self.places.iter().filter_map(class),
            );
            match classes.next() {
                None => empty.push(&own.name),
                Some(_) if wanted.has_model || own.is_susceptibility => return true,
                Some(first) if classes.any(|other| other != first) => return true,
                Some(_) => constant.push(&own.name),
            }
            wanted.has_model
        });
        let outcome = match wanted.has_model {
            true => "targets of the model have no label here",
            false => "left out targets for which no spectrum has a label",
        };
        for (names, what) in [
            (empty, outcome),
            (constant, "left out targets with a single class"),
        ] {
            (self.notes).extend(
                (!names.is_empty()).then(|| format!("warning: {what}: {}", name_some(names))),
            );
        }
        if rules.by_species.is_some() && kept.first() != Some(&0) {
            rules.species_column = Some(rules.species_heading().to_owned());
            (rules.by_species, rules.ranks) = Default::default();
        }
        rules.targets = Vec::from_iter(kept.iter().map(|&at| verdicts.targets[at].name.clone()));
        (kept, rules)
    }

    /// Leaves out the rows that have a label for none of `targets`. Returns where the others stood.
    fn retain_labelled(&mut self, verdicts: &Verdicts, targets: &[usize]) -> Vec<usize> {
        fn retain<T>(items: &mut Vec<T>, stays: &[bool]) {
            let mut stays = stays.iter();
            items.retain(|_| stays.next() == Some(&true));
        }
        let is_labelled =
            |&place: &usize| (targets.iter()).any(|&it| verdicts.rows[place].class(it).is_some());
        let stays: Vec<bool> = self.places.iter().map(is_labelled).collect();
        let leaving = self.rows.iter().zip(&stays).filter(|(_, stays)| !**stays);
        (self.left_out.missing_label).extend(leaving.map(|(row, _)| row.identity.id.clone()));
        retain(&mut self.rows, &stays);
        retain(&mut self.places, &stays);
        retain(&mut self.kin, &stays);
        (0..stays.len()).filter(|&at| stays[at]).collect()
    }

    /// `make` gets the rows that stay, where each stood among those pushed, and their targets.
    pub fn finish(
        mut self,
        columns: &Columns,
        verdicts: &Verdicts,
        wanted: &Wanted,
        make: impl FnOnce(Vec<Row>, &[usize], Vec<Target>) -> Result<Dataset>,
    ) -> Result<Labelled> {
        let options = wanted.options;
        let (targets, rules) = self.targets(verdicts, wanted);
        let from = self.retain_labelled(verdicts, &targets);
        for one in &mut self.omitted {
            one.place = from.partition_point(|&at| at < one.place);
        }
        let (unusable, mut notes) = (self.left_out.unusable(), self.notes);
        notes.extend(self.repeats.notes());
        notes.extend(self.left_out.notes());
        if self.rows.is_empty() || wanted.is_panel && rules.tests().is_empty() {
            return Err(Error::Invalid(format!(
                "no labelled spectrum is left: {}",
                notes.join("; ")
            )));
        }
        let own = |row: &Row| {
            row.identity
                .sample
                .clone()
                .unwrap_or(row.identity.id.clone())
        };
        let mut samples: Vec<String> = self.rows.iter().map(own).collect();
        if let Some(name) = &options.sample {
            let own = self
                .places
                .iter()
                .copied()
                .zip(samples.iter().map(String::as_str));
            samples = cells_or(columns, name, own, "sample", &mut notes);
            for (row, sample) in self.rows.iter_mut().zip(&samples) {
                row.identity.sample = Some(sample.clone());
            }
        }
        // Named samples also name their groups, so that a model knows them again in other files.
        let mut first_samples = HashMap::new();
        let group = |(kin, sample): (Option<String>, &String)| match (kin, &options.sample) {
            (Some(kin), None) => kin,
            (Some(kin), Some(_)) => first_samples.entry(kin).or_insert(sample.clone()).clone(),
            (None, _) => sample.clone(),
        };
        let kin = self.kin.into_iter().zip(&samples).map(group).collect();
        let target = |&target: &usize| verdicts.target(target, &self.places);
        let stays = |name: &str| !wanted.is_panel || wanted.describes_rows(name);
        let kept_columns = columns.iter().filter(|column| stays(column.name()));
        let mut dataset = make(self.rows, &from, targets.iter().map(target).collect())
            .map_err(|cause| Error::Invalid(format!("{}: {cause}", columns.origin())))?
            .with_columns(kept_columns.map(|column| column.select(&self.places)))?;
        if options.sample.is_some() {
            dataset = dataset.with_samples(samples)?;
        }
        let mut dataset = with_groups(dataset, &self.places, kin, columns, options, &mut notes)?;
        if !options.ranks.is_empty() {
            dataset = with_ranks(dataset, &rules, &mut notes)?;
        }
        for (target, &place) in dataset.targets().iter().zip(&targets) {
            // A panel's rare resistance is no slip, and its model says what that costs.
            let own = &verdicts.targets[place];
            if !own.is_susceptibility {
                let found = class_notes(target.labels(), dataset.samples()).into_iter();
                notes.extend(found.map(|note| match wanted.is_panel {
                    true => format!("in {:?}, {note}", own.name),
                    false => note,
                }));
            }
        }
        Ok(Labelled {
            dataset,
            rules,
            notes,
            unusable,
            omitted: self.omitted,
        })
    }
}
