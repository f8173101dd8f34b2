//! The metrics of `evaluate`, for the answers as they were issued.

use ferulic_answers::{Answer, Assessment, Basis, Figures, Subject, Taxonomy, Tested};

use crate::error::Result;
use crate::history::History;
use crate::terms::Terms;

/// Stands for every confirmed class that the model lacks.
const STRANGERS: &str = "(another class)";
const METHODS: [&str; 5] = ["softmax", "ensemble", "mc-dropout", "laplace", "conformal"];

/// `None` without a confirmed answer.
pub(super) fn of(history: History, terms: &Terms) -> Result<Option<Figures>> {
    if history.confirmed.is_empty() {
        return Ok(None);
    }
    let is_the_method = |name: &&str| history.runs.iter().all(|run| run.method == *name);
    let method = METHODS.into_iter().find(is_the_method).unwrap_or("several");
    let assessment = |place: usize| {
        let (target, promises) = (&terms.model.targets[place], terms.promises.get(place));
        Assessment {
            target: target.name.clone(),
            classes: target.classes.clone(),
            method,
            promises: promises.cloned(),
            basis: match promises.map(|it| it.bounds.is_some()) {
                Some(true) => Basis::Bounds,
                Some(false) => Basis::Sets,
                None => Basis::RuleOfThumb,
            },
            resistant: terms.resistant(place),
            intermediate: terms.model.rules.intermediate_class(&target.classes),
            taxonomy: target.taxonomy.clone(),
            tested: Vec::new(),
        }
    };
    let mut assessments = Vec::from_iter((0..terms.model.targets.len()).map(assessment));
    for one in history.confirmed {
        let mut subject = Subject::new(one.isolate.to_string());
        subject.spectra = one.spectra;
        let (target, referral) = (one.issued.target, one.issued.referral);
        assessments[target].tested.push(Tested {
            answer: Answer {
                subject,
                target,
                estimate: Some(one.estimate),
                referral,
            },
            label: one.label,
            group: one.group.to_string(),
            row: one.issued.subject as usize,
        });
    }
    assessments.iter_mut().for_each(admit_strangers);
    Ok(Some(Figures::new(&assessments, None)?))
}

/// Adds one class, which every answer gave no probability, if a result needs it.
fn admit_strangers(assessment: &mut Assessment) {
    if assessment
        .tested
        .iter()
        .all(|one| one.label < assessment.classes.len())
    {
        return;
    }
    assessment.classes.push(STRANGERS.into());
    assessment.taxonomy = assessment.taxonomy.take().map(Taxonomy::with_a_stranger);
    let estimates = assessment
        .tested
        .iter_mut()
        .flat_map(|one| &mut one.answer.estimate);
    estimates.for_each(|estimate| estimate.probabilities.push(0.0));
}
