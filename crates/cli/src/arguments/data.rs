//! Spectra, or given probabilities, together with their labels.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_given::{GivenOptions, Unlabelled};
use ferulic_labels::{Annotator, LabelOptions, LabelRules, Labelled};
use ferulic_pipeline::Pipeline;
use ferulic_spectra::{FeatureSpace, Reader, Recipe};
use ferulic_tables::name_some;

use super::given::GivenArguments;
use super::labels::LabelArguments;
use super::refuse_unused;
use super::spectra::SpectraArguments;
use crate::{Outcome, output};

#[derive(clap::Args)]
pub(crate) struct DataArguments {
    #[command(flatten)]
    pub spectra: SpectraArguments,
    #[command(flatten)]
    pub labels: LabelArguments,
    #[command(flatten)]
    given: GivenArguments,
}

impl DataArguments {
    /// The files that no output may replace.
    pub fn paths(&self) -> Vec<&Path> {
        self.spectra
            .paths
            .iter()
            .map(AsRef::as_ref)
            .chain(self.labels.paths())
            .collect()
    }

    /// Reads the data, in `model`'s space if there is one, keeping `columns` beside the labels.
    pub fn load<'a>(
        &self,
        model: Option<&Pipeline>,
        recipe: Option<Recipe>,
        columns: impl IntoIterator<Item = &'a String>,
    ) -> Result<Labelled> {
        if model.is_some_and(Pipeline::is_given) {
            return self.load_given(model, columns);
        }
        let mut labels = self.labels.options()?;
        labels.extra_columns.extend(columns.into_iter().cloned());
        self.load_spectra(&self.spectra.paths, &labels, model, recipe)
    }

    pub fn load_spectra(
        &self,
        paths: &[PathBuf],
        labels: &LabelOptions,
        model: Option<&Pipeline>,
        recipe: Option<Recipe>,
    ) -> Result<Labelled> {
        self.refuse_given_flags()?;
        let mut read = self.spectra.options();
        read.recipe = recipe;
        let bar = output::progress(None, "spectra read");
        let stored = model.map(|model| (model.space(), model.label_rules()));
        let progress = |count| bar.set_position(count);
        let mut labelled =
            Labelled::load(paths, &read, labels, stored, &progress).map_err(classify)?;
        bar.finish_and_clear();
        if let Some(model) = model {
            labelled = labelled.spelled_as(&model.classes())?;
        }
        labelled.notes.iter().for_each(output::note);
        Ok(labelled)
    }

    /// Reads the paths as one table of probabilities, as `model` takes them if there is one.
    pub fn load_given<'a>(
        &self,
        model: Option<&Pipeline>,
        columns: impl IntoIterator<Item = &'a String>,
    ) -> Result<Labelled> {
        let mut labels = self.labels.options()?;
        labels.extra_columns.extend(columns.into_iter().cloned());
        self.load_table(&self.spectra.paths, &labels, model)
    }

    pub fn load_table(
        &self,
        paths: &[PathBuf],
        labels: &LabelOptions,
        model: Option<&Pipeline>,
    ) -> Result<Labelled> {
        let classes = model.map(Pipeline::classes);
        let stored = model.map(Pipeline::label_rules).zip(classes.as_deref());
        let labelled =
            ferulic_given::load(paths, &self.given_options()?, labels, stored).map_err(classify)?;
        labelled.notes.iter().for_each(output::note);
        Ok(labelled)
    }

    /// Reads the probabilities that `model` is to answer for.
    pub fn read_given(&self, model: &Pipeline) -> Result<Unlabelled> {
        let (given, labels) = (self.given_options()?, self.labels.options()?);
        let table = ferulic_given::read(
            &self.spectra.paths,
            &given,
            &labels,
            model.label_rules(),
            &model.classes(),
        );
        let table = table.map_err(classify)?;
        table.warnings.iter().for_each(output::note);
        Ok(table)
    }

    fn given_options(&self) -> Result<GivenOptions> {
        let flags = self
            .spectra
            .given()
            .into_iter()
            .map(|flag| (flag, flag != "--encoding"));
        refuse_unused(
            &Vec::from_iter(flags),
            "is for spectra, and these are probabilities",
        )?;
        Ok(self.given.options(self.spectra.options().encoding))
    }

    fn refuse_given_flags(&self) -> Result<()> {
        refuse_unused(
            &self.given.flags(),
            "is for a table of probabilities, with the model `given`",
        )
    }

    /// Opens the spectra for a model that is to score them, with what gives each its sample.
    pub fn open_for(
        &self,
        space: &FeatureSpace,
        rules: &LabelRules,
    ) -> Result<(Reader, Annotator)> {
        self.refuse_given_flags()?;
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
        if let Some(ferulic_training::Error::Pipeline(
            cause @ ferulic_pipeline::Error::NeedsNetwork(_),
        )) = error.downcast_ref()
        {
            return super::wrong_call(cause);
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
