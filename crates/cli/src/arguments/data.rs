//! Spectra together with their labels.

use std::path::Path;

use anyhow::Result;
use ferulic_pipeline::Pipeline;
use ferulic_spectra::{Dataset, Recipe};
use ferulic_tables::name_some;

use super::labels::LabelArguments;
use super::spectra::SpectraArguments;
use crate::{Outcome, output};

#[derive(clap::Args)]
pub(crate) struct DataArguments {
    #[command(flatten)]
    pub spectra: SpectraArguments,
    #[command(flatten)]
    pub labels: LabelArguments,
}

impl DataArguments {
    /// The files that no output may replace.
    pub fn paths(&self) -> Vec<&Path> {
        self.spectra
            .paths
            .iter()
            .map(AsRef::as_ref)
            .chain(self.labels.sheet())
            .collect()
    }

    /// Reads the data, in `model`'s space if there is one, keeping `columns` beside the labels.
    pub fn load<'a>(
        &self,
        model: Option<&Pipeline>,
        recipe: Option<Recipe>,
        columns: impl IntoIterator<Item = &'a String>,
    ) -> Result<Dataset> {
        let mut read = self.spectra.options();
        read.recipe = recipe;
        let mut labels = self.labels.options()?;
        labels.extra_columns.extend(columns.into_iter().cloned());
        let bar = output::progress(None, "spectra read");
        let model = model.map(|model| (model.space(), model.label_rules()));
        let dataset =
            Dataset::load_with_progress(&self.spectra.paths, &read, &labels, model, &|count| {
                bar.set_position(count)
            })?;
        bar.finish_and_clear();
        dataset.notes().iter().for_each(output::note);
        Ok(dataset)
    }

    /// Names the data's files before an error that is about their content.
    pub fn locate(&self, error: impl Into<anyhow::Error>) -> anyhow::Error {
        error.into().context(name_some(
            self.paths().iter().map(|path| path.to_string_lossy()),
        ))
    }
}

/// How a command that scored this data set ends.
pub(crate) fn outcome_of(dataset: &Dataset) -> Outcome {
    if dataset.unusable() > 0 {
        Outcome::SomeUnusable
    } else {
        Outcome::Complete
    }
}
