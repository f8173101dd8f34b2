//! From batches of spectra to answers: species, quality, pooling, novelty, referral and drift.

mod block;
mod drift;
mod screening;

use ferulic_answers::{
    Answer, BatchSummary, DriftVerdict, GivenSpecies, Jury, Promises, Referral, Samples, Status,
    Subject, Warning, codes,
};
use ferulic_labels::LabelRules;
use ferulic_quality::{Checker, Plates};
use ferulic_tables::same_name;
use ferulic_uncertainty::Method;
use ndarray::Axis;

pub use self::block::Block;
use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::options::ScoringOptions;
use crate::pipeline::Pipeline;
use crate::scorer::Scorer;

/// The members' probabilities that are held at once: 32 MB.
const VALUES_IN_A_BLOCK: usize = 1 << 22;

/// More gain nothing, and their answers take memory.
const MOST_IN_A_BLOCK: usize = 1 << 15;

/// A model with its options, which turns a batch of spectra into answers.
///
/// [`add`](Self::add) the batch in as many pieces as it comes in, then [`finish`](Self::finish).
/// Memory does not grow with the batch, unless replicates are pooled or compared.
pub struct Session {
    model: Pipeline,
    /// For each target.
    promises: Vec<Promises>,
    scorers: Vec<Scorer>,
    jury: Jury,
    /// The method whose uncertainty is shown, and whether it was asked for by name.
    method: Method,
    names_method: bool,
    /// Whether the rows have labels, and so every answer must count.
    pub(crate) is_assessing: bool,
    selection: LabelRules,
    /// `None` unless a recipe makes the model's features.
    checker: Option<Checker>,
    /// Whether replicates are compared even where they are not pooled.
    compares: bool,
    keeps_features: bool,
    novelty_level: f64,
    block_size: usize,
    batch: Batch,
}

/// What is kept of the batch so far.
#[derive(Default)]
struct Batch {
    /// Replicates may lie anywhere, so pooling waits for the last spectrum.
    waiting: (Vec<Subject>, Option<Inputs<'static>>),
    summary: BatchSummary,
    unknown_species: usize,
    scored_spectra: usize,
    scored_answers: usize,
    /// For each scored answer, its novelty distance, and a name that dependent answers share.
    distances: Vec<f64>,
    units: Vec<String>,
    plates: Plates,
}

impl Session {
    /// Prepares to score, or says what the model lacks for it.
    pub fn new(model: &Pipeline, options: &ScoringOptions) -> Result<Self> {
        let promises = model.promises_under(options)?;
        let jury = model.jury(&promises, options.novelty_level)?;
        let mut selection = model.label_rules().clone();
        if !options.species.is_empty() {
            selection.species.clone_from(&options.species);
        }
        let passes = if options.keep_passes {
            options.passes
        } else {
            1
        };
        let classes: usize = model
            .targets
            .iter()
            .map(|target| target.classes().len())
            .sum();
        let draws = model.classifier().members().len().saturating_mul(passes);
        let fitting = VALUES_IN_A_BLOCK / draws.saturating_mul(classes).max(1);
        let checker = model.checker();
        let scorer = |target| Scorer::new(model, target, options, &jury, promises[target].pooled);
        Ok(Self {
            scorers: (0..model.targets.len())
                .map(scorer)
                .collect::<Result<_>>()?,
            method: model.method_under(options)?,
            names_method: options.method.is_some(),
            is_assessing: false,
            selection,
            compares: options.compare_replicates && checker.is_some(),
            keeps_features: options.keep_features && !model.is_given(),
            checker,
            novelty_level: options.novelty_level,
            block_size: (options.block_size.unwrap_or(MOST_IN_A_BLOCK))
                .min(fitting)
                .max(1),
            batch: Batch::default(),
            model: model.clone(),
            promises,
            jury,
        })
    }

    /// Its model.
    pub fn model(&self) -> &Pipeline {
        &self.model
    }

    /// What is promised for each target, under its options.
    pub fn promises(&self) -> &[Promises] {
        &self.promises
    }

    /// Whether each sample's replicates get one answer.
    pub fn pools(&self) -> bool {
        self.promises[0].pooled
    }

    /// What gives its answers their sets, calls and referrals.
    pub fn jury(&self) -> &Jury {
        &self.jury
    }

    /// Lets another jury rule, on the same promises.
    pub(crate) fn set_jury(&mut self, jury: Jury) {
        for (target, scorer) in self.scorers.iter_mut().enumerate() {
            scorer.conformal = (self.model).conformal(target, &jury, self.promises[target].pooled);
        }
        self.jury = jury;
    }

    /// The method whose uncertainty is shown.
    pub fn method(&self) -> Method {
        self.method
    }

    /// What is known to weaken its answers before any spectrum is seen.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.model.shortages(&self.jury);
        warnings.extend(self.scorers[0].warnings().into_iter().map(Warning::Method));
        let smallest_p = self
            .model
            .novelty
            .as_ref()
            .map(|novelty| novelty.scale().smallest_p());
        let is_blunt =
            |&smallest_p: &f64| self.novelty_level > 0.0 && smallest_p >= self.novelty_level;
        warnings.extend(
            smallest_p
                .filter(is_blunt)
                .map(|smallest_p| Warning::BluntNovelty { smallest_p }),
        );
        warnings
    }

    /// Takes the next spectra, and hands their answers to `take` now or at the finish. `inputs`
    /// has a row for each of `subjects` whose status is `Ok`.
    pub fn add<'a, E: From<Error>>(
        &mut self,
        mut subjects: Vec<Subject>,
        inputs: impl Into<Inputs<'a>>,
        take: &mut impl FnMut(Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let inputs = inputs.into();
        let kept = self.select(&mut subjects, &inputs)?;
        let inputs = inputs.rows(&kept);
        if !self.pools() && !self.compares {
            return self.score(subjects, &inputs, take);
        }
        let (all_subjects, all_inputs) = &mut self.batch.waiting;
        all_subjects.extend(subjects);
        *all_inputs = Some(inputs.append_to(all_inputs.take()));
        Ok(())
    }

    /// Hands over any answers that are left, and tests the batch for drift. Another batch may follow.
    pub fn finish<E: From<Error>>(
        &mut self,
        take: &mut impl FnMut(Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<BatchSummary, E> {
        if let (subjects, Some(inputs)) = std::mem::take(&mut self.batch.waiting) {
            self.score(subjects, &inputs, take)?;
        }
        let Batch {
            mut summary,
            unknown_species,
            scored_spectra,
            scored_answers,
            distances,
            units,
            plates,
            ..
        } = std::mem::take(&mut self.batch);
        summary.warnings = self.warnings();
        if self.pools() && scored_spectra > 1 && scored_answers == scored_spectra {
            summary.warnings.push(Warning::NothingPooled);
        }
        if unknown_species > 0 {
            let species = self.selection.species.clone();
            summary.warnings.push(Warning::UnknownSpecies {
                spectra: unknown_species,
                species,
            });
        }
        let shifts = self.checker.as_ref().map(|it| plates.shifts(it.limits()));
        let mut shifted = 0;
        for shift in shifts.into_iter().flatten() {
            shifted += shift.spectra;
            summary.warnings.push(Warning::Miscalibrated {
                run: shift.run,
                ppm: shift.ppm,
                spectra: shift.spectra,
            });
        }
        if let Some(novelty) = &self.model.novelty {
            summary.drift = DriftVerdict::of(novelty.scale().drift(&distances, &codes(&units)));
            // Where the instrument is the cause, the advice to adopt would teach the model its fault.
            if 2 * shifted <= scored_spectra {
                summary.warnings.extend(summary.drift.warning());
            }
        } else if self.model.is_given() {
            summary.drift = DriftVerdict::NotTested("probabilities come without their spectra");
        }
        Ok(summary)
    }

    /// Marks blank spectra and those of other species, and returns the rows of `inputs` that are left.
    fn select(&mut self, subjects: &mut [Subject], inputs: &Inputs) -> Result<Vec<usize>> {
        self.model.check_inputs(inputs)?;
        Samples::each_alone(
            subjects
                .iter()
                .filter(|subject| subject.status.is_ok())
                .count(),
        )
        .check(inputs.len())?;
        let (mut rows, mut kept) = (0.., Vec::new());
        for subject in subjects {
            let row = subject.status.is_ok().then(|| rows.next()).flatten();
            let is_selective = !self.selection.species.is_empty();
            if row.is_some_and(|row| inputs.is_blank(row)) {
                subject.status = Status::NoSignal;
            }
            match &subject.species {
                _ if !is_selective || !subject.status.is_ok() => {}
                Some(species) if !self.selection.admits(species) => {
                    subject.status = Status::NotApplicable;
                    self.batch.summary.other_species += 1;
                }
                Some(_) => {}
                None => self.batch.unknown_species += 1,
            }
            kept.extend(row.filter(|_| subject.status.is_ok()));
        }
        Ok(kept)
    }

    /// Answers for subjects among which every sample is whole.
    pub(crate) fn score<E: From<Error>>(
        &mut self,
        subjects: Vec<Subject>,
        inputs: &Inputs,
        take: &mut impl FnMut(Block) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let (subjects, samples, poor) = self.screen(subjects, inputs);
        self.batch.scored_spectra += inputs.len();
        self.batch.scored_answers += samples.len();
        let mut subjects = subjects.into_iter();
        for (places, rows, samples) in samples.batches(self.block_size) {
            let (mut own, mut usable) = (Vec::new(), 0);
            while usable < samples.len() {
                own.extend(
                    subjects
                        .next()
                        .inspect(|it| usable += usize::from(it.status.is_ok())),
                );
            }
            take(self.answer(own, &inputs.rows(rows), &samples, &poor[places])?)?;
        }
        match subjects.len() {
            0 => Ok(()),
            _ => take(self.block(subjects.collect(), |_, _| ())),
        }
    }

    /// The block of `subjects`, whose usable ones are `samples` of `inputs`. Each is `poor` or not.
    fn answer(
        &mut self,
        subjects: Vec<Subject>,
        inputs: &Inputs,
        samples: &Samples,
        poor: &[bool],
    ) -> Result<Block> {
        let novelty_p = self.novelty_p(inputs.features.view(), samples);
        let (targets, members) = (&self.model.targets, self.model.classifier().members().len());
        let outputs = match self.scorers[0].samples() {
            true => vec![Vec::new(); targets.len()],
            false => self
                .model
                .outputs(inputs, &Vec::from_iter(0..inputs.len()), 0..members)?,
        };
        let findings = (self.scorers.iter().zip(targets).zip(outputs))
            .map(|((scorer, target), outputs)| scorer.examine(target, inputs, outputs, samples));
        let findings = findings.collect::<Result<Vec<_>>>()?;
        let usable = Vec::from_iter(subjects.iter().filter(|it| it.status.is_ok()));
        let given = Vec::from_iter(usable.iter().map(|it| self.given_species(it)));
        let mut evidence =
            Vec::from_iter(findings.iter().map(|it| it.evidence(novelty_p.as_deref())));
        evidence.iter_mut().for_each(|it| it.poor = poor);
        let mut rulings = Vec::from_iter(
            self.jury
                .rule(&evidence, &given)
                .into_iter()
                .map(Vec::into_iter),
        );
        self.add_units(
            &usable,
            inputs.features.view(),
            &findings[0].shown.predicted_classes,
        );

        let taxonomy = self.model.targets[0].taxonomy.clone();
        let (names_method, is_assessing, level) =
            (self.names_method, self.is_assessing, self.novelty_level);
        let mut block = self.block(subjects, |row, answer| {
            let (own, mut ruling) = (
                &findings[answer.target],
                rulings[answer.target].next().expect("one a row"),
            );
            let is_untested = ruling.referral == Some(Referral::NotApplicable);
            if own.absent.binary_search(&row).is_ok() || is_untested && !is_assessing {
                answer.subject.status = Status::NotApplicable;
                answer.referral = Some(Referral::NotApplicable);
                return;
            }
            let (novelty_p, prediction) = (
                novelty_p.as_ref().map(|p| p[row]),
                own.best().predicted_classes[row],
            );
            let taxonomy = taxonomy.as_ref().filter(|_| answer.target == 0);
            let taxon = taxonomy.map(|tree| tree.offer(&mut ruling, prediction, novelty_p, level));
            // A labelled answer that its predicted species rules out was not given, and must count as such.
            answer.referral = if is_untested {
                Some(Referral::Ambiguous)
            } else {
                ruling.referral
            };
            answer.subject.notes.extend(ruling.note.take());
            let mut estimate = own.estimate(row, ruling, names_method);
            (estimate.novelty_p, estimate.taxon) = (novelty_p, taxon);
            answer.estimate = Some(estimate);
        });
        block.results = findings.into_iter().map(|it| it.shown).collect();
        if self.keeps_features {
            let mean = |rows: &[usize]| inputs.features.select(Axis(0), rows).mean_axis(Axis(0));
            block.features = samples.iter().filter_map(mean).collect();
        }
        Ok(block)
    }

    /// Counts an answer for each subject and target. `complete` fills in those of the usable
    /// subjects, given their place among them.
    fn block(
        &mut self,
        subjects: Vec<Subject>,
        mut complete: impl FnMut(usize, &mut Answer),
    ) -> Block {
        let (mut answers, mut rows, mut next) = (Vec::new(), Vec::new(), 0..);
        for subject in subjects {
            let row = subject.status.is_ok().then(|| next.next()).flatten();
            for (target, subject) in std::iter::repeat_n(subject, self.scorers.len()).enumerate() {
                let mut answer = Answer::unscored(subject, target);
                row.into_iter().for_each(|row| complete(row, &mut answer));
                self.batch.summary.count(answer.referral);
                answers.push(answer);
            }
            rows.push(row);
        }
        Block {
            answers,
            results: Vec::new(),
            rows,
            features: Vec::new(),
        }
    }

    fn given_species(&self, subject: &Subject) -> GivenSpecies {
        let Some(name) = subject
            .species
            .as_ref()
            .filter(|_| self.selection.by_species.is_some())
        else {
            return GivenSpecies::None;
        };
        let known = self
            .model
            .classifier()
            .classes()
            .iter()
            .position(|class| same_name(class, name));
        known.map_or(GivenSpecies::Other, GivenSpecies::Known)
    }
}
