//! The one way to fit a temperature, a threshold and sets: on labelled rows that were held out.

use ferulic_answers::{Calibration, Jury, Promises, Skill, codes};
use ferulic_classifier::{Classifier, Member};
use ferulic_labels::LabelRules;
use ferulic_spectra::Dataset;
use ferulic_statistics::{Groups, fit_temperature_by_group, tune_threshold};
use ndarray::{Array2, Axis};

use crate::error::Result;
use crate::inputs::{Inputs, Output};
use crate::pipeline::{Pipeline, layout};
use crate::provenance::{MemberHistory, Provenance};
use crate::target::{Target, promises_for_each};

/// A panel's target that has fewer labelled groups keeps the temperature that it had.
const FEWEST_GROUPS_IN_A_PANEL: usize = 10;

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
    /// For each target, the class of each of the data set's rows that has one.
    pub labels: &'a [Vec<Option<usize>>],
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

    /// Refuses promises that these rows could not support, whatever the model. `classes` are each target's.
    pub fn check(
        &self,
        classes: &[Vec<String>],
        rules: &LabelRules,
        promises: &Promises,
    ) -> Result<()> {
        let each = promises_for_each(promises, &Vec::from_iter(classes.iter().map(Vec::as_slice)))?;
        if promises.bounds.is_none() && !promises.joint {
            return Ok(());
        }
        let guess = |(target, classes): (usize, &Vec<String>)| {
            let shape = (self.labelled(target).len(), classes.len());
            self.calibration(
                target,
                classes,
                Array2::from_elem(shape, 1.0 / shape.1 as f64),
                0,
            )
        };
        let guesses = classes
            .iter()
            .enumerate()
            .map(guess)
            .collect::<Result<Vec<_>>>()?;
        Jury::new(
            &Vec::from_iter(guesses.iter().map(Some).zip(&each)),
            layout(rules),
            0.0,
        )?;
        Ok(())
    }

    /// The rows that have a label for `target`, fold after fold.
    fn labelled(&self, target: usize) -> Vec<usize> {
        let mut rows = self.all_rows();
        rows.retain(|&row| self.labels[target][row].is_some());
        rows
    }

    /// Their classes and their groups.
    fn labels_and_groups(&self, target: usize) -> (Vec<usize>, Vec<usize>) {
        let both = |row: usize| Some((self.labels[target][row]?, self.groups[row]));
        self.all_rows().into_iter().filter_map(both).unzip()
    }

    /// Their folds, and the number of folds.
    fn folds(&self, target: usize) -> Option<(Vec<usize>, usize)> {
        let HeldOutRows::ByFold(folds) = &self.rows else {
            return None;
        };
        let of_fold = |(fold, rows): (usize, &&[usize])| {
            vec![
                fold;
                rows.iter()
                    .filter(|&&row| self.labels[target][row].is_some())
                    .count()
            ]
        };
        Some((
            folds.iter().enumerate().flat_map(of_fold).collect(),
            folds.len(),
        ))
    }

    fn calibration(
        &self,
        target: usize,
        classes: &[String],
        probabilities: Array2<f64>,
        seed: u64,
    ) -> Result<Calibration> {
        // All targets share these codes. They count among the held-out rows, since a row's own number
        // could point into a sheet.
        let all = self.all_rows();
        let labelled = |codes: Vec<usize>| {
            let coded = codes.into_iter().zip(&all);
            Vec::from_iter(coded.filter_map(|(code, &row)| self.labels[target][row].map(|_| code)))
        };
        let samples = labelled(codes(all.iter().map(|&row| &self.dataset.samples()[row])));
        let groups = labelled(codes(all.iter().map(|&row| self.groups[row])));
        let labels = self.labels_and_groups(target).0;
        let mut calibration = Calibration::new(classes.to_vec(), probabilities, labels, seed)?
            .with_groups(samples, groups)?;
        if self.labels.len() > 1 {
            calibration = calibration.with_spectra(labelled((0..all.len()).collect()))?;
        }
        Ok(match self.folds(target) {
            Some((folds, count)) => calibration.with_folds(folds, count)?,
            None => calibration,
        })
    }
}

/// What a model's members said of held-out rows. It holds for the model at any temperature.
#[derive(Clone, Debug)]
pub struct HeldOutScores<'a> {
    held_out: HeldOut<'a>,
    /// For each target and member, on the labelled rows that the member did not see.
    outputs: Vec<Vec<Output>>,
}

impl HeldOutScores<'_> {
    /// For each labelled row, the mean of `value(member, output)` over the members that did not see it.
    fn mean(
        &self,
        target: usize,
        classifier: &Classifier,
        value: impl Fn(&Member, &Output) -> Array2<f64>,
    ) -> Array2<f64> {
        let members = classifier.members().iter().zip(&self.outputs[target]);
        let values: Vec<_> = members
            .map(|(member, output)| value(member, output))
            .collect();
        match self.held_out.rows {
            HeldOutRows::FromAll(_) => {
                values[1..]
                    .iter()
                    .fold(values[0].clone(), |sum, own| sum + own)
                    / values.len() as f64
            }
            HeldOutRows::ByFold(_) => {
                let mut all = Array2::zeros((0, classifier.classes().len()));
                for own in &values {
                    all.append(Axis(0), own.view())
                        .expect("all members have the same classes");
                }
                all
            }
        }
    }
}

impl Pipeline {
    /// Runs each member once on the rows that it did not see.
    pub fn score_held_out<'a>(&self, held_out: &HeldOut<'a>) -> Result<HeldOutScores<'a>> {
        let (inputs, members) = (
            Inputs::of(held_out.dataset),
            self.classifier().members().len(),
        );
        let parts: Vec<(&[usize], _)> = match &held_out.rows {
            HeldOutRows::FromAll(rows) => vec![(rows, 0..members)],
            HeldOutRows::ByFold(folds) => (folds.iter().zip(0..))
                .map(|(&rows, at)| (rows, at..at + 1))
                .collect(),
        };
        let mut outputs = vec![Vec::new(); self.targets.len()];
        for (rows, members) in parts {
            let each = self.outputs(&inputs, rows, members)?;
            for ((all, own), labels) in outputs.iter_mut().zip(each).zip(held_out.labels) {
                let labelled =
                    Vec::from_iter((0..rows.len()).filter(|&at| labels[rows[at]].is_some()));
                all.extend(own.iter().map(|output| output.select(&labelled)));
            }
        }
        Ok(HeldOutScores {
            held_out: held_out.clone(),
            outputs,
        })
    }

    /// Fits, for each target, one temperature for all members.
    pub fn with_temperature_from(mut self, scores: &HeldOutScores) -> Result<Self> {
        for (place, target) in self.targets.iter_mut().enumerate() {
            let (labels, groups) = scores.held_out.labels_and_groups(place);
            if target.name.is_some()
                && Groups::new(groups.iter().copied()).count() < FEWEST_GROUPS_IN_A_PANEL
            {
                continue;
            }
            let logits = scores.mean(place, &target.classifier, |_, output| {
                output.logits().into_owned()
            });
            let temperature = fit_temperature_by_group(logits.view(), &labels, &groups)?;
            target.set_classifier(target.classifier.with_temperature(temperature)?)?;
        }
        Ok(self)
    }

    /// Has each target of two classes predict by the threshold that has the best balanced accuracy.
    pub fn with_threshold_from(mut self, scores: &HeldOutScores) -> Result<Self> {
        for (place, target) in self.targets.iter_mut().enumerate() {
            let (labels, classifier) = (
                scores.held_out.labels_and_groups(place).0,
                &target.classifier,
            );
            if classifier.classes().len() != 2 || labels.is_empty() {
                continue;
            }
            let p = scores.mean(place, classifier, |member, output| {
                output.probabilities(member.temperature())
            });
            let threshold = tune_threshold(&p.column(1).to_vec(), &labels);
            let (classes, members) = (classifier.classes().to_vec(), classifier.members().to_vec());
            target.set_classifier(Classifier::new(classes, members, Some(threshold))?)?;
        }
        Ok(self)
    }

    /// Calibrates its sets and error bounds. `seed` is that of randomised scores.
    pub fn with_promises_from(
        mut self,
        scores: &HeldOutScores,
        promises: &Promises,
        seed: u64,
    ) -> Result<Self> {
        let each = promises_for_each(
            promises,
            &Vec::from_iter(self.targets.iter().map(Target::classes)),
        )?;
        for (place, promises) in each.into_iter().enumerate() {
            let (calibration, temperatures) = self.calibration_from(scores, place, seed)?;
            self.targets[place].calibrate(calibration, promises, temperatures)?;
        }
        self.own_jury()?;
        self.seen
            .calibrate(scores.held_out.dataset, &scores.held_out.all_rows());
        self.provenance
            .warnings
            .retain(|warning| warning != Provenance::NO_SETS);
        Ok(self)
    }

    /// Measures whether each target beats chance, unless its rows are all of one class. One that
    /// was measured before is measured again only on at least `fewest_groups`.
    pub fn with_skill_from(mut self, scores: &HeldOutScores, fewest_groups: usize) -> Result<Self> {
        for place in 0..self.targets.len() {
            let known = self.targets[place].skill;
            let skill = Skill::of(&self.calibration_from(scores, place, 0)?.0);
            let is_telling =
                |skill: &Skill| skill.groups >= if known.is_some() { fewest_groups } else { 1 };
            self.targets[place].skill = skill.filter(is_telling).or(known);
        }
        Ok(self)
    }

    /// One target's held-out probabilities, and the members' temperatures in them.
    fn calibration_from(
        &self,
        scores: &HeldOutScores,
        place: usize,
        seed: u64,
    ) -> Result<(Calibration, Vec<f64>)> {
        let (held_out, target) = (&scores.held_out, &self.targets[place]);
        let (classes, folds) = (target.classes(), held_out.folds(place));
        // The fitted temperature has seen every fold.
        let temperature = |member: &Member| {
            if folds.is_some() {
                1.0
            } else {
                member.temperature()
            }
        };
        let mut p = scores.mean(place, &target.classifier, |member, output| {
            output.probabilities(temperature(member))
        });
        // A class that a model never saw stands for those that the data lack, which no set can hold.
        let histories = &self.provenance.members;
        let name = |class: &String| MemberHistory::name_of_class(target.name.as_deref(), class);
        let names: Vec<String> = classes.iter().map(name).collect();
        for (row, label) in held_out.labels_and_groups(place).0.into_iter().enumerate() {
            let scorers = (folds.as_ref()).map_or(&histories[..], |(folds, _)| {
                &histories[folds[row]..=folds[row]]
            });
            if !scorers.is_empty()
                && scorers
                    .iter()
                    .all(|member| member.missing_classes.contains(&names[label]))
            {
                let mut p = p.row_mut(row);
                p += f64::EPSILON;
                p[label] = 0.0;
                p /= p.sum();
            }
        }
        let temperatures = target
            .classifier
            .members()
            .iter()
            .map(temperature)
            .collect();
        Ok((held_out.calibration(place, classes, p, seed)?, temperatures))
    }
}
