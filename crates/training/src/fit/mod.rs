//! Training one member.

mod augmentation;
mod batches;
mod loss;
mod schedule;
mod stepper;

use burn::tensor::Tensor;
use ferulic_classifier::internal::{Network, Stream, Transform, derive_seed, generator, upload};
use ferulic_classifier::{Device, Member};
use ferulic_pipeline::{Epoch, MemberHistory};
use ferulic_uncertainty::internal::probabilities;
use ndarray::ArrayView2;
use rand::seq::SliceRandom;

use self::batches::Batcher;
use self::schedule::Timetable;
use self::stepper::Stepper;
use crate::plan::MemberRows;
use crate::progress::Reporter;
use crate::split::Strata;
use crate::{Averaging, Error, Result, Schedule, Settings};

/// A training loss this many times that of guessing is a divergence, even while it is finite.
const DIVERGED_LOSS_RATIO: f64 = 20.0;

/// What all members of one fit share.
pub(crate) struct Task<'a> {
    pub features: ArrayView2<'a, f32>,
    pub strata: &'a Strata,
    pub classes: &'a [String],
    pub sample_weights: Option<&'a [f64]>,
    pub settings: &'a Settings,
    pub device: &'a Device,
}

/// How many spectra go through a member that trains on `rows` of them.
pub(crate) fn spectra_seen(schedule: &Schedule, rows: usize) -> f64 {
    rows as f64 * Timetable::new(schedule, rows, 1).epochs as f64
}

/// The best epoch so far.
struct Kept {
    member: Member,
    epoch: usize,
    validation_loss: f64,
}

/// Trains a new member, or continues from `start`.
pub(crate) fn fit_member(
    task: &Task,
    rows: &MemberRows,
    start: Option<&Member>,
    reporter: Reporter,
) -> Result<(Member, MemberHistory)> {
    let Task {
        features,
        strata,
        settings,
        device,
        ..
    } = *task;
    let (schedule, [width, classes]) = (&settings.training, [features.ncols(), strata.classes]);
    let (architecture, network, transform) = match start {
        Some(member) => (
            member.architecture(),
            member.network().clone(),
            member.transform().clone(),
        ),
        None => (
            &settings.network,
            Network::random(&settings.network, [width, classes], rows.seed, device)?,
            Transform::fit(
                settings.input.transform,
                features,
                &rows.training,
                &strata.labels,
            ),
        ),
    };
    let timetable = Timetable::new(schedule, rows.training.len(), width);
    let first_averaged = match schedule.averaging {
        Averaging::Swa => {
            ((schedule.swa_start * timetable.epochs as f64) as usize + 1).min(timetable.epochs)
        }
        _ => 1,
    };
    let weights = loss::row_weights(task, &rows.training);
    let mut batcher = Batcher::new(task, &transform, weights, rows.seed);
    let mut stepper = Stepper::new(network, settings, loss::group_lasso(task, &rows.training));
    let (mut order, mut shuffler) = (rows.training.clone(), generator(rows.seed, Stream::Shuffle));
    let mut history = MemberHistory::default();
    let mut kept: Option<Kept> = None;

    for epoch in 1..=timetable.epochs {
        order.shuffle(&mut shuffler);
        let mut record = Epoch::default();
        let mut losses = Vec::new();
        for (step, batch_rows) in
            ((epoch - 1) * timetable.steps_per_epoch..).zip(timetable.batches(&order))
        {
            let batch = batcher.batch(batch_rows);
            let inputs = upload(batch.inputs, [batch_rows.len(), width], device.burn());
            let targets = upload(batch.targets, [batch_rows.len(), classes], device.burn());
            let dropout_seed =
                derive_seed(rows.seed, [Stream::TrainingDropout as u64, step as u64]);
            record.learning_rate = timetable.learning_rate(step);
            let loss;
            (stepper, loss) = stepper.step(inputs, targets, record.learning_rate, dropout_seed);
            losses.push(loss);
            reporter.advance(
                1.0 / timetable.steps() as f64,
                history.epochs.last().copied(),
            )?;
        }
        // Read back once an epoch, so that a GPU does not wait at every step.
        record.training_loss = Tensor::cat(losses, 0).mean().into_scalar();
        if !record.training_loss.is_finite() {
            return Err(Error::Diverged { epoch });
        }
        if schedule.averaging == Averaging::Swa && epoch >= first_averaged {
            stepper.add_to_average(|count| 1.0 / count as f64);
        }

        let is_last = epoch == timetable.epochs;
        if is_last || !rows.validation.is_empty() {
            let member = Member::new(
                architecture.clone(),
                stepper.snapshot(),
                transform.clone(),
                device,
            )?;
            // Without validation rows, one batch still shows whether the last step overflowed.
            let checked = if rows.validation.is_empty() {
                &order[..order.len().min(2)]
            } else {
                &rows.validation
            };
            let validation_loss = negative_log_likelihood(task, &member, checked)
                .map_err(|error| diverged(error, epoch))?;
            record.validation_loss = (!rows.validation.is_empty()).then_some(validation_loss);
            let improves = kept
                .as_ref()
                .is_none_or(|best| validation_loss < best.validation_loss);
            let is_kept = if schedule.patience > 0 {
                improves && epoch >= first_averaged
            } else {
                is_last
            };
            if is_kept {
                kept = Some(Kept {
                    member,
                    epoch,
                    validation_loss,
                });
            }
        }
        history.epochs.push(record);
        if kept
            .as_ref()
            .is_some_and(|best| epoch >= best.epoch + schedule.patience)
        {
            reporter.advance(1.0 - epoch as f64 / timetable.epochs as f64, Some(record))?;
            break;
        }
    }

    let kept = kept.ok_or(Error::Diverged {
        epoch: timetable.epochs,
    })?;
    let guessing_loss = (classes as f64).ln();
    let lowest_loss = history
        .epochs
        .iter()
        .map(|epoch| epoch.training_loss)
        .fold(f64::INFINITY, f64::min);
    let last_loss = history
        .epochs
        .last()
        .map_or(0.0, |epoch| epoch.training_loss);
    if last_loss > DIVERGED_LOSS_RATIO * guessing_loss {
        return Err(Error::Diverged {
            epoch: history.epochs.len(),
        });
    }
    let counts = strata.class_counts(&rows.training);
    history.missing_classes = task
        .classes
        .iter()
        .zip(counts)
        .filter(|(_, count)| *count == 0)
        .map(|(class, _)| class.clone())
        .collect();
    (history.kept_epoch, history.converged) = (kept.epoch, lowest_loss < guessing_loss);
    Ok((kept.member, history))
}

/// The mean over `rows`, weighted by class as the training loss is, so that early stopping does
/// not undo class weights.
fn negative_log_likelihood(
    task: &Task,
    member: &Member,
    rows: &[usize],
) -> ferulic_classifier::Result<f64> {
    let p = probabilities(member.logits_of(task.features, rows)?.view(), 1.0);
    let weights = loss::row_weights(task, rows);
    let term = |(index, &row): (usize, &usize)| {
        -f64::from(weights[row])
            * p[[index, task.strata.labels[row]]]
                .max(f64::MIN_POSITIVE)
                .ln()
    };
    Ok(rows.iter().enumerate().map(term).sum::<f64>() / rows.len() as f64)
}

fn diverged(error: ferulic_classifier::Error, epoch: usize) -> Error {
    match error {
        ferulic_classifier::Error::Overflow => Error::Diverged { epoch },
        other => other.into(),
    }
}
