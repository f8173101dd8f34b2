//! How a model's sets do at other values of α.

use ferulic_spectra::Dataset;
use ferulic_uncertainty::{Estimator, Samples};

use crate::{Result, Scorer};

/// Counts over the sets of a labelled data set, at one α.
#[derive(Clone, Copy, Debug, Default)]
pub struct SetCounts {
    /// All sets.
    pub sets: usize,
    /// Those that hold the true class.
    pub covering: usize,
    /// The classes in all of them.
    pub classes: usize,
}

impl Scorer<'_> {
    /// The counts at each of `alphas`, from one pass through the networks; none if it gives no sets.
    #[doc(hidden)]
    pub fn count_sets(&self, dataset: &Dataset, alphas: &[f64]) -> Result<Vec<SetCounts>> {
        let Some((conformal, _)) = self.pipeline.parts.conformal.as_ref().zip(self.guarantee())
        else {
            return Ok(Vec::new());
        };
        self.pipeline.check_space(dataset)?;
        let (classifier, features) = (self.classifier(), dataset.features());
        let labels = classifier.encode(dataset.labels())?;
        let samples = match self.pools() {
            true => Samples::by_name(dataset.samples()),
            false => Samples::each_alone(dataset.len()),
        };
        let evidence =
            conformal
                .record
                .evidence(classifier, &classifier.logits(features)?, &samples);
        let count = |&alpha: &f64| {
            let mut settings = self
                .set_settings
                .as_ref()
                .unwrap_or(&conformal.settings)
                .clone();
            settings.alpha = alpha;
            let sets = conformal
                .predictor(classifier, &settings, self.pools())?
                .sets(&evidence, features, &samples);
            let covering = samples
                .iter()
                .zip(sets.rows())
                .filter(|(rows, set)| set[labels[rows[0]]]);
            Ok(SetCounts {
                sets: samples.len(),
                covering: covering.count(),
                classes: sets.iter().filter(|&&kept| kept).count(),
            })
        };
        alphas.iter().map(count).collect()
    }
}
