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
        let remembered = model.and_then(|model| model.label_rules().label.as_ref());
        if labels
            .label
            .as_ref()
            .or(labels.antibiotic.as_ref())
            .or(remembered)
            .is_none()
        {
            return Err(super::wrong_call(
                "name the column of labels with --label, or for DRIAMS with --antibiotic",
            ));
        }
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

    /// Names the data's files before an error that is about their content. One that is about the
    /// settings is a wrong call.
    pub fn locate(&self, error: impl Into<anyhow::Error>) -> anyhow::Error {
        let error = error.into();
        if let Some(ferulic_training::Error::Settings(problem)) = error.downcast_ref() {
            return super::wrong_call(problem);
        }
        error.context(name_some(
            self.paths().iter().map(|path| path.to_string_lossy()),
        ))
    }
}

/// Warns if answers that were meant to be pooled each came from one spectrum.
pub(crate) fn warn_if_nothing_pooled(pools: bool, answers: usize, spectra: usize) {
    if pools && answers == spectra && spectra > 1 {
        output::warn(
            "replicates are to be pooled, but no two spectra share a sample; name its column with --sample, or give --no-pool",
        );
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
