//! `ferulic demo`: the whole job on simulated spectra.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ferulic_answers::{Answer, Assessment, Referral, Subject};
use ferulic_pipeline::{Block, Pipeline, ScoringOptions, Session};
use ferulic_spectra::{Dataset, Recipe, Simulation, Simulator, Spectrum, SpectrumKind};
use ferulic_tables::{AtomicFile, CsvRows};
use ferulic_training::{Settings, Trainer};
use ferulic_uncertainty::Method;

use crate::Outcome;
use crate::arguments::running::RunningArguments;
use crate::arguments::training::training_bar;
use crate::output::{self, Output};
use crate::report;
use crate::tables::answers::write_labelled;

/// The default preset, made small enough to train in seconds.
const SETTINGS: &str = "ensemble.members = 4\ntraining.epochs = 30";
/// Every fourth sample is kept out of training, to be tested on.
const TESTED_EVERY: usize = 4;

/// Simulate spectra, train, calibrate, predict and report; needs no files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ferulic demo --out demo")]
pub(crate) struct Arguments {
    /// Keep the report, the model, the simulated test spectra with their labels, a panel and a week
    /// of plates in this folder
    /// [default: only the report, as ferulic-demo-report.html]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    running: RunningArguments,
}

pub(crate) fn run(Arguments { out, running }: Arguments) -> Result<Outcome> {
    if let Some(folder) = &out {
        std::fs::create_dir_all(folder.join("spectra"))
            .with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let recipe = Recipe::default_for(SpectrumKind::Profile);
    let simulator = Simulator::default();
    let simulation = simulator.simulate(running.seed);
    let dataset = Dataset::from_spectra(
        &simulation.spectra,
        simulation.ids.clone(),
        simulation.labels.clone(),
        &recipe,
    )?
    .with_samples(simulation.samples.clone())?;
    // The simulator goes through the classes in rounds of one sample each.
    let round = |row: usize| row / (simulator.classes * simulator.replicates);
    let (tested, trained): (Vec<usize>, Vec<usize>) =
        (0..dataset.len()).partition(|&row| round(row).is_multiple_of(TESTED_EVERY));

    let (bar, callback) = training_bar();
    let trainer = Trainer::new(Settings::from_toml(SETTINGS)?)?
        .with_seed(running.seed)
        .with_device(running.device());
    let model = trainer
        .on_progress(callback)
        .fit(&dataset.subset(&trained))?;
    bar.finish_and_clear();
    let test_set = dataset.subset(&tested);
    let mut session = Session::new(&model, &ScoringOptions::default())?;
    let assessment = session
        .assess(&test_set, test_set.groups())?
        .0
        .swap_remove(0);

    let metrics = assessment.metrics(None)?.evaluation;
    let mut text = format!(
        "Simulated spectra: trained on {} of {} classes, and tested on {} from other samples.\n\
         Accuracy {:.0}%. The 90% sets held the true class for {:.0}% of them.\n\n",
        trained.len(),
        simulation.classes.len(),
        tested.len(),
        100.0 * metrics.accuracy,
        100.0 * metrics.coverage.unwrap_or(f64::NAN),
    );
    describe_examples(&mut text, &model, &simulation, &recipe, running.seed)?;
    super::demo_panel::show(&mut text, &running, out.as_deref())?;
    let page = out
        .as_ref()
        .map_or("ferulic-demo-report.html".into(), |folder| {
            folder.join("report.html")
        });
    report::write_demo(&page, &model, &test_set, &assessment, running.seed)?;
    Output::standard().finish_with(text.as_bytes())?;
    output::note(format!("The report is in {}", page.display()));
    if let Some(folder) = &out {
        keep(
            folder,
            &model,
            &assessment,
            tested.iter().map(|&row| &simulation.spectra[row]),
        )?;
        super::demo_week::keep(&folder.join("week"), &simulator, running.seed)?;
        output::note(format!(
            "\nNow try: ferulic predict {0}/model.ferulic {0}/spectra --method laplace",
            folder.display()
        ));
    }
    Ok(Outcome::Complete)
}

/// Three new spectra, and what each method makes of them.
fn describe_examples(
    text: &mut String,
    model: &Pipeline,
    simulation: &Simulation,
    recipe: &Recipe,
    seed: u64,
) -> Result<()> {
    let classes = &simulation.classes;
    let examples = [
        (
            format!("Sure: a typical {}", classes[0]),
            simulation.sure(0, seed),
        ),
        (
            format!(
                "Ambiguous: halfway between {} and {}",
                classes[0], classes[1]
            ),
            simulation.ambiguous(0, 1, seed),
        ),
        (
            "Unfamiliar: an organism that training never saw".into(),
            simulation.unfamiliar(seed),
        ),
    ];
    let (titles, spectra): (Vec<String>, Vec<Spectrum>) = examples.into_iter().unzip();
    let examples = Dataset::from_spectra(&spectra, titles.clone(), titles.clone(), recipe)?;
    let score = |method| -> Result<Vec<Answer>> {
        let (mut options, mut answers) = (ScoringOptions::default(), Vec::new());
        (options.method, options.seed) = (method, seed);
        let subjects = titles.iter().map(Subject::new).collect();
        Session::new(model, &options)?.add(
            subjects,
            examples.features(),
            &mut |block: Block| {
                answers.extend(block.answers);
                anyhow::Ok(())
            },
        )?;
        Ok(answers)
    };
    let [best, dropout, laplace] = [
        score(None)?,
        score(Some(Method::McDropout))?,
        score(Some(Method::Laplace))?,
    ];
    let classes = model.classifier().classes();
    for (row, answer) in best.iter().enumerate() {
        let [estimate, dropout, laplace] = [answer, &dropout[row], &laplace[row]]
            .map(|answer| answer.estimate.clone().unwrap_or_default());
        let set: Vec<&str> = estimate
            .set
            .iter()
            .flatten()
            .map(|&class| classes[class].as_str())
            .collect();
        let advice = match answer.referral {
            None => "accept",
            Some(Referral::Unfamiliar) => "refer, since it is unlike the training data",
            Some(_) => "refer, since its set is not one class",
        };
        writeln!(text, "{}", answer.subject.id)?;
        writeln!(
            text,
            "  {} with probability {:.2}, set {{{}}}: {advice}",
            classes[estimate.prediction],
            estimate.probabilities[estimate.prediction],
            set.join(", ")
        )?;
        writeln!(
            text,
            "  uncertainty {:.2} (ensemble), {:.2} (MC dropout), {:.2} (Laplace); novelty p {:.2}",
            estimate.uncertainty,
            dropout.uncertainty,
            laplace.uncertainty,
            estimate.novelty_p.unwrap_or(f64::NAN),
        )?;
    }
    Ok(())
}

/// Writes what a user needs to try the other commands.
fn keep<'a>(
    folder: &Path,
    model: &Pipeline,
    assessment: &Assessment,
    spectra: impl Iterator<Item = &'a Spectrum>,
) -> Result<()> {
    let create = |name: &str| Output::file(&folder.join(name), &[]);
    model.save(folder.join("model.ferulic"))?;
    write_labelled(
        create("predictions.csv")?,
        std::slice::from_ref(assessment),
        None,
    )?;
    let mut sheet = CsvRows::new();
    sheet.text("id").text("species").text("sample").end_row();
    for (one, spectrum) in assessment.tested.iter().zip(spectra) {
        let id = &one.answer.subject.id;
        sheet
            .text(id)
            .text(&assessment.classes[one.label])
            .text(one.answer.subject.sample_or_id())
            .end_row();
        write_spectrum(&folder.join(format!("spectra/{id}.csv")), "", spectrum, 1.0)?;
    }
    create("labels.csv")?.finish_with(sheet.as_bytes())
}

/// Writes the points below `comment`, with each m/z multiplied by `stretch`.
pub(super) fn write_spectrum(
    path: &Path,
    comment: &str,
    spectrum: &Spectrum,
    stretch: f64,
) -> Result<()> {
    let mut points = CsvRows::new();
    points.text("mz").text("simulated_intensity").end_row();
    for (&mz, &intensity) in spectrum.mz().iter().zip(spectrum.intensity()) {
        points.number(stretch * mz).number(intensity).end_row();
    }
    // An earlier demo's spectra may be replaced.
    let mut file = AtomicFile::create(path)?;
    std::io::Write::write_all(&mut file, &[comment.as_bytes(), points.as_bytes()].concat())?;
    Ok(file.commit()?)
}
