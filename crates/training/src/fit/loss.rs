//! The loss, and the weight of each row in it.

use std::ops::Range;

use burn::tensor::{Tensor, activation};
use ferulic_kernels::CrossEntropy;

use super::Task;
use crate::ClassWeights;

/// The value of `loss`, on the tape.
pub(super) fn summed_loss(logits: Tensor<2>, shares: Tensor<2>, loss: CrossEntropy) -> Tensor<1> {
    let of_target = |columns: &Range<usize>| logits.clone().narrow(1, columns.start, columns.len());
    let log_p = match loss.targets {
        [_] => activation::log_softmax(logits, 1),
        targets => {
            let parts = targets.iter().map(of_target);
            Tensor::cat(
                parts.map(|part| activation::log_softmax(part, 1)).collect(),
                1,
            )
        }
    };
    let terms = match loss.focal_gamma > 0.0 {
        true => {
            (log_p.clone().exp().neg() + 1.0)
                .clamp_min(CrossEntropy::FOCAL_FLOOR)
                .powf_scalar(loss.focal_gamma)
                * log_p
        }
        false => log_p,
    };
    (terms * shares).sum().neg()
}

/// The strength of the group lasso. As in the lasso's theory, it grows with the chance that some
/// useless feature looks useful, and falls with the root of the independent evidence.
pub(super) fn group_lasso(task: &Task, training: &[usize]) -> f64 {
    let strata = task.strata;
    let of_target = |(target, columns): (usize, &Range<usize>)| {
        strata.grouped(&strata.labelled(target, training)).len() * (columns.len() - 1)
    };
    let evidence: usize = strata.columns.iter().enumerate().map(of_target).sum();
    task.settings.training.group_lasso
        * ((task.features.ncols() as f64).ln() / evidence.max(1) as f64).sqrt()
}

/// For each target, the weight of every row of the data set in the loss. Over the `training` rows, the
/// sum of a row's weights has a mean of 1.
pub(super) fn loss_weights(task: &Task, training: &[usize]) -> Vec<Vec<f32>> {
    let share = training.len() as f64 / task.strata.columns_in(training).count().max(1) as f64;
    let of_target = |target| {
        let weights = row_weights(task, target, training).into_iter();
        weights.map(|weight| (weight * share) as f32).collect()
    };
    (0..task.classes.len()).map(of_target).collect()
}

/// The loss of calling every class of a target equally likely.
pub(super) fn guessing_loss(task: &Task, training: &[usize]) -> f64 {
    let counts = task.strata.class_counts(training);
    let of_target = |columns: &Range<usize>| {
        counts[columns.clone()].iter().sum::<usize>() as f64 * (columns.len() as f64).ln()
    };
    task.strata.columns.iter().map(of_target).sum::<f64>()
        / counts.iter().sum::<usize>().max(1) as f64
}

/// One target's weight for every row of the data set: 0 without a label, and with a mean of 1 over
/// those of `training` that have one.
pub(crate) fn row_weights(task: &Task, target: usize, training: &[usize]) -> Vec<f64> {
    let (strata, settings, classes) = (task.strata, &task.settings.loss, &task.classes[target]);
    let (labels, training) = (&strata.labels[target], strata.labelled(target, training));
    let mut weights =
        (task.sample_weights).map_or_else(|| vec![1.0; labels.len()], <[f64]>::to_vec);
    if settings.equal_groups {
        for mut group in strata.grouped(&training) {
            // A row that a bootstrap repeats is meant to count that often.
            group.sort_unstable();
            group.dedup();
            group
                .iter()
                .for_each(|&row| weights[row] /= group.len() as f64);
        }
    }
    let class_weights: Vec<f64> = match &settings.class_weights {
        ClassWeights::None => vec![1.0; classes.len()],
        ClassWeights::ByClass(named) => classes
            .iter()
            .map(|class| named.get(class).copied().unwrap_or(1.0))
            .collect(),
        ClassWeights::Balanced => {
            let mut totals = vec![0.0; classes.len()];
            for &row in &training {
                labels[row]
                    .into_iter()
                    .for_each(|label| totals[label] += weights[row]);
            }
            totals
                .into_iter()
                .map(|total| if total > 0.0 { 1.0 / total } else { 0.0 })
                .collect()
        }
    };
    let weight = |row: usize| labels[row].map_or(0.0, |label| weights[row] * class_weights[label]);
    let mean = training.iter().map(|&row| weight(row)).sum::<f64>() / training.len() as f64;
    (0..weights.len())
        .map(|row| if mean > 0.0 { weight(row) / mean } else { 0.0 })
        .collect()
}

#[cfg(test)]
mod tests {
    use ferulic_classifier::Device;
    use ferulic_classifier::upload;

    use super::*;

    #[test]
    fn the_focal_loss_discounts_an_easy_row_by_its_power() {
        let device = Device::cpu();
        let loss = |focal_gamma| {
            let targets = std::slice::from_ref(&(0..2));
            let logits = upload(vec![9.0_f32.ln(), 0.0], [1, 2], device.burn());
            summed_loss(
                logits,
                upload(vec![1.0, 0.0], [1, 2], device.burn()),
                CrossEntropy {
                    targets,
                    focal_gamma,
                },
            )
            .into_scalar::<f64>()
        };
        assert!((loss(0.0) + 0.9_f64.ln()).abs() < 1e-6);
        assert!((loss(2.0) + 0.01 * 0.9_f64.ln()).abs() < 1e-6);
    }
}
