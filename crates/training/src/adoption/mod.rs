//! Bringing a model to a new site, by whichever way does best on a few of its labelled spectra.

mod candidate;
mod pooling;

use std::sync::atomic::AtomicU64;

use ferulic_pipeline::{Pipeline, Resampling};
use ferulic_spectra::Dataset;
use ferulic_tables::name_some;
use serde::Serialize;

pub use self::candidate::{Candidate, Way};
use crate::encoding::Encoded;
use crate::progress::Reporter;
use crate::{CalibrationScheme, Error, Result, Settings, Trainer};

/// The fewest folds, and so the fewest groups on which anything is trained.
const FEWEST_FOLDS: usize = 5;

/// A model for a new site, and how it was chosen.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Adoption {
    /// Every way, with its score or why it was not tried.
    pub candidates: Vec<Candidate>,
    /// The one with the least loss.
    pub chosen: Way,
    /// What is doubtful in the data, or in the choice.
    pub warnings: Vec<String>,
    /// Its sets, bounds and novelty refer to the new site.
    #[serde(skip)]
    pub model: Pipeline,
}

impl Trainer {
    /// Tries each [`Way`] of bringing `model` to the site of `local`, with this trainer's settings;
    /// [`Settings::of_model`] gives the usual ones. `earlier` is labelled data from before, if any
    /// are at hand. Both must have been read in the model's space.
    ///
    /// Every trained candidate is an ensemble of fold models, so one fit both cross-validates it and
    /// calibrates it.
    pub fn adopt(
        &self,
        model: &Pipeline,
        local: &Dataset,
        earlier: Option<&Dataset>,
    ) -> Result<Adoption> {
        if model.is_given() && earlier.is_some() {
            return Err(
                ferulic_pipeline::Error::NeedsNetwork("pooling with earlier data".into()).into(),
            );
        }
        let promises =
            (self.settings).promises(&model.classes(), model.label_rules().is_panel())?;
        let recalibrated = model.calibrate_for_site(local, &promises, self.seed)?;
        let (site, mut warnings) = (recalibrated.model, recalibrated.warnings);
        let mut candidates = vec![Candidate::of(Way::Recalibrate, &site)?];
        let mut best = (candidates[0].clone(), site.clone());

        let done = AtomicU64::new(0);
        let reporter = Reporter::new(self.callback.as_deref(), &done)
            .divided(2 + usize::from(earlier.is_some()));
        for way in [Way::FineTune, Way::Afresh, Way::Pool] {
            let candidate = match self.attempt(way, model, &site, (local, earlier), reporter) {
                Ok(trained) => {
                    let candidate = Candidate::of(way, &trained)?;
                    if candidate.nll < best.0.nll {
                        best = (candidate.clone(), trained);
                    }
                    candidate
                }
                Err(reason @ (Error::Data(_) | Error::Diverged { .. })) => {
                    Candidate::skipped(way, reason.to_string())
                }
                Err(error) => return Err(error),
            };
            candidates.push(candidate);
        }
        if candidates.iter().filter(|it| it.nll.is_some()).count() > 1 {
            warnings.push("the choice was made on the spectra that also score it, which flatters it a little; check it on fresh ones".into());
        }
        Ok(Adoption {
            candidates,
            chosen: best.0.name,
            warnings,
            model: best.1,
        })
    }

    /// `site` is `model`, recalibrated. An [`Error::Data`] says why this way is closed.
    fn attempt(
        &self,
        way: Way,
        model: &Pipeline,
        site: &Pipeline,
        (local, earlier): (&Dataset, Option<&Dataset>),
        reporter: Reporter,
    ) -> Result<Pipeline> {
        let closed = |reason: &str| Err(Error::Data(reason.into()));
        if model.is_given() {
            return closed("the model has no network");
        }
        let afresh = || {
            Ok::<_, Error>(
                self.with_settings(in_folds(&self.settings))?
                    .with_label_rules(model.label_rules().clone()),
            )
        };
        // Every way keeps the model's classes, whichever of them these data have.
        let tuning = afresh()?.starting_from(model.clone());
        let encoded = tuning.encode(local)?;
        let rows = Vec::from_iter(0..local.len());
        if encoded.strata.grouped(&rows).len() < FEWEST_FOLDS {
            return closed(&format!("it takes {FEWEST_FOLDS} groups"));
        }
        let pooled = match (way, earlier) {
            (Way::Pool, None) => return closed("no earlier data were given"),
            (Way::Pool, Some(earlier)) => Some(pooling::pooled(
                model,
                (local, tuning.encode(local)?),
                earlier,
            )?),
            _ => None,
        };
        let (data, encoded) = pooled
            .as_ref()
            .map_or((local, &encoded), |(data, encoded)| (data, encoded));
        refuse_forgetting(site, encoded)?;

        let trainer = if way == Way::FineTune {
            tuning
        } else {
            afresh()?
        };
        let device = trainer.open_device(data, 1)?;
        let mut trained = trainer
            .fit_rows(data, encoded, &rows, &device, reporter, true)?
            .0;
        trained = trained.having_seen(local, &rows, (way != Way::Afresh).then_some(model));
        if let (Way::Pool, Some(earlier)) = (way, earlier) {
            trained = trained.having_seen(earlier, &Vec::from_iter(0..earlier.len()), None);
        }
        Ok(trained.with_site_of(site))
    }
}

fn in_folds(settings: &Settings) -> Settings {
    let mut settings = settings.clone();
    settings.ensemble.members = settings.ensemble.members.max(FEWEST_FOLDS);
    settings.ensemble.resampling = Resampling::Folds;
    settings.calibration.scheme = CalibrationScheme::Cross;
    (settings.fine_tuning, settings.loss.weight_column) = Default::default();
    settings
}

/// Training without a class unlearns it, which no score on the same data can show. A drug under error
/// bounds is safe, since it is then always referred.
fn refuse_forgetting(site: &Pipeline, encoded: &Encoded) -> Result<()> {
    let strata = &encoded.strata;
    let counts = strata.class_counts(&Vec::from_iter(0..strata.groups.len()));
    let unbounded = (site.targets().iter().zip(&strata.columns))
        .filter(|(target, _)| target.promises.bounds.is_none());
    let counted = unbounded
        .flat_map(|(target, columns)| target.classes().iter().zip(&counts[columns.clone()]));
    let absent = Vec::from_iter(
        counted
            .filter(|(_, count)| **count == 0)
            .map(|(class, _)| class),
    );
    match absent.is_empty() {
        true => Ok(()),
        false => Err(Error::Data(format!(
            "it would forget the classes that these spectra lack ({})",
            name_some(absent)
        ))),
    }
}
