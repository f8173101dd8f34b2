//! Probabilities from a discriminant's scores, where some of the labels may be wrong.
//!
//! A share ε of the labels is taken to be another spectrum's, as after a mix-up. So a label y is seen
//! with the chance (1 − ε) p(y | x) + ε p(y). A plain temperature would instead explain wrong labels
//! by softening every answer, and so hide them.

use ferulic_statistics::softmax;
use ndarray::{Array2, ArrayView1};

use crate::shapes::median_and_deviation;

/// The shares that are tried. The least is assumed even where the data show no wrong label.
const WRONG_SHARES: [f64; 8] = [0.02, 0.03, 0.045, 0.07, 0.1, 0.15, 0.22, 0.33];
/// A prior with a mean of about that least share, as a number of groups whose labels are right.
/// Without it, a few groups' mistakes would all pass for wrong labels.
const PRIOR_GROUPS: f64 = 50.0;
/// The factors that are tried on scores of unit spread are 2 to the power of a third of these.
const FACTOR_STEPS: std::ops::RangeInclusive<i32> = -15..=21;
/// A log-likelihood within this of the best cannot be rejected, one-sided at 5%.
const WITHIN_CHANCE: f64 = 1.35;

/// Classes have a gap between them where the usual margin is so many deviations.
const GAP: f64 = 2.5;

/// How a discriminant's scores become probabilities, and how far labels are trusted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    /// One over the temperature.
    pub factor: f64,
    pub wrong_share: f64,
    /// The highest log-likelihood that any factor and share gave.
    pub likelihood: f64,
}

impl Noise {
    /// Of all that the labels cannot reject, the fewest wrong ones, and then the factor that is nearest
    /// to what the margins suggest.
    ///
    /// `scores` are out of fold, and −∞ for a class that the fold's model lacked.
    pub fn fit(scores: &Array2<f32>, labels: &[usize], weights: &[f64], priors: &[f64]) -> Self {
        let rows =
            Vec::from_iter((0..labels.len()).filter(|&at| scores[[at, labels[at]]].is_finite()));
        let variance = rows.iter().map(|&at| variance(scores.row(at))).sum::<f64>();
        let spread = (variance / rows.len() as f64).sqrt();
        let unit = if spread > 0.0 { spread.recip() } else { 0.0 };
        let log_priors = Vec::from_iter(priors.iter().map(|prior| prior.ln()));
        let mut p = vec![0.0; priors.len()];
        let mut tried = Vec::new();
        for step in FACTOR_STEPS {
            let factor = unit * (f64::from(step) / 3.0).exp2();
            let mut sums = WRONG_SHARES.map(|share| PRIOR_GROUPS * (1.0 - share).ln());
            for &at in &rows {
                probabilities(scores.row(at), factor, &log_priors, &mut p);
                let (own, prior) = (p[labels[at]], priors[labels[at]]);
                for (sum, share) in sums.iter_mut().zip(WRONG_SHARES) {
                    *sum += weights[at] * ((1.0 - share) * own + share * prior).ln();
                }
            }
            tried.extend(
                sums.into_iter()
                    .zip(WRONG_SHARES)
                    .map(|(likelihood, wrong_share)| Self {
                        factor,
                        wrong_share,
                        likelihood,
                    }),
            );
        }
        let likelihood = tried
            .iter()
            .map(|one| one.likelihood)
            .fold(f64::MIN, f64::max);
        let plausible = tried
            .iter()
            .filter(|one| one.likelihood >= likelihood - WITHIN_CHANCE);
        let margins = rows.iter().map(|&at| margin(scores.row(at), labels[at]));
        let (middle, deviation) = median_and_deviation(margins).unwrap_or_default();
        let suggested = factor_of_margins(middle, deviation);
        let cautious = plausible.min_by(|a, b| {
            let [first, second] = [a, b].map(|one| (one.factor / suggested).ln().abs());
            a.wrong_share
                .total_cmp(&b.wrong_share)
                .then(first.total_cmp(&second))
        });
        let cautious = *cautious.unwrap_or(&tried[0]);
        // Across a gap, a low factor and many wrong labels are equally likely, but only the latter is true.
        let factor = match middle > GAP * deviation {
            true => cautious.factor.max(suggested),
            false => cautious.factor,
        };
        Self {
            likelihood,
            factor,
            ..cautious
        }
    }

    /// The log of the odds that a label is wrong, from its probability and its class's share.
    pub fn log_odds(&self, probability: f64, prior: f64) -> f64 {
        let wrong = self.wrong_share * prior * (1.0 - probability);
        (wrong / ((1.0 - self.wrong_share) * probability.max(f64::MIN_POSITIVE))).ln()
    }
}

/// Writes one row's probabilities to `into`. At least one of its scores is finite.
pub(crate) fn probabilities(
    scores: ArrayView1<f32>,
    factor: f64,
    log_priors: &[f64],
    into: &mut [f64],
) {
    for ((logit, &score), log_prior) in into.iter_mut().zip(scores).zip(log_priors) {
        *logit = match score.is_finite() {
            true => factor * f64::from(score) + log_prior,
            false => f64::NEG_INFINITY,
        };
    }
    softmax(into);
}

/// The score of `label` less the highest other.
fn margin(scores: ArrayView1<f32>, label: usize) -> f64 {
    let others = scores
        .iter()
        .enumerate()
        .filter(|&(class, _)| class != label);
    f64::from(scores[label] - others.fold(f32::MIN, |best, (_, &score)| best.max(score)))
}

/// Were margins normal about μ for right labels and about −μ for wrong ones, a margin times 2μ/σ² would
/// be the log of their likelihood ratio. Unlike the labels' likelihood, this sees a gap between classes.
fn factor_of_margins(middle: f64, deviation: f64) -> f64 {
    (2.0 * middle.max(1e-30) / deviation.powi(2)).min(1e30)
}

/// Of the finite ones.
fn variance(scores: ArrayView1<f32>) -> f64 {
    let finite = || {
        scores
            .iter()
            .filter(|score| score.is_finite())
            .map(|&score| f64::from(score))
    };
    let count = finite().count() as f64;
    let mean = finite().sum::<f64>() / count;
    finite().map(|score| (score - mean).powi(2)).sum::<f64>() / count
}
