//! The metrics of a model's answers, whether it has one target or a panel.

use serde::Serialize;

use crate::assessment::{Assessment, Metrics};
use crate::error::Result;
use crate::panel::PanelMetrics;

/// The figures of one target, or of a panel.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Figures {
    /// Of a model that is no panel.
    Single(Box<Metrics>),
    /// Of a panel, with each target's inside.
    Panel(Box<PanelMetrics>),
}

impl Figures {
    /// From each target's assessment. `by` has a cell for each row of their data set.
    pub fn new(assessments: &[Assessment], by: Option<&[String]>) -> Result<Self> {
        Ok(match assessments {
            [only] if only.target.is_none() => Self::Single(Box::new(only.metrics(by)?)),
            _ => Self::Panel(Box::new(PanelMetrics::new(assessments, by)?)),
        })
    }

    /// The name of the method that gave the uncertainty.
    pub fn method(&self) -> &'static str {
        match self {
            Self::Single(metrics) => metrics.method,
            Self::Panel(metrics) => metrics.method,
        }
    }

    /// How many answers, spectra, samples and groups were tested. A panel's answers count once a row.
    pub fn counts(&self) -> [usize; 4] {
        match self {
            Self::Single(it) => [
                it.evaluation.n,
                it.spectra,
                it.evaluation.samples,
                it.evaluation.groups,
            ],
            Self::Panel(it) => [it.n, it.spectra, it.samples, it.groups],
        }
    }

    /// A sentence for each promise that is broken.
    pub fn shortfalls(&self) -> Vec<String> {
        match self {
            Self::Single(metrics) => metrics.shortfalls(),
            Self::Panel(metrics) => metrics.shortfalls(),
        }
    }
}
