//! `ferulic calibrate`: fits one calibration of a saved model anew.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_pipeline::Pipeline;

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

    /// Make a panel's sets cover all of a spectrum's tested targets at once
    #[arg(long, conflicts_with = "per_class", help_heading = "Conformal sets")]
    joint: bool,

    /// Start from the default settings, not the model's: no pooling, per-class or joint sets, or error bounds
    #[arg(long)]
    reset: bool,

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
    /// Sets, decisions and novelty, on spectra that the model has never seen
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
    if *method == Calibration::Temperature {
        refuse_unused(
            &[("--reset", arguments.reset)],
            "has nothing to reset under --method temperature",
        )?;
    }
    if *method != Calibration::Conformal {
        refuse_unused(
            &[
                &sets.flags()[..],
                &decisions.flags(),
                &[("--pool", *pool), ("--joint", arguments.joint)],
            ]
            .concat(),
            "needs --method conformal",
        )?;
    }
    output.check(&data.paths())?;
    let model = Pipeline::load(&arguments.model)?;
    // A model's guarantees are a promise to its users, so they are kept unless they are changed.
    let kept = (!arguments.reset).then_some(&model);
    let asks_for_prior = laplace.flags().contains(&("--prior", true));
    let laplace = laplace.applied_to(
        kept.and_then(Pipeline::laplace_settings)
            .copied()
            .unwrap_or_default(),
    )?;
    let mut promises = kept
        .and_then(Pipeline::promises)
        .cloned()
        .unwrap_or_default();
    promises.sets = sets.applied_to(promises.sets)?;
    promises.bounds = decisions.applied_to(promises.bounds, sets)?;
    decisions.check_classes(promises.bounds.as_ref(), &model.classes())?;
    promises.pooled |= *pool;
    promises.joint |= arguments.joint;
    refuse_unused(
        &[(
            "--joint",
            arguments.joint && !model.label_rules().is_panel(),
        )],
        "needs a panel",
    )?;
    refuse_unused(
        &[(
            "--method laplace",
            *method == Calibration::Laplace && model.is_given(),
        )],
        "needs a network, and this model only calibrates given probabilities",
    )?;

    let ferulic_labels::Labelled { dataset, rules, .. } = data.load(Some(&model), None, [])?;
    let model = running.place(model, dataset.len() as f64)?;
    let calibrated = match method {
        Calibration::Laplace => model.calibrate_laplace(&dataset, &laplace),
        Calibration::Conformal => model.calibrate_conformal(&dataset, &promises, running.seed),
        Calibration::Temperature => model.calibrate_temperature(&dataset, running.seed),
    }
    .map_err(|error| data.locate(error))?;

    calibrated.warnings.iter().for_each(output::warn);
    let has_bounds = |model: &Pipeline| {
        model
            .promises()
            .is_some_and(|promises| promises.bounds.is_some())
    };
    if has_bounds(&model) && !has_bounds(&calibrated.model) {
        output::warn(
            "--reset dropped the model's error bounds; to set them anew, give --resistant",
        );
    }
    if asks_for_prior && calibrated.model.laplace_settings() != Some(&laplace) {
        output::warn(
            "only training can choose the prior on held-out spectra, so the marginal likelihood chose it",
        );
    }
    let [own, used] = [model.label_rules(), &rules].map(|rules| &rules.species);
    if !own.is_empty() && own != used {
        output::warn(format!(
            "the model is for {own:?}, and stays so, but these spectra are of {used:?}"
        ));
    }
    output.save(&calibrated.model)?;
    Ok(Outcome::Complete)
}
