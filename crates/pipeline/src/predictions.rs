//! Answers beside their true labels, ready for metrics.

use ferulic_spectra::Dataset;
use ferulic_statistics::{DecisionRule, Evaluation, Scored};
use ferulic_uncertainty::{Estimator, Samples, UncertaintyResult};

use crate::pipeline::codes;
use crate::{Error, Result, Scorer};

/// Answers for labelled spectra, or for pooled samples. Every list has one entry for each answer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabelledPredictions {
    /// The model's classes.
    pub classes: Vec<String>,
    /// The answers.
    pub result: UncertaintyResult,
    /// The spectrum's id, or the sample's name when pooled.
    pub ids: Vec<String>,
    /// The true class, as an index of `classes`.
    pub labels: Vec<usize>,
    /// The sample that it belongs to.
    pub samples: Vec<String>,
    /// The group that it belongs to.
    pub groups: Vec<String>,
    /// The dataset's row; when pooled, that of the first replicate.
    pub rows: Vec<usize>,
    /// How many spectra went into it.
    pub spectra: Vec<usize>,
    /// The resistant class, whose misses are very major errors. A model with decisions sets it.
    pub resistant: Option<usize>,
}

impl Scorer<'_> {
    /// Scores a labelled data set, pooling its replicates if this scorer pools.
    pub fn predict_labelled(&self, dataset: &Dataset) -> Result<LabelledPredictions> {
        self.pipeline.check_space(dataset)?;
        let labels = self.classifier().encode(dataset.labels())?;
        let (samples, ids) = match self.pools() {
            true => (Samples::by_name(dataset.samples()), dataset.samples()),
            false => (Samples::each_alone(dataset.len()), dataset.ids()),
        };
        if let Some(rows) = samples
            .iter()
            .find(|rows| rows.iter().any(|&row| labels[row] != labels[rows[0]]))
        {
            return Err(Error::Invalid(format!(
                "the replicates of sample {:?} have different labels, so they cannot be pooled; correct the labels",
                ids[rows[0]]
            )));
        }
        let rows: Vec<usize> = samples.iter().map(|rows| rows[0]).collect();
        Ok(LabelledPredictions {
            classes: self.classifier().classes().to_vec(),
            result: self.predict_samples(dataset.features(), &samples)?,
            ids: pick(ids, &rows),
            labels: pick(&labels, &rows),
            samples: pick(dataset.samples(), &rows),
            groups: pick(dataset.groups(), &rows),
            spectra: samples.iter().map(<[usize]>::len).collect(),
            rows,
            resistant: self.decisions.as_ref().map(DecisionRule::resistant),
        })
    }
}

fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row].clone()).collect()
}

impl LabelledPredictions {
    /// The answers as the statistics take them, without their samples and groups.
    #[doc(hidden)]
    pub fn scored(&self) -> Scored<'_> {
        let mut scored = Scored::new(&self.classes, &self.labels, self.result.proba_mean.view());
        scored.predictions = Some(&self.result.predicted_classes);
        scored.uncertainty = Some(&self.result.uncertainty);
        scored.sets = self.result.sets.as_ref().map(|sets| sets.view());
        scored.decisions = self.result.decisions.as_deref();
        scored.positive = self.resistant;
        scored
    }

    /// Every metric that these answers allow, with intervals by group.
    pub fn evaluate(&self, _seed: u64) -> Result<Evaluation> {
        let (samples, groups) = (codes(&self.samples), codes(&self.groups));
        let mut scored = self.scored();
        scored.samples = Some(&samples);
        scored.groups = Some(&groups);
        Ok(Evaluation::new(&scored)?)
    }

    /// The answers for each value of a column, such as the site. `column` has a cell for each of
    /// the dataset's rows. The values come in sorted order.
    pub fn split_by(&self, column: &[String]) -> Vec<(String, Self)> {
        let mut parts = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (answer, &row) in self.rows.iter().enumerate() {
            parts
                .entry(column.get(row).cloned().unwrap_or_default())
                .or_default()
                .push((self, answer));
        }
        parts
            .into_iter()
            .map(|(value, answers)| (value, Self::gather(&answers)))
            .collect()
    }

    /// One or more answers, each picked by its index from predictions over the same classes.
    #[doc(hidden)]
    pub fn gather(answers: &[(&Self, usize)]) -> Self {
        fn each<T: Clone>(
            answers: &[(&LabelledPredictions, usize)],
            field: fn(&LabelledPredictions) -> &[T],
        ) -> Vec<T> {
            answers
                .iter()
                .map(|&(part, index)| field(part)[index].clone())
                .collect()
        }
        let results: Vec<_> = answers
            .iter()
            .map(|&(part, index)| (&part.result, index))
            .collect();
        Self {
            classes: answers[0].0.classes.clone(),
            result: UncertaintyResult::gather(&results),
            ids: each(answers, |part| &part.ids),
            labels: each(answers, |part| &part.labels),
            samples: each(answers, |part| &part.samples),
            groups: each(answers, |part| &part.groups),
            rows: each(answers, |part| &part.rows),
            spectra: each(answers, |part| &part.spectra),
            resistant: answers[0].0.resistant,
        }
    }
}
