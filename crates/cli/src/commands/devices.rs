//! `ferulic devices`: lists the GPUs, and tries each beside the CPU.

use anyhow::{Result, bail};
use ferulic_classifier::{Device, Trial, Work};
use ferulic_tables::{CsvRows, name_some};
use ferulic_training::Settings;
use serde_json::{Map, Value, json};

use crate::Outcome;
use crate::output::{self, OutputArguments};

/// `[features, classes]`: the bins of a whole spectrum.
const SHAPE: [usize; 2] = [6000, 2];

/// The preset's layers and long sums, at a size that a software adapter finishes in seconds.
const NARROW_CNN: &str = "base = 'cnn'\nnetwork = { channels = [8, 8], pool = 4, dense = 16 }";

const COLUMNS: [&str; 12] = [
    "device",
    "kind",
    "api",
    "driver",
    "model",
    "work",
    "status",
    "difference",
    "spectra_per_second",
    "cpu_spectra_per_second",
    "auto",
    "problem",
];

/// List the GPUs, check each against the CPU, and time it
///
/// Each adapter trains and predicts on simulated spectra of 6000 bins. `status` says whether it gave
/// the CPU's numbers, and `auto` whether a long job of that kind would be sent to it. The exit code is
/// 1 if an adapter differs or fails.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ferulic devices --model cnn --model transformer")]
pub(crate) struct Arguments {
    /// A preset or TOML file to try; repeat for more [default: the default, and a narrow CNN]
    #[arg(long, value_name = "NAME|FILE")]
    model: Vec<String>,
    #[command(flatten)]
    output: OutputArguments,
}

pub(crate) fn run(arguments: Arguments) -> Result<Outcome> {
    let mut models = Vec::new();
    for name in &arguments.model {
        models.push((name.as_str(), Settings::resolve(name)?));
    }
    if models.is_empty() {
        models.push(("default", Settings::default()));
        models.push(("narrow cnn", Settings::from_toml(NARROW_CNN)?));
    }
    let inputs: Vec<_> = arguments.model.iter().map(AsRef::as_ref).collect();
    let out = arguments.output.open(&inputs)?;

    let (mut rows, mut unsound) = (Vec::new(), Vec::new());
    let gpus = Device::gpus();
    if gpus.is_empty() {
        output::note("no GPU was found, so everything runs on the CPU");
    }
    let progress = output::progress(Some((2 * models.len() * (gpus.len() + 1)) as u64), "trials");
    for (index, device) in std::iter::once(Device::cpu()).chain(gpus).enumerate() {
        for (model, settings) in &models {
            for (name, work) in [
                ("training", settings.training_work(SHAPE)),
                ("prediction", Work::prediction(&settings.network, SHAPE)),
            ] {
                let trial = Trial::run(work, &device);
                if !trial.as_ref().is_ok_and(|trial| trial.agrees()) {
                    unsound.push(format!("{device} in {name} of {model}"));
                }
                rows.push(row(&device, index == 1, [model, name], trial));
                progress.inc(1);
            }
        }
    }
    progress.finish_and_clear();
    match arguments.output.json {
        true => out.finish_with_json(&json!({ "bins": SHAPE[0], "rows": objects(rows) }))?,
        false => out.finish_with(table(&rows).as_bytes())?,
    }
    if !unsound.is_empty() {
        bail!(
            "these did not give the CPU's numbers: {}",
            name_some(&unsound)
        );
    }
    Ok(Outcome::Complete)
}

type Row = [Value; COLUMNS.len()];

fn row(
    device: &Device,
    is_first: bool,
    [model, work]: [&str; 2],
    trial: ferulic_classifier::Result<Trial>,
) -> Row {
    let (adapter, problem) = (
        device.adapter(),
        trial.as_ref().err().map(ToString::to_string),
    );
    let trial = trial.ok();
    let kind = adapter.map_or("cpu", |it| {
        if it.is_software {
            "software"
        } else {
            "hardware"
        }
    });
    let status = trial.map_or(
        "failed",
        |it| if it.agrees() { "agrees" } else { "differs" },
    );
    // Only the first adapter is ever used.
    let is_chosen = is_first && kind == "hardware" && trial.is_some_and(Trial::favours_device);
    [
        json!(adapter.map_or("CPU", |adapter| &adapter.name)),
        json!(kind),
        json!(adapter.map(|adapter| &adapter.api)),
        json!(adapter.map(|adapter| &adapter.driver)),
        json!(model),
        json!(work),
        json!(status),
        json!(trial.map(|trial| trial.difference)),
        json!(trial.map(|trial| trial.speed)),
        json!(trial.map(|trial| trial.cpu_speed)),
        json!(adapter.map(|_| is_chosen)),
        json!(problem),
    ]
}

fn objects(rows: Vec<Row>) -> Vec<Map<String, Value>> {
    let object = |row: Row| COLUMNS.map(String::from).into_iter().zip(row).collect();
    rows.into_iter().map(object).collect()
}

fn table(rows: &[Row]) -> CsvRows {
    let mut table = CsvRows::new();
    for row in std::iter::once(&COLUMNS.map(Value::from)).chain(rows) {
        for cell in row {
            match (cell, cell.as_f64()) {
                (Value::Null, _) => table.empty(),
                (Value::String(text), _) => table.text(text),
                (_, Some(number)) => table.single(number as f32),
                (other, None) => table.text(&other.to_string()),
            };
        }
        table.end_row();
    }
    table
}
