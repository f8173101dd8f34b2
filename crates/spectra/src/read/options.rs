//! Choices about how spectra are read.

use std::path::{Path, PathBuf};

use ferulic_tables::Encoding;

use crate::{FeatureSpace, Identity, Preprocessing, Recipe, Shard, SpectrumKind};

/// How to read spectra. The default suits an instrument's folder and a plain table.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// How spectra become features; by default, the usual recipe for their kind. Given with a
    /// table, it declares that the table was made by this recipe.
    pub recipe: Option<Recipe>,
    /// Whether the spectra are profiles or peak lists; by default each is judged by its data.
    pub kind: Option<SpectrumKind>,
    /// The files hold spectra that the recipe has treated already, as in DRIAMS's `preprocessed`
    /// folder, so they are only binned.
    pub preprocessed: bool,
    /// A table's column of ids; by default the one called `id`, if there is one.
    pub id_column: Option<String>,
    /// Columns of a table that are never features, even if they hold numbers: the label, the group.
    /// Names that the table lacks are ignored.
    pub text_columns: Vec<String>,
    /// Carry on past damage that would otherwise stop the run: a bad row of a table, or a damaged
    /// file among training spectra.
    pub skip_damaged: bool,
    /// The encoding of text that has no byte-order mark.
    pub encoding: Encoding,
    /// A missing value among a table's features is 0, as where `NA` stands for an absent peak.
    pub missing_as_zero: bool,
    /// Files to pass over wherever they turn up, such as the label sheet.
    pub exclude: Vec<PathBuf>,
    /// Read only this share of the files.
    pub shard: Option<Shard>,
}

impl ReadOptions {
    pub(super) fn excludes(&self, path: &Path) -> bool {
        self.exclude.iter().any(|excluded| {
            excluded.file_name() == path.file_name()
                && excluded.canonicalize().ok() == path.canonicalize().ok()
        })
    }

    /// The space that the user says ready-made features are in.
    pub(super) fn declared_space(&self) -> Option<FeatureSpace> {
        let recipe = self.recipe.clone()?;
        Some(match self.kind {
            Some(kind) => FeatureSpace::from_preprocessing(Preprocessing::new(recipe, kind)),
            None => FeatureSpace::from_recipe(recipe),
        })
    }
}

/// What a data set asks of a reader beyond its options.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// Asked once of each file, before it is parsed; a refused file yields no row. It is not asked
    /// of a table's rows, nor of a file that may hold several spectra, which have no ids until then.
    pub wanted: Option<&'a dyn Fn(&Identity) -> bool>,
    /// Keep each spectrum as it was before alignment, for [`Dataset::from_rows`](crate::Dataset::from_rows).
    pub keep_prepared: bool,
}
