//! Spectra together with their labels.

use std::path::Path;

use anyhow::Result;
use ferulic_labels::{Annotator, LabelRules, Labelled};
use ferulic_pipeline::Pipeline;
use ferulic_spectra::{FeatureSpace, Reader, Recipe};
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
    ) -> Result<Labelled> {
        let mut read = self.spectra.options();
        read.recipe = recipe;
        let mut labels = self.labels.options()?;
        labels.extra_columns.extend(columns.into_iter().cloned());
        let bar = output::progress(None, "spectra read");
        let stored = model.map(|model| (model.space(), model.label_rules()));
        let progress = |count| bar.set_position(count);
        let mut labelled = Labelled::load(&self.spectra.paths, &read, &labels, stored, &progress)
            .map_err(classify)?;
        bar.finish_and_clear();
        if let Some(model) = model {
            labelled = labelled.spelled_as(model.classifier().classes())?;
        }
        labelled.notes.iter().for_each(output::note);
        Ok(labelled)
    }

    /// Opens the spectra for a model that is to score them, with what gives each its sample.
    pub fn open_for(
        &self,
        space: &FeatureSpace,
        rules: &LabelRules,
    ) -> Result<(Reader, Annotator)> {
        let mut annotator = Annotator::new(&self.labels.options()?, rules).map_err(classify)?;
        let reader = annotator.open(&self.spectra.paths, space, &self.spectra.options());
        Ok((reader.map_err(classify)?, annotator))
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

/// Tells a wrong call from a fault in the files.
pub(crate) fn classify(error: ferulic_spectra::Error) -> anyhow::Error {
    match error {
        ferulic_spectra::Error::Options(problem) => super::wrong_call(problem),
        other => other.into(),
    }
}

/// How a command that scored this data set ends.
pub(crate) fn outcome_of(labelled: &Labelled) -> Outcome {
    if labelled.unusable > 0 {
        Outcome::SomeUnusable
    } else {
        Outcome::Complete
    }
}
