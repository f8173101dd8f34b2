//! Choosing the prior precision and a temperature by the likelihood of held-out rows.

use ferulic_classifier::rows_of;
use ferulic_statistics::{Groups, fit_temperature_by_group};
use ndarray::{Array2, ArrayView2, Axis};

use super::LaplaceEstimator;
use super::posterior::Predictor;
use super::settings::{LaplaceSettings, Prior};
use crate::Result;
use crate::ensemble::probabilities;

/// From the weakest. The last leaves next to no variance.
const PRECISIONS: [f64; 7] = [0.1, 1.0, 10.0, 100.0, 1e3, 1e4, 1e5];
/// The weakest prior whose NLL is within this share of the best is taken. The strongest always does
/// about as well as the network itself, but then says nothing of what the network does not know.
const TOLERANCE: f64 = 0.02;
/// Held-out rows beyond this many, or beyond this many logits, change neither choice.
const MOST_ROWS: usize = 2000;
const MOST_LOGITS: usize = 500_000;

impl LaplaceEstimator {
    /// Chooses the prior on `held_out`: for each member, rows of `features` that it never saw.
    /// `labels` and `groups` have a code for every row of `features`. Without rows, nothing changes.
    pub fn tuned(
        self,
        features: ArrayView2<f32>,
        labels: &[usize],
        groups: &[usize],
        held_out: &[&[usize]],
    ) -> Result<Self> {
        let classes = self.classifier.classes().len();
        let count: usize = held_out.iter().map(|rows| rows.len()).sum();
        if count == 0 {
            return Ok(self);
        }
        let stride = count.div_ceil(MOST_ROWS.min(MOST_LOGITS / classes));
        let held_out: Vec<Vec<usize>> = held_out
            .iter()
            .map(|rows| rows.iter().step_by(stride).copied().collect())
            .collect();
        let pick = |codes: &[usize]| -> Vec<usize> {
            held_out.iter().flatten().map(|&row| codes[row]).collect()
        };
        let (labels, groups) = (pick(labels), pick(groups));
        let weights: Vec<f64> = Groups::new(groups.iter().copied()).weights().collect();

        let mut trials = Vec::new();
        for precision in PRECISIONS {
            let logits = self.moderated_logits(features, &held_out, precision)?;
            let temperature = fit_temperature_by_group(logits.view(), &labels, &groups)?;
            let p = probabilities(logits.view(), temperature);
            let rows = p.rows().into_iter().zip(&labels).zip(&weights);
            let nll: f64 = rows
                .map(|((p, &label), weight)| -weight * p[label].max(f64::MIN_POSITIVE).ln())
                .sum();
            trials.push((precision, temperature, nll));
        }
        let best = trials
            .iter()
            .map(|trial| trial.2)
            .fold(f64::INFINITY, f64::min);
        let chosen = trials
            .iter()
            .find(|trial| trial.2 <= best * (1.0 + TOLERANCE));
        let &(precision, temperature, _) = chosen.expect("the best is within the tolerance");
        self.with_tuned_prior(precision, temperature)
    }

    /// The prior precision and temperature, if they were chosen on held-out rows.
    pub fn tuned_prior(&self) -> Option<(f64, f64)> {
        let first = &self.posteriors[0];
        self.settings
            .tunes_prior()
            .then_some((first.prior_precision, first.temperature))
    }

    /// Takes a prior precision and temperature that were chosen on held-out rows.
    pub fn with_tuned_prior(self, precision: f64, temperature: f64) -> Result<Self> {
        let members = self.classifier.members().iter().zip(self.posteriors.iter());
        let posteriors = members.map(|(member, posterior)| {
            posterior.with_prior(member, self.settings.subset, precision, temperature)
        });
        let settings = LaplaceSettings {
            prior_precision: None,
            prior: Prior::HeldOut,
            ..self.settings
        };
        Self::from_posteriors(
            &self.classifier,
            settings,
            posteriors.collect::<Result<_>>()?,
        )
    }

    /// Each member's logits for its own rows, one member after another.
    fn moderated_logits(
        &self,
        features: ArrayView2<f32>,
        rows: &[Vec<usize>],
        precision: f64,
    ) -> Result<Array2<f64>> {
        let mut logits = Array2::zeros((0, self.classifier.classes().len()));
        for ((member, posterior), rows) in self
            .classifier
            .members()
            .iter()
            .zip(self.posteriors.iter())
            .zip(rows)
        {
            let predictor =
                Predictor::new(member, self.settings.subset, &posterior.blocks, precision)?;
            for rows in rows.chunks(predictor.batch_size) {
                let moments = predictor.moments(rows_of(features, rows).view())?;
                let batch = moments.moderated(&moments.variances());
                logits
                    .append(Axis(0), batch.view())
                    .expect("all members have the same classes");
            }
        }
        Ok(logits)
    }
}
