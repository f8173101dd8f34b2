//! The arguments that name spectra, and say how to read them.

use std::path::PathBuf;

use ferulic_spectra::{ReadOptions, Recipe, RecipeError, SpectrumKind};
use ferulic_tables::Encoding;

use crate::Usage;

#[derive(clap::Args)]
pub(crate) struct SpectraArguments {
    /// Files, folders or archives of spectra, or tables with one spectrum a row (text or .npy)
    #[arg(value_name = "SPECTRA", required = true)]
    pub(crate) paths: Vec<PathBuf>,

    /// What the spectra are [default: judged by the data]
    #[arg(long, value_name = "KIND", ignore_case = true)]
    spectrum_kind: Option<Kind>,

    /// Leave out damaged training spectra and bad rows of a table, instead of stopping
    #[arg(long)]
    skip_damaged: bool,

    /// Read a missing value in a table of features as 0, as where NA stands for an absent peak
    #[arg(long)]
    missing_as_zero: bool,

    /// The encoding of text files without a byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// The detector's trace
    Profile,
    /// One point for each peak; binned, never smoothed
    Peaks,
}

impl SpectraArguments {
    pub(crate) fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        options.skip_damaged = self.skip_damaged;
        options.missing_as_zero = self.missing_as_zero;
        options.encoding = self.encoding.unwrap_or_default();
        options.kind = self.spectrum_kind.map(|kind| match kind {
            Kind::Profile => SpectrumKind::Profile,
            Kind::Peaks => SpectrumKind::Peaks,
        });
        options
    }

    /// Those of these flags that were given.
    pub(crate) fn given(&self) -> Vec<&'static str> {
        let flags = [
            ("--spectrum-kind", self.spectrum_kind.is_some()),
            ("--skip-damaged", self.skip_damaged),
            ("--missing-as-zero", self.missing_as_zero),
            ("--encoding", self.encoding.is_some()),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, is_given)| is_given.then_some(flag))
            .collect()
    }
}

#[derive(clap::Args)]
pub(crate) struct RecipeArguments {
    /// How spectra become features: driams, driams-aligned, maldiamrkit, peaks or a TOML file
    /// [default: driams for profiles, peaks for peak lists]
    #[arg(long, value_name = "NAME|FILE.toml")]
    recipe: Option<PathBuf>,
}

impl RecipeArguments {
    pub(crate) fn recipe(&self) -> anyhow::Result<Option<Recipe>> {
        match self.recipe.as_ref().map(Recipe::resolve).transpose() {
            Err(unknown @ RecipeError::Unknown(_)) => Err(Usage(unknown.to_string()).into()),
            other => Ok(other?),
        }
    }

    /// What was given, which may be a file that no output should replace.
    pub(crate) fn path(&self) -> Option<&PathBuf> {
        self.recipe.as_ref()
    }
}
