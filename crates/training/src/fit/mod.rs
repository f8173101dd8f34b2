//! Training one network.

mod augmentation;
mod batches;
mod loss;
mod schedule;
mod state;
mod stepper;
mod taped;
mod work;

use ferulic_classifier::{AdamW, Network, Stream, Transform, derive_seed, generator};
use ferulic_classifier::{Architecture, Component, Device};
use ferulic_pipeline::{Epoch, MemberHistory};
use ferulic_statistics::Strata;
use ferulic_uncertainty::probabilities;
use ndarray::{ArrayView2, s};
use rand::seq::SliceRandom;

use self::batches::Batcher;
pub(crate) use self::loss::row_weights;
use self::schedule::Timetable;
use self::state::{Kept, State};
use self::stepper::Stepper;
use self::taped::Objective;
use crate::checkpoint::Slot;
use crate::plan::MemberRows;
use crate::progress::Reporter;
use crate::{Averaging, Error, Result, Settings, TrainingSettings};

/// A training loss this many times that of guessing is a divergence, even while it is finite.
const DIVERGED_LOSS_RATIO: f64 = 20.0;

/// A model stores no mean of fewer groups than this, since it would give their spectra away.
pub(crate) const FEWEST_AVERAGED: usize = 5;

/// What all networks of one kind share in a fit.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub features: ArrayView2<'a, f32>,
    pub strata: &'a Strata,
    /// For each target.
    pub classes: &'a [Vec<String>],
    pub sample_weights: Option<&'a [f64]>,
    /// Where members differ in only a few groups, the rows that centre all their input transforms.
    /// Centres of their own would differ by just those groups' spectra.
    pub centring_rows: Option<&'a [usize]>,
    pub settings: &'a Settings,
    pub device: &'a Device,
}

impl Task<'_> {
    /// The input transform of a member that trains on `rows`.
    pub fn transform(&self, rows: &[usize]) -> Transform {
        let fit = |rows| {
            Transform::fit(
                self.settings.input.transform,
                self.features,
                rows,
                &self.strata.labels,
            )
        };
        let own = fit(rows);
        Transform {
            centre: self.centring_rows.map_or(own.centre, |all| fit(all).centre),
            ..own
        }
    }
}

/// How many spectra go through a network that trains on `rows` of them.
pub(crate) fn spectra_seen(schedule: &TrainingSettings, rows: usize) -> f64 {
    rows as f64 * Timetable::new(schedule, rows, 1).epochs as f64
}

/// Trains a new network, or fine-tunes `start`. It resumes from `slot`, and saves there.
pub(crate) fn fit_network(
    task: &Task,
    rows: &MemberRows,
    start: Option<&Component>,
    mut slot: Option<Slot>,
    reporter: Reporter,
) -> Result<(Component, MemberHistory)> {
    let Task {
        features,
        strata,
        settings,
        device,
        ..
    } = *task;
    let shape = [features.ncols(), strata.outputs()];
    let (architecture, network, transform) = match start {
        Some(start) => (
            start.architecture(),
            start.network().clone(),
            start.transform().clone(),
        ),
        None => (
            &settings.network,
            Network::random(&settings.network, shape, rows.seed, device)?,
            task.transform(&rows.training),
        ),
    };
    let timetable = Timetable::new(&settings.training, rows.training.len(), features.ncols());
    let mut course = Course {
        task,
        rows,
        architecture,
        transform: &transform,
        timetable,
        batcher: Batcher::new(task, &transform, rows, timetable.epochs),
        reporter,
    };
    let objective = Objective {
        settings,
        architecture,
        targets: strata.columns.clone(),
        group_lasso: loss::group_lasso(task, &rows.training),
        features: features.ncols(),
        most_rows: timetable.most_rows,
        device,
    };
    let stepper = Stepper::new(&objective, network, AdamW::default())?;
    let mut state = State {
        stepper,
        epochs: Vec::new(),
        kept: None,
    };
    if let Some(slot) = &slot {
        state = state.resumed(slot, device)?;
        course.report_epochs(state.epochs.len(), &state)?;
    }
    while !course.is_finished(&state) {
        state = course.train_epoch(state)?;
        course.validate(&mut state)?;
        if let Some(slot) = slot
            .as_mut()
            .filter(|slot| slot.is_due(course.is_finished(&state)))
        {
            state.save(slot)?;
        }
    }
    course.report_epochs(
        course.timetable.epochs.saturating_sub(state.epochs.len()),
        &state,
    )?;
    course.finish(state)
}

/// What stays the same through one network's training.
struct Course<'a, 'data> {
    task: &'a Task<'data>,
    rows: &'a MemberRows,
    architecture: &'a Architecture,
    transform: &'a Transform,
    timetable: Timetable,
    batcher: Batcher<'a, 'data>,
    reporter: Reporter<'a>,
}

impl Course<'_, '_> {
    fn is_finished(&self, state: &State) -> bool {
        let (done, patience) = (state.epochs.len(), self.task.settings.training.patience);
        done >= self.timetable.epochs
            || state
                .kept
                .as_ref()
                .is_some_and(|best| done >= best.epoch.saturating_add(patience))
    }

    /// Counts as done some epochs that this run does not train.
    fn report_epochs(&self, epochs: usize, state: &State) -> Result<()> {
        self.reporter.advance(
            epochs as f64 / self.timetable.epochs as f64,
            state.epochs.last().copied(),
        )
    }

    /// The first epoch that can be kept, from 1.
    fn first_averaged(&self) -> usize {
        let (schedule, epochs) = (&self.task.settings.training, self.timetable.epochs);
        match schedule.averaging {
            Averaging::Swa => ((schedule.swa_start * epochs as f64) as usize + 1).min(epochs),
            _ => 1,
        }
    }

    fn train_epoch<'s>(&mut self, mut state: State<'s>) -> Result<State<'s>> {
        let settings = self.task.settings;
        let (epoch, timetable) = (state.epochs.len() + 1, self.timetable);
        let epoch_seed = derive_seed(self.rows.seed, [Stream::Shuffle as u64, epoch as u64]);
        let mut order = self.rows.training.clone();
        order.shuffle(&mut generator(epoch_seed, Stream::Shuffle));
        self.batcher.reseed(epoch_seed);

        let mut record = Epoch::default();
        for (step, rows) in
            ((epoch - 1) * timetable.steps_per_epoch..).zip(timetable.batches(&order))
        {
            let batch = self.batcher.batch(rows);
            let dropout_seed = derive_seed(
                self.rows.seed,
                [Stream::TrainingDropout as u64, step as u64],
            );
            record.learning_rate = timetable.learning_rate(step);
            state.stepper = state
                .stepper
                .step(&batch, record.learning_rate, dropout_seed)?;
            self.reporter
                .advance(1.0 / timetable.steps() as f64, state.epochs.last().copied())?;
        }
        record.training_loss = state.stepper.take_loss()? / timetable.steps_per_epoch as f64;
        if !record.training_loss.is_finite() {
            return Err(Error::Diverged { epoch });
        }
        if settings.training.averaging == Averaging::Swa && epoch >= self.first_averaged() {
            state.stepper.add_to_average(|count| 1.0 / count as f64)?;
        }
        state.epochs.push(record);
        Ok(state)
    }

    /// Records the last epoch's validation loss, and keeps its network if that is the one to keep.
    fn validate(&self, state: &mut State) -> Result<()> {
        let (
            epoch,
            MemberRows {
                training,
                validation,
                ..
            },
        ) = (state.epochs.len(), self.rows);
        let is_last = epoch == self.timetable.epochs;
        if validation.is_empty() && !is_last {
            return Ok(());
        }
        // Without validation rows, two spectra still show whether the last step overflowed.
        let checked = if validation.is_empty() {
            &training[..training.len().min(2)]
        } else {
            validation
        };
        let network = state.stepper.snapshot()?;
        let validation_loss =
            negative_log_likelihood(self.task, &self.component(network.clone())?, checked)
                .map_err(|error| diverged(error, epoch))?;
        state.epochs[epoch - 1].validation_loss =
            (!validation.is_empty()).then_some(validation_loss);
        let improves = state
            .kept
            .as_ref()
            .is_none_or(|best| validation_loss < best.validation_loss);
        let is_kept = match self.task.settings.training.patience {
            0 => is_last,
            _ => improves && epoch >= self.first_averaged(),
        };
        if is_kept {
            state.kept = Some(Kept {
                network,
                epoch,
                validation_loss,
            });
        }
        Ok(())
    }

    fn component(&self, network: Network) -> Result<Component> {
        Ok(Component::new(
            self.architecture.clone(),
            network,
            self.transform.clone(),
            self.task.device,
        )?)
    }

    fn finish(&self, State { epochs, kept, .. }: State) -> Result<(Component, MemberHistory)> {
        let guessing_loss = loss::guessing_loss(self.task, &self.rows.training);
        let is_sound = epochs
            .last()
            .is_some_and(|last| last.training_loss <= DIVERGED_LOSS_RATIO * guessing_loss);
        let kept = kept.filter(|_| is_sound).ok_or(Error::Diverged {
            epoch: epochs.len(),
        })?;
        let mut history = MemberHistory::default();
        history.converged = epochs
            .iter()
            .any(|epoch| epoch.training_loss < guessing_loss);
        (history.kept_epoch, history.epochs) = (kept.epoch, epochs);
        Ok((self.component(kept.network)?, history))
    }
}

/// The mean over `rows`, weighted by class as the training loss is, so that early stopping does
/// not undo class weights.
fn negative_log_likelihood(
    task: &Task,
    network: &Component,
    rows: &[usize],
) -> ferulic_classifier::Result<f64> {
    let (logits, strata) = (network.logits_of(task.features, rows)?, task.strata);
    let mut sum = 0.0;
    for (target, weights) in loss::loss_weights(task, rows).into_iter().enumerate() {
        let p = probabilities(logits.slice(s![.., strata.columns[target].clone()]), 1.0);
        for (index, &row) in rows.iter().enumerate() {
            let Some(label) = strata.labels[target][row] else {
                continue;
            };
            sum -= f64::from(weights[row]) * p[[index, label]].max(f64::MIN_POSITIVE).ln();
        }
    }
    Ok(sum / rows.len() as f64)
}

fn diverged(error: ferulic_classifier::Error, epoch: usize) -> Error {
    match error {
        ferulic_classifier::Error::Overflow => Error::Diverged { epoch },
        other => other.into(),
    }
}
