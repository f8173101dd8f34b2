//! From one target's outputs to its uncertainty, and to the evidence on which it is referred.

use ferulic_answers::{Estimate, Evidence, Jury, Ruling, Samples};
use ferulic_uncertainty::{
    ConformalPredictor, EnsembleEstimator, Estimator, Method, SoftmaxEstimator, UncertaintyResult,
};
use ndarray::{Array2, ArrayView2};

use crate::error::{Error, Result};
use crate::inputs::{Inputs, Output};
use crate::options::ScoringOptions;
use crate::pipeline::Pipeline;
use crate::target::Target;

/// One target, ready to score.
pub(crate) struct Scorer {
    method: Method,
    /// For a method that runs the networks in its own way.
    sampler: Option<Box<dyn Estimator>>,
    /// Gives the best estimate, where there are members.
    ensemble: Option<EnsembleEstimator>,
    pub conformal: Option<ConformalPredictor>,
}

/// All that one target makes of a block's samples.
pub(crate) struct Findings {
    /// By the method that was asked for.
    pub shown: UncertaintyResult,
    /// The best estimate, if that is another.
    best: Option<UncertaintyResult>,
    comparable: Vec<Array2<f64>>,
    draws: Vec<f64>,
    entropies: Option<Vec<[f64; 2]>>,
    /// The samples for which no probabilities were given, in rising order.
    pub absent: Vec<usize>,
}

impl Scorer {
    pub fn new(
        model: &Pipeline,
        target: usize,
        options: &ScoringOptions,
        jury: &Jury,
        pooled: bool,
    ) -> Result<Self> {
        let method = model.method_under(options)?;
        let samples = matches!(method, Method::McDropout | Method::Laplace);
        let is_ensemble =
            method == Method::Ensemble || model.best_method(options) == Method::Ensemble;
        let conformal = model.conformal(target, jury, pooled);
        if method == Method::Conformal && conformal.is_none() {
            return Err(Error::NotCalibrated(method));
        }
        Ok(Self {
            method,
            sampler: samples
                .then(|| model.estimator(target, options))
                .transpose()?,
            ensemble: is_ensemble
                .then(|| model.targets[target].ensemble(options))
                .transpose()?,
            conformal,
        })
    }

    /// Whether it runs the networks itself, and needs no outputs.
    pub fn samples(&self) -> bool {
        self.sampler.is_some()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.sampler.iter().flat_map(|it| it.warnings()).collect()
    }

    /// `outputs` has each member's, unless it [samples](Self::samples).
    pub fn examine(
        &self,
        target: &Target,
        inputs: &Inputs,
        mut outputs: Vec<Output>,
        samples: &Samples,
    ) -> Result<Findings> {
        let classifier = &target.classifier;
        let (mut sampled, mut absent) = (None, Vec::new());
        let (best, comparable) = if let Some(Output::Given(p)) = outputs.first_mut() {
            absent = fill_gaps(p, samples);
            let at = |temperature| samples.pool(outputs[0].probabilities(temperature));
            let best =
                UncertaintyResult::new(classifier, at(classifier.members()[0].temperature()));
            (best, target.temperatures.iter().copied().map(at).collect())
        } else {
            let mut logits = Vec::from_iter(outputs.iter().map(|it| it.logits().into_owned()));
            if let Some(sampler) = &self.sampler {
                let (result, plain) =
                    sampler.predict_with_logits(inputs.features.view(), samples)?;
                (sampled, logits) = (Some(result), plain);
            }
            let best = match &self.ensemble {
                Some(ensemble) => ensemble.judge(&logits, samples),
                None => SoftmaxEstimator::new(classifier).judge(&logits, samples),
            };
            let comparable = self
                .conformal
                .as_ref()
                .map(|it| it.comparable(&logits, samples));
            (best, comparable.unwrap_or_default())
        };
        let draws = (self.conformal.as_ref())
            .map_or_else(Vec::new, |it| it.draws(samples, |row| inputs.hash(row)));
        let mean = || best.proba_mean.clone();
        let other = match (self.method, &self.conformal) {
            (Method::Conformal, Some(conformal)) => {
                Some(conformal.judge(mean(), &comparable, &draws))
            }
            (Method::Softmax, _) if self.ensemble.is_some() => {
                Some(UncertaintyResult::new(classifier, mean()))
            }
            _ => sampled,
        };
        let bits = (best.proba_mean.ncols() as f64).log2();
        let entropies =
            (best.aleatoric.as_ref().zip(best.epistemic.as_ref())).map(|(within, between)| {
                let pairs = within.iter().zip(between);
                pairs
                    .map(|(within, between)| [within * bits, between * bits])
                    .collect()
            });
        let (shown, best) = match other {
            Some(other) => (other, Some(best)),
            None => (best, None),
        };
        Ok(Findings {
            shown,
            best,
            comparable,
            draws,
            entropies,
            absent,
        })
    }
}

/// Gives a row that has no probabilities the mean of its sample's others, which leaves that mean as
/// it is. Returns the samples that have none at all; they get equal ones.
fn fill_gaps(p: &mut Array2<f64>, samples: &Samples) -> Vec<usize> {
    let mut absent = Vec::new();
    for (sample, rows) in samples.iter().enumerate() {
        if !rows.iter().any(|&row| p[[row, 0]].is_nan()) {
            continue;
        }
        let (gaps, known): (Vec<usize>, Vec<usize>) =
            rows.iter().partition(|&&row| p[[row, 0]].is_nan());
        absent.extend(known.is_empty().then_some(sample));
        for class in 0..p.ncols() {
            let mean = known.iter().map(|&row| p[[row, class]]).sum::<f64>() / known.len() as f64;
            let filling = if known.is_empty() {
                1.0 / p.ncols() as f64
            } else {
                mean
            };
            gaps.iter().for_each(|&row| p[[row, class]] = filling);
        }
    }
    absent
}

impl Findings {
    pub fn best(&self) -> &UncertaintyResult {
        self.best.as_ref().unwrap_or(&self.shown)
    }

    pub fn evidence<'a>(&'a self, novelty_p: Option<&'a [f64]>) -> Evidence<'a> {
        let mut evidence = Evidence::new(
            self.best().proba_mean.view(),
            &self.best().predicted_classes,
        );
        evidence.comparable = self
            .comparable
            .iter()
            .map(|it| it.view())
            .collect::<Vec<ArrayView2<f64>>>();
        evidence.draws = &self.draws;
        (evidence.entropies, evidence.novelty_p) = (self.entropies.as_deref(), novelty_p);
        evidence
    }

    /// One sample's estimate. Under a named method, the set is that method's own, if it has any.
    pub fn estimate(&self, row: usize, ruling: Ruling, names_method: bool) -> Estimate {
        let shown = &self.shown;
        let at = |values: &Option<Vec<f64>>| values.as_ref().map(|values| values[row]);
        let own_set = |sets: &Array2<bool>| {
            (0..sets.ncols())
                .filter(|&class| sets[[row, class]])
                .collect()
        };
        Estimate {
            prediction: shown.predicted_classes[row],
            probabilities: shown.proba_mean.row(row).to_vec(),
            uncertainty: shown.uncertainty[row],
            epistemic: at(&shown.epistemic),
            aleatoric: at(&shown.aleatoric),
            call: ruling.call,
            novelty_p: None,
            taxon: None,
            trace: ruling.trace,
            set: if names_method {
                shown.sets.as_ref().map(own_set)
            } else {
                ruling.set
            },
        }
    }
}
