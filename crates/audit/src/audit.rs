//! The whole audit of one data set.

use std::collections::{BTreeMap, HashSet};

use ferulic_answers::{ConformalSettings, DecisionSettings};
use ferulic_labels::{Grouping, LabelRules, Omitted};
use ferulic_quality::faults_among;
use ferulic_spectra::{Dataset, Target};
use ferulic_statistics::Groups;
use ferulic_tables::{counted, name_some};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::batches::{Batches, Survey};
use crate::copies;
use crate::finding::{self, Finding, Remark, Row};
use crate::probe::{Probe, Score};
use crate::replicates::Replicates;
use crate::shapes::usual_distances;
use crate::sizes::{ClassSize, Sizes};
use crate::wrong_labels::doubts;

/// Of more classes, only the largest have their labels checked. A fit's time grows with their cube.
const MOST_CLASSES: usize = 2000;
/// Square roots suit tables of peak areas, and fourth roots sparse spectra of many species.
const ROOTS: [u32; 2] = [1, 2];

/// What to examine besides the spectra and their labels.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AuditOptions {
    /// The data set's columns of batches, such as plates or sites.
    pub by: Vec<String>,
    /// The coverage that a model is to promise.
    pub sets: ConformalSettings,
    /// Its error bounds. A panel's drugs have the usual ones without these.
    pub bounds: Option<DecisionSettings>,
    /// Whether they are to have none.
    pub no_bounds: bool,
    /// The seed of the folds and shuffles.
    pub seed: u64,
}

/// Why there can be no audit.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data set has no rows, or probabilities in place of features.
    #[error("there are no spectra to audit")]
    NoSpectra,
    /// The promises are out of range, or do not suit the classes.
    #[error(transparent)]
    Promises(#[from] ferulic_answers::Error),
    /// A column of batches is not in the data set.
    #[error(transparent)]
    Data(#[from] ferulic_spectra::Error),
}

/// How well one target's labels can be told from the spectra, on random folds that keep groups whole.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TargetScore {
    /// Its name, in a panel.
    pub target: Option<String>,
    /// `None` unless two of its classes have two groups each.
    pub random_folds: Option<Score>,
}

/// What is wrong with a data set. Nothing in it is changed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// One for each spectrum, in the order of the input.
    pub rows: Vec<Row>,
    /// How many rows have each finding that occurs.
    pub findings: BTreeMap<Finding, usize>,
    /// The spectra that are readable and have a label.
    pub examined: usize,
    /// The groups that training would keep whole.
    pub groups: usize,
    /// One for each target.
    pub targets: Vec<TargetScore>,
    /// Each target's classes.
    pub classes: Vec<ClassSize>,
    /// One for each column that was asked for.
    pub batches: Vec<Batches>,
    /// What it comes to, in sentences.
    pub conclusions: Vec<String>,
    /// What should be mended, or known, before training.
    pub warnings: Vec<String>,
}

impl Audit {
    /// Examines `dataset`, whose labels were read by `rules`, and lists the `omitted` spectra among its own.
    ///
    /// Its time is in proportion to the rows, and the number of threads changes no result.
    pub fn new(
        dataset: &Dataset,
        rules: &LabelRules,
        omitted: &[Omitted],
        options: &AuditOptions,
    ) -> Result<Self, Error> {
        if dataset.features().is_empty() {
            return Err(Error::NoSpectra);
        }
        options
            .bounds
            .iter()
            .try_for_each(DecisionSettings::validate)?;
        let grouping = Grouping::of(dataset);
        let groups = grouping.codes();
        let sizes = Sizes::new(dataset, rules, groups, options)?;
        let mut seen = HashSet::new();
        let columns = options.by.iter().filter(|name| seen.insert(*name));
        let mut surveys: Vec<Survey> = columns
            .map(|name| Survey::new(dataset, groups, name))
            .collect::<Result<_, _>>()?;

        let usual = &usual_distances(dataset, groups);
        let firsts = &copies::firsts(dataset, usual);
        let replicates = Replicates {
            dataset,
            firsts,
            usual,
        };
        let undeclared = replicates.undeclared(&grouping);
        let mut remarks = copies::remarks(dataset, firsts);
        remarks.extend(replicates.disagreeing());
        remarks.extend(undeclared.remarks);

        let mut labels = LabelChecks::default();
        for (target, stream) in dataset.targets().iter().zip(1..) {
            labels.add(
                dataset,
                groups,
                target,
                &mut surveys,
                generator(options.seed, stream),
            );
        }
        let faults = faults_among(dataset);
        // A poor spectrum looks like anything, so it is no evidence against its label.
        for remark in labels
            .remarks
            .iter_mut()
            .filter(|remark| faults[remark.row].is_some())
        {
            (remark.finding, remark.strength) = (Finding::PoorQuality, -1.0);
        }
        remarks.append(&mut labels.remarks);
        remarks.extend(faults.into_iter().enumerate().filter_map(|(row, fault)| {
            Some(Remark {
                row,
                finding: Finding::PoorQuality,
                strength: 0.0,
                detail: fault?,
            })
        }));

        let rows = finding::rows(dataset, omitted, remarks, &undeclared.replicate_of);
        let mut findings = BTreeMap::new();
        rows.iter()
            .filter_map(|row| row.finding)
            .for_each(|finding| *findings.entry(finding).or_default() += 1);
        let batches = Vec::from_iter(
            surveys
                .into_iter()
                .map(|survey| survey.finish(&mut generator(options.seed, 0))),
        );

        let mut conclusions = vec![tally(&findings, rows.len())];
        conclusions.extend(batches.iter().flat_map(Batches::conclusions));
        conclusions.extend(sizes.note);
        let mut warnings = Vec::from_iter(batches.iter().flat_map(Batches::warnings));
        warnings.extend(undeclared.warning);
        warnings.extend(labels.warnings(&sizes.classes));
        warnings.extend(sizes.shortages);
        Ok(Self {
            rows,
            findings,
            examined: dataset.len(),
            groups: Groups::new(groups.iter().copied()).count(),
            targets: labels.scores,
            classes: sizes.classes,
            batches,
            conclusions,
            warnings,
        })
    }

    /// The rows that have a finding, by rank.
    pub fn ranked(&self) -> Vec<&Row> {
        let mut rows = Vec::from_iter(self.rows.iter().filter(|row| row.rank.is_some()));
        rows.sort_by_key(|row| row.rank);
        rows
    }
}

/// What cross-validation says of each target's labels.
#[derive(Default)]
struct LabelChecks {
    /// Those that suited the first target serve a panel's others.
    roots: Option<u32>,
    scores: Vec<TargetScore>,
    remarks: Vec<Remark>,
    unrecognised: Vec<String>,
}

impl LabelChecks {
    fn add(
        &mut self,
        dataset: &Dataset,
        groups: &[usize],
        target: &Target,
        surveys: &mut [Survey],
        mut random: ChaCha8Rng,
    ) {
        let (name, limits) = (
            name_in_panel(dataset, target),
            [MOST_CLASSES, dataset.targets().len()],
        );
        let learned =
            Probe::new(dataset.features(), target, groups, limits, &mut random).map(|probe| {
                let folds = probe.random_folds(&mut random);
                let fitted = probe.fit(
                    &folds,
                    self.roots.as_ref().map_or(&ROOTS[..], std::slice::from_ref),
                );
                self.roots = Some(fitted.roots);
                (probe, folds, fitted)
            });
        let mut random_folds = None;
        if let Some((probe, folds, fitted)) = &learned {
            random_folds = probe.outcomes([&fitted.scores], &fitted.noise)[0].score();
            if random_folds
                .as_ref()
                .is_some_and(|score| score.beats_chance)
            {
                let doubts = doubts(probe, folds, fitted, name);
                self.remarks.extend(doubts.remarks);
                let of = name.map_or(String::new(), |name| format!(" of {name}"));
                self.unrecognised
                    .extend(doubts.unrecognised.into_iter().map(|class| class + &of));
            }
        }
        // Each column's figures are the same whatever others are asked for.
        surveys
            .iter_mut()
            .for_each(|survey| survey.add(target, learned.as_ref(), &mut random.clone()));
        self.scores.push(TargetScore {
            target: name.map(String::from),
            random_folds,
        });
    }

    /// On the labels that could not be checked.
    fn warnings(&self, classes: &[ClassSize]) -> Vec<String> {
        let labels_where = |holds: fn(Option<&Score>) -> bool| {
            let targets = Vec::from_iter(
                self.scores
                    .iter()
                    .filter(|it| holds(it.random_folds.as_ref())),
            );
            Some(match targets.first()?.target {
                None => "the labels".to_owned(),
                Some(_) => format!(
                    "the labels of {}",
                    name_some(targets.iter().flat_map(|it| &it.target))
                ),
            })
        };
        let unlearned = labels_where(|score| score.is_none()).map(|labels| {
            format!("{labels} were not checked, which takes two classes with two groups each")
        });
        let guessed = labels_where(|score| score.is_some_and(|score| !score.beats_chance)).map(|labels| {
            format!(
                "a linear model tells {labels} no better than chance, so it cannot say which are wrong; check their \
                 join to the spectra"
            )
        });
        let lone = classes
            .iter()
            .filter(|class| class.groups == 1 && class.species.is_none());
        let lone = Vec::from_iter(lone.map(ClassSize::name));
        let lone = (!lone.is_empty()).then(|| {
            format!(
                "{} a single group, and so can be neither checked nor tested: {}",
                counted(lone.len(), "class has", "classes have"),
                name_some(&lone)
            )
        });
        let unrecognised = (!self.unrecognised.is_empty()).then(|| {
            format!(
                "half or more of the groups of these classes are unlike the rest, so that no single label can be \
                 blamed: {}",
                name_some(&self.unrecognised)
            )
        });
        [unlearned, guessed, lone, unrecognised]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// A lone target needs no name.
pub(crate) fn name_in_panel<'a>(dataset: &Dataset, target: &'a Target) -> Option<&'a str> {
    target.name().filter(|_| dataset.targets().len() > 1)
}

fn generator(seed: u64, stream: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(stream);
    random
}

fn tally(findings: &BTreeMap<Finding, usize>, spectra: usize) -> String {
    let spectra = counted(spectra, "spectrum", "spectra");
    let each = findings
        .iter()
        .map(|(finding, count)| format!("{} ({count})", finding.name()));
    match findings.values().sum::<usize>() {
        0 => format!("there is no finding for any of {spectra}"),
        count => format!(
            "there is a finding for {count} of {spectra}: {}",
            Vec::from_iter(each).join(", ")
        ),
    }
}
