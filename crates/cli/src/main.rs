//! The `ferulic` program: arguments in; tables, progress and reports out.

mod arguments;
mod commands;
mod even_sample;
mod model_output;
mod output;
mod report;
mod stream;
mod tables;

use std::io;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::{
    adopt, audit, calibrate, compare, completions, confirm, cv, decompose, demo, devices, evaluate,
    explain, features, import, inspect, monitor, predict, train,
};

/// Each step makes and frees tensors of many megabytes. The system's allocator hands them back to
/// the kernel, and then spends as long on page faults as the step does on arithmetic.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Neural classifiers for MALDI-TOF mass spectra that say how far to trust each answer
///
/// Research software, not a diagnostic device. Results go to standard output, progress and warnings
/// to standard error. The exit code is 0 on success, 2 for a wrong call, 1 for any other failure,
/// 3 when a batch finished but some spectra could not be used, and 4 when `monitor` raises an alarm.
#[derive(Parser)]
#[command(name = "ferulic", version, after_help = "Start with:\n  ferulic demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The most threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "Running")]
    threads: Option<NonZeroUsize>,
}

#[derive(clap::Subcommand)]
enum Command {
    Demo(demo::Arguments),
    Audit(audit::Arguments),
    Train(train::Arguments),
    Predict(predict::Arguments),
    Confirm(confirm::Arguments),
    Monitor(monitor::Arguments),
    Evaluate(evaluate::Arguments),
    Cv(cv::Arguments),
    Compare(compare::Arguments),
    Explain(explain::Arguments),
    Calibrate(calibrate::Arguments),
    Adopt(adopt::Arguments),
    Decompose(decompose::Arguments),
    Features(features::Arguments),
    Inspect(inspect::Arguments),
    Import(import::Arguments),
    Devices(devices::Arguments),
    Completions(completions::Arguments),
}

/// How a command that did not fail ended.
pub(crate) enum Outcome {
    Complete,
    SomeUnusable,
    Alarm,
}

/// A wrong call that clap cannot see.
#[derive(Debug)]
pub(crate) struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Outcome::Complete) => ExitCode::SUCCESS,
        Ok(Outcome::SomeUnusable) => ExitCode::from(3),
        Ok(Outcome::Alarm) => ExitCode::from(4),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::error(&error);
            let is_wrong_call = error.chain().any(|cause| {
                cause.is::<Usage>()
                    || matches!(
                        cause.downcast_ref(),
                        Some(ferulic_spectra::Error::Options(_))
                    )
            });
            ExitCode::from(if is_wrong_call { 2 } else { 1 })
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<Outcome> {
    // As one of the workers, this thread starts parallel work without waiting for another to wake.
    rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, NonZeroUsize::get))
        .use_current_thread()
        .build_global()?;
    match cli.command {
        Command::Demo(arguments) => demo::run(arguments),
        Command::Audit(arguments) => audit::run(arguments),
        Command::Train(arguments) => train::run(arguments),
        Command::Predict(arguments) => predict::run(arguments),
        Command::Confirm(arguments) => confirm::run(arguments),
        Command::Monitor(arguments) => monitor::run(arguments),
        Command::Evaluate(arguments) => evaluate::run(arguments),
        Command::Cv(arguments) => cv::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Calibrate(arguments) => calibrate::run(arguments),
        Command::Adopt(arguments) => adopt::run(arguments),
        Command::Decompose(arguments) => decompose::run(arguments),
        Command::Features(arguments) => features::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Import(arguments) => import::run(arguments),
        Command::Devices(arguments) => devices::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    }
}

/// A reader such as `head` has seen enough, which is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
