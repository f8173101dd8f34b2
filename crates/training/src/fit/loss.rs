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
    let evidence = task.strata.grouped(training).len() * (task.strata.classes - 1);
    task.settings.training.group_lasso
        * ((task.features.ncols() as f64).ln() / evidence as f64).sqrt()
}

/// A weight for every row of the data set, with a mean of 1 over a member's `training` rows.
pub(super) fn row_weights(task: &Task, training: &[usize]) -> Vec<f32> {
    let (strata, settings) = (task.strata, &task.settings.loss);
    let mut weights = task
        .sample_weights
        .map_or_else(|| vec![1.0; strata.labels.len()], <[f64]>::to_vec);
    if settings.equal_groups {
        for mut group in strata.grouped(training) {
            // A row that a bootstrap repeats is meant to count that often.
            group.sort_unstable();
            group.dedup();
            group
                .iter()
                .for_each(|&row| weights[row] /= group.len() as f64);
        }
    }
    let class_weights: Vec<f64> = match &settings.class_weights {
        ClassWeights::None => vec![1.0; strata.classes],
        ClassWeights::ByClass(named) => task
            .classes
            .iter()
            .map(|class| named.get(class).copied().unwrap_or(1.0))
            .collect(),
        ClassWeights::Balanced => {
            let mut totals = vec![0.0; strata.classes];
            training
                .iter()
                .for_each(|&row| totals[strata.labels[row]] += weights[row]);
            totals
                .into_iter()
                .map(|total| if total > 0.0 { 1.0 / total } else { 0.0 })
                .collect()
        }
    };
    let weight = |row: usize| weights[row] * class_weights[strata.labels[row]];
    let mean = training.iter().map(|&row| weight(row)).sum::<f64>() / training.len() as f64;
    (0..weights.len())
        .map(|row| (weight(row) / mean.max(f64::MIN_POSITIVE)) as f32)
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
