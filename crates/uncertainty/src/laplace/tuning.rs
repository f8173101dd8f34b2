//! Choosing the prior precision and a temperature by the likelihood of held-out rows.

use ferulic_classifier::{Component, rows_of};
use ferulic_statistics::{Groups, fit_temperature_by_group};
use ndarray::{Array2, ArrayView2, Axis};

use super::LaplaceEstimator;
use super::last_layer::HeadInput;
use super::posterior::{Posterior, Predictor};
use super::predictive::Moments;
use super::settings::{LaplaceSettings, Prior, Subset};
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
    /// `labels` and `groups` have an entry for every row of `features`. Without rows, nothing changes.
    pub fn tuned(
        self,
        features: ArrayView2<f32>,
        labels: &[Option<usize>],
        groups: &[usize],
        held_out: &[&[usize]],
    ) -> Result<Self> {
        let classes = self.classifier.classes().len();
        let labelled = |rows: &&[usize]| {
            Vec::from_iter(rows.iter().copied().filter(|&row| labels[row].is_some()))
        };
        let held_out: Vec<Vec<usize>> = held_out.iter().map(labelled).collect();
        let count: usize = held_out.iter().map(|rows| rows.len()).sum();
        if count == 0 {
            return Ok(self);
        }
        let stride = count.div_ceil(MOST_ROWS.min(MOST_LOGITS / classes));
        let held_out: Vec<Vec<usize>> = held_out
            .iter()
            .map(|rows| rows.iter().step_by(stride).copied().collect())
            .collect();
        let both = |&row: &usize| Some((labels[row]?, groups[row]));
        let (labels, groups): (Vec<usize>, Vec<usize>) =
            held_out.iter().flatten().filter_map(both).unzip();
        let weights: Vec<f64> = Groups::new(groups.iter().copied()).weights().collect();

        let mut trials = Vec::new();
        for (precision, logits) in PRECISIONS
            .into_iter()
            .zip(self.moderated_logits(features, &held_out)?)
        {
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
        let networks = self.classifier.components().zip(self.posteriors.iter());
        let posteriors = networks.map(|(component, posterior)| {
            let subset = self.settings.for_network(component).subset;
            posterior.with_prior(component, subset, precision, temperature)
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

    /// For each of the precisions, each member's logits for its own rows, one member after another.
    fn moderated_logits(
        &self,
        features: ArrayView2<f32>,
        rows: &[Vec<usize>],
    ) -> Result<Vec<Array2<f64>>> {
        let mut all = vec![Array2::zeros((0, self.classifier.classes().len())); PRECISIONS.len()];
        let mut posteriors = self.posteriors.iter();
        for (member, rows) in self.classifier.members().iter().zip(rows) {
            let networks = member.components().iter().zip(posteriors.by_ref());
            let each = networks
                .map(|(component, posterior)| self.moderated(component, posterior, features, rows));
            let each = each.collect::<Result<Vec<_>>>()?;
            for (precision, all) in all.iter_mut().enumerate() {
                let mixed = member.mix(each.iter().map(|own| own[precision].clone()).collect());
                all.append(Axis(0), mixed.view())
                    .expect("all members have the same classes");
            }
        }
        Ok(all)
    }

    /// One network's logits under each of the precisions.
    fn moderated(
        &self,
        component: &Component,
        posterior: &Posterior,
        features: ArrayView2<f32>,
        rows: &[usize],
    ) -> Result<Vec<Array2<f64>>> {
        let mut all = vec![Array2::zeros((0, self.classifier.classes().len())); PRECISIONS.len()];
        let mut add = |precision: usize, moments: Moments| {
            let batch = moments.moderated(&moments.variances());
            all[precision]
                .append(Axis(0), batch.view())
                .expect("all batches have the same classes");
        };
        if self.settings.for_network(component).subset == Subset::LastLayer {
            // The head's input does not depend on the prior.
            for rows in rows.chunks(component.batch_size()) {
                let input = HeadInput::new(component, rows_of(features, rows).view())?;
                for (place, precision) in PRECISIONS.into_iter().enumerate() {
                    add(place, input.moments(&posterior.blocks, precision));
                }
            }
            return Ok(all);
        }
        for (place, precision) in PRECISIONS.into_iter().enumerate() {
            let predictor = Predictor::new(component, Subset::All, &posterior.blocks, precision)?;
            for rows in rows.chunks(predictor.batch_size) {
                add(place, predictor.moments(rows_of(features, rows).view())?);
            }
        }
        Ok(all)
    }
}
