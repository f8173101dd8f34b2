//! Training an ensemble as several jobs.

use std::path::PathBuf;

use ferulic_pipeline::Pipeline;
use ferulic_spectra::Dataset;
use ferulic_training::Trainer;

#[derive(clap::Args)]
#[command(next_help_heading = "Training as several jobs")]
pub(crate) struct PartArguments {
    /// Train only this member, from 1, and write it as a part for --merge
    #[arg(long, value_name = "I", conflicts_with = "merge")]
    member: Option<usize>,

    /// Make the model from these parts. Give the data and flags that each --member had
    #[arg(long, value_name = "PART", num_args = 1..)]
    pub merge: Vec<PathBuf>,
}

impl PartArguments {
    /// The whole model, or the part that was asked for.
    pub fn fit(&self, trainer: &Trainer, dataset: &Dataset) -> ferulic_training::Result<Pipeline> {
        match (self.member, self.merge.as_slice()) {
            (Some(number), _) => trainer.fit_part(dataset, number),
            (None, []) => trainer.fit(dataset),
            (None, paths) => {
                let load = |path: &PathBuf| Ok((path.display().to_string(), Pipeline::load(path)?));
                let parts: ferulic_pipeline::Result<Vec<_>> = paths.iter().map(load).collect();
                trainer.merge(dataset, &parts?)
            }
        }
    }
}
