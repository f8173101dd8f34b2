//! A model's reference peaks, and its limits on quality.

use ferulic_quality::{Checker, Examples, Standard};
use ferulic_spectra::Dataset;

use crate::pipeline::Pipeline;

impl Pipeline {
    /// Takes reference peaks and limits from `rows` of `dataset`. `labels` has each target's class for
    /// every row, and `groups` each one's code. A class that is rare there keeps what `earlier` knew of it.
    pub fn with_quality_from(
        mut self,
        dataset: &Dataset,
        rows: &[usize],
        labels: &[Vec<Option<usize>>],
        groups: &[usize],
        earlier: Option<&Self>,
    ) -> Self {
        let examples = Examples {
            dataset,
            rows,
            labels,
            classes: &Vec::from_iter(self.targets.iter().map(|it| it.classes().len())),
            groups,
        };
        let earlier = earlier.and_then(|model| model.standard.as_ref());
        self.standard = Standard::fit(&self.space, &examples, earlier);
        self
    }

    /// At most 100 reference peaks of one target's class, as rising m/z and a height of up to 1 on the
    /// scale of the features. A class of fewer than five groups has only their places, each at height 1.
    ///
    /// `None` if the features have no m/z, if the class had no spectrum, and for a model that was
    /// imported or is of format 1, until it is calibrated.
    pub fn class_reference(&self, target: usize, class: usize) -> Option<Vec<(f64, f32)>> {
        self.targets.get(target)?.classes().get(class)?;
        let before: usize = self.targets[..target]
            .iter()
            .map(|it| it.classes().len())
            .sum();
        self.standard.as_ref()?.reference(before + class)
    }

    /// What checks its spectra; `None` unless a recipe makes its features.
    pub(crate) fn checker(&self) -> Option<Checker> {
        if let Some(standard) = &self.standard {
            return Checker::new(&self.space, standard);
        }
        // A network's centre is zero where no training spectrum reached.
        let first = self.classifier().components().next()?;
        Checker::of_range(&self.space, &first.transform().centre)
    }
}
