//! `ferulic train`: from labelled spectra to a model file.

use anyhow::Result;

use crate::Outcome;
use crate::arguments::data::DataArguments;
use crate::arguments::parts::PartArguments;
use crate::arguments::training::{Prepared, TrainingArguments};
use crate::model_output::ModelOutputArguments;
use crate::output::Output;
use crate::tables::epochs;

/// Train a model that is ready for every uncertainty method
///
/// Splits the data without dividing a group, trains, and fits the temperature, the Laplace
/// posterior, the conformal sets and the novelty score. The same seed gives the same model.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic train plates/ --labels sheet.xlsx --label species --group patient --out species.ferulic"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    training: TrainingArguments,
    #[command(flatten)]
    parts: PartArguments,
    #[command(flatten)]
    output: ModelOutputArguments,
}

pub(crate) fn run(
    Arguments {
        data,
        training,
        parts,
        output,
    }: Arguments,
) -> Result<Outcome> {
    let settings = training.settings()?;
    let base = settings.fine_tuning.from.clone();
    let mut taken = data.paths();
    taken.extend(training.paths().chain(base.as_deref()));
    taken.extend(parts.merge.iter().map(|part| part.as_path()));
    output.check(&taken)?;
    taken.push(&output.out);
    let log = Output::extra(&training.log, &mut taken)?;

    let Prepared {
        trainer,
        dataset,
        bar,
    } = training.prepare(settings, &data, &[], Some(&output.out))?;
    let model = parts.fit(&trainer, &dataset);
    bar.finish_and_clear();
    let model = model.map_err(|error| data.locate(error))?;
    output.save(&model)?;
    if let Some(log) = log {
        log.finish_with(epochs::csv(std::slice::from_ref(model.provenance())).as_bytes())?;
    }
    trainer.remove_checkpoints();
    Ok(Outcome::Complete)
}
