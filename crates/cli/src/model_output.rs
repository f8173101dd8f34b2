//! Saving a model, and saying what was saved.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_pipeline::Pipeline;

use crate::output::{self, Output};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct ModelOutputArguments {
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    pub out: PathBuf,

    /// Also print the model's description as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl ModelOutputArguments {
    /// Fails now, not after the work, if the file cannot be written or is one of `taken`.
    pub fn check(&self, taken: &[&Path]) -> Result<()> {
        Output::file(&self.out, taken).map(drop)
    }

    pub fn save(&self, model: &Pipeline) -> Result<()> {
        self.save_with(model, &model.describe()?)
    }

    /// `document` is what `--json` prints.
    pub fn save_with(&self, model: &Pipeline, document: &impl serde::Serialize) -> Result<()> {
        model.save(&self.out)?;
        let description = model.describe()?;
        description.to_string().lines().for_each(output::note);
        output::note(format!("{:<12} {}", "Saved", self.out.display()));
        if self.json {
            Output::standard().finish_with_json(document)
        } else {
            Ok(())
        }
    }
}
