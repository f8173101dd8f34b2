//! The training loss, with its gradient.

use std::ops::Range;

use crate::memory::{check_shape, count_rows};

/// Cross-entropy summed over rows and targets, each target with a softmax of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CrossEntropy<'a> {
    /// The columns of each target's classes. Together they cover a row, in order.
    pub targets: &'a [Range<usize>],
    /// The exponent of the focal loss (Lin et al. 2017); 0 for none.
    pub focal_gamma: f32,
}

impl CrossEntropy<'_> {
    /// The least `1 - p` in the focal factor. It keeps the gradient of a power below 1 finite.
    pub const FOCAL_FLOOR: f32 = 1e-7;

    /// The loss, and its gradient for `logits`.
    ///
    /// `shares` holds each label's distribution times its weight. A missing label is all zeros, and
    /// so adds nothing to either result.
    pub fn evaluate(self, logits: &[f32], shares: &[f32]) -> (f64, Vec<f32>) {
        let width = self.targets.iter().fold(0, |start, columns| {
            assert!(columns.start == start, "targets leave a gap, or overlap");
            columns.end
        });
        check_shape(
            "shares",
            shares,
            &[count_rows("logits", logits, width), width],
        );
        let (mut loss, mut gradient) = (0.0, vec![0.0; logits.len()]);
        let rows = logits.chunks(width).zip(shares.chunks(width));
        for ((logits, shares), gradient) in rows.zip(gradient.chunks_mut(width)) {
            for columns in self.targets {
                let [logits, shares] = [logits, shares].map(|row| &row[columns.clone()]);
                if shares.iter().any(|&share| share != 0.0) {
                    loss +=
                        f64::from(self.of_label(logits, shares, &mut gradient[columns.clone()]));
                }
            }
        }
        (loss, gradient)
    }

    fn of_label(self, logits: &[f32], shares: &[f32], gradient: &mut [f32]) -> f32 {
        let top = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        // The floor keeps subnormal numbers, which are slow, out of the backward pass.
        for (odds, logit) in gradient.iter_mut().zip(logits) {
            *odds = (logit - top).clamp(-40.0, 0.0).exp();
        }
        let total: f32 = gradient.iter().sum();
        let log_total = total.ln();
        let terms = || {
            let classes = logits.iter().zip(shares).enumerate();
            classes
                .filter(|(_, (_, share))| **share != 0.0)
                .map(|(class, (logit, share))| {
                    let (term, slope) = self.term(logit - top - log_total);
                    (class, share * term, share * slope)
                })
        };
        let (loss, pull) = terms().fold((0.0, 0.0), |sums, (_, term, slope)| {
            (sums.0 - term, sums.1 + slope)
        });
        gradient.iter_mut().for_each(|odds| *odds *= pull / total);
        terms().for_each(|(class, _, slope)| gradient[class] -= slope);
        loss
    }

    /// `(1 - p)^gamma ln p`, and its derivative by `ln p`.
    fn term(self, log_p: f32) -> (f32, f32) {
        if self.focal_gamma == 0.0 {
            return (log_p, 1.0);
        }
        let p = log_p.exp();
        let factor = (1.0 - p).max(Self::FOCAL_FLOOR).powf(self.focal_gamma);
        let change = match 1.0 - p < Self::FOCAL_FLOOR {
            true => 0.0,
            false => -self.focal_gamma * factor * p / (1.0 - p),
        };
        (factor * log_p, factor + change * log_p)
    }
}
