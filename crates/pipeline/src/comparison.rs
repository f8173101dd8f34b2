//! Every method, and the sets and bounds at other levels, on the same labelled spectra.

use ferulic_answers::{Assessment, Decision, DecisionSettings, Samples};
use ferulic_spectra::Dataset;
use ferulic_uncertainty::Method;

use crate::error::{Error, Result};
use crate::options::ScoringOptions;
use crate::pipeline::Pipeline;
use crate::session::{Block, Session};

const ALPHAS: [f64; 9] = [0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3];
const BOUNDS: [f64; 9] = [0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15];
/// Sampling methods take hundreds of times the work of an answer, and nobody asked for them here.
const MOST_SPECTRA: usize = 10_000;
const MOST_PROBABILITIES: usize = 200_000;

/// Counts over the sets of labelled spectra, at one α.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SetCounts {
    /// The share of sets that may miss.
    pub alpha: f64,
    /// All sets.
    pub sets: usize,
    /// Those that hold the true class.
    pub covering: usize,
    /// The classes in all of them.
    pub classes: usize,
}

/// Counts over one target's decisions, with both its errors bounded by one rate.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BoundCounts {
    /// The place of the target.
    pub target: usize,
    /// The bound.
    pub bound: f64,
    /// The answers that are referred, for any reason.
    pub referred: usize,
    /// The resistant isolates, then the susceptible ones.
    pub isolates: [usize; 2],
    /// Those of each that are called wrongly: very major errors, then major ones.
    pub errors: [usize; 2],
}

/// What a report shows besides the main answers. A large data set is thinned to evenly spaced samples.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// One for each method that the model is ready for; none for a panel.
    pub methods: Vec<Assessment>,
    /// By rising α; none unless the main answers have sets.
    pub sets: Vec<SetCounts>,
    /// By rising bound, for each target that has a resistant class. Tighter bounds than the
    /// calibration supports are left out.
    pub bounds: Vec<BoundCounts>,
    /// The ensemble's answers, with each member's probabilities.
    pub ensemble: Vec<Block>,
}

impl Comparison {
    /// `groups` names each row's group. `all_spectra` also counts those of any other folds.
    pub fn new(
        model: &Pipeline,
        dataset: &Dataset,
        groups: &[String],
        options: &ScoringOptions,
        all_spectra: usize,
    ) -> Result<Self> {
        let stride = all_spectra
            .div_ceil(MOST_SPECTRA.min(MOST_PROBABILITIES / model.classifier().classes().len()));
        let mut rows: Vec<usize> = Samples::by_name(dataset.samples())
            .iter()
            .step_by(stride.max(1))
            .flatten()
            .copied()
            .collect();
        rows.sort_unstable();
        let thinned = (rows.len() < dataset.len()).then(|| dataset.subset(&rows));
        let dataset = thinned.as_ref().unwrap_or(dataset);
        let groups: Vec<String> = rows.iter().map(|&row| groups[row].clone()).collect();

        let mut comparison = Self {
            methods: Vec::new(),
            sets: Vec::new(),
            bounds: price_of_bounds(model, dataset, &groups, options)?,
            ensemble: Vec::new(),
        };
        if model.label_rules().is_panel() {
            return Ok(comparison);
        }
        for method in model.methods() {
            let mut session = Session::new(
                model,
                &ScoringOptions {
                    method: Some(method),
                    ..options.clone()
                },
            )?;
            let keep = |block: &Block| {
                comparison
                    .ensemble
                    .extend((method == Method::Ensemble).then(|| block.clone()))
            };
            let assessments = session.assess_with(dataset, &groups, keep)?.0;
            comparison.methods.extend(assessments);
        }
        let shows_sets = model.promises().is_some()
            && options
                .method
                .is_none_or(|method| method == Method::Conformal);
        for alpha in ALPHAS.into_iter().filter(|_| shows_sets) {
            let mut settings = model.promises_under(options)?.swap_remove(0).sets;
            settings.alpha = alpha;
            let mut session = Session::new(
                model,
                &ScoringOptions {
                    conformal: Some(settings),
                    ..options.clone()
                },
            )?;
            let tested = session.assess(dataset, &groups)?.0.swap_remove(0).tested;
            let sets = || {
                tested
                    .iter()
                    .filter_map(|one| Some((one.estimate().set.as_ref()?, one.label)))
            };
            comparison.sets.push(SetCounts {
                alpha,
                sets: tested.len(),
                covering: sets().filter(|(set, label)| set.contains(label)).count(),
                classes: sets().map(|(set, _)| set.len()).sum(),
            });
        }
        Ok(comparison)
    }

    /// Adds another fold's. A method that either lacks is dropped.
    pub fn absorb(&mut self, mut other: Self) {
        self.methods.retain_mut(|own| {
            let theirs = other
                .methods
                .iter_mut()
                .find(|theirs| theirs.method == own.method);
            theirs
                .map(|theirs| own.tested.append(&mut theirs.tested))
                .is_some()
        });
        self.sets.truncate(other.sets.len());
        for (own, theirs) in self.sets.iter_mut().zip(other.sets) {
            own.sets += theirs.sets;
            own.covering += theirs.covering;
            own.classes += theirs.classes;
        }
        self.bounds.retain_mut(|own| {
            let is_same =
                |theirs: &&BoundCounts| (theirs.target, theirs.bound) == (own.target, own.bound);
            let Some(theirs) = other.bounds.iter().find(is_same) else {
                return false;
            };
            own.referred += theirs.referred;
            for kind in 0..2 {
                own.isolates[kind] += theirs.isolates[kind];
                own.errors[kind] += theirs.errors[kind];
            }
            true
        });
        self.ensemble.extend(other.ensemble);
    }
}

fn price_of_bounds(
    model: &Pipeline,
    dataset: &Dataset,
    groups: &[String],
    options: &ScoringOptions,
) -> Result<Vec<BoundCounts>> {
    let Some(promises) = model.promises() else {
        return Ok(Vec::new());
    };
    let mut bounds: DecisionSettings = options
        .bounds
        .clone()
        .or(promises.bounds.clone())
        .unwrap_or_default();
    let (mut options, mut all) = (options.clone(), Vec::new());
    // No method changes a referral, so the quickest serves.
    options.method = None;
    for bound in BOUNDS {
        (bounds.very_major, bounds.major) = (bound, bound);
        options.bounds = Some(bounds.clone());
        let mut session = match Session::new(model, &options) {
            Err(Error::Answers(ferulic_answers::Error::ResistantClass { .. })) => break,
            Err(Error::Answers(ferulic_answers::Error::TooFewIsolates(_))) => continue,
            session => session?,
        };
        for (target, assessment) in session.assess(dataset, groups)?.0.iter().enumerate() {
            let Some(resistant) = assessment.resistant else {
                continue;
            };
            let mut counts = BoundCounts {
                target,
                bound,
                ..BoundCounts::default()
            };
            for one in &assessment.tested {
                let kind = usize::from(one.label != resistant);
                let wrong = [Decision::Susceptible, Decision::Resistant][kind];
                counts.isolates[kind] += 1;
                counts.errors[kind] += usize::from(one.answer.decision() == Some(wrong));
                counts.referred += usize::from(one.answer.is_referred());
            }
            all.push(counts);
        }
    }
    Ok(all)
}
