//! What a model says of one of its targets.

use ferulic_answers::{DecisionSettings, Jury, Referee, Shortage, Skill};
use ferulic_classifier::Member;
use ferulic_tables::name_some;
use ferulic_uncertainty::LaplaceEstimator;
use serde::Serialize;

use crate::target::{KindScore, Target};

/// Beyond these, the line on classes only counts the rest.
const CLASSES_NAMED: usize = 40;

#[derive(Clone, Debug, Serialize)]
pub(super) struct TargetDescription {
    pub classes: Vec<String>,
    #[serde(skip)]
    class_counts: Vec<usize>,
    pub temperature: Option<f64>,
    pub threshold: Option<f64>,
    pub kinds: Vec<KindScore>,
    pub prior_precisions: Vec<f64>,
    log_marginal_likelihoods: Vec<f64>,
    pub decisions: Option<DecisionSettings>,
    /// Over all species.
    #[serde(flatten)]
    pub promised: Promised,
    /// What rules, if the target is calibrated for each species.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    by_species: Vec<Promised>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ranks: Vec<String>,
    pub skill: Option<Skill>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Promised {
    #[serde(skip_serializing_if = "Option::is_none")]
    species: Option<String>,
    pub guarantee: Option<String>,
    pub decision_guarantee: Option<String>,
    /// Why it is always referred.
    #[serde(skip_serializing_if = "Option::is_none")]
    shortage: Option<Shortage>,
}

impl Promised {
    fn new((species, referee): (Option<&str>, &Referee)) -> Self {
        Self {
            species: species.map(String::from),
            guarantee: referee.sets().map(|sets| sets.guarantee().to_string()),
            decision_guarantee: referee.bounds().map(ToString::to_string),
            shortage: referee
                .bounds()
                .and_then(|bounds| bounds.shortage().cloned()),
        }
    }

    fn lack(&self) -> Option<String> {
        let Shortage {
            class,
            needed,
            found,
            ..
        } = self.shortage.as_ref()?;
        let species = (self.species.as_ref()).map_or(String::new(), |name| format!(" in {name}"));
        Some(format!(
            "always referred{species}: needs {needed} {class} isolates, has {found}"
        ))
    }
}

impl TargetDescription {
    pub fn new(target: &Target, place: usize, jury: &Jury, class_counts: Vec<usize>) -> Self {
        let mut temperatures = target.classifier.members().iter().map(Member::temperature);
        let first = temperatures.next();
        let of_laplace = |values: fn(&LaplaceEstimator) -> Vec<f64>| {
            target.laplace.iter().flat_map(values).collect()
        };
        let by_species = jury
            .referees_of(place)
            .into_iter()
            .filter(|(species, _)| species.is_some());
        Self {
            classes: target.classes().to_vec(),
            class_counts,
            temperature: first.filter(|&first| temperatures.all(|other| other == first)),
            threshold: target.classifier.threshold(),
            kinds: target.kinds.clone(),
            prior_precisions: of_laplace(LaplaceEstimator::prior_precisions),
            log_marginal_likelihoods: of_laplace(LaplaceEstimator::log_marginal_likelihoods),
            decisions: target.promises.bounds.clone(),
            promised: Promised::new((None, jury.referee(place))),
            by_species: by_species.map(Promised::new).collect(),
            ranks: target
                .taxonomy
                .iter()
                .flat_map(|it| it.ranks().to_vec())
                .collect(),
            skill: target.skill,
        }
    }

    pub fn classes_with_counts(&self) -> String {
        let named = |(index, class): (usize, &String)| match self.class_counts.get(index) {
            Some(count) => format!("{class} ({count})"),
            None => class.clone(),
        };
        let first: Vec<_> = self
            .classes
            .iter()
            .take(CLASSES_NAMED)
            .enumerate()
            .map(named)
            .collect();
        match self.classes.len() - first.len() {
            0 => first.join(", "),
            rest => format!("{} and {rest} more", first.join(", ")),
        }
    }

    /// A sentence for each kind of network, the heaviest first.
    pub fn kind_lines(&self) -> Vec<String> {
        let most = self.kinds.iter().map(|kind| kind.folds).max();
        let mut kinds = Vec::from_iter(&self.kinds);
        kinds.sort_by(|first, second| second.weight.total_cmp(&first.weight));
        let line = |&KindScore {
                        ref kind,
                        weight,
                        nll,
                        folds,
                    }| match Some(folds) == most {
            true => format!("{kind}: weight {weight:.2}, out-of-fold NLL {nll:.3}"),
            false => format!("{kind}: dropped after {folds} folds, with NLL {nll:.3} on those"),
        };
        kinds.into_iter().map(line).collect()
    }

    /// All that matters of a panel's target, on one line.
    pub fn summary(&self) -> String {
        let mut parts = vec![self.classes_with_counts()];
        parts.extend(
            self.skill
                .map(|skill| format!("held-out AUROC {:.3}", skill.auroc)),
        );
        let heaviest = self
            .kinds
            .iter()
            .max_by(|first, second| first.weight.total_cmp(&second.weight));
        parts.extend(
            heaviest.map(|it| format!("{:.0}% {} (NLL {:.3})", 100.0 * it.weight, it.kind, it.nll)),
        );
        match &self.by_species[..] {
            [] => parts.extend(self.promised.lack()),
            each => {
                let answered = each.iter().filter(|it| it.shortage.is_none());
                let answered = Vec::from_iter(answered.filter_map(|it| it.species.as_ref()));
                parts
                    .extend((!answered.is_empty()).then(|| format!("for {}", name_some(answered))));
                parts.extend(each.iter().filter_map(Promised::lack));
            }
        }
        parts.join("; ")
    }
}
