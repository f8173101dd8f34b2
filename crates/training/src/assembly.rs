//! From trained members to a pipeline: temperature, threshold, posterior, sets, novelty and quality.

use std::sync::OnceLock;

use ferulic_answers::{Promises, Taxonomy};
use ferulic_classifier::{Classifier, Member};
use ferulic_labels::{Grouping, LabelRules};
use ferulic_novelty::Novelty;
use ferulic_pipeline::{
    HeldOut, HeldOutRows, MemberHistory, Pipeline, Provenance, Resampling, novelty_classes,
};
use ferulic_spectra::Dataset;
use ferulic_uncertainty::LaplaceEstimator;

use crate::checkpoint::Checkpoints;
use crate::fit::Task;
use crate::mixture::{Fitted, Kind};
use crate::plan::Plan;
use crate::{Error, Result};

/// Everything that is fitted after the networks.
pub(crate) struct Assembly<'a> {
    pub task: &'a Task<'a>,
    pub plan: &'a Plan,
    pub kinds: &'a [Kind],
    pub dataset: &'a Dataset,
    pub promises: &'a Promises,
    pub taxonomy: Option<&'a Taxonomy>,
    pub grouping: &'a Grouping,
    pub rules: &'a LabelRules,
    pub base: Option<&'a Pipeline>,
    pub seed: u64,
    /// False for a model that is thrown away before any method could use its posterior.
    pub needs_laplace: bool,
    pub checkpoints: Option<&'a Checkpoints>,
    /// Of the whole run, once it has been needed.
    pub hash: OnceLock<u64>,
}

impl Assembly<'_> {
    /// Refuses, before any training, what the calibration rows could not support.
    pub fn check(&self) -> Result<()> {
        let calibration = self.held_out(self.plan.calibration_rows());
        let rows = calibration.all_rows();
        if let Some(base) = self.base {
            base.refuse_seen(self.dataset, &rows)?;
        }
        if rows.is_empty() && self.task.settings.decisions.is_some() {
            return Err(Error::Data(
                "decisions need calibration spectra, and none are held out".into(),
            ));
        }
        Ok(calibration.check(self.task.classes, self.rules, self.promises)?)
    }

    pub fn held_out<'b>(&'b self, rows: HeldOutRows<'b>) -> HeldOut<'b> {
        let strata = self.task.strata;
        HeldOut {
            dataset: self.dataset,
            labels: &strata.labels,
            groups: &strata.groups,
            rows,
        }
    }

    /// A model of each target's members, with no calibration.
    pub fn bare_model(
        &self,
        members: Vec<Vec<Member>>,
        provenance: Provenance,
    ) -> Result<Pipeline> {
        let classifier = |(classes, members): (&Vec<String>, _)| {
            Ok(Classifier::new(classes.clone(), members, None)?)
        };
        let model = Pipeline::new(
            self.task
                .classes
                .iter()
                .zip(members)
                .map(classifier)
                .collect::<Result<_>>()?,
            self.dataset.space().clone(),
            self.rules.clone(),
            provenance,
        )?;
        Ok(model.having_seen(self.dataset, &self.plan.fitting, self.base))
    }

    pub fn finish(&self, fitted: Fitted) -> Result<Pipeline> {
        let Task {
            features,
            strata,
            settings,
            ..
        } = *self.task;
        let histories = (0..)
            .zip(fitted.histories)
            .map(|(member, own)| self.history(member, own));
        let model = self.bare_model(fitted.members, self.provenance(histories.collect()))?;
        let mut model = model
            .with_kinds(fitted.kinds)
            .with_taxonomy(self.taxonomy.cloned())?;
        let tuning = self.held_out(self.plan.tuning_rows());
        let calibration = self.held_out(self.plan.calibration_rows());
        let [can_tune, can_calibrate] =
            [&tuning, &calibration].map(|held_out| !held_out.all_rows().is_empty());
        let scores = model.score_held_out(&tuning)?;
        if can_tune && settings.calibration.temperature {
            model = model.with_temperature_from(&scores)?;
        }
        if can_tune && settings.calibration.tune_threshold {
            model = model.with_threshold_from(&scores)?;
        }
        if self.plan.cross_conformal {
            model = model.with_promises_from(&scores, self.promises, self.seed)?;
        } else if can_calibrate {
            let scores = model.score_held_out(&calibration)?;
            model = model.with_promises_from(&scores, self.promises, self.seed)?;
        }
        if self.plan.resampling == Resampling::Folds {
            model = model.with_skill_from(&scores, 1)?;
        } else if can_tune || can_calibrate {
            let both = [&self.plan.validation[..], &self.plan.calibration].concat();
            let scores = model.score_held_out(&self.held_out(HeldOutRows::FromAll(&both)))?;
            model = model.with_skill_from(&scores, 1)?;
        }
        if settings.calibration.laplace && self.needs_laplace {
            let targets = model.targets().iter().zip(&strata.labels);
            let each =
                targets.map(|(target, labels)| self.laplace(&target.classifier, labels, &tuning));
            let each = each.collect::<Result<_>>()?;
            model = model.with_laplace(each);
        }
        if settings.calibration.novelty {
            let novelty = Novelty::fit(
                features,
                &self.plan.fitting,
                &novelty_classes(&strata.labels),
                &strata.groups,
                self.seed,
            )?;
            model = model.with_novelty(novelty);
        }
        let (labels, groups) = (&strata.labels, &strata.groups);
        Ok(model.with_quality_from(self.dataset, &self.plan.fitting, labels, groups, self.base))
    }

    fn laplace(
        &self,
        classifier: &Classifier,
        labels: &[Option<usize>],
        tuning: &HeldOut,
    ) -> Result<LaplaceEstimator> {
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
        let laplace =
            LaplaceEstimator::fit(classifier, features, labels, &training, &settings.laplace)?;
        Ok(match settings.laplace.tunes_prior() {
            true => laplace.tuned(
                features,
                labels,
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

    /// The record of one member, from that of each network that was trained for it.
    pub fn history(&self, member: usize, mut networks: Vec<MemberHistory>) -> MemberHistory {
        for own in &mut networks {
            (own.other_kinds, own.missing_classes) = Default::default();
        }
        let mut networks = networks.into_iter();
        let mut history = networks.next().unwrap_or_default();
        history.other_kinds = networks.collect();
        let counts = self
            .task
            .strata
            .class_counts(&self.plan.members[member].training);
        let missing = self
            .class_names()
            .into_iter()
            .zip(counts)
            .filter(|(_, count)| *count == 0);
        history.missing_classes = missing.map(|(class, _)| class).collect();
        history
    }

    /// Those of one target after another.
    pub fn class_names(&self) -> Vec<String> {
        let of_target = |(target, classes): (usize, &Vec<String>)| {
            let target = self.rules.targets.get(target).map(String::as_str);
            Vec::from_iter(
                classes
                    .iter()
                    .map(|class| MemberHistory::name_of_class(target, class)),
            )
        };
        self.task
            .classes
            .iter()
            .enumerate()
            .flat_map(of_target)
            .collect()
    }
}
