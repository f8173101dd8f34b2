//! Cross-validation. Every fitted step, from alignment to calibration, stays inside its fold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;

use ferulic_classifier::internal::{Stream, derive_seed, generator};
use ferulic_pipeline::{LabelledPredictions, Pipeline, Provenance, ScoringOptions};
use ferulic_spectra::Dataset;
use ferulic_tables::name_some;
use ferulic_uncertainty::Estimator;

use crate::parallel::run_jobs;
use crate::progress::Reporter;
use crate::split::{Strata, without};
use crate::{Error, Result, Trainer};

/// How the rows are divided for cross-validation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folds {
    /// This many stratified folds that keep each group whole.
    Stratified(usize),
    /// One fold for each value of a column, such as the site.
    Column(String),
    /// Consecutive periods of about equal size. Each but the first is tested, by a model of the
    /// days before it, less any group that the period also has.
    Forward {
        /// The column of dates.
        column: String,
        /// The periods that are tested.
        folds: usize,
    },
}

/// Out-of-fold answers for a data set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CrossValidation {
    /// In the data set's order. Forward folds have none for the first period.
    pub predictions: LabelledPredictions,
    /// The fold of each answer.
    pub folds: Vec<String>,
    /// How each fold's model was made.
    pub models: Vec<Provenance>,
    /// Of the folds, the training and the scoring; each once.
    pub warnings: Vec<String>,
}

struct Fold {
    name: String,
    training: Vec<usize>,
    test: Vec<usize>,
}

impl Trainer {
    /// Trains one whole model for each fold, and scores the rows that it did not see.
    pub fn cross_validate(
        &self,
        dataset: &Dataset,
        folds: &Folds,
        scoring: &ScoringOptions,
    ) -> Result<CrossValidation> {
        Ok(self
            .cross_validate_with(dataset, folds, scoring, |_, _| Ok(()))?
            .0)
    }

    /// Also returns what `inspect` makes of each fold's model and test rows, in the folds' order.
    #[doc(hidden)]
    pub fn cross_validate_with<T: Send>(
        &self,
        dataset: &Dataset,
        folds: &Folds,
        scoring: &ScoringOptions,
        inspect: impl Fn(&Pipeline, &Dataset) -> ferulic_pipeline::Result<T> + Sync,
    ) -> Result<(CrossValidation, Vec<T>)> {
        let targets = self.targets(dataset)?;
        let mut warnings = Vec::new();
        let folds = match folds {
            Folds::Stratified(count) => stratified(&targets.strata, *count, self.seed)?,
            Folds::Column(column) => by_column(dataset, column, &mut warnings)?,
            Folds::Forward { column, folds } => forward(
                &dataset.dates(column)?,
                &targets.strata,
                *folds,
                &mut warnings,
            )?,
        };
        let device = self.open_device(dataset, folds.len())?;
        let done = AtomicU64::new(0);
        let reporter = Reporter::new(self.callback.as_deref(), &done).divided(folds.len());
        let run = |fold: &Fold| -> Result<_> {
            let (pipeline, aligned) =
                self.fit_rows(dataset, &targets, &fold.training, &device, reporter)?;
            let scorer = pipeline.scorer(scoring)?;
            let tested = aligned.as_ref().unwrap_or(dataset).subset(&fold.test);
            let mut predictions = scorer.predict_labelled(&tested)?;
            predictions
                .rows
                .iter_mut()
                .for_each(|row| *row = fold.test[*row]);
            let outcome = (
                predictions,
                pipeline.provenance().clone(),
                scorer.warnings(),
            );
            Ok((outcome, inspect(&pipeline, &tested)?))
        };
        // An ensemble's members already fill the cores.
        let workers = if device.is_gpu() || self.settings.ensemble.members > 1 {
            1
        } else {
            usize::MAX
        };
        let outcomes = run_jobs(folds.len(), workers, |index| {
            run(&folds[index]).map_err(|cause| match cause {
                Error::Cancelled => cause,
                cause => Error::Fold {
                    fold: folds[index].name.clone(),
                    cause: Box::new(cause),
                },
            })
        })?;
        let (outcomes, inspected): (Vec<_>, Vec<_>) = outcomes.into_iter().unzip();

        let mut answers = BTreeMap::new();
        for (fold, (predictions, provenance, scoring_warnings)) in folds.iter().zip(&outcomes) {
            answers.extend(
                predictions
                    .rows
                    .iter()
                    .enumerate()
                    .map(|(answer, &row)| (row, (fold, predictions, answer))),
            );
            for warning in provenance.warnings.iter().chain(scoring_warnings) {
                if !warnings.contains(warning) {
                    warnings.push(warning.clone());
                }
            }
        }
        let picked: Vec<_> = answers
            .values()
            .map(|&(_, predictions, answer)| (predictions, answer))
            .collect();
        let validation = CrossValidation {
            predictions: LabelledPredictions::gather(&picked),
            folds: answers
                .values()
                .map(|(fold, ..)| fold.name.clone())
                .collect(),
            models: outcomes
                .iter()
                .map(|(_, provenance, _)| provenance.clone())
                .collect(),
            warnings,
        };
        Ok((validation, inspected))
    }
}

fn leaving_out(name: String, test: Vec<usize>, rows: usize) -> Fold {
    Fold {
        name,
        training: without(&(0..rows).collect::<Vec<_>>(), &test),
        test,
    }
}

fn stratified(strata: &Strata, count: usize, seed: u64) -> Result<Vec<Fold>> {
    let rows: Vec<usize> = (0..strata.labels.len()).collect();
    let groups = strata.grouped(&rows).len();
    if !(2..=groups).contains(&count) {
        return Err(Error::Data(format!(
            "{count} folds cannot be made of {groups} groups; ask for between 2 and as many as there are groups"
        )));
    }
    let folds = strata.folds(
        &rows,
        count,
        &mut generator(derive_seed(seed, [count as u64]), Stream::Split),
    );
    Ok(folds
        .into_iter()
        .enumerate()
        .map(|(index, test)| leaving_out(index.to_string(), test, rows.len()))
        .collect())
}

fn by_column(dataset: &Dataset, column: &str, warnings: &mut Vec<String>) -> Result<Vec<Fold>> {
    let mut tests = BTreeMap::<&str, Vec<usize>>::new();
    let mut fold_of_group = BTreeMap::new();
    let mut crossing = BTreeSet::new();
    for (row, (fold, group)) in dataset
        .column(column)?
        .iter()
        .zip(dataset.groups())
        .enumerate()
    {
        if fold.is_empty() {
            return Err(Error::Data(format!(
                "spectrum {:?} has no value in column {column:?}; fill it in, or leave that row out",
                dataset.ids()[row]
            )));
        }
        tests.entry(fold).or_default().push(row);
        if *fold_of_group.entry(group).or_insert(fold) != fold {
            crossing.insert(group);
        }
    }
    if tests.len() < 2 {
        return Err(Error::Data(format!(
            "column {column:?} has one value only, and cross-validation needs two folds or more"
        )));
    }
    if !crossing.is_empty() {
        warnings.push(format!(
            "{} groups cross the folds of column {column:?} ({}), so the results may be optimistic",
            crossing.len(),
            name_some(&crossing)
        ));
    }
    Ok(tests
        .into_iter()
        .map(|(name, test)| leaving_out(name.into(), test, dataset.len()))
        .collect())
}

fn forward(
    days: &[i64],
    strata: &Strata,
    count: usize,
    warnings: &mut Vec<String>,
) -> Result<Vec<Fold>> {
    let mut sorted = days.to_vec();
    sorted.sort_unstable();
    // Each period starts on a day of its own, so that no day is both past and future.
    let mut starts = vec![sorted[0]];
    for period in 1..=count.min(days.len()) {
        let previous = starts[period - 1];
        let from = period * days.len() / (count.saturating_add(1));
        let Some(&start) = sorted[from..].iter().find(|&&day| day > previous) else {
            break;
        };
        starts.push(start);
    }
    if count == 0 || starts.len() <= count {
        return Err(Error::Data(format!(
            "the dates allow {} forward folds, not {count}",
            starts.len() - 1
        )));
    }
    starts.push(i64::MAX);

    let mut returning = 0;
    let folds = (1..=count).map(|period| {
        let test: Vec<usize> = (0..days.len()).filter(|&row| (starts[period]..starts[period + 1]).contains(&days[row])).collect();
        let tested_groups: BTreeSet<usize> = test.iter().map(|&row| strata.groups[row]).collect();
        let past = (0..days.len()).filter(|&row| days[row] < starts[period]);
        let (shared, training): (Vec<usize>, Vec<usize>) = past.partition(|&row| tested_groups.contains(&strata.groups[row]));
        returning += shared.len();
        match training.is_empty() {
            true => Err(Error::Data(format!("every group before period {period} also occurs in it, so there is nothing to train on"))),
            false => Ok(Fold { name: period.to_string(), training, test }),
        }
    });
    let folds = folds.collect();
    if returning > 0 {
        warnings.push(format!("{returning} earlier spectra were kept out of a fold's training, since their group returns in its period"));
    }
    folds
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forward_folds_train_only_on_earlier_days_of_other_groups() {
        let days: Vec<i64> = (0..60).map(|row| (row * 7) % 20).collect();
        let strata = Strata {
            labels: vec![0; 60],
            groups: (0..60).map(|row| row / 2).collect(),
            classes: 1,
        };
        let mut warnings = Vec::new();
        let folds = forward(&days, &strata, 3, &mut warnings).unwrap();
        assert_eq!(
            folds.iter().map(|fold| fold.test.len()).collect::<Vec<_>>(),
            [15; 3]
        );
        for fold in &folds {
            for (&past, &tested) in fold
                .training
                .iter()
                .flat_map(|past| fold.test.iter().map(move |tested| (past, tested)))
            {
                assert!(days[past] < days[tested] && strata.groups[past] != strata.groups[tested]);
            }
        }
        assert_eq!(warnings.len(), 1);
    }

    #[test]
    fn two_years_allow_one_forward_fold_and_no_more() {
        let strata = Strata {
            labels: vec![0; 6],
            groups: (0..6).collect(),
            classes: 1,
        };
        let days = [0, 0, 0, 0, 0, 365];
        assert_eq!(
            forward(&days, &strata, 1, &mut Vec::new()).unwrap()[0].test,
            [5]
        );
        assert!(forward(&days, &strata, 2, &mut Vec::new()).is_err());
    }
}
