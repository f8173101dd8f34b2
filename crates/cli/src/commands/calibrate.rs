//! `ferulic calibrate`: fits one calibration of a saved model anew.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_pipeline::{ConformalOptions, Pipeline};

use crate::arguments::data::DataArguments;
use crate::arguments::guarantees::{DecisionArguments, LaplaceArguments, SetArguments};
use crate::arguments::refuse_unused;
use crate::arguments::running::RunningArguments;
use crate::model_output::ModelOutputArguments;
use crate::{Outcome, output};

/// Fit a model's Laplace posterior, conformal sets or temperature on labelled spectra
///
/// `train` has already done all three. Calibrate again for a new site, for other settings, or after
/// `import`. --out may name the model itself, which is then replaced.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic calibrate mrsa.ferulic local.csv --method conformal --resistant R --out local.ferulic"
)]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,

    /// What to fit
    #[arg(long, value_enum, ignore_case = true)]
    method: Calibration,

    /// Pool each sample's replicates into one answer, here and in later predictions
    #[arg(long, help_heading = "Conformal sets")]
    pool: bool,

    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    sets: SetArguments,
    #[command(flatten)]
    decisions: DecisionArguments,
    #[command(flatten)]
    laplace: LaplaceArguments,
    #[command(flatten)]
    output: ModelOutputArguments,
    #[command(flatten)]
    running: RunningArguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Calibration {
    /// The posterior, on any labelled spectra; usually the training data
    Laplace,
    /// Sets and decisions, on spectra that the model has never seen
    Conformal,
    /// One temperature, on spectra that the model has never seen
    Temperature,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        method,
        pool,
        data,
        sets,
        decisions,
        laplace,
        output,
        running,
        ..
    } = &arguments;
    if *method != Calibration::Laplace {
        refuse_unused(&laplace.flags(), "needs --method laplace")?;
    }
    if *method != Calibration::Conformal {
        refuse_unused(
            &[&sets.flags()[..], &decisions.flags(), &[("--pool", *pool)]].concat(),
            "needs --method conformal",
        )?;
    }
    let (laplace, conformal) = (
        laplace.applied_to(Default::default())?,
        sets.applied_to(Default::default())?,
    );
    output.check(&data.paths())?;
    let model = Pipeline::load(&arguments.model)?;
    // Error bounds are a promise to users of the model, so they are kept unless they are changed.
    let decisions = decisions.applied_to(model.decision_settings().cloned(), sets)?;

    let dataset = data.load(Some(&model), None, [])?;
    let model = running.place(model, dataset.len() as f64)?;
    let calibrated = match method {
        Calibration::Laplace => model.calibrate_laplace(&dataset, &laplace),
        Calibration::Conformal => {
            let mut options = ConformalOptions::default();
            (options.conformal, options.decisions) = (conformal, decisions);
            (options.pool, options.seed) = (*pool, running.seed);
            model.calibrate_conformal(&dataset, &options)
        }
        Calibration::Temperature => model.calibrate_temperature(&dataset),
    }
    .map_err(|error| data.locate(error))?;

    if *method != Calibration::Laplace {
        model
            .overlap_warnings(&dataset)
            .iter()
            .for_each(output::warn);
    }
    if model.conformal_settings().is_some() && calibrated.conformal_settings().is_none() {
        output::warn(
            "the sets were calibrated at the old temperature and are gone; calibrate them on further spectra",
        );
    }
    output.save(&calibrated)?;
    Ok(Outcome::Complete)
}
