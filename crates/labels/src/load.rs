//! Reads spectra and joins them to their labels.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use ferulic_spectra::{
    Batch, Dataset, Error, FeatureSpace, Identity, ReadOptions, Reader, Result, Row, Selection,
    Status, Target,
};
use ndarray::Array2;

use crate::assembly::Assembly;
use crate::columns::{Columns, Gathered};
use crate::grouping::conflicting_copies;
use crate::join::Register;
use crate::left_out::Omitted;
use crate::options::LabelOptions;
use crate::rules::LabelRules;
use crate::sources::Sources;
use crate::spelling::same_label;
use crate::text_columns::require_text_column;
use crate::verdicts::{Verdict, Verdicts};
use crate::wanted::Wanted;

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
    /// Those, and the spectra that were read and have no label, in the order of the input.
    pub omitted: Vec<Omitted>,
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
        let mut wanted = Wanted::new(options, stored, read.encoding)?;
        let mut sources = Sources::new(paths, read, &mut wanted, space)?;
        let mut loading = Loading {
            skip_damaged: read.skip_damaged,
            ..Loading::default()
        };
        let (reader, columns, verdicts) = match sources.register.take() {
            Some(mut register) => {
                loading.kept.notes = std::mem::take(&mut register.verdicts.notes);
                let reader = loading.join(&sources, &mut register, space, progress)?;
                (reader, register.columns, register.verdicts)
            }
            None => loading.read_table(&sources, &wanted, space, progress)?,
        };
        let Loading {
            mut kept,
            mut values,
            ..
        } = loading;
        (kept.notes).extend(sources.unused(&wanted, reader.table().is_some()));
        let width = reader.space().width();
        let mut labelled = kept.finish(&columns, &verdicts, &wanted, |rows, from, targets| {
            for (to, from) in from.iter().enumerate().filter(|(to, from)| to != *from) {
                values.copy_within(from * width..(from + 1) * width, to * width);
            }
            values.truncate(rows.len() * width);
            let features = Array2::from_shape_vec((rows.len(), width), values)
                .expect("each row that was kept has its features");
            Dataset::from_rows(rows, features, reader.space().clone(), targets)
        })?;
        labelled.notes.extend(conflicting_copies(&labelled.dataset));
        if space.is_none() && reader.table().is_some() {
            // A table only claims its recipe, and may have been changed since.
            labelled.dataset = labelled.dataset.with_space(reader.space().clone())?;
        }
        Ok(labelled)
    }

    /// Spells each label as the one of a model's classes that it is, such as `R` for `resistant`.
    /// `classes` has those of each target, and a panel's targets take them over.
    pub fn spelled_as(mut self, classes: &[Vec<String>]) -> Result<Self> {
        let own = self.dataset.targets();
        if own.len() != classes.len() {
            let (own, known) = (own.len(), classes.len());
            let problem = format!("the data have {own} targets, and the model has {known}");
            return Err(Error::Invalid(problem));
        }
        // Given probabilities are in the order of the classes that they came with.
        let is_given = self.dataset.probabilities().is_some();
        let respell = |(own, classes): (&Target, &Vec<String>)| {
            let target = spelled_as(own, classes);
            match (is_given, self.rules.is_panel()) {
                (true, _) => target.with_classes(
                    own.classes()
                        .iter()
                        .map(|it| spelling(it, classes).clone())
                        .collect(),
                ),
                (false, true) => target.with_classes(classes.clone()),
                (false, false) => target,
            }
        };
        let targets = own.iter().zip(classes).map(respell).collect();
        self.dataset = self.dataset.with_targets(targets)?;
        Ok(self)
    }
}

/// The one of `classes` that `label` is, or else `label`.
fn spelling<'a>(label: &'a String, classes: &'a [String]) -> &'a String {
    let alike = || classes.iter().find(|class| same_label(class, label));
    let exact = classes.iter().find(|class| *class == label);
    exact.or_else(alike).unwrap_or(label)
}

/// `target` with its labels spelled as `classes` spell them.
fn spelled_as(target: &Target, classes: &[String]) -> Target {
    let own = target.classes().iter();
    let spellings: HashMap<_, _> = own.map(|own| (own, spelling(own, classes))).collect();
    let spelled = |label| spellings.get(label).map_or(label, |&class| class).clone();
    let labels = target.labels().iter().map(spelled).collect();
    Target::new(target.name().map(str::to_owned), labels)
}

/// The spectra that are to be in the data set.
#[derive(Default)]
struct Loading {
    kept: Assembly,
    values: Vec<f32>,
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
        let state = RefCell::new((&mut *register, &mut self.kept.left_out));
        let is_wanted = |identity: &Identity| {
            let (register, left_out) = &mut *state.borrow_mut();
            // A faulty match is let through, to be reported when its row comes.
            let found = register.find(identity);
            found.map_or(true, |row| {
                row.is_some_and(|row| left_out.admit(identity, &register.verdicts.rows[row]))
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
            let Some(at) = self.kept.join(register, table.as_ref(), &mut row)? else {
                return Ok(());
            };
            if self.keep(row, at, register.kin(at))? {
                append(&mut self.values, features)?;
            }
            Ok(())
        })?;
        (self.kept.notes).extend(reader.notes().into_iter().chain(register.finish()?));
        Ok(reader)
    }

    /// Keeps the rows of a table that its own columns label. They are judged once all are read,
    /// since only the whole of a column shows the order of its dates.
    fn read_table(
        &mut self,
        sources: &Sources,
        wanted: &Wanted,
        space: Option<&FeatureSpace>,
        progress: &dyn Fn(u64),
    ) -> Result<(Reader, Columns, Verdicts)> {
        let mut reader =
            Reader::open_with(&sources.paths, space, &sources.read, Selection::default())?;
        let headings = reader.text_columns();
        let mut columns = Gathered::new(wanted.among(headings, |_| true));
        let places = (columns.names()).map(|name| {
            require_text_column(&reader, wanted.heading(name, headings), &sources.paths[0])
        });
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
        let mut columns = columns.finish(mark.unwrap_or_default(), wanted.options.date_order);
        let mut verdicts = Verdicts::new(&mut columns, wanted)?;
        let width = reader.space().width();
        let mut start = 0;
        for (at, (mut row, verdict)) in rows.into_iter().zip(&verdicts.rows).enumerate() {
            let features = start..start + width * usize::from(row.status.is_ok());
            start = features.end;
            self.kept.repeats.add(reader.table(), &mut row.identity);
            // The label of a damaged row cannot be trusted to say that the row does not matter.
            let is_damaged = matches!(row.status, Status::Damaged(_));
            if !is_damaged && *verdict == Verdict::MissingLabel {
                self.kept.omit(&row);
            }
            if (is_damaged || self.kept.left_out.admit(&row.identity, verdict))
                && self.keep(row, at, None)?
            {
                (self.values).copy_within(features, (self.kept.len() - 1) * width);
            }
        }
        self.kept.notes.extend(reader.notes());
        self.kept.notes.append(&mut verdicts.notes);
        Ok((reader, columns, verdicts))
    }

    /// Keeps a labelled spectrum if it is usable, and says whether it was.
    fn keep(&mut self, row: Row, at: usize, kin: Option<&str>) -> Result<bool> {
        if matches!(row.status, Status::Damaged(_) | Status::NoSignal) {
            self.kept.omit(&row);
        }
        let left_out = &mut self.kept.left_out;
        match row.status {
            Status::Ok => left_out.warnings.extend(row.messages()),
            Status::Damaged(_) => {
                let message = row.messages().next().unwrap_or_default();
                if !self.skip_damaged {
                    return Err(Error::Invalid(format!(
                        "{message}. Replace it, or leave it out with the option `skip_damaged`"
                    )));
                }
                left_out.damaged.push(message);
                return Ok(false);
            }
            Status::NoSignal => {
                left_out.no_signal.push(row.identity.id);
                return Ok(false);
            }
            _ => {
                left_out.not_selected += 1;
                return Ok(false);
            }
        }
        self.kept.push(row, at, kin);
        Ok(true)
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
