//! A session whose answers go into a journal before anyone sees them.

use std::path::Path;

use ferulic_answers::BatchSummary;
use ferulic_journal::{Model, Receipt, Run, RunOptions, Scoring, Target};
use serde_json::json;

use crate::error::Result;
use crate::options::ScoringOptions;
use crate::pipeline::Pipeline;
use crate::session::{Block, Session};

/// Holds back one batch's answers until they are all recorded.
#[derive(Debug)]
pub struct Recording {
    run: Run,
    blocks: Vec<Block>,
    targets: usize,
}

impl Session {
    /// Opens or makes a journal for the next batch, and adapts to it if `run` says so. `options` are
    /// the session's own, and `file` is the one that its model was loaded from.
    pub fn record_in(
        &mut self,
        journal: &Path,
        run: &RunOptions,
        options: &ScoringOptions,
        file: Option<&Path>,
    ) -> Result<Recording> {
        let own = self.model();
        let target = |it: &crate::Target| Target {
            name: it.name.clone(),
            classes: it.classes().to_vec(),
            taxonomy: it.taxonomy.clone(),
        };
        let model = Model {
            // A later release would save the same model as other bytes.
            fingerprint: match file.and_then(Pipeline::fingerprint_of_file) {
                Some(fingerprint) => fingerprint,
                None => own.fingerprint()?,
            },
            name: (file.and_then(Path::file_name)).map(|name| name.to_string_lossy().into_owned()),
            is_given: own.is_given(),
            rules: own.label_rules().clone(),
            targets: own.targets().iter().map(target).collect(),
        };
        let others = [
            ("passes", json!(options.passes)),
            ("weights", json!(options.weights)),
            ("species", json!(options.species)),
        ];
        let scoring = Scoring {
            promises: own
                .promises()
                .map_or_else(Vec::new, |_| self.promises().to_vec()),
            method: self.method().name(),
            novelty_level: options.novelty_level,
            seed: options.seed,
            // Under a method that is asked for by name, the set that is shown is another.
            options: (others
                .into_iter()
                .chain([("names_method", json!(options.method.is_some()))]))
            .map(|(name, value)| (name.to_owned(), value))
            .collect(),
        };
        let (targets, jury) = (
            model.targets.len(),
            own.jury(self.promises(), options.novelty_level)?,
        );
        let (run, jury) = Run::begin(journal, model, scoring, &jury, run)?;
        self.set_jury(jury);
        Ok(Recording {
            run,
            blocks: Vec::new(),
            targets,
        })
    }
}

impl Recording {
    /// Takes the session's next answers.
    pub fn hold(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Records them all, and gives them back as they are to be issued. Some may be as they were
    /// issued before, so the `summary` counts them again.
    pub fn commit(mut self, summary: &mut BatchSummary) -> Result<(Vec<Block>, Receipt)> {
        let subjects = self
            .blocks
            .iter_mut()
            .flat_map(|block| block.answers.chunks_mut(self.targets));
        let receipt = self.run.record(subjects)?;
        (summary.answers, summary.referred) = (0, 0);
        summary.referrals.clear();
        let answers = self.blocks.iter().flat_map(|block| &block.answers);
        answers.for_each(|answer| summary.count(answer.referral));
        Ok((self.blocks, receipt))
    }
}
