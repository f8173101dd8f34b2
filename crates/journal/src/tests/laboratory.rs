//! A simulated laboratory, which scores as a session does and keeps a journal.

use std::fmt::Write;
use std::path::PathBuf;

use ferulic_answers::{
    Answer, Calibration, DecisionSettings, Estimate, Evidence, Jury, Layout, Promises, Subject,
};
use ferulic_labels::LabelRules;
use ferulic_statistics::{argmax, softmax};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

use ferulic_journal::{
    ConfirmOptions, Confirmation, Journal, Model, Monitoring, Receipt, Result, Run, RunOptions,
    Scoring, Target,
};

pub const DRUG: &[&str] = &["R", "S"];

/// A subject with, for each target, a model's probabilities and the true class.
#[derive(Clone, Debug)]
pub struct Isolate {
    pub subject: Subject,
    pub probabilities: Vec<Vec<f64>>,
    pub labels: Vec<usize>,
}

/// Where isolates come from.
pub struct Site {
    random: ChaCha8Rng,
    /// The number of classes of each target.
    classes: Vec<usize>,
    pub count: usize,
    /// How much the model understates the first class, in log odds.
    pub drift: f64,
}

impl Site {
    pub fn new(classes: &[usize], seed: u64) -> Self {
        Self {
            random: ChaCha8Rng::seed_from_u64(seed),
            classes: classes.into(),
            count: 0,
            drift: 0.0,
        }
    }

    pub fn isolates(&mut self, count: usize) -> Vec<Isolate> {
        (0..count).map(|_| self.isolate()).collect()
    }

    fn isolate(&mut self) -> Isolate {
        self.count += 1;
        let target = |&classes: &usize| {
            let mut logits =
                Vec::from_iter((0..classes).map(|_| 8.0 * self.random.random::<f64>()));
            let (mut truth, mut left) = (logits.clone(), self.random.random::<f64>());
            softmax(&mut truth);
            let label = truth.iter().position(|p| {
                left -= p;
                left < 0.0
            });
            logits[0] -= self.drift;
            softmax(&mut logits);
            (logits, label.unwrap_or(0))
        };
        let (probabilities, labels) = self.classes.iter().map(target).unzip();
        Isolate {
            subject: Subject::new(format!("iso{}", self.count)),
            probabilities,
            labels,
        }
    }
}

pub struct Laboratory {
    pub folder: TempDir,
    pub journal: PathBuf,
    pub model: Model,
    pub scoring: Scoring,
    pub jury: Jury,
    pub options: RunOptions,
}

pub fn bounded(very_major: f64, major: f64) -> Promises {
    let mut bounds = DecisionSettings::default();
    (bounds.very_major, bounds.major) = (very_major, major);
    Promises {
        bounds: Some(bounds),
        ..Promises::default()
    }
}

fn matrix(isolates: &[&Isolate], target: usize, classes: usize) -> Array2<f64> {
    Array2::from_shape_fn((isolates.len(), classes), |(row, class)| {
        isolates[row].probabilities[target][class]
    })
}

impl Laboratory {
    /// With a model for oxacillin that is calibrated on so many isolates of the site that it returns.
    pub fn single(calibration: usize, promises: &Promises, seed: u64) -> (Self, Site) {
        let mut site = Site::new(&[2], seed);
        let held_out = site.isolates(calibration);
        site.count = 0;
        (
            Self::new(&[("oxacillin", DRUG)], Layout::Single, &held_out, promises),
            site,
        )
    }

    pub fn new(
        targets: &[(&str, &[&str])],
        layout: Layout,
        held_out: &[Isolate],
        promises: &Promises,
    ) -> Self {
        let mut rules = LabelRules::default();
        match layout {
            Layout::Single => rules.label = Some(targets[0].0.into()),
            _ => rules.targets = targets.iter().map(|it| it.0.into()).collect(),
        }
        rules.by_species = (layout == Layout::BySpecies).then(|| targets[0].0.into());
        let targets = Vec::from_iter(targets.iter().map(|(name, classes)| Target {
            name: rules.is_panel().then(|| name.to_string()),
            classes: classes.iter().map(ToString::to_string).collect(),
            taxonomy: None,
        }));
        let calibrations = Vec::from_iter(targets.iter().enumerate().map(|(place, target)| {
            let probabilities = matrix(&Vec::from_iter(held_out), place, target.classes.len());
            let labels = held_out.iter().map(|it| it.labels[place]).collect();
            Calibration::new(target.classes.clone(), probabilities, labels, 0).unwrap()
        }));
        let promises = Vec::from_iter(targets.iter().map(|target| Promises {
            bounds: promises.bounds.clone().filter(|_| target.classes == DRUG),
            ..promises.clone()
        }));
        let jury = Jury::new(
            &Vec::from_iter(calibrations.iter().map(Some).zip(&promises)),
            layout,
            0.05,
        );
        let folder = tempfile::tempdir().unwrap();
        Self {
            journal: folder.path().join("journal.db"),
            model: Model {
                fingerprint: format!("{:016x}", digest(&held_out[0])),
                name: Some("m.ferulic".into()),
                is_given: false,
                rules,
                targets,
            },
            scoring: Scoring {
                promises,
                method: "softmax",
                novelty_level: 0.05,
                seed: 0,
                options: Default::default(),
            },
            jury: jury.unwrap(),
            options: RunOptions::default(),
            folder,
        }
    }

    pub fn begin(&self) -> Result<(Run, Jury)> {
        Run::begin(
            &self.journal,
            self.model.clone(),
            self.scoring.clone(),
            &self.jury,
            &self.options,
        )
    }

    /// Each isolate's answers by `jury`, which are not recorded.
    pub fn answer(&self, jury: &Jury, isolates: &[Isolate]) -> Vec<Vec<Answer>> {
        let usable = Vec::from_iter(isolates.iter().filter(|it| it.subject.status.is_ok()));
        let targets = self.model.targets.iter().enumerate();
        let matrices =
            Vec::from_iter(targets.map(|(place, it)| matrix(&usable, place, it.classes.len())));
        let predictions = Vec::from_iter(
            matrices
                .iter()
                .map(|p| Vec::from_iter(p.outer_iter().map(argmax))),
        );
        let evidence = matrices
            .iter()
            .zip(&predictions)
            .map(|(p, own)| Evidence::new(p.view(), own));
        let mut rulings = Vec::from_iter(
            jury.rule(&Vec::from_iter(evidence), &[])
                .into_iter()
                .map(Vec::into_iter),
        );
        let mut answer = |isolate: &Isolate, target: usize| {
            let mut answer = Answer::unscored(isolate.subject.clone(), target);
            if isolate.subject.status.is_ok() {
                let (ruling, p) = (
                    rulings[target].next().unwrap(),
                    &isolate.probabilities[target],
                );
                let prediction = argmax(ndarray::aview1(p));
                (answer.subject.digest, answer.referral) = (Some(digest(isolate)), ruling.referral);
                answer.estimate = Some(Estimate {
                    prediction,
                    probabilities: p.clone(),
                    uncertainty: 1.0 - p[prediction],
                    set: ruling.set,
                    call: ruling.call,
                    trace: ruling.trace,
                    ..Estimate::default()
                });
            }
            answer
        };
        let answers = |it: &Isolate| {
            (0..it.labels.len())
                .map(|target| answer(it, target))
                .collect()
        };
        isolates.iter().map(answers).collect()
    }

    pub fn try_predict(&self, isolates: &[Isolate]) -> Result<(Vec<Vec<Answer>>, Receipt)> {
        let (run, jury) = self.begin()?;
        let mut answers = self.answer(&jury, isolates);
        let receipt = run.record(answers.iter_mut().map(Vec::as_mut_slice))?;
        Ok((answers, receipt))
    }

    #[track_caller]
    pub fn predict(&self, isolates: &[Isolate]) -> (Vec<Vec<Answer>>, Receipt) {
        self.try_predict(isolates).unwrap()
    }

    /// Ids, and a column for each target.
    pub fn sheet<'a>(&self, isolates: impl IntoIterator<Item = &'a Isolate>) -> String {
        let rules = &self.model.rules;
        let mut text = format!(
            "id,{}\n",
            rules.label.clone().unwrap_or(rules.targets.join(","))
        );
        for Isolate {
            subject, labels, ..
        } in isolates
        {
            let cells = (self.model.targets.iter().zip(labels))
                .map(|(target, &label)| &target.classes[label][..]);
            writeln!(text, "{},{}", subject.id, Vec::from_iter(cells).join(",")).unwrap();
        }
        text
    }

    pub fn enter(
        &self,
        sheet: impl AsRef<[u8]>,
        choose: impl FnOnce(&mut ConfirmOptions),
    ) -> Result<Confirmation> {
        let (mut options, path) = (
            ConfirmOptions::default(),
            self.folder.path().join("results.csv"),
        );
        std::fs::write(&path, sheet).unwrap();
        options.labels.sheet = Some(path);
        choose(&mut options);
        Journal::open(&self.journal)?.confirm(&options)
    }

    #[track_caller]
    pub fn confirm<'a>(&self, isolates: impl IntoIterator<Item = &'a Isolate>) -> Confirmation {
        self.enter(self.sheet(isolates), |_| ()).unwrap()
    }

    #[track_caller]
    pub fn monitor(&self) -> Monitoring {
        Journal::open(&self.journal)
            .unwrap()
            .monitor(&Default::default())
            .unwrap()
    }

    /// Scores in batches, and confirms each answer once so many later ones have been issued.
    pub fn work_through(&self, isolates: &[Isolate], batch: usize, delay: usize) -> Monitoring {
        let (mut issued, mut confirmed) = (0, 0);
        for plate in isolates.chunks(batch) {
            self.predict(plate);
            issued += plate.len();
            let due = if issued == isolates.len() {
                issued
            } else {
                issued.saturating_sub(delay)
            };
            if due > confirmed {
                self.confirm(&isolates[confirmed..due]);
                confirmed = due;
            }
        }
        self.monitor()
    }
}

fn digest(isolate: &Isolate) -> u64 {
    let digits = isolate
        .probabilities
        .iter()
        .flatten()
        .map(|p| (p * 1e13) as u64);
    digits.fold(0, |hash: u64, digits| {
        (hash ^ digits).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    })
}
