//! A calibration's rules together: each row's set, its call and its referral.

use ferulic_statistics::Decision;
use ferulic_statistics::check::check_values;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::bounds::{DecisionRule, DecisionSettings};
use crate::calibration::Calibration;
use crate::commitment::{Adjustment, Commitment, Scope, Trace};
use crate::error::Result;
use crate::referral::{Basis, Grounds, Referral, SURE, refer};
use crate::score::ConformalSettings;
use crate::sets::SetRule;

/// What is asked of a [`Calibration`]. Any of it can change without the spectra.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Promises {
    /// The coverage of the sets, and how they are built.
    pub sets: ConformalSettings,
    /// Bounds on very major and major errors, if there are to be decisions.
    pub bounds: Option<DecisionSettings>,
    /// Whether each sample's replicates get one answer.
    pub pooled: bool,
    /// Whether a panel's sets cover all of a spectrum's tested targets at once.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub joint: bool,
}

/// What a classifier says of some rows. Every list has one entry a row.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Evidence<'a> {
    /// Its best estimate, `[rows, classes]`.
    pub probabilities: ArrayView2<'a, f64>,
    /// The classes that it predicts.
    pub predictions: &'a [usize],
    /// Probabilities made as the calibration's were: one matrix, or one from each fold's model.
    pub comparable: Vec<ArrayView2<'a, f64>>,
    /// Uniform numbers, which only randomised scores read.
    pub draws: &'a [f64],
    /// An ensemble's within-model and between-model entropy, in bits.
    pub entropies: Option<&'a [[f64; 2]]>,
    /// Small for a row that is far from the training data.
    pub novelty_p: Option<&'a [f64]>,
    /// Whether a row fails a check of its quality; empty where there are no checks.
    pub poor: &'a [bool],
}

impl<'a> Evidence<'a> {
    /// From probabilities that are comparable as they are; set the other fields afterwards.
    pub fn new(probabilities: ArrayView2<'a, f64>, predictions: &'a [usize]) -> Self {
        Self {
            probabilities,
            predictions,
            comparable: vec![probabilities],
            draws: &[],
            entropies: None,
            novelty_p: None,
            poor: &[],
        }
    }
}

/// What the [`Referee`] makes of one row.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ruling {
    /// The classes that cannot be ruled out, in rising order.
    pub set: Option<Vec<usize>>,
    /// What the error bounds alone would call.
    pub call: Option<Decision>,
    /// Why the answer may not be reported.
    pub referral: Option<Referral>,
    /// What the referral alone does not say.
    pub note: Option<String>,
    /// What lay behind it, from a jury that [rules for a journal](crate::Jury::for_a_journal).
    pub trace: Option<Box<Trace>>,
}

/// Gives one target's answers their sets, calls and referrals.
#[derive(Debug, Clone)]
pub struct Referee {
    sets: Option<SetRule>,
    bounds: Option<DecisionRule>,
    novelty_level: f64,
}

impl Referee {
    /// Without a calibration there are no promises to keep, and only a rule of thumb is left. A row
    /// whose novelty p-value is below `novelty_level` is unfamiliar.
    pub fn new(
        calibration: Option<&Calibration>,
        promises: &Promises,
        novelty_level: f64,
    ) -> Result<Self> {
        check_values(
            "the novelty level",
            "from 0 to below 1",
            [novelty_level],
            |level| (0.0..1.0).contains(&level),
        )?;
        let pooled = calibration
            .filter(|_| promises.pooled)
            .map(Calibration::pooled)
            .transpose()?;
        let calibration = pooled.as_ref().or(calibration);
        let bounds = calibration.zip(promises.bounds.as_ref());
        Ok(Self {
            sets: calibration
                .map(|it| SetRule::new(it, &promises.sets))
                .transpose()?,
            bounds: bounds
                .map(|(it, bounds)| DecisionRule::new(it, bounds))
                .transpose()?,
            novelty_level,
        })
    }

    /// From rules that are already calibrated.
    pub(crate) fn of_rules(
        sets: Option<SetRule>,
        bounds: Option<DecisionRule>,
        novelty_level: f64,
    ) -> Self {
        Self {
            sets,
            bounds,
            novelty_level,
        }
    }

    /// The rule behind its sets.
    pub fn sets(&self) -> Option<&SetRule> {
        self.sets.as_ref()
    }

    /// The rule behind its calls.
    pub fn bounds(&self) -> Option<&DecisionRule> {
        self.bounds.as_ref()
    }

    /// What it refers by, apart from novelty.
    pub fn basis(&self) -> Basis {
        match (&self.bounds, &self.sets) {
            (Some(_), _) => Basis::Bounds,
            (None, Some(_)) => Basis::Sets,
            (None, None) => Basis::RuleOfThumb,
        }
    }

    /// Its promises, for the answers in `scope`. A joint one is the whole panel's.
    pub(crate) fn commitments(&self, scope: Scope) -> Vec<Commitment> {
        let sets = (self.sets.iter()).flat_map(|sets| sets.commitments(scope_of(sets, scope)));
        let bounds = self.bounds.iter().flat_map(|it| it.commitments(scope));
        sets.chain(bounds).collect()
    }

    /// Moves each of its thresholds that `adjustment` has something for.
    pub(crate) fn adapt<'a>(
        &mut self,
        scope: Scope,
        adjustment: impl Fn(&Scope) -> Option<&'a Adjustment>,
    ) {
        for Commitment { scope, .. } in self.commitments(scope) {
            match (adjustment(&scope), &mut self.sets, &mut self.bounds) {
                (Some(it), _, Some(bounds)) if scope.is_bound => {
                    bounds.adapt(scope.class.unwrap_or(0), it);
                }
                (Some(it), Some(sets), _) => sets.adapt(scope.class, it),
                _ => {}
            }
        }
    }

    /// Each row's scores for its set and for its bounds; `None` without a calibration.
    pub(crate) fn traces(&self, evidence: &Evidence) -> Option<Vec<Trace>> {
        let mean = |settings: &ConformalSettings| {
            let each =
                (evidence.comparable.iter()).map(|p| settings.scores(p.view(), evidence.draws));
            let sum = each.fold(Array2::zeros(evidence.probabilities.dim()), |sum, it| {
                sum + it
            });
            sum / evidence.comparable.len() as f64
        };
        let for_sets: Array2<f64> = mean(self.sets.as_ref()?.settings());
        let for_bounds = (self.bounds.as_ref()).map(|_| mean(&ConformalSettings::default()));
        let trace = |row: usize| Trace {
            set_scores: for_sets.row(row).to_vec(),
            bound_scores: (for_bounds.as_ref()).map_or_else(Vec::new, |it| it.row(row).to_vec()),
            ..Trace::default()
        };
        Some((0..for_sets.nrows()).map(trace).collect())
    }

    /// One ruling for each of these `rows`.
    pub(crate) fn rule_on(&self, evidence: &Evidence, rows: &[usize]) -> Vec<Ruling> {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter()
                .filter_map(|&row| values.get(row).copied())
                .collect()
        }
        let select = |matrix: &ArrayView2<f64>| matrix.select(Axis(0), rows);
        let comparable: Vec<_> = evidence.comparable.iter().map(select).collect();
        let entropies = evidence.entropies.map(|values| pick(values, rows));
        let novelty_p = evidence.novelty_p.map(|values| pick(values, rows));
        self.rule(&Evidence {
            probabilities: select(&evidence.probabilities).view(),
            predictions: &pick(evidence.predictions, rows),
            comparable: comparable.iter().map(|matrix| matrix.view()).collect(),
            draws: &pick(evidence.draws, rows),
            entropies: entropies.as_deref(),
            novelty_p: novelty_p.as_deref(),
            poor: &pick(evidence.poor, rows),
        })
    }

    /// One ruling for each row.
    ///
    /// # Panics
    /// If the parts of `evidence` differ in their rows, or do not suit the calibration.
    pub fn rule(&self, evidence: &Evidence) -> Vec<Ruling> {
        let sets = self
            .sets
            .as_ref()
            .map(|rule| (rule, rule.sets(&evidence.comparable, evidence.draws)));
        let fits = self
            .bounds
            .as_ref()
            .map(|rule| (rule, rule.fitting_classes(&evidence.comparable)));
        let rule = |(row, &prediction): (usize, &usize)| {
            let p = evidence.probabilities.row(row);
            let fitting = fits
                .as_ref()
                .map(|(rule, fits)| within_bounds(fits.row(row), p, rule.settings().strict));
            let called = fitting.as_deref().and_then(|classes| match classes {
                &[class] => Some(class),
                _ => None,
            });
            let set = sets.as_ref().map(|(rule, sets)| {
                completed(
                    sets.row(row),
                    p,
                    1.0 - rule.settings().alpha,
                    prediction,
                    called,
                )
            });
            let referral = refer(&Grounds {
                is_poor: evidence.poor.get(row) == Some(&true),
                is_unfamiliar: evidence
                    .novelty_p
                    .is_some_and(|p| p[row] < self.novelty_level),
                fitting_by_bounds: fitting.as_ref().map(Vec::len),
                set_size: set.as_ref().map(Vec::len),
                probability: p[prediction],
                entropies: evidence.entropies.map(|entropies| entropies[row]),
            });
            let call = self.bounds.as_ref().map(|rule| match called {
                Some(class) if class == rule.resistant() => Decision::Resistant,
                Some(_) => Decision::Susceptible,
                None => Decision::Refer,
            });
            Ruling {
                set,
                call,
                referral,
                trace: None,
                note: self
                    .bounds
                    .as_ref()
                    .and_then(DecisionRule::shortage)
                    .map(|shortage| {
                        format!("too few {} isolates to keep the bound", shortage.class)
                    }),
            }
        };
        evidence.predictions.iter().enumerate().map(rule).collect()
    }
}

fn scope_of(sets: &SetRule, own: Scope) -> Scope {
    match sets.guarantee().joint {
        true => Scope {
            target: None,
            species: None,
            ..own
        },
        false => own,
    }
}

/// On easy data each bound rules out its share of sure answers. Where that leaves neither class,
/// the true one has already been counted as missed, so calling the sure one keeps both bounds.
fn within_bounds(fits: ArrayView1<bool>, p: ArrayView1<f64>, strict: bool) -> Vec<usize> {
    let takes_sure = !strict && !fits.iter().any(|&fits| fits);
    (0..fits.len())
        .filter(|&class| fits[class] || takes_sure && p[class] >= SURE)
        .collect()
}

/// The published rule's set, with the classes that an answer must not lack. Adding only raises
/// coverage. A set that excluded the prediction would let a class be reported that it ruled out.
fn completed(
    kept: ArrayView1<bool>,
    p: ArrayView1<f64>,
    sure: f64,
    prediction: usize,
    called: Option<usize>,
) -> Vec<usize> {
    let mut set: Vec<usize> = (0..kept.len())
        .filter(|&class| kept[class] || p[class] >= sure || called == Some(class))
        .collect();
    if let (Err(place), false) = (set.binary_search(&prediction), set.is_empty()) {
        set.insert(place, prediction);
    }
    set
}
