//! `ferulic completions`: a script for the user's shell.

use anyhow::Result;
use clap::CommandFactory;

use crate::output::Output;
use crate::{Cli, Outcome};

/// Print a script that makes a shell complete Ferulic's commands and flags
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ferulic completions bash > ~/.local/share/bash-completion/completions/ferulic"
)]
pub(crate) struct Arguments {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub(crate) fn run(Arguments { shell }: Arguments) -> Result<Outcome> {
    // The generator would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ferulic", &mut script);
    Output::standard().finish_with(&script)?;
    Ok(Outcome::Complete)
}
