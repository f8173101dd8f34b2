//! The stream of batches, from files or from tables.

use std::fmt;
use std::path::{Path, PathBuf};

use super::batch::Batch;
use super::files::{self, Files};
use super::options::{ReadOptions, Selection};
use super::table::{TableFacts, Tables};
use crate::error::{Error, Result};
use crate::space::FeatureSpace;

/// Reads files, folders and archives of spectra, or tables with one spectrum a row, as a stream of
/// [`Batch`]es: in a stable order, on Rayon's threads, and in bounded memory.
///
/// A spectrum that cannot be used is a [`Row`] with a [`Status`]. An error ends the stream.
///
/// ```
/// use ferulic_spectra::{ReadOptions, Reader};
///
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("A1.txt"), "m/z intensity\n2001 9\n2004 1\n")?;
/// for batch in Reader::open(&[folder.path().into()], &ReadOptions::default())? {
///     let batch = batch?;
///     assert_eq!(batch.rows[0].identity.id, "A1");
///     assert_eq!(batch.features.dim(), (1, 6000));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader {
    space: FeatureSpace,
    pub(super) source: Source,
    /// The space is a model's, which a table's values may belie.
    is_for_model: bool,
    /// About the options, and about such a table.
    notes: Vec<String>,
    failed: bool,
}

pub(super) enum Source {
    Tables(Box<Tables>),
    Files(Box<Files>),
}

impl Reader {
    /// Opens spectra, and learns their [`FeatureSpace`] from them and from `options`.
    pub fn open(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        Self::open_with(paths, None, options, Selection::default())
    }

    /// Opens spectra for a model: applies its preprocessing, and refuses what does not fit it.
    pub fn open_for(
        paths: &[PathBuf],
        space: &FeatureSpace,
        options: &ReadOptions,
    ) -> Result<Self> {
        Self::open_with(paths, Some(space), options, Selection::default())
    }

    /// [`open`](Self::open), or with a `space`, [`open_for`](Self::open_for), for a `selection`.
    pub fn open_with(
        paths: &[PathBuf],
        space: Option<&FeatureSpace>,
        options: &ReadOptions,
        selection: Selection,
    ) -> Result<Self> {
        if let Some(space) = space {
            space.validate()?;
            if let Some(recipe) = &options.recipe
                && space
                    .preprocessing()
                    .is_none_or(|own| own.recipe != *recipe)
            {
                return Err(Error::Options(format!(
                    "the model takes {space}, so the recipe {recipe} cannot apply; leave it out"
                )));
            }
        }
        let paths = without_excluded(paths, options);
        // Two columns of numbers are a spectrum, except to a model of two features.
        let narrow = space.is_some_and(|space| space.width() == 2 && space.tag().is_none());
        let mut tables = Vec::new();
        for &path in &paths {
            tables.push(files::is_table(path, options.encoding)? || narrow);
        }
        let first = |is_table| Some(paths[tables.iter().position(|&is| is == is_table)?]);
        let is_for_model = space.is_some();
        let (space, source) = match (first(true), first(false)) {
            (None, None) => return Err(Error::NoSpectra("the paths given".into())),
            (Some(table), Some(other)) => {
                return Err(Error::Options(format!(
                    "{} is a table, but {} is not; give only tables or only spectra, \
                     or give the folder, in which tables are passed over",
                    table.display(),
                    other.display()
                )));
            }
            (Some(table), None) if options.shard.is_some() => {
                return Err(Error::Options(format!(
                    "{}: a table holds features already, and is not divided into shards",
                    table.display()
                )));
            }
            (Some(_), None) => {
                let (space, tables) = Tables::open(&paths, space, options)?;
                (space, Source::Tables(Box::new(tables)))
            }
            (None, Some(_)) if options.missing_as_zero => {
                let problem =
                    "the option `missing_as_zero` is for tables of features; leave it out";
                return Err(Error::Options(problem.into()));
            }
            (None, Some(_)) => {
                let (space, files) = Files::open(&paths, space, options, selection)?;
                (space, Source::Files(Box::new(files)))
            }
        };
        let own_kind = space.preprocessing().map(|own| own.kind);
        let ignores_kind = matches!(source, Source::Tables(_))
            && options.kind.is_some_and(|kind| Some(kind) != own_kind);
        let note = "the option `spectrum_kind` is not used, since a table holds features already";
        Ok(Self {
            space,
            source,
            is_for_model,
            notes: Vec::from_iter(ignores_kind.then(|| note.into())),
            failed: false,
        })
    }

    /// What the columns of each batch's features stand for.
    pub fn space(&self) -> &FeatureSpace {
        &self.space
    }

    /// About how many rows there will be, if that is known. It is an estimate, fit for a progress
    /// bar: a file may prove to hold several spectra, or none.
    pub fn expected_rows(&self) -> Option<u64> {
        match &self.source {
            Source::Tables(tables) => tables.expected_rows(),
            Source::Files(files) => Some(files.expected_rows),
        }
    }

    /// The names of a table's columns that are not features, in the order of [`Row::text`].
    pub fn text_columns(&self) -> &[String] {
        self.table().map_or(&[], |facts| &facts.text_columns)
    }

    /// More about those columns; `None` unless tables are read.
    pub fn table(&self) -> Option<&TableFacts> {
        match &self.source {
            Source::Tables(tables) => tables.facts(),
            Source::Files(_) => None,
        }
    }

    /// Whether rows may have a [sample](crate::Identity::sample) or a
    /// [position](crate::Identity::position).
    pub fn has_spots(&self) -> bool {
        match &self.source {
            Source::Tables(tables) => tables.facts().is_some_and(|facts| {
                facts.is_saved
                    && facts
                        .text_columns
                        .iter()
                        .any(|name| name == "sample" || name == "position")
            }),
            Source::Files(files) => files.has_spots,
        }
    }

    /// Whether the option `encoding` can matter. XML and Bruker's files have their own.
    pub fn has_text(&self) -> bool {
        !matches!(&self.source, Source::Files(files) if !files.has_text)
    }

    /// What the user should know of the input as a whole, such as files and columns passed over.
    /// The list is complete once the last batch is read.
    pub fn notes(&self) -> Vec<String> {
        let notes = match &self.source {
            Source::Tables(tables) => tables.notes().to_vec(),
            Source::Files(files) => files.notes(),
        };
        [notes, self.notes.clone()].concat()
    }

    /// Refuses saved features that were changed since, where a model expects them as they were.
    fn check_values(&mut self, batch: Batch) -> Result<Batch> {
        let Some(facts) = self.table().filter(|_| self.is_for_model) else {
            return Ok(batch);
        };
        if let Some((why, row)) = self
            .space
            .belied_by(batch.features.view())
            .zip(batch.rows.first())
        {
            if facts.is_saved {
                let problem =
                    format!("{why}; give the spectra themselves, or make the features again");
                return Err(Error::mismatch(&row.identity.source, problem));
            }
            // Its maker has vouched for such a table, perhaps in training too. Once is enough.
            self.notes
                .push(format!("{}: {why}", row.identity.source.display()));
            self.is_for_model = false;
        }
        Ok(batch)
    }
}

impl Iterator for Reader {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = match &mut self.source {
            _ if self.failed => return None,
            Source::Tables(tables) => tables.next_batch(&self.space),
            Source::Files(files) => Ok(files.next_batch()),
        };
        let batch = batch.and_then(|batch| batch.map(|batch| self.check_values(batch)).transpose());
        self.failed = batch.is_err();
        batch.transpose()
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reader({})", self.space)
    }
}

/// A shell pattern may sweep in the label sheet. Given alone, it is a table that labels itself.
fn without_excluded<'a>(paths: &'a [PathBuf], options: &ReadOptions) -> Vec<&'a Path> {
    let kept = paths
        .iter()
        .filter(|path| paths.len() == 1 || !options.excludes(path));
    kept.map(PathBuf::as_path).collect()
}
