//! Reads spectra and joins them to their labels.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use super::left_out::LeftOut;
use super::samples::samples_and_groups;
use super::{Column, Dataset, matrix};
use crate::labels::{
    Columns, Register, Sources, Verdicts, Wanted, dates, require_text_column, text_column,
};
use crate::read::Selection;
use crate::{
    Error, FeatureSpace, Identity, LabelOptions, LabelRules, Prepared, ReadOptions, Reader, Result,
    Row, Status,
};

impl Dataset {
    /// Reads `paths` and labels them, from a sheet, a DRIAMS site's sheets or a table's own columns.
    /// Files that would be left out are not parsed.
    pub fn load(paths: &[PathBuf], read: &ReadOptions, options: &LabelOptions) -> Result<Self> {
        Self::load_with_progress(paths, read, options, None, &|_| ())
    }

    /// [`Self::load`] for a model, whose features and rules apply except where `options` say otherwise.
    pub fn load_for(
        paths: &[PathBuf],
        read: &ReadOptions,
        options: &LabelOptions,
        space: &FeatureSpace,
        rules: &LabelRules,
    ) -> Result<Self> {
        Self::load_with_progress(paths, read, options, Some((space, rules)), &|_| ())
    }

    /// `progress` gets the number of spectra read so far.
    #[doc(hidden)]
    pub fn load_with_progress(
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
            return Err(Error::Invalid(
                "name the column of labels with --label, or for DRIAMS with --antibiotic".into(),
            ));
        };
        let wanted = Wanted::new(Some(label), options, &asked);
        let mut sources = Sources::new(paths, read, &wanted, options, space)?;
        let mut rules = asked.clone();
        rules.intermediate = rules.intermediate.or(sources.intermediate);
        let judge = |columns: &Columns| Verdicts::new(columns, label, options, &rules);

        let mut loading = Loading {
            skip_damaged: read.skip_damaged,
            ..Loading::default()
        };
        let (space, columns) = match sources.register.take() {
            Some(mut register) => {
                let verdicts = judge(&register.columns)?;
                (register.verdicts, loading.notes) = (verdicts.rows, verdicts.notes);
                let space = loading.join(&sources, &mut register, options, space, progress)?;
                (space, register.columns)
            }
            None => loading.read_table(&sources, &wanted, judge, space, progress)?,
        };
        let mut data = loading.finish(space, &columns, options)?;
        data.rules = rules;
        Ok(data)
    }
}

/// A spectrum that is to be in the data set.
pub(super) struct Kept {
    id: String,
    label: String,
    /// Its row among the [`Columns`].
    pub(super) row: usize,
    /// Its sample, unless a column says otherwise.
    pub(super) sample: String,
    /// Spectra with the same kin belong in one group, unless a column says otherwise.
    pub(super) kin: String,
    prepared: Option<Prepared>,
}

#[derive(Default)]
struct Loading {
    kept: Vec<Kept>,
    values: Vec<f32>,
    left_out: LeftOut,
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
        options: &LabelOptions,
        space: Option<&FeatureSpace>,
        progress: &dyn Fn(u64),
    ) -> Result<FeatureSpace> {
        let state = RefCell::new((&mut *register, &mut self.left_out));
        let is_wanted = |identity: &Identity| {
            let (register, left_out) = &mut *state.borrow_mut();
            // A faulty match is let through, to be reported when its row comes.
            let found = register.find(identity, 0);
            found.map_or(true, |row| {
                row.is_some_and(|row| left_out.admit(identity, &register.verdicts[row]).is_some())
            })
        };
        let selection = Selection {
            wanted: Some(&is_wanted),
            keep_prepared: space.is_none(),
        };
        let mut reader = Reader::open_with(&sources.paths, space, &sources.read, selection)?;
        let id_column = options
            .id
            .as_deref()
            .map_or(Ok(None), |name| text_column(&reader, name))?;
        register.prepare(reader.has_ids() || id_column.is_some())?;

        self.make_room(&reader, &sources.paths);
        let mut position = 0;
        let count = for_each_row(&mut reader, progress, |mut row, features| {
            if let Some(column) = id_column {
                row.identity.id = std::mem::take(&mut row.text[column]);
            }
            let found = register.find(&row.identity, position)?;
            position += 1;
            let label =
                found.and_then(|at| self.left_out.admit(&row.identity, &register.verdicts[at]));
            let Some((at, label)) = found.zip(label) else {
                return Ok(());
            };
            if let Some(id) = register.id(at).filter(|_| register.joins_by_order()) {
                id.clone_into(&mut row.identity.id);
            }
            let sample = register
                .sample(&row.identity, at)
                .unwrap_or(&row.identity.id)
                .to_owned();
            let kin = register.kin(at).unwrap_or(&sample).to_owned();
            if self.keep(row, label, at, Some((sample, kin)))? {
                append(&mut self.values, features)?;
            }
            Ok(())
        })?;
        register.check_count(count)?;
        register.check_overlap()?;
        self.notes
            .extend(reader.notes().into_iter().chain(register.notes()));
        Ok(reader.space().clone())
    }

    /// Keeps the rows of a table that its own columns label. They are judged once all are read,
    /// since only the whole of a column shows the order of its dates.
    fn read_table(
        &mut self,
        sources: &Sources,
        wanted: &Wanted,
        judge: impl Fn(&Columns) -> Result<Verdicts>,
        space: Option<&FeatureSpace>,
        progress: &dyn Fn(u64),
    ) -> Result<(FeatureSpace, Columns)> {
        let mut reader =
            Reader::open_with(&sources.paths, space, &sources.read, Selection::default())?;
        let present = wanted
            .optional
            .iter()
            .filter(|name| !matches!(text_column(&reader, name), Ok(None)));
        let mut columns = Columns::new(wanted.required.iter().chain(present).copied());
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

        let verdicts = judge(&columns)?;
        let width = reader.space().width();
        let mut start = 0;
        for (at, (row, verdict)) in rows.into_iter().zip(&verdicts.rows).enumerate() {
            let features = start..start + width * usize::from(row.status.is_ok());
            start = features.end;
            // The label of a damaged row cannot be trusted to say that the row does not matter.
            let label = match row.status {
                Status::Damaged(_) => Some(""),
                _ => self.left_out.admit(&row.identity, verdict),
            };
            if let Some(label) = label
                && self.keep(row, label, at, None)?
            {
                self.values
                    .copy_within(features, (self.kept.len() - 1) * width);
            }
        }
        self.values.truncate(self.kept.len() * width);
        self.notes
            .extend(reader.notes().into_iter().chain(verdicts.notes));
        Ok((reader.space().clone(), columns))
    }

    /// Keeps a labelled spectrum if it is usable, and says whether it was.
    fn keep(
        &mut self,
        row: Row,
        label: &str,
        at: usize,
        sample_and_kin: Option<(String, String)>,
    ) -> Result<bool> {
        match row.status {
            Status::Ok => self.left_out.warnings.extend(row.messages()),
            Status::Damaged(_) => {
                let message = row.messages().next().unwrap_or_default();
                if !self.skip_damaged {
                    return Err(Error::Invalid(format!(
                        "{message}. Replace it, or leave it out with --skip-damaged"
                    )));
                }
                self.left_out.damaged.push(message);
                return Ok(false);
            }
            Status::NoSignal => {
                self.left_out.no_signal.push(row.identity.id);
                return Ok(false);
            }
            Status::NotApplicable => {
                self.left_out.not_selected += 1;
                return Ok(false);
            }
        }
        let id = row.identity.id;
        let (sample, kin) = sample_and_kin.unwrap_or_else(|| (id.clone(), id.clone()));
        self.kept.push(Kept {
            id,
            label: label.to_owned(),
            row: at,
            sample,
            kin,
            prepared: row.prepared,
        });
        Ok(true)
    }

    fn finish(
        mut self,
        space: FeatureSpace,
        columns: &Columns,
        options: &LabelOptions,
    ) -> Result<Dataset> {
        let unusable = self.left_out.unusable();
        self.notes.extend(self.left_out.notes());
        if self.kept.is_empty() {
            return Err(Error::Invalid(format!(
                "no labelled spectrum is left: {}",
                self.notes.join("; ")
            )));
        }
        let (samples, groups) = samples_and_groups(&self.kept, columns, options, &mut self.notes);
        let labels = self.kept.iter().map(|one| one.label.clone()).collect();
        let mut data = Dataset::assemble(matrix(self.values, space.width()), space, labels);
        for name in columns.names() {
            let cells = columns.get(name)?;
            data.columns.push(Column {
                name: name.to_owned(),
                cells: self.kept.iter().map(|one| cells[one.row].clone()).collect(),
                date_order: options.date_order.or_else(|| dates::evident_order(cells)),
            });
        }
        let (ids, prepared): (_, Vec<_>) = self
            .kept
            .into_iter()
            .map(|one| (one.id, one.prepared))
            .unzip();
        data.prepared = prepared
            .into_iter()
            .map(|one| one.map(Arc::new))
            .collect::<Option<_>>()
            .unwrap_or_default();
        (data.ids, data.samples, data.groups) = (ids, Some(samples), Some(groups));
        data.unusable = unusable;
        let mut data = data
            .settle()
            .map_err(|cause| Error::Invalid(format!("{}: {cause}", columns.origin())))?;
        data.notes.splice(..0, self.notes);
        Ok(data)
    }
}

/// Calls `visit` with each row and its features, which are empty if it is unusable. Counts the rows.
fn for_each_row(
    reader: &mut Reader,
    progress: &dyn Fn(u64),
    mut visit: impl FnMut(Row, &[f32]) -> Result<()>,
) -> Result<usize> {
    let mut count = 0;
    for batch in reader {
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
    Ok(count)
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
