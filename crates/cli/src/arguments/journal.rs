//! The flags that keep a journal.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ferulic_answers::BatchSummary;
use ferulic_journal::RunOptions;
use ferulic_pipeline::{Block, Pipeline, Recording, ScoringOptions, Session};

use super::wrong_call;
use crate::{Outcome, output};

#[derive(clap::Args)]
#[command(next_help_heading = "Journal")]
pub(crate) struct JournalArguments {
    /// Record every answer in this SQLite file, which is made on first use
    #[arg(long, value_name = "FILE")]
    pub journal: Option<PathBuf>,

    /// Move sets and error bounds with the results confirmed in the journal so far
    #[arg(long, requires = "journal")]
    adapt: bool,

    /// Mark this random share of the reported answers for confirmation [default: 0.1 with --adapt, else 0]
    #[arg(long, value_name = "SHARE", requires = "journal")]
    confirm_share: Option<f64>,
}

/// Where a batch's blocks go.
type Take<'a> = &'a mut dyn FnMut(Block) -> Result<()>;

impl JournalArguments {
    /// Opens the journal, if one was asked for, before the work starts.
    pub fn open(
        &self,
        session: &mut Session,
        options: &ScoringOptions,
        model: &Path,
        inputs: &[PathBuf],
    ) -> Result<Option<Recording>> {
        let Some(path) = &self.journal else {
            return Ok(None);
        };
        let mut run = RunOptions::default();
        (run.adapt, run.confirm_share) = (self.adapt, self.confirm_share);
        run.source = inputs.first().filter(|_| inputs.len() == 1).cloned();
        match session.record_in(path, &run, options, Some(model)) {
            Err(ferulic_pipeline::Error::Journal(error)) => Err(in_words(error)),
            other => Ok(Some(other?)),
        }
    }
}

/// Hands `take` the answers that `score` makes: at once, or when a journal has them all.
pub(crate) fn issue(
    recording: Option<Recording>,
    take: Take,
    score: impl FnOnce(Take) -> Result<(Outcome, BatchSummary)>,
) -> Result<(Outcome, BatchSummary)> {
    let Some(mut recording) = recording else {
        return score(take);
    };
    let (outcome, mut summary) = score(&mut |block| {
        recording.hold(block);
        Ok(())
    })?;
    let (blocks, receipt) = recording.commit(&mut summary)?;
    receipt.notes.iter().for_each(output::note);
    blocks.into_iter().try_for_each(take)?;
    Ok((outcome, summary))
}

/// A model's file may have been renamed or replaced since, so one that exists goes by its content.
pub(crate) fn model_named(name: Option<String>) -> Option<String> {
    name.map(|name| Pipeline::fingerprint_of_file(Path::new(&name)).unwrap_or(name))
}

pub(crate) fn in_words(error: ferulic_journal::Error) -> anyhow::Error {
    match error {
        ferulic_journal::Error::Options(problem) => wrong_call(problem),
        other => other.into(),
    }
}
