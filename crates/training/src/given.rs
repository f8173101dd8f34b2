//! A model of someone else's probabilities: nothing is trained, so every row calibrates.

use ferulic_pipeline::{HeldOut, HeldOutRows, Part, Pipeline, Provenance};
use ferulic_spectra::Dataset;

use crate::encoding::Encoded;
use crate::{Result, Trainer};

impl Trainer {
    pub(crate) fn calibrate_given(
        &self,
        dataset: &Dataset,
        encoded: &Encoded,
        rows: &[usize],
    ) -> Result<Pipeline> {
        let strata = &encoded.strata;
        let mut part = Part::default();
        (part.name, part.spectra, part.groups) =
            ("calibration".into(), rows.len(), strata.grouped(rows).len());
        let mut provenance = Provenance::new("calibrated on given probabilities");
        (provenance.seed, provenance.parts) = (Some(self.seed), vec![part]);
        provenance.class_counts = strata.class_counts(rows);
        let model = Pipeline::of_given(dataset, encoded.rules.clone(), provenance)?;

        let held_out = HeldOut {
            dataset,
            labels: &strata.labels,
            groups: &strata.groups,
            rows: HeldOutRows::FromAll(rows),
        };
        let scores = model.score_held_out(&held_out)?;
        // Sets and bounds come first, so that nothing fitted on these rows enters their scores.
        let mut model = (model.with_taxonomy(encoded.taxonomy.clone())?)
            .with_promises_from(&scores, &encoded.promises, self.seed)?
            .with_skill_from(&scores, 1)?;
        if self.settings.calibration.temperature {
            model = model.with_temperature_from(&scores)?;
        }
        if self.settings.calibration.tune_threshold {
            model = model.with_threshold_from(&scores)?;
        }
        Ok(model)
    }
}
