//! The kinds of network that one fit tries.

use ferulic_classifier::{Architecture, Component, TransformKind, distinct_networks};
use ferulic_pipeline::{Pipeline, Resampling};

use super::discriminant::is_affordable;
use crate::fit::Task;
use crate::plan::Plan;
use crate::{Result, Settings, Variant};

const FEWEST_NARROWED_UNITS: usize = 8;

/// One way to make a network.
pub(crate) struct Kind {
    /// Empty if it is the only one.
    pub name: String,
    pub settings: Settings,
    /// Whether it is solved in closed form, and not trained.
    pub is_solved: bool,
    /// In proportion to its weight before any row is seen.
    pub prior: f64,
}

impl Kind {
    /// In fine-tuning, they are those of `base`.
    pub fn all(task: &Task, plan: &Plan, base: Option<&Pipeline>) -> Result<Vec<Self>> {
        let (settings, width) = (task.settings, task.features.ncols());
        if let Some(base) = base {
            return networks_of(base, 0)
                .iter()
                .map(|start| Self::like(start, settings))
                .collect();
        }
        let trained = |name: &str, variant: &Variant| -> Result<Self> {
            Ok(Self {
                name: name.into(),
                settings: narrowed(settings.varied(variant)?, width),
                is_solved: false,
                prior: variant.prior,
            })
        };
        if settings.mixture.is_empty() || plan.resampling != Resampling::Folds {
            return Ok(vec![trained("", &Variant::default())?]);
        }
        let is_solved = is_affordable(task, &plan.members[0].training);
        let linear = |&view: &TransformKind| {
            Ok(Self {
                name: linear_name(view),
                settings: settings.linear_on(view)?,
                is_solved,
                prior: 1.0,
            })
        };
        let networks = settings
            .mixture
            .networks
            .iter()
            .map(|(name, variant)| trained(name, variant));
        networks
            .chain(settings.mixture.linear.iter().map(linear))
            .collect()
    }

    fn like(start: &Component, settings: &Settings) -> Result<Self> {
        let mut own = match settings.mixture.networks.get(start.kind()) {
            Some(variant) => settings.varied(variant)?,
            None => settings.varied(&Variant::default())?,
        };
        own.network = start.architecture().clone();
        if start.is_linear_kind() || !matches!(own.network, Architecture::Mlp(_)) {
            own.training.group_lasso = 0.0;
        }
        Ok(Self {
            name: start.kind().into(),
            settings: own,
            is_solved: false,
            prior: 1.0,
        })
    }
}

/// The whole networks of one member, over all targets. Every member has the same kinds.
pub(crate) fn networks_of(model: &Pipeline, member: usize) -> Vec<Component> {
    let targets = model.targets().iter();
    distinct_networks(targets.flat_map(|target| target.classifier.members()[member].components())).0
}

fn linear_name(view: TransformKind) -> String {
    let view = serde_json::to_value(view).expect("it is a plain name");
    format!("linear-{}", view.as_str().unwrap_or_default())
}

/// The settings, with the first layer narrowed if so many features would make it too large.
pub(crate) fn narrowed(mut settings: Settings, features: usize) -> Settings {
    let most = settings.training.most_first_weights;
    if let (Architecture::Mlp(mlp), 1..) = (&mut settings.network, most)
        && let Some(first) = mlp.hidden.first_mut()
    {
        *first = (most / features).max(FEWEST_NARROWED_UNITS).min(*first);
    }
    settings
}
