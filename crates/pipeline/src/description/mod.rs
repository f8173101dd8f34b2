//! What a model is, in sentences for people and in fields for programs.

mod target;

use std::fmt;

use ferulic_answers::{ConformalSettings, Skill};
use ferulic_classifier::{Architecture, Component, distinct_networks};
use ferulic_labels::LabelRules;
use ferulic_quality::Limits;
use ferulic_tables::name_some;
use ferulic_uncertainty::{Hessian, LaplaceSettings, Subset};
use serde::{Serialize, Serializer};

use self::target::TargetDescription;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::provenance::Provenance;

/// A summary of a model. It prints as one line for each topic, and serialises with all details.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    /// A model that is no panel has this, and no `targets`.
    #[serde(flatten)]
    only: Option<TargetDescription>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_name")]
    targets: Vec<(String, TargetDescription)>,
    features: usize,
    input: String,
    members: usize,
    networks: usize,
    /// Of the first network.
    architecture: Option<Architecture>,
    parameters: usize,
    methods: Vec<&'static str>,
    labels: LabelRules,
    laplace: Option<LaplaceSettings>,
    conformal: Option<ConformalSettings>,
    pooled: bool,
    joint: bool,
    smallest_novelty_p: Option<f64>,
    quality: Option<Limits>,
    #[serde(skip)]
    alert: Option<String>,
    warnings: Vec<String>,
    provenance: Provenance,
}

fn by_name<S: Serializer>(
    targets: &[(String, TargetDescription)],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_map(targets.iter().map(|(name, target)| (name, target)))
}

impl Pipeline {
    /// Says what the model is, how it was made and what it promises.
    pub fn describe(&self) -> Result<Description> {
        let (jury, promises) = (self.own_jury()?, self.promises());
        let mut counts = self.provenance.class_counts.iter().copied();
        let mut targets = Vec::from_iter(self.targets.iter().enumerate().map(|(place, target)| {
            let counts = counts.by_ref().take(target.classes().len()).collect();
            (
                target.name.clone().unwrap_or_default(),
                TargetDescription::new(target, place, &jury, counts),
            )
        }));
        let only = targets
            .pop_if(|_| !self.rules.is_panel())
            .map(|(_, only)| only);
        let networks = distinct_networks(
            self.targets
                .iter()
                .flat_map(|it| it.classifier.components()),
        )
        .0;

        let alert = self.alert();
        let mut warnings = Vec::from_iter(alert.iter().chain(&self.provenance.warnings).cloned());
        warnings.extend(self.shortages(&jury).iter().map(ToString::to_string));
        warnings.extend(self.calibration_warnings(alert.is_some()));
        warnings.extend(self.novelty.as_ref().is_some_and(|novelty| novelty.reveals_spectra()).then(|| {
            "training spectra can be read back from this model's novelty score, which is of format 1; train it again before you share it".into()
        }));
        Ok(Description {
            only,
            targets,
            features: self.space.width(),
            input: match self.is_given() {
                true => "a table of probabilities".into(),
                false => self.space.to_string(),
            },
            members: self.classifier().members().len(),
            networks: networks.len(),
            architecture: networks.first().map(|first| first.architecture().clone()),
            parameters: networks.iter().map(Component::parameter_count).sum(),
            methods: self
                .methods()
                .into_iter()
                .map(|method| method.name())
                .collect(),
            labels: self.rules.clone(),
            laplace: self.laplace_settings().copied(),
            conformal: promises.map(|promises| promises.sets.clone()),
            pooled: promises.is_some_and(|promises| promises.pooled),
            joint: promises.is_some_and(|promises| promises.joint),
            smallest_novelty_p: (self.novelty.as_ref()).map(|novelty| novelty.scale().smallest_p()),
            quality: self.checker().map(|checker| *checker.limits()),
            alert,
            warnings,
            provenance: self.provenance.clone(),
        })
    }

    /// Says so if it is no better than chance, for any of its targets.
    pub fn alert(&self) -> Option<String> {
        if !self.rules.is_panel() {
            return self.targets[0].skill.as_ref().and_then(Skill::alert);
        }
        let skills = || self.targets.iter().filter_map(|target| target.skill);
        (skills().count() > 0 && skills().all(|skill| !skill.beats_chance)).then(|| {
            "this model is no better than chance for any of its targets, as far as its held-out groups can show; do not \
             rely on it, and check the labels and their join to the spectra".into()
        })
    }

    fn calibration_warnings(&self, has_alert: bool) -> Vec<String> {
        let (mut absent, mut guessing) = (Vec::new(), Vec::new());
        for target in &self.targets {
            let classes = target.calibration.iter().flat_map(|it| it.absent_classes());
            absent.extend(
                classes.map(|class| {
                    crate::MemberHistory::name_of_class(target.name.as_deref(), &class)
                }),
            );
            let guesses = !has_alert && target.skill.is_some_and(|skill| !skill.beats_chance);
            guessing.extend(target.name.as_ref().filter(|_| guesses));
        }
        let absent = (!absent.is_empty()).then(|| {
            format!("the calibration spectra have none of {}, so nothing is known of how often the sets cover that", name_some(absent))
        });
        let guessing = (!guessing.is_empty()).then(|| {
            format!(
                "held-out groups do not show it to beat chance for {}",
                name_some(guessing)
            )
        });
        absent.into_iter().chain(guessing).collect()
    }
}

impl Description {
    /// Whether the model only calibrates someone else's probabilities.
    pub fn is_given(&self) -> bool {
        self.networks == 0
    }

    /// Each topic with its sentence, leaving out those that do not apply.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let (made, only) = (&self.provenance, self.only.as_ref());
        let seed = made
            .seed
            .map_or(String::new(), |seed| format!(", seed {seed}"));
        let parts: Vec<String> = made.parts.iter().map(ToString::to_string).collect();
        let listed = |names: &[String], start: &str| {
            (!names.is_empty()).then(|| format!("{start}{}", names.join(", ")))
        };
        let mut lines = Vec::new();
        let mut add = |topic: &'static str, texts: &mut dyn Iterator<Item = String>| {
            lines.extend(texts.map(|text| (topic, text)));
        };
        add(
            "Model",
            &mut [format!(
                "{}, by Ferulic {}{seed}",
                made.origin, made.version
            )]
            .into_iter(),
        );
        add("Input", &mut [self.input.clone()].into_iter());
        add(
            "Classes",
            &mut only.map(TargetDescription::classes_with_counts).into_iter(),
        );
        add(
            "Ranks",
            &mut only.and_then(|it| listed(&it.ranks, "")).into_iter(),
        );
        add(
            "Target",
            &mut self
                .targets
                .iter()
                .map(|(name, it)| format!("{name}: {}", it.summary())),
        );
        add(
            "Species",
            &mut listed(&self.labels.species, "only ").into_iter(),
        );
        add("Network", &mut self.network().into_iter());
        add(
            "Kind",
            &mut only.into_iter().flat_map(TargetDescription::kind_lines),
        );
        add(
            "Data",
            &mut (!parts.is_empty()).then(|| parts.join("; ")).into_iter(),
        );
        add("Groups", &mut made.grouping.iter().cloned());
        let skill = only.and_then(|it| it.skill);
        add(
            "Held out",
            &mut skill
                .iter()
                .map(|skill| format!("AUROC {:.3} on {} groups", skill.auroc, skill.groups)),
        );
        add(
            "Temperature",
            &mut only
                .and_then(|it| it.temperature)
                .iter()
                .map(|value| format!("{value:.3}")),
        );
        let threshold = only.and_then(|it| {
            Some(format!(
                "{} from a probability of {:.3}",
                it.classes[1], it.threshold?
            ))
        });
        add("Threshold", &mut threshold.into_iter());
        add("Methods", &mut [self.methods.join(", ")].into_iter());
        add(
            "Laplace",
            &mut self
                .laplace
                .iter()
                .map(|&settings| self.posterior(settings)),
        );
        let sets = only.map_or_else(|| self.panel_sets(), |it| it.promised.guarantee.clone());
        add("Sets", &mut sets.into_iter());
        add(
            "Replicates",
            &mut self
                .pooled
                .then(|| "pooled into one answer for each sample".into())
                .into_iter(),
        );
        let decisions = only.map_or_else(
            || self.panel_bounds(),
            |it| it.promised.decision_guarantee.clone(),
        );
        add("Decisions", &mut decisions.into_iter());
        add(
            "Novelty",
            &mut self
                .smallest_novelty_p
                .iter()
                .map(|p| format!("p-values down to {p:.4}")),
        );
        add(
            "Quality",
            &mut self.quality.iter().map(|limits| format!("needs {limits}")),
        );
        lines
    }

    fn panel_sets(&self) -> Option<String> {
        match self.joint {
            true => self.targets[0].1.promised.guarantee.clone(),
            false => self.conformal.as_ref().map(ConformalSettings::for_a_panel),
        }
    }

    fn panel_bounds(&self) -> Option<String> {
        let bounds = self
            .targets
            .iter()
            .find_map(|(_, it)| it.decisions.as_ref());
        bounds.map(|bounds| bounds.for_a_panel(self.labels.by_species.is_some()))
    }

    /// What must be said before anything else: that the model is no better than chance.
    pub fn alert(&self) -> Option<&str> {
        self.alert.as_deref()
    }

    /// What else training and calibration warned of.
    pub fn warnings(&self) -> &[String] {
        &self.warnings[usize::from(self.alert.is_some())..]
    }

    fn network(&self) -> Option<String> {
        let (kind, parameters) = (self.architecture.as_ref()?.kind(), self.parameters);
        let mixes = self.described().any(|target| !target.kinds.is_empty());
        Some(match (self.members, self.provenance.resampling) {
            (1, _) => format!("one {kind} of {parameters} parameters"),
            (members, Some(resampling)) if mixes => format!(
                "{members} members, {resampling}, mixed from {} networks; {parameters} parameters in all",
                self.networks
            ),
            (members, Some(resampling)) => {
                format!("{members} {kind} members, {resampling}; {parameters} parameters in all")
            }
            (members, None) => format!(
                "{members} members, the first of kind {kind}; {parameters} parameters in all"
            ),
        })
    }

    fn described(&self) -> impl Iterator<Item = &TargetDescription> {
        self.only
            .iter()
            .chain(self.targets.iter().map(|(_, target)| target))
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
        let precisions =
            Vec::from_iter(self.described().flat_map(|target| &target.prior_precisions));
        let mean = precisions.iter().copied().sum::<f64>() / precisions.len() as f64;
        format!(
            "{subset}, {hessian} Hessian, {}prior precision {mean:.4}{}",
            if precisions.iter().any(|&other| other != precisions[0]) {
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
