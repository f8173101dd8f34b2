//! From trained members to a pipeline: temperature, threshold, posterior, sets and novelty.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use ferulic_classifier::{Classifier, Member};
use ferulic_labels::{Grouping, LabelRules};
use ferulic_novelty::Novelty;
use ferulic_pipeline::{HeldOut, HeldOutRows, MemberHistory, Pipeline, Provenance, Resampling};
use ferulic_spectra::Dataset;
use ferulic_tables::name_some;
use ferulic_uncertainty::LaplaceEstimator;

use crate::checkpoint::Checkpoints;
use crate::fit::{FEWEST_AVERAGED, Task};
use crate::plan::Plan;
use crate::{CalibrationScheme, Error, Result};

/// Everything that is fitted after the networks.
pub(crate) struct Assembly<'a> {
    pub task: &'a Task<'a>,
    pub plan: &'a Plan,
    pub dataset: &'a Dataset,
    pub grouping: &'a Grouping,
    pub rules: &'a LabelRules,
    pub base: Option<&'a Pipeline>,
    pub seed: u64,
    pub checkpoints: Option<&'a Checkpoints>,
    /// Of the whole run, once it has been needed.
    pub hash: OnceLock<u64>,
}

impl Assembly<'_> {
    /// Refuses, before any training, what the calibration rows could not support.
    pub fn check(&self) -> Result<()> {
        let (settings, classes) = (self.task.settings, self.task.classes);
        if settings.calibration.tune_threshold && classes.len() != 2 {
            return Err(Error::Settings(format!(
                "a threshold can be tuned for two classes, but there are {}",
                classes.len()
            )));
        }
        let calibration = self.held_out(self.plan.calibration_rows());
        let rows = calibration.all_rows();
        if let Some(base) = self.base {
            base.refuse_seen(self.dataset, &rows)?;
        }
        if rows.is_empty() && settings.decisions.is_some() {
            return Err(Error::Data(
                "decisions need calibration spectra, and none are held out".into(),
            ));
        }
        Ok(calibration.check(classes, &settings.promises())?)
    }

    fn held_out<'b>(&'b self, rows: HeldOutRows<'b>) -> HeldOut<'b> {
        let strata = self.task.strata;
        HeldOut {
            dataset: self.dataset,
            labels: &strata.labels,
            groups: &strata.groups,
            rows,
        }
    }

    /// A model of these members, with no calibration.
    pub fn bare_model(&self, members: Vec<Member>, provenance: Provenance) -> Result<Pipeline> {
        let classifier = Classifier::new(self.task.classes.to_vec(), members, None)?;
        let model = Pipeline::new(
            classifier,
            self.dataset.space().clone(),
            self.rules.clone(),
            provenance,
        )?;
        Ok(model.having_seen(self.dataset, &self.plan.fitting, self.base))
    }

    pub fn finish(&self, fitted: Vec<(Member, MemberHistory)>) -> Result<Pipeline> {
        let Task {
            features,
            strata,
            settings,
            ..
        } = *self.task;
        let (members, histories): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
        let mut model = self.bare_model(members, self.provenance(histories))?;
        let tuning = self.held_out(self.plan.tuning_rows());
        let calibration = self.held_out(self.plan.calibration_rows());
        let [can_tune, can_calibrate] =
            [&tuning, &calibration].map(|held_out| !held_out.all_rows().is_empty());
        if can_tune && settings.calibration.temperature {
            model = model.with_temperature_from(&tuning)?;
        }
        if can_tune && settings.calibration.tune_threshold {
            model = model.with_threshold_from(&tuning)?;
        }
        if can_calibrate {
            model = model.with_promises_from(&calibration, &settings.promises(), self.seed)?;
        }
        if can_tune || can_calibrate {
            let both = [&self.plan.validation[..], &self.plan.calibration].concat();
            model = model.with_skill_from(&match self.plan.resampling {
                Resampling::Folds => tuning.clone(),
                _ => self.held_out(HeldOutRows::FromAll(&both)),
            })?;
        }
        if settings.calibration.laplace {
            let laplace = self.laplace(model.classifier(), &tuning)?;
            model = model.with_laplace(laplace);
        }
        if settings.calibration.novelty {
            let novelty = Novelty::fit(
                features,
                &self.plan.fitting,
                &strata.labels,
                &strata.groups,
                self.seed,
            )?;
            model = model.with_novelty(novelty);
        }
        Ok(model)
    }

    fn laplace(&self, classifier: &Classifier, tuning: &HeldOut) -> Result<LaplaceEstimator> {
        let Task {
            features,
            strata,
            settings,
            ..
        } = *self.task;
        let training: Vec<&[usize]> = self
            .plan
            .members
            .iter()
            .map(|member| &member.training[..])
            .collect();
        let laplace = LaplaceEstimator::fit(
            classifier,
            features,
            &strata.labels,
            &training,
            &settings.laplace,
        )?;
        Ok(match settings.laplace.tunes_prior() {
            true => laplace.tuned(
                features,
                &strata.labels,
                &strata.groups,
                &tuning.by_member(training.len()),
            )?,
            false => laplace,
        })
    }

    fn provenance(&self, members: Vec<MemberHistory>) -> Provenance {
        let Task {
            strata, settings, ..
        } = *self.task;
        let mut provenance = Provenance::new(if self.base.is_some() {
            "fine-tuned"
        } else {
            "trained"
        });
        provenance.seed = Some(self.seed);
        provenance.settings = serde_json::to_value(settings).expect("settings have only text keys");
        provenance.resampling = (members.len() > 1).then_some(self.plan.resampling);
        provenance.parts = self.plan.parts(strata);
        provenance.grouping = self.grouping.note();
        provenance.class_counts =
            strata.class_counts(&[&self.plan.fitting[..], &self.plan.calibration].concat());
        provenance.warnings = self.warnings(&members);
        provenance.members = members;
        provenance
    }

    fn warnings(&self, members: &[MemberHistory]) -> Vec<String> {
        let settings = self.task.settings;
        let mut warnings = Vec::from_iter(self.dataset.lost_recipe().map(String::from));
        let numbers = |is_affected: fn(&MemberHistory) -> bool| -> Vec<String> {
            (1..)
                .zip(members)
                .filter(|(_, member)| is_affected(member))
                .map(|(number, _): (usize, _)| number.to_string())
                .collect()
        };
        let stalled = numbers(|member| !member.converged);
        if !stalled.is_empty() {
            warnings.push(format!(
                "training never beat guessing (member {}); check the labels, or train for longer",
                name_some(&stalled)
            ));
        }
        let missing: BTreeSet<_> = members
            .iter()
            .flat_map(|member| &member.missing_classes)
            .collect();
        if !missing.is_empty() {
            warnings.push(format!(
                "member {} trained without any spectrum of a class ({}), which itself creates disagreement; those classes need more groups",
                name_some(numbers(|member| !member.missing_classes.is_empty())),
                name_some(missing)
            ));
        }
        let wants_validation =
            settings.training.patience > 0 && settings.calibration.validation_share > 0.0;
        if wants_validation
            && self
                .plan
                .members
                .iter()
                .any(|member| member.validation.is_empty())
        {
            warnings.push("there are too few groups to hold any out for validation, so training did not stop early".into());
        }
        if settings.calibration.scheme != CalibrationScheme::None
            && self
                .held_out(self.plan.calibration_rows())
                .all_rows()
                .is_empty()
        {
            warnings.push(Provenance::NO_SETS.into());
        }
        warnings.extend(self.rare_class_warnings());
        warnings
    }

    fn rare_class_warnings(&self) -> Vec<String> {
        let Task {
            strata,
            settings,
            classes,
            ..
        } = *self.task;
        let groups = strata.grouped(&[&self.plan.fitting[..], &self.plan.calibration].concat());
        let mut counts = vec![0; strata.classes];
        for group in &groups {
            let labels: BTreeSet<usize> = group.iter().map(|&row| strata.labels[row]).collect();
            labels.into_iter().for_each(|label| counts[label] += 1);
        }
        let mut warnings = Vec::new();
        // Good (1953): the share of classes seen once estimates the share not seen at all.
        let unseen =
            counts.iter().filter(|&&count| count == 1).count() as f64 / groups.len() as f64;
        if unseen >= settings.conformal.alpha / 2.0 {
            warnings.push(format!(
                "{:.0}% of the groups are the only one of their class, so about as many new spectra will be of a class \
                 that the model lacks; no set can cover those",
                100.0 * unseen
            ));
        }
        let small = classes
            .iter()
            .zip(counts)
            .filter(|(_, count)| (1..FEWEST_AVERAGED).contains(count));
        let small: Vec<&String> = small.map(|(class, _)| class).collect();
        if !small.is_empty() {
            warnings.push(format!(
                "the model shows where the strongest peaks of each class lie, and these have fewer than \
                 {FEWEST_AVERAGED} groups to hide among: {}",
                name_some(small)
            ));
        }
        warnings
    }
}
