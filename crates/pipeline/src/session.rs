//! From batches of spectra to answers: species, pooling, novelty, referral and drift.

use ferulic_answers::{
    Answer, BatchSummary, DriftVerdict, Estimate, Evidence, Promises, Referee, Referral, Samples,
    Status, Subject, Warning, codes,
};
use ferulic_classifier::rows_of;
use ferulic_labels::{LabelRules, lookalikes};
use ferulic_uncertainty::{
    ConformalPredictor, EnsembleEstimator, Estimator, Method, SoftmaxEstimator, UncertaintyResult,
};
use ndarray::{Array2, ArrayView2, Axis};

use crate::error::{Error, Result};
use crate::options::ScoringOptions;
use crate::pipeline::Pipeline;

/// The members' probabilities that are held at once: 32 MB.
const VALUES_IN_A_BLOCK: usize = 1 << 22;

/// More spectra that look alike are a pattern in the batch, not the replicates of one isolate.
const MOST_REPLICATES: usize = 12;

/// Consecutive answers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    /// In the order of the input. A pooled sample takes the place of its first usable replicate.
    pub answers: Vec<Answer>,
    /// The method's whole result, with a row for each of `answers` that has an estimate.
    pub result: Option<UncertaintyResult>,
}

impl Block {
    /// The answers that have an estimate, as the rows of the result do.
    pub fn scored(&self) -> impl Iterator<Item = &Answer> {
        self.answers
            .iter()
            .filter(|answer| answer.estimate.is_some())
    }
}

/// A model with its options, which turns a batch of spectra into answers.
///
/// [`add`](Self::add) the batch in as many pieces as it comes in, then [`finish`](Self::finish).
/// Memory does not grow with the batch, unless replicates are pooled.
pub struct Session {
    model: Pipeline,
    promises: Promises,
    referee: Referee,
    /// Gives the uncertainty that is shown.
    estimator: Box<dyn Estimator>,
    /// `None` for the best estimate with its set.
    method: Option<Method>,
    /// Gives the best estimate, where there are members.
    ensemble: Option<EnsembleEstimator>,
    conformal: Option<ConformalPredictor>,
    selection: LabelRules,
    novelty_level: f64,
    block_size: usize,
    batch: Batch,
}

/// What is kept of the batch so far.
#[derive(Default)]
struct Batch {
    /// Replicates may lie anywhere, so pooling waits for the last spectrum.
    waiting: Option<(Vec<Subject>, Array2<f32>)>,
    summary: BatchSummary,
    unknown_species: usize,
    scored_spectra: usize,
    /// For each scored answer, its novelty distance, and a name that dependent answers share.
    distances: Vec<f64>,
    units: Vec<String>,
}

impl Session {
    /// Prepares to score, or says what the model lacks for it.
    pub fn new(model: &Pipeline, options: &ScoringOptions) -> Result<Self> {
        let (promises, classifier) = (model.promises_under(options)?, model.classifier());
        let mut selection = model.label_rules().clone();
        if !options.species.is_empty() {
            selection.species.clone_from(&options.species);
        }
        let draws = classifier.members().len()
            * if options.keep_passes {
                options.passes
            } else {
                1
            };
        let fitting = VALUES_IN_A_BLOCK / draws.saturating_mul(classifier.classes().len()).max(1);
        let is_ensemble = model.best_method(options) == Method::Ensemble;
        Ok(Self {
            referee: Referee::new(
                model.targets[0].calibration.as_ref(),
                &promises,
                options.novelty_level,
            )?,
            estimator: model.estimator(options)?,
            method: options.method,
            ensemble: is_ensemble.then(|| model.ensemble(options)).transpose()?,
            conformal: model.conformal(options)?,
            selection,
            novelty_level: options.novelty_level,
            block_size: options
                .block_size
                .map_or(fitting, |size| size.min(fitting))
                .max(1),
            batch: Batch::default(),
            model: model.clone(),
            promises,
        })
    }

    /// Its model.
    pub fn model(&self) -> &Pipeline {
        &self.model
    }

    /// What is promised, under its options.
    pub fn promises(&self) -> &Promises {
        &self.promises
    }

    /// What gives its answers their sets, calls and referrals.
    pub fn referee(&self) -> &Referee {
        &self.referee
    }

    /// The method whose uncertainty is shown.
    pub fn method(&self) -> Method {
        self.method.unwrap_or(self.best_method())
    }

    fn best_method(&self) -> Method {
        if self.ensemble.is_some() {
            Method::Ensemble
        } else {
            Method::Softmax
        }
    }

    /// What is known to weaken its answers before any spectrum is seen.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::from_iter(
            self.referee
                .sets()
                .and_then(|sets| sets.shortage().cloned()),
        );
        if self.method() != Method::Conformal {
            warnings.extend(self.estimator.warnings().into_iter().map(Warning::Method));
        }
        let smallest_p = self
            .model
            .novelty
            .as_ref()
            .map(|novelty| novelty.scale().smallest_p());
        let is_blunt =
            |&smallest_p: &f64| self.novelty_level > 0.0 && smallest_p >= self.novelty_level;
        warnings.extend(
            smallest_p
                .filter(is_blunt)
                .map(|smallest_p| Warning::BluntNovelty { smallest_p }),
        );
        warnings
    }

    /// Takes the next spectra, and hands their answers to `take` now or at the finish. `features`
    /// has a row for each of `subjects` whose status is `Ok`.
    pub fn add<E: From<Error>>(
        &mut self,
        mut subjects: Vec<Subject>,
        features: ArrayView2<f32>,
        take: &mut impl FnMut(Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let kept = self.select(&mut subjects, features)?;
        let features = rows_of(features, &kept);
        if !self.promises.pooled {
            return self.score(subjects, features.view(), take);
        }
        let empty = || (Vec::new(), Array2::zeros((0, features.ncols())));
        let (all_subjects, all_features) = self.batch.waiting.get_or_insert_with(empty);
        all_subjects.extend(subjects);
        all_features
            .append(Axis(0), features.view())
            .expect("the width was checked");
        Ok(())
    }

    /// Hands over any answers that are left, and tests the batch for drift. Another batch may follow.
    pub fn finish<E: From<Error>>(
        &mut self,
        take: &mut impl FnMut(Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<BatchSummary, E> {
        if let Some((subjects, features)) = self.batch.waiting.take() {
            self.score(subjects, features.view(), take)?;
        }
        let Batch {
            mut summary,
            unknown_species,
            scored_spectra,
            distances,
            units,
            ..
        } = std::mem::take(&mut self.batch);
        summary.warnings = self.warnings();
        if self.promises.pooled && scored_spectra > 1 && units.len() == scored_spectra {
            summary.warnings.push(Warning::NothingPooled);
        }
        if unknown_species > 0 {
            let species = self.selection.species.clone();
            summary.warnings.push(Warning::UnknownSpecies {
                spectra: unknown_species,
                species,
            });
        }
        if let Some(novelty) = &self.model.novelty {
            summary.drift = DriftVerdict::of(novelty.scale().drift(&distances, &codes(&units)));
            summary.warnings.extend(summary.drift.warning());
        }
        Ok(summary)
    }

    /// Marks blank spectra and those of other species, and returns the rows of `features` that are left.
    fn select(
        &mut self,
        subjects: &mut [Subject],
        features: ArrayView2<f32>,
    ) -> Result<Vec<usize>> {
        self.model.classifier.check(features)?;
        Samples::each_alone(
            subjects
                .iter()
                .filter(|subject| subject.status.is_ok())
                .count(),
        )
        .check(features.nrows())?;
        let (mut rows, mut kept) = (0.., Vec::new());
        for subject in subjects {
            let row = subject.status.is_ok().then(|| rows.next()).flatten();
            let is_selective = !self.selection.species.is_empty();
            if row.is_some_and(|row| features.row(row).iter().all(|&value| value == 0.0)) {
                subject.status = Status::NoSignal;
            }
            match &subject.species {
                _ if !is_selective || !subject.status.is_ok() => {}
                Some(species) if !self.selection.admits(species) => {
                    subject.status = Status::NotApplicable
                }
                Some(_) => {}
                None => self.batch.unknown_species += 1,
            }
            kept.extend(row.filter(|_| subject.status.is_ok()));
        }
        Ok(kept)
    }

    /// Answers for subjects among which every sample is whole.
    pub(crate) fn score<E: From<Error>>(
        &mut self,
        subjects: Vec<Subject>,
        features: ArrayView2<f32>,
        take: &mut impl FnMut(Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (subjects, samples) = match self.promises.pooled {
            true => pooled(subjects),
            false => (subjects, Samples::each_alone(features.nrows())),
        };
        self.batch.scored_spectra += features.nrows();
        let mut subjects = subjects.into_iter();
        for (_, rows, samples) in samples.batches(self.block_size) {
            let features = rows_of(features, rows);
            let (result, estimates) = self.estimate(features.view(), &samples)?;
            let mut answers = Vec::new();
            for (estimate, referral) in estimates {
                for subject in subjects.by_ref() {
                    if subject.status.is_ok() {
                        answers.push(Answer {
                            subject,
                            estimate: Some(estimate),
                            referral,
                        });
                        break;
                    }
                    answers.push(Answer::unscored(subject));
                }
            }
            let block = self.counted(answers, Some(result));
            self.add_units(&block, features.view());
            take(block)?;
        }
        match subjects.len() {
            0 => Ok(()),
            _ => take(self.counted(subjects.map(Answer::unscored).collect(), None)),
        }
    }

    /// Takes the scored answers so far as dependent where they share a name in `groups`.
    pub(crate) fn regroup(&mut self, groups: Vec<String>) {
        self.batch.units = groups;
    }

    /// Names each scored answer's sample, for the drift test. Where none is known, likely replicates
    /// share a name: counted singly, they would raise false alarms.
    fn add_units(&mut self, block: &Block, features: ArrayView2<f32>) {
        let names: Vec<&str> = block
            .scored()
            .map(|answer| answer.subject.sample_or_id())
            .collect();
        let mut units = names.clone();
        let is_unnamed = block.scored().all(|answer| answer.subject.sample.is_none());
        if let Some(result) = &block.result
            && is_unnamed
            && names.len() == features.nrows()
            && self.model.novelty.is_some()
        {
            let alike = Samples::by_name(lookalikes(features, &result.predicted_classes));
            for rows in alike.iter().filter(|rows| rows.len() <= MOST_REPLICATES) {
                rows.iter().for_each(|&row| units[row] = names[rows[0]]);
            }
        }
        self.batch.units.extend(units.into_iter().map(String::from));
    }

    fn counted(&mut self, answers: Vec<Answer>, result: Option<UncertaintyResult>) -> Block {
        answers
            .iter()
            .for_each(|answer| self.batch.summary.count(answer.referral));
        Block { answers, result }
    }

    /// The method's result, and each sample's estimate and referral.
    fn estimate(
        &mut self,
        features: ArrayView2<f32>,
        samples: &Samples,
    ) -> Result<(UncertaintyResult, Vec<Ruled>)> {
        let (shown, logits) = self.estimator.predict_with_logits(features, samples)?;
        let other = (shown.method != self.best_method()).then(|| match &self.ensemble {
            Some(ensemble) => ensemble.judge(&logits, samples),
            None => SoftmaxEstimator::new(&self.model.classifier).judge(&logits, samples),
        });
        let best = other.as_ref().unwrap_or(&shown);
        let bits = (best.proba_mean.ncols() as f64).log2();
        let entropies =
            best.aleatoric
                .as_ref()
                .zip(best.epistemic.as_ref())
                .map(|(within, between)| {
                    within
                        .iter()
                        .zip(between)
                        .map(|(within, between)| [within * bits, between * bits])
                        .collect::<Vec<_>>()
                });
        let novelty_p = self.novelty_p(features, samples);
        let (comparable, draws) =
            self.conformal
                .as_ref()
                .map_or_else(Default::default, |conformal| {
                    (
                        conformal.comparable(&logits, samples),
                        conformal.draws(features, samples),
                    )
                });
        let mut evidence = Evidence::new(best.proba_mean.view(), &best.predicted_classes);
        evidence.comparable = comparable.iter().map(|matrix| matrix.view()).collect();
        evidence.draws = &draws;
        (evidence.entropies, evidence.novelty_p) = (entropies.as_deref(), novelty_p.as_deref());

        let estimates =
            self.referee
                .rule(&evidence)
                .into_iter()
                .enumerate()
                .map(|(row, ruling)| {
                    let at = |values: &Option<Vec<f64>>| values.as_ref().map(|values| values[row]);
                    let own_set = |sets: &Array2<bool>| {
                        (0..sets.ncols())
                            .filter(|&class| sets[[row, class]])
                            .collect()
                    };
                    let estimate = Estimate {
                        prediction: shown.predicted_classes[row],
                        probabilities: shown.proba_mean.row(row).to_vec(),
                        uncertainty: shown.uncertainty[row],
                        epistemic: at(&shown.epistemic),
                        aleatoric: at(&shown.aleatoric),
                        set: if self.method.is_none() {
                            ruling.set
                        } else {
                            shown.sets.as_ref().map(own_set)
                        },
                        call: ruling.call,
                        novelty_p: at(&novelty_p),
                    };
                    (estimate, ruling.referral)
                });
        let estimates = estimates.collect();
        Ok((shown, estimates))
    }

    /// A sample is as unfamiliar as its middle replicate, the further one of an even number.
    fn novelty_p(&mut self, features: ArrayView2<f32>, samples: &Samples) -> Option<Vec<f64>> {
        let novelty = self.model.novelty.as_ref()?;
        let of_spectra = novelty.distances(features);
        let middle = |rows: &[usize]| {
            let mut distances: Vec<f64> = rows.iter().map(|&row| of_spectra[row]).collect();
            *distances
                .select_nth_unstable_by(rows.len() / 2, f64::total_cmp)
                .1
        };
        let distances: Vec<f64> = samples.iter().map(middle).collect();
        self.batch.distances.extend(&distances);
        Some(
            distances
                .into_iter()
                .map(|distance| novelty.scale().p_value(distance))
                .collect(),
        )
    }
}

type Ruled = (Estimate, Option<Referral>);

/// One subject for each sample and for each unusable spectrum, and the usable rows of each sample.
fn pooled(subjects: Vec<Subject>) -> (Vec<Subject>, Samples) {
    let usable: Vec<usize> = (0..subjects.len())
        .filter(|&place| subjects[place].status.is_ok())
        .collect();
    let samples = Samples::by_name(usable.iter().map(|&place| subjects[place].sample_or_id()));
    let mut subjects: Vec<Option<Subject>> = subjects.into_iter().map(Some).collect();
    for rows in samples.iter() {
        let others: Vec<Subject> = rows[1..]
            .iter()
            .filter_map(|&row| subjects[usable[row]].take())
            .collect();
        subjects[usable[rows[0]]]
            .iter_mut()
            .for_each(|first| first.pool(&others));
    }
    (subjects.into_iter().flatten().collect(), samples)
}
