//! Calibrating a saved model anew. Each gives a new pipeline, and keeps all that is still true.

use ferulic_answers::{DriftVerdict, PanelMetrics, Promises, Referral, Verdict};
use ferulic_labels::Grouping;
use ferulic_spectra::Dataset;
use ferulic_uncertainty::{LaplaceEstimator, LaplaceSettings};

use crate::error::{Error, Result};
use crate::held_out::{HeldOut, HeldOutRows};
use crate::options::ScoringOptions;
use crate::pipeline::{Pipeline, novelty_classes};
use crate::session::Session;
use crate::target::Target;

/// With fewer, there is no test for drift, and a site's own spread of distances is unknown.
const FEWEST_GROUPS: usize = 5;
/// Fewer say less of whether the model beats chance than its own training did.
const FEWEST_GROUPS_FOR_SKILL: usize = 50;
/// A larger share of poor spectra shows another instrument or method, and not failed spots.
const MOST_POOR: f64 = 0.2;

/// A model that was calibrated anew.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recalibrated {
    /// The new model.
    pub model: Pipeline,
    /// What else changed, and what is doubtful in the data.
    pub warnings: Vec<String>,
}

impl Pipeline {
    /// Fits the Laplace posterior on any labelled spectra, usually the training data. A prior that
    /// was chosen on held-out rows in training is kept, unless `settings` ask for another.
    pub fn calibrate_laplace(
        &self,
        dataset: &Dataset,
        settings: &LaplaceSettings,
    ) -> Result<Recalibrated> {
        self.check_space(dataset)?;
        if self.is_given() {
            return Err(Error::NeedsNetwork("the method laplace".into()));
        }
        settings.validate()?;
        let all: Vec<usize> = (0..dataset.len()).collect();
        let fit = |(target, labels): (&Target, &Vec<Option<usize>>)| {
            let rows = vec![&all[..]; target.classifier.members().len()];
            let laplace = LaplaceEstimator::fit(
                &target.classifier,
                dataset.features(),
                labels,
                &rows,
                settings,
            )?;
            let tuned = target
                .laplace
                .as_ref()
                .and_then(LaplaceEstimator::tuned_prior);
            Ok(match tuned.filter(|_| settings.tunes_prior()) {
                Some((precision, temperature)) => {
                    laplace.with_tuned_prior(precision, temperature)?
                }
                None => laplace,
            })
        };
        let labels = self.encode(dataset)?;
        let each = self
            .targets
            .iter()
            .zip(&labels)
            .map(fit)
            .collect::<Result<_>>()?;
        Ok(Recalibrated {
            model: self.clone().with_laplace(each),
            warnings: Vec::new(),
        })
    }

    /// Calibrates sets, error bounds, novelty and quality on spectra that had no part in making the model;
    /// others are refused. Afterwards all refer to spectra like these.
    pub fn calibrate_conformal(
        &self,
        dataset: &Dataset,
        promises: &Promises,
        seed: u64,
    ) -> Result<Recalibrated> {
        self.on_new_spectra(dataset, |held_out, _, warnings| {
            self.moved_to(held_out, Some(promises), seed, warnings)
        })
    }

    /// As [`calibrate_conformal`](Self::calibrate_conformal), and then fits the temperature too, unless
    /// it has left given probabilities as they are.
    pub fn calibrate_for_site(
        &self,
        dataset: &Dataset,
        promises: &Promises,
        seed: u64,
    ) -> Result<Recalibrated> {
        self.on_new_spectra(dataset, |held_out, _, warnings| {
            let model = self.moved_to(held_out, Some(promises), seed, warnings)?;
            if self.is_given() && self.classifier().members()[0].temperature() == 1.0
                || group_count(held_out) < FEWEST_GROUPS
            {
                return Ok(model);
            }
            let scores = model.score_held_out(held_out)?;
            Ok(model.with_temperature_from(&scores)?.having_seen(
                dataset,
                &held_out.all_rows(),
                None,
            ))
        })
    }

    /// Takes from `other` what spectra look like at its site, where it knows that. A few local
    /// spectra alone would describe it less well.
    pub fn with_site_of(mut self, other: &Self) -> Self {
        self.novelty = other.novelty.clone().or(self.novelty);
        self.standard = other.standard.clone().or(self.standard);
        self
    }

    /// Fits one temperature on held-out spectra, which then count as seen.
    ///
    /// Sets and error bounds do not depend on it, and stay. But where these spectra have drifted, or
    /// break a promise, the model is first calibrated on them, or refused if they are too few.
    pub fn calibrate_temperature(&self, dataset: &Dataset, seed: u64) -> Result<Recalibrated> {
        self.on_new_spectra(dataset, |held_out, grouping, warnings| {
            if self.promises().is_some() && group_count(held_out) < FEWEST_GROUPS {
                return Err(Error::Invalid(format!(
                    "it takes {FEWEST_GROUPS} groups to tell whether the model's promises hold for spectra like these, and there are {}",
                    group_count(held_out)
                )));
            }
            let model = match self.evidence_of_change(dataset, grouping)? {
                None => self.clone(),
                Some(evidence) => {
                    let refusal = |cause: String| Error::PromisesAtStake { evidence: evidence.clone(), cause };
                    let moved = self.moved_to(held_out, self.promises(), seed, warnings);
                    let model = moved.map_err(|cause| refusal(cause.to_string()))?;
                    let before = self.shortages(&self.own_jury()?);
                    if let Some(shortage) = model.shortages(&model.own_jury()?).iter().find(|it| before.is_empty() || self.rules.is_panel() && !before.contains(it)) {
                        return Err(refusal(shortage.to_string()));
                    }
                    warnings.push(format!("{evidence}, so the model's promises and novelty now refer to these spectra"));
                    model
                }
            };
            let scores = model.score_held_out(held_out)?;
            Ok(model.with_temperature_from(&scores)?.having_seen(dataset, &held_out.all_rows(), None))
        })
    }

    /// Why its promises cannot be taken to hold for spectra like these, if they cannot.
    fn evidence_of_change(&self, dataset: &Dataset, grouping: &Grouping) -> Result<Option<String>> {
        let (assessments, summary) =
            Session::new(self, &ScoringOptions::default())?.assess(dataset, grouping.names())?;
        let checks = PanelMetrics::new(&assessments, None)?.promises;
        let broken = checks.iter().find(|check| check.verdict == Verdict::Broken);
        let drifted = matches!(summary.drift, DriftVerdict::Drifted(_));
        let poor = summary.referrals.get(&Referral::PoorQuality);
        let is_unlike = poor.is_some_and(|&poor| poor as f64 > MOST_POOR * summary.answers as f64);
        Ok(broken
            .map(ToString::to_string)
            .or(drifted.then(|| "these spectra have drifted".into()))
            .or(is_unlike.then(|| "many of these spectra fail the limits on quality".into())))
    }

    /// Sets, bounds and novelty always move together: the drift test guards the other two.
    fn moved_to(
        &self,
        held_out: &HeldOut,
        promises: Option<&Promises>,
        seed: u64,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let (mut model, groups) = (self.clone(), group_count(held_out));
        let scores = self.score_held_out(held_out)?;
        if let Some(promises) = promises {
            model = model.with_promises_from(&scores, promises, seed)?;
        }
        model = model.with_skill_from(&scores, FEWEST_GROUPS_FOR_SKILL)?;
        if groups >= FEWEST_GROUPS {
            let (dataset, rows) = (held_out.dataset, held_out.all_rows());
            model = model.with_quality_from(
                dataset,
                &rows,
                held_out.labels,
                held_out.groups,
                Some(self),
            );
        }
        match &self.novelty {
            Some(novelty) if groups >= FEWEST_GROUPS => {
                let features = held_out.dataset.features();
                model.novelty = Some(novelty.for_site(features, &novelty_classes(held_out.labels), held_out.groups, seed)?);
            }
            Some(_) => warnings.push(format!(
                "novelty, drift and any limits on quality still refer to the earlier spectra, since it takes {FEWEST_GROUPS} groups to move them and there are {groups}"
            )),
            None => {}
        }
        Ok(model)
    }

    fn on_new_spectra(
        &self,
        dataset: &Dataset,
        calibrate: impl FnOnce(&HeldOut, &Grouping, &mut Vec<String>) -> Result<Self>,
    ) -> Result<Recalibrated> {
        self.check_space(dataset)?;
        if dataset.is_empty() {
            return Err(Error::Invalid(
                "there are no spectra to calibrate on".into(),
            ));
        }
        let rows: Vec<usize> = (0..dataset.len()).collect();
        self.refuse_seen(dataset, &rows)?;
        let (labels, grouping) = (self.encode(dataset)?, Grouping::of(dataset));
        let held_out = HeldOut {
            dataset,
            labels: &labels,
            groups: grouping.codes(),
            rows: HeldOutRows::FromAll(&rows),
        };
        let mut warnings = Vec::from_iter(
            grouping
                .warning()
                .into_iter()
                .chain(self.seen.group_warning(dataset)),
        );
        let model = calibrate(&held_out, &grouping, &mut warnings)?;
        Ok(Recalibrated { model, warnings })
    }
}

fn group_count(held_out: &HeldOut) -> usize {
    held_out.groups.iter().max().map_or(0, |last| last + 1)
}
