//! The ways of bringing a model to a site, and how each fared there.

use ferulic_answers::Skill;
use ferulic_pipeline::Pipeline;
use ferulic_statistics::{Groups, fit_temperature_by_group};
use ferulic_uncertainty::probabilities;
use serde::{Serialize, Serializer};

use crate::Result;

/// Keeps the loss finite where a fold's model never saw a row's class.
const SMALLEST_PROBABILITY: f64 = 1e-9;

/// How a model is brought to a new site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// Its networks stay as they are.
    Recalibrate,
    /// They train on, on the site's spectra.
    FineTune,
    /// New ones learn from the site's spectra alone.
    Afresh,
    /// New ones learn from those and the earlier data together.
    Pool,
}

impl Way {
    /// As tables print it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Recalibrate => "recalibrate",
            Self::FineTune => "fine-tune",
            Self::Afresh => "afresh",
            Self::Pool => "pool",
        }
    }
}

impl Serialize for Way {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One way's score on the site's spectra, each by networks that did not see its group.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Which way it is.
    pub name: Way,
    /// The negative log-likelihood at its best temperature, with every group of every target weighing the same.
    pub nll: Option<f64>,
    /// The mean over the targets that have two classes here.
    pub auroc: Option<f64>,
    /// Why it was not tried.
    pub skipped: Option<String>,
}

impl Candidate {
    /// From a model that was calibrated on the site's spectra.
    pub(super) fn of(name: Way, model: &Pipeline) -> Result<Self> {
        let (mut loss, mut groups, mut areas) = (0.0, 0.0, Vec::new());
        let calibrations = model
            .targets()
            .iter()
            .flat_map(|target| &target.calibration);
        for rows in calibrations.filter(|rows| !rows.labels().is_empty()) {
            let logits = rows
                .probabilities()
                .mapv(|p| p.max(SMALLEST_PROBABILITY).ln());
            let temperature = fit_temperature_by_group(logits.view(), rows.labels(), rows.groups())
                .map_err(ferulic_answers::Error::from)?;
            let p = probabilities(logits.view(), temperature);
            let weights = Vec::from_iter(Groups::new(rows.groups().iter().copied()).weights());
            for ((row, &label), weight) in rows.labels().iter().enumerate().zip(weights) {
                loss -= weight * p[[row, label]].max(SMALLEST_PROBABILITY).ln();
                groups += weight;
            }
            areas.extend(Skill::of(rows).map(|skill| skill.auroc));
        }
        Ok(Self {
            name,
            nll: Some(loss / groups),
            auroc: (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64),
            skipped: None,
        })
    }

    pub(super) fn skipped(name: Way, reason: String) -> Self {
        Self {
            name,
            nll: None,
            auroc: None,
            skipped: Some(reason),
        }
    }
}
