//! Cross-validation. Every fitted step, from alignment to calibration, stays inside its fold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;

use ferulic_answers::Assessment;
use ferulic_classifier::{Stream, derive_seed, generator};
use ferulic_labels::Grouping;
use ferulic_pipeline::{Comparison, Description, KindScore, Provenance, ScoringOptions, Session};
use ferulic_spectra::Dataset;
use ferulic_statistics::{Strata, without};
use ferulic_tables::{counted, name_some};
use ferulic_uncertainty::Method;

use crate::parallel::run_jobs;
use crate::progress::Reporter;
use crate::{Error, Result, Trainer};

/// How the rows are divided for cross-validation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folds {
    /// This many stratified folds that keep each group whole.
    Stratified(usize),
    /// One fold for each value of a column, such as the site. None trains on a group that it tests.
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
    /// For each target, in the data set's order. Forward folds have none for the first period.
    pub assessments: Vec<Assessment>,
    /// The fold of each of the data set's rows; empty for one that was not tested.
    pub folds: Vec<String>,
    /// How each fold's model was made.
    pub models: Vec<Provenance>,
    /// For each target, how its kinds of network fared, as means over those models.
    pub kinds: Vec<Vec<KindScore>>,
    /// One fold's model; it is no better than chance only if none is.
    pub description: Description,
    /// Every method on the same folds, if that was asked for.
    pub comparison: Option<Comparison>,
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
    /// With `compare`, every other method scores them too.
    pub fn cross_validate(
        &self,
        dataset: &Dataset,
        folds: &Folds,
        scoring: &ScoringOptions,
        compare: bool,
    ) -> Result<CrossValidation> {
        let encoded = self.encode(dataset)?;
        let mut warnings = Vec::from_iter(encoded.grouping.warning());
        let folds = match folds {
            Folds::Stratified(count) => stratified(&encoded.strata, *count, self.seed)?,
            Folds::Column(column) => by_column(dataset, &encoded.grouping, column, &mut warnings)?,
            Folds::Forward { column, folds } => forward(
                &dataset.dates(column)?,
                &encoded.strata,
                *folds,
                &mut warnings,
            )?,
        };
        let device = self.open_device(dataset, folds.len())?;
        let done = AtomicU64::new(0);
        let reporter = Reporter::new(self.callback.as_deref(), &done).divided(folds.len());
        let needs_laplace =
            compare && !encoded.rules.is_panel() || scoring.method == Some(Method::Laplace);
        let run = |fold: &Fold| -> Result<_> {
            let (pipeline, aligned) = self.fit_rows(
                dataset,
                &encoded,
                &fold.training,
                &device,
                reporter,
                needs_laplace,
            )?;
            let tested = aligned.as_ref().unwrap_or(dataset).subset(&fold.test);
            let groups: Vec<String> = fold
                .test
                .iter()
                .map(|&row| encoded.grouping.names()[row].clone())
                .collect();
            let mut session = Session::new(&pipeline, scoring)?;
            let mut assessments = session.assess(&tested, &groups)?.0;
            let answers = assessments.iter_mut().flat_map(|it| &mut it.tested);
            answers.for_each(|one| one.row = fold.test[one.row]);
            let comparison = compare
                .then(|| Comparison::new(&pipeline, &tested, &groups, scoring, dataset.len()));
            let provenance = pipeline.provenance().clone();
            let scoring_warnings = session
                .warnings()
                .into_iter()
                .map(|warning| warning.to_string());
            Ok(CrossValidation {
                folds: Vec::new(),
                assessments,
                kinds: pipeline
                    .targets()
                    .iter()
                    .map(|target| target.kinds.clone())
                    .collect(),
                warnings: provenance
                    .warnings
                    .iter()
                    .cloned()
                    .chain(scoring_warnings)
                    .collect(),
                models: vec![provenance],
                description: pipeline.describe()?,
                comparison: comparison.transpose()?,
            })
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
        let mut outcomes = outcomes.into_iter();
        let mut whole = outcomes.next().expect("there is a fold");
        warnings.append(&mut whole.warnings);
        for mut fold in outcomes {
            for (own, theirs) in whole.assessments.iter_mut().zip(&mut fold.assessments) {
                own.tested.append(&mut theirs.tested);
            }
            let share = (whole.models.len() as f64 + 1.0).recip();
            for (own, theirs) in whole
                .kinds
                .iter_mut()
                .flatten()
                .zip(fold.kinds.iter().flatten())
            {
                own.weight += share * (theirs.weight - own.weight);
                own.nll += share * (theirs.nll - own.nll);
                own.folds = own.folds.max(theirs.folds);
            }
            whole.models.append(&mut fold.models);
            warnings.append(&mut fold.warnings);
            if whole.description.alert().is_some() {
                whole.description = fold.description;
            }
            if let Some((comparison, other)) = whole.comparison.as_mut().zip(fold.comparison) {
                comparison.absorb(other);
            }
        }
        let mut said = BTreeSet::new();
        warnings.retain(|warning| said.insert(warning.clone()));
        whole
            .assessments
            .iter_mut()
            .for_each(|it| it.tested.sort_by_key(|one| one.row));
        whole.folds = vec![String::new(); dataset.len()];
        for fold in &folds {
            fold.test
                .iter()
                .for_each(|&row| whole.folds[row].clone_from(&fold.name));
        }
        Ok(CrossValidation { warnings, ..whole })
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
    let rows: Vec<usize> = (0..strata.groups.len()).collect();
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

fn by_column(
    dataset: &Dataset,
    grouping: &Grouping,
    column: &str,
    warnings: &mut Vec<String>,
) -> Result<Vec<Fold>> {
    let mut tests = BTreeMap::<&str, Vec<usize>>::new();
    for (row, fold) in dataset.column(column)?.iter().enumerate() {
        if fold.is_empty() {
            return Err(Error::Data(format!(
                "spectrum {:?} has no value in column {column:?}; fill it in, or leave that row out",
                dataset.ids()[row]
            )));
        }
        tests.entry(fold).or_default().push(row);
    }
    if tests.len() < 2 {
        return Err(Error::Data(format!(
            "column {column:?} has one value only, and cross-validation needs two folds or more"
        )));
    }
    let (mut folds, mut crossing) = (Vec::new(), BTreeSet::new());
    for (name, test) in tests {
        let (training, shared) = grouping.apart_from(&test);
        crossing.extend(shared);
        if training.is_empty() {
            return Err(Error::Data(format!(
                "every spectrum outside fold {name:?} of column {column:?} shares its group with one in it, or is its copy or \
                 likely replicate, so there is nothing to train on; use folds that keep groups whole"
            )));
        }
        folds.push(Fold {
            name: name.into(),
            training,
            test,
        });
    }
    if !crossing.is_empty() {
        warnings.push(format!(
            "{} the folds of column {column:?} ({}); each was kept out of the training of the folds that test it",
            counted(crossing.len(), "group crosses", "groups cross"),
            name_some(&crossing)
        ));
    }
    Ok(folds)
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
        let strata = Strata::of_one_target([0; 60].into_iter(), 1, (0..60).map(|row| row / 2));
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
        let strata = Strata::of_one_target([0; 6].into_iter(), 1, 0..6);
        let days = [0, 0, 0, 0, 0, 365];
        assert_eq!(
            forward(&days, &strata, 1, &mut Vec::new()).unwrap()[0].test,
            [5]
        );
        assert!(forward(&days, &strata, 2, &mut Vec::new()).is_err());
    }
}
