//! What a model is, in sentences for people and in fields for programs.

use std::fmt;

use ferulic_answers::{ConformalSettings, DecisionSettings, Referee, Skill};
use ferulic_classifier::{Architecture, Member};
use ferulic_labels::LabelRules;
use ferulic_tables::name_some;
use ferulic_uncertainty::{Hessian, LaplaceEstimator, LaplaceSettings, Subset};
use serde::Serialize;

use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::provenance::Provenance;

/// Beyond these, the line on classes only counts the rest.
const CLASSES_NAMED: usize = 40;

/// A summary of a model. It prints as one line for each topic, and serialises with all details.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    classes: Vec<String>,
    features: usize,
    input: String,
    members: usize,
    architecture: Architecture,
    parameters: usize,
    temperature: Option<f64>,
    threshold: Option<f64>,
    methods: Vec<&'static str>,
    labels: LabelRules,
    laplace: Option<LaplaceSettings>,
    prior_precisions: Vec<f64>,
    log_marginal_likelihoods: Vec<f64>,
    conformal: Option<ConformalSettings>,
    pooled: bool,
    guarantee: Option<String>,
    decisions: Option<DecisionSettings>,
    decision_guarantee: Option<String>,
    smallest_novelty_p: Option<f64>,
    skill: Option<Skill>,
    #[serde(skip)]
    alert: Option<String>,
    warnings: Vec<String>,
    provenance: Provenance,
}

impl Pipeline {
    /// Says what the model is, how it was made and what it promises.
    pub fn describe(&self) -> Result<Description> {
        let (target, classifier) = (&self.targets[0], self.classifier());
        let (members, promises) = (classifier.members(), self.promises());
        let referee = Referee::new(target.calibration.as_ref(), &target.promises, 0.0)?;
        let temperature = members[0].temperature();
        let alert = target.skill.as_ref().and_then(Skill::alert);
        let absent = target
            .calibration
            .as_ref()
            .map(|it| it.absent_classes())
            .filter(|classes| !classes.is_empty());
        let absent = absent.map(|classes| {
            format!("the calibration spectra have none of {}, so nothing is known of how often the sets cover that", name_some(classes))
        });
        let reveals = self.novelty.as_ref().is_some_and(|novelty| novelty.reveals_spectra()).then(|| {
            "training spectra can be read back from this model's novelty score, which is of format 1; train it again before you share it".into()
        });
        let warnings = alert.iter().chain(&self.provenance.warnings).cloned();
        let warnings = warnings
            .chain(self.shortage()?)
            .chain(absent)
            .chain(reveals)
            .collect();
        Ok(Description {
            classes: classifier.classes().to_vec(),
            features: classifier.width(),
            input: self.space.to_string(),
            members: members.len(),
            architecture: members[0].architecture().clone(),
            parameters: members.iter().map(Member::parameter_count).sum(),
            temperature: members
                .iter()
                .all(|member| member.temperature() == temperature)
                .then_some(temperature),
            threshold: classifier.threshold(),
            methods: self
                .methods()
                .into_iter()
                .map(|method| method.name())
                .collect(),
            labels: target.rules.clone(),
            laplace: self.laplace.as_ref().map(|laplace| *laplace.settings()),
            prior_precisions: self
                .laplace
                .iter()
                .flat_map(LaplaceEstimator::prior_precisions)
                .collect(),
            log_marginal_likelihoods: self
                .laplace
                .iter()
                .flat_map(LaplaceEstimator::log_marginal_likelihoods)
                .collect(),
            conformal: promises.map(|promises| promises.sets.clone()),
            pooled: promises.is_some_and(|promises| promises.pooled),
            guarantee: referee.sets().map(|sets| sets.guarantee().to_string()),
            decisions: promises.and_then(|promises| promises.bounds.clone()),
            decision_guarantee: referee.bounds().map(ToString::to_string),
            smallest_novelty_p: self
                .novelty
                .as_ref()
                .map(|novelty| novelty.scale().smallest_p()),
            skill: target.skill,
            alert,
            warnings,
            provenance: self.provenance.clone(),
        })
    }
}

impl Description {
    /// Each topic with its sentence, leaving out those that do not apply.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let made = &self.provenance;
        let seed = made
            .seed
            .map_or(String::new(), |seed| format!(", seed {seed}"));
        let parts: Vec<String> = made.parts.iter().map(ToString::to_string).collect();
        let species = &self.labels.species;
        let lines = [
            (
                "Model",
                Some(format!(
                    "{}, by Ferulic {}{seed}",
                    made.origin, made.version
                )),
            ),
            ("Input", Some(self.input.clone())),
            ("Classes", Some(self.classes_with_counts())),
            (
                "Species",
                (!species.is_empty()).then(|| format!("only {}", species.join(", "))),
            ),
            ("Network", Some(self.network())),
            ("Data", (!parts.is_empty()).then(|| parts.join("; "))),
            ("Groups", made.grouping.clone()),
            (
                "Held out",
                self.skill
                    .map(|skill| format!("AUROC {:.3} on {} groups", skill.auroc, skill.groups)),
            ),
            (
                "Temperature",
                self.temperature
                    .map(|temperature| format!("{temperature:.3}")),
            ),
            (
                "Threshold",
                self.threshold.map(|threshold| {
                    format!("{} from a probability of {threshold:.3}", self.classes[1])
                }),
            ),
            ("Methods", Some(self.methods.join(", "))),
            (
                "Laplace",
                self.laplace.map(|settings| self.posterior(settings)),
            ),
            ("Sets", self.guarantee.clone()),
            (
                "Replicates",
                self.pooled
                    .then(|| "pooled into one answer for each sample".into()),
            ),
            ("Decisions", self.decision_guarantee.clone()),
            (
                "Novelty",
                self.smallest_novelty_p
                    .map(|p| format!("p-values down to {p:.4}")),
            ),
        ];
        lines
            .into_iter()
            .filter_map(|(topic, text)| Some((topic, text?)))
            .collect()
    }

    /// What must be said before anything else: that the model is no better than chance.
    pub fn alert(&self) -> Option<&str> {
        self.alert.as_deref()
    }

    /// What else training and calibration warned of.
    pub fn warnings(&self) -> &[String] {
        &self.warnings[usize::from(self.alert.is_some())..]
    }

    fn classes_with_counts(&self) -> String {
        let named = |(index, class): (usize, &String)| match self.provenance.class_counts.get(index)
        {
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

    fn network(&self) -> String {
        let (kind, parameters) = (self.architecture.kind(), self.parameters);
        match (self.members, self.provenance.resampling) {
            (1, _) => format!("one {kind} of {parameters} parameters"),
            (members, Some(resampling)) => {
                format!("{members} {kind} members, {resampling}; {parameters} parameters in all")
            }
            (members, None) => format!(
                "{members} members, the first of kind {kind}; {parameters} parameters in all"
            ),
        }
    }

    fn posterior(&self, settings: LaplaceSettings) -> String {
        let subset = if settings.subset == Subset::All {
            "all weights"
        } else {
            "last layer"
        };
        let hessian = match settings.hessian {
            Hessian::Kron => "kron",
            Hessian::Full => "full",
            _ => "diag",
        };
        let mean = self.prior_precisions.iter().sum::<f64>() / self.prior_precisions.len() as f64;
        format!(
            "{subset}, {hessian} Hessian, {}prior precision {mean:.4}{}",
            if self.members > 1 && !settings.tunes_prior() {
                "mean "
            } else {
                ""
            },
            if settings.tunes_prior() {
                ", chosen on held-out spectra"
            } else {
                ""
            }
        )
    }
}

impl fmt::Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let warning = |text: &String| ("Warning", text.clone());
        let alert = self.alert.iter().map(warning);
        for (topic, text) in alert
            .chain(self.lines())
            .chain(self.warnings().iter().map(warning))
        {
            writeln!(
                formatter,
                "{topic:<12} {}",
                ferulic_tables::printable(&text)
            )?;
        }
        Ok(())
    }
}
