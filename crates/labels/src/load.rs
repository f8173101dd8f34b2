//! Reads spectra and joins them to their labels.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use ferulic_spectra::{
    Batch, Dataset, Error, FeatureSpace, Identity, ReadOptions, Reader, Result, Row, Selection,
    Status, Target,
};
use ndarray::Array2;

use crate::classes::class_notes;
use crate::columns::{Columns, Gathered};
use crate::grouping::conflicting_copies;
use crate::join::Register;
use crate::left_out::LeftOut;
use crate::options::LabelOptions;
use crate::repeats::Repeats;
use crate::rules::LabelRules;
use crate::samples::{cells_or, with_groups};
use crate::sources::Sources;
use crate::spelling::same_label;
use crate::verdicts::Verdicts;
use crate::wanted::{Wanted, require_text_column, text_column};

/// A data set, and how it was come by.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// The spectra that have a label and can be used.
    pub dataset: Dataset,
    /// How the labels were read, for a model to remember.
    pub rules: LabelRules,
    /// What the user should know: what was left out and why, and doubtful classes.
    pub notes: Vec<String>,
    /// How many labelled spectra were left out as damaged or without signal.
    pub unusable: usize,
}

impl Labelled {
    /// Reads `paths` and labels them, from a sheet, a DRIAMS site's sheets or a table's own columns.
    /// Files that would be left out are not parsed.
    ///
    /// A `model`'s features and rules apply, except where `options` say otherwise. `progress` gets
    /// the number of spectra read so far.
    pub fn load(
        paths: &[PathBuf],
        read: &ReadOptions,
        options: &LabelOptions,
        model: Option<(&FeatureSpace, &LabelRules)>,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Result<Self> {
        let (space, stored) = model.unzip();
        let asked = stored
            .unwrap_or(&LabelRules::default())
            .overridden_by(options)?;
        let Some(label) = asked.label.as_deref() else {
            return Err(Error::Options(
                "name the column of labels with the option `label`, or for DRIAMS with the option `antibiotic`".into(),
            ));
        };
        let wanted = Wanted::new(Some(label), options, &asked);
        let mut sources = Sources::new(paths, read, &wanted, options, space)?;
        let mut rules = asked.clone();
        rules.intermediate = rules.intermediate.or(sources.intermediate);
        let judge = |columns: &mut Columns| {
            let mut verdicts = Verdicts::new(columns, label, options, &rules)?;
            verdicts.notes.extend(columns.unify(options));
            Ok(verdicts)
        };

        let mut loading = Loading {
            skip_damaged: read.skip_damaged,
            ..Loading::default()
        };
        let (reader, columns) = match sources.register.take() {
            Some(mut register) => {
                let verdicts = judge(&mut register.columns)?;
                (register.verdicts, loading.notes) = (verdicts.rows, verdicts.notes);
                let reader = loading.join(&sources, &mut register, space, progress)?;
                (reader, register.columns)
            }
            None => loading.read_table(&sources, &wanted, options, judge, space, progress)?,
        };
        let unused = sources.unused(options, &rules, reader.table().is_some());
        loading.notes.extend(unused);
        let mut labelled = loading.finish(reader.space().clone(), &columns, options, rules)?;
        if space.is_none() && reader.table().is_some() {
            // A table only claims its recipe, and may have been changed since.
            labelled.dataset = labelled.dataset.with_space(reader.space().clone())?;
        }
        Ok(labelled)
    }

    /// Spells each label as the one of a model's `classes` that it is, such as `R` for `resistant`.
    pub fn spelled_as(mut self, classes: &[String]) -> Result<Self> {
        let target = &self.dataset.targets()[0];
        let strangers = target.classes().iter().filter(|own| !classes.contains(own));
        let known = |own: &String| {
            Some((
                own.clone(),
                classes.iter().find(|class| same_label(class, own))?,
            ))
        };
        let spellings: HashMap<String, &String> = strangers.filter_map(known).collect();
        let labels = target
            .labels()
            .iter()
            .map(|label| spellings.get(label).map_or(label, |&class| class));
        let target = Target::new(target.name().map(str::to_owned), labels.cloned().collect());
        self.dataset = self.dataset.with_target(target)?;
        Ok(self)
    }
}

/// The spectra that are to be in the data set.
#[derive(Default)]
struct Loading {
    rows: Vec<Row>,
    labels: Vec<String>,
    /// Each one's row among the [`Columns`].
    places: Vec<usize>,
    /// Spectra with the same kin belong in one group, unless a column says otherwise.
    kin: Vec<Option<String>>,
    values: Vec<f32>,
    left_out: LeftOut,
    repeats: Repeats,
    notes: Vec<String>,
    skip_damaged: bool,
}

impl Loading {
    /// Claims room for all the features at once, since growing copies them and so doubles their
    /// memory. Room that is never written costs none; if it is refused, they grow as they come.
    fn make_room(&mut self, reader: &Reader, paths: &[PathBuf]) {
        // A number in a table of text takes at least a digit and a separator.
        let in_text = || {
            paths
                .iter()
                .flat_map(|path| path.metadata())
                .map(|file| file.len() / 2)
                .sum()
        };
        let width = reader.space().width() as u64;
        let most = reader
            .expected_rows()
            .map_or_else(in_text, |rows| rows.saturating_mul(width));
        let _ = self.values.try_reserve_exact(most as usize);
    }

    /// Keeps the spectra that `register` labels.
    fn join(
        &mut self,
        sources: &Sources,
        register: &mut Register,
        space: Option<&FeatureSpace>,
        progress: &dyn Fn(u64),
    ) -> Result<Reader> {
        let state = RefCell::new((&mut *register, &mut self.left_out));
        let is_wanted = |identity: &Identity| {
            let (register, left_out) = &mut *state.borrow_mut();
            // A faulty match is let through, to be reported when its row comes.
            let found = register.find(identity);
            found.map_or(true, |row| {
                row.is_some_and(|row| left_out.admit(identity, &register.verdicts[row]).is_some())
            })
        };
        let selection = Selection {
            wanted: Some(&is_wanted),
            keep_prepared: space.is_none(),
        };
        let mut reader = Reader::open_with(&sources.paths, space, &sources.read, selection)?;
        self.make_room(&reader, &sources.paths);
        let first = reader.next().transpose()?;
        let table = reader.table().cloned();
        register.prepare(
            table.as_ref(),
            first.as_ref().map_or(&[], |batch| &batch.rows),
        )?;

        let batches = first.map(Ok).into_iter().chain(&mut reader);
        for_each_row(batches, progress, |mut row, features| {
            let found = register.join(&mut row)?;
            let label =
                found.and_then(|at| self.left_out.admit(&row.identity, &register.verdicts[at]));
            let Some((at, label)) = found.zip(label) else {
                return Ok(());
            };
            let (own, listed) = (row.identity.sample.clone(), register.id(at));
            self.repeats.add(table.as_ref(), &mut row.identity);
            if let Some(id) = listed {
                row.identity.sample = own.or(Some(id.to_owned()));
                if register.joins_by_order() {
                    id.clone_into(&mut row.identity.id);
                }
            }
            if self.keep(row, label, at, register.kin(at))? {
                append(&mut self.values, features)?;
            }
            Ok(())
        })?;
        self.notes
            .extend(reader.notes().into_iter().chain(register.finish()?));
        Ok(reader)
    }

    /// Keeps the rows of a table that its own columns label. They are judged once all are read,
    /// since only the whole of a column shows the order of its dates.
    fn read_table(
        &mut self,
        sources: &Sources,
        wanted: &Wanted,
        options: &LabelOptions,
        judge: impl Fn(&mut Columns) -> Result<Verdicts>,
        space: Option<&FeatureSpace>,
        progress: &dyn Fn(u64),
    ) -> Result<(Reader, Columns)> {
        let mut reader =
            Reader::open_with(&sources.paths, space, &sources.read, Selection::default())?;
        let has = |name: &str| !matches!(text_column(&reader, name), Ok(None));
        let mut columns = Gathered::new(wanted.present(has));
        let places = columns
            .names()
            .map(|name| require_text_column(&reader, name, &sources.paths[0]));
        let places: Vec<usize> = places.collect::<Result<_>>()?;
        let mut rows = Vec::new();
        self.make_room(&reader, &sources.paths);
        for_each_row(&mut reader, progress, |mut row, features| {
            let text = std::mem::take(&mut row.text);
            columns.add_row(
                &row.identity,
                places.iter().map(|&place| text[place].clone()),
            );
            rows.push(row);
            append(&mut self.values, features)
        })?;

        let mark = reader.table().map(|facts| facts.decimal_mark);
        let mut columns = columns.finish(mark.unwrap_or_default(), options.date_order);
        let verdicts = judge(&mut columns)?;
        let width = reader.space().width();
        let mut start = 0;
        for (at, (mut row, verdict)) in rows.into_iter().zip(&verdicts.rows).enumerate() {
            let features = start..start + width * usize::from(row.status.is_ok());
            start = features.end;
            self.repeats.add(reader.table(), &mut row.identity);
            // The label of a damaged row cannot be trusted to say that the row does not matter.
            let label = match row.status {
                Status::Damaged(_) => Some(""),
                _ => self.left_out.admit(&row.identity, verdict),
            };
            if let Some(label) = label
                && self.keep(row, label, at, None)?
            {
                self.values
                    .copy_within(features, (self.rows.len() - 1) * width);
            }
        }
        self.values.truncate(self.rows.len() * width);
        self.notes
            .extend(reader.notes().into_iter().chain(verdicts.notes));
        Ok((reader, columns))
    }

    /// Keeps a labelled spectrum if it is usable, and says whether it was.
    fn keep(&mut self, mut row: Row, label: &str, at: usize, kin: Option<&str>) -> Result<bool> {
        match row.status {
            Status::Ok => self.left_out.warnings.extend(row.messages()),
            Status::Damaged(_) => {
                let message = row.messages().next().unwrap_or_default();
                if !self.skip_damaged {
                    return Err(Error::Invalid(format!(
                        "{message}. Replace it, or leave it out with the option `skip_damaged`"
                    )));
                }
                self.left_out.damaged.push(message);
                return Ok(false);
            }
            Status::NoSignal => {
                self.left_out.no_signal.push(row.identity.id);
                return Ok(false);
            }
            _ => {
                self.left_out.not_selected += 1;
                return Ok(false);
            }
        }
        (row.text, row.identity.aliases) = Default::default();
        self.rows.push(row);
        self.labels.push(label.to_owned());
        self.places.push(at);
        self.kin.push(kin.map(str::to_owned));
        Ok(true)
    }

    fn finish(
        mut self,
        space: FeatureSpace,
        columns: &Columns,
        options: &LabelOptions,
        rules: LabelRules,
    ) -> Result<Labelled> {
        let (unusable, mut notes) = (self.left_out.unusable(), self.notes);
        notes.extend(
            self.repeats
                .notes()
                .into_iter()
                .chain(self.left_out.notes()),
        );
        if self.rows.is_empty() {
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
        let features = Array2::from_shape_vec((self.rows.len(), space.width()), self.values)
            .expect("each row that was kept has its features");
        let target = Target::new(rules.label.clone(), self.labels);
        let mut dataset = Dataset::from_rows(self.rows, features, space, target)
            .map_err(|cause| Error::Invalid(format!("{}: {cause}", columns.origin())))?
            .with_columns(columns.iter().map(|column| column.select(&self.places)))?;
        if options.sample.is_some() {
            dataset = dataset.with_samples(samples)?;
        }
        let dataset = with_groups(dataset, &self.places, kin, columns, options, &mut notes)?;
        notes.extend(class_notes(dataset.labels(), dataset.samples()));
        notes.extend(conflicting_copies(&dataset));
        Ok(Labelled {
            dataset,
            rules,
            notes,
            unusable,
        })
    }
}

/// Calls `visit` with each row and its features, which are empty if it is unusable.
fn for_each_row(
    batches: impl Iterator<Item = Result<Batch>>,
    progress: &dyn Fn(u64),
    mut visit: impl FnMut(Row, &[f32]) -> Result<()>,
) -> Result<()> {
    let mut count = 0;
    for batch in batches {
        let batch = batch?;
        let mut features = batch
            .features
            .rows()
            .into_iter()
            .filter_map(|row| row.to_slice());
        count += batch.rows.len();
        for row in batch.rows {
            let own = row.status.is_ok().then(|| features.next()).flatten();
            visit(row, own.unwrap_or_default())?;
        }
        progress(count as u64);
    }
    Ok(())
}

fn append(values: &mut Vec<f32>, features: &[f32]) -> Result<()> {
    values.try_reserve(features.len()).map_err(|_| {
        let held = size_of_val(values.as_slice()) >> 20;
        Error::Invalid(format!(
            "memory ran out at {held} MiB of features; select fewer spectra, or use wider bins"
        ))
    })?;
    values.extend_from_slice(features);
    Ok(())
}
