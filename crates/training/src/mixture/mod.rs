//! From kinds of network to members: trying each out of fold, dropping losers early, and weighing the rest.

mod discriminant;
mod judging;
mod kinds;
mod weighing;

use ferulic_classifier::{Component, Member, Network, Weights};
use ferulic_pipeline::{KindScore, MemberHistory, Pipeline, Resampling};
use ndarray::{Array1, Array2, s};

use self::discriminant::PENALTIES;
use self::judging::Judge;
pub(crate) use self::kinds::{Kind, narrowed, networks_of};
use self::weighing::{Choice, Contest, Scores, losing};
use crate::Result;
use crate::assembly::Assembly;
use crate::parallel::run_jobs;
use crate::progress::Reporter;

/// Every kind is trained for so many members before any is dropped.
const SCREENING_FOLDS: usize = 3;

/// A trained network, with all targets' outputs.
pub(crate) type Trained = (Component, MemberHistory);

/// Gives the network of a member and a kind, by training it or from a part.
pub(crate) type Source<'a> = dyn Fn(usize, usize, Reporter) -> Result<Trained> + Sync + 'a;

/// The members of a model.
pub(crate) struct Fitted {
    /// For each target.
    pub members: Vec<Vec<Member>>,
    /// For each member, of each network that was trained for it.
    pub histories: Vec<Vec<MemberHistory>>,
    /// For each target; none unless kinds were weighed.
    pub kinds: Vec<Vec<KindScore>>,
}

/// One kind's attempt on one fold.
struct Attempt {
    member: usize,
    kind: usize,
    trained: Option<Trained>,
    /// For each target, at each penalty.
    scores: Vec<Vec<Scores>>,
}

impl Assembly<'_> {
    /// Makes every member, `workers` networks at a time.
    pub fn fit_members(
        &self,
        source: &Source,
        workers: usize,
        reporter: Reporter,
    ) -> Result<Fitted> {
        let (members, kinds) = (self.plan.members.len(), self.kinds);
        let trained = kinds.iter().filter(|kind| !kind.is_solved).count();
        let reporter = reporter.divided(members * trained.max(1));
        if self.plan.resampling != Resampling::Folds || kinds.len() == 1 && !kinds[0].is_solved {
            let job = |at: usize| source(at / kinds.len(), at % kinds.len(), reporter);
            let networks = run_jobs(members * kinds.len(), workers, job)?;
            return self.unweighed(networks.chunks(kinds.len()), self.base);
        }
        let judge = Judge::new(self.task, self.plan);
        let attempt = |jobs: Vec<(usize, usize)>| {
            run_jobs(jobs.len(), workers, |at| {
                self.attempt(jobs[at], &judge, source, reporter)
            })
        };
        let all =
            || (0..kinds.len()).flat_map(|kind| (0..members).map(move |member| (member, kind)));
        let is_early =
            |&(member, kind): &(usize, usize)| member < SCREENING_FOLDS || kinds[kind].is_solved;
        let mut attempts = attempt(all().filter(is_early).collect())?;
        let lost = match members > SCREENING_FOLDS {
            true => losing(&self.contests(&judge, &attempts), SCREENING_FOLDS),
            false => vec![false; kinds.len()],
        };
        let (skipped, late): (Vec<_>, _) = all()
            .filter(|job| !is_early(job))
            .partition(|&(_, kind)| lost[kind]);
        reporter.advance(skipped.len() as f64, None)?;
        attempts.extend(attempt(late)?);

        let kept =
            Vec::from_iter((0..kinds.len()).filter(|&kind| kinds[kind].is_solved || !lost[kind]));
        let contests = self.contests(&judge, &attempts);
        let choices: Vec<_> = contests
            .iter()
            .map(|contest| contest.choose(&kept))
            .collect();
        let mix = |member: usize| {
            let own: Vec<&[Choice]> = choices.iter().map(|members| &members[member][..]).collect();
            self.mix(member, &kept, &own, &attempts)
        };
        let mixed = run_jobs(members, workers, mix)?;
        let histories = |member: usize| {
            let own = attempts
                .iter()
                .filter(|it| it.member == member && kept.contains(&it.kind));
            own.filter_map(|it| Some(it.trained.as_ref()?.1.clone()))
                .collect()
        };
        let score = |(contest, choices): (&Contest, &Vec<Vec<Choice>>)| {
            let of_kind = |kind: usize| {
                let weight = |at: usize| {
                    choices.iter().map(|own| own[at].weight).sum::<f64>() / members as f64
                };
                let (weight, (nll, folds)) = (
                    kept.binary_search(&kind).map_or(0.0, weight),
                    contest.score(kind),
                );
                KindScore {
                    kind: kinds[kind].name.clone(),
                    weight,
                    nll,
                    folds,
                }
            };
            (0..kinds.len()).map(of_kind).collect()
        };
        Ok(Fitted {
            members: (0..contests.len())
                .map(|target| mixed.iter().map(|own| own[target].clone()).collect())
                .collect(),
            histories: (0..members).map(histories).collect(),
            kinds: contests.iter().zip(&choices).map(score).collect(),
        })
    }

    /// Members of these networks, each kind with its weight in `like`, or else with an equal one.
    pub fn unweighed<'n>(
        &self,
        networks: impl Iterator<Item = &'n [Trained]>,
        like: Option<&Pipeline>,
    ) -> Result<Fitted> {
        let mut fitted = Fitted {
            members: vec![Vec::new(); self.task.classes.len()],
            histories: Vec::new(),
            kinds: Vec::new(),
        };
        for (index, own) in networks.enumerate() {
            for (target, columns) in self.task.strata.columns.iter().enumerate() {
                let weight = |network: &Component| {
                    let Some(like) = like else {
                        return Some((own.len() as f64).recip());
                    };
                    let members = like.targets()[target].classifier.members();
                    let member = &members[index % members.len()];
                    let place = member
                        .components()
                        .iter()
                        .position(|it| it.kind() == network.kind());
                    place.map(|place| member.weights()[place])
                };
                let mut parts = Vec::new();
                for (network, _) in own {
                    parts.extend(weight(network).zip(Some(network.for_columns(columns.clone())?)));
                }
                fitted.members[target].push(Member::new(parts)?);
            }
            fitted
                .histories
                .push(own.iter().map(|(_, history)| history.clone()).collect());
        }
        Ok(fitted)
    }

    fn attempt(
        &self,
        (member, kind): (usize, usize),
        judge: &Judge,
        source: &Source,
        reporter: Reporter,
    ) -> Result<Attempt> {
        let (trained, scores) = if self.kinds[kind].is_solved {
            reporter.advance(0.0, None)?;
            (None, judge.score_heads(&self.task_of(kind), member))
        } else {
            let trained = source(member, kind, reporter)?;
            let scores = judge.score_network(&trained.0, member)?;
            (Some(trained), scores)
        };
        Ok(Attempt {
            member,
            kind,
            trained,
            scores,
        })
    }

    fn contests<'j>(&self, judge: &'j Judge, attempts: &[Attempt]) -> Vec<Contest<'j>> {
        let of_target = |target: usize| {
            let of_kind = |kind: usize| {
                attempts
                    .iter()
                    .filter(|it| it.kind == kind)
                    .map(|it| &it.scores[target][..])
                    .collect()
            };
            let priors = self.kinds.iter().map(|kind| kind.prior).collect();
            judge.contest(target, priors, (0..self.kinds.len()).map(of_kind))
        };
        (0..self.task.classes.len()).map(of_target).collect()
    }

    /// One member for each target, from each target's choice for each of the `kept` kinds.
    fn mix(
        &self,
        member: usize,
        kept: &[usize],
        choices: &[&[Choice]],
        attempts: &[Attempt],
    ) -> Result<Vec<Member>> {
        let columns = &self.task.strata.columns;
        let mut parts = vec![Vec::new(); columns.len()];
        for (at, &kind) in kept.iter().enumerate() {
            let own: Vec<Choice> = choices.iter().map(|kinds| kinds[at]).collect();
            if own.iter().all(|choice| choice.weight == 0.0) {
                continue;
            }
            let attempt = attempts
                .iter()
                .find(|it| (it.member, it.kind) == (member, kind));
            let network = match attempt.and_then(|it| it.trained.as_ref()) {
                Some((network, _)) => {
                    let factors = own
                        .iter()
                        .zip(columns)
                        .flat_map(|(choice, its)| its.clone().map(|_| choice.factor as f32));
                    network
                        .clone()
                        .with_outputs_scaled(&Vec::from_iter(factors))
                }
                None => self.solved(member, kind, &own)?,
            };
            for (target, choice) in own
                .iter()
                .enumerate()
                .filter(|(_, choice)| choice.weight > 0.0)
            {
                parts[target].push((choice.weight, network.for_columns(columns[target].clone())?));
            }
        }
        parts
            .into_iter()
            .map(|parts| Ok(Member::new(parts)?))
            .collect()
    }

    /// Solving once more is cheap, and keeping every penalty's weights would not be.
    fn solved(&self, member: usize, kind: usize, choices: &[Choice]) -> Result<Component> {
        let (task, rows) = (self.task_of(kind), &self.plan.members[member].training);
        let (transform, shape) = (
            task.transform(rows),
            [task.features.ncols(), task.strata.outputs()],
        );
        let wanted =
            |choice: &Choice| &PENALTIES[choice.candidate..][..usize::from(choice.weight > 0.0)];
        let heads = discriminant::solve(
            &task,
            &transform,
            rows,
            &Vec::from_iter(choices.iter().map(wanted)),
        );
        let (mut weights, mut bias) = (Array2::zeros(shape), Array1::zeros(shape[1]));
        for ((heads, choice), columns) in heads.iter().zip(choices).zip(&task.strata.columns) {
            let (Some(head), factor) = (heads.first(), choice.factor as f32) else {
                continue;
            };
            weights
                .slice_mut(s![.., columns.clone()])
                .assign(&(&head.weights * factor));
            bias.slice_mut(s![columns.clone()])
                .assign(&(&head.offsets * factor + &head.log_priors));
        }
        let weights = Weights::from([
            ("head.weight".into(), weights.into_dyn()),
            ("head.bias".into(), bias.into_dyn()),
        ]);
        let architecture = task.settings.network.clone();
        let network = Network::from_weights(&architecture, shape, weights, task.device)?;
        Ok(
            Component::new(architecture, network, transform, task.device)?
                .of_kind(&self.kinds[kind].name),
        )
    }
}
