//! What a user should know of a model's training.

use std::collections::BTreeSet;

use ferulic_pipeline::{MemberHistory, Provenance};
use ferulic_tables::name_some;

use crate::CalibrationScheme;
use crate::assembly::Assembly;
use crate::fit::{FEWEST_AVERAGED, Task};

impl Assembly<'_> {
    pub fn warnings(&self, members: &[MemberHistory]) -> Vec<String> {
        let settings = self.task.settings;
        let mut warnings = Vec::from_iter(self.dataset.lost_recipe().map(String::from));
        let numbers = |is_affected: fn(&MemberHistory) -> bool| -> Vec<String> {
            (1..)
                .zip(members)
                .filter(|(_, member)| is_affected(member))
                .map(|(number, _): (usize, _)| number.to_string())
                .collect()
        };
        let stalled = numbers(|member| {
            member.networks().count() > 0 && member.networks().all(|own| !own.converged)
        });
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
            strata, settings, ..
        } = *self.task;
        let groups = strata.grouped(&[&self.plan.fitting[..], &self.plan.calibration].concat());
        let mut counts = vec![0; strata.outputs()];
        for group in &groups {
            let labels: BTreeSet<usize> = strata.columns_in(group).collect();
            labels.into_iter().for_each(|label| counts[label] += 1);
        }
        let mut warnings = Vec::new();
        // Good (1953): the share of classes seen once estimates the share not seen at all.
        let first = &counts[strata.columns[0].clone()];
        let unseen = first.iter().filter(|&&count| count == 1).count() as f64 / groups.len() as f64;
        if unseen >= settings.conformal.alpha / 2.0 {
            warnings.push(format!(
                "{:.0}% of the groups are the only one of their class, so about as many new spectra will be of a class \
                 that the model lacks; no set can cover those",
                100.0 * unseen
            ));
        }
        let small = self
            .class_names()
            .into_iter()
            .zip(counts)
            .filter(|(_, count)| (1..FEWEST_AVERAGED).contains(count));
        let small: Vec<String> = small.map(|(class, _)| class).collect();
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
