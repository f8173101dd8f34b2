//! `ferulic train`: from labelled spectra to a model file.

use anyhow::Result;
use ferulic_labels::{Filter, holding_out};

use crate::Outcome;
use crate::arguments::data::{DataArguments, classify};
use crate::arguments::parts::PartArguments;
use crate::arguments::training::{Prepared, TrainingArguments};
use crate::model_output::ModelOutputArguments;
use crate::output::{Output, note};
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
    /// Leave out the rows that meet a condition, and all others of their groups, for `evaluate --where` to test
    #[arg(long, value_name = "CONDITION", help_heading = "Folds")]
    hold_out: Option<Filter>,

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
        hold_out,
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

    let column = hold_out.as_ref().map(|it| it.column().to_owned());
    let Prepared {
        trainer,
        mut dataset,
        bar,
    } = training.prepare(settings, &data, &Vec::from_iter(&column), Some(&output.out))?;
    if let Some(condition) = &hold_out {
        let (kept, left_out) = holding_out(&dataset, condition).map_err(classify)?;
        bar.suspend(|| note(left_out));
        dataset = kept;
    }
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
