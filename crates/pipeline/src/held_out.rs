//! The one way to fit a temperature, a threshold and sets: on labelled rows that were held out.

use ferulic_answers::{Calibration, Promises, Referee, Skill, codes};
use ferulic_classifier::{Classifier, Member};
use ferulic_spectra::Dataset;
use ferulic_statistics::{fit_temperature_by_group, tune_threshold};
use ferulic_uncertainty::probabilities;
use ndarray::{Array2, Axis};

use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::provenance::Provenance;

/// Which members did not see which rows.
#[derive(Clone, Debug)]
pub enum HeldOutRows<'a> {
    /// No member saw these.
    FromAll(&'a [usize]),
    /// For each member, the fold that it alone did not see.
    ByFold(Vec<&'a [usize]>),
}

/// Labelled rows that did not shape the networks that score them.
#[derive(Clone, Debug)]
pub struct HeldOut<'a> {
    /// The spectra.
    pub dataset: &'a Dataset,
    /// The class of each of the data set's rows.
    pub labels: &'a [usize],
    /// The code of each one's group.
    pub groups: &'a [usize],
    /// Those that are held out.
    pub rows: HeldOutRows<'a>,
}

impl HeldOut<'_> {
    /// Every row, fold after fold.
    pub fn all_rows(&self) -> Vec<usize> {
        match &self.rows {
            HeldOutRows::FromAll(rows) => rows.to_vec(),
            HeldOutRows::ByFold(folds) => folds.concat(),
        }
    }

    /// The rows that each of so many members did not see.
    pub fn by_member(&self, members: usize) -> Vec<&[usize]> {
        match &self.rows {
            HeldOutRows::FromAll(rows) => vec![rows; members],
            HeldOutRows::ByFold(folds) => folds.clone(),
        }
    }

    /// Refuses error bounds that these rows could not support, whatever the model.
    pub fn check(&self, classes: &[String], promises: &Promises) -> Result<()> {
        if promises.bounds.is_some() {
            let guesses = Array2::from_elem(
                (self.all_rows().len(), classes.len()),
                1.0 / classes.len() as f64,
            );
            Referee::new(Some(&self.calibration(classes, guesses, 0)?), promises, 0.0)?;
        }
        Ok(())
    }

    fn pick(&self, codes: &[usize]) -> Vec<usize> {
        self.all_rows().into_iter().map(|row| codes[row]).collect()
    }

    fn folds(&self) -> Option<Vec<usize>> {
        let HeldOutRows::ByFold(folds) = &self.rows else {
            return None;
        };
        Some(
            folds
                .iter()
                .enumerate()
                .flat_map(|(fold, rows)| vec![fold; rows.len()])
                .collect(),
        )
    }

    /// For each row, the mean of `output(member, logits)` over the members that did not see it.
    fn score(
        &self,
        classifier: &Classifier,
        output: impl Fn(&Member, Array2<f64>) -> Array2<f64>,
    ) -> Result<Array2<f64>> {
        let members = classifier.members();
        let of = |member: &Member, rows| -> Result<_> {
            Ok(output(
                member,
                member.logits_of(self.dataset.features(), rows)?,
            ))
        };
        match &self.rows {
            HeldOutRows::FromAll(rows) => {
                let mut sum = Array2::zeros((rows.len(), classifier.classes().len()));
                for member in members {
                    sum += &of(member, rows)?;
                }
                Ok(sum / members.len() as f64)
            }
            HeldOutRows::ByFold(folds) => {
                let mut all = Array2::zeros((0, classifier.classes().len()));
                for (member, rows) in members.iter().zip(folds) {
                    all.append(Axis(0), of(member, rows)?.view())
                        .expect("all members have the same classes");
                }
                Ok(all)
            }
        }
    }

    fn calibration(
        &self,
        classes: &[String],
        probabilities: Array2<f64>,
        seed: u64,
    ) -> Result<Calibration> {
        let samples = codes(
            self.all_rows()
                .into_iter()
                .map(|row| &self.dataset.samples()[row]),
        );
        let calibration = Calibration::new(
            classes.to_vec(),
            probabilities,
            self.pick(self.labels),
            seed,
        )?
        .with_groups(samples, codes(self.pick(self.groups)))?;
        Ok(match self.folds() {
            Some(folds) => calibration.with_folds(folds)?,
            None => calibration,
        })
    }
}

impl Pipeline {
    /// Fits one temperature for all members.
    pub fn with_temperature_from(self, held_out: &HeldOut) -> Result<Self> {
        let logits = held_out.score(&self.classifier, |_, logits| logits)?;
        let [labels, groups] = [held_out.labels, held_out.groups].map(|codes| held_out.pick(codes));
        let temperature = fit_temperature_by_group(logits.view(), &labels, &groups)?;
        let classifier = self.classifier.with_temperature(temperature)?;
        self.with_classifier(classifier)
    }

    /// With two classes, predicts by the threshold that has the best balanced accuracy.
    pub fn with_threshold_from(self, held_out: &HeldOut) -> Result<Self> {
        let p = held_out.score(&self.classifier, |member, logits| {
            probabilities(logits.view(), member.temperature())
        })?;
        let threshold = tune_threshold(&p.column(1).to_vec(), &held_out.pick(held_out.labels));
        let (classes, members) = (
            self.classifier.classes().to_vec(),
            self.classifier.members().to_vec(),
        );
        self.with_classifier(Classifier::new(classes, members, Some(threshold))?)
    }

    /// Calibrates its sets and error bounds. `seed` is that of randomised scores.
    pub fn with_promises_from(
        self,
        held_out: &HeldOut,
        promises: &Promises,
        seed: u64,
    ) -> Result<Self> {
        let (calibration, temperatures) = self.calibration_from(held_out, seed)?;
        let mut model = self.with_calibration(calibration, promises.clone(), temperatures)?;
        model.seen.calibrate(held_out.dataset, &held_out.all_rows());
        model
            .provenance
            .warnings
            .retain(|warning| warning != Provenance::NO_SETS);
        Ok(model)
    }

    /// Measures whether it beats chance, unless the rows are all of one class.
    pub fn with_skill_from(mut self, held_out: &HeldOut) -> Result<Self> {
        let skill = Skill::of(&self.calibration_from(held_out, 0)?.0);
        self.targets[0].skill = skill.or(self.targets[0].skill);
        Ok(self)
    }

    /// The held-out probabilities, and the members' temperatures in them.
    fn calibration_from(&self, held_out: &HeldOut, seed: u64) -> Result<(Calibration, Vec<f64>)> {
        let (classes, folds) = (self.classifier.classes(), held_out.folds());
        // The fitted temperature has seen every fold.
        let temperature = |member: &Member| {
            if folds.is_some() {
                1.0
            } else {
                member.temperature()
            }
        };
        let mut p = held_out.score(&self.classifier, |member, logits| {
            probabilities(logits.view(), temperature(member))
        })?;

        // A class that a model never saw stands for those that the data lack, which no set can hold.
        let histories = &self.provenance.members;
        for (row, label) in held_out.pick(held_out.labels).into_iter().enumerate() {
            let scorers = folds
                .as_ref()
                .map_or(&histories[..], |folds| &histories[folds[row]..=folds[row]]);
            if !scorers.is_empty()
                && scorers
                    .iter()
                    .all(|member| member.missing_classes.contains(&classes[label]))
            {
                let mut p = p.row_mut(row);
                p += f64::EPSILON;
                p[label] = 0.0;
                p /= p.sum();
            }
        }
        let temperatures = self.classifier.members().iter().map(temperature).collect();
        Ok((held_out.calibration(classes, p, seed)?, temperatures))
    }
}
