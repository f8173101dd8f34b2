//! MC dropout (Gal and Ghahramani 2016), decomposed as by Depeweg et al. (2018).

use burn::tensor::Tensor;
use ferulic_classifier::{Classifier, Component, Member};
use ferulic_classifier::{FEWEST_THINNED_ROWS, Pass, Stream, derive_seed, read_matrix, rows_of};
use ferulic_statistics::EntropyAccumulator;
use ndarray::{Array2, Array3, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::ensemble::probabilities;
use crate::error::require;
use crate::estimator::{join, scatter};
use crate::{Details, Estimator, Method, Result, Samples, UncertaintyResult};

/// Passes whose logits are read back together; memory does not grow beyond them.
const PASSES_PER_READ: usize = 256;
/// 8 GB of per-pass probabilities.
const MOST_KEPT_VALUES: usize = 1 << 30;

/// Runs each member many times with dropout on and normalisation frozen.
#[derive(Clone, Debug)]
pub struct McDropoutEstimator {
    classifier: Classifier,
    passes: usize,
    seed: u64,
    batch_size: Option<usize>,
    keep_passes: bool,
}

impl McDropoutEstimator {
    /// The number of passes unless another is given.
    pub const DEFAULT_PASSES: usize = 30;

    /// The most that may be asked for. Sampling error is then below 0.002.
    pub const MOST_PASSES: usize = 100_000;

    /// Wraps a fitted classifier, with seed 0.
    pub fn new(classifier: &Classifier) -> Self {
        Self {
            classifier: classifier.clone(),
            passes: Self::DEFAULT_PASSES,
            seed: 0,
            batch_size: None,
            keep_passes: false,
        }
    }

    /// Makes this many passes through each member.
    pub fn with_passes(self, passes: usize) -> Result<Self> {
        require((1..=Self::MOST_PASSES).contains(&passes), || {
            format!(
                "MC dropout takes from 1 to {} passes, not {passes}",
                Self::MOST_PASSES
            )
        })?;
        Ok(Self { passes, ..self })
    }

    /// Draws the masks from another seed.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Uses smaller batches than the classifier's own. The answers do not depend on it.
    pub fn with_batch_size(self, rows: usize) -> Self {
        Self {
            batch_size: Some(rows.max(1)),
            ..self
        }
    }

    /// Keeps every pass's probabilities in the result's details.
    pub fn keeping_passes(self) -> Self {
        Self {
            keep_passes: true,
            ..self
        }
    }

    /// Calls `take` with the probabilities `[rows, classes]` of each pass through one member, and
    /// returns its logits without dropout, which share the passes' prefix.
    fn sample(
        &self,
        index: usize,
        features: ArrayView2<f32>,
        mut take: impl FnMut(usize, Array2<f64>),
    ) -> Result<Array2<f64>> {
        let member = &self.classifier.members()[index];
        let components = member.components();
        let prefixes_of = |component: &Component| -> Vec<Tensor<3>> {
            let batches = features.axis_chunks_iter(Axis(0), component.batch_size());
            let prefix =
                |rows| (component.network()).prefix(component.input(rows), &mut Pass::predict());
            batches.map(prefix).collect()
        };
        let prefixes: Vec<_> = components.iter().map(prefixes_of).collect();
        let mut plain = Array2::zeros((0, 0));
        for first in (0..self.passes).step_by(PASSES_PER_READ) {
            let passes = first..self.passes.min(first + PASSES_PER_READ);
            let is_last = passes.end == self.passes;
            let run = |(place, (component, prefixes)): (u64, (&Component, &Vec<Tensor<3>>))| {
                let path = |pass| [Stream::SampledDropout as u64, index as u64, pass as u64];
                // A member's networks must not share their masks.
                let seed = |pass| {
                    derive_seed(
                        self.seed,
                        path(pass).into_iter().chain((place > 0).then_some(place)),
                    )
                };
                let seeds: Vec<u64> = passes.clone().map(seed).collect();
                let of_prefix = |prefix: &Tensor<3>| {
                    let mut logits = vec![sampled_logits(component, prefix, &seeds)];
                    if is_last {
                        let (network, pass) = (component.network(), &mut Pass::predict());
                        logits.push(
                            network
                                .head(network.body(prefix.clone(), pass), pass)
                                .unsqueeze(),
                        );
                    }
                    Tensor::cat(logits, 0)
                };
                Ok(read_matrix(Tensor::cat(
                    prefixes.iter().map(of_prefix).collect(),
                    1,
                ))?)
            };
            let each = (0..).zip(components.iter().zip(&prefixes)).map(run);
            let logits = member.mix(each.collect::<Result<_>>()?);
            let mut copies = logits.axis_chunks_iter(Axis(0), features.nrows());
            for (pass, logits) in passes.zip(&mut copies) {
                take(pass, probabilities(logits, member.temperature()));
            }
            plain = copies.next().map_or(plain, |logits| logits.to_owned());
        }
        Ok(plain)
    }

    fn has_dropout(&self) -> bool {
        (self.classifier.components()).any(|component| component.architecture().has_dropout())
    }
}

/// `[seeds, rows, classes]`, running as many passes at once as fit in a batch.
fn sampled_logits(component: &Component, prefix: &Tensor<3>, seeds: &[u64]) -> Tensor<3> {
    let [rows, ..] = prefix.dims();
    let run = |seeds: &[u64]| component.network().sample(prefix.clone(), seeds);
    let together = (component.frozen_batch_size() / rows).max(1);
    if component.device().is_gpu() {
        return Tensor::cat(seeds.chunks(together).map(run).collect(), 0);
    }
    // On the CPU, a pass that runs alone can skip its dropped units.
    let together = if rows >= FEWEST_THINNED_ROWS {
        1
    } else {
        together
    };
    Tensor::cat(seeds.par_chunks(together).map(run).collect(), 0)
}

impl Estimator for McDropoutEstimator {
    fn classifier(&self) -> &Classifier {
        &self.classifier
    }

    fn predict_samples(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<UncertaintyResult> {
        Ok(self.predict_with_logits(features, samples)?.0)
    }

    fn predict_with_logits(
        &self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<(UncertaintyResult, Vec<Array2<f64>>)> {
        self.classifier.check(features)?;
        samples.check(features.nrows())?;
        let (members, classes) = (self.classifier.members(), self.classifier.classes().len());
        let draws = members.len().saturating_mul(self.passes);
        let kept_values = draws.saturating_mul(samples.len().max(1) * classes);
        require(!self.keep_passes || kept_values <= MOST_KEPT_VALUES, || {
            format!(
                "keeping every pass takes {kept_values} numbers; use fewer passes, or fewer spectra in a call"
            )
        })?;
        let mut per_pass = self
            .keep_passes
            .then(|| Array3::zeros((draws, samples.len(), classes)));

        let size = members
            .iter()
            .map(Member::batch_size)
            .chain(self.batch_size)
            .min()
            .unwrap_or(1);
        let mut decompositions = Vec::new();
        let mut logits = vec![Array2::zeros((features.nrows(), classes)); members.len()];
        for (range, rows, batch) in samples.batches(size) {
            let features = rows_of(features.view(), rows);
            let mut entropies = EntropyAccumulator::new(batch.len(), classes);
            for (member, logits) in logits.iter_mut().enumerate() {
                let plain = self.sample(member, features.view(), |pass, probabilities| {
                    let pooled = batch.pool(probabilities);
                    entropies.add(pooled.view(), 1.0);
                    if let Some(per_pass) = &mut per_pass {
                        per_pass
                            .slice_mut(s![member * self.passes + pass, range.clone(), ..])
                            .assign(&pooled);
                    }
                })?;
                scatter(logits, rows, &plain);
            }
            decompositions.push(entropies.finish());
        }
        let mut parts = join(decompositions, classes);
        if members.len() == 1 && !self.has_dropout() {
            // Identical passes differ only by rounding.
            parts.between.fill(0.0);
        }
        let details = Details::McDropout {
            passes: self.passes,
            per_pass,
        };
        Ok((
            UncertaintyResult::decomposed(&self.classifier, parts, Method::McDropout, details),
            logits,
        ))
    }

    fn warnings(&self) -> Vec<String> {
        let warning = "the network has no dropout, so all its passes are equal and show no epistemic uncertainty";
        if self.has_dropout() {
            Vec::new()
        } else {
            vec![warning.into()]
        }
    }
}
