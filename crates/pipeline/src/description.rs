//! What a model is, in sentences for people and in fields for programs.

use std::fmt;

use ferulic_classifier::{Architecture, Member};
use ferulic_labels::LabelRules;
use ferulic_statistics::{ConformalSettings, DecisionSettings};
use ferulic_uncertainty::{Estimator, Hessian, LaplaceEstimator, LaplaceSettings, Subset};
use serde::Serialize;

use crate::{Pipeline, Provenance, Result};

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
    warnings: Vec<String>,
    provenance: Provenance,
}

impl Pipeline {
    /// Says what the model is, how it was made and what it promises.
    pub fn describe(&self) -> Result<Description> {
        let (parts, classifier) = (&self.parts, self.classifier());
        let members = classifier.members();
        let conformal = parts.conformal.as_ref();
        let predictor = conformal
            .map(|it| it.predictor(classifier, &it.settings, it.pooled))
            .transpose()?;
        let rule = conformal
            .map(|it| it.decision_rule(classifier.classes(), it.pooled, None))
            .transpose()?
            .flatten();
        let temperature = members[0].temperature();
        let mut warnings = parts.provenance.warnings.clone();
        warnings.extend(predictor.iter().flat_map(Estimator::warnings));
        Ok(Description {
            classes: classifier.classes().to_vec(),
            features: classifier.width(),
            input: parts.space.to_string(),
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
            labels: parts.rules.clone(),
            laplace: parts.laplace.as_ref().map(|laplace| *laplace.settings()),
            prior_precisions: parts
                .laplace
                .iter()
                .flat_map(LaplaceEstimator::prior_precisions)
                .collect(),
            log_marginal_likelihoods: parts
                .laplace
                .iter()
                .flat_map(LaplaceEstimator::log_marginal_likelihoods)
                .collect(),
            conformal: self.conformal_settings().cloned(),
            pooled: conformal.is_some_and(|conformal| conformal.pooled),
            guarantee: predictor.map(|predictor| predictor.guarantee().to_string()),
            decisions: self.decision_settings().cloned(),
            decision_guarantee: rule.map(|rule| rule.to_string()),
            smallest_novelty_p: parts
                .novelty
                .as_ref()
                .map(|novelty| novelty.scale().smallest_p()),
            warnings,
            provenance: parts.provenance.clone(),
        })
    }
}

impl Description {
    /// Each topic with its sentence, leaving out those that do not apply.
    #[doc(hidden)]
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

    /// What training and calibration warned of.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn classes_with_counts(&self) -> String {
        let named = |(index, class): (usize, &String)| match self.provenance.class_counts.get(index)
        {
            Some(count) => format!("{class} ({count})"),
            None => class.clone(),
        };
        self.classes
            .iter()
            .enumerate()
            .map(named)
            .collect::<Vec<_>>()
            .join(", ")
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
            "{subset}, {hessian} Hessian, {}prior precision {mean:.4}",
            if self.members > 1 { "mean " } else { "" }
        )
    }
}

impl fmt::Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let warnings = self
            .warnings
            .iter()
            .map(|warning| ("Warning", warning.clone()));
        for (topic, text) in self.lines().into_iter().chain(warnings) {
            writeln!(
                formatter,
                "{topic:<12} {}",
                ferulic_tables::printable(&text)
            )?;
        }
        Ok(())
    }
}
