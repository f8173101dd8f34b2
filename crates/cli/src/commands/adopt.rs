//! `ferulic adopt`: brings a saved model to a new site.

use std::path::PathBuf;

use anyhow::Result;
use ferulic_labels::{Filter, Labelled};
use ferulic_pipeline::Pipeline;
use ferulic_tables::CsvRows;
use ferulic_training::{Adoption, Settings, Trainer};

use crate::Outcome;
use crate::arguments::data::DataArguments;
use crate::arguments::guarantees::{DecisionArguments, SetArguments};
use crate::arguments::running::RunningArguments;
use crate::arguments::training::training_bar;
use crate::arguments::{refuse_unused, wrong_call};
use crate::model_output::ModelOutputArguments;
use crate::output::{self, Output};

/// Bring a model to a new site, with a few of its labelled spectra
///
/// Compares recalibrating, fine-tuning, training afresh and, with --old, pooling, by cross-validation
/// on those spectra. The best gets sets, bounds and novelty that refer to the new site.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic adopt species.ferulic local/ --labels local.csv --group patient --out local.ferulic",
    mut_arg("json", |flag| flag.help("Print the candidates and the choice as one JSON object"))
)]
pub(crate) struct Arguments {
    /// The model file
    model: PathBuf,

    #[command(flatten)]
    data: DataArguments,

    /// Spectra that the model was trained on, or other earlier ones. May be repeated
    #[arg(long, value_name = "SPECTRA", help_heading = "Earlier data")]
    old: Vec<PathBuf>,

    /// Their sheet [default: that of --labels]
    #[arg(
        long,
        value_name = "SHEET",
        requires = "old",
        help_heading = "Earlier data"
    )]
    old_labels: Option<PathBuf>,

    /// Keeps those that meet a condition, as --where does for the new ones. May be repeated
    #[arg(
        long,
        value_name = "CONDITION",
        requires = "old",
        help_heading = "Earlier data"
    )]
    old_where: Vec<Filter>,

    #[command(flatten)]
    sets: SetArguments,
    #[command(flatten)]
    decisions: DecisionArguments,
    #[command(flatten)]
    output: ModelOutputArguments,
    #[command(flatten)]
    running: RunningArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments {
        data,
        sets,
        decisions,
        output,
        running,
        ..
    } = &arguments;
    let mut taken = data.paths();
    taken.extend((arguments.old.iter().chain(&arguments.old_labels)).map(PathBuf::as_path));
    taken.push(&arguments.model);
    output.check(&taken)?;
    let model = Pipeline::load(&arguments.model)?;
    refuse_unused(
        &[("--old", !arguments.old.is_empty() && model.is_given())],
        "needs a network, and this model only calibrates given probabilities",
    )?;
    let mut settings = Settings::of_model(&model)?;
    settings.conformal = sets.applied_to(settings.conformal)?;
    settings.decisions = decisions.applied_to(settings.decisions, sets)?;
    settings.fine_tuning = Default::default();
    settings.validate().map_err(wrong_call)?;
    decisions.check_classes(settings.decisions.as_ref(), &model.classes())?;

    let local = data.load(Some(&model), None, [])?.dataset;
    let earlier = (!arguments.old.is_empty()).then(|| arguments.load_old(&model));
    let earlier = earlier.transpose()?.map(|labelled| labelled.dataset);
    let (bar, callback) = training_bar();
    let trainer = Trainer::new(settings)?
        .with_seed(running.seed)
        .with_device(running.device());
    let adoption = trainer
        .on_progress(callback)
        .adopt(&model, &local, earlier.as_ref());
    bar.finish_and_clear();
    let adoption = adoption.map_err(|error| data.locate(error))?;

    output.save_with(&adoption.model, &adoption)?;
    adoption.warnings.iter().for_each(output::warn);
    if !output.json {
        Output::standard().finish_with(table(&adoption).as_bytes())?;
    }
    Ok(Outcome::Complete)
}

impl Arguments {
    fn load_old(&self, model: &Pipeline) -> Result<Labelled> {
        let mut labels = self.data.labels.options()?;
        labels.sheet = self.old_labels.clone().or(labels.sheet);
        labels.filters.clone_from(&self.old_where);
        self.data
            .load_spectra(&self.old, &labels, Some(model), None)
    }
}

fn table(adoption: &Adoption) -> CsvRows {
    let mut rows = CsvRows::new();
    for name in ["candidate", "nll", "auroc", "chosen", "skipped"] {
        rows.text(name);
    }
    rows.end_row();
    for candidate in &adoption.candidates {
        rows.text(candidate.name.name())
            .number(candidate.nll.unwrap_or(f64::NAN))
            .number(candidate.auroc.unwrap_or(f64::NAN))
            .text(if candidate.name == adoption.chosen {
                "yes"
            } else {
                "no"
            })
            .text(candidate.skipped.as_deref().unwrap_or_default())
            .end_row();
    }
    rows
}
