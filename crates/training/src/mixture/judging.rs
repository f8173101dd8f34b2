//! The rows on which kinds of network are judged, and what each network says of them.

use ferulic_classifier::Component;
use ndarray::{Axis, s};

use super::discriminant::{Head, PENALTIES, solve, transformed};
use super::weighing::{Candidate, Contest, Judged, Scores};
use crate::Result;
use crate::fit::{Task, row_weights};
use crate::plan::Plan;

/// Rows times classes. More would not change a handful of weights, and every penalty keeps a copy.
const MOST_SCORES: usize = 500_000;

pub(super) struct Judge<'a> {
    task: &'a Task<'a>,
    plan: &'a Plan,
    /// For each member, evenly spaced rows of its fold.
    rows: Vec<Vec<usize>>,
    /// For each target and member, the places among those of the rows that count.
    places: Vec<Vec<Vec<usize>>>,
    judged: Vec<Vec<Judged>>,
}

impl<'a> Judge<'a> {
    pub fn new(task: &'a Task<'a>, plan: &'a Plan) -> Self {
        let strata = task.strata;
        let stride = (plan.fitting.len() * strata.outputs()).div_ceil(MOST_SCORES);
        let folds = plan
            .members
            .iter()
            .map(|member| member.left_out.iter().copied().step_by(stride).collect());
        let rows: Vec<Vec<usize>> = folds.collect();
        let taught: Vec<_> = plan
            .members
            .iter()
            .map(|member| strata.class_counts(&member.training))
            .collect();
        let (all, mut places, mut judged) = (rows.concat(), Vec::new(), Vec::new());
        for (target, (labels, columns)) in strata.labels.iter().zip(&strata.columns).enumerate() {
            let (weights, labelled) = (
                row_weights(task, target, &all),
                strata.labelled(target, &all),
            );
            let share = strata.grouped(&labelled).len() as f64 / labelled.len() as f64;
            let of_fold = |(rows, taught): (&Vec<usize>, &Vec<usize>)| {
                let (mut places, mut judged) = (Vec::new(), Judged::default());
                for (place, &row) in rows.iter().enumerate() {
                    // No kind can know a class that it never saw, and the most timid would win there.
                    let Some(label) = labels[row].filter(|label| taught[columns.start + label] > 0)
                    else {
                        continue;
                    };
                    places.push(place);
                    judged.labels.push(label);
                    judged.weights.push(weights[row] * share);
                    judged.groups.push(strata.groups[row]);
                }
                (places, judged)
            };
            let own: (Vec<_>, Vec<_>) = rows.iter().zip(&taught).map(of_fold).unzip();
            places.push(own.0);
            judged.push(own.1);
        }
        Self {
            task,
            plan,
            rows,
            places,
            judged,
        }
    }

    /// For each target, the one set of scores of a member's trained network.
    pub fn score_network(&self, network: &Component, member: usize) -> Result<Vec<Vec<Scores>>> {
        let logits = network.logits_of(self.task.features, &self.rows[member])?;
        let of_target = |(columns, places): (&std::ops::Range<usize>, &Vec<Vec<usize>>)| {
            let scores = logits
                .slice(s![.., columns.clone()])
                .select(Axis(0), &places[member]);
            vec![Scores {
                scores,
                offsets: None,
            }]
        };
        Ok(self
            .task
            .strata
            .columns
            .iter()
            .zip(&self.places)
            .map(of_target)
            .collect())
    }

    /// For each target, the scores of a member's linear head at every penalty. `task` is its kind's.
    pub fn score_heads(&self, task: &Task, member: usize) -> Vec<Vec<Scores>> {
        let training = &self.plan.members[member].training;
        let transform = task.transform(training);
        let heads = solve(
            task,
            &transform,
            training,
            &vec![&PENALTIES[..]; self.places.len()],
        );
        let inputs = transformed(task, &transform, &self.rows[member]);
        let of_target = |(heads, places): (Vec<Head>, &Vec<Vec<usize>>)| {
            let score = |head: Head| Scores {
                scores: (inputs.dot(&head.weights) + head.offsets)
                    .select(Axis(0), &places[member])
                    .mapv(f64::from),
                offsets: Some(head.log_priors.mapv(f64::from)),
            };
            heads.into_iter().map(score).collect()
        };
        heads.into_iter().zip(&self.places).map(of_target).collect()
    }

    /// From, for each kind and each fold that it has, one target's scores at every penalty.
    pub fn contest<'s>(
        &self,
        target: usize,
        priors: Vec<f64>,
        kinds: impl Iterator<Item = Vec<&'s [Scores]>>,
    ) -> Contest<'_> {
        let judged = &self.judged[target];
        let candidates = |folds: Vec<&[Scores]>| {
            let at = |penalty: usize| {
                Candidate::new(
                    folds.iter().map(|own| own[penalty].clone()).collect(),
                    judged,
                )
            };
            (0..folds[0].len()).map(at).collect()
        };
        Contest {
            judged,
            priors,
            kinds: kinds.map(candidates).collect(),
        }
    }
}
