//! From trained members to a pipeline: temperature, threshold, posterior, sets and novelty.

use std::sync::OnceLock;

use ferulic_classifier::{Classifier, Member};
use ferulic_labels::LabelRules;
use ferulic_novelty::Novelty;
use ferulic_pipeline::internal::{Conformalised, Parts, Seen, codes};
use ferulic_pipeline::{MemberHistory, Pipeline, Provenance, Resampling};
use ferulic_spectra::Dataset;
use ferulic_statistics::{DecisionRule, fit_temperature_by_group, tune_threshold};
use ferulic_tables::name_some;
use ferulic_uncertainty::LaplaceEstimator;
use ferulic_uncertainty::internal::{CalibrationRecord, Posterior, fingerprint, probabilities};
use ndarray::{Array2, Axis, concatenate};

use crate::checkpoint::Checkpoints;
use crate::fit::Task;
use crate::plan::Plan;
use crate::{CalibrationScheme, Error, Result};

/// Everything that is fitted after the networks.
pub(crate) struct Assembly<'a> {
    pub task: &'a Task<'a>,
    pub plan: &'a Plan,
    pub dataset: &'a Dataset,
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
        let rows = self.conformal_rows();
        if let Some(base) = self.base {
            base.parts().seen.refuse(self.dataset, &rows)?;
        }
        if rows.is_empty() {
            let refusal =
                Error::Data("decisions need calibration spectra, and none are held out".into());
            return if settings.decisions.is_some() {
                Err(refusal)
            } else {
                Ok(())
            };
        }
        let guesses = Array2::from_elem((rows.len(), classes.len()), 1.0 / classes.len() as f64);
        let held_out = self
            .record(&rows, guesses)
            .held_out(settings.calibration.pool)?;
        settings
            .decisions
            .iter()
            .try_for_each(|decisions| DecisionRule::new(&held_out, decisions, classes).map(drop))?;
        Ok(())
    }

    pub fn finish(&self, fitted: Vec<(Member, MemberHistory)>) -> Result<Pipeline> {
        let Task {
            features,
            strata,
            settings,
            ..
        } = *self.task;
        let (members, histories): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
        let logits = members
            .iter()
            .enumerate()
            .map(|(index, member)| member.logits_of(features, self.plan.held_out(index)));
        let logits = logits.collect::<ferulic_classifier::Result<Vec<_>>>()?;
        let classifier = self.tuned_classifier(members, &logits)?;
        let novelty = || {
            Novelty::fit(
                features,
                &self.plan.fitting,
                &strata.labels,
                &strata.groups,
                self.seed,
            )
        };
        let seen = self
            .base
            .map_or_else(Seen::default, |base| base.parts().seen.clone());
        Ok(Pipeline::new(Parts {
            space: self.dataset.space().clone(),
            rules: self.rules.clone(),
            laplace: settings
                .calibration
                .laplace
                .then(|| self.laplace(&classifier))
                .transpose()?,
            conformal: self.conformal(&classifier, &logits)?,
            novelty: settings
                .calibration
                .novelty
                .then(novelty)
                .transpose()?
                .flatten(),
            seen: seen.with(self.dataset, &self.plan.fitting),
            provenance: self.provenance(histories),
            classifier,
        })?)
    }

    /// Fits the temperature and the threshold on `logits`, each member's for its held-out rows.
    fn tuned_classifier(&self, members: Vec<Member>, logits: &[Array2<f64>]) -> Result<Classifier> {
        let wanted = &self.task.settings.calibration;
        let (rows, logits) = match self.plan.resampling {
            Resampling::Folds => (self.rows_by_fold(), stacked(logits)),
            _ => {
                let sum = logits[1..]
                    .iter()
                    .fold(logits[0].clone(), |sum, member| sum + member);
                (self.plan.validation.clone(), sum / logits.len() as f64)
            }
        };
        let labels: Vec<usize> = rows
            .iter()
            .map(|&row| self.task.strata.labels[row])
            .collect();
        let groups: Vec<usize> = rows
            .iter()
            .map(|&row| self.task.strata.groups[row])
            .collect();
        let temperature = match wanted.temperature && !rows.is_empty() {
            true => fit_temperature_by_group(logits.view(), &labels, &groups)?,
            false => 1.0,
        };
        let threshold = (wanted.tune_threshold && !rows.is_empty()).then(|| {
            tune_threshold(
                &probabilities(logits.view(), temperature).column(1).to_vec(),
                &labels,
            )
        });
        let members = members
            .into_iter()
            .map(|member| member.with_temperature(temperature));
        Ok(Classifier::new(
            self.task.classes.to_vec(),
            members.collect::<ferulic_classifier::Result<_>>()?,
            threshold,
        )?)
    }

    fn laplace(&self, classifier: &Classifier) -> Result<LaplaceEstimator> {
        let Task {
            features,
            strata,
            settings,
            ..
        } = *self.task;
        let members = classifier.members().iter().zip(&self.plan.members);
        let posteriors = members.map(|(member, rows)| {
            Posterior::fit(
                member,
                &settings.laplace,
                features,
                &strata.labels,
                &rows.training,
            )
        });
        Ok(LaplaceEstimator::from_posteriors(
            classifier,
            settings.laplace,
            posteriors.collect::<ferulic_uncertainty::Result<_>>()?,
        )?)
    }

    fn conformal(
        &self,
        classifier: &Classifier,
        out_of_fold: &[Array2<f64>],
    ) -> Result<Option<Conformalised>> {
        let rows = self.conformal_rows();
        if rows.is_empty() {
            return Ok(None);
        }
        let held_out = if self.plan.cross_conformal {
            probabilities(stacked(out_of_fold).view(), 1.0)
        } else {
            let mut sum = Array2::zeros((rows.len(), classifier.classes().len()));
            for member in classifier.members() {
                sum += &probabilities(
                    member.logits_of(self.task.features, &rows)?.view(),
                    member.temperature(),
                );
            }
            sum / classifier.members().len() as f64
        };
        let settings = self.task.settings;
        Ok(Some(Conformalised {
            record: self.record(&rows, held_out),
            settings: settings.conformal.clone(),
            decisions: settings.decisions.clone(),
            pooled: settings.calibration.pool,
        }))
    }

    fn rows_by_fold(&self) -> Vec<usize> {
        self.plan
            .members
            .iter()
            .flat_map(|member| member.left_out.iter().copied())
            .collect()
    }

    fn conformal_rows(&self) -> Vec<usize> {
        if self.plan.cross_conformal {
            self.rows_by_fold()
        } else {
            self.plan.calibration.clone()
        }
    }

    fn record(&self, rows: &[usize], probabilities: Array2<f64>) -> CalibrationRecord {
        let coded =
            |names: &[String]| codes(&rows.iter().map(|&row| &names[row]).collect::<Vec<_>>());
        let folds = self
            .plan
            .members
            .iter()
            .enumerate()
            .flat_map(|(fold, member)| member.left_out.iter().map(move |_| fold));
        CalibrationRecord {
            probabilities,
            labels: rows
                .iter()
                .map(|&row| self.task.strata.labels[row])
                .collect(),
            samples: coded(self.dataset.samples()),
            groups: coded(self.dataset.groups()),
            fingerprints: rows
                .iter()
                .map(|&row| fingerprint(self.task.features.row(row)))
                .collect(),
            folds: self.plan.cross_conformal.then(|| folds.collect()),
            seed: self.seed,
        }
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
        let missing: std::collections::BTreeSet<_> = members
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
            && self.conformal_rows().is_empty()
        {
            warnings.push(
                "no spectra were held out for calibration, so the model gives no sets".into(),
            );
        }
        warnings
    }
}

fn stacked(matrices: &[Array2<f64>]) -> Array2<f64> {
    let views: Vec<_> = matrices.iter().map(|matrix| matrix.view()).collect();
    concatenate(Axis(0), &views).expect("all members have the same classes")
}
