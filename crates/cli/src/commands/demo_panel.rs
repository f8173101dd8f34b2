//! The second part of `ferulic demo`: the species and then its drugs, at a simulated site.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use ferulic_answers::{Answer, Decision, Subject};
use ferulic_labels::LabelRules;
use ferulic_pipeline::{Block, Session};
use ferulic_spectra::{Dataset, Site};
use ferulic_tables::CsvRows;
use ferulic_training::{Settings, Trainer};

use crate::arguments::running::RunningArguments;
use crate::output::Output;

/// Bounds that a few hundred isolates can support.
const SETTINGS: &str =
    "ensemble.members = 4\ntraining.epochs = 30\ndecisions = { very_major = 0.05, major = 0.05 }";
const TRAINED: usize = 800;
const TESTED: usize = 200;
const SHOWN: usize = 6;

/// Adds a few antibiograms to `text`, and keeps the model and its test table in `folder`.
pub(super) fn show(
    text: &mut String,
    running: &RunningArguments,
    folder: Option<&Path>,
) -> Result<()> {
    let site = Site::default();
    let (trained, tested) = (
        site.simulate(TRAINED, running.seed)?,
        site.simulate(TESTED, running.seed.wrapping_add(1))?,
    );
    let mut rules = LabelRules::default();
    rules.targets = trained
        .targets()
        .iter()
        .flat_map(|target| target.name())
        .map(String::from)
        .collect();
    rules.by_species = rules.targets.first().cloned();
    let trainer = Trainer::new(Settings::from_toml(SETTINGS)?)?.with_label_rules(rules.clone());
    let model = trainer
        .with_seed(running.seed)
        .with_device(running.device())
        .fit(&trained)?;

    writeln!(
        text,
        "\nA simulated panel: one model names the species, then each drug with both errors bounded by 5%."
    )?;
    let line = |cells: Vec<&str>| {
        cells
            .iter()
            .map(|cell| format!("  {cell:<11}"))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    writeln!(
        text,
        "{}",
        line(rules.targets.iter().map(String::as_str).collect())
    )?;
    let (first, classes) = (tested.subset(&Vec::from_iter(0..SHOWN)), model.classes());
    let word = |answer: &Answer| {
        let predicted = answer
            .estimate
            .as_ref()
            .map(|it| classes[answer.target][it.prediction].as_str());
        answer
            .decision()
            .map(Decision::name)
            .or(predicted)
            .unwrap_or_default()
    };
    let subjects = first.ids().iter().map(Subject::new).collect();
    Session::new(&model, &Default::default())?.add(
        subjects,
        first.features(),
        &mut |block: Block| {
            block.by_subject().try_for_each(|answers| {
                writeln!(text, "{}", line(answers.iter().map(word).collect()))
            })?;
            anyhow::Ok(())
        },
    )?;
    if let Some(folder) = folder {
        model.save(folder.join("panel.ferulic"))?;
        Output::file(&folder.join("panel.csv"), &[])?.finish_with(table(&tested).as_bytes())?;
    }
    Ok(())
}

/// Ids, labels and features in one table.
fn table(dataset: &Dataset) -> CsvRows {
    let mut rows = CsvRows::new();
    let names = dataset
        .targets()
        .iter()
        .flat_map(|target| target.name())
        .map(String::from);
    let bins = (1..=dataset.features().ncols()).map(|bin| format!("simulated_bin_{bin}"));
    names
        .chain(bins)
        .fold(rows.text("id"), |rows, name| rows.text(&name))
        .end_row();
    for (row, features) in dataset.features().rows().into_iter().enumerate() {
        let labels = dataset.targets().iter().map(|target| &target.labels()[row]);
        let line = labels.fold(rows.text(&dataset.ids()[row]), |rows, label| {
            rows.text(label)
        });
        features
            .iter()
            .fold(line, |rows, &value| rows.number(value.into()))
            .end_row();
    }
    rows
}
