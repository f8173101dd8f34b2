//! The rows of a `.npy` array, with their ids from the file beside it.

use std::path::{Path, PathBuf};

use ferulic_tables::{Hints, NpyReader, Record, Table};

use super::fit::{check_tag, unverified, wrong_width};
use super::rows::{compact, has_signal};
use super::text::{Shared, TextCells};
use crate::read::files::{Sniffed, sniff_file};
use crate::{Batch, Error, FeatureSpace, ReadOptions, Result, Status};

/// The file that names the rows of an array: `x.ids.csv` for `x.npy`.
///
/// It has a column `id`, and may have a column `recipe`, holding the features'
/// [tag](FeatureSpace::tag), and any others, such as `sample`, `position` and the label.
pub fn ids_path(array: &Path) -> PathBuf {
    match array.extension().is_some_and(|extension| extension == "gz") {
        true => array.with_extension("").with_extension("ids.csv"),
        false => array.with_extension("ids.csv"),
    }
}

pub(super) fn is_array(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
        || path.is_file()
            && sniff_file(path, Default::default()).is_ok_and(|found| found == Sniffed::Array)
}

/// The rows of an array, if its file is large enough to hold that many.
pub(super) fn count_rows(path: &Path) -> Option<u64> {
    let reader = NpyReader::open(path).ok()?;
    let (rows, bytes) = (reader.rows() as u64, path.metadata().ok()?.len());
    (rows.checked_mul(reader.width() as u64)? <= bytes).then_some(rows)
}

pub(super) struct Array {
    path: PathBuf,
    reader: NpyReader<'static>,
    ids: Option<Table<'static>>,
    text: TextCells,
    next_row: usize,
}

impl Array {
    pub fn open(
        path: &Path,
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
        shared: &mut Shared,
    ) -> Result<(FeatureSpace, Self)> {
        let reader = NpyReader::open(path)?;
        let (rows, width) = (reader.rows(), reader.width());
        if let shape @ [(2..), (2..), _] = reader.shape() {
            let problem = format!("its shape is {shape:?}; save it as (spectra, features)");
            return Err(Error::input(path, problem));
        }
        if rows == 0 {
            return Err(Error::NoSpectra(format!(
                "{}: it has no rows",
                path.display()
            )));
        }
        let beside = ids_path(path);
        let ids = beside
            .exists()
            .then(|| Table::open(&beside, Hints::expecting(&["id"]).encoded(options.encoding)))
            .transpose()?;
        let mut tag = None;
        let text = if let Some(ids) = &ids {
            let header = ids.header();
            let id = header.require(options.id_column.as_deref().unwrap_or("id"))?;
            let recipe = header.find("recipe")?.zip(ids.preview().next());
            tag = recipe
                .map(|(column, record)| record.text(column))
                .filter(|tag| !tag.is_empty());
            TextCells::new(
                header,
                Some(id),
                (0..header.width()).collect(),
                tag.is_some(),
                shared,
            )
        } else {
            TextCells::absent(shared)
        };
        let space = match space {
            Some(space) if space.width() != width => {
                let hint = if space.width() == rows {
                    "transpose it, or "
                } else {
                    ""
                };
                return Err(wrong_width(path, width, space, hint));
            }
            Some(space) => space.clone(),
            None => (tag.and_then(FeatureSpace::from_tag))
                .filter(|space| space.width() == width)
                .unwrap_or(FeatureSpace::unnamed(width)),
        };
        check_tag(path, tag, &space)?;
        if tag.is_none() && space.preprocessing().is_some() {
            shared.notes.push(unverified(path, &space));
        }
        let path = path.to_owned();
        Ok((
            space,
            Self {
                path,
                reader,
                ids,
                text,
                next_row: 0,
            },
        ))
    }

    pub fn rows(&self) -> Option<u64> {
        count_rows(&self.path)
    }

    /// The next rows, at most `most`, numbered from `first`.
    pub fn read(
        &mut self,
        most: usize,
        first: usize,
        options: &ReadOptions,
    ) -> Result<Option<Batch>> {
        let mut record = Record::new();
        let Some(block) = self.reader.read_rows::<f32>(most)? else {
            return self.read_id(&mut record, false).map(|()| None);
        };
        let (width, (mut values, _)) = (block.ncols(), block.into_raw_vec_and_offset());
        if options.missing_as_zero {
            values
                .iter_mut()
                .filter(|value| value.is_nan())
                .for_each(|value| *value = 0.0);
        }
        let mut rows = Vec::with_capacity(values.len() / width);
        for features in values.chunks_exact(width) {
            self.read_id(&mut record, true)?;
            let mut row = self.text.row(&record, first + rows.len(), &self.path);
            row.status = match self.fault(features) {
                Some(fault) if options.skip_damaged => Status::Damaged(fault),
                Some(fault) => return Err(Error::input(&self.path, fault)),
                None if has_signal(features) => Status::Ok,
                None => Status::NoSignal,
            };
            rows.push(row);
            self.next_row += 1;
        }
        Ok(Some(compact(rows, values, width)))
    }

    fn fault(&self, features: &[f32]) -> Option<String> {
        // With no early exit, this loop is vectorised.
        if features
            .iter()
            .fold(true, |all, value| all & value.is_finite())
        {
            return None;
        }
        let column = features.iter().position(|value| !value.is_finite())?;
        Some(format!(
            "row {}, column {column} (both from 0) is {} in single precision; correct it or remove \
             the row",
            self.next_row, features[column]
        ))
    }

    fn read_id(&mut self, record: &mut Record, expected: bool) -> Result<()> {
        if let Some(ids) = &mut self.ids
            && ids.read_row(record)? != expected
        {
            let problem = format!(
                "it has {} ids than {} has rows ({}); write both again, or remove this file",
                if expected { "fewer" } else { "more" },
                self.path.display(),
                self.reader.rows()
            );
            return Err(Error::input(ids.header().path(), problem));
        }
        Ok(())
    }
}
