//! Which rows each member trains on, and which are held out for what.

use ferulic_answers::Calibration;
use ferulic_classifier::{Stream, derive_seed, generator};
use ferulic_pipeline::{HeldOutRows, Part, Resampling};
use ferulic_statistics::{Strata, without};
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::{CalibrationScheme, Error, Result, Settings};

const CROSS_CONFORMAL_MEMBERS: usize = 5;

/// The rows of one member.
#[derive(Clone, Debug)]
pub(crate) struct MemberRows {
    /// A bootstrap repeats some.
    pub training: Vec<usize>,
    /// For early stopping.
    pub validation: Vec<usize>,
    /// Its fold, of which it sees nothing.
    pub left_out: Vec<usize>,
    pub seed: u64,
}

/// The division of a data set. It depends only on labels, groups, settings and seed.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub members: Vec<MemberRows>,
    pub resampling: Resampling,
    /// Every row that shapes the model: all but `calibration`.
    pub fitting: Vec<usize>,
    /// Held out from all members; empty for fold models, which each have their fold.
    pub validation: Vec<usize>,
    /// For split conformal alone.
    pub calibration: Vec<usize>,
    pub cross_conformal: bool,
    /// Those of `fitting` that are in no fold.
    teaching_only: Vec<usize>,
}

impl Plan {
    pub fn new(strata: &Strata, rows: &[usize], settings: &Settings, seed: u64) -> Result<Self> {
        let random = &mut generator(seed, Stream::Split);
        let (ensemble, shares) = (&settings.ensemble, &settings.calibration);
        let (count, resampling) = match (ensemble.members, shares.scheme, ensemble.resampling) {
            (
                _,
                CalibrationScheme::Cross,
                Resampling::BootstrapSpectra | Resampling::BootstrapGroups,
            ) => {
                return Err(Error::Settings(
                    "cross-conformal needs fold models, so it cannot go with a bootstrap".into(),
                ));
            }
            (1, CalibrationScheme::Cross, _) => (CROSS_CONFORMAL_MEMBERS, Resampling::Folds),
            (members, CalibrationScheme::Cross, _) => (members, Resampling::Folds),
            (1, _, Resampling::Folds) => (1, Resampling::Seeds),
            (members, _, resampling) => (members, resampling),
        };
        let has_folds = resampling == Resampling::Folds;
        let cross_conformal = match shares.scheme {
            CalibrationScheme::Auto => {
                has_folds && strata.grouped(rows).len() < Calibration::CROSS_BELOW_GROUPS
            }
            scheme => scheme == CalibrationScheme::Cross,
        };
        let splits = !cross_conformal && shares.scheme != CalibrationScheme::None;

        let mut fitting = rows.to_vec();
        let calibration = strata.draw_calibration(
            &mut fitting,
            if splits { shares.conformal_share } else { 0.0 },
            random,
        );
        let stops_early = settings.training.patience > 0;
        let validates =
            stops_early || (!has_folds && (shares.temperature || shares.tune_threshold));
        let validation_share = if validates {
            shares.validation_share * rows.len() as f64 / fitting.len() as f64
        } else {
            0.0
        };
        let member_seed = |index: usize| derive_seed(seed, [Stream::Member as u64, index as u64]);

        let mut validation = Vec::new();
        let members = if has_folds {
            let groups = strata.grouped(&fitting).len();
            if groups < 2 {
                return Err(Error::Data("all training spectra are of one group, so none can be held out; check the group column".into()));
            }
            let folds = strata
                .folds(&fitting, count.min(groups), random)
                .into_iter()
                .enumerate();
            folds
                .map(|(index, left_out)| {
                    let mut training = without(&fitting, &left_out);
                    let validation =
                        strata.draw_validation(&mut training, validation_share, random);
                    MemberRows {
                        training,
                        validation,
                        left_out,
                        seed: member_seed(index),
                    }
                })
                .collect()
        } else {
            let mut training = fitting.clone();
            validation = strata.draw_validation(&mut training, validation_share, random);
            let member = |seed| MemberRows {
                training: resample(
                    strata,
                    &training,
                    resampling,
                    &mut generator(seed, Stream::Resample),
                ),
                validation: validation.clone(),
                left_out: Vec::new(),
                seed,
            };
            (0..count).map(member_seed).map(member).collect()
        };
        Ok(Self {
            members,
            resampling,
            fitting,
            validation,
            calibration,
            cross_conformal,
            teaching_only: Vec::new(),
        })
    }

    /// Has every member train on `rows` too, which follow all the others.
    pub fn also_teaching(mut self, rows: &[usize]) -> Self {
        let members = self.members.iter_mut().map(|member| &mut member.training);
        for own in members.chain([&mut self.fitting, &mut self.teaching_only]) {
            own.extend(rows);
        }
        self
    }

    fn folds(&self) -> HeldOutRows<'_> {
        HeldOutRows::ByFold(
            self.members
                .iter()
                .map(|member| &member.left_out[..])
                .collect(),
        )
    }

    /// The rows on which the temperature, the threshold and Laplace's prior are chosen.
    pub fn tuning_rows(&self) -> HeldOutRows<'_> {
        match self.resampling {
            Resampling::Folds => self.folds(),
            _ => HeldOutRows::FromAll(&self.validation),
        }
    }

    /// The rows that calibrate the sets.
    pub fn calibration_rows(&self) -> HeldOutRows<'_> {
        match self.cross_conformal {
            true => self.folds(),
            false => HeldOutRows::FromAll(&self.calibration),
        }
    }

    /// The parts, as they are reported.
    pub fn parts(&self, strata: &Strata) -> Vec<Part> {
        let training = match (self.resampling, self.cross_conformal) {
            (Resampling::Folds, true) => format!(
                "training and cross-conformal calibration, in {} folds",
                self.members.len()
            ),
            (Resampling::Folds, false) => format!("training, in {} folds", self.members.len()),
            _ => "training".into(),
        };
        let parts = [
            (
                training,
                &without(
                    &without(&self.fitting, &self.validation),
                    &self.teaching_only,
                ),
            ),
            (
                "training only, from earlier data".into(),
                &self.teaching_only,
            ),
            ("validation".into(), &self.validation),
            ("calibration".into(), &self.calibration),
        ];
        let describe = |(name, rows): (String, &Vec<usize>)| {
            let mut part = Part::default();
            (part.name, part.spectra, part.groups) = (name, rows.len(), strata.grouped(rows).len());
            part
        };
        parts
            .into_iter()
            .filter(|(_, rows)| !rows.is_empty())
            .map(describe)
            .collect()
    }
}

fn resample(
    strata: &Strata,
    rows: &[usize],
    resampling: Resampling,
    random: &mut ChaCha8Rng,
) -> Vec<usize> {
    let units = match resampling {
        Resampling::BootstrapSpectra => rows.iter().map(|&row| vec![row]).collect(),
        Resampling::BootstrapGroups => strata.grouped(rows),
        _ => return rows.to_vec(),
    };
    (0..units.len())
        .filter_map(|_| units.choose(random))
        .flatten()
        .copied()
        .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn plan(toml: &str) -> (Strata, Plan) {
        let strata = Strata::of_one_target(
            (0..300).map(|row| row / 3 % 2),
            2,
            (0..300).map(|row| row / 3),
        );
        let plan = Plan::new(
            &strata,
            &(0..300).collect::<Vec<_>>(),
            &Settings::from_toml(toml).unwrap(),
            0,
        )
        .unwrap();
        (strata, plan)
    }

    #[test]
    fn no_group_has_two_roles_for_any_member() {
        for toml in [
            "base = 'mlp'",
            "training.patience = 3",
            "calibration.scheme = 'split'",
            "ensemble.resampling = 'bootstrap-spectra'",
        ] {
            let (strata, plan) = plan(toml);
            for member in &plan.members {
                let roles = [
                    &member.training,
                    &member.validation,
                    &member.left_out,
                    &plan.calibration,
                ];
                let groups = roles.map(|rows| {
                    rows.iter()
                        .map(|&row| strata.groups[row])
                        .collect::<BTreeSet<_>>()
                });
                let distinct: BTreeSet<_> = groups.iter().flatten().collect();
                assert_eq!(
                    distinct.len(),
                    groups.iter().map(BTreeSet::len).sum::<usize>(),
                    "{toml}"
                );
            }
        }
    }

    #[test]
    fn cross_conformal_stops_early_on_other_rows_than_the_fold() {
        let (_, plan) = plan("base = 'mlp'\ncalibration.scheme = 'cross'");
        assert!(plan.cross_conformal && plan.calibration.is_empty());
        assert_eq!(
            plan.members
                .iter()
                .map(|member| member.left_out.len())
                .collect::<Vec<_>>(),
            [60; 5]
        );
        assert!(
            plan.members
                .iter()
                .all(|member| !member.validation.is_empty())
        );
    }

    #[test]
    fn a_bootstrap_of_groups_repeats_whole_groups_and_differs_by_member() {
        let (strata, plan) = plan("ensemble = { members = 2, resampling = 'bootstrap-groups' }");
        let sizes: Vec<usize> = strata
            .grouped(&plan.members[0].training)
            .iter()
            .map(Vec::len)
            .collect();
        assert!(sizes.iter().all(|size| size % 3 == 0) && sizes.iter().any(|&size| size > 3));
        assert_ne!(plan.members[0].training, plan.members[1].training);
    }
}
