//! Scoring rows as Python asks.

use std::borrow::Cow;
use std::path::PathBuf;

use ferulic_answers::{ConformalSettings, Subject};
use ferulic_journal::RunOptions;
use ferulic_labels::Grouping;
use ferulic_pipeline::{Block, Pipeline, ScoringOptions, Session};
use ferulic_spectra::Dataset;
use ferulic_uncertainty::{Estimator, LaplaceSplit, Method, SoftmaxEstimator, UncertaintyResult};
use ndarray::{ArrayView2, Axis};
use serde::Deserialize;

use crate::assess::figures_of;
use crate::data::{Rows, device_choice};
use crate::worker::{Interruption, Refusal};

/// About a second of one core's work, after which an interrupted call stops.
const FLOPS_IN_A_BLOCK: f64 = 5e10;
const FEWEST_ROWS_IN_A_BLOCK: usize = 64;
const MOST_ROWS_IN_A_BLOCK: usize = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Request {
    /// Without one, the command line's default.
    method: Option<String>,
    device: String,
    passes: Option<usize>,
    keep_passes: bool,
    batch_size: Option<usize>,
    entropy_split: bool,
    conformal: Option<ConformalSettings>,
    /// These change the model's own error bounds, or ask for some.
    resistant: Option<String>,
    very_major: Option<f64>,
    major: Option<f64>,
    /// Whose probabilities alone are wanted.
    target: usize,
    weights: Option<Vec<f64>>,
    pool: bool,
    /// Whether the answers come with their figures of quality.
    pub quality: bool,
    novelty_level: Option<f64>,
    /// These have an entry for each row, if they are given.
    ids: Vec<String>,
    samples: Vec<Option<String>>,
    positions: Vec<Option<String>>,
    runs: Vec<Option<String>>,
    acquired: Vec<Option<String>>,
    species: Vec<Option<String>>,
    seed: u64,
    journal: Option<PathBuf>,
    adapt: bool,
    confirm_share: Option<f64>,
}

impl Request {
    /// The answers in consecutive blocks, and their summary as JSON.
    pub fn answer(
        mut self,
        model: &Pipeline,
        rows: &Rows,
        interruption: &Interruption,
    ) -> Result<(Vec<Block>, String), Refusal> {
        let (inputs, count) = rows.inputs()?;
        let (model, block_size) = self.placed(model, count)?;
        let subjects = (0..count).map(|row| self.subject(row)).collect();
        let (journal, mut run) = (self.journal.take(), RunOptions::default());
        (run.adapt, run.confirm_share) = (self.adapt, self.confirm_share);
        let mut options = self.options(&model)?;
        options.block_size = Some(block_size);
        let (mut session, mut blocks) = (Session::new(&model, &options)?, Vec::new());
        let recording = journal.map(|path| session.record_in(&path, &run, &options, None));
        let recording = recording.transpose()?;
        let take = &mut |block| {
            blocks.push(block);
            interruption.check()
        };
        session.add(subjects, inputs, take)?;
        let mut summary = session.finish(take)?;
        let Some(mut recording) = recording else {
            return Ok((blocks, serde_json::to_string(&summary)?));
        };
        blocks.into_iter().for_each(|block| recording.hold(block));
        let (blocks, receipt) = recording.commit(&mut summary)?;
        let mut summary = serde_json::to_value(summary)?;
        summary["journal"] = serde_json::to_value(receipt)?;
        Ok((blocks, summary.to_string()))
    }

    /// The metrics on labelled rows, as JSON.
    pub fn evaluate(self, model: &Pipeline, dataset: &Dataset) -> Result<String, Refusal> {
        let (model, grouping) = (self.placed(model, dataset.len())?.0, Grouping::of(dataset));
        let (assessments, summary) =
            Session::new(&model, &self.options(&model)?)?.assess(dataset, grouping.names())?;
        let mut warnings = model.overlap_warnings(dataset);
        warnings.extend(
            grouping
                .warning()
                .into_iter()
                .chain(summary.warnings.iter().map(ToString::to_string)),
        );
        figures_of(&assessments, warnings)
    }

    /// Only the probabilities and predictions, as scikit-learn asks for them.
    pub fn probabilities(
        self,
        model: &Pipeline,
        features: ArrayView2<f32>,
        interruption: &Interruption,
    ) -> Result<Vec<UncertaintyResult>, Refusal> {
        let (model, block_size) = self.placed(model, features.nrows())?;
        let estimator = SoftmaxEstimator::new(&model.targets()[self.target].classifier);
        let predict = |block| {
            interruption.check()?;
            Ok(estimator.predict_with_uncertainty(block)?)
        };
        features
            .axis_chunks_iter(Axis(0), block_size)
            .map(predict)
            .collect()
    }

    /// The model on its device, and the rows in a block.
    fn placed<'a>(
        &self,
        model: &'a Pipeline,
        rows: usize,
    ) -> Result<(Cow<'a, Pipeline>, usize), Refusal> {
        let passes = self.passes.unwrap_or(1) as f64;
        let flops_a_row = model.classifier().flops() * passes;
        let device =
            device_choice(&self.device)?.open_for(model.classifier(), passes * rows as f64)?;
        let model = match device.is_gpu() {
            true => Cow::Owned(model.to_device(&device)?),
            false => Cow::Borrowed(model),
        };
        let rows = ((FLOPS_IN_A_BLOCK / flops_a_row) as usize)
            .clamp(FEWEST_ROWS_IN_A_BLOCK, MOST_ROWS_IN_A_BLOCK);
        Ok((model, self.batch_size.unwrap_or(rows).max(1)))
    }

    fn subject(&self, row: usize) -> Subject {
        let cell = |cells: &[Option<String>]| cells.get(row).cloned().flatten();
        let mut subject = Subject::new(
            self.ids
                .get(row)
                .cloned()
                .unwrap_or_else(|| row.to_string()),
        );
        (subject.sample, subject.species) = (cell(&self.samples), cell(&self.species));
        subject.positions.extend(cell(&self.positions));
        (subject.run, subject.acquired) = (cell(&self.runs), cell(&self.acquired));
        subject
    }

    fn options(self, model: &Pipeline) -> Result<ScoringOptions, Refusal> {
        let methods = [
            Method::Softmax,
            Method::McDropout,
            Method::Laplace,
            Method::Conformal,
            Method::Ensemble,
        ];
        let method = |name: String| {
            let found = methods.into_iter().find(|method| method.name() == name);
            found.ok_or(format!("there is no method {name:?}"))
        };
        let mut options = ScoringOptions::default();
        options.method = self.method.map(method).transpose()?;
        options.passes = self.passes.unwrap_or(options.passes);
        options.keep_passes = self.keep_passes;
        if self.entropy_split {
            options.laplace_split = LaplaceSplit::Entropy;
        }
        (options.conformal, options.weights) = (self.conformal, self.weights);
        (options.pool, options.seed) = (Some(self.pool), self.seed);
        options.compare_replicates = self.quality;
        options.novelty_level = self.novelty_level.unwrap_or(options.novelty_level);
        if self.resistant.is_some() || self.very_major.or(self.major).is_some() {
            let mut bounds = model
                .promises()
                .and_then(|own| own.bounds.clone())
                .unwrap_or_default();
            bounds.resistant = self.resistant.unwrap_or(bounds.resistant);
            bounds.very_major = self.very_major.unwrap_or(bounds.very_major);
            bounds.major = self.major.unwrap_or(bounds.major);
            options.bounds = Some(bounds);
        }
        Ok(options)
    }
}
