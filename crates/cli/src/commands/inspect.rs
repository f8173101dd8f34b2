//! `ferulic inspect`: describes a model, or what would be read from spectra.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use ferulic_pipeline::Pipeline;

use super::inspect_spectra;
use crate::Outcome;
use crate::arguments::spectra::{RecipeArguments, SpectraArguments};
use crate::output::{OutputArguments, has_extension};

/// Describe a model and its guarantee, or say what would be read from spectra and why
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ferulic inspect species.ferulic\n  ferulic inspect plates/",
    mut_arg("paths", |paths| paths.value_name("PATH").help("A model file, or spectra"))
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    spectra: SpectraArguments,
    #[command(flatten)]
    recipe: RecipeArguments,
    /// List every spectrum's figures of quality, and not only the poor spectra
    #[arg(long, help_heading = "Output")]
    quality: bool,
    #[command(flatten)]
    output: OutputArguments,
}

pub(crate) fn run(
    Arguments {
        spectra,
        recipe,
        quality,
        output,
    }: Arguments,
) -> Result<Outcome> {
    let inputs: Vec<_> = spectra
        .paths
        .iter()
        .chain(recipe.path())
        .map(AsRef::as_ref)
        .collect();
    let mut out = output.open(&inputs)?;
    if let [path] = &spectra.paths[..]
        && is_model(path)
    {
        let mut unused = spectra.given();
        unused.extend(recipe.path().map(|_| "--recipe"));
        unused.extend(quality.then_some("--quality"));
        for flag in unused {
            crate::output::warn(format!(
                "{flag} is for spectra, and is not used with a model"
            ));
        }
        let description = Pipeline::load(path)?.describe()?;
        match output.json {
            true => out.finish_with_json(&description)?,
            false => out.finish_with(description.to_string().as_bytes())?,
        }
        return Ok(Outcome::Complete);
    }
    let mut options = spectra.options();
    options.recipe = recipe.recipe()?;
    let outcome =
        inspect_spectra::describe(&spectra.paths, &options, output.json, quality, &mut out)?;
    out.finish()?;
    Ok(outcome)
}

/// By its name, so that a damaged model is called one, or by a safetensors header under any name.
fn is_model(path: &Path) -> bool {
    let mut start = [0; 10];
    let mut has_header = || {
        std::fs::File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
            && start.ends_with(b"\0\0{\"")
    };
    has_extension(path, "ferulic") || (path.is_file() && has_header())
}
