//! `ferulic import`: converts a MaldiDeepKit model.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_pipeline::Pipeline;

use crate::Outcome;
use crate::arguments::spectra::RecipeArguments;
use crate::model_output::ModelOutputArguments;

/// Convert a model or an ensemble that MaldiDeepKit 0.3.0 saved
///
/// Keeps its input transform, temperature and threshold, and runs no code from its files. Give the
/// --recipe that made its training features, and it also reads instrument files. `calibrate` then
/// makes it ready for Laplace and conformal sets.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic import mlp.json --recipe maldiamrkit --out mlp.ferulic"
)]
pub(crate) struct Arguments {
    /// NAME.json, with NAME.pt beside it, or NAME.ensemble.json
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,
    #[command(flatten)]
    recipe: RecipeArguments,
    #[command(flatten)]
    output: ModelOutputArguments,
}

pub(crate) fn run(
    Arguments {
        model,
        recipe,
        output,
    }: Arguments,
) -> Result<Outcome> {
    let files = ["json", "pt"].map(|extension| model.with_extension(extension));
    let inputs: Vec<_> = files
        .iter()
        .chain(recipe.path())
        .map(AsRef::as_ref)
        .collect();
    output.check(&inputs)?;
    output.save(&Pipeline::import_maldideepkit(&model, recipe.recipe()?)?)?;
    Ok(Outcome::Complete)
}
